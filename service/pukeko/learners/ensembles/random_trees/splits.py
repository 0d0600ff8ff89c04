"""The best split of a node among features drawn at random."""

# ruff: noqa: NPY002  In kernels, `np.random` is a generator of the thread's own.
import math
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, inlined_kernel
from pukeko.learners.ensembles.random_trees.buckets import (
    MAX_BUCKETS,
    MAX_ROWS_COMPARED,
    Rows,
    by_code,
    by_code_present,
    by_cut,
    by_rank,
    gather,
    known_range,
    ranks_within,
)
from pukeko.learners.ensembles.random_trees.ranks import Ranks
from pukeko.learners.ensembles.random_trees.scans import (
    AMOUNT,
    EVERY_PLACE,
    WEIGHT,
    Scan,
    add_up,
    group_rows,
    list_filled,
    scan_classes,
    scan_sums,
)
from pukeko.learners.trees.groupings import sort_by
from pukeko.learners.trees.policy import TIE
from pukeko.learners.trees.rows import SHARED, Whole

NO_FEATURE = -1
# A feature with more categories than this has to beat what so many would gain by chance.
MAX_PLAIN_VALUES = 64
# A set is stored as a side for every category, so it needs a row for each few of them.
MAX_VALUES_FOR_A_ROW = 4
# With over two classes, categories are lined up by their share of each of the commonest few.
MAX_ORDERS = 4
# A cut that gains this share of the impurity may be a sharp boundary, so it is sought again in
# finer buckets. One look settles 30,000 values, and two settle 4 million.
SHARP_GAIN, MAX_CLOSER_LOOKS = 0.1, 2
NO_RANGE = (0, -1)


class Settings(NamedTuple):
    """Pass floats as floats: other types make numba recompile.

    classes: 0 for regression.
    tried: how many features compete at a node. More are drawn if none of them can split it.
    random_cuts: each feature proposes one random split instead of its best.
    one_value: a category is split from the rest, and not a set of them.
    """

    classes: int
    by_entropy: bool
    min_leaf: float
    max_depth: int
    tried: int
    random_cuts: bool
    one_value: bool


class Sample(NamedTuple):
    """Some rows of the table."""

    rows: Rows
    weight: Floats
    target: Floats


class Totals(NamedTuple):
    """A node's sums. impurity: the most that a split could gain."""

    weight: float
    amount: float
    impurity: float


class Split(NamedTuple):
    """line: which of the scratch `buckets` are its own. Their `sides` are there too.

    lacking: the bucket of the rows with no value. missing: their side, or SHARED.
    threshold: that of a random cut, or NaN.
    doubt: the range of ranks in the buckets on either side of the cut, if those hold several.
    """

    merit: float
    feature: Whole
    line: int
    lacking: int
    missing: int
    is_single: bool
    threshold: float
    doubt: tuple[int, int]


class Scratch(NamedTuple):
    """Working space, so that trying a feature allocates nothing. See `scans` for its parts.

    buckets: (2, rows) for the best feature so far, and for the one being tried.
    """

    features: Ints
    buckets: Ints
    sides: Ints
    listed: Ints
    sums: Floats
    keys: Floats
    starts: Ints
    places: Ints
    bucket_of: Ints
    tallies: Floats

    @classmethod
    def of(cls, ranks: Ranks, rows: int, classes: int) -> "Scratch":
        most = max(int(ranks.levels.max()), MAX_BUCKETS) + 3
        return cls(
            features=np.arange(len(ranks.levels), dtype=np.int32),
            buckets=np.empty((2, rows), dtype=np.int32),
            sides=np.empty(most, dtype=np.int32),
            listed=np.empty(most, dtype=np.int32),
            sums=np.empty((2, most)),
            keys=np.empty(most),
            starts=np.empty(most, dtype=np.int32),
            places=np.empty(rows, dtype=np.int32),
            bucket_of=np.full(most, -1, dtype=np.int32),
            tallies=np.empty((2, max(classes, 1))),
        )


@borrowing_kernel
def needs_tallies(settings: Settings) -> bool:
    """Whether classes have to be counted apart. Otherwise one sum of the target says it all."""
    return settings.classes > 2 or settings.by_entropy


@borrowing_kernel
def best_split(
    ranks: Ranks, settings: Settings, node: Sample, totals: Totals, scratch: Scratch
) -> Split:
    """Return the best split, whose feature is NO_FEATURE if there is none."""
    best = Split(-1.0, NO_FEATURE, 0, 0, SHARED, False, math.nan, NO_RANGE)
    features = scratch.features
    turn = looks = 0
    while best.merit < totals.impurity or best.feature == NO_FEATURE:
        feature, within = np.int64(best.feature), best.doubt
        if turn < len(features) and (turn < settings.tried or feature == NO_FEATURE):
            if settings.tried < len(features):
                drawn = turn + int(np.random.random() * (len(features) - turn))
                features[turn], features[drawn] = features[drawn], features[turn]
            feature, within, turn = np.int64(features[turn]), NO_RANGE, turn + 1
        else:
            is_sharp = within != NO_RANGE and best.merit >= SHARP_GAIN * totals.impurity
            if not is_sharp or looks == MAX_CLOSER_LOOKS:
                break
            looks += 1
        best = _try_feature(ranks, settings, node, totals, scratch, feature, within, best)
        if looks and best.doubt == within:
            break
    return best


@inlined_kernel
def _try_feature(
    ranks: Ranks,
    settings: Settings,
    node: Sample,
    totals: Totals,
    scratch: Scratch,
    feature: Whole,
    within: tuple[int, int],
    best: Split,
) -> Split:
    """Return a feature's best split if that beats `best`. A cut is sought `within` some ranks."""
    rows, line, listed, sums = len(node.rows), 1 - best.line, scratch.listed, scratch.sums
    buckets, levels = scratch.buckets[line, :rows], ranks.levels[feature]
    is_unordered, is_coarse, threshold = ranks.is_unordered[feature], False, math.nan
    has_many, (low, high) = is_unordered and levels > MAX_PLAIN_VALUES, within
    gather(ranks.cells[feature], node.rows, buckets)
    if has_many:
        count = by_code_present(buckets, scratch.bucket_of, listed)
    elif is_unordered:
        count = by_code(buckets, np.int64(levels))
    else:
        low, high = known_range(buckets) if within == NO_RANGE else within
        if low > high:
            return best
        if settings.random_cuts and levels == 0 and low < high:
            threshold, last_left = _random_cut(ranks.values[ranks.starts[feature] :], low, high)
            count = by_cut(buckets, last_left)
        else:
            count = by_rank(buckets, low, high, listed)
            is_coarse = rows > MAX_ROWS_COMPARED and high - low >= count
    add_up(buckets, count, node.weight, node.target, sums)
    filled = list_filled(sums, count, listed)
    places = filled - (sums[WEIGHT, count] == 0)
    if places < 1:
        return best

    is_single = is_unordered and (
        settings.one_value or (has_many and levels > MAX_VALUES_FOR_A_ROW * rows)
    )
    # The least weight must exceed the rounding error in the total.
    min_weight, chance = max(settings.min_leaf * (1 - TIE), totals.weight * 1e-12), 0.0
    if has_many and is_single:
        # Peeling off rare values one by one would make the tree as deep as they are many.
        min_weight = max(min_weight, totals.weight / MAX_PLAIN_VALUES)
    elif has_many and not settings.random_cuts:
        chance = totals.impurity * (filled - 1) / (rows - 1)
    only = EVERY_PLACE
    if settings.random_cuts:
        only = int(np.random.random() * (filled if is_single else places))
    if needs_tallies(settings):
        group_rows(buckets, count, scratch.starts, scratch.places)

    is_free = is_unordered and not is_single and places > 1
    is_by_class, label = is_free and settings.classes > 2 and not settings.random_cuts, -1
    for _ in range(MAX_ORDERS if is_by_class else 1):
        if is_by_class:
            label = _next_commonest(scratch.tallies[0], label)
            if label < 0:
                break
            _add_up_class(buckets, count, node, label, sums)
        if is_free:
            _line_up(listed, filled, sums, settings.random_cuts, scratch.keys)
        to_beat = max(best.merit, 0.0) + chance if chance else best.merit
        scan = Scan(totals.weight, totals.amount, min_weight, count, is_single, only, to_beat)
        if needs_tallies(settings):
            grouped = scratch.starts, scratch.places, node.weight, node.target, scratch.tallies
            gain, last, missing = scan_classes(scan, settings.by_entropy, listed[:filled], *grouped)
        else:
            gain, last, missing = scan_sums(scan, listed[:filled], sums)
        if last >= 0:
            doubt = NO_RANGE
            if is_coarse and only == EVERY_PLACE and last + 1 < filled:
                doubt = ranks_within(listed[last], listed[last + 1], count, low, high)
            best = Split(gain - chance, feature, line, count, missing, is_single, threshold, doubt)
            _write_sides(listed[:filled], last, is_single, scratch.sides)
            scratch.sides[count] = missing
    return best


@borrowing_kernel
def _random_cut(values: Floats, low: int, high: int) -> tuple[float, int]:
    """Draw a threshold between the values of two ranks. Return it and the last rank within it."""
    along = np.random.random()
    cut = (1 - along) * values[low] + along * values[high]
    cut = cut if values[low] <= cut < values[high] else values[low]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if values[middle] <= cut else (low, middle)
    return cut, low


@borrowing_kernel
def _next_commonest(tally: Floats, previous: int) -> int:
    """Return the class that follows `previous` by falling weight, or -1 if no row has any."""
    found, most = -1, 0.0
    ceiling = tally[previous] if previous >= 0 else math.inf
    for label in range(len(tally)):
        is_later = tally[label] < ceiling or (tally[label] == ceiling and label > previous)
        if is_later and tally[label] > most:
            found, most = label, tally[label]
    return found


@borrowing_kernel
def _add_up_class(buckets: Ints, count: int, node: Sample, label: int, sums: Floats) -> None:
    for bucket in range(count + 1):
        sums[AMOUNT, bucket] = 0.0
    for place in range(len(buckets)):
        sums[AMOUNT, np.uint32(buckets[place])] += node.weight[place] * (
            node.target[place] == label
        )


@borrowing_kernel
def _line_up(listed: Ints, filled: int, sums: Floats, at_random: bool, keys: Floats) -> None:
    """In order of their means, the best set is a first part (Breiman et al. 1984, 9.4)."""
    for place in range(filled):
        bucket = np.uint32(listed[place])
        mean = sums[AMOUNT, bucket] / sums[WEIGHT, bucket]
        keys[bucket] = np.random.random() if at_random else mean
    sort_by(listed, filled, keys)


@borrowing_kernel
def _write_sides(listed: Ints, last: int, is_single: bool, sides: Ints) -> None:
    first = last if is_single else 0
    for place in range(len(listed)):
        sides[np.uint32(listed[place])] = (place < first) | (place > last)
