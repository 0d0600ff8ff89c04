"""An experiment: every learner on every dataset, with the same folds for all learners.

Each cell is an evaluation that the experiment owns. It is committed as soon as it is done, so it
can be read at once, and is not done again after a restart.
"""

from functools import partial

from pydantic import BaseModel

from pukeko.errors import PukekoError
from pukeko.jobs.attempt import Attempt, in_database
from pukeko.jobs.kinds.estimate import estimate
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.jobs.kinds.study import Study
from pukeko.store.leases import Outcome
from pukeko.store.records import UNFINISHED, Content


class Cell(BaseModel):
    evaluation: str
    study: Study
    splits: int


class ExperimentJob(JobSpec):
    kind = "experiment"

    cells: list[Cell]

    async def run(self, attempt: Attempt) -> Outcome:
        parts = await in_database(attempt.store.resources.parts, attempt.lease.resource_id)
        unfinished = {part.id for part in parts if part.status in UNFINISHED}
        attempt.total = sum(cell.splits for cell in self.cells)
        attempt.done = sum(cell.splits for cell in self.cells if cell.evaluation not in unfinished)
        remaining = [pair for pair in enumerate(self.cells, 1) if pair[1].evaluation in unfinished]
        await attempt.each(remaining, lambda pair: self._fill(attempt, *pair))
        return Outcome(Content())

    async def _fill(self, attempt: Attempt, number: int, cell: Cell) -> None:
        record = partial(attempt.store.leases.advance_part, attempt.lease, cell.evaluation)
        await in_database(record, "running")
        try:
            about = f"Cell {number} of {len(self.cells)}: "
            content = await estimate(attempt, cell.study, cell.splits, about, is_cell=True)
        except PukekoError as error:
            await in_database(record, "failed", None, error)
        else:
            await in_database(record, "succeeded", content)
