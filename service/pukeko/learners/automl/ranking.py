"""Scoring and ranking learners by their out-of-fold predictions."""

from typing import Literal

import numpy as np

from pukeko.learners.learner import Learner
from pukeko.learners.parameters import describe
from pukeko.metrics.measures import METRICS
from pukeko.metrics.ranking import auc_of
from pukeko.metrics.rows import PredictedRows
from pukeko.models.wrappers.searched import LeaderboardEntry

ClassMetric = Literal["accuracy", "balanced_accuracy", "macro_f1", "auc", "log_loss", "brier"]
NumberMetric = Literal["rmse", "mae"]


def score(rows: PredictedRows, metric: str) -> float:
    if metric != "auc":
        return rows.scores()[metric]
    return float(np.nan_to_num(auc_of(rows).weighted, nan=0.5))


def squared_error(rows: PredictedRows) -> float:
    return float(np.average(rows.losses()["squared"], weights=rows.weight))


def rank_key(rows: PredictedRows, metric: str) -> tuple[float, float]:
    """Return a key that sorts the best first. Where scores tie, the squared error decides."""
    rounded = float(f"{score(rows, metric):.12g}")
    sign = -1 if METRICS[rows.task][metric].higher_is_better else 1
    return sign * rounded, squared_error(rows)


def is_as_accurate(rows: PredictedRows, best: PredictedRows) -> bool:
    """Whether `rows` are within two standard errors of `best` in accuracy, on the same rows."""
    gap, error = rows.mean_and_error(1.0 * (best.label == rows.codes) - (rows.label == rows.codes))
    return gap <= 2 * error


def leaderboard_entry(
    learner: Learner, score: float | None = None, weight: float = 0.0, note: str | None = None
) -> LeaderboardEntry:
    return LeaderboardEntry(describe(learner), learner.model_dump(mode="json"), score, weight, note)
