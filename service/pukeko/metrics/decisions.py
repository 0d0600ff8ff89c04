"""Turn probabilities into a predicted class, by thresholds or by costs.

Prediction, an evaluation's cost view and `cost_sensitive` all use this module, so they agree.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, quoted
from pukeko.table.cells.reader import by_class

LARGEST_COST = 1e15
COST_TIE = 1e-12
# A threshold that not even a probability of 1 reaches.
NEVER = math.nextafter(1.0, 2.0)

Cost = Annotated[float, Field(ge=-LARGEST_COST, le=LARGEST_COST, allow_inf_nan=False)]
Costs = dict[str, dict[str, Cost]]
Thresholds = dict[str, Annotated[float, Field(ge=0, le=NEVER, allow_inf_nan=False)]]
DecisionRule = Callable[[Floats], Ints]


def decision_rule(
    classes: tuple[str, ...], threshold: Thresholds | None = None, costs: Costs | None = None
) -> DecisionRule | None:
    """Return the rule that replaces `Model.choose`, or None without a threshold or costs."""
    if threshold is None and costs is None:
        return None
    if threshold is not None and costs is not None:
        raise InvalidInput(
            "conflicting_decisions",
            "'threshold' and 'costs' each decide the label. Give only one of them.",
        )
    if not classes:
        raise InvalidInput(
            "wrong_task",
            "'threshold' and 'costs' choose among classes, and this model predicts a number. "
            "Leave them out.",
        )
    if costs is not None:
        return partial(cheapest, costs=cost_matrix(classes, costs))
    if not threshold:
        raise InvalidInput(
            "bad_threshold",
            f"'threshold' names no class. Give a probability for one, such as "
            f"{{{quoted(classes[-1])}: 0.3}}.",
        )
    bars = np.full(len(classes), np.inf)
    for code, probability in by_class(classes, threshold).items():
        bars[code] = probability
    return partial(first_past_the_bar, bars=bars)


def cost_matrix(classes: tuple[str, ...], cells: Mapping[str, Mapping[str, float]]) -> Floats:
    """Build the (actual, predicted) cost matrix from `{actual: {predicted: number}}`."""
    matrix = np.full((len(classes), len(classes)), np.nan)
    np.fill_diagonal(matrix, 0)
    for row, line in by_class(classes, cells).items():
        for column, cost in by_class(classes, line).items():
            matrix[row, column] = cost
    if len(absent := np.argwhere(np.isnan(matrix))):
        actual, predicted = (quoted(classes[code]) for code in absent[0])
        others = f", nor for {len(absent) - 1} other errors" if len(absent) > 1 else ""
        raise InvalidInput(
            "incomplete_costs",
            f"The matrix has no number for predicting {predicted} when the class is "
            f"{actual}{others}. Add {{{actual}: {{{predicted}: number}}}}; write 0 if that error "
            "is free.",
        )
    return matrix


def cheapest(probabilities: Floats, costs: Floats) -> Ints:
    """Return each row's class of least expected cost. The first class wins a tie."""
    expected = probabilities @ costs
    # Rounding differs between one row and a batch, and must not settle a tie.
    least = expected.min(axis=1, keepdims=True)
    chosen: Ints = (expected <= least + COST_TIE * np.abs(least)).argmax(axis=1).astype(np.int32)
    return chosen


def first_past_the_bar(probabilities: Floats, bars: Floats) -> Ints:
    """Return each row's likeliest class that reaches its threshold, else the likeliest with none.

    bars: (classes,) the thresholds, infinite for a class that has none.
    """
    priority = np.where(probabilities >= bars, 2, np.isinf(bars))
    eligible = priority == priority.max(axis=1, keepdims=True)
    chosen: Ints = np.where(eligible, probabilities, -1).argmax(axis=1).astype(np.int32)
    return chosen
