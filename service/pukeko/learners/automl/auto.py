from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter as clock
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats
from pukeko.features.derived.fit import Style, derive_features
from pukeko.features.derived.step import Derived
from pukeko.kernels import thread_budget
from pukeko.learners import Learner
from pukeko.learners.automl.blending import (
    Chooser,
    average,
    blend_weights,
    held_out_choice,
    row_cost,
)
from pukeko.learners.automl.budget import can_embed_within, folds_within, sample_within
from pukeko.learners.automl.portfolio import BASELINE, candidates_for
from pukeko.learners.automl.ranking import leaderboard_entry, rank_key, squared_error
from pukeko.learners.automl.report import leaderboard, say_cost, scores_of
from pukeko.learners.automl.search import Search
from pukeko.learners.automl.trials import Trial, TrialRunner
from pukeko.learners.fitting import behind
from pukeko.metrics.measures import HEADLINE
from pukeko.metrics.rows import PredictedRows
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee
from pukeko.models.wrappers.searched import Searched
from pukeko.notices import collect_notices, warn
from pukeko.table import Table

# Times are estimated, not known, so some of the budget is kept in hand.
SEARCH_SHARE, FINAL_FIT_SHARE = 0.92, 0.96
# Less is searched where the chosen are then fitted on all rows, or readable ones are tried.
SHARE_BEFORE_REFIT, SHARE_BEFORE_READABLE = 0.75, 0.6
MAX_READABLE_SIZE = 32


class _Searched(NamedTuple):
    """step: makes the features that the search's models take."""

    step: Derived | None
    search: Search


class Auto(Learner):
    """Tries unlike learners within a time budget, and blends the best.

    Each is fitted once for every fold, and those models answer together. The blend is chosen on
    their out-of-fold predictions.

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
    goal: Literal["accurate", "fast", "readable"] = Field(
        default="accurate",
        description="`fast` keeps one model that answers quickly, and `readable` one of at most "
        f"{MAX_READABLE_SIZE} leaves, rules or weights. Each says what that costs in accuracy.",
    )
    blend: bool = Field(
        default=True, description="Average several learners, or else keep only the best."
    )

    family = "wrappers"
    tasks = ("classification", "regression")
    search_space = {}

    def feature_style(self) -> None:
        return None

    def fit(self, table: Table, rng: np.random.Generator) -> Searched:
        started, metric = clock(), HEADLINE[table.schema.task]
        sample = sample_within(table, self.seconds * thread_budget.get() ** 0.5, rng)
        is_single = self.goal != "accurate" or not self.blend
        refits = is_single or table.times is not None
        end = started + self.seconds * (SHARE_BEFORE_REFIT if refits else SEARCH_SHARE)
        first_end = started + self.seconds * SHARE_BEFORE_READABLE
        main = _search(sample, "all", first_end if self.goal == "readable" else end, rng)
        if main is None:
            model = BASELINE.learner().fit(table, rng)
            only = leaderboard_entry(BASELINE.learner(), weight=1)
            return Searched(table.schema, model, metric, "no test", (only,))
        own = main
        if self.goal == "readable":
            own = _search(sample, "readable", end, rng, main.search) or main
        trials = [trial for trial in own.search.trials() if self._suits(trial)]
        folds, outputs = own.search.runner.folds, [trial.bag.outputs for trial in trials]
        choose = self._chooser(trials, metric)
        weights = choose([folds.predicted(each) for each in outputs])
        chosen = {trials[at]: float(weights[at]) for at in np.argsort(-weights) if weights[at]}
        deadline = started + self.seconds * FINAL_FIT_SHARE
        with collect_notices():
            models = [_final_model(trial, own.search, is_single, deadline) for trial in chosen]
        model = behind(own.step, table.schema, average(models, np.array([*chosen.values()])))

        scores = scores_of(held_out_choice(folds, outputs, choose))
        blend_scores = None
        if is_single:
            every = [trial.bag.outputs for trial in main.search.trials()]
            blend_scores = scores_of(held_out_choice(folds, every, _blender(main.search.trials())))
            say_cost(next(iter(chosen)), scores, blend_scores)
        had_no_time = len(main.search.tried) == 1 or next(iter(chosen)).was_short_of_time
        if had_no_time or sample is not table:
            warn(
                "budget_too_small",
                f"{self.seconds:g} seconds were too few to learn all that {len(table):,} rows can "
                "teach. Raise 'seconds' for a better model.",
            )
        board = leaderboard([own.search, main.search], chosen, metric)
        return Searched(table.schema, model, metric, folds.describe(), board, scores, blend_scores)

    def fits(self) -> int:
        return 100

    def _suits(self, trial: Trial) -> bool:
        if trial.candidate is BASELINE or self.goal == "accurate":
            return True
        if self.goal == "fast":
            return trial.candidate.entry.is_fast
        size = trial.bag.model.size()
        return next(iter(size.values())) <= MAX_READABLE_SIZE * size.get("members", 1)

    def _chooser(self, trials: Sequence[Trial], metric: str) -> Chooser:
        def best(predictions: Sequence[PredictedRows]) -> Floats:
            # Probabilities tell near equals apart better, but a small tree's are coarse.
            keys = [
                (squared_error(own),) if self.goal == "fast" else rank_key(own, metric)
                for own in predictions
            ]
            return np.eye(len(keys))[keys.index(min(keys))]  # type: ignore[no-any-return]

        return _blender(trials) if self.goal == "accurate" and self.blend else best


def _blender(trials: Sequence[Trial]) -> Chooser:
    return partial(blend_weights, costs=np.array([row_cost(own.bag.model) for own in trials]))


def _search(
    table: Table,
    style: Style,
    deadline: float,
    rng: np.random.Generator,
    like: Search | None = None,
) -> _Searched | None:
    """Search on the folds of `like`, or on new ones. Return None if nothing can be tested."""
    if np.ptp(table.y) == 0:
        return None
    seconds = (deadline - clock()) * thread_budget.get()
    step, derived = derive_features(table, style, rng, can_embed_within(table, seconds))
    if like is None:
        folds = folds_within(derived, (deadline - clock()) * thread_budget.get(), rng)
    else:
        folds = replace(like.runner.folds, table=derived)
    if not folds.splits:
        return None
    candidates = candidates_for(derived, readable=style == "readable")
    search = Search(TrialRunner(folds, rng), candidates)
    search.run(deadline)
    return _Searched(step, search)


def _final_model(trial: Trial, search: Search, is_single: bool, deadline: float) -> Model:
    """Return the trial's bag or, where that is not what is wanted, one model of all the rows."""
    table = search.runner.folds.table
    lacks_latest = table.times is not None and not trial.bag.steps
    model = trial.bag.model
    if is_single or lacks_latest:
        one = model.members[0] if isinstance(model, Committee) else model
        return search.runner.on_all_rows(trial, deadline) or one
    return model
