"""Writing a stretch of an alias's log as a dataset."""

from datetime import datetime
from functools import partial

import numpy as np

from pukeko.errors import InvalidInput, quoted
from pukeko.io.limits import Limits
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.monitoring.batches import Batch
from pukeko.monitoring.logged_rows import LoggedRows
from pukeko.notices import Notice
from pukeko.resources.datasets import dataset_content
from pukeko.resources.log.reading import Span, outcomes_of, signatures
from pukeko.resources.models import ModelAnswer
from pukeko.resources.repository import Repository
from pukeko.store.leases import Outcome
from pukeko.store.log import Part
from pukeko.store.records import Content


class LogDatasetJob(JobSpec):
    kind = "log_dataset"

    alias: str
    since: datetime | None
    until: datetime
    with_outcomes: bool
    with_predictions: bool
    limits: Limits

    async def run(self, attempt: Attempt) -> Outcome:
        write = partial(self._write, attempt.lease.job_id)
        return Outcome(await attempt.step(write, "Reading the log"))

    def no_rows(self) -> InvalidInput:
        which = "rows with an outcome" if self.with_outcomes else "rows"
        return InvalidInput(
            "no_rows",
            f"The log of {quoted(self.alias)} has no {which} from that time. Only an alias with "
            '"log": true logs, and outcomes are sent to it afterwards.',
        )

    def _write(self, job_id: str, repository: Repository) -> Content:
        alias, span = repository.store.aliases.get(self.alias), Span(self.since, self.until)
        columns, signature = (
            repository.get(ModelAnswer, alias.model).columns(),
            signatures(alias, repository),
        )
        rows, others = LoggedRows(columns, self.with_predictions, self.limits), 0
        parts: tuple[Part, ...] = ("lookup", "answers", "cells", "outcomes")
        for stored in repository.store.log.read(alias.serial, parts, *span):
            batch, actual = Batch.load(stored.parts), outcomes_of(stored)
            wanted = span.holds(batch.lookup.times)
            if self.with_outcomes:
                wanted &= ~np.isnan(actual)
            if not signature(stored.version).predicts_as(signature(alias.version)):
                others += int(wanted.sum())
            elif wanted.any():
                rows.add(
                    batch.take(wanted), actual[wanted], stored.version, signature(stored.version)
                )
        if not len(rows):
            raise self.no_rows()
        dataset, notices = rows.dataset()
        if others:
            message = f"{others:,} rows were left out, as their versions predicted another target."
            notices += (Notice(code="target_changed", message=message),)
        return dataset_content(repository.store.blobs, dataset, notices, job_id)
