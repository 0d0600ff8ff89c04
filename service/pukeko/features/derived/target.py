"""The target as columns of numbers, and tests of whether a feature says anything about it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding_fit import standardized_target
from pukeko.table import Table

# Each class that is scored adds a feature for every column, so only the commonest are.
MAX_CLASSES_SCORED = 100
MAX_CELLS = 20_000_000
MIN_SMOOTHING, MAX_SMOOTHING = 1.0, 100.0
_BANDS = 8


@dataclass(frozen=True, eq=False)
class Target:
    """values: (rows, outputs) 0 or 1 for each class that is scored, or the standardised number.

    weights: (rows,) scaled to average 1.
    labels: the classes that are scored. Of two, only the second is. Empty for a number.
    """

    values: Floats
    weights: Floats
    labels: tuple[str, ...]

    @classmethod
    def of(cls, table: Table) -> "Target":
        weights, classes = table.weights / table.weights.mean(), table.schema.classes
        if not classes:
            return cls(standardized_target(table)[0][:, np.newaxis], weights, ())
        commonest = np.argsort(-table.class_weights, kind="stable")
        present = np.count_nonzero(table.class_weights)
        scored = np.sort(commonest[: min(present, max_classes_scored(table))])[int(present == 2) :]
        values = 1.0 * (table.labels[:, np.newaxis] == scored)
        return cls(values, weights, tuple(classes[code] for code in scored))

    def take(self, rows: Ints) -> "Target":
        return Target(self.values[rows], self.weights[rows], self.labels)

    def prior(self) -> Floats:
        """Return (outputs,) the mean. A class's share is kept off 0 and 1."""
        sums, total = self.weights @ self.values, self.weights.sum()
        mean: Floats = (sums + 0.5) / (total + 1) if self.labels else sums / total
        return mean

    def residuals(self) -> Floats:
        residuals: Floats = self.values - np.average(self.values, axis=0, weights=self.weights)
        return residuals

    def effects(self, sums: Floats, totals: Floats, smoothing: float) -> Floats:
        """Return how far some groups of rows lie from the prior: in log-odds, or in deviations.

        sums, totals: each group's weighted `values` and its weight. `smoothing` rows at the prior
        are added to each (Micci-Barreca, 2001).
        """
        prior = self.prior()
        means = (sums + smoothing * prior) / (totals[:, np.newaxis] + smoothing)
        effects: Floats = _log_odds(means) - _log_odds(prior) if self.labels else means - prior
        return effects


def max_classes_scored(table: Table) -> int:
    return min(MAX_CLASSES_SCORED, max(MAX_CELLS // len(table), 3))


def _log_odds(shares: Floats) -> Floats:
    shares = shares.clip(1e-9, 1 - 1e-9)
    odds: Floats = np.log(shares / (1 - shares))
    return odds


class Association(NamedTuple):
    """z: how many standard errors more alike the rows of one group are than chance makes them.

    smoothing: the variance within groups over that between them, which is the best smoothing.
    """

    z: float
    smoothing: float


def association(groups: Ints, residuals: Floats, weights: Floats) -> Association:
    """Test whether rows of one group have like residuals, by the products of their pairs."""
    weighted = residuals * weights[:, np.newaxis]
    squares = np.square(weighted).sum(axis=1)
    products = np.square(group_sums(groups, weighted)).sum(axis=1) - np.bincount(groups, squares)
    totals, own = np.bincount(groups, weights), np.bincount(groups, weights**2)
    # Or the largest group alone would decide.
    shares = 1 / (totals + 5)
    evidence, covariance = shares @ products, weighted.T @ weighted / (weights**2).sum()
    between = evidence / max(shares @ (totals**2 - own), 1e-9)
    pairs = np.maximum(own**2 - np.bincount(groups, weights**4), 0)
    error = np.sqrt(2 * (shares**2 @ pairs) * np.square(covariance).sum())
    if error < 1e-9:
        return Association(0.0, MAX_SMOOTHING)
    smoothing = (covariance.trace() - between) / max(between, 1e-9)
    return Association(
        float(evidence / error), float(np.clip(smoothing, MIN_SMOOTHING, MAX_SMOOTHING))
    )


def group_sums(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """Return (groups, outputs) the sum of each group's lines of `values`."""
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


def banded(cells: Floats, bands: int = _BANDS) -> Ints:
    """Return (rows,) groups of neighbouring numbers, with one more for missing."""
    known = np.sort(cells[~np.isnan(cells)])
    if not len(known):
        return np.zeros(len(cells), dtype=np.int32)
    cuts = known[np.arange(bands + 1) * (len(known) - 1) // bands]
    return np.searchsorted(cuts, cells).astype(np.int32)


def score_names(subject: str, labels: tuple[str, ...]) -> list[str]:
    return [f"score({subject}) for {label}" for label in labels] or [f"score({subject})"]
