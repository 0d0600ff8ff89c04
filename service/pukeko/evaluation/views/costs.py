"""What an evaluation's errors cost, and what deciding by the costs would save."""

import math
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.intervals import blocks_of
from pukeko.evaluation.views.curves import points
from pukeko.metrics.decisions import NEVER, Costs, cheapest, cost_matrix, first_past_the_bar
from pukeko.metrics.measures import tallies, tally
from pukeko.metrics.ranking import count_by_threshold, thinned

THRESHOLD_FOLDS = 10


class Outcome(BaseModel):
    total: int | float = Field(description="Summed over the rows, and averaged over repeats.")
    mean: float = Field(description="For one row.")
    matrix: list[list[int | float]] = Field(description="The confusion matrix of these decisions.")


class BestThreshold(Outcome):
    """`total`, `mean` and `matrix` are on the rows that chose the cut, and so flatter it."""

    held_out_mean: float | None = Field(
        description="What to expect for one new row: the cut is chosen on some rows and paid on "
        "the others. Null where only one row or group was tested."
    )
    held_out_total: float | None = Field(description="Likewise, summed over the rows.")
    threshold: float = Field(
        description="Answer `positive` from this probability up. Just above 1 for never."
    )


class CostPoint(BaseModel):
    threshold: float | None = Field(description="Null where no row is called positive.")
    total: float
    mean: float


class CostView(Outcome):
    """`total`, `mean` and `matrix` are for the labels that the model gave."""

    kind: Literal["cost", "utility"] = Field(description="Whether less or more is better.")
    classes: tuple[str, ...]
    positive: str | None = Field(description="The class that thresholds refer to.")
    expected_cost: Outcome = Field(description="With the labels that predict's `costs` would give.")
    best_threshold: BestThreshold | None = Field(description="The best cut. Two classes only.")
    curve: list[CostPoint] = Field(description="At each threshold. Two classes only.")


def cost_view(
    held: HeldOut,
    costs: Costs | None = None,
    utilities: Costs | None = None,
    positive: str | None = None,
) -> CostView:
    held.require_classes("A cost")
    if (costs is None) == (utilities is None):
        raise InvalidInput(
            "bad_costs", "Give either 'costs' or 'utilities', as {actual: {predicted: number}}."
        )
    values = cost_matrix(held.classes, costs or utilities or {})
    sign = 1.0 if utilities is None else -1.0
    pair = _two_classes(held, positive)
    best, curve = (None, []) if pair is None else _by_threshold(held, values, sign, *pair)
    by_costs = cheapest(held.outputs, sign * values[:, : held.known_classes])
    return CostView(
        **_outcome(held, held.label, values).model_dump(),
        kind="cost" if utilities is None else "utility",
        classes=held.classes,
        positive=None if pair is None else held.classes[pair[0]],
        expected_cost=_outcome(held, by_costs, values),
        best_threshold=best,
        curve=curve,
    )


def _outcome(held: HeldOut, labels: Ints, values: Floats) -> Outcome:
    matrix = held.confusion_matrix(labels)
    total = float((matrix * values).sum())
    return Outcome(total=tally(total), mean=total / matrix.sum(), matrix=tallies(matrix))


def _two_classes(held: HeldOut, positive: str | None) -> tuple[int, int] | None:
    """The positive class and the other, where there are two or only two occur."""
    pair = [0, 1] if len(held.classes) == 2 else np.flatnonzero(np.bincount(held.codes)).tolist()
    named = positive is not None or held.positive is not None
    code = held.positive_code(positive, "A threshold") if named else pair[-1]
    return (code, sum(pair) - code) if len(pair) == 2 and code in pair else None


def _by_threshold(
    held: HeldOut, values: Floats, sign: float, yes: int, no: int
) -> tuple[BestThreshold, list[CostPoint]]:
    counts = count_by_threshold(held, yes)
    totals = (
        counts.true_positives * values[yes, yes]
        + (counts.positives - counts.true_positives) * values[yes, no]
        + counts.false_positives * values[no, yes]
        + (counts.negatives - counts.false_positives) * values[no, no]
    )
    best = int(np.argmin(sign * totals))
    bars = np.full(len(held.classes), np.inf)
    bars[yes] = threshold = _short_threshold(counts.thresholds, best)
    outcome = _outcome(held, first_past_the_bar(held.outputs, bars), values)
    shown = np.union1d(thinned(np.minimum(counts.thresholds, 1), totals), [best])
    curve = points(
        CostPoint,
        threshold=counts.thresholds[shown],
        total=totals[shown],
        mean=totals[shown] / (counts.positives + counts.negatives),
    )
    mean = _held_out_mean(held.out_of_bag(), values, sign, yes, no)
    return BestThreshold(
        threshold=threshold,
        held_out_mean=mean,
        held_out_total=None if mean is None else mean * (counts.positives + counts.negatives),
        **outcome.model_dump(),
    ), curve


def _held_out_mean(held: HeldOut, values: Floats, sign: float, yes: int, no: int) -> float | None:
    """Return the cross-validated mean cost: each fold uses the threshold best on the others.

    A row's repeats share a fold, as do the rows of a group.
    """
    block, blocks = blocks_of(held)
    if blocks < 2:
        return None
    counts, if_yes, if_no = count_by_threshold(held, yes), values[:, yes], values[:, no]
    fold = block[counts.order] % THRESHOLD_FOLDS
    change = (held.pooled_weight * (if_yes - if_no)[held.codes])[counts.order]
    total = float(held.pooled_weight @ if_no[held.codes])
    for own in (fold == number for number in range(min(blocks, THRESHOLD_FOLDS))):
        elsewhere = np.concatenate([[0.0], np.cumsum(np.where(own, 0, change))])[counts.ends]
        taken = counts.ends[np.argmin(sign * elsewhere)]
        total += float(change[:taken] @ own[:taken])
    return total / float(held.pooled_weight.sum())


def _short_threshold(thresholds: Floats, index: int) -> float:
    """Return the threshold, rounded down as far as the next lower score allows.

    The row that sets the cut then stays on its side, should its last digit differ when it is
    predicted again.
    """
    if index == 0:
        return 1.0 if thresholds[1] < 1 else NEVER
    score = min(float(thresholds[index]), 1.0)
    below = thresholds[index + 1] if index + 1 < len(thresholds) else -1.0
    rounded = (math.floor(score * 10**digits) / 10**digits for digits in range(6, 16))
    return next((short for short in rounded if below < short <= score), score)
