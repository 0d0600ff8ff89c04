"""How `auto` shares its time and its cores among the candidates."""

import math
from collections.abc import Sequence
from threading import Lock
from time import perf_counter as clock

import numpy as np

from pukeko.errors import PukekoError
from pukeko.kernels import map_on_threads, thread_budget
from pukeko.learners.automl.portfolio import BASELINE, Candidate
from pukeko.learners.automl.trials import Trial, TrialRunner
from pukeko.learners.bagged import Stepwise
from pukeko.notices import collect_notices

# Most candidates need far less than their share of the time, so each may take this much more.
OVERBOOKING = 2.5
# A fit that cannot be interrupted may run long, so it plans for only part of what is left.
MAX_SHARE_UNINTERRUPTED = 0.6
# Part of a table this small is no match for all of it, once anything has had that.
SMALL_TABLE = 2000


class Search:
    """tried: each candidate's trial. refusals: why a learner would not take the table."""

    def __init__(self, runner: TrialRunner, candidates: Sequence[Candidate]) -> None:
        self.runner, self.candidates = runner, candidates
        self.tried: dict[Candidate, Trial] = {}
        self.refusals: dict[Candidate, str] = {}

    def trials(self) -> list[Trial]:
        """Return the trials in the candidates' order, which threads do not change."""
        return [self.tried[each] for each in (BASELINE, *self.candidates) if each in self.tried]

    def run(self, deadline: float) -> None:
        self._try(BASELINE, math.inf, math.inf)
        self._try_all([each for each in self.candidates if each.entry.share], deadline)
        # What is left goes to those that had no time.
        self._try_all([c for c in self.candidates if c not in self.tried | self.refusals], deadline)

    def _try_all(self, candidates: list[Candidate], deadline: float) -> None:
        """Try a few candidates at a time, each with a thread for every fold."""
        cores, waiting, lock = thread_budget.get(), candidates[::-1], Lock()
        # One more than the cores need, so that none idles while a candidate's last fold runs.
        lanes = min(math.ceil(cores / len(self.runner.folds.splits)) + 1, cores)

        def work(_: int) -> None:
            thread_budget.set(cores)
            while clock() < deadline:
                with lock:
                    if not waiting:
                        return
                    total = sum(each.entry.share or 1 for each in waiting)
                    candidate = waiting.pop()
                share = lanes * (candidate.entry.share or 1) / total
                if issubclass(candidate.kind, Stepwise):
                    share = min(OVERBOOKING * share, 1)
                else:
                    # On a table too large for folds, each would take all that it was offered.
                    share *= OVERBOOKING if len(self.runner.folds.splits) > 1 else 1
                    share = min(share, MAX_SHARE_UNINTERRUPTED)
                self._try(candidate, clock() + share * (deadline - clock()), deadline)

        list(map_on_threads(work, range(lanes), lanes))

    def _try(self, candidate: Candidate, until: float, deadline: float) -> None:
        has_whole = any(t.rows is None for c, t in list(self.tried.items()) if c is not BASELINE)
        may_sample = not has_whole or len(self.runner.folds.table) > SMALL_TABLE
        try:
            # Their warnings are about settings that the user did not choose.
            with collect_notices():
                trial = self.runner.run(candidate, until, deadline, may_sample)
        except PukekoError as error:
            self.refusals[candidate] = error.detail
            return
        if trial is not None and np.isfinite(trial.bag.outputs).all():
            self.tried[candidate] = trial
