"""How well a model does on logged rows: estimated from its probabilities, and measured.

The estimate is confidence-based: each row is taken to be of each class by its calibrated
probability. It follows a change in the rows, and cannot see one in how the class depends on them.
"""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats, Ints
from pukeko.evaluation.held_out import HeldOut, Splits
from pukeko.evaluation.intervals import Z, intervals
from pukeko.evaluation.summary import Metrics
from pukeko.metrics.measures import METRICS, class_sums, defined, mean_of_defined, measures, ratio
from pukeko.metrics.ranking import auc_of
from pukeko.metrics.rows import MIN_PROBABILITY


class Judged(NamedTuple):
    """Rows with their answers. classes: empty for regression.

    chances: `outputs`, calibrated. actual: a class code or a number, or NaN until it is known.
    """

    classes: tuple[str, ...]
    labels: Ints
    outputs: Floats
    chances: Floats
    actual: Floats

    def with_outcomes(self) -> "Judged":
        if (known := ~np.isnan(self.actual)).all():
            return self
        arrays = self.labels[known], self.outputs[known], self.chances[known], self.actual[known]
        return Judged(self.classes, *arrays)


class Measured(BaseModel):
    rows: int = Field(description="How many have an outcome.")
    metrics: Metrics = Field(description="As an evaluation's, and the mean `cost` if there is one.")
    intervals: dict[str, tuple[float, float]] = Field(description="At 95%.")


def estimate(rows: Judged, costs: Floats | None) -> Metrics:
    """costs: (actual, predicted)."""
    if not (rows.classes and len(rows.labels)):
        return {}
    count, classes = rows.outputs.shape
    matrix = np.array(
        [np.bincount(rows.labels, chance, classes) for chance in rows.chances.T], float
    )
    right = np.einsum("ij,ij->", rows.chances, rows.outputs)
    logs = np.log(rows.outputs.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))
    sums = class_sums(matrix) | {
        "weight": np.array(float(count)),
        "log": -np.einsum("ij,ij->", rows.chances, logs),
        "absolute": 2 * (count - right),
        "squared": np.einsum("ij,ij->", rows.outputs, rows.outputs) + count - 2 * right,
    }
    values = measures(sums)
    # With two classes, the second's curve is the first's.
    codes = range(1 if classes == 2 else classes)
    areas = np.array([_expected_auc(rows.outputs[:, c], rows.chances[:, c]) for c in codes])
    values["auc"] = mean_of_defined(areas, sums["support"][: len(areas)])
    metrics = {name: defined(values[name]) for name in METRICS["classification"] if name in values}
    return metrics if costs is None else metrics | {"cost": float((matrix * costs).sum() / count)}


def measure(rows: Judged, costs: Floats | None) -> Measured | None:
    """rows: only those with an outcome."""
    if not (count := len(rows.actual)):
        return None
    held = _held_out(rows)
    values, auc = held.scores(), None
    if rows.classes:
        auc = auc_of(held, with_influence=True)
        values["auc"] = auc.weighted
    ranges = intervals(held, values, auc)
    found = Measured(
        rows=count,
        metrics={name: defined(values[name]) for name in METRICS[held.task]},
        intervals={name: ends for name, ends in ranges.items() if ends and np.isfinite(ends).all()},
    )
    if costs is not None:
        mean, error = held.mean_and_error(costs[held.codes, held.label])
        found.metrics["cost"] = mean
        if error > 0:
            found.intervals["cost"] = mean - Z * error, mean + Z * error
    return found


def _expected_auc(scores: Floats, chances: Floats) -> float:
    order = np.argsort(scores)
    scores = scores[order]
    starts = np.flatnonzero(np.concatenate([[True], scores[1:] != scores[:-1]]))
    positives = np.add.reduceat(chances[order], starts)
    negatives = np.diff(starts, append=len(scores)) - positives
    beaten = negatives.cumsum() - negatives / 2
    return float(ratio(positives @ beaten, positives.sum() * negatives.sum()))


def _held_out(rows: Judged) -> HeldOut:
    """The relative errors are against the outcomes' own shares, or their mean."""
    count = len(rows.actual)
    if rows.classes:
        prior = np.bincount(rows.actual.astype(np.intp), minlength=len(rows.classes)).astype(float)
    else:
        prior = rows.actual.mean(keepdims=True)
    places = np.arange(count, dtype=np.int32)
    return HeldOut(
        protocol={"method": "predictions"},
        target="",
        classes=rows.classes,
        positive=None,
        splits=Splits.single(prior),
        split=np.zeros(count, np.int32),
        row=places,
        unit=places,
        weight=np.ones(count),
        actual=rows.actual,
        outputs=rows.outputs,
        label=rows.labels,
    )
