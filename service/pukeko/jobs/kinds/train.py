"""Training a model, and evaluating its learner beside it."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from pukeko.errors import PukekoError
from pukeko.evaluation.pitfalls import leaks
from pukeko.evaluation.training import training_facts, training_hashes
from pukeko.jobs.attempt import Attempt, together
from pukeko.jobs.kinds.estimate import estimate
from pukeko.jobs.kinds.spec import JobSpec
from pukeko.jobs.kinds.study import Study
from pukeko.learners.fitting import fit_model
from pukeko.memory import give_back_freed_memory
from pukeko.models.archive import dump_model
from pukeko.monitoring.summarizing import summarize
from pukeko.notices import Notice, collect_notices
from pukeko.resources.evaluations import EvaluationAnswer
from pukeko.resources.models import ModelAnswer, model_content
from pukeko.resources.repository import Repository
from pukeko.store.leases import Outcome
from pukeko.store.records import Content, NewResource

LONG_FIT_SECONDS = 1


class TrainJob(JobSpec):
    """evaluation_optional: nobody asked for it, so its failure costs only a warning."""

    kind = "train"

    study: Study
    splits: int
    evaluation_optional: bool

    async def run(self, attempt: Attempt) -> Outcome:
        job_id, model_id = attempt.lease.job_id, attempt.lease.resource_id
        attempt.total = self.splits + 1
        fit = attempt.step(partial(self._fit, job_id), "Fitting", alone=not self.splits)
        model, evaluation = await together([fit, self._evaluate(attempt)])
        known, found = model.fields["warnings"], evaluation.fields.get("warnings", ())
        model |= ModelAnswer.content(warnings=known + [w for w in found if w not in known])
        if not evaluation.blobs:
            return Outcome(model)
        evaluation |= EvaluationAnswer.content(
            model=model_id, size=model.fields["size"], fit_seconds=model.fields["fit_seconds"]
        )
        part = NewResource("evaluation", evaluation, sources=[self.study.dataset, model_id])
        model |= ModelAnswer.content(evaluation=part.id, metrics=evaluation.fields["metrics"])
        return Outcome(model, [part])

    async def _evaluate(self, attempt: Attempt) -> Content:
        if not self.splits:
            return Content()
        try:
            origin = EvaluationAnswer.content(**self.study.fields())
            return await estimate(attempt, self.study, self.splits) | origin
        except PukekoError as error:
            if not self.evaluation_optional:
                raise
            message = f"The model is usable, but its default evaluation failed: {error}"
            notice = Notice(code="evaluation_failed", message=message)
            return EvaluationAnswer.content(warnings=[notice])

    def _fit(self, job_id: str, repository: Repository) -> Content:
        prepared = self.study.prepared(repository)
        # A fresh view of the rows, so that the time includes sorting them.
        table = replace(prepared.table).with_full_weight()
        with collect_notices() as notices:
            started = time.perf_counter()
            model = fit_model(self.study.learner, table, np.random.default_rng(self.study.seed))
            seconds = time.perf_counter() - started
        if seconds > LONG_FIT_SECONDS:
            give_back_freed_memory()  # Else the archive comes on top of all that the fit let go.
        blobs = {
            "model": dump_model(model),
            "training": training_facts(table).model_dump_json().encode(),
            "row_hashes": training_hashes(table),
            "reference": summarize(table, model).model_dump_json().encode(),
        }
        warnings = [*dict.fromkeys([*prepared.notices, *notices, *leaks(table)])]
        about = ModelAnswer.content(fit_seconds=seconds, warnings=warnings)
        return model_content(repository.store.blobs, model, blobs, job_id) | about
