"""Making evaluations, and reading them."""

from collections.abc import Callable
from functools import partial
from typing import Self

from pydantic import Field, model_validator

from pukeko.app.catalogue import Labelled, Seed
from pukeko.app.creating import submit
from pukeko.app.retraining import settings_of, without_reserved
from pukeko.app.runtime.context import Context
from pukeko.errors import Conflict
from pukeko.evaluation.outside import PredictionColumns, read_test_set
from pukeko.evaluation.protocols import Protocol
from pukeko.evaluation.summary import reweighed
from pukeko.evaluation.views.report import report
from pukeko.evaluation.views.slices import Slices, slices
from pukeko.jobs.kinds.evaluate import EstimateJob, JudgeJob, TestJob
from pukeko.jobs.kinds.spec import JobSpec, Submission
from pukeko.jobs.kinds.study import Study
from pukeko.jobs.task import Result, WorkerTask
from pukeko.metrics.decisions import Costs
from pukeko.resources.datasets import DatasetAnswer, DatasetBrief
from pukeko.resources.evaluations import EvaluationAnswer, EvaluationBrief
from pukeko.resources.models import ModelAnswer, ModelBrief
from pukeko.resources.repository import Repository
from pukeko.store.records import Json, NewResource
from pukeko.table.labels import Label
from pukeko.validation import Body, parse_values


class EvaluateRequest(Labelled):
    dataset: str | None = Field(default=None, description="Test the stored model on these rows.")
    protocol: Protocol | None = Field(
        default=None, description="Or estimate its learner afresh, on its own dataset."
    )
    seed: Seed | None = Field(default=None, description="For `protocol`. Default: the model's.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.dataset is None) == (self.protocol is None):
            raise ValueError("Give either 'dataset' or 'protocol'.")
        return self


class JudgeRequest(Labelled, PredictionColumns):
    dataset: str


class CostRequest(Body):
    costs: Costs | None = Field(
        default=None, description="{actual: {predicted: cost}}. An absent diagonal cell is 0."
    )
    utilities: Costs | None = Field(default=None, description="Or gains, in the same shape.")
    positive: Label | None = Field(default=None, description="The class that thresholds refer to.")


async def evaluate(context: Context, id: str, request: EvaluateRequest) -> EvaluationAnswer:
    return await submit(context, EvaluationAnswer, partial(_prepare, id), request)


def _prepare(id: str, request: EvaluateRequest, repository: Repository) -> Submission:
    model = repository.finished(ModelAnswer, id)
    job: JobSpec
    if request.dataset is not None:
        job = job_to_test(repository, model, request.dataset)
        schema, dataset = repository.model(model.id).schema, repository.dataset(job.dataset)
        job.rows, job.ways = len(dataset), read_test_set(schema, dataset, job.weight).ways
        fields: Json = {"dataset": request.dataset, "protocol": {"method": "test_set"}}
    else:
        job = _job_to_estimate(repository, model, request)
        fields = job.study.fields() | {"protocol": job.study.protocol_fields()}
    fields |= model.model_dump(include={"learner", "size", "fit_seconds"})
    content, sources = (
        EvaluationAnswer.content(model=model.id, **fields),
        [model.id, fields["dataset"]],
    )
    return NewResource("evaluation", content, request.name, request.tags, sources), job


def job_to_test(repository: Repository, model: ModelBrief, dataset_id: str) -> TestJob:
    """The test rows are weighted as the training rows were, if they have that column."""
    names = {column.name for column in repository.finished(DatasetAnswer, dataset_id).columns}
    return TestJob(
        model=model.id,
        dataset=dataset_id,
        positive=model.positive,
        learner=model.learner,
        weight=model.weight if model.weight in names else None,
    )


def _job_to_estimate(
    repository: Repository, model: ModelAnswer, request: EvaluateRequest
) -> EstimateJob:
    settings: Json = settings_of(model) | {"protocol": request.protocol}
    if not repository.store.resources.existing([settings["dataset"]]):
        raise Conflict(
            "dataset_gone",
            f"The dataset that {model.id} learnt from is not on this server. Test the model with "
            "'dataset', or train on another with 'from_model'.",
        )
    settings["roles"] |= request.protocol.row_roles() if request.protocol else {}
    if request.seed is not None:
        settings["seed"] = request.seed
    study = parse_values(Study, settings | {"roles": without_reserved(settings)})
    return EstimateJob(
        study=study, splits=len(study.split(repository, study.prepare_data(repository)))
    )


async def judge(context: Context, request: JudgeRequest) -> EvaluationAnswer:
    return await submit(context, EvaluationAnswer, _prepare_judging, request)


def _prepare_judging(request: JudgeRequest, repository: Repository) -> Submission:
    dataset = repository.finished(DatasetBrief, request.dataset).id
    columns = PredictionColumns(**request.model_dump(include=set(PredictionColumns.model_fields)))
    job = JudgeJob(dataset=dataset, columns=columns)
    job.held_out(repository)
    content = EvaluationAnswer.content(dataset=dataset, protocol={"method": "predictions"})
    return NewResource("evaluation", content, request.name, request.tags, [dataset]), job


def view(id: str, read: Callable[..., Result], *options: object) -> WorkerTask[Result]:
    """Return the task that gives `read(predictions, *options)`."""
    return partial(_view, id, read, options)


def _view(
    id: str, read: Callable[..., Result], options: tuple[object, ...], repository: Repository
) -> Result:
    repository.finished(EvaluationBrief, id)
    return read(repository.held_out(id), *options)


def sliced(id: str, by: str | None, bins: int | None, repository: Repository) -> Slices:
    dataset = repository.finished(EvaluationBrief, id).dataset
    if not repository.store.resources.existing([dataset]):
        raise Conflict(
            "dataset_gone",
            f"Slices need the columns of {dataset}, which has been deleted. Upload the rows "
            "again, and evaluate the model on them.",
        )
    return slices(repository.held_out(id), repository.dataset(dataset), by, bins)


def with_rates(id: str, beta: float, w: float, repository: Repository) -> EvaluationAnswer:
    """Return the evaluation with F and Pd worked out for `beta` and `w`."""
    evaluation = repository.finished(EvaluationAnswer, id)
    summary = reweighed(evaluation.summary(), repository.held_out(id), beta, w)
    rates = {"per_class": summary.per_class, "averages": summary.averages}
    return evaluation.model_copy(update=rates)


def text_report(id: str, beta: float, w: float, repository: Repository) -> str:
    summary = repository.finished(EvaluationAnswer, id).summary()
    return report(summary, repository.held_out(id), beta, w)
