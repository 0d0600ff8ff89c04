"""Trials: cross-validating one of `auto`'s candidates within a time limit.

A fit cannot be interrupted, so its time is estimated from fits on fewer rows with less effort.
"""

from dataclasses import dataclass
from itertools import takewhile
from time import perf_counter as clock

import numpy as np

from pukeko.learners import Learner
from pukeko.learners.automl.portfolio import PROBE_EFFORT, Candidate, warm_up
from pukeko.learners.folds import cross_validate
from pukeko.metrics.rows import PredictedRows
from pukeko.models import Model
from pukeko.table import Table
from pukeko.table.folds import describe_folds, fold_rows, holdout_rows

SMALL_TABLE = 1000
# Between these sizes a holdout serves only where the budget would not stretch to folds.
MIN_ROWS_FOR_HOLDOUT, MAX_ROWS_FOR_FOLDS = 2000, 10_000
CELLS_FOR_FOLDS_PER_SECOND = 12_000
MAX_ROWS_HELD_OUT = 10_000
# A probe predicts the time for at most this many times its rows; a trial, being longer, more.
PROBE_REACH, TRIAL_REACH = 3, 8
# A first probe is at most this large, and smaller where the allowance is below so many seconds.
FIRST_PROBE_CELLS, FIRST_PROBE_ROWS, FIRST_PROBE_ALLOWANCE = 60_000, 1000, 0.4
ROWS_PREDICTED_IN_A_PROBE = 200
MIN_EFFORT = 0.35
MIN_ROWS = 50
# A second trial must do this many times the work of the first to be worth its time.
MIN_GAIN = 1.4


@dataclass(frozen=True, eq=False)
class Trial:
    """models: one for each split, fitted on `rows` rows with this `effort`.

    fitting: the seconds of one fit. predicting: those for all the tested rows.
    """

    candidate: Candidate
    effort: float
    rows: int
    fitting: float
    predicting: float
    models: tuple[Model, ...]
    predictions: PredictedRows

    @property
    def learner(self) -> Learner:
        return self.candidate.learner(self.effort)

    def seconds_for(self, rows: int) -> float:
        return self.fitting * self.candidate.entry.slowdown(self.rows, rows)


@dataclass(frozen=True)
class _Timing:
    """The seconds, at full effort, to fit on so many rows and to predict the tested ones."""

    rows: int
    fitting: float
    predicting: float


class TrialRunner:
    """The splits on which every candidate is tried. `rows` are the training rows of one."""

    def __init__(self, table: Table, seconds: float, rng: np.random.Generator) -> None:
        self.table, self.rng = table, rng
        hurried = table.x.size > CELLS_FOR_FOLDS_PER_SECOND * seconds
        self.is_holdout = len(table) > (MIN_ROWS_FOR_HOLDOUT if hurried else MAX_ROWS_FOR_FOLDS)
        if self.is_holdout:
            splits = [holdout_rows(table, min(0.2, MAX_ROWS_HELD_OUT / len(table)), rng)]
            self.validation = f"a holdout of {len(splits[0][1]):,} rows"
        else:
            splits = list(fold_rows(table, 5 if len(table) <= SMALL_TABLE else 3, rng))
            self.validation = describe_folds(table, len(splits))
        # Training rows are shuffled, so that the first of them are a sample.
        self.splits = [(rng.permutation(train), test) for train, test in splits]
        self.tested = np.concatenate([test for _, test in splits])
        self.rows = max(len(train) for train, _ in splits)
        self._slowest_start = 0.0

    def first_trial(
        self, candidate: Candidate, seconds: float, deadline: float, may_sample: bool
    ) -> Trial | None:
        """Aims to take `seconds`, and gives up rather than pass `deadline`."""
        # Nothing predicts a first probe, but on a wide table those before it give a hint.
        if clock() + self._slowest_start > deadline:
            return None
        warm_up(candidate, self.table.schema.task)
        rows, effort = self._probe(candidate, min(clock() + seconds, deadline))
        if rows < (min(MIN_ROWS, self.rows) if may_sample else self.rows):
            return None
        return self.run(candidate, rows, effort, deadline)

    def larger_trial(self, first: Trial, seconds: float, deadline: float) -> Trial | None:
        """Try a candidate again with more rows or effort, if `seconds` allow clearly more."""
        candidate = first.candidate
        timing = _Timing(first.rows, first.fitting / first.effort, first.predicting / first.effort)
        rows, effort = self._affordable(candidate, timing, seconds, TRIAL_REACH)
        if rows == TRIAL_REACH * first.rows:
            # There is time for more than can be estimated from here, so take a short step first.
            until = clock() + seconds
            step = self.run(candidate, PROBE_REACH * first.rows, first.effort, deadline)
            return step and (self.larger_trial(step, until - clock(), deadline) or step)
        completes = (rows, effort) == (self.rows, 1.0) != (first.rows, first.effort)
        if not completes and rows * effort < MIN_GAIN * first.rows * first.effort:
            return None
        return self.run(candidate, rows, effort, deadline)

    def run(self, candidate: Candidate, rows: int, effort: float, deadline: float) -> Trial | None:
        """Cross-validate on `rows` training rows. Return None rather than pass `deadline`."""
        learner, started, fitting = candidate.learner(effort), clock(), 0.0
        models: list[Model] = []

        def fit(training: Table) -> Model:
            nonlocal fitting
            before = clock()
            models.append(learner.fit(training, self.rng.spawn(1)[0]))
            fitting += clock() - before
            return models[-1]

        def has_time(_: object) -> bool:
            return not models or clock() + (clock() - started) / len(models) <= deadline

        samples = ((np.sort(train[:rows]), test) for train, test in self.splits)
        predictions = cross_validate(fit, self.table, takewhile(has_time, samples))
        if len(models) < len(self.splits):
            return None
        seconds = fitting / len(models), clock() - started - fitting
        return Trial(candidate, effort, rows, *seconds, tuple(models), predictions)

    def _probe(self, candidate: Candidate, until: float) -> tuple[int, float]:
        """The rows and the effort that the time allows, by timing ever larger samples."""
        schema = self.table.schema
        usual = min(FIRST_PROBE_CELLS // (len(schema.features) * schema.outputs), FIRST_PROBE_ROWS)
        haste = min((until - clock()) / FIRST_PROBE_ALLOWANCE, 1)
        rows = first = min(max(int(usual * haste), MIN_ROWS), self.rows)
        while (started := clock()) < until:
            timing = self._time(candidate, rows)
            spare, took = max(until - clock(), 0), clock() - started
            if rows == first:
                self._slowest_start = max(self._slowest_start, took)
            affordable = self._affordable(candidate, timing, spare, PROBE_REACH)
            more = min(PROBE_REACH * rows, self.rows)
            # Fixed costs make a small probe pessimistic, so a larger one is worth a little time.
            worth_probing = more > rows and took * candidate.entry.slowdown(rows, more) < spare / 4
            if affordable == (self.rows, 1.0) or not worth_probing:
                return affordable
            rows = more
        return 0, 0.0

    def _time(self, candidate: Candidate, rows: int) -> _Timing:
        started, some = clock(), self.table.x[self.tested[:ROWS_PREDICTED_IN_A_PROBE]]
        sample = self.table.sample(np.sort(self.splits[0][0][:rows]))
        learner = candidate.learner(PROBE_EFFORT)
        learner.check(sample)
        model = learner.fit(sample, np.random.default_rng(0))
        fitted = clock()
        model.predict(some)
        scale = 1 / PROBE_EFFORT if candidate.entry.effort else 1
        predicting = (clock() - fitted) * len(self.tested) / len(some)
        return _Timing(rows, scale * (fitted - started), scale * predicting)

    def _affordable(
        self, candidate: Candidate, timing: _Timing, seconds: float, reach: int
    ) -> tuple[int, float]:
        """The most rows, and then the most effort. Folds must leave time for a last fit."""
        fits = 1 if self.is_holdout else len(self.splits) + len(self.table) / self.rows
        # The share of the full effort that there is time for, on the rows that were timed.
        room = seconds / (fits * timing.fitting + timing.predicting + 1e-9)
        least = MIN_EFFORT if candidate.entry.effort else 1.0
        rows = min(
            candidate.entry.rows_at(timing.rows, room / least), reach * timing.rows, self.rows
        )
        effort = room / candidate.entry.slowdown(timing.rows, max(rows, 1))
        return rows, min(max(effort, least), 1.0)
