"""The candidates that `auto` tries, gathered from the learners' own `auto_entries`."""

from functools import cache
from typing import NamedTuple

import numpy as np

from pukeko.learners.bagged import Stepwise
from pukeko.learners.learner import Learner
from pukeko.learners.registry import algorithms
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.spaces import AutoEntry
from pukeko.table import Table, Task
from pukeko.table.samples import mixed_table

PROBE_EFFORT = 0.1


class Candidate(NamedTuple):
    kind: type[Learner]
    entry: AutoEntry

    def learner(self, effort: float = 1.0) -> Learner:
        learner = self.kind.model_validate(self.entry.parameters)
        if (name := self.entry.effort) is None:
            return learner
        return learner.model_copy(update={name: max(round(getattr(learner, name) * effort), 1)})


BASELINE = Candidate(ZeroR, AutoEntry({}))


def candidates_for(table: Table, readable: bool) -> list[Candidate]:
    """Return the candidates that suit the table, in the order in which to try them."""
    every = (Candidate(kind, e) for kind in algorithms().values() for e in kind.auto_entries)
    return [
        each
        for each in sorted(every, key=lambda each: each.entry.order)
        if each.entry.min_rows <= len(table) <= each.entry.max_rows
        and (each.entry.is_readable if readable else each.entry.is_blended)
        and table.schema.task in each.learner().supported_tasks()
    ]


@cache
def warm_up(candidate: Candidate, task: Task) -> None:
    """Load a candidate's kernels and libraries, so that its first fit is not timed as slow."""
    table, learner = mixed_table(task, rows=30), candidate.learner(PROBE_EFFORT)
    rng = np.random.default_rng(0)
    if isinstance(learner, Stepwise):
        model = learner.on_all_rows(table, rng, None, deadline=0)
    else:
        model = learner.fit(table, rng)
    model.predict(table.x)
