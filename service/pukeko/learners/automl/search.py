"""How `auto` shares its time among the candidates, and which of them it blends."""

import math
from collections.abc import Callable
from functools import partial
from time import perf_counter as clock

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import PukekoError
from pukeko.learners.automl.portfolio import BASELINE, Candidate, candidates_for
from pukeko.learners.automl.trials import SMALL_TABLE, Audition, Stage
from pukeko.learners.folds import Answers

BLEND_STEPS = 20
MAX_BASELINE_ROWS = 100_000
# Most candidates need far less than their share of the time, so each may take this much more.
OVERBOOKING = 2
# A holdout is for tables that most candidates can only sample; the rest goes to the best of them.
FIRST_CALL_SHARE = 0.45


class Casting:
    """tried: each candidate's latest audition. refusals: why a learner would not take the table."""

    def __init__(self, stage: Stage, deadline: float) -> None:
        self.stage, self.deadline = stage, deadline
        self.candidates = candidates_for(stage.table)
        self.tried: dict[Candidate, Audition] = {}
        self.refusals: dict[Candidate, str] = {}

    def run(self) -> None:
        rows = min(self.stage.rows, MAX_BASELINE_ROWS)
        self._keep(BASELINE, partial(self.stage.run, BASELINE, rows, 1.0, math.inf))
        self._first_call()
        self._call_back_the_best()
        self._second_chances()

    def _first_call(self) -> None:
        holdout = self.stage.is_holdout
        end = clock() + (self.deadline - clock()) * (FIRST_CALL_SHARE if holdout else 1)
        claims = [*map(self._claim, self.candidates)]
        for place, candidate in enumerate(self.candidates):
            if claims[place]:
                spare = end - clock() - (0 if holdout else self._seconds_for_last_fits())
                share = min(OVERBOOKING * claims[place] / sum(claims[place:]), 1)
                self._try(candidate, spare * share)

    def _call_back_the_best(self) -> None:
        """Those in the blend that were held back share the time by their weights."""
        waiting = {each: weight for each, weight in self._blend().items() if self._held_back(each)}
        for candidate in sorted(waiting, key=lambda each: -waiting[each]):
            share = waiting[candidate] ** 2 / sum(weight**2 for weight in waiting.values())
            self._try(candidate, (self.deadline - clock()) * share)
            del waiting[candidate]

    def _second_chances(self) -> None:
        """What is left goes to those that had no time, and then to those that had too little."""
        held_back = sorted(
            filter(self._held_back, self.tried.keys() - {BASELINE}),
            key=lambda candidate: self.tried[candidate].answers.squared_error,
        )
        untried = [each for each in self.candidates if each not in self.tried | self.refusals]
        untried.sort(key=lambda candidate: not self._claim(candidate))
        for candidate in (*untried, *held_back):
            self._try(candidate, self.deadline - clock() - self._seconds_for_last_fits())

    def _try(self, candidate: Candidate, seconds: float) -> None:
        stage, deadline = self.stage, self.deadline
        if seconds <= 0:
            return
        if first := self.tried.get(candidate):
            self._keep(candidate, partial(stage.call_back, first, seconds, deadline))
            return
        # Part of a small table is no match for all of it, once anything has had that.
        is_small = len(stage.table) <= SMALL_TABLE
        may_sample = not is_small or all(map(self._held_back, self.tried.keys() - {BASELINE}))
        self._keep(candidate, partial(stage.audition, candidate, seconds, deadline, may_sample))

    def _keep(self, candidate: Candidate, perform: Callable[[], Audition | None]) -> None:
        try:
            audition = perform()
        except PukekoError as error:
            self.refusals[candidate] = error.detail
            return
        if audition is not None and math.isfinite(audition.answers.squared_error):
            self.tried[candidate] = audition

    def _claim(self, candidate: Candidate) -> float:
        return candidate.holdout_share if self.stage.is_holdout else candidate.share

    def _held_back(self, candidate: Candidate) -> bool:
        audition = self.tried[candidate]
        return audition.rows < self.stage.rows or (self.stage.is_holdout and audition.effort < 1)

    def _blend(self) -> dict[Candidate, float]:
        weights = blend_weights([audition.answers for audition in self.tried.values()])
        return {each: w for each, w in zip(self.tried, weights.tolist(), strict=True) if w}

    def _seconds_for_last_fits(self) -> float:
        """For the blend as it stands."""
        chosen = (self.tried[candidate] for candidate in self._blend())
        rows = len(self.stage.table)
        return sum(each.seconds_for(rows) for each in chosen if each.rows == self.stage.rows)


def blend_weights(answers: list[Answers]) -> Floats:
    """The mix with the least squared error, drawn towards an even one where rows are few."""
    tested = answers[0].tested
    roots = np.sqrt(tested.weights / tested.weights.sum())[:, np.newaxis]
    errors = np.array([(each.errors * roots).ravel() for each in answers])
    products = errors @ errors.T
    products += np.eye(len(answers)) * products.diagonal().min() / math.sqrt(len(tested))
    counts = np.zeros(len(answers))
    for _ in range(BLEND_STEPS):
        counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
    return counts / BLEND_STEPS
