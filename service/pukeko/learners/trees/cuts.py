"""Find the best threshold for a numeric feature."""

import math

import numpy as np

from pukeko.arrays import Floats
from pukeko.kernels import borrowing_kernel, inlined_kernel
from pukeko.learners.trees.impurity import (
    CHI_SQUARE,
    ERROR,
    GAIN_RATIO,
    GINI,
    NO_GAIN,
    most_information,
    split_gain,
)
from pukeko.learners.trees.policy import TIE, Policy
from pukeko.learners.trees.rows import (
    BEST_LEFT,
    LACKING,
    LEFT,
    MISSING_RANK,
    RANK_SHIFT,
    SCALE,
    SHARED,
    WHOLE,
    Entries,
    Rows,
    Scratch,
    Whole,
)
from pukeko.learners.trees.two_classes import best_information, bound_information, is_inside_run

_CEILINGS = np.array([NO_GAIN, np.inf])


@inlined_kernel
def best_cut(
    column: Floats,
    line: Entries,
    rows: Rows,
    tally: Floats,
    policy: Policy,
    split: Floats,
    scratch: Scratch,
) -> tuple[float, float, int]:
    """Return the best cut's gain, its threshold and the branch for missing values.

    Fills the (2, _) `split`, except for GINI, whose gain needs nothing more.
    """
    tallies, bounds, outputs = scratch.tallies, scratch.floats, len(tally) - 1
    known = _set_aside_missing(line, rows, tallies)
    if known == 0 or line[0] >> RANK_SHIFT == line[-1] >> RANK_SHIFT:
        return NO_GAIN, 0.0, SHARED
    routed = policy.route_missing and known < len(line)
    for output in range(outputs + 1):
        tallies[WHOLE, output] = tally[output] - (0.0 if routed else tallies[LACKING, output])
    total, min_weight = tallies[WHOLE, outputs], policy.min_leaf
    if policy.release_8:
        min_weight = max(min_weight, min(0.1 * total / outputs, 25.0))
    # The minimum leaf weight must exceed the rounding error in `total`.
    min_weight = max(min_weight * (1 - TIE), total * 1e-12)
    is_quick = outputs == 2 and policy.criterion <= GAIN_RATIO

    best, best_position, missing = NO_GAIN, 0, SHARED
    for missing_left in range(1 + routed):
        # With the missing rows on the right, the last cut parts them from all the others.
        cuts = known if routed and not missing_left else known - 1
        for output in range(outputs + 1):
            tallies[LEFT, output] = missing_left * tallies[LACKING, output]
        if is_quick:
            top, candidates = math.inf, bound_information(line, cuts, rows, min_weight, scratch)
        else:
            top, candidates = _bound_gains(line, cuts, rows, policy.criterion, min_weight, scratch)
        # MDL penalty: the bits needed to identify one cut among the candidates (Quinlan 1996).
        penalty = math.log2(max(candidates, 1)) if policy.release_8 else 0.0
        if not top - penalty > best + TIE * abs(best) or top < penalty:
            continue
        gain, position = top, 0
        if policy.criterion == GINI:
            while bounds[np.uint64(position)] < top * (1 - TIE):
                position += 1
        else:
            for output in range(outputs + 1):
                tallies[LEFT, output] = missing_left * tallies[LACKING, output]
            to_beat = penalty + max(best, TIE * total) if policy.release_8 else best
            if is_quick:
                gain, position = best_information(line, cuts, rows, to_beat, split, scratch)
            else:
                gain, position = _best_gain(
                    line, cuts, rows, policy.criterion, to_beat, split, scratch
                )
        if position >= 0:
            best, best_position = gain - penalty, position
            missing = 1 - missing_left if routed else SHARED
    if best < 0:
        return NO_GAIN, 0.0, SHARED
    fill_split(split, tallies, np.int64(BEST_LEFT))
    if best_position == known - 1:
        return best, math.inf, missing
    low = column[rows.row[np.uint32(line[best_position])]]
    high = column[rows.row[np.uint32(line[best_position + 1])]]
    middle = low / 2 + high / 2
    return best, middle if low <= middle < high else low, missing


@inlined_kernel
def _set_aside_missing(line: Entries, rows: Rows, tallies: Floats) -> int:
    """Tally the rows that lack the value, and return how many have it."""
    known, outputs = len(line), tallies.shape[1] - 1
    for output in range(outputs + 1):
        tallies[LACKING, output] = 0.0
    while known and line[known - 1] >> RANK_SHIFT == MISSING_RANK:
        known -= 1
        weight, target = rows.weight[np.uint32(line[known])], rows.target[np.uint32(line[known])]
        tallies[LACKING, outputs] += weight
        if outputs == 1:
            tallies[LACKING, 0] += weight * target
        else:
            tallies[LACKING, np.uint32(target)] += weight
    return known


@borrowing_kernel
def _bound_gains(
    line: Entries, cuts: int, rows: Rows, criterion: int, min_weight: float, scratch: Scratch
) -> tuple[float, int]:
    """Store an upper bound on the gain of the cut after each entry, or NO_GAIN if not allowed.

    Returns the highest, and how many cuts are allowed.

    With d = a class's weight on the left less what chance would put there, both Gini gain and
    chi-square are exactly sum(scale * d^2) / (left * right). Information gain in nats never
    exceeds chi-square, so most cuts are ruled out without taking a logarithm.
    """
    weight, target, tallies, bounds = rows.weight, rows.target, scratch.tallies, scratch.floats
    outputs = tallies.shape[1] - 1
    total, scales = tallies[WHOLE, outputs], 0.0
    unit = 1.0 if criterion == CHI_SQUARE else math.log(2)
    for output in range(outputs):
        scale = total
        if criterion != GINI:
            is_present = tallies[WHOLE, output] > TIE * total
            scale = total * total / tallies[WHOLE, output] / unit if is_present else 0.0
        tallies[SCALE, output] = scale
        scales += scale
    # Up to two classes, one running sum of the target is the whole tally.
    mean = tallies[WHOLE, outputs - 1] / total
    left, surplus = tallies[LEFT, outputs], tallies[LEFT, outputs - 1]
    surplus -= mean * left
    most, top, candidates = total - min_weight, NO_GAIN, 0
    for position in range(cuts):
        entry = line[np.uint64(position)]
        place = np.uint32(entry)
        left += weight[place]
        differs = entry >> RANK_SHIFT != line[np.uint64(position + 1)] >> RANK_SHIFT
        allowed = differs & (left >= min_weight) & (left <= most)
        spread = 0.0
        if outputs <= 2:
            surplus += weight[place] * (target[place] - mean)
            spread = scales * surplus * surplus
        else:
            tallies[LEFT, np.uint32(target[place])] += weight[place]
            part = left / total
            for output in range(outputs * allowed):
                surplus = tallies[LEFT, output] - part * tallies[WHOLE, output]
                spread += tallies[SCALE, output] * surplus * surplus
        # NO_GAIN or the bound, without a branch that tied values would make the CPU mispredict.
        bound, ceiling = spread / (left * (total - left)), _CEILINGS[np.uint8(allowed)]
        bound = bound if bound < ceiling else ceiling
        bounds[position] = bound
        top = max(top, bound)
        candidates += allowed
    return math.inf if criterion == ERROR and candidates else top, candidates


@borrowing_kernel
def _best_gain(
    line: Entries,
    cuts: int,
    rows: Rows,
    criterion: int,
    best: float,
    split: Floats,
    scratch: Scratch,
) -> tuple[float, int]:
    """Return the gain and position of the best cut above `best`. Its tally goes in BEST_LEFT."""
    weight, target, tallies, bounds = rows.weight, rows.target, scratch.tallies, scratch.floats
    outputs, best_position = tallies.shape[1] - 1, -1
    for position in range(cuts):
        place = np.uint32(line[position])
        tallies[LEFT, np.uint32(target[place])] += weight[place]
        tallies[LEFT, outputs] += weight[place]
        if bounds[position] < 0 or (bounds[position] <= best and criterion != ERROR):
            continue
        if is_inside_run(line, position, cuts, target, bounds):
            continue
        fill_split(split, tallies, np.int64(LEFT))
        if criterion <= GAIN_RATIO and most_information(split) <= best:
            continue
        gain = split_gain(criterion, split)
        if gain > best + TIE * abs(best):
            best, best_position = gain, position
            for output in range(outputs + 1):
                tallies[BEST_LEFT, output] = tallies[LEFT, output]
    return best, best_position


@borrowing_kernel
def fill_split(split: Floats, tallies: Floats, left: Whole) -> None:
    """Fill `split` with `tallies[left]` on the left and the rest of WHOLE on the right."""
    for output in range(tallies.shape[1]):
        split[0, output] = tallies[left, output]
        split[1, output] = tallies[WHOLE, output] - tallies[left, output]
