"""The terms of a text: its words, pairs of words and runs of characters, each as a hash.

Stored models hold these hashes, so the way that they are made must never change.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.table.cells.tokens import spaced

Starts = NDArray[np.int64]

# Words and their pairs hash below this, and runs of characters into as many buckets above it.
WORD_BUCKETS = 1 << 20
BUCKETS = 2 * WORD_BUCKETS
SHORTEST_RUN, LONGEST_RUN = 3, 5
# Each character starts three runs, so long texts would fill memory with them.
CHARACTERS_FOR_RUNS = 4_000_000
MIN_RUN_SPAN, MAX_RUN_SPAN = 30, 2000
_CHARACTERS_AT_ONCE = 500_000
_SPACE = ord(" ")
# FNV-1a.
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class Terms(NamedTuple):
    """Text i has the terms buckets[starts[i]:starts[i + 1]], each so many times.

    run_span: runs were taken from only so many characters at the start of each text.
    """

    starts: Starts
    buckets: Ints
    counts: NDArray[np.uint8]
    run_span: int


def training_terms(strings: Sequence[str]) -> Terms:
    """Return the terms of a whole column, with as many runs as `CHARACTERS_FOR_RUNS` allows."""
    lengths, span = np.fromiter(map(len, strings), np.int64), MAX_RUN_SPAN
    while span > MIN_RUN_SPAN and np.minimum(lengths, span).sum() > CHARACTERS_FOR_RUNS:
        span = span * 4 // 5
    parts = [terms_of(batch, span) for batch in in_batches(strings)]
    counts_by_text = np.concatenate([np.diff(part.starts) for part in parts])
    return Terms(
        np.append(0, np.cumsum(counts_by_text)),
        np.concatenate([part.buckets for part in parts]),
        np.concatenate([part.counts for part in parts]),
        span,
    )


def in_batches(strings: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield at least one batch, each small enough for `terms_of`."""
    start, characters = 0, 0
    for end, string in enumerate(strings):
        if characters > _CHARACTERS_AT_ONCE:
            yield strings[start:end]
            start, characters = end, 0
        characters += len(string)
    yield strings[start:]


def terms_of(strings: Sequence[str], run_span: int) -> Terms:
    texts = [spaced(string) for string in strings]
    characters = np.frombuffer(bytearray("".join(texts), "utf-32-le"), dtype=np.uint32)
    starts = np.fromiter(accumulate(map(len, texts), initial=0), np.int64)
    return Terms(*_count_terms(characters, starts, run_span), run_span)


@kernel
def _count_terms(
    characters: NDArray[np.uint32], starts: Starts, run_span: int
) -> tuple[Starts, Ints, NDArray[np.uint8]]:
    room = len(characters) * (2 + LONGEST_RUN - SHORTEST_RUN)
    buckets, counts = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.uint8)
    # Only the entries that are used are ever cleared: clearing all would outlast a short text.
    tally = np.empty(BUCKETS, dtype=np.uint8)
    term_starts, filled = np.zeros_like(starts), 0
    for text in range(len(starts) - 1):
        first = filled
        found = _hash_terms(characters[starts[text] : starts[text + 1]], run_span, buckets[first:])
        for bucket in buckets[first : first + found]:
            tally[bucket] = 0
        for bucket in buckets[first : first + found]:
            if tally[bucket] == 0:
                buckets[filled] = bucket
                filled += 1
            tally[bucket] += tally[bucket] < 255
        for at in range(first, filled):
            counts[at] = tally[buckets[at]]
        term_starts[text + 1] = filled
    return term_starts, buckets[:filled].copy(), counts[:filled].copy()


@borrowing_kernel
def _hash_terms(text: NDArray[np.uint32], run_span: int, found: Ints) -> int:
    """Write every term of a text that starts and ends with a space. Return how many there are."""
    count, word, pair = 0, _SEED, np.uint64(0)
    for character in text[1:]:
        if character != _SPACE:
            word = (word ^ np.uint64(character)) * _PRIME
        elif word != _SEED:
            found[count] = _bucket(word)
            found[count + 1] = _bucket(pair ^ word * _PRIME)  # The first word pairs with the start.
            count, word, pair = count + 2, _SEED, word
    span = min(len(text), run_span)
    for start in range(span):
        run = _SEED
        for at in range(start, min(start + LONGEST_RUN, span)):
            run = (run ^ np.uint64(text[at])) * _PRIME
            if at - start + 1 >= SHORTEST_RUN:
                found[count] = WORD_BUCKETS + _bucket(run)
                count += 1
    return count


@borrowing_kernel
def _bucket(hashed: np.uint64) -> int:
    mixed = (hashed ^ (hashed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed >> np.uint64(44)))
