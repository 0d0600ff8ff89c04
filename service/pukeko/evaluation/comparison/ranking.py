"""Ranking learners across datasets."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, listed
from pukeko.evaluation.comparison.friedman import friedman
from pukeko.evaluation.comparison.frontier import beats
from pukeko.evaluation.comparison.grid import (
    COSTS,
    MEASURES,
    OVERALL,
    OVERALL_MEASURES,
    Cell,
    Grid,
    rounded,
)
from pukeko.evaluation.comparison.scales import Scale, places, relative, success_rank
from pukeko.evaluation.comparison.standings import DatasetScores, Leader, Rank, Ranking
from pukeko.metrics.measures import HEADLINE, defined, mean_of_defined, require_metric
from pukeko.notices import Notice

HEAVIEST_WEIGHT = 2.0

# The name of each cost's S.
_THRIFT = dict(zip(COSTS, ("time_rank", "memory_rank", "readability_rank"), strict=True))


class Weights(NamedTuple):
    """How much each count matters to Z."""

    accuracy: float = 1.0
    time: float = 0.0
    memory: float = 0.0
    readability: float = 0.0


def rank(
    cells: Sequence[Cell],
    datasets: Sequence[str],
    learners: Sequence[str],
    metric: str | None = None,
    weights: Weights = Weights(),  # noqa: B008  It is immutable.
    baseline: int = 0,
    scale: Scale = "extremes",
) -> Ranking:
    """datasets, learners: their names. A dataset counts once all of its cells have ended."""
    if not 0 <= baseline < len(learners):
        raise InvalidInput(
            "unknown_baseline",
            f"'baseline' is a learner's place in the experiment: from 0 to {len(learners) - 1}.",
        )
    metric, measures = _chosen_measures(cells, metric)
    grid = Grid(cells, metric, len(datasets), len(learners))
    scores, merits = grid.values(metric), grid.merits(metric)
    relatives, ranks = relative(merits), places(merits)
    success = np.mean([success_rank(grid.merits(name), scale) for name in measures], axis=0)
    thrift = {name: success_rank(grid.merits(cost), scale) for cost, name in _THRIFT.items()}
    speed, leanness, readability = thrift.values()
    # A count that was never measured adds nothing.
    all_but_time = (
        weights.accuracy * success
        + weights.memory * np.nan_to_num(leanness)
        + weights.readability * np.nan_to_num(readability)
    )
    z = all_but_time + weights.time * speed
    costs = {cost: np.maximum(grid.values(cost), np.finfo(float).tiny) for cost in COSTS}
    figures = {
        "mean": mean_of_defined(scores.T),
        "mean_rank": mean_of_defined(ranks.T),
        "relative": mean_of_defined(relatives.T),
        "success_rank": success,
        "z": z,
        **thrift,
        **{cost: _geometric_means(own) for cost, own in costs.items()},
    }
    mean_merit = mean_of_defined(np.where(np.isfinite(merits), merits, np.nan).T)
    order = np.lexsort((-mean_merit, figures["mean_rank"], -z.round(12))).tolist()
    beaten = beats(merits, costs["parts"], [costs["fit_seconds"], costs["peak_bytes"]])
    return Ranking(
        metric=metric,
        scale=scale,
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
        friedman=friedman(ranks[:, grid.entrants]),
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
    return rounded(np.exp(mean_of_defined(np.log(costs.T))))


def _chosen_measures(cells: Sequence[Cell], metric: str | None) -> tuple[str, tuple[str, ...]]:
    if metric is not None:
        require_metric(metric, MEASURES)
        return metric, (metric,)
    summaries = [cell.summary for cell in cells if cell.summary]
    if summaries and not any(summary.classes for summary in summaries):
        return HEADLINE["regression"], (HEADLINE["regression"],)
    return HEADLINE["classification"], OVERALL_MEASURES


def _warnings(
    grid: Grid, merits: Floats, datasets: Sequence[str], learners: Sequence[str], weights: Weights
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
    score = "overall score" if grid.metric == OVERALL else grid.metric.replace("_", " ")
    return [
        Notice(code=code, message=f"{opening}: {listed(names)}.")
        for code, opening, names in (
            ("unfinished_datasets", "Left out until all their cells have ended", unfinished),
            ("unranked_datasets", f"Left out, as no learner has any {score} there", unscored),
            ("unranked_learners", f"Left out, as they have no {score} anywhere", absent),
            ("missing_scores", f"Ranked last there, having no {score}", last),
            ("memory_unmeasured", "Memory was not measured, and so does not count, on", no_memory),
        )
        if names
    ]
