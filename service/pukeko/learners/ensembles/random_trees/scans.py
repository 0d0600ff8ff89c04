"""The best way to part a list of buckets in two. Rows that lack the value go to the better side.

A scan returns the gain, the last place in the list that goes left, and the side of the rows that
lack the value, or SHARED if there are none. The place is -1 if no split gains over `best`.
"""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel
from pukeko.learners.trees.impurity import x_lg_x
from pukeko.learners.trees.policy import TIE
from pukeko.learners.trees.rows import SHARED

# The lines of `sums`, which have a number for each bucket. An amount is weight times target.
WEIGHT, AMOUNT = range(2)
EVERY_PLACE = -1


class Scan(NamedTuple):
    """weight, amount: the node's sums. min_weight: what each side must get.

    lacking: the bucket of the rows with no value.
    is_single: one bucket goes left, and not all those up to it.
    only: the one place that may be chosen, or EVERY_PLACE.
    """

    weight: float
    amount: float
    min_weight: float
    lacking: int
    is_single: bool
    only: int
    best: float


@borrowing_kernel
def add_up(buckets: Ints, count: int, weight: Floats, target: Floats, sums: Floats) -> None:
    """Fill the `sums` of `count` buckets, and of the one after them."""
    for at in range(count + 1):
        sums[WEIGHT, at] = sums[AMOUNT, at] = 0.0
    for place in range(len(buckets)):
        bucket, own_weight, own_target = np.uint32(buckets[place]), weight[place], target[place]
        sums[WEIGHT, bucket] += own_weight
        sums[AMOUNT, bucket] += own_weight * own_target


@borrowing_kernel
def list_filled(sums: Floats, count: int, listed: Ints) -> int:
    """List the buckets that hold rows, and return how many they are."""
    filled = 0
    for bucket in range(count):
        listed[np.uint32(filled)] = bucket
        filled += sums[WEIGHT, bucket] > 0
    return filled


@borrowing_kernel
def scan_sums(scan: Scan, listed: Ints, sums: Floats) -> tuple[float, int, int]:
    """By squared error. With two classes as 0 and 1, that is half the Gini impurity."""
    total, mean = scan.weight, scan.amount / scan.weight
    best, last, missing = scan.best / total, -1, SHARED
    has_missing, most = sums[WEIGHT, scan.lacking] > 0, total - scan.min_weight
    for missing_left in range(1 + has_missing):
        left = start_weight = missing_left * sums[WEIGHT, scan.lacking]
        amount = start_amount = missing_left * sums[AMOUNT, scan.lacking]
        for place in range(len(listed)):
            if scan.is_single:
                left, amount = start_weight, start_amount
            bucket = np.uint32(listed[place])
            left, amount = left + sums[WEIGHT, bucket], amount + sums[AMOUNT, bucket]
            # Compared without dividing, which is slow.
            surplus, sizes = amount - mean * left, left * (total - left)
            is_better = surplus * surplus > best * sizes
            if is_better and scan.min_weight <= left <= most and scan.only in (EVERY_PLACE, place):
                best, last = surplus * surplus / sizes * (1 + TIE), place
                missing = 1 - missing_left if has_missing else SHARED
    return best * total, last, missing


@borrowing_kernel
def group_rows(buckets: Ints, count: int, starts: Ints, places: Ints) -> None:
    """Sort the rows' `places` by bucket. Those of one lie from its `starts` up to the next's."""
    for bucket in range(count + 3):
        starts[bucket] = 0
    for place in range(len(buckets)):
        starts[np.uint32(buckets[place] + 2)] += 1
    for bucket in range(2, count + 2):
        starts[bucket] += starts[bucket - 1]
    for place in range(len(buckets)):
        after = np.uint32(buckets[place] + 1)
        places[np.uint32(starts[after])] = place
        starts[after] += 1


@borrowing_kernel
def scan_classes(
    scan: Scan,
    by_entropy: bool,
    listed: Ints,
    starts: Ints,
    places: Ints,
    weight: Floats,
    label: Floats,
    tallies: Floats,
) -> tuple[float, int, int]:
    """By Gini impurity or entropy, after `group_rows`, in a time that classes hardly lengthen.

    Both are sums over the classes, so moving a row across changes one term on each side.
    tallies: (2, classes) the node's class weights, and scratch for those on the left.
    """
    total, all_terms = scan.weight, 0.0
    for each in range(tallies.shape[1]):
        all_terms += _term(tallies[0, each], by_entropy)
    unsplit = _purity(all_terms, total, by_entropy)
    best, last, missing = scan.best, -1, SHARED
    has_missing, most = starts[scan.lacking + 1] > starts[scan.lacking], total - scan.min_weight
    # Logarithms are dear, so where buckets are large, all terms are worked out once for each.
    is_afresh = by_entropy and tallies.shape[1] * len(listed) < 2 * len(weight)
    for missing_left in range(1 + has_missing):
        for each in range(tallies.shape[1]):
            tallies[1, each] = 0.0
        left, left_terms, right_terms = 0.0, 0.0, all_terms
        for place in range(-missing_left, len(listed)):
            bucket = np.uint32(listed[place] if place >= 0 else scan.lacking)
            before = left, left_terms, right_terms
            for at in range(np.uint32(starts[bucket]), np.uint32(starts[bucket + 1])):
                row = np.uint32(places[at])
                own, moved = np.uint32(label[row]), weight[row]
                here, there = tallies[1, own], tallies[0, own] - tallies[1, own]
                tallies[1, own], left = here + moved, left + moved
                if not is_afresh:
                    left_terms += _term(here + moved, by_entropy) - _term(here, by_entropy)
                    right_terms += _term(there - moved, by_entropy) - _term(there, by_entropy)
            if is_afresh:
                left_terms = right_terms = 0.0
                for each in range(tallies.shape[1]):
                    left_terms += x_lg_x(tallies[1, each])
                    right_terms += x_lg_x(tallies[0, each] - tallies[1, each])
            if place < 0:
                continue
            if scan.min_weight <= left <= most and scan.only in (EVERY_PLACE, place):
                gain = _purity(left_terms, left, by_entropy) - unsplit
                gain = max(gain + _purity(right_terms, total - left, by_entropy), 0.0)
                if gain > best:
                    best, last = gain * (1 + TIE), place
                    missing = 1 - missing_left if has_missing else SHARED
            if scan.is_single:
                left, left_terms, right_terms = before
                for at in range(starts[bucket], starts[bucket + 1]):
                    tallies[1, np.uint32(label[places[at]])] -= weight[places[at]]
    return best, last, missing


@borrowing_kernel
def class_impurity(tally: Floats, weight: float, by_entropy: bool) -> float:
    """Return the most that `scan_classes` could gain on rows with these class weights."""
    terms = 0.0
    for own in range(len(tally)):
        terms += _term(tally[own], by_entropy)
    return (0.0 if by_entropy else weight) - _purity(terms, weight, by_entropy)


@borrowing_kernel
def _term(weight: float, by_entropy: bool) -> float:
    return x_lg_x(weight) if by_entropy else weight * weight


@borrowing_kernel
def _purity(terms: float, weight: float, by_entropy: bool) -> float:
    return terms - x_lg_x(weight) if by_entropy else terms / weight
