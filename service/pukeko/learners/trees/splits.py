"""Find the best split of a node's weighted rows."""

import math
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, inlined_kernel, kernel
from pukeko.learners.trees.cuts import best_cut
from pukeko.learners.trees.groupings import (
    ANY_SUBSET,
    IN_ORDER,
    SINGLE,
    best_grouping,
    tally_by_value,
)
from pukeko.learners.trees.impurity import (
    CHI_SQUARE,
    ERROR,
    GAIN_RATIO,
    GINI,
    NO_GAIN,
    chi_square_log_p,
    degrees_of_freedom,
    split_gain,
    x_lg_x,
)
from pukeko.learners.trees.merging import merge_alike
from pukeko.learners.trees.policy import GROUPED, MERGED, MULTIWAY, ONE_VALUE, TIE, Policy
from pukeko.learners.trees.rows import SHARED, Data, Rows, Scratch, Whole
from pukeko.learners.trees.subsets import group_values
from pukeko.models.trees.nodes import AT_MOST, EQUALS, LEAF, ROUTED

# C4.5's allowance, in bits, for a gain that falls just short of the average.
NEARLY_AVERAGE = 1e-3
# Where missing values are given a side, as in a stump, a set of more values would fit noise.
MAX_VALUES_IN_ROUTED_SUBSETS = 64


class Split(NamedTuple):
    """A test as in `Nodes`, or LEAF if no split is acceptable.

    missing: the branch of rows that lack the value, or SHARED.
    gain: the fall in impurity per row, or the chi-square statistic per row.
    merit: what splits compete on: the gain, the gain ratio or -ln p.
    """

    test: int
    feature: int
    threshold: float
    branches: int
    missing: int
    gain: float
    merit: float


class _Workspace(NamedTuple):
    """Preallocated arrays for trying the features of one node.

    routes: feature f's lie between `starts[f]` and `starts[f + 1]`.
    two_way, by_value: the tallies of a split in two, and of each value of a feature.
    """

    routes: Ints
    starts: Ints
    two_way: Floats
    by_value: Floats
    scratch: Scratch


@kernel
def best_split(data: Data, policy: Policy, rows: Rows, tally: Floats) -> tuple[Split, Ints]:
    """Return the best split and, if its test is ROUTED, the branch of each value."""
    work = _workspace(data.levels, len(rows.row), len(tally))
    candidates = [_no_split()]
    for feature in range(len(data.levels) * can_split(policy, rows.target, tally[-1])):
        candidate = _feature_split(data, policy, rows, tally, feature, work)
        if candidate.test != LEAF:
            candidates.append(candidate)
            if is_perfect(policy.criterion, candidate.gain, tally):
                break
    best = candidates[_winner(candidates, data.levels, data.columns.shape[1], policy)]
    return best, work.routes[work.starts[best.feature] : work.starts[best.feature + 1]]


@kernel
def _workspace(levels: Ints, rows: int, width: int) -> _Workspace:
    starts, max_values = np.zeros(len(levels) + 2, np.int32), 2
    for feature in range(len(levels)):
        starts[feature + 1] = starts[feature] + levels[feature]
        max_values = max(max_values, levels[feature])
    length, tallies = max(rows, max_values), np.empty((5 + 2 + max_values + 1, width))
    floats, ints = np.empty((3, length)), np.empty(length + starts[len(levels)], np.int32)
    scratch, routes = Scratch(floats[0], ints[:length], floats[1:], tallies[:5]), ints[length:]
    return _Workspace(routes, starts, tallies[5:7], tallies[7:], scratch)


@borrowing_kernel
def _no_split() -> Split:
    return Split(LEAF, 0, 0.0, 0, SHARED, 0.0, 0.0)


@inlined_kernel
def _feature_split(
    data: Data, policy: Policy, rows: Rows, tally: Floats, feature: int, work: _Workspace
) -> Split:
    """Return the best split on one feature."""
    column, count, weight = data.columns[feature], len(rows.row), tally[-1]
    values: Whole = np.int64(data.levels[feature])
    in_order, criterion = policy.keep_order and data.ordered[feature], policy.criterion
    split, scratch, missing, log_ways = work.two_way, work.scratch, SHARED, 0.0
    routes = work.routes[work.starts[feature] : work.starts[feature + 1]]

    if values == 0:
        line = rows.lines[data.line[feature] * count : (data.line[feature] + 1) * count]
        test = AT_MOST
        gain, threshold, missing = best_cut(column, line, rows, tally, policy, split, scratch)
    else:
        test, threshold, by_value = ROUTED, 0.0, work.by_value[: values + 1]
        tally_by_value(column, rows, by_value, scratch.ints)
        if policy.nominal in (MULTIWAY, MERGED, GROUPED):
            bits = 0.0
            for value in range(values):
                routes[value] = value
            if policy.nominal == MERGED:
                values, log_ways = merge_alike(by_value, in_order, policy, routes)
            elif policy.nominal == GROUPED:
                values, bits = group_values(by_value, in_order, policy, routes)
            split = by_value[:values]
            gain = split_gain(criterion, split) - bits if _fills_two(split, policy) else NO_GAIN
        else:
            family = ANY_SUBSET
            if in_order:
                family = IN_ORDER
            elif policy.nominal == ONE_VALUE or (
                policy.route_missing and values > MAX_VALUES_IN_ROUTED_SUBSETS
            ):
                family, test = SINGLE, EQUALS
            gain, missing = best_grouping(
                by_value, np.int64(family), policy, split, routes, scratch
            )
            while test == EQUALS and gain >= 0 and routes[int(threshold)]:
                threshold += 1
    if not gain >= 0:
        return _no_split()

    merit = gain / weight
    if criterion == GAIN_RATIO:
        merit = gain / _split_information(split, weight)
    elif criterion == CHI_SQUARE:
        merit = -chi_square_log_p(gain, degrees_of_freedom(split)) - log_ways
    return Split(test, feature, threshold, len(split), missing, gain / weight, merit)


@borrowing_kernel
def can_split(policy: Policy, target: Floats, weight: float) -> bool:
    if weight >= max(2 * policy.min_leaf, policy.min_split) * (1 - TIE):
        for place in range(1, len(target)):
            if target[place] != target[0]:
                return True
    return False


@borrowing_kernel
def is_perfect(criterion: int, gain: float, tally: Floats) -> bool:
    """Return whether a Gini gain leaves every branch pure, so that no split can beat it."""
    if criterion != GINI or len(tally) == 2:
        return False
    impurity = 1.0
    for output in range(len(tally) - 1):
        impurity -= (tally[output] / tally[-1]) ** 2
    return gain >= impurity * (1 - TIE)


@borrowing_kernel
def _fills_two(split: Floats, policy: Policy) -> bool:
    filled = 0
    for branch in range(len(split)):
        filled += split[branch, -1] >= policy.min_leaf * (1 - TIE)
    return filled >= 2


@borrowing_kernel
def _split_information(split: Floats, weight: float) -> float:
    """The entropy of the branch sizes, times `weight`. Rows with no value count as a branch."""
    information, unknown = x_lg_x(weight), weight
    for branch in range(len(split)):
        information -= x_lg_x(split[branch, -1])
        unknown -= split[branch, -1]
    return information - x_lg_x(unknown)


@kernel
def _winner(candidates: list[Split], levels: Ints, table_rows: int, policy: Policy) -> int:
    """Return the index of the best acceptable candidate, or 0 (the leaf) if there is none."""
    min_gain_needed = policy.min_gain * (1 - TIE)
    if policy.release_8 or policy.criterion == ERROR:
        min_gain_needed = max(min_gain_needed, TIE)
    if policy.criterion == GAIN_RATIO:
        # C4.5 leaves features with very many values out of the average, unless all are such.
        many_values = math.inf
        if policy.release_8 and policy.nominal == MULTIWAY:
            for values in levels:
                if values < 0.3 * table_rows:
                    many_values = 0.3 * table_rows
        gains, counted = 0.0, 0
        for number in range(1, len(candidates)):
            if levels[candidates[number].feature] < many_values:
                gains += candidates[number].gain
                counted += 1
        if counted == 0:
            return 0
        allowance = NEARLY_AVERAGE if policy.release_8 else TIE
        min_gain_needed = max(min_gain_needed, gains / counted - allowance)
    min_merit = -math.log(policy.max_p) if policy.criterion == CHI_SQUARE else 0.0
    winner, best = 0, -1.0
    for number in range(1, len(candidates)):
        gain, merit = candidates[number].gain, candidates[number].merit
        if gain >= min_gain_needed and merit >= min_merit and merit > best + TIE * abs(best):
            winner, best = number, merit
    return winner
