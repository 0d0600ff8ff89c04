"""The learners that `auto` tries, in order: those that most often win come first."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from pukeko.learners import Learner, parse_learner
from pukeko.table import Table, Task
from pukeko.table.samples import mixed_table

PROBE_EFFORT = 0.1


@dataclass(frozen=True, eq=False)
class Candidate:
    """share, holdout_share: its claim on the time, under folds and under a holdout. With none, it
    is tried only if time is left over.

    growth, overhead: its time goes as (rows + overhead) to the power of growth.
    effort: the parameter to which its time is proportional, if it has one.
    final_effort: what that may be multiplied by in the last fit, where more never hurts.
    """

    settings: dict[str, Any]
    share: float = 1.0
    holdout_share: float = 1.0
    growth: float = 1.15
    overhead: int = 0
    effort: str | None = None
    final_effort: float = 1.0
    fewest_rows: int = 0

    def learner(self, effort: float = 1.0) -> Learner:
        if self.effort is None:
            return parse_learner(self.settings)
        amount = max(round(self.settings[self.effort] * effort), 1)
        return parse_learner(self.settings | {self.effort: amount})

    def slowing(self, timed: int, rows: int) -> float:
        """How many times as long a fit takes on `rows` as on `timed` rows."""
        return float(((rows + self.overhead) / (timed + self.overhead)) ** self.growth)

    def rows_at(self, timed: int, slowing: float) -> int:
        """The inverse of `slowing`."""
        return max(int((timed + self.overhead) * slowing ** (1 / self.growth)) - self.overhead, 0)


BASELINE = Candidate({"algorithm": "zero_r"})

# Stopping early would make its time impossible to foretell, and with no l2 a rare class diverges.
_BOOSTER = {"algorithm": "gradient_boosting", "early_stopping": False, "l2": 1}
_booster = partial(Candidate, effort="rounds", overhead=6000)
_forest = partial(Candidate, effort="trees", final_effort=5)
_logistic = partial(Candidate, overhead=300)
_svm = partial(Candidate, growth=2, overhead=300)

_PORTFOLIO = (
    # These two need no library loaded, so even a cold worker with little time gets a real model.
    Candidate({"algorithm": "c45"}, 1, 0.5),
    Candidate({"algorithm": "linear_regression", "ridge": 1}, 2, 1),
    _logistic({"algorithm": "logistic", "c": 0.1}, 3, 1),
    _forest({"algorithm": "random_forest", "trees": 50}, 4, 2),
    _booster(_BOOSTER | {"rounds": 200}, 0, 5, fewest_rows=1000),
    _svm({"algorithm": "svm"}, 3, 1),
    _forest({"algorithm": "extra_trees", "trees": 50}, 3, 1),
    _svm({"algorithm": "svm", "c": 30}, 2, 0),
    _logistic({"algorithm": "logistic", "c": 3}, 1, 0),
    Candidate({"algorithm": "bayes_net"}, 1, 0.5),
    Candidate(
        {"algorithm": "knn", "weighting": "distance", "distance": "manhattan"}, 1, 0.5, growth=2
    ),
    Candidate({"algorithm": "naive_bayes", "numeric": "kernel"}, 1, 0),
    _booster(
        _BOOSTER | {"rounds": 100, "max_leaves": 8, "feature_share": 0.5}, 3, 0, fewest_rows=250
    ),
    Candidate({"algorithm": "mlp", "epochs": 50}, 2, 2, effort="epochs", fewest_rows=150),
)


def candidates_for(table: Table) -> list[Candidate]:
    return [
        each
        for each in _PORTFOLIO
        if len(table) >= each.fewest_rows and table.schema.task in each.learner().supported_tasks()
    ]


@cache
def load(candidate: Candidate, task: Task) -> None:
    """Loading kernels and libraries takes a moment once, which must not pass for a slow fit."""
    table = mixed_table(task, rows=30)
    candidate.learner(PROBE_EFFORT).fit(table, np.random.default_rng(0)).predict(table.x)
