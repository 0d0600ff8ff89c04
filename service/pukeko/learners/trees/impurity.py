"""Impurity measures and split criteria.

A tally is (outputs + 1,): the weight of each class, or for regression the weighted sum of the
target, and last the total weight. A split is a tally for each branch.
"""

import math

from pukeko.arrays import Floats
from pukeko.kernels import borrowing_kernel

# Criteria. On a numeric target, the formula of GINI is the fall in squared error.
GAIN = 0
GAIN_RATIO = 1
GINI = 2
CHI_SQUARE = 3
ERROR = 4

NO_GAIN = -1.0


@borrowing_kernel
def x_lg_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@borrowing_kernel
def entropy(counts: Floats) -> float:
    """Return the entropy in bits of the class weights `counts`."""
    total, terms = 0.0, 0.0
    for count in counts:
        total += count
        terms += x_lg_x(count)
    return (x_lg_x(total) - terms) / total if total > 0 else 0.0


@borrowing_kernel
def split_gain(criterion: int, split: Floats) -> float:
    """Return the impurity decrease times the rows' weight, or the chi-square statistic."""
    branches, outputs = split.shape[0], split.shape[1] - 1
    weight = 0.0
    for branch in range(branches):
        weight += split[branch, outputs]
    gain, commonest = 0.0, 0.0
    for output in range(outputs):
        total = 0.0
        for branch in range(branches):
            total += split[branch, output]
        commonest = max(commonest, total)
        for branch in range(branches):
            observed, size = split[branch, output], split[branch, outputs]
            expected = size * total / weight
            if criterion <= GAIN_RATIO and observed > 0 and expected > 0:
                gain += observed * math.log2(observed / expected)
            elif criterion == GINI and size > 0:
                gain += (observed - expected) ** 2 / size
            elif criterion == CHI_SQUARE and expected > 0:
                gain += (observed - expected) ** 2 / expected
    if criterion == ERROR:
        gain = -commonest
        for branch in range(branches):
            right = 0.0
            for output in range(outputs):
                right = max(right, split[branch, output])
            gain += right
    return max(gain, 0.0)


@borrowing_kernel
def most_information(split: Floats) -> float:
    """Return a tight upper bound on a two-way split's information gain, without logarithms.

    With o observed and e expected, o ln(o / e) - o + e is at most (o - e)^2 / (e + min(o, e)).
    """
    outputs = split.shape[1] - 1
    part, nats = split[0, outputs] / (split[0, outputs] + split[1, outputs]), 0.0
    for output in range(outputs):
        left, right = split[0, output], max(split[1, output], 0.0)
        if left + right > 0:
            on_left = part * (left + right)
            on_right, surplus = left + right - on_left, left - on_left
            nats += surplus**2 / (on_left + min(left, on_left))
            nats += surplus**2 / (on_right + min(right, on_right))
    return nats / math.log(2)


@borrowing_kernel
def degrees_of_freedom(split: Floats) -> int:
    """Return the chi-square degrees of freedom, ignoring empty branches and absent classes."""
    branches, classes = 0, 0
    for branch in range(len(split)):
        branches += split[branch, -1] > 0
    for output in range(split.shape[1] - 1):
        total = 0.0
        for branch in range(len(split)):
            total += split[branch, output]
        classes += total > 1e-9
    return (branches - 1) * (classes - 1)


@borrowing_kernel
def chi_square_log_p(statistic: float, degrees: int) -> float:
    """Return ln P(chi-square > statistic). Logs, because on large tables every p rounds to 0.

    Whole degrees of freedom make the tail a finite sum (Abramowitz and Stegun, 26.4.4-5).
    """
    half = statistic / 2
    if degrees < 1 or half <= 0:
        return 0.0
    if degrees % 2 == 0:
        log_p, first_power = -half, 1.0
    elif half < 700:
        log_p, first_power = math.log(math.erfc(math.sqrt(half))), 0.5
    else:
        log_p, first_power = -half - math.log(math.pi * half) / 2, 0.5
    for step in range((degrees - 1) // 2):
        power = first_power + step
        term = power * math.log(half) - half - math.lgamma(power + 1)
        log_p = max(log_p, term) + math.log1p(math.exp(-abs(log_p - term)))
    return min(log_p, 0.0)
