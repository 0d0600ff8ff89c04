"""Which values of a nominal feature go down the same branch.

`by_value` is (values + 1, outputs + 1): a tally for each value, and last for the rows with none.
"""

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, inlined_kernel
from pukeko.learners.trees.cuts import fill_split
from pukeko.learners.trees.impurity import NO_GAIN, split_gain
from pukeko.learners.trees.policy import TIE, Policy
from pukeko.learners.trees.rows import BEST_LEFT, LEFT, SHARED, WHOLE, Rows, Scratch, Whole

# With more than two classes, every subset is tried of up to this many values.
MAX_VALUES_ENUMERATED = 10

# The families of two-way splits that `best_grouping` searches.
ANY_SUBSET = 0
IN_ORDER = 1
SINGLE = 2


@inlined_kernel
def tally_by_value(column: Floats, rows: Rows, by_value: Floats, codes: Ints) -> None:
    row, weight, target = rows.row, rows.weight, rows.target
    values, outputs = len(by_value) - 1, by_value.shape[1] - 1
    for place in range(len(row)):
        cell = column[np.uint32(row[place])]
        # A comparison with NaN is false, which gives a missing value the last line.
        codes[place] = np.int32(cell if cell < values else values)
    for value in range(values + 1):
        for output in range(outputs + 1):
            by_value[value, output] = 0.0
    if outputs == 1:
        for place in range(len(row)):
            by_value[np.uint32(codes[place]), 0] += weight[place] * target[place]
            by_value[np.uint32(codes[place]), 1] += weight[place]
        return
    for place in range(len(row)):
        by_value[np.uint32(codes[place]), np.uint32(np.int32(target[place]))] += weight[place]
    for value in range(values + 1):
        for output in range(outputs):
            by_value[value, outputs] += by_value[value, output]


@borrowing_kernel
def best_grouping(
    by_value: Floats, family: Whole, policy: Policy, split: Floats, routes: Ints, scratch: Scratch
) -> tuple[float, int]:
    """Fill the (2, _) `split` and `routes`. Return the best gain and the missing-value branch.

    For regression or two classes, the best subset is a run of the values sorted by mean target
    (Breiman et al. 1984, 9.4). With many values and classes, each class's order is tried.
    """
    values, outputs = len(by_value) - 1, by_value.shape[1] - 1
    routed = policy.route_missing and by_value[values, outputs] > 0
    keys, present, tallies = scratch.floats, scratch.ints, scratch.tallies
    count = 0
    for output in range(outputs + 1):
        tallies[WHOLE, output] = routed * by_value[values, output]
    for value in range(values):
        if by_value[value, outputs] > 0:
            for output in range(outputs + 1):
                tallies[WHOLE, output] += by_value[value, output]
            present[count] = value
            count += 1
    if count + routed < 2:
        return NO_GAIN, SHARED
    free = family == ANY_SUBSET and count > 2
    enumerated = free and outputs > 2 and count <= MAX_VALUES_ENUMERATED
    orders = outputs if free and not enumerated and outputs > 2 else 1
    steps = (1 << count - 1) - 1 if enumerated else count - (family != SINGLE and not routed)
    min_weight = max(policy.min_leaf * (1 - TIE), tallies[WHOLE, outputs] * 1e-12)

    best, missing = NO_GAIN, SHARED
    for order in range(orders):
        if free and not enumerated:
            for rank in range(count):
                keys[present[rank]] = (
                    by_value[present[rank], order] / by_value[present[rank], outputs]
                )
            sort_by(present, count, keys)
        for missing_left in range(1 + routed):
            best_step = -1
            for step in range(steps):
                if step == 0 or family == SINGLE:
                    for output in range(outputs + 1):
                        tallies[LEFT, output] = missing_left * by_value[values, output]
                # In Gray code order, each subset differs from the last by one value.
                moved, sign = step, 1.0
                if enumerated:
                    moved = 0
                    while not (step + 1) >> moved & 1:
                        moved += 1
                    sign = 1.0 if _gray(step) >> moved & 1 else -1.0
                for output in range(outputs + 1):
                    tallies[LEFT, output] += sign * by_value[present[moved], output]
                left = tallies[LEFT, outputs]
                if min(left, tallies[WHOLE, outputs] - left) < min_weight:
                    continue
                fill_split(split, tallies, np.int64(LEFT))
                gain = split_gain(policy.criterion, split)
                if gain > best + TIE * abs(best):
                    best, best_step = gain, step
                    for output in range(outputs + 1):
                        tallies[BEST_LEFT, output] = tallies[LEFT, output]
            if best_step < 0:
                continue
            missing = 1 - missing_left if routed else SHARED
            for rank in range(count):
                on_left = rank == best_step if family == SINGLE else rank <= best_step
                routes[present[rank]] = 1 - (
                    _gray(best_step) >> rank & 1 if enumerated else on_left
                )
    if best < 0:
        return NO_GAIN, SHARED
    fill_split(split, tallies, np.int64(BEST_LEFT))
    # A value that no row here has goes with its lower neighbour, or else to the larger branch.
    absent = int(
        family == SINGLE or (family == ANY_SUBSET and split[1, outputs] > split[0, outputs])
    )
    for value in range(values):
        if not by_value[value, outputs] > 0:
            routes[value] = absent
        elif family == IN_ORDER:
            absent = routes[value]
    return best, missing


@borrowing_kernel
def _gray(step: int) -> int:
    return (step + 1) ^ (step + 1) >> 1


@borrowing_kernel
def sort_by(values: Ints, count: int, keys: Floats) -> None:
    """Shell's sort of the first `count`: mostly a handful, and it allocates nothing."""
    gap = count
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for end in range(gap, count):
            value, at = values[end], end
            while at >= gap and keys[values[at - gap]] > keys[value]:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
