"""Training a model, and evaluating its learner beside it."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from pukeko.errors import PukekoError
from pukeko.evaluation.pitfalls import leaks
from pukeko.evaluation.protocols import default_protocol
from pukeko.evaluation.running import answers
from pukeko.evaluation.training import training_facts, training_hashes
from pukeko.jobs.attempt import Attempt, together
from pukeko.jobs.kinds.estimate import estimate
from pukeko.jobs.kinds.spec import JobSpec, Submission
from pukeko.jobs.kinds.study import Study
from pukeko.models.archive import dump_model
from pukeko.notices import Notice, collect_notices
from pukeko.store.contents import model_content, schema_content, warnings_field
from pukeko.store.queue import Outcome
from pukeko.store.records import Content, Json, NewResource
from pukeko.store.repository import Repository

ROWS_TRIED = 100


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
        if not self.splits:
            return Outcome(model)
        known = model.fields["warnings"]
        more = [warning for warning in evaluation.fields["warnings"] if warning not in known]
        fields = {"warnings": known + more}
        if not evaluation.blobs:
            return Outcome(model | Content(fields))
        origin = {"model": model_id} | {
            name: model.fields[name] for name in ("size", "fit_seconds")
        }
        part = NewResource(
            "evaluation", evaluation | Content(origin), sources=[self.study.dataset, model_id]
        )
        fields |= {"evaluation": part.id, "metrics": evaluation.fields["metrics"]}
        return Outcome(model | Content(fields), [part])

    async def _evaluate(self, attempt: Attempt) -> Content:
        if not self.splits:
            return Content()
        try:
            return await estimate(attempt, self.study, self.splits) | Content(self.study.fields())
        except PukekoError as error:
            if not self.evaluation_optional:
                raise
            message = f"The model is usable, but its default evaluation failed: {error}"
            notice = Notice(code="evaluation_failed", message=message)
            return Content({"warnings": warnings_field([notice])})

    def _fit(self, job_id: str, repository: Repository) -> Content:
        prepared = self.study.prepared(repository)
        # A fresh view of the rows, so that the time includes sorting them.
        table = replace(prepared.table).with_full_weight()
        with collect_notices() as notices:
            started = time.perf_counter()
            model = self.study.learner.fit(table, np.random.default_rng(self.study.seed))
            seconds = time.perf_counter() - started
        answers(model, table.x[:ROWS_TRIED])  # A model that cannot answer must not be stored.
        blobs = {
            "model": dump_model(model),
            "training": training_facts(table).model_dump_json().encode(),
            "row_hashes": training_hashes(table),
        }
        fields = {
            "fit_seconds": seconds,
            "warnings": warnings_field([*prepared.notices, *notices, *leaks(table)]),
        }
        return model_content(repository.store.blobs, model, blobs, job_id) | Content(fields)


def prepare_training(
    repository: Repository, study: Study, default_evaluation: bool, labels: Json
) -> Submission:
    prepared = study.prepare_data(repository)
    study = study.suited_to(prepared)
    splits = 0
    settings = study.settings(default_evaluation)
    if default_evaluation:
        study = study.model_copy(update={"protocol": default_protocol(prepared)})
    if study.protocol is not None:
        try:
            splits = len(study.split(repository, prepared))
        except PukekoError:
            if not default_evaluation:
                raise
            splits = 1  # The job meets the same refusal, and turns it into a warning.
    fields = study.fields() | {
        "positive": prepared.positive,
        **study.roles.model_dump(include={"weight", "group", "time"}),
        "rows": len(prepared.table),
        "warnings": warnings_field(prepared.notices),
    }
    content = schema_content(prepared.table.schema) | Content(fields, {"settings": settings})
    spec = TrainJob(study=study, splits=splits, evaluation_optional=default_evaluation)
    return NewResource("model", content, sources=[study.dataset], **labels), spec
