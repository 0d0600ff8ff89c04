from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter as clock
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats
from pukeko.errors import PukekoError
from pukeko.learners import Learner
from pukeko.learners.automl.portfolio import BASELINE
from pukeko.learners.automl.ranking import leaderboard_entry, rank_key, score
from pukeko.learners.automl.search import Search, blend_weights
from pukeko.learners.automl.trials import Trial, TrialRunner
from pukeko.metrics.measures import HEADLINE
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee
from pukeko.models.wrappers.searched import LeaderboardEntry, Searched
from pukeko.notices import collect_notices, warn
from pukeko.table import Table

# Times are estimated, not known, so some of the budget is kept in hand.
SEARCH_SHARE, FINAL_FIT_SHARE = 0.92, 0.97


class Auto(Learner):
    """Tries many learners within a time budget, and blends the best.

    Each is judged on rows held out from the training rows, and the blend is chosen greedily
    (Caruana et al., 2004). On a large table each starts on a sample, and the best get more rows.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Auto(seconds=2)).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["auto"] = "auto"
    seconds: float = Field(
        default=30,
        ge=0.1,
        le=86_400,
        description="The budget for one fit. It ends sooner once every learner has been tried.",
    )
    blend: bool = Field(
        default=True, description="Average several learners, or else keep only the best."
    )

    family = "wrappers"
    tasks = ("classification", "regression")
    search_space = {}

    def fit(self, table: Table, rng: np.random.Generator) -> Searched:
        started, metric = clock(), HEADLINE[table.schema.task]
        if np.ptp(table.y) == 0:
            only, model = (
                leaderboard_entry(BASELINE.learner(), weight=1),
                BASELINE.learner().fit(table, rng),
            )
            return Searched(table.schema, model, metric, "no test", (only,))
        runner = TrialRunner(table, self.seconds, rng)
        search = Search(runner, started + SEARCH_SHARE * self.seconds)
        # The members' warnings are about settings that the user did not choose.
        with collect_notices():
            search.run()
            tried = sorted(search.tried.values(), key=lambda own: rank_key(own.predictions, metric))
            weights = np.eye(len(tried))[0]
            if self.blend:
                weights = blend_weights([trial.predictions for trial in tried])
            chosen = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
            deadline = started + FINAL_FIT_SHARE * self.seconds
            members = _final_fits([tried[place] for place in chosen], runner, deadline)
        if len(tried) == 1 or members[0].rows < runner.rows:
            warn(
                "budget_too_small",
                f"{self.seconds:g} seconds were too few to learn from all {len(table):,} rows. "
                "Raise 'seconds' for a better model.",
            )
        final = dict(zip(chosen, members, strict=True))
        board = []
        for place, trial in enumerate(tried):
            fit = final.get(place, trial)
            note = None if fit.rows >= runner.rows else f"It had time for {fit.rows:,} rows."
            scored = score(trial.predictions, metric)
            board.append(leaderboard_entry(fit.learner, scored, float(weights[place]), note))
        model = _average([member.model for member in members], weights[chosen])
        return Searched(table.schema, model, metric, runner.validation, (*board, *_untried(search)))

    def fits(self) -> int:
        return 100


@dataclass(frozen=True)
class _Member:
    model: Model
    learner: Learner
    rows: int


def _final_fits(chosen: list[Trial], runner: TrialRunner, deadline: float) -> list[_Member]:
    """Each on all rows while there is time, and otherwise as it was tried."""
    table, members = runner.table, []
    needs = [trial.seconds_for(len(table)) for trial in chosen]
    for turn, trial in enumerate(chosen):
        candidate, spare = trial.candidate, deadline - clock()
        if needs[turn] < spare:
            more = np.clip(spare / (sum(needs[turn:]) + 1e-9), 1, candidate.entry.final_effort)
            learner = candidate.learner(trial.effort * float(more))
            with suppress(PukekoError):  # It may refuse the whole table, having taken a sample.
                learner.check(table)
                members.append(_Member(learner.fit(table, runner.rng), learner, len(table)))
                continue
        model = _average(list(trial.models), np.ones(len(trial.models)))
        members.append(_Member(model, trial.learner, trial.rows))
    return members


def _untried(search: Search) -> list[LeaderboardEntry]:
    return [
        leaderboard_entry(
            each.learner(), note=search.refusals.get(each, "There was no time for it.")
        )
        for each in search.candidates
        if each not in search.tried
    ]


def _average(models: list[Model], weights: Floats) -> Model:
    return models[0] if len(models) == 1 else Committee(models[0].schema, tuple(models), weights)
