"""Evaluations that are asked for on their own."""

from abc import abstractmethod
from contextlib import suppress
from functools import partial

from pukeko.errors import PukekoError
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.outside import (
    PredictionColumns,
    evaluate_model,
    evaluate_predictions,
)
from pukeko.jobs.attempt import Attempt
from pukeko.jobs.kinds.estimate import estimate
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.jobs.kinds.study import Study
from pukeko.learners import Learner, parse_learner
from pukeko.resources.evaluations import evaluation_content
from pukeko.resources.repository import Repository
from pukeko.store.leases import Outcome
from pukeko.store.records import Content, Json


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


class _WithoutTraining(JobSpec):
    """An evaluation that is one task."""

    @abstractmethod
    def held_out(self, repository: Repository) -> HeldOut: ...

    async def run(self, attempt: Attempt) -> Outcome:
        return Outcome(await attempt.step(partial(self._measure, attempt.lease.job_id), "Testing"))

    def _measure(self, job_id: str, repository: Repository) -> Content:
        return evaluation_content(repository.store.blobs, self.held_out(repository), job_id)


class TestJob(_WithoutTraining):
    """A stored model, on other rows."""

    kind = "test"

    model: str
    dataset: str
    positive: str | None
    weight: str | None
    learner: Json | None = None

    def held_out(self, repository: Repository) -> HeldOut:
        return evaluate_model(
            repository.model(self.model),
            repository.dataset(self.dataset),
            self.positive,
            repository.training_facts(self.model),
            repository.store.blobs.read(self.model, "row_hashes"),
            self.weight,
            self._learner(),
        )

    def _learner(self) -> Learner | None:
        """Return the learner, for its costs; None if there is none or its plug-in has gone."""
        with suppress(ValueError, PukekoError):
            return parse_learner(self.learner)
        return None


class JudgeJob(_WithoutTraining):
    """Predictions that were made elsewhere."""

    kind = "judge"

    dataset: str
    columns: PredictionColumns

    def held_out(self, repository: Repository) -> HeldOut:
        return evaluate_predictions(repository.dataset(self.dataset), self.columns)
