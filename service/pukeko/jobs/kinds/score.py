"""Writing a dataset's rows, with a model's predictions, as a new dataset."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from pukeko.arrays import Floats
from pukeko.io.as_written import beside_answers
from pukeko.io.by_schema import encode_table
from pukeko.io.encoder import Encoded
from pukeko.io.raw import raw_table
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.metrics.decisions import Costs, DecisionRule, Thresholds, decision_rule
from pukeko.notices import Notice, collect_notices
from pukeko.serving.columns import answer_columns, error_column, side_by_side
from pukeko.store.contents import dataset_content
from pukeko.store.queue import Outcome
from pukeko.store.records import Content
from pukeko.store.repository import Repository

# A batch is a task: it bounds a model's memory, shows as progress, and can go to any worker.
BATCH_ROWS = 50_000


class Batch(NamedTuple):
    outputs: Floats
    notices: list[Notice]


class ScoreJob(JobSpec):
    kind = "score"

    model: str
    dataset: str
    rows: int = 0
    threshold: Thresholds | None
    costs: Costs | None
    strict: bool
    row_errors: bool

    def read(self, repository: Repository) -> Encoded:
        """Every record at once, so that no batch is read in a way of its own."""

        def encode() -> tuple[Encoded, int]:
            features = repository.model(self.model).schema.features
            table = raw_table(repository.dataset(self.dataset))
            encoded = encode_table(features, table, strict=self.strict, row_errors=self.row_errors)
            return encoded, encoded.x.nbytes

        return repository.remember((self.model, self.dataset, self.strict, self.row_errors), encode)

    def rule(self, repository: Repository) -> DecisionRule | None:
        return decision_rule(
            repository.model(self.model).schema.classes, self.threshold, self.costs
        )

    def checked(self, repository: Repository) -> Self:
        """With its count of `rows`. It refuses what would fail."""
        self.rule(repository)
        return self.model_copy(update={"rows": len(self.read(repository).x)})

    async def run(self, attempt: Attempt) -> Outcome:
        starts = range(0, self.rows, BATCH_ROWS)
        attempt.total = len(starts) + 1
        batches = await attempt.each(
            starts, lambda start: attempt.step(partial(self._predict, start), "Predicting")
        )
        write = partial(self._write, batches, attempt.lease.job_id)
        return Outcome(await attempt.step(write, "Writing the dataset"))

    def _predict(self, start: int, repository: Repository) -> Batch:
        model, x = repository.model(self.model), self.read(repository).x[start : start + BATCH_ROWS]
        with collect_notices() as notices:
            return Batch(model.predict(x), notices)

    def _write(self, batches: list[Batch], job_id: str, repository: Repository) -> Content:
        model, source = repository.model(self.model), repository.dataset(self.dataset)
        (_, notices, errors), rule = self.read(repository), self.rule(repository)
        notices += tuple(notice for batch in batches for notice in batch.notices)
        outputs = np.concatenate([batch.outputs for batch in batches])
        chosen = (rule or model.choose)(outputs) if model.schema.classes else None
        added = answer_columns(model.schema, outputs, chosen, errors)
        if self.row_errors:
            added.append(error_column(errors, len(outputs)))
        scored = side_by_side(beside_answers(model.schema, source), added)
        return dataset_content(repository.store.blobs, scored, notices, job_id)
