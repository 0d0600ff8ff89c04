"""Predictions beside their true values, and the sums over them from which metrics are computed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Bools, Floats, Ints
from pukeko.metrics.measures import Sums, measures
from pukeko.table import Task

MIN_PROBABILITY = float(np.finfo(np.float64).eps)

_BY_PREDICTION = ("actual", "outputs", "label", "weight", "unit")


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictedRows:
    """Predictions and their true values. Every array has one entry for each prediction.

    classes: empty for regression.
    actual: a class code or a number.
    outputs: (predictions, outputs) probabilities, or the predicted number.
    label: the predicted class; 0 for regression.
    unit: the independent sampling unit: the row's group, or else the row.
    """

    classes: tuple[str, ...]
    actual: Floats
    outputs: Floats
    label: Ints
    weight: Floats
    unit: Ints

    def __len__(self) -> int:
        return len(self.actual)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @cached_property
    def codes(self) -> Ints:
        """The true class codes, (predictions,)."""
        return self.actual.astype(np.int32)

    @cached_property
    def pooled_weight(self) -> Floats:
        """Each prediction's weight in a score pooled over all of them."""
        return self.weight

    def take(self, chosen: Bools) -> "PredictedRows":
        arrays = {name: getattr(self, name)[chosen] for name in _BY_PREDICTION}
        return PredictedRows(classes=self.classes, **arrays)

    def errors(self) -> Floats:
        """Return the outputs minus the truth, (predictions, outputs). Classes are one-hot."""
        if not self.classes:
            return self.outputs - self.actual[:, np.newaxis]
        errors = self.outputs.copy()
        errors[np.arange(len(self)), self.codes] -= 1
        return errors

    def losses(self) -> Sums:
        """Return, by name, what each prediction adds to the sums before it is weighted."""
        outputs = self.outputs
        if self.classes:
            right = outputs[np.arange(len(self)), self.codes]
            return {
                "log": -np.log(np.clip(right, MIN_PROBABILITY, 1 - MIN_PROBABILITY)),
                "absolute": np.einsum("ij->i", outputs) + 1 - 2 * right,
                "squared": np.maximum(np.einsum("ij,ij->i", outputs, outputs) + 1 - 2 * right, 0),
            }
        # Moments are taken about a value in the data: exact for a constant, and safe for dates.
        y, p = self.actual - self.actual[0], outputs[:, 0] - outputs[0, 0]
        misses = np.abs(outputs[:, 0] - self.actual)
        moments = {"y": y, "p": p, "yy": y * y, "pp": p * p, "yp": y * p}
        return {"absolute": misses, "squared": misses**2, **moments}

    def sums_by(self, part: Ints, parts: int, weight: Floats) -> Sums:
        """Return each part's sums: (parts,), or (parts, classes) for `hit`, `support`, `said`."""
        sums: dict[str, NDArray[Any]] = {
            name: np.bincount(part, loss * weight, parts) for name, loss in self.losses().items()
        }
        sums["weight"] = np.bincount(part, weight, parts)
        if classes := len(self.classes):
            start = part.astype(np.intp) * classes
            for name, codes, counted in (
                ("hit", self.codes, weight * (self.codes == self.label)),
                ("support", self.codes, weight),
                ("said", self.label, weight),
            ):
                sums[name] = np.bincount(start + codes, counted, parts * classes).reshape(parts, -1)
        return sums

    def scores(self) -> dict[str, float]:
        """Return every metric but `auc`, over all the predictions."""
        sums = self.sums_by(np.zeros_like(self.unit), 1, self.pooled_weight)
        return {name: float(values[0]) for name, values in measures(sums).items()}

    def confusion_matrix(self, labels: Ints) -> Floats:
        """Return the weighted (actual, predicted) matrix for the predicted classes `labels`."""
        classes = len(self.classes)
        cells = np.bincount(self.codes * classes + labels, self.pooled_weight, classes**2)
        return cells.reshape(classes, classes).astype(np.float64)

    def mean_and_error(self, values: Floats) -> tuple[float, float]:
        """Return the mean of a value for each prediction, and its standard error by unit."""
        shares = self.pooled_weight / self.pooled_weight.sum()
        mean = float(shares @ values)
        return mean, float(np.hypot.reduce(np.bincount(self.unit, shares * (values - mean))))
