import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import Field, JsonValue, model_validator

from pukeko.errors import InvalidInput, PukekoError
from pukeko.learners import AnyLearner, Learner
from pukeko.learners.automl.ranking import (
    ClassMetric,
    NumberMetric,
    is_as_accurate,
    leaderboard_entry,
    rank_key,
    score,
    squared_error,
)
from pukeko.learners.folds import cross_validate, draw_seed, fit_weighted, seeded_fit
from pukeko.learners.parameters import (
    changed_parameters,
    describe,
    require_fit_for,
    with_parameters,
)
from pukeko.learners.spaces import Space, grid_values, random_value
from pukeko.learners.trees.c45 import C45
from pukeko.metrics.measures import HEADLINE
from pukeko.metrics.rows import PredictedRows
from pukeko.models.wrappers.searched import LeaderboardEntry, Searched
from pukeko.notices import warn
from pukeko.table import Table, Task
from pukeko.table.folds import describe_folds, fold_rows

MAX_TRIALS = 1000
DRAWS_PER_TRIAL = 5


class _Trial(NamedTuple):
    """predictions: kept only where they are to be compared row by row."""

    rank_key: tuple[float, float]
    entry: LeaderboardEntry
    learner: Learner
    predictions: PredictedRows | None


def _best_first(trials: list[_Trial]) -> list[_Trial]:
    """Sort by score. Of those about as accurate as the best, the least squared error leads."""
    trials = sorted(trials, key=lambda trial: (trial.rank_key, trial.entry.note is not None))
    best = trials[0].predictions
    close = [t for t in trials if best and t.predictions and is_as_accurate(t.predictions, best)]
    winner = min(close, key=lambda trial: trial.rank_key[1], default=trials[0])
    return [winner, *(trial for trial in trials if trial is not winner)]


class Tuned(Learner):
    """Tries settings of another learner by cross-validation, and keeps the best.

    The search sees only the training rows, so an evaluation of `tuned` is honest.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Tuned(trials=4)).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["tuned"] = "tuned"
    base: AnyLearner = Field(
        default=C45(), description="The learner to tune. For regression, the default is `cart`."
    )
    space: Space | None = Field(
        default=None,
        min_length=1,
        max_length=20,
        description="For each parameter, such as `k` or `base.min_leaf`, a list of values or "
        '`{"low", "high", "log"?, "integer"?}`. Default: a space that suits the learner, over the '
        "parameters that `base` leaves at their defaults.",
    )
    search: Literal["auto", "grid", "random"] = Field(
        default="auto",
        description="`grid` tries every combination, and `random` draws `trials` of them. `auto` "
        "takes the grid if it has no more than `trials`.",
    )
    trials: int = Field(
        default=30, ge=1, le=MAX_TRIALS, description="How many settings a random search tries."
    )
    folds: int = Field(default=5, ge=2, le=100, description="The folds that judge each setting.")
    metric: ClassMetric | NumberMetric | None = Field(
        default=None, description="What to choose by. Default: `accuracy`, or `rmse` for a number."
    )

    family = "wrappers"
    tasks = ("classification", "regression")
    regression_defaults: ClassVar = {"base": {"algorithm": "cart"}}
    search_space = {}

    def feature_style(self) -> None:
        return None

    @model_validator(mode="after")
    def _can_search(self) -> Self:
        if self.search == "grid" and self._grid_size() > MAX_TRIALS:
            raise ValueError(
                f"The grid has {self._grid_size():,} settings, and the limit is {MAX_TRIALS:,}. "
                "Give fewer values, or use the random search."
            )
        try:
            self._require_every_value_to_fit()
        except InvalidInput as error:
            raise ValueError(error.detail) from error
        return self

    def fit(self, table: Table, rng: np.random.Generator) -> Searched:
        metric = self.metric or HEADLINE[table.schema.task]
        candidates = self._candidates(rng) or [self.base]
        folds, seed = list(fold_rows(table, self.folds, rng)), draw_seed(rng)
        if len(candidates) == 1 and self.space is None and self.trials > 1:
            warn("nothing_to_tune", f"{describe(self.base)} has nothing to tune. Give a 'space'.")
        # Few groups make a count of errors noisy, so among near equals the probabilities decide.
        allows_for_chance = (
            table.groups is not None and self.metric is None and metric == "accuracy"
        )
        trials = []
        for candidate in candidates:
            entry, key, rows = leaderboard_entry(candidate), (math.inf, math.inf), None
            try:
                require_fit_for(candidate, table)
                if folds:
                    rows = cross_validate(seeded_fit(candidate, seed), table, folds)
                    if math.isfinite(squared_error(rows)):
                        key = rank_key(rows, metric)
                        entry = replace(entry, score=score(rows, metric))
            except PukekoError as error:
                entry = replace(entry, note=error.detail)
            trials.append(_Trial(key, entry, candidate, rows if allows_for_chance else None))
        (_, best, winner, _), *others = _best_first(trials)
        require_fit_for(winner, table)
        return Searched(
            table.schema,
            fit_weighted(winner, table, rng),
            metric,
            describe_folds(table, len(folds)),
            (replace(best, weight=1.0), *(other.entry for other in others)),
        )

    def supported_tasks(self) -> tuple[Task, ...]:
        tasks = super().supported_tasks()
        if self.metric is None:
            return tasks
        suited = "regression" if self.metric in get_args(NumberMetric) else "classification"
        return tuple(task for task in tasks if task == suited)

    def fits(self) -> int:
        each = [candidate.fits() for candidate in self._candidates(np.random.default_rng(0))]
        return self.folds * sum(each) + max(each, default=self.base.fits())

    def _space(self) -> Space:
        return self.space or default_space(self.base)

    def _grid_size(self) -> int:
        return math.prod(len(grid_values(values)) for values in self._space().values())

    def _candidates(self, rng: np.random.Generator) -> list[Learner]:
        """Combinations that the learner refuses are passed over."""
        space = self._space()
        on_grid = self.search == "grid" or (
            self.search == "auto" and self._grid_size() <= self.trials
        )
        settings: Iterator[tuple[JsonValue, ...]] = product(*map(grid_values, space.values()))
        if not on_grid:
            settings = (
                tuple(random_value(values, rng) for values in space.values())
                for _ in range(DRAWS_PER_TRIAL * self.trials)
            )
        found = {} if self.space else {self.base.model_dump_json(): self.base}
        for setting in settings:
            if not on_grid and len(found) >= self.trials:
                break
            with suppress(InvalidInput):
                candidate = with_parameters(self.base, dict(zip(space, setting, strict=True)))
                found.setdefault(candidate.model_dump_json(), candidate)
        return list(found.values())

    def _require_every_value_to_fit(self) -> None:
        """A misspelt name or value is refused, not passed over.

        A value may need another parameter's value, so it gets a few companions to try.
        """
        space, rng = self.space or {}, np.random.default_rng(0)
        for name, values in space.items():
            for value in grid_values(values):
                for tries_left in reversed(range(2 * DRAWS_PER_TRIAL)):
                    others = {other: random_value(own, rng) for other, own in space.items()}
                    try:
                        with_parameters(self.base, (others if tries_left else {}) | {name: value})
                        break
                    except InvalidInput:
                        if not tries_left:
                            raise


def default_space(learner: Learner) -> Space:
    """Return the learner's `search_space` and its base's, less the parameters that were given."""
    own = _around_the_defaults(learner) if learner.search_space is None else learner.search_space
    given = changed_parameters(learner)
    space = {name: values for name, values in own.items() if name not in given}
    if isinstance(base := getattr(learner, "base", None), Learner):
        space |= {f"base.{name}": values for name, values in default_space(base).items()}
    return space


def _around_the_defaults(learner: Learner) -> Space:
    """Return a space of each choice, and of each number made smaller and larger."""
    space: Space = {}
    described: dict[str, Any] = learner.model_json_schema()["properties"]
    for name, value in learner:
        if "enum" in described[name]:
            space[name] = described[name]["enum"]
        elif isinstance(value, bool):
            space[name] = [False, True]
        elif isinstance(value, int | float) and value:
            space[name] = [type(value)(value * factor) for factor in (0.25, 1, 4)]
    return space
