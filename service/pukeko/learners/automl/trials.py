"""A trial: bagging one of `auto`'s candidates over the folds, within a time limit.

The clock stops a `Stepwise` learner. Any other fit cannot be interrupted, so its time is estimated
from fits on fewer rows with less effort.
"""

import math
from dataclasses import dataclass
from time import perf_counter as clock
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats
from pukeko.kernels import map_on_threads, thread_budget
from pukeko.learners import Learner
from pukeko.learners.automl.blending import average
from pukeko.learners.automl.portfolio import PROBE_EFFORT, Candidate, warm_up
from pukeko.learners.bagged import Bag, Folds, Stepwise
from pukeko.learners.folds import draw_seed, fit_weighted
from pukeko.models import Model
from pukeko.table.folds import RowSplit

# A probe predicts the time for at most this many times its rows.
PROBE_REACH = 4
# A first probe is at most this large, and smaller where the allowance is below so many seconds.
FIRST_PROBE_CELLS, FIRST_PROBE_ROWS, FIRST_PROBE_ALLOWANCE = 60_000, 1000, 0.4
ROWS_PREDICTED_IN_A_PROBE = 200
MIN_EFFORT = 0.35
MIN_ROWS = 50
# About the least that a `Stepwise` learner takes to start and make one step.
SECONDS_TO_START_A_CELL = 5e-8


@dataclass(frozen=True, eq=False)
class Trial:
    """rows: how many each fold learnt from, if that was only a sample. seconds: by the clock."""

    candidate: Candidate
    learner: Learner
    bag: Bag
    rows: int | None
    seconds: float

    @property
    def was_short_of_time(self) -> bool:
        return self.rows is not None or self.bag.is_cut_short


class _Timing(NamedTuple):
    """The seconds, at full effort, to fit on so many rows and to predict all tested ones."""

    rows: int
    fitting: float
    predicting: float


class TrialRunner:
    """Tries candidates on the same folds. Threads may share it."""

    def __init__(self, folds: Folds, rng: np.random.Generator) -> None:
        self.folds, self._seed = folds, draw_seed(rng)
        # Training rows are shuffled, so that the first of them are a sample.
        self._splits = [(rng.permutation(train), test) for train, test in folds.splits]
        self._rows = max(len(train) for train, _ in folds.splits)

    def run(
        self, candidate: Candidate, until: float, deadline: float, may_sample: bool
    ) -> Trial | None:
        """Aim to end by `until`, and give up rather than pass `deadline`."""
        table, learner = self.folds.table, candidate.learner()
        warm_up(candidate, table.schema.task)
        started = clock()
        if isinstance(learner, Stepwise):
            if started + SECONDS_TO_START_A_CELL * table.x.size * table.schema.outputs > until:
                return None
            learner.check(table)
            bag = learner.bag(self.folds, self._rng(), until)
            return Trial(candidate, learner, bag, None, clock() - started)
        rows, effort = self._probe(candidate, until) if until < math.inf else (self._rows, 1.0)
        if rows < (min(MIN_ROWS, self._rows) if may_sample else self._rows):
            return None
        learner = candidate.learner(effort)
        sampled = self._bag(learner, rows, deadline)
        share = rows if rows < self._rows else None
        return sampled and Trial(candidate, learner, sampled, share, clock() - started)

    def on_all_rows(self, trial: Trial, deadline: float) -> Model | None:
        """Return one model of the whole table, or None if there is no time for it."""
        table, learner = self.folds.table, trial.learner
        fits = math.ceil(len(self._splits) / thread_budget.get())
        slowdown = trial.candidate.entry.slowdown(trial.rows or self._rows, len(table))
        if clock() + trial.seconds / fits * slowdown > deadline:
            return None
        if isinstance(learner, Stepwise):
            return learner.on_all_rows(table, self._rng(), trial.bag, deadline)
        return fit_weighted(learner, table, self._rng())

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    def _bag(self, learner: Learner, rows: int, deadline: float) -> Bag | None:
        table, longest = self.folds.table, 0.0

        def fit(task: tuple[RowSplit, np.random.Generator]) -> tuple[Model, Floats] | None:
            nonlocal longest
            (train, test), rng = task
            if (started := clock()) + longest > deadline:
                return None
            training = table.sample(np.sort(train[:rows]))
            learner.check(training)
            model = fit_weighted(learner, training, rng)
            outputs = model.predict(table.x[test])
            longest = max(longest, clock() - started)
            return model, outputs

        tasks = zip(self._splits, self._rng().spawn(len(self._splits)), strict=True)
        fitted = list(filter(None, map_on_threads(fit, tasks, len(self._splits))))
        if len(fitted) < len(self._splits):
            return None
        # With times, the first fold learnt from all that the others did.
        models = [model for model, _ in (fitted if table.times is None else fitted[:1])]
        return Bag(average(models, np.ones(len(models))), np.concatenate([o for _, o in fitted]))

    def _probe(self, candidate: Candidate, until: float) -> tuple[int, float]:
        """Return the rows and the effort that the time allows, by timing ever larger samples."""
        schema = self.folds.table.schema
        usual = min(FIRST_PROBE_CELLS // (len(schema.features) * schema.outputs), FIRST_PROBE_ROWS)
        haste = min((until - clock()) / FIRST_PROBE_ALLOWANCE, 1)
        rows = min(max(int(usual * haste), MIN_ROWS), self._rows)
        while (started := clock()) < until:
            timing = self._time(candidate, rows)
            spare, took = max(until - clock(), 0), clock() - started
            affordable = self._affordable(candidate, timing, spare)
            more = min(PROBE_REACH * rows, self._rows)
            # Fixed costs make a small probe pessimistic, so a larger one is worth a little time.
            worth_probing = more > rows and took * candidate.entry.slowdown(rows, more) < spare / 4
            if affordable == (self._rows, 1.0) or not worth_probing:
                return affordable
            rows = more
        return 0, 0.0

    def _time(self, candidate: Candidate, rows: int) -> _Timing:
        table, (train, test) = self.folds.table, self._splits[0]
        started, some = clock(), table.x[test[:ROWS_PREDICTED_IN_A_PROBE]]
        sample = table.sample(np.sort(train[:rows]))
        learner = candidate.learner(PROBE_EFFORT)
        learner.check(sample)
        model = learner.fit(sample, self._rng())
        fitted = clock()
        model.predict(some)
        scale = 1 / PROBE_EFFORT if candidate.entry.effort else 1
        predicting = (clock() - fitted) * len(self.folds.tested) / len(some)
        return _Timing(rows, scale * (fitted - started), scale * predicting)

    def _affordable(
        self, candidate: Candidate, timing: _Timing, seconds: float
    ) -> tuple[int, float]:
        """Return the most rows, and then the most effort."""
        # The share of the full effort that there is time for, on the rows that were timed.
        room = seconds / (len(self._splits) * timing.fitting + timing.predicting + 1e-9)
        least = MIN_EFFORT if candidate.entry.effort else 1.0
        most = candidate.entry.rows_at(timing.rows, room / least)
        rows = min(most, PROBE_REACH * timing.rows, self._rows)
        effort = room / candidate.entry.slowdown(timing.rows, max(rows, 1))
        return rows, min(max(effort, least), 1.0)
