"""Sweeping one parameter of a learner."""

from pydantic import Field, JsonValue

from pukeko.app.catalogue import Labelled, Seed
from pukeko.app.creating import submit
from pukeko.app.experiments import roles_in
from pukeko.app.runtime.context import Context
from pukeko.evaluation.protocols import Protocol, default_protocol
from pukeko.evaluation.sweeps import MAX_VALUES, SweepCurve
from pukeko.jobs.kinds.spec import Submission
from pukeko.jobs.kinds.study import Study
from pukeko.jobs.kinds.sweep import SweepJob
from pukeko.learners import AnyLearner
from pukeko.metrics.measures import HEADLINE
from pukeko.resources.datasets import DatasetBrief
from pukeko.resources.experiments import DatasetRoles, SweepAnswer
from pukeko.resources.repository import Repository
from pukeko.store.records import NewResource


class SweepRequest(Labelled, DatasetRoles):
    learner: AnyLearner
    parameter: str = Field(description="A name, a path such as `base.min_leaf`, or `rows`.")
    values: list[JsonValue] = Field(
        min_length=1, max_length=MAX_VALUES, description="For `rows`: counts, or shares up to 1."
    )
    metric: str | None = Field(default=None, description="Default: accuracy, or RMSE.")
    protocol: Protocol | None = Field(default=None, description="Default: as for a model.")
    seed: Seed = 1


async def run(context: Context, request: SweepRequest) -> SweepAnswer:
    return await submit(context, SweepAnswer, _prepare, request)


def _prepare(request: SweepRequest, repository: Repository) -> Submission:
    repository.finished(DatasetBrief, request.dataset)
    study = Study.model_validate(dict(request) | {"roles": roles_in(request)})
    prepared = study.prepare_data(repository)
    study = study.suited_to(prepared)
    study.protocol = study.protocol or default_protocol(prepared)
    plan = study.split(repository, prepared)
    asked = request.model_dump(mode="json", include={"parameter", "values"})
    asked["metric"] = request.metric or HEADLINE[prepared.table.schema.task]
    job = SweepJob(study=study, splits=len(plan), **asked)
    job.sweep(plan).check()
    content = SweepAnswer.content(**study.fields(), **asked, protocol=study.protocol_fields())
    return NewResource("sweep", content, request.name, request.tags, [request.dataset]), job


def curve(id: str, repository: Repository) -> SweepCurve:
    sweep = repository.finished(SweepAnswer, id)
    return SweepCurve.model_validate(sweep, from_attributes=True)
