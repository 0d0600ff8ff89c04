"""How `auto` shares its time among the candidates, and which of them it blends."""

import math
from collections.abc import Callable
from functools import partial
from time import perf_counter as clock

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import PukekoError
from pukeko.learners.automl.portfolio import BASELINE, Candidate, candidates_for
from pukeko.learners.automl.ranking import squared_error
from pukeko.learners.automl.trials import SMALL_TABLE, Trial, TrialRunner
from pukeko.metrics.rows import PredictedRows

BLEND_STEPS = 20
MAX_BASELINE_ROWS = 100_000
# Most candidates need far less than their share of the time, so each may take this much more.
OVERBOOKING = 2
# A holdout is for tables that most candidates can only sample; the rest goes to the best of them.
FIRST_ROUND_SHARE = 0.45


class Search:
    """tried: each candidate's latest trial. refusals: why a learner would not take the table."""

    def __init__(self, runner: TrialRunner, deadline: float) -> None:
        self.runner, self.deadline = runner, deadline
        self.candidates = candidates_for(runner.table)
        self.tried: dict[Candidate, Trial] = {}
        self.refusals: dict[Candidate, str] = {}

    def run(self) -> None:
        rows = min(self.runner.rows, MAX_BASELINE_ROWS)
        self._keep(BASELINE, partial(self.runner.run, BASELINE, rows, 1.0, math.inf))
        self._first_round()
        self._enlarge_the_best()
        self._use_spare_time()

    def _first_round(self) -> None:
        holdout = self.runner.is_holdout
        end = clock() + (self.deadline - clock()) * (FIRST_ROUND_SHARE if holdout else 1)
        shares = [*map(self._share, self.candidates)]
        for place, candidate in enumerate(self.candidates):
            if shares[place]:
                spare = end - clock() - (0 if holdout else self._seconds_for_final_fits())
                share = min(OVERBOOKING * shares[place] / sum(shares[place:]), 1)
                self._try(candidate, spare * share)

    def _enlarge_the_best(self) -> None:
        """Give more rows to the blend's members that had only a sample, by their weights."""
        waiting = {each: weight for each, weight in self._blend().items() if self._is_partial(each)}
        for candidate in sorted(waiting, key=lambda each: -waiting[each]):
            share = waiting[candidate] ** 2 / sum(weight**2 for weight in waiting.values())
            self._try(candidate, (self.deadline - clock()) * share)
            del waiting[candidate]

    def _use_spare_time(self) -> None:
        """What is left goes to those that had no time, and then to those that had too little."""
        partial_trials = sorted(
            filter(self._is_partial, self.tried.keys() - {BASELINE}),
            key=lambda candidate: squared_error(self.tried[candidate].predictions),
        )
        untried = [each for each in self.candidates if each not in self.tried | self.refusals]
        untried.sort(key=lambda candidate: not self._share(candidate))
        for candidate in (*untried, *partial_trials):
            self._try(candidate, self.deadline - clock() - self._seconds_for_final_fits())

    def _try(self, candidate: Candidate, seconds: float) -> None:
        runner, deadline = self.runner, self.deadline
        if seconds <= 0:
            return
        if first := self.tried.get(candidate):
            self._keep(candidate, partial(runner.larger_trial, first, seconds, deadline))
            return
        # Part of a small table is no match for all of it, once anything has had that.
        is_small = len(runner.table) <= SMALL_TABLE
        may_sample = not is_small or all(map(self._is_partial, self.tried.keys() - {BASELINE}))
        self._keep(candidate, partial(runner.first_trial, candidate, seconds, deadline, may_sample))

    def _keep(self, candidate: Candidate, perform: Callable[[], Trial | None]) -> None:
        try:
            trial = perform()
        except PukekoError as error:
            self.refusals[candidate] = error.detail
            return
        if trial is not None and math.isfinite(squared_error(trial.predictions)):
            self.tried[candidate] = trial

    def _share(self, candidate: Candidate) -> float:
        return candidate.entry.holdout_share if self.runner.is_holdout else candidate.entry.share

    def _is_partial(self, candidate: Candidate) -> bool:
        trial = self.tried[candidate]
        return trial.rows < self.runner.rows or (self.runner.is_holdout and trial.effort < 1)

    def _blend(self) -> dict[Candidate, float]:
        weights = blend_weights([trial.predictions for trial in self.tried.values()])
        return {each: w for each, w in zip(self.tried, weights.tolist(), strict=True) if w}

    def _seconds_for_final_fits(self) -> float:
        """For the blend as it stands."""
        chosen = (self.tried[candidate] for candidate in self._blend())
        rows = len(self.runner.table)
        return sum(each.seconds_for(rows) for each in chosen if each.rows == self.runner.rows)


def blend_weights(predictions: list[PredictedRows]) -> Floats:
    """Return the weights with the least squared error, shrunk to even ones if rows are few."""
    tested = predictions[0]
    roots = np.sqrt(tested.weight / tested.weight.sum())[:, np.newaxis]
    errors = np.array([(each.errors() * roots).ravel() for each in predictions])
    products = errors @ errors.T
    products += np.eye(len(predictions)) * products.diagonal().min() / math.sqrt(len(tested))
    counts = np.zeros(len(predictions))
    for _ in range(BLEND_STEPS):
        counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
    return counts / BLEND_STEPS
