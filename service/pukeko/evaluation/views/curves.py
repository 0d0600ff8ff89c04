"""The views of a classifier: its confusion matrix, and curves of one class against the rest.

Long curves are thinned for display. Their areas are exact.
"""

from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from pukeko.errors import InvalidInput, quoted
from pukeko.evaluation.held_out import HeldOut
from pukeko.metrics.measures import defined, ratio, tallies
from pukeko.metrics.ranking import MAX_POINTS, count_by_threshold, thinned

Point = TypeVar("Point", bound=BaseModel)


class Confusion(BaseModel):
    classes: tuple[str, ...]
    matrix: list[list[int | float]] = Field(
        description="A row for each actual class, a column for each predicted one."
    )


class RocPoint(BaseModel):
    threshold: float | None = Field(description="Rows that score at least this count as positive.")
    fpr: float | None
    tpr: float | None


class Roc(BaseModel):
    positive: str
    auc: float | None = Field(description="Null unless both this class and another occur.")
    points: list[RocPoint]


class LiftPoint(BaseModel):
    sampled: float = Field(description="The share of all rows taken, best scores first.")
    captured: float | None = Field(description="The share of all positive rows among them.")
    lift: float | None = Field(description="`captured` over `sampled`.")
    positives: float = Field(description="How many positive rows are among them.")


class Lift(BaseModel):
    positive: str
    lift: float | None = Field(
        description="The positive share of the rows predicted positive, over that of all rows."
    )
    points: list[LiftPoint]


class PrecisionRecallPoint(BaseModel):
    threshold: float
    recall: float | None
    precision: float


class PrecisionRecall(BaseModel):
    positive: str
    average_precision: float | None = Field(
        description="Precision averaged over the positive rows: the area under the steps."
    )
    baseline: float = Field(description="The positive share of all rows, which chance would give.")
    points: list[PrecisionRecallPoint]


class CalibrationPoint(BaseModel):
    low: float = Field(description="The bin holds probabilities from here up to `high`.")
    high: float
    predicted: float = Field(description="Their mean.")
    observed: float = Field(description="The share of those rows that are positive.")
    rows: float


class Calibration(BaseModel):
    positive: str
    brier: float = Field(description="The mean squared error of this class's probability.")
    calibration_error: float = Field(
        description="The gap between `predicted` and `observed`, averaged over rows."
    )
    points: list[CalibrationPoint] = Field(description="The bins that hold a row.")


def confusion(held: HeldOut) -> Confusion:
    held.require_classes("A confusion matrix")
    return Confusion(classes=held.classes, matrix=tallies(held.confusion_matrix(held.label)))


def roc(held: HeldOut, positive: str | None = None, most: int = MAX_POINTS) -> Roc:
    code = held.positive_code(positive, "A ROC curve")
    counts = count_by_threshold(held, code)
    shown = thinned(counts.false_positives, counts.true_positives, most=most)
    return Roc(
        positive=held.classes[code],
        auc=defined(counts.auc),
        points=points(
            RocPoint,
            threshold=counts.thresholds[shown],
            fpr=ratio(counts.false_positives[shown], counts.negatives),
            tpr=ratio(counts.true_positives[shown], counts.positives),
        ),
    )


def lift(
    held: HeldOut, positive: str | None = None, bins: int | None = None, most: int = MAX_POINTS
) -> Lift:
    """Return a lift chart, with a point per distinct score or at `bins` equal shares of rows."""
    code = held.positive_code(positive, "A lift chart")
    counts = count_by_threshold(held, code)
    total = counts.positives + counts.negatives
    sampled = (counts.true_positives + counts.false_positives) / total
    if bins is None:
        shown = thinned(sampled, counts.true_positives, most=most)
        sampled, found = sampled[shown], counts.true_positives[shown]
    else:
        # A bin's edge may fall among tied rows, which then count in proportion.
        edges = np.arange(bins + 1) / bins
        sampled, found = edges, np.interp(edges, sampled, counts.true_positives)
    captured = ratio(found, counts.positives)
    chosen = held.pooled_weight * (held.label == code)
    precision = ratio(chosen @ (held.codes == code), chosen.sum())
    return Lift(
        positive=held.classes[code],
        lift=defined(ratio(precision, counts.positives / total)),
        points=points(
            LiftPoint,
            sampled=sampled,
            captured=captured,
            lift=ratio(captured, sampled),
            positives=found.round(9),
        ),
    )


def precision_recall(held: HeldOut, positive: str | None = None) -> PrecisionRecall:
    code = held.positive_code(positive, "A precision-recall curve")
    counts = count_by_threshold(held, code)
    true_positives = counts.true_positives[1:]
    precision = true_positives / (true_positives + counts.false_positives[1:])
    shown = thinned(true_positives, true_positives + counts.false_positives[1:], precision)
    return PrecisionRecall(
        positive=held.classes[code],
        average_precision=defined(
            ratio(np.diff(counts.true_positives) @ precision, counts.positives)
        ),
        baseline=float(precision[-1]),
        points=points(
            PrecisionRecallPoint,
            threshold=counts.thresholds[1:][shown],
            recall=ratio(true_positives[shown], counts.positives),
            precision=precision[shown],
        ),
    )


def calibration(held: HeldOut, positive: str | None = None, bins: int = 10) -> Calibration:
    code = held.positive_code(positive, "Calibration")
    if not held.has_probabilities:
        raise InvalidInput(
            "no_probabilities",
            f"Calibration needs the probability of {quoted(held.classes[code])}, and this "
            "evaluation has only labels. Evaluate again with 'probabilities'.",
        )
    scores, is_positive, weight = held.outputs[:, code], held.codes == code, held.pooled_weight
    edges = np.arange(bins + 1) / bins
    bin_of = np.searchsorted(edges[1:-1], scores, side="right")
    rows, predicted, observed = (
        np.bincount(bin_of, weight * summed, bins) for summed in (1, scores, is_positive)
    )
    used = np.flatnonzero(rows)
    return Calibration(
        positive=held.classes[code],
        brier=float(np.average((scores - is_positive) ** 2, weights=weight)),
        calibration_error=float(np.abs(predicted - observed).sum() / rows.sum()),
        points=points(
            CalibrationPoint,
            low=edges[used],
            high=edges[used + 1],
            predicted=predicted[used] / rows[used],
            observed=observed[used] / rows[used],
            rows=rows[used].round(6),
        ),
    )


def points(kind: type[Point], **columns: Any) -> list[Point]:
    """Build one `kind` for each position in the arrays, which are named after its fields."""
    return [
        kind(**dict(zip(columns, map(defined, line), strict=True)))
        for line in zip(*(column.tolist() for column in columns.values()), strict=True)
    ]
