"""Ranking learners across datasets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Bools, Floats
from pukeko.errors import InvalidInput, listed
from pukeko.evaluation.comparison.entries import parts_of
from pukeko.evaluation.comparison.friedman import Friedman, friedman
from pukeko.evaluation.comparison.frontier import beats
from pukeko.evaluation.comparison.significance import BY_CLASS, LEVEL, SplitScores, splits_test
from pukeko.evaluation.summary import Summary
from pukeko.metrics.measures import HEADLINE, METRICS, defined, mean_of_defined, require_metric
from pukeko.notices import Notice

HEAVIEST_WEIGHT = 2.0
# Unless a metric is named, success is the mean over these.
DEFAULT_MEASURES = ("tpr", "tnr", "accuracy", "f1")
# The system counts resident pages only roughly, so memory is ranked in whole steps of this.
MEMORY_STEP = 1_000_000

# What a fit costs, each with the name of its S.
_COSTS = {"fit_seconds": "time_rank", "peak_bytes": "memory_rank", "parts": "readability_rank"}
_CLASS_MEASURES = {"tpr": "tpr", "tnr": "tnr", "f1": "f"}
_METRICS = METRICS["classification"] | METRICS["regression"]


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


class Weights(NamedTuple):
    """How much each count matters to Z."""

    accuracy: float = 1.0
    time: float = 0.0
    memory: float = 0.0
    readability: float = 0.0


class Rank(BaseModel):
    """The figures are null for a learner that has no result yet."""

    learner: int = Field(description="Its place in the experiment's learners, counted from 0.")
    name: str
    mean: float | None = Field(
        description="Of the metric, over the datasets that it has a score on."
    )
    mean_rank: float | None = Field(description="1 is best; ties share their places.")
    relative: float | None = Field(description="The mean R: 1 for a dataset's best, 0 its worst.")
    success_rank: float | None = Field(
        description="S = 0.5 + (successes − failures) / 2n. With no metric named, its mean over "
        "TPR, TNR, accuracy and F1."
    )
    time_rank: float | None = Field(description="S for the time of a fit: high is fast.")
    z: float | None = Field(
        description="The sum of `success_rank`, `time_rank`, `memory_rank` and "
        "`readability_rank`, each times its weight."
    )
    successes: int = Field(description="The datasets on which it has the best score.")
    failures: int = Field(description="Those on which it has the worst, or none.")
    wins: int = Field(description="The datasets on which it scores better than the baseline.")
    ties: int
    losses: int
    significant_wins: int = Field(
        description="Wins that pass the corrected resampled t-test, which takes three splits "
        "or more, and no leave-one-out."
    )
    significant_losses: int
    memory_rank: float | None = Field(description="S for the peak memory of a fit: high is lean.")
    readability_rank: float | None = Field(description="S for the model's `parts`: high is small.")
    fit_seconds: float | None = Field(description="The geometric mean over the datasets.")
    peak_bytes: float | None = Field(description="Likewise, each rounded up to a whole MB.")
    parts: float | None = Field(
        description="Likewise, of the largest count in the model's size: nodes, conditions, "
        "weights or stored rows."
    )
    unbeaten: bool | None = Field(
        description="No other is as good by the metric, time, memory and parts, and better by one. "
        "Times and memories within a quarter of each other are equal."
    )
    beaten_by: int | None = Field(description="Of the learners that are, the one of best `z`.")


class DatasetScores(BaseModel):
    dataset: int = Field(description="Its place in the experiment's datasets, counted from 0.")
    name: str
    scores: list[float | None] = Field(description="In the order of the experiment's learners.")
    relative: list[float | None] = Field(description="R, likewise.")


class Leader(BaseModel):
    time_weight: float
    learner: int
    z: float


class Ranking(BaseModel):
    metric: str
    baseline: int
    accuracy_weight: float
    time_weight: float
    memory_weight: float
    readability_weight: float
    items: list[Rank] = Field(description="Best `z` first.")
    friedman: Friedman
    datasets: list[DatasetScores] = Field(description="Those that were ranked.")
    leaders: list[Leader] = Field(description="The best `z` as the time weight goes from 0 to 2.")
    warnings: list[Notice]


def rank(
    cells: Sequence[Cell],
    datasets: Sequence[str],
    learners: Sequence[str],
    metric: str | None = None,
    weights: Weights = Weights(),  # noqa: B008  It is immutable.
    baseline: int = 0,
) -> Ranking:
    """datasets, learners: their names. A dataset counts once all of its cells have ended."""
    if not 0 <= baseline < len(learners):
        raise InvalidInput(
            "unknown_baseline",
            f"'baseline' is a learner's place in the experiment: from 0 to {len(learners) - 1}.",
        )
    metric, measures = _chosen_measures(cells, metric)
    grid = _Grid(cells, metric, len(datasets), len(learners))
    scores, merits = grid.values(metric), grid.merits(metric)
    relatives, places = relative(merits), _places(merits)
    success = np.mean([success_rank(relative(grid.merits(name))) for name in measures], axis=0)
    thrift = {name: success_rank(relative(grid.merits(cost))) for cost, name in _COSTS.items()}
    speed, leanness, readability = thrift.values()
    # A count that was never measured adds nothing.
    all_but_time = (
        weights.accuracy * success
        + weights.memory * np.nan_to_num(leanness)
        + weights.readability * np.nan_to_num(readability)
    )
    z = all_but_time + weights.time * speed
    costs = {cost: np.maximum(grid.values(cost), np.finfo(float).tiny) for cost in _COSTS}
    figures = {
        "mean": mean_of_defined(scores.T),
        "mean_rank": mean_of_defined(places.T),
        "relative": mean_of_defined(relatives.T),
        "success_rank": success,
        "z": z,
        **thrift,
        **{cost: _geometric_means(own) for cost, own in costs.items()},
    }
    order = np.lexsort((figures["mean_rank"], -z.round(12))).tolist()
    beaten = beats(merits, costs["parts"], [costs["fit_seconds"], costs["peak_bytes"]])
    return Ranking(
        metric=metric,
        baseline=baseline,
        accuracy_weight=weights.accuracy,
        time_weight=weights.time,
        memory_weight=weights.memory,
        readability_weight=weights.readability,
        items=[
            Rank(
                learner=learner,
                name=learners[learner],
                successes=int((relatives[:, learner] == 1).sum()),
                failures=int((relatives[:, learner] == 0).sum()),
                unbeaten=not beaten[:, learner].any() if grid.entrants[learner] else None,
                beaten_by=next((other for other in order if beaten[other, learner]), None),
                **{name: defined(values[learner]) for name, values in figures.items()},
                **grid.record(merits, learner, baseline),
            )
            for learner in order
        ],
        friedman=friedman(places[:, grid.entrants]),
        datasets=[
            DatasetScores(
                dataset=dataset,
                name=datasets[dataset],
                scores=list(map(defined, scores[line])),
                relative=list(map(defined, relatives[line])),
            )
            for line, dataset in enumerate(grid.datasets)
        ],
        leaders=leaders(all_but_time, speed),
        warnings=_warnings(grid, merits, datasets, learners, weights),
    )


def relative(merits: Floats) -> Floats:
    """Scale (datasets, learners) merits to R: 1 for a dataset's highest, 0 for its lowest.

    A merit of minus infinity is a failure, and NaN is a learner that takes no part.
    """
    known = np.isfinite(merits)
    best = merits.max(axis=1, where=known, initial=-np.inf, keepdims=True)
    worst = merits.min(axis=1, where=known, initial=np.inf, keepdims=True)
    spread = np.broadcast_to(best > worst, merits.shape) & known
    relatives = np.where(known, 0.5, np.where(np.isnan(merits), np.nan, 0))
    line = np.nonzero(spread)[0]
    relatives[spread] = (merits[spread] - worst[line, 0]) / (best[line, 0] - worst[line, 0])
    return relatives


def success_rank(relatives: Floats) -> Floats:
    """Return each learner's S = 0.5 + (times best - times worst) / (2 * datasets)."""
    points = np.where(np.isnan(relatives), np.nan, 1.0 * (relatives == 1) - (relatives == 0))
    return 0.5 + mean_of_defined(points.T) / 2


def leaders(all_but_time: Floats, speed: Floats) -> list[Leader]:
    if np.isnan(all_but_time + speed).all():
        return []
    weights = np.linspace(0, HEAVIEST_WEIGHT, 21).round(1).tolist()
    return [
        Leader(time_weight=weight, learner=int(np.nanargmax(z)), z=float(np.nanmax(z)))
        for weight in weights
        for z in [all_but_time + weight * speed]
    ]


def _geometric_means(costs: Floats) -> Floats:
    """(learners,) rounded, so that the mean of one count is that count."""
    return _rounded(np.exp(mean_of_defined(np.log(costs.T))))


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.12g}") for value in values.flat]).reshape(values.shape)


def _places(merits: Floats) -> Floats:
    mine, theirs = merits[:, :, np.newaxis], merits[:, np.newaxis, :]
    places = (theirs > mine).sum(axis=2) + ((theirs == mine).sum(axis=2) + 1) / 2
    return np.where(np.isnan(merits), np.nan, places)


def _chosen_measures(cells: Sequence[Cell], metric: str | None) -> tuple[str, tuple[str, ...]]:
    if metric is not None:
        require_metric(metric, [*_METRICS, *_CLASS_MEASURES])
        return metric, (metric,)
    summaries = [cell.summary for cell in cells if cell.summary]
    if summaries and not any(summary.classes for summary in summaries):
        return HEADLINE["regression"], (HEADLINE["regression"],)
    return HEADLINE["classification"], DEFAULT_MEASURES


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
    if measure not in _CLASS_MEASURES or not cell.summary.classes:
        return cell.summary.metrics.get(measure)
    positive = cell.summary.positive
    rates = cell.summary.averages["macro"] if positive is None else cell.summary.per_class[positive]
    value: float | None = getattr(rates, _CLASS_MEASURES[measure])
    return value


class _Grid:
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
        higher = measure in _CLASS_MEASURES or (
            measure in _METRICS and _METRICS[measure].higher_is_better
        )
        values = self.values(measure)
        rounded = _rounded(values)
        merits = np.where(np.isnan(values), -np.inf, rounded if higher else -rounded)
        merits[:, ~self.entrants] = np.nan
        merits[np.isnan(values).all(axis=1)] = np.nan
        if measure in _COSTS:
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


def _warnings(
    grid: _Grid, merits: Floats, datasets: Sequence[str], learners: Sequence[str], weights: Weights
) -> list[Notice]:
    unfinished = [name for dataset, name in enumerate(datasets) if dataset not in grid.ended]
    unscored = [datasets[dataset] for dataset in grid.ended if dataset not in grid.datasets]
    absent = list(compress(learners, np.ravel(~grid.entrants))) if grid.datasets else []
    last = [
        f"{learners[learner]} on {datasets[grid.datasets[line]]}"
        for line, learner in np.argwhere(np.isneginf(merits))
    ]
    unmeasured = compress(grid.datasets, grid.unmeasured("peak_bytes").tolist())
    no_memory = [datasets[dataset] for dataset in unmeasured if weights.memory]
    return [
        Notice(code=code, message=f"{opening}: {listed(names)}.")
        for code, opening, names in (
            ("unfinished_datasets", "Left out until all their cells have ended", unfinished),
            ("unranked_datasets", f"Left out, as no learner has a {grid.metric} there", unscored),
            ("unranked_learners", f"Left out, as they have no {grid.metric} anywhere", absent),
            ("missing_scores", f"Ranked last there, having no {grid.metric}", last),
            ("memory_unmeasured", "Memory was not measured, and so does not count, on", no_memory),
        )
        if names
    ]
