"""One learner on one dataset under one protocol: what training and experiments are made of."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from pydantic import BaseModel, model_validator

from pukeko.evaluation.comparison.peak_memory import with_peak_bytes
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.protocols import Protocol, protocol_json
from pukeko.evaluation.running import SplitResult, gather, run_split
from pukeko.evaluation.splits import SplitPlan, plan_splits
from pukeko.io.inherit import read_like
from pukeko.jobs.attempt import Attempt
from pukeko.learners import AnyLearner
from pukeko.learners.defaults import possible_tasks, suited_to
from pukeko.learners.fitting import check_learner
from pukeko.learners.memory import loaded_for
from pukeko.resources.repository import Repository
from pukeko.store.records import Json
from pukeko.table import Column
from pukeko.table.prepared import PreparedData, Roles, prepare_data
from pukeko.table.texts import texts_in

BATCH_SECONDS = 0.1
# Of a text column, once it is cut into terms.
BYTES_PER_CHARACTER = 2
# For its target, weight, class and place.
BYTES_PER_ROW = 24


class Study(BaseModel):
    """read_like: an earlier model's columns, by which the dataset's text is read."""

    dataset: str
    learner: AnyLearner
    roles: Roles
    protocol: Protocol | None
    seed: int
    read_like: tuple[Column, ...] = ()

    @model_validator(mode="after")
    def _share_row_roles(self) -> Self:
        """A protocol's group and order are also the table's, and the other way round."""
        if self.protocol is not None:
            implied = self.protocol.row_roles()
            unnamed = {role: implied[role] for role in implied if not getattr(self.roles, role)}
            self.protocol = self.protocol.following(self.roles)
            self.roles = self.roles.model_copy(update=unnamed)
        return self

    def prepare_data(self, repository: Repository) -> PreparedData:
        """Prepare the training table. Raise for any problem that shows without fitting."""
        reserved = self.protocol.columns() if self.protocol else ()
        dataset, notices = read_like(self.read_like, repository.dataset(self.dataset))
        prepared = prepare_data(
            dataset, self.roles, possible_tasks(self.learner), reserved, lazily=True
        )
        learner = self.suited_to(prepared).learner
        table = loaded_for(learner, prepared.table)
        check_learner(learner, table)
        return replace(prepared, table=table, notices=(*notices, *prepared.notices))

    def suited_to(self, prepared: PreparedData) -> Self:
        """Apply the task's defaults. Call before storing, which makes defaults look explicit."""
        learner = suited_to(self.learner, prepared.table.schema.task)
        return self.model_copy(update={"learner": learner})

    def split(self, repository: Repository, prepared: PreparedData) -> SplitPlan:
        assert self.protocol is not None
        return plan_splits(self.protocol, repository.dataset(self.dataset), prepared, self.seed)

    def prepared(self, repository: Repository) -> PreparedData:
        """As `prepare_data`, cached with its sorted columns for the worker's next task.

        The learners of an experiment share it: each was checked when it was queued.
        """

        def make() -> tuple[PreparedData, int]:
            prepared = self.prepare_data(repository)
            x = prepared.table.x
            characters = sum(len(one) for own in texts_in(x).values() for one in own.strings)
            size = 3 * x.nbytes + BYTES_PER_ROW * len(x) + BYTES_PER_CHARACTER * characters
            return prepared, size

        reserved = self.protocol.columns() if self.protocol else ()
        tasks = self.roles.task or self.learner.supported_tasks()
        key = self.dataset, self.read_like, self.roles, tasks, reserved
        return repository.remember((*key, self.learner.reads_by_column()), make)

    def plan(self, repository: Repository) -> SplitPlan:
        return self.split(repository, self.prepared(repository))

    def fields(self) -> Json:
        """Return the fields that record a resource's origin: dataset, learner and seed."""
        return self.model_dump(mode="json", include={"dataset", "learner", "seed"})

    def settings(self, default_evaluation: bool) -> Json:
        """Return the settings stored with a model, whose own columns replace `read_like`."""
        settings = self.model_dump(mode="json", exclude={"read_like"})
        return settings | {"default_evaluation": default_evaluation}

    def protocol_fields(self) -> Json | None:
        return protocol_json(self.protocol) if self.protocol else None

    async def run_splits(
        self, attempt: Attempt, count: int, about: str = "", measures_memory: bool = False
    ) -> list[SplitResult]:
        """Run the splits, in one batch per worker so that quick ones need few messages.

        Splits that a worker has not reached in BATCH_SECONDS are resubmitted in smaller batches.
        """
        results: dict[int, SplitResult] = {}

        async def test(batch: range) -> None:
            attempt.message = f"{about}Testing split {batch[0] + 1} of {count}"
            done = await attempt.run(partial(self._run_batch, batch, measures_memory))
            results.update(zip(batch, done, strict=False))
            attempt.done += len(done)
            starts = range(len(done), len(batch), len(done))
            await attempt.each([batch[start : start + len(done)] for start in starts], test)

        workers = min(max(attempt.slots, 1), count)
        await attempt.each([range(first, count, workers) for first in range(workers)], test)
        return [results[index] for index in range(count)]

    def held_out(self, results: Sequence[SplitResult], repository: Repository) -> HeldOut:
        return gather(self.plan(repository), results)

    def _run_batch(
        self, batch: range, measures_memory: bool, repository: Repository
    ) -> list[SplitResult]:
        plan, results, end = self.plan(repository), [], time.monotonic() + BATCH_SECONDS
        for index in batch:
            run = partial(run_split, self.learner, plan.prepared.table, plan[index], self.seed)
            result, peak_bytes = with_peak_bytes(run) if measures_memory else (run(), None)
            results.append(replace(result, peak_bytes=peak_bytes))
            if time.monotonic() > end:
                break
        return results
