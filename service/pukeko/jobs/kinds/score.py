"""Writing a dataset's rows, with a model's predictions, as a new dataset."""

from functools import partial

import numpy as np

from pukeko.io.as_written import beside_answers
from pukeko.io.encoder import Encoded
from pukeko.io.raw import raw_table
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.metrics.decisions import Costs, Thresholds
from pukeko.resources.datasets import dataset_content
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import Predicted, PredictOptions
from pukeko.serving.replies import with_predictions
from pukeko.store.queue import Outcome
from pukeko.store.records import Content

# A batch is a task: it bounds a model's memory, shows as progress, and can go to any worker.
BATCH_ROWS = 50_000


class ScoreJob(JobSpec):
    kind = "score"

    model: str
    dataset: str
    rows: int = 0
    threshold: Thresholds | None
    costs: Costs | None
    strict: bool
    row_errors: bool

    @property
    def options(self) -> PredictOptions:
        decisions = self.model_dump(include={"threshold", "costs", "strict"})
        return PredictOptions(**decisions, on_error="row" if self.row_errors else "fail")

    def encoded(self, repository: Repository) -> Encoded:
        """Encode all rows at once, so that every batch is parsed the same way."""

        def encode() -> tuple[Encoded, int]:
            table = raw_table(repository.dataset(self.dataset))
            encoded = repository.predictor(self.model).encode_table(table, self.options)
            return encoded, encoded.x.nbytes

        return repository.remember((self.model, self.dataset, self.strict, self.row_errors), encode)

    async def run(self, attempt: Attempt) -> Outcome:
        starts = range(0, self.rows, BATCH_ROWS)
        attempt.total = len(starts) + 1
        batches = await attempt.each(
            starts, lambda start: attempt.step(partial(self._predict, start), "Predicting")
        )
        write = partial(self._write, batches, attempt.lease.job_id)
        return Outcome(await attempt.step(write, "Writing the dataset"))

    def _predict(self, start: int, repository: Repository) -> Predicted:
        """The first batch also carries what the encoding found, so that no later task encodes."""
        x, notices, errors = self.encoded(repository)
        batch = repository.predictor(self.model).predict(
            x[start : start + BATCH_ROWS], self.options
        )
        return batch if start else batch._replace(notices=notices + batch.notices, errors=errors)

    def _write(self, batches: list[Predicted], job_id: str, repository: Repository) -> Content:
        schema = repository.model(self.model).schema
        predicted = batches[0]._replace(
            outputs=np.concatenate([batch.outputs for batch in batches]),
            labels=np.concatenate([batch.labels for batch in batches]),
        )
        source = beside_answers(schema, repository.dataset(self.dataset))
        scored = with_predictions(source, schema, predicted, self.options)
        notices = (notice for batch in batches for notice in batch.notices)
        return dataset_content(repository.store.blobs, scored, notices, job_id)
