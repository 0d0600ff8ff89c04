"""C5.0's subset splits: a feature's values merge while that raises the gain ratio.

Quinlan 1993, chapter 7. `by_value` is as in `groupings`.
"""

import math

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.trees.groupings import sort_by
from pukeko.learners.trees.impurity import split_gain, x_lg_x
from pukeko.learners.trees.policy import TIE, Policy

# Beyond this many values, they are lined up by their commonest class and only neighbours merge.
MAX_VALUES_PAIRED_FREELY = 32
# Two lopsided groups can have a high ratio and tell next to nothing.
MIN_SHARE_OF_GAIN = 0.5


@kernel
def group_values(
    by_value: Floats, in_order: bool, policy: Policy, routes: Ints
) -> tuple[int, float]:
    """Fill `routes` with each value's group, and the first lines of `by_value` with their tallies.

    Returns the number of groups, and the bits that it takes to name this grouping. As with a
    numeric cut, a split pays for those from its gain.
    """
    values, outputs = len(routes), by_value.shape[1] - 1
    present, keys, count = np.empty(values, np.int32), np.empty(values), 0
    for value in range(values):
        if by_value[value, outputs] > 0:
            present[count], keys[value] = value, _place_in_line(by_value[value])
            count += 1
    if count < 2:
        return 0, 0.0
    if not in_order:
        sort_by(present, count, keys)
    groups = np.empty((count, outputs + 1))
    for group in range(count):
        for output in range(outputs + 1):
            groups[group, output] = by_value[present[group], output]
    # With two classes, the best groups are runs of the values in order of their class shares.
    freely = not in_order and outputs > 2 and count <= MAX_VALUES_PAIRED_FREELY
    merges = np.empty((count, 2), np.int32)
    steps = _merge(groups, by_value[values, outputs], freely, in_order, policy, merges)

    for value in range(values):
        routes[value] = -1
    for group in range(count):
        routes[present[group]] = present[group]
    for step in range(steps - 1, -1, -1):
        routes[present[merges[step, 1]]] = routes[present[merges[step, 0]]]
    return _gather(by_value, in_order, routes, present), _bits(count, count - steps, in_order)


@borrowing_kernel
def _place_in_line(tally: Floats) -> float:
    if len(tally) == 3:
        return float(tally[0] / tally[2])
    commonest = 0
    for output in range(len(tally) - 1):
        commonest = output if tally[output] > tally[commonest] else commonest
    return float(commonest + tally[commonest] / tally[-1])


@borrowing_kernel
def _bits(values: int, groups: int, in_order: bool) -> float:
    """In order, say which gaps part the groups. Else each further value says which it joins."""
    if not in_order:
        return (values - groups) * math.log2(groups)
    ways = math.lgamma(values) - math.lgamma(groups) - math.lgamma(values - groups + 1)
    return ways / math.log(2)


@kernel
def _merge(
    groups: Floats, lacking: float, freely: bool, in_order: bool, policy: Policy, merges: Ints
) -> int:
    """Merge the pair that loses least information, until two groups are left.

    Fills `merges` with the group kept and the group emptied at each step. Returns how many steps
    lead to the best gain ratio.
    """
    count, outputs = len(groups), groups.shape[1] - 1
    gain = full_gain = split_gain(policy.criterion, groups)
    weight, spread, filled = lacking, -x_lg_x(lacking), 0
    min_leaf = policy.min_leaf * (1 - TIE)
    for group in range(count):
        weight, spread = weight + groups[group, outputs], spread - x_lg_x(groups[group, outputs])
        filled += groups[group, outputs] >= min_leaf
    spread += x_lg_x(weight)
    # Each group's cheapest partner among the later ones, or -1 if that has to be found again.
    partner, loss = np.empty(count, np.int32), np.empty(count)
    for group in range(count):
        partner[group] = -1
    best, best_steps = -math.inf, 0
    for step in range(count - 1):
        ratio = (gain - _bits(count, count - step, in_order)) / spread
        if filled >= 2 and gain >= MIN_SHARE_OF_GAIN * full_gain and ratio >= best - TIE:
            best, best_steps = ratio, step
        kept = 0
        for group in range(count):
            if partner[group] < 0:
                partner[group], loss[group] = _cheapest_partner(groups, group, freely)
            kept = group if loss[group] < loss[kept] - TIE else kept
        gone = partner[kept]
        merges[step, 0], merges[step, 1] = kept, gone
        one, other = groups[kept, outputs], groups[gone, outputs]
        gain -= loss[kept]
        spread += x_lg_x(one) + x_lg_x(other) - x_lg_x(one + other)
        filled += (one + other >= min_leaf) - (one >= min_leaf) - (other >= min_leaf)
        for output in range(outputs + 1):
            groups[kept, output] += groups[gone, output]
            groups[gone, output] = 0.0
        for group in range(gone + 1):
            # A changed group may now be the best partner of any before it, if they pair freely.
            has_changed = partner[group] == kept or partner[group] == gone or group == gone
            if has_changed or (freely and group < kept):
                partner[group] = -1
    return best_steps


@borrowing_kernel
def _cheapest_partner(groups: Floats, group: int, freely: bool) -> tuple[int, float]:
    """The later group whose merging with this one loses fewest bits, and those bits."""
    outputs = groups.shape[1] - 1
    partner, least = len(groups), math.inf
    for other in range(group + 1, len(groups) if groups[group, outputs] > 0 else 0):
        if groups[other, outputs] > 0:
            loss = 0.0
            for output in range(outputs + 1):
                one, two = groups[group, output], groups[other, output]
                mixing = x_lg_x(one + two) - x_lg_x(one) - x_lg_x(two) if one and two else 0.0
                loss += mixing if output == outputs else -mixing
            if loss < least - TIE:
                partner, least = other, loss
            if not freely:
                break
    return partner, least


@borrowing_kernel
def _gather(by_value: Floats, in_order: bool, routes: Ints, number: Ints) -> int:
    """Number the groups by their first values and tally them. Return how many there are.

    routes: comes with some value of each one's group, or -1 if no row has it. number: scratch.
    """
    values, outputs = len(routes), by_value.shape[1] - 1
    groups = largest = 0
    for value in range(values):
        number[value] = -1
    for value in range(values):
        if routes[value] >= 0:
            is_first = number[routes[value]] < 0
            if is_first:
                number[routes[value]] = groups
                groups += 1
            group = routes[value] = number[routes[value]]
            for output in range(outputs + 1):
                so_far = 0.0 if is_first else by_value[group, output]
                by_value[group, output] = so_far + by_value[value, output]
            largest = group if by_value[group, outputs] > by_value[largest, outputs] else largest
    # A value that no row here has goes with its lower neighbour, or else to the largest group.
    absent = 0 if in_order else largest
    for value in range(values):
        routes[value] = absent if routes[value] < 0 else routes[value]
        absent = routes[value] if in_order else absent
    return groups
