"""Evaluations that are asked for on their own."""

from contextlib import suppress
from functools import partial

from pukeko.errors import PukekoError
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.outside import (
    PredictionColumns,
    evaluate_model,
    evaluate_predictions,
)
from pukeko.io.encoder import Ways
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.batches import Batches, gathered
from pukeko.jobs.kinds.estimate import estimate
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.jobs.kinds.study import Study
from pukeko.learners import Learner, parse_learner
from pukeko.resources.evaluations import evaluation_content
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import Predicted
from pukeko.store.leases import Outcome
from pukeko.store.records import Content, Json
from pukeko.table.lazy import is_long


class EstimateJob(JobSpec):
    """A model's learner, fitted afresh on each split of the model's dataset."""

    kind = "estimate"

    study: Study
    splits: int

    async def run(self, attempt: Attempt) -> Outcome:
        attempt.total = self.splits
        content = await estimate(attempt, self.study, self.splits)
        # The evaluation keeps the size and time of its model, which was fitted on all the rows.
        del content.fields["size"], content.fields["fit_seconds"]
        return Outcome(content)


class TestJob(JobSpec):
    """A stored model, on other rows. rows, ways: as in `Batches`."""

    kind = "test"

    model: str
    dataset: str
    positive: str | None
    weight: str | None
    learner: Json | None = None
    rows: int = 0
    ways: Ways = {}

    async def run(self, attempt: Attempt) -> Outcome:
        batches = Batches(self.model, self.dataset, self.rows, self.ways, only_data=True)
        staged = await batches.predict(attempt) if is_long(self.rows) else []
        measure = partial(self._measure, staged, attempt.lease.job_id)
        return Outcome(await attempt.step(measure, "Testing"))

    def _measure(self, staged: list[str], job_id: str, repository: Repository) -> Content:
        held = self.held_out(repository, gathered(staged, repository)[0] if staged else None)
        return evaluation_content(repository.store.blobs, held, job_id)

    def held_out(self, repository: Repository, predicted: Predicted | None = None) -> HeldOut:
        return evaluate_model(
            repository.model(self.model),
            repository.dataset(self.dataset),
            self.positive,
            repository.training_facts(self.model),
            repository.store.blobs.read(self.model, "row_hashes"),
            self.weight,
            self._learner(),
            predicted,
        )

    def _learner(self) -> Learner | None:
        """Return the learner, for its costs; None if there is none or its plug-in has gone."""
        with suppress(ValueError, PukekoError):
            return parse_learner(self.learner)
        return None


class JudgeJob(JobSpec):
    """Predictions that were made elsewhere."""

    kind = "judge"

    dataset: str
    columns: PredictionColumns

    async def run(self, attempt: Attempt) -> Outcome:
        return Outcome(await attempt.step(partial(self._measure, attempt.lease.job_id), "Testing"))

    def _measure(self, job_id: str, repository: Repository) -> Content:
        return evaluation_content(repository.store.blobs, self.held_out(repository), job_id)

    def held_out(self, repository: Repository) -> HeldOut:
        return evaluate_predictions(repository.dataset(self.dataset), self.columns)
