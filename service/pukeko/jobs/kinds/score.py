"""Writing a dataset's rows, with a model's predictions, as a new dataset."""

import io
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.io.as_written import beside_answers
from pukeko.io.encoder import Encoded
from pukeko.io.raw import raw_table
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.metrics.decisions import Costs, Thresholds
from pukeko.monitoring.entries import enter, rows_of
from pukeko.notices import Notice
from pukeko.resources.datasets import dataset_content
from pukeko.resources.log.writing import Destination, packed
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import Predicted, PredictOptions
from pukeko.serving.replies import with_predictions
from pukeko.serving.top_reasons import NO_REASONS, TopReasons, reason_cells, top_reasons
from pukeko.store.leases import Outcome

# A batch is a task: it bounds a model's memory, shows as progress, and can go to any worker.
BATCH_ROWS = 50_000
BATCH_ROWS_WITH_REASONS = 2_000


class _Remarks(BaseModel, ser_json_inf_nan="constants"):
    """errors: by row of the dataset, the code and the detail of its refusal."""

    notices: tuple[Notice, ...] = ()
    errors: dict[int, tuple[str, str]] = {}
    reasons: list[TopReasons] = []


class _Batch(NamedTuple):
    """What one task leaves for the last. It goes through the database, and not the API process."""

    outputs: Floats
    labels: Ints
    remarks: _Remarks

    def dump(self) -> bytes:
        buffer, remarks = io.BytesIO(), self.remarks.model_dump_json().encode()
        np.savez(buffer, self.outputs, self.labels, np.frombuffer(remarks, np.uint8))
        return buffer.getvalue()

    @classmethod
    def load(cls, data: bytes) -> "_Batch":
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            outputs, labels, remarks = archive.values()
        return cls(outputs, labels, _Remarks.model_validate_json(remarks.tobytes()))


class ScoreJob(JobSpec):
    kind = "score"

    model: str
    dataset: str
    rows: int = 0
    threshold: Thresholds | None
    costs: Costs | None
    strict: bool
    row_errors: bool
    reasons: int = 0
    log: Destination | None = None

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

    @property
    def batch_rows(self) -> int:
        return BATCH_ROWS_WITH_REASONS if self.reasons else BATCH_ROWS

    async def run(self, attempt: Attempt) -> Outcome:
        starts, job_id = range(0, self.rows, self.batch_rows), attempt.lease.job_id
        attempt.total = len(starts) + 1
        staged = await attempt.each(
            starts, lambda start: attempt.step(partial(self._predict, start, job_id), "Predicting")
        )
        write = partial(self._write, staged, job_id)
        return await attempt.step(write, "Writing the dataset")

    def _predict(self, start: int, job_id: str, repository: Repository) -> str:
        """Stage one batch, and return its blob's id. The blob is swept when the job has ended."""
        x, notices, errors = self.encoded(repository)
        predictor, x = repository.predictor(self.model), x[start : start + self.batch_rows]
        predicted = predictor.predict(x, self.options)
        remarks = _Remarks(notices=predicted.notices)
        if not start:
            # The first batch carries what the encoding found, so that no later task encodes.
            remarks.notices = notices + remarks.notices
            remarks.errors = {row: (error.code, str(error)) for row, error in errors.items()}
        if self.reasons:
            remarks.reasons = top_reasons(predictor.explainer, x, predicted.labels, self.reasons)
        batch = _Batch(predicted.outputs, predicted.labels, remarks)
        return repository.store.blobs.stage(batch.dump(), job_id)

    def _write(self, staged: list[str], job_id: str, repository: Repository) -> Outcome:
        blobs, schema = repository.store.blobs, repository.model(self.model).schema
        batches = [_Batch.load(blobs.read_staged(blob_id)) for blob_id in staged]
        errors = {row: InvalidInput(*why) for row, why in batches[0].remarks.errors.items()}
        predicted = Predicted(
            np.concatenate([batch.outputs for batch in batches]),
            np.concatenate([batch.labels for batch in batches]),
            errors=errors,
        )
        predicted = predicted._replace(notices=tuple(n for b in batches for n in b.remarks.notices))
        predicted, logged = self._logged(predicted, job_id, repository)
        found = enumerate(own for batch in batches for own in batch.remarks.reasons)
        tops = [NO_REASONS if row in errors else own for row, own in found]
        reasons = reason_cells(tops, self.reasons) if self.reasons else None
        source = beside_answers(schema, repository.dataset(self.dataset))
        scored = with_predictions(source, schema, predicted, self.options, reasons)
        return Outcome(dataset_content(blobs, scored, predicted.notices, job_id), logged=logged)

    def _logged(
        self, predicted: Predicted, job_id: str, repository: Repository
    ) -> tuple[Predicted, list[int]]:
        """Return the predictions with their ids, and the serials of their batches in the log."""
        if self.log is None:
            return predicted, []
        table, schema = (
            raw_table(repository.dataset(self.dataset)),
            repository.model(self.model).schema,
        )
        predicted = predicted._replace(x=self.encoded(repository).x)
        predicted, entry = enter(predicted, rows_of(table), self.log.key, table.is_data)
        batches = packed([entry], self.log, schema, repository)
        serials = (repository.store.log.append(batch, job_id) for batch in batches)
        return predicted, list(filter(None, serials))
