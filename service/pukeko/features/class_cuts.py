"""Cuts that follow the class: the best single one, recursive entropy, and ChiMerge.

Each takes the known cells of one column in rising order, with their labels and weights, and
answers in places: a cut at place i lies between cells i - 1 and i.
"""

import math

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import kernel

# Scores closer than this are ties, whatever order they were summed in.
TIE = 1e-10


@kernel
def x_lg_x(weight: float) -> float:
    return weight * math.log2(weight) if weight > 0 else 0.0


@kernel
def _class_totals(labels: Ints, weights: Floats, classes: int) -> Floats:
    totals = np.zeros(classes)
    for row in range(len(labels)):
        totals[labels[row]] += weights[row]
    return totals


@kernel
def _impurity(totals: Floats) -> tuple[float, float, int]:
    """The total weight, its entropy in bits, and how many classes are present."""
    weight, terms, present = 0.0, 0.0, 0
    for total in totals:
        weight += total
        terms += x_lg_x(total)
        present += total > 0
    return weight, (x_lg_x(weight) - terms) / weight, present


@kernel
def best_gain_place(values: Floats, labels: Ints, weights: Floats, classes: int) -> int:
    """The cut of highest information gain, or 0 where all cells are equal."""
    whole = _class_totals(labels, weights, classes)
    total = _impurity(whole)[0]
    left = np.zeros(classes)
    # Each class's term in the entropy of both sides, relative to a cut at place 0.
    terms = np.zeros(classes)
    for label in range(classes):
        terms[label] = x_lg_x(whole[label])
    best_place, least = 0, np.inf
    left_weight, all_terms = 0.0, 0.0
    for place in range(1, len(values)):
        label = labels[place - 1]
        left[label] += weights[place - 1]
        left_weight += weights[place - 1]
        differs = values[place] > values[place - 1]
        if not differs and labels[place] == label:
            continue
        term = x_lg_x(left[label]) + x_lg_x(whole[label] - left[label])
        all_terms += term - terms[label]
        terms[label] = term
        if differs:
            entropy = (x_lg_x(left_weight) + x_lg_x(total - left_weight) - all_terms) / total
            if entropy < least - TIE:
                best_place, least = place, entropy
    return best_place


@kernel
def _pays_for_itself(labels: Ints, weights: Floats, place: int, classes: int) -> bool:
    """Fayyad and Irani's test: the cut saves more bits than it takes to describe."""
    n, h, c = _impurity(_class_totals(labels, weights, classes))
    n1, h1, c1 = _impurity(_class_totals(labels[:place], weights[:place], classes))
    n2, h2, c2 = _impurity(_class_totals(labels[place:], weights[place:], classes))
    # lg(3^c - 2), in a form that cannot overflow.
    partitions = c * math.log2(3.0) + math.log2(1 - 2 * math.pow(3.0, -float(c)))
    cost = math.log2(max(n - 1, 1.0)) + partitions - c * h + c1 * h1 + c2 * h2
    return c > 1 and n * h - n1 * h1 - n2 * h2 > max(cost, 0.0)


@kernel
def mdl_places(values: Floats, labels: Ints, weights: Floats, classes: int, most_bins: int) -> Ints:
    """The cuts, in no order. Bins are tried breadth first, so a limit bears on all alike."""
    places, cuts = np.empty(most_bins - 1, dtype=np.int32), 0
    starts, ends = np.zeros(2 * most_bins, dtype=np.int64), np.zeros(2 * most_bins, dtype=np.int64)
    ends[0], turn = len(values), 0
    while turn <= 2 * cuts and cuts < len(places):
        start, end = starts[turn], ends[turn]
        turn += 1
        place = best_gain_place(values[start:end], labels[start:end], weights[start:end], classes)
        if place and _pays_for_itself(labels[start:end], weights[start:end], place, classes):
            places[cuts] = start + place
            cuts += 1
            starts[2 * cuts - 1], ends[2 * cuts - 1] = start, start + place
            starts[2 * cuts], ends[2 * cuts] = start + place, end
    return places[:cuts]


@kernel
def pair_chi_square(first: Floats, second: Floats) -> float:
    """Chi-square of two bins' class weights, with expectations from those two bins only."""
    first_total, second_total = 0.0, 0.0
    for label in range(len(first)):
        first_total += first[label]
        second_total += second[label]
    score = 0.0
    for label in range(len(first)):
        if first[label] + second[label] > 0:
            gap = first[label] / first_total - second[label] / second_total
            score += gap * gap / (first[label] + second[label])
    return score * first_total * second_total


@kernel
def _replay(winners: Ints, scores: Floats, pair: int) -> None:
    """Mend the tournament after a change to `scores[pair]`. winners[1] is the least pair."""
    node = (len(scores) + pair) // 2
    while node:
        left, right = winners[2 * node], winners[2 * node + 1]
        winners[node] = right if scores[right] < scores[left] - TIE else left
        node //= 2


@kernel
def chi_merge_bins(counts: Floats, threshold: float, most_bins: int) -> Bools:
    """(bins,) which of the bins in `counts`, (bins, classes), still start one after merging.

    Merges in place. Pair b is bin b and the bin that precedes it.
    """
    bins = len(counts)
    leaves = 2
    while leaves < bins:
        leaves *= 2
    scores = np.full(leaves, np.inf)
    winners = np.zeros(2 * leaves, dtype=np.int32)
    before, after = np.zeros(bins, dtype=np.int32), np.zeros(bins, dtype=np.int32)
    for pair in range(bins):
        before[pair], after[pair] = pair - 1, pair + 1
        if pair:
            scores[pair] = pair_chi_square(counts[pair - 1], counts[pair])
    for pair in range(leaves):
        winners[leaves + pair] = pair
    for pair in range(0, leaves, 2):
        _replay(winners, scores, pair)

    survives = np.ones(bins, dtype=np.bool_)
    for remaining in range(bins, 1, -1):
        gone = np.int64(winners[1])
        if scores[gone] >= threshold and remaining <= most_bins:
            break
        kept, following = np.int64(before[gone]), np.int64(after[gone])
        for label in range(counts.shape[1]):
            counts[kept, label] += counts[gone, label]
        survives[gone], scores[gone], after[kept] = False, np.inf, following
        _replay(winners, scores, int(gone))
        if kept:
            scores[kept] = pair_chi_square(counts[before[kept]], counts[kept])
            _replay(winners, scores, int(kept))
        if following < bins:
            before[following] = kept
            scores[following] = pair_chi_square(counts[kept], counts[following])
            _replay(winners, scores, int(following))
    return survives
