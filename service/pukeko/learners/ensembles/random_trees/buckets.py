"""Putting a node's rows into numbered buckets by one feature, with no sorting.

Each function turns `keys`, the rows' cells in `Ranks`, into bucket numbers in place. It returns
how many buckets there are, and rows that lack the value go into one more, after the last.
"""

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Ints
from pukeko.kernels import borrowing_kernel
from pukeko.learners.ensembles.random_trees.ranks import MISSING
from pukeko.learners.trees.rows import Whole

Rows = NDArray[np.uint32]

# Up to so many rows, comparing every pair is quick, since the processor compares many at once.
MAX_ROWS_COMPARED = 64
MAX_BUCKETS = 256


@borrowing_kernel
def gather(cells: Ints, rows: Rows, keys: Ints) -> None:
    for place in range(len(rows)):
        keys[place] = cells[rows[place]]


@borrowing_kernel
def known_range(keys: Ints) -> tuple[int, int]:
    """Return the least and the greatest key that is not MISSING. With none, they are reversed."""
    low, high = np.int32(MISSING), np.int32(-1)
    for place in range(len(keys)):
        key = keys[place]
        low, high = min(low, key), max(high, np.int32(-1) if key == MISSING else key)
    return int(low), int(high)


@borrowing_kernel
def by_rank(keys: Ints, low: int, high: int, spare: Ints) -> int:
    """Bucket in order of value: exactly if rows or values are few, and else in equal stretches.

    Keys outside the range from `low` to `high` join the buckets at its ends.
    """
    span = high - low + 1
    if len(keys) <= MAX_ROWS_COMPARED and span > len(keys):
        return _by_lesser_keys(keys, spare)
    count = min(span, len(keys), MAX_BUCKETS)
    # All in 32 bits, of which the processor takes eight at once.
    scale, half, lacking = np.float32(count / span), np.float32(0.5), np.int32(count)
    first, last = np.float32(0), np.float32(count - 1)
    for place in range(len(keys)):
        along = (np.float32(np.int32(keys[place] - low)) + half) * scale
        bucket = np.int32(min(max(along, first), last))
        keys[place] = lacking if keys[place] == MISSING else bucket
    return count


@borrowing_kernel
def ranks_within(first: int, last: int, count: int, low: int, high: int) -> tuple[int, int]:
    """Return the range of ranks that `by_rank` put in some of its `count` equal stretches."""
    span = high - low + 1
    return low + first * span // count, min(low + (last + 1) * span // count, high)


@borrowing_kernel
def _by_lesser_keys(keys: Ints, spare: Ints) -> int:
    """A row's bucket is the number of rows below it."""
    count = len(keys)
    for place in range(count):
        spare[place] = keys[place]
    # Loops of a fixed length become a few vector instructions.
    for place in range(count, MAX_ROWS_COMPARED):
        spare[place] = MISSING
    for place in range(count):
        key, lesser = spare[place], np.int32(0)
        if count <= 16:
            for other in range(16):
                lesser = np.int32(lesser + (spare[other] < key))
        else:
            for other in range(MAX_ROWS_COMPARED):
                lesser = np.int32(lesser + (spare[other] < key))
        keys[place] = count if key == MISSING else lesser
    return count


@borrowing_kernel
def by_cut(keys: Ints, last_left: int) -> int:
    for place in range(len(keys)):
        keys[place] = (keys[place] > last_left) + (keys[place] == MISSING)
    return 2


@borrowing_kernel
def by_code(keys: Ints, levels: Whole) -> int:
    lacking = np.int32(levels)
    for place in range(len(keys)):
        keys[place] = min(keys[place], lacking)
    return int(levels)


@borrowing_kernel
def by_code_present(keys: Ints, bucket_of: Ints, codes: Ints) -> int:
    """Give buckets only to the categories that are here, so that the others cost no time.

    bucket_of: by code; scratch that is -1 before and after.
    """
    count = 0
    for place in range(len(keys)):
        code = keys[place]
        if code != MISSING:
            if bucket_of[np.uint32(code)] < 0:
                bucket_of[np.uint32(code)], codes[count] = count, code
                count += 1
            keys[place] = bucket_of[np.uint32(code)]
    for bucket in range(count):
        bucket_of[np.uint32(codes[bucket])] = -1
    return by_code(keys, count)
