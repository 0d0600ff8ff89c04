"""Trying a candidate within an allowance of time.

A fit cannot be interrupted, so its time is foretold from fits on fewer rows with less effort.
"""

from dataclasses import dataclass
from time import perf_counter as clock

import numpy as np

from pukeko.arrays import Ints
from pukeko.learners import Learner
from pukeko.learners.automl.portfolio import PROBE_EFFORT, Candidate, load
from pukeko.learners.folds import Answers
from pukeko.models import Model
from pukeko.table import Table
from pukeko.table.folds import describe_folds, fold_rows, holdout_rows

SMALL_TABLE = 1000
# Between these sizes a holdout serves only where the budget would not stretch to folds.
MIN_ROWS_FOR_HOLDOUT, MAX_ROWS_FOR_FOLDS = 2000, 10_000
CELLS_FOR_FOLDS_PER_SECOND = 12_000
MAX_ROWS_HELD_OUT = 10_000
# A probe foretells the time for at most this many times its rows; an audition, being longer, more.
PROBE_REACH, AUDITION_REACH = 3, 8
# A first probe is at most this large, and smaller where the allowance is below so many seconds.
FIRST_PROBE_CELLS, FIRST_PROBE_ROWS, FIRST_PROBE_ALLOWANCE = 60_000, 1000, 0.4
ROWS_PREDICTED_IN_A_PROBE = 200
LEAST_EFFORT = 0.35
MIN_ROWS = 50
# A second audition must do this many times the work of the first to be worth its time.
LEAST_GAIN = 1.4


@dataclass(frozen=True, eq=False)
class Audition:
    """models: one for each split, fitted on `rows` rows with this `effort`.

    fitting: the seconds of one fit. predicting: those for all the tested rows.
    """

    candidate: Candidate
    effort: float
    rows: int
    fitting: float
    predicting: float
    models: tuple[Model, ...]
    answers: Answers

    @property
    def learner(self) -> Learner:
        return self.candidate.learner(self.effort)

    def seconds_for(self, rows: int) -> float:
        return self.fitting * self.candidate.slowing(self.rows, rows)


@dataclass(frozen=True)
class _Pace:
    """The seconds, at full effort, to fit on so many rows and to predict the tested ones."""

    rows: int
    fitting: float
    predicting: float


class Stage:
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
        self.tested = table.take(np.concatenate([test for _, test in splits]))
        self.rows = max(len(train) for train, _ in splits)
        self._slowest_start = 0.0

    def audition(
        self, candidate: Candidate, seconds: float, deadline: float, may_sample: bool
    ) -> Audition | None:
        """Aims to take `seconds`, and gives up rather than pass `deadline`."""
        # Nothing foretells a first probe, but on a wide table those before it give a hint.
        if clock() + self._slowest_start > deadline:
            return None
        load(candidate, self.table.schema.task)
        rows, effort = self._probe(candidate, min(clock() + seconds, deadline))
        if rows < (min(MIN_ROWS, self.rows) if may_sample else self.rows):
            return None
        return self.run(candidate, rows, effort, deadline)

    def call_back(self, first: Audition, seconds: float, deadline: float) -> Audition | None:
        """Again, with more rows or more effort, if `seconds` allow clearly more."""
        candidate = first.candidate
        pace = _Pace(first.rows, first.fitting / first.effort, first.predicting / first.effort)
        rows, effort = self._affordable(candidate, pace, seconds, AUDITION_REACH)
        if rows == AUDITION_REACH * first.rows:
            # There is time for more than can be foretold from here, so take a short step first.
            until = clock() + seconds
            step = self.run(candidate, PROBE_REACH * first.rows, first.effort, deadline)
            return step and (self.call_back(step, until - clock(), deadline) or step)
        completes = (rows, effort) == (self.rows, 1.0) != (first.rows, first.effort)
        if not completes and rows * effort < LEAST_GAIN * first.rows * first.effort:
            return None
        return self.run(candidate, rows, effort, deadline)

    def run(
        self, candidate: Candidate, rows: int, effort: float, deadline: float
    ) -> Audition | None:
        learner, models, outputs = candidate.learner(effort), [], []
        started, fitting = clock(), 0.0
        for done, (train, test) in enumerate(self.splits):
            now = clock()
            if done and now + (now - started) / done > deadline:
                return None
            models.append(learner.fit(self._sample(train, rows), self.rng.spawn(1)[0]))
            fitting += clock() - now
            outputs.append(models[-1].predict(self.table.x[test]))
        pooled, predicting = np.concatenate(outputs), clock() - started - fitting
        answers = Answers(self.tested, pooled, models[0].choose(pooled))
        return Audition(
            candidate, effort, rows, fitting / len(models), predicting, tuple(models), answers
        )

    def _probe(self, candidate: Candidate, until: float) -> tuple[int, float]:
        """The rows and the effort that the time allows, by timing ever larger samples."""
        schema = self.table.schema
        usual = min(FIRST_PROBE_CELLS // (len(schema.features) * schema.outputs), FIRST_PROBE_ROWS)
        haste = min((until - clock()) / FIRST_PROBE_ALLOWANCE, 1)
        rows = first = min(max(int(usual * haste), MIN_ROWS), self.rows)
        while (started := clock()) < until:
            pace = self._pace(candidate, rows)
            spare, took = max(until - clock(), 0), clock() - started
            if rows == first:
                self._slowest_start = max(self._slowest_start, took)
            affordable = self._affordable(candidate, pace, spare, PROBE_REACH)
            more = min(PROBE_REACH * rows, self.rows)
            # Fixed costs make a small probe gloomy, so a larger one is worth a little time.
            worth_probing = more > rows and took * candidate.slowing(rows, more) < spare / 4
            if affordable == (self.rows, 1.0) or not worth_probing:
                return affordable
            rows = more
        return 0, 0.0

    def _pace(self, candidate: Candidate, rows: int) -> _Pace:
        started, some = clock(), self.tested.x[:ROWS_PREDICTED_IN_A_PROBE]
        sample, learner = self._sample(self.splits[0][0], rows), candidate.learner(PROBE_EFFORT)
        learner.check(sample)
        model = learner.fit(sample, np.random.default_rng(0))
        fitted = clock()
        model.predict(some)
        scale = 1 / PROBE_EFFORT if candidate.effort else 1
        predicting = (clock() - fitted) * len(self.tested) / len(some)
        return _Pace(rows, scale * (fitted - started), scale * predicting)

    def _affordable(
        self, candidate: Candidate, pace: _Pace, seconds: float, reach: int
    ) -> tuple[int, float]:
        """The most rows, and then the most effort. Folds must leave time for a last fit."""
        fits = 1 if self.is_holdout else len(self.splits) + len(self.table) / self.rows
        # The share of the full effort that there is time for, on the rows that were timed.
        room = seconds / (fits * pace.fitting + pace.predicting + 1e-9)
        least = LEAST_EFFORT if candidate.effort else 1.0
        rows = min(candidate.rows_at(pace.rows, room / least), reach * pace.rows, self.rows)
        effort = room / candidate.slowing(pace.rows, max(rows, 1))
        return rows, min(max(effort, least), 1.0)

    def _sample(self, shuffled: Ints, rows: int) -> Table:
        return self.table.sample(np.sort(shuffled[:rows]))
