"""The best cut by information gain between two classes: the commonest case of `cuts`, made quick.

Running sums are stored first, so that the processor can then bound many cuts' gains at once.
"""

import math

import numpy as np

from pukeko.arrays import Floats
from pukeko.kernels import borrowing_kernel, inlined_kernel
from pukeko.learners.trees.impurity import GAIN, NO_GAIN, split_gain
from pukeko.learners.trees.policy import TIE
from pukeko.learners.trees.rows import BEST_LEFT, LEFT, RANK_SHIFT, WHOLE, Entries, Rows, Scratch


@inlined_kernel
def bound_information(
    line: Entries, cuts: int, rows: Rows, min_weight: float, scratch: Scratch
) -> int:
    """Store `most_information` of the cut after each entry, or NO_GAIN if it is not allowed.

    Returns how many are allowed.
    """
    weight, target, tallies, bounds = rows.weight, rows.target, scratch.tallies, scratch.floats
    firsts, seconds = scratch.running[0], scratch.running[1]
    first, second = tallies[LEFT, 0], tallies[LEFT, 1]
    for position in range(cuts):
        place = np.uint32(line[position])
        own = weight[place] * target[place]
        first, second = first + (weight[place] - own), second + own
        firsts[position], seconds[position] = first, second

    # In shares of the total, so that products of four stay in range.
    total, later, candidates = tallies[WHOLE, 2], line[1:], 0
    unit, bits, most = 1 / total, total / math.log(2), total - min_weight
    all_first, all_second = tallies[WHOLE, 0] * unit, tallies[WHOLE, 1] * unit
    for position in range(cuts):
        left = firsts[position] + seconds[position]
        part = left * unit
        surplus = firsts[position] * unit - part * all_first
        over, under = max(surplus, 0.0), min(surplus, 0.0)
        a, b = 2 * part * all_first + under, 2 * (1 - part) * all_first - over
        c, d = 2 * part * all_second - over, 2 * (1 - part) * all_second + under
        # The sum of their reciprocals, with one division.
        bound = bits * surplus * surplus * ((a + b) * c * d + (c + d) * a * b) / (a * b * c * d)
        differs = line[position] >> RANK_SHIFT != later[position] >> RANK_SHIFT
        allowed = differs & (left >= min_weight) & (left <= most)
        bounds[position] = (bound if bound >= 0 else math.inf) if allowed else NO_GAIN
        candidates += allowed
    return candidates


@inlined_kernel
def best_information(
    line: Entries, cuts: int, rows: Rows, best: float, split: Floats, scratch: Scratch
) -> tuple[float, int]:
    """Return the gain and position of the best cut above `best`. Its tally goes in BEST_LEFT."""
    target, tallies, bounds, running = rows.target, scratch.tallies, scratch.floats, scratch.running
    hopes = 0
    for position in range(cuts):
        hopes += bounds[position] > best
    if not hopes:
        return best, -1
    # The cut with the highest bound is nearly the best, so its gain rules out most others.
    top, highest, best_position = 0, bounds[0], -1
    for position in range(cuts):
        if bounds[position] > highest:
            top, highest = position, bounds[position]
    floor = max(_gain_at(running, top, tallies, split) - TIE * tallies[WHOLE, 2], 0.0)
    for position in range(cuts):
        if (bounds[position] < floor) | (bounds[position] <= best):
            continue
        if not is_inside_run(line, position, cuts, target, bounds):
            gain = _gain_at(running, position, tallies, split)
            if gain > best + TIE * abs(best):
                best, best_position = gain, position
                for output in range(3):
                    tallies[BEST_LEFT, output] = split[0, output]
    return best, best_position


@borrowing_kernel
def is_inside_run(line: Entries, position: int, cuts: int, target: Floats, bounds: Floats) -> bool:
    """Gain is convex, so it never peaks within a run of one class (Fayyad and Irani 1992)."""
    return bool(
        0 < position < cuts - 1
        and min(bounds[position - 1], bounds[position + 1]) >= 0
        and target[np.uint32(line[position])] == target[np.uint32(line[position + 1])]
    )


@borrowing_kernel
def _gain_at(running: Floats, position: int, tallies: Floats, split: Floats) -> float:
    split[0, 0], split[0, 1] = running[0, position], running[1, position]
    split[0, 2] = split[0, 0] + split[0, 1]
    for output in range(3):
        split[1, output] = tallies[WHOLE, output] - split[0, output]
    return split_gain(GAIN, split)
