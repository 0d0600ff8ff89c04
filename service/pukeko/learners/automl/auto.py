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
from pukeko.learners.automl.search import Casting, blend_weights
from pukeko.learners.automl.trials import Audition, Stage
from pukeko.learners.folds import trial_of, usual_metric
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee
from pukeko.models.wrappers.searched import Searched, Trial
from pukeko.notices import collect_notices, warn
from pukeko.table import Table

# Times are foretold, not known, so some of the budget is kept in hand.
SEARCH_SHARE, LAST_FIT_SHARE = 0.92, 0.97


class Auto(Learner):
    """Tries many learners within a time budget, and blends the best.

    Each is judged on rows held out from the training rows, and the blend is chosen greedily
    (Caruana et al., 2004). On a large table each starts on a sample, and the best get more rows.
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

    def fit(self, table: Table, rng: np.random.Generator) -> Searched:
        started, metric = clock(), usual_metric(table)
        if np.ptp(table.y) == 0:
            only, model = trial_of(BASELINE.learner(), weight=1), BASELINE.learner().fit(table, rng)
            return Searched(table.schema, model, metric, "no test", (only,))
        stage = Stage(table, self.seconds, rng)
        casting = Casting(stage, started + SEARCH_SHARE * self.seconds)
        # The members' warnings are about settings that the user did not choose.
        with collect_notices():
            casting.run()
            tried = sorted(casting.tried.values(), key=lambda own: own.answers.standing(metric))
            weights = np.eye(len(tried))[0]
            if self.blend:
                weights = blend_weights([audition.answers for audition in tried])
            chosen = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
            deadline = started + LAST_FIT_SHARE * self.seconds
            members = _last_fits([tried[place] for place in chosen], stage, deadline)
        if len(tried) == 1 or members[0].rows < stage.rows:
            warn(
                "budget_too_small",
                f"{self.seconds:g} seconds were too few to learn from all {len(table):,} rows. "
                "Raise 'seconds' for a better model.",
            )
        final = dict(zip(chosen, members, strict=True))
        board = []
        for place, audition in enumerate(tried):
            fit = final.get(place, audition)
            note = None if fit.rows >= stage.rows else f"It had time for {fit.rows:,} rows."
            score = audition.answers.score(metric)
            board.append(trial_of(fit.learner, score, float(weights[place]), note))
        model = _together([member.model for member in members], weights[chosen])
        return Searched(table.schema, model, metric, stage.validation, (*board, *_untried(casting)))

    def fits(self) -> int:
        return 100


@dataclass(frozen=True)
class _Member:
    model: Model
    learner: Learner
    rows: int


def _last_fits(chosen: list[Audition], stage: Stage, deadline: float) -> list[_Member]:
    """Each on all rows while there is time, and otherwise as it was tried."""
    table, members = stage.table, []
    needs = [audition.seconds_for(len(table)) for audition in chosen]
    for turn, audition in enumerate(chosen):
        candidate, spare = audition.candidate, deadline - clock()
        if needs[turn] < spare:
            more = np.clip(spare / (sum(needs[turn:]) + 1e-9), 1, candidate.final_effort)
            learner = candidate.learner(audition.effort * float(more))
            with suppress(PukekoError):  # It may refuse the whole table, having taken a sample.
                learner.check(table)
                members.append(_Member(learner.fit(table, stage.rng), learner, len(table)))
                continue
        model = _together(list(audition.models), np.ones(len(audition.models)))
        members.append(_Member(model, audition.learner, audition.rows))
    return members


def _untried(casting: Casting) -> list[Trial]:
    return [
        trial_of(each.learner(), note=casting.refusals.get(each, "There was no time for it."))
        for each in casting.candidates
        if each not in casting.tried
    ]


def _together(models: list[Model], weights: Floats) -> Model:
    return models[0] if len(models) == 1 else Committee(models[0].schema, tuple(models), weights)
