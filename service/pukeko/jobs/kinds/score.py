"""Writing a dataset's rows, with a model's predictions, as a new dataset."""

from functools import partial

from pukeko.io.as_written import beside_answers
from pukeko.io.encoder import Encoded, Ways
from pukeko.io.raw import raw_table
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.batches import Batches, gathered
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.metrics.decisions import Costs, Thresholds
from pukeko.monitoring.entries import enter, rows_of
from pukeko.resources.datasets import dataset_content
from pukeko.resources.log.writing import Destination, packed
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import Predicted, PredictOptions
from pukeko.serving.replies import with_predictions
from pukeko.serving.top_reasons import NO_REASONS, reason_cells
from pukeko.store.leases import Outcome
from pukeko.table.lazy import in_memory


class ScoreJob(JobSpec):
    """rows, ways: as in `Batches`."""

    kind = "score"

    model: str
    dataset: str
    rows: int = 0
    ways: Ways = {}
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
        """Read every record, for the warnings and refusals. A long dataset's `x` is lazy."""
        table = raw_table(repository.dataset(self.dataset))
        return repository.predictor(self.model).encode_table(table, self.options, lazily=True)

    async def run(self, attempt: Attempt) -> Outcome:
        batches = Batches(
            self.model, self.dataset, self.rows, self.ways, self.options, self.reasons
        )
        write = partial(self._write, await batches.predict(attempt), attempt.lease.job_id)
        return await attempt.step(write, "Writing the dataset")

    def _write(self, staged: list[str], job_id: str, repository: Repository) -> Outcome:
        schema = repository.model(self.model).schema
        notices, errors = self.encoded(repository)[1:3]
        source = beside_answers(schema, repository.dataset(self.dataset))
        predicted, found = gathered(staged, repository)
        predicted = predicted._replace(notices=notices + predicted.notices, errors=errors)
        predicted, logged = self._logged(predicted, job_id, repository)
        tops = [NO_REASONS if row in errors else own for row, own in enumerate(found)]
        reasons = reason_cells(tops, self.reasons) if self.reasons else None
        scored = with_predictions(source, schema, predicted, self.options, reasons)
        content = dataset_content(repository.store.blobs, scored, predicted.notices, job_id)
        return Outcome(content, logged=logged)

    def _logged(
        self, predicted: Predicted, job_id: str, repository: Repository
    ) -> tuple[Predicted, list[int]]:
        """Return the predictions with their ids, and the serials of their batches in the log."""
        if self.log is None:
            return predicted, []
        table = raw_table(repository.dataset(self.dataset))
        predicted = predicted._replace(x=in_memory(self.encoded(repository).x))
        predicted, entry = enter(predicted, rows_of(table), self.log.key, table.is_data)
        batches = packed([entry], self.log, repository.model(self.model).schema, repository)
        serials = (repository.store.log.append(batch, job_id) for batch in batches)
        return predicted, list(filter(None, serials))
