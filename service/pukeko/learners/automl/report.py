"""What `auto` says of its search: the leaderboard, its scores, and what one model costs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pukeko.learners.automl.ranking import leaderboard_entry, rank_key, score
from pukeko.learners.automl.search import Search
from pukeko.learners.automl.trials import Trial
from pukeko.learners.parameters import describe
from pukeko.metrics.measures import defined
from pukeko.metrics.rows import PredictedRows
from pukeko.models.wrappers.searched import LeaderboardEntry
from pukeko.notices import warn

Scores = dict[str, float]

_REPORTED = {"classification": ("accuracy", "log_loss", "auc"), "regression": ("rmse", "mae")}


def scores_of(rows: PredictedRows | None) -> Scores | None:
    scores = {name: score(rows, name) for name in _REPORTED[rows.task]} if rows else {}
    return scores if scores and all(map(math.isfinite, scores.values())) else None


def leaderboard(
    searches: Sequence[Search], weights: Mapping[Trial, float], metric: str
) -> tuple[LeaderboardEntry, ...]:
    """Return the trials, best first, and then the others. A candidate's first search counts."""
    tried, untried = {}, {}
    for search in reversed(searches):
        for trial in search.trials():
            rows = search.runner.folds.predicted(trial.bag.outputs)
            tried[trial.candidate] = rank_key(rows, metric), _entry(trial, rows, weights, metric)
        for each in search.candidates:
            note = search.refusals.get(each, "There was no time for it.")
            untried[each] = leaderboard_entry(each.learner(), note=note)
    ranked = (entry for _, entry in sorted(tried.values(), key=lambda pair: pair[0]))
    return (*ranked, *(entry for each, entry in untried.items() if each not in tried))


def _entry(
    trial: Trial, rows: PredictedRows, weights: Mapping[Trial, float], metric: str
) -> LeaderboardEntry:
    note = f"It had time for {trial.rows:,} rows." if trial.rows else None
    note = "It was still improving when its time ended." if trial.bag.is_cut_short else note
    entry = leaderboard_entry(
        trial.learner, defined(score(rows, metric)), weights.get(trial, 0.0), note
    )
    log_loss = score(rows, "log_loss") if rows.classes else None
    return replace(entry, log_loss=log_loss, seconds=round(trial.seconds, 3))


def say_cost(kept: Trial, scores: Scores | None, blend: Scores | None) -> None:
    if scores and blend:
        figures = [f"{name} {scores[name]:.4g} against {blend[name]:.4g}" for name in scores]
        warn(
            "single_model",
            f"One model was kept, {describe(kept.learner)}. On held-out rows, beside the blend of "
            f"the best, it has {' and '.join(figures[:2])}.",
        )
