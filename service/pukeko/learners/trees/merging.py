"""CHAID's merging of feature values that have similar class distributions (Kass 1980)."""

import math

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.learners.trees.impurity import chi_square_log_p, degrees_of_freedom, split_gain
from pukeko.learners.trees.policy import TIE, Policy


@kernel
def merge_alike(
    by_value: Floats, in_order: bool, policy: Policy, routes: Ints
) -> tuple[int, float]:
    """Merge similar values. Fill `routes` with their groups, and `by_value` with group tallies.

    Those tallies come first. Returns the number of groups and the log Bonferroni multiplier.
    """
    values, outputs = len(routes), by_value.shape[1] - 1
    groups = 0
    for value in range(values):
        routes[value] = -1
        if by_value[value, outputs] > 0:
            routes[value] = groups
            for output in range(outputs + 1):
                by_value[groups, output] = by_value[value, output]
            groups += 1
    present, pair = groups, np.empty((2, outputs + 1))
    while groups > 2:
        kept, gone = _most_alike(by_value[:groups], in_order, policy, pair)
        if kept < 0:
            break
        for output in range(outputs + 1):
            by_value[kept, output] += by_value[gone, output]
            for group in range(gone, groups - 1):
                by_value[group, output] = by_value[group + 1, output]
        for value in range(values):
            routes[value] = (
                kept if routes[value] == gone else routes[value] - (routes[value] > gone)
            )
        groups -= 1
    absent = 0
    for group in range(0 if in_order else groups):
        absent = group if by_value[group, outputs] > by_value[absent, outputs] else absent
    for value in range(values):
        routes[value] = absent if routes[value] < 0 else routes[value]
        absent = routes[value] if in_order else absent

    # The ways to form that many groups: a binomial coefficient in order, else a Stirling number.
    ways = np.zeros(groups + 1)
    ways[0] = 1.0
    for _ in range(present):
        for group in range(groups, 0, -1):
            ways[group] = ways[group - 1] + (1 if in_order else group) * ways[group]
        ways[0] = 0.0
    return groups, math.log(ways[groups])


@kernel
def _most_alike(groups: Floats, in_order: bool, policy: Policy, pair: Floats) -> tuple[int, int]:
    """Return the most similar pair if similar enough, else the best pair with a small group."""
    best = for_small = (-math.inf, -1, -1)
    for first in range(len(groups)):
        for second in range(first + 1, min(first + 2, len(groups)) if in_order else len(groups)):
            for output in range(groups.shape[1]):
                pair[0, output], pair[1, output] = groups[first, output], groups[second, output]
            log_p = chi_square_log_p(split_gain(policy.criterion, pair), degrees_of_freedom(pair))
            if log_p > best[0] + TIE:
                best = (log_p, first, second)
            if min(pair[0, -1], pair[1, -1]) < policy.min_leaf and log_p > for_small[0] + TIE:
                for_small = (log_p, first, second)
    return best[1:] if best[0] > math.log(policy.merge_p) else for_small[1:]
