"""An experiment's results, as a figure for each learner on each dataset."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.evaluation.comparison.entries import parts_of
from pukeko.evaluation.comparison.significance import BY_CLASS, LEVEL, SplitScores, splits_test
from pukeko.evaluation.summary import Summary
from pukeko.metrics.measures import METRICS

OVERALL = "overall"
OVERALL_MEASURES = ("tpr", "tnr", "accuracy", "f1")
# What a fit costs.
COSTS = ("fit_seconds", "peak_bytes", "parts")
# The system counts resident pages only roughly, so memory is ranked in whole steps of this.
MEMORY_STEP = 1_000_000

_CLASS_MEASURES = {"tpr": "tpr", "tnr": "tnr", "f1": "f"}
_METRICS = METRICS["classification"] | METRICS["regression"]
MEASURES = (*_METRICS, *_CLASS_MEASURES, OVERALL)


@dataclass(frozen=True)
class Cell:
    """One learner on one dataset, both by position. With no summary, it failed.

    Leave out a cell that has not ended.
    """

    dataset: int
    learner: int
    summary: Summary | None = None
    fit_seconds: float | None = None
    peak_bytes: int | None = None
    size: Mapping[str, int] | None = None


def rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.12g}") for value in values.flat]).reshape(values.shape)


def _value(cell: Cell, measure: str) -> float | None:
    """TPR, TNR and F1 are the positive class's, or where there is none the plain mean."""
    if cell.summary is None:
        return None
    if measure == "fit_seconds":
        return cell.fit_seconds or 0.0
    if measure == "peak_bytes":
        peak = cell.peak_bytes
        return None if peak is None else max(math.ceil(peak / MEMORY_STEP), 1) * MEMORY_STEP
    if measure == "parts":
        return max(parts_of(cell.size), 1) if cell.size else None
    if measure == OVERALL:
        if not cell.summary.classes:
            return cell.summary.metrics.get("r2")
        # A class that is never answered has no F1, and earns nothing by that.
        return sum(_value(cell, each) or 0 for each in OVERALL_MEASURES) / len(OVERALL_MEASURES)
    if measure not in _CLASS_MEASURES or not cell.summary.classes:
        return cell.summary.metrics.get(measure)
    positive = cell.summary.positive
    rates = cell.summary.averages["macro"] if positive is None else cell.summary.per_class[positive]
    value: float | None = getattr(rates, _CLASS_MEASURES[measure])
    return value


class Grid:
    """The cells of the datasets that have ended, and on which some learner has the metric."""

    def __init__(self, cells: Sequence[Cell], metric: str, datasets: int, learners: int) -> None:
        by_place = {(cell.dataset, cell.learner): cell for cell in cells}
        self.metric, self.learners = metric, learners
        self.ended = {
            dataset: [by_place[dataset, learner] for learner in range(learners)]
            for dataset in range(datasets)
            if all((dataset, learner) in by_place for learner in range(learners))
        }
        self.datasets = [
            dataset
            for dataset, line in self.ended.items()
            if any(_value(cell, metric) is not None for cell in line)
        ]
        self.entrants = np.asarray(~np.isnan(self.values(metric)).all(axis=0))

    def values(self, measure: str) -> Floats:
        lines = [[_value(cell, measure) for cell in self.ended[d]] for d in self.datasets]
        return np.array(lines, dtype=np.float64).reshape(len(lines), self.learners)

    def merits(self, measure: str) -> Floats:
        """Return values signed so that higher is better, and rounded so float noise still ties."""
        higher = _METRICS[measure].higher_is_better if measure in _METRICS else measure not in COSTS
        values = self.values(measure)
        merits = np.where(np.isnan(values), -np.inf, rounded(values if higher else -values))
        merits[:, ~self.entrants] = np.nan
        merits[np.isnan(values).all(axis=1)] = np.nan
        if measure in COSTS:
            merits[self.unmeasured(measure)] = np.nan
        return merits

    def unmeasured(self, cost: str) -> Bools:
        """(datasets,) where a cell succeeded without this figure, as in an earlier release."""
        succeeded = ~np.isnan(self.values("fit_seconds"))
        return np.asarray((succeeded & np.isnan(self.values(cost))).any(axis=1))

    def record(self, merits: Floats, learner: int, baseline: int) -> dict[str, int]:
        own, theirs = merits[:, learner], merits[:, baseline]
        lines = (self.ended[dataset] for dataset in self.datasets)
        sure = np.array([self._differ(line[learner], line[baseline]) for line in lines], np.bool_)
        outcomes = {
            "wins": own > theirs,
            "ties": own == theirs,
            "losses": own < theirs,
            "significant_wins": (own > theirs) & sure,
            "significant_losses": (own < theirs) & sure,
        }
        return {name: int(datasets.sum()) for name, datasets in outcomes.items()}

    def _differ(self, a: Cell, b: Cell) -> bool:
        if a.summary is None or b.summary is None or len(a.summary.folds) != len(b.summary.folds):
            return False
        kappas = (side.intervals.get("kappa", (0, 0)) for side in (a.summary, b.summary))
        if self.metric in BY_CLASS and all(low <= 0 for low, _ in kappas):
            return False
        kept = slice(-1 if a.summary.protocol["method"] == "bootstrap" else None)
        folds = a.summary.folds[kept]
        own, theirs = (
            np.array([fold.metrics.get(self.metric) for fold in side], dtype=np.float64)
            for side in (folds, b.summary.folds[kept])
        )
        trained = sum(fold.training_rows or 1 for fold in folds)
        test_ratio = sum(fold.rows for fold in folds) / trained
        pooled = (_value(a, self.metric) or 0) - (_value(b, self.metric) or 0)
        differences = SplitScores(own - theirs, self.metric, test_ratio, a.summary.protocol)
        return splits_test(pooled, differences).p_value < LEVEL
