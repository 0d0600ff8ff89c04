"""Routes that make and list evaluations."""

import asyncio
from typing import Annotated, Literal, Self

from fastapi import Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field, model_validator

from pukeko.api.formats import also
from pukeko.api.requests import Labelled, Repeats, Wait, new_router
from pukeko.api.resources import ResourceAnswer, accept, add_catalogue_routes, awaited, long_work
from pukeko.api.routes.models import parse_study, settings_of, without_reserved
from pukeko.api.service import Running
from pukeko.errors import Conflict
from pukeko.evaluation.outside import PredictionColumns
from pukeko.evaluation.protocols import Protocol
from pukeko.evaluation.summary import Baseline, ClassMeasures, Fold, Metrics, Summary, reweighed
from pukeko.evaluation.views.report import report
from pukeko.jobs.kinds.evaluate import EstimateJob, JudgeJob, TestJob
from pukeko.jobs.kinds.spec import JobSpec, Seed, Submission
from pukeko.learners.registry import LearnerJson
from pukeko.notices import Notice
from pukeko.store.records import Content, Json, NewResource, Resource
from pukeko.store.repository import Repository
from pukeko.store.resources import require_succeeded

router = new_router("evaluations")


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


def _described(name: str) -> str | None:
    return Summary.model_fields[name].description


class EvaluationBrief(ResourceAnswer):
    """The results are null, or empty, until it has succeeded."""

    dataset: str = Field(description="Whose rows were tested.")
    model: str | None = None
    learner: LearnerJson | None = None
    protocol: Json | None = Field(default=None, description=_described("protocol"))
    seed: int | None = None
    target: str | None = None
    rows: int | None = Field(default=None, description=_described("rows"))
    classes: list[str] = []
    positive: str | None = None
    metrics: Metrics | None = Field(default=None, description=_described("metrics"))
    warnings: list[Notice] = []


class EvaluationAnswer(EvaluationBrief, title="Evaluation"):
    per_class: dict[str, ClassMeasures] = {}
    averages: dict[str, ClassMeasures] = Field(default={}, description=_described("averages"))
    intervals: dict[str, tuple[float, float]] = Field(
        default={}, description=_described("intervals")
    )
    folds: list[Fold] = Field(default=[], description=_described("folds"))
    baseline: Baseline | None = None


@router.post("/models/{id}/evaluate", **long_work(EvaluationAnswer))
async def evaluate_model(
    service: Running,
    id: str,
    body: EvaluateRequest,
    repeats: Repeats,
    response: Response,
    wait: Wait = 0,
) -> EvaluationAnswer:
    """Test the stored model on another dataset, or estimate its learner by another protocol."""

    def prepare() -> Submission:
        model = service.store.resources.finished("model", id)
        spec: JobSpec
        if body.dataset is not None:
            spec = testing(service.repository, model, body.dataset)
            fields: Json = {"dataset": body.dataset, "protocol": {"method": "test_set"}}
        else:
            spec = _estimation(service.repository, model, body)
            fields = spec.study.fields() | {"protocol": spec.study.protocol_fields()}
        about = {name: model.fields.get(name) for name in ("learner", "size", "fit_seconds")}
        content = Content(fields | about | {"model": model.id})
        sources = [model.id, content.fields["dataset"]]
        return NewResource("evaluation", content, body.name, body.tags, sources), spec

    return EvaluationAnswer.of(await accept(service, prepare, repeats.over(body), wait, response))


def testing(repository: Repository, model: Resource, dataset_id: str) -> TestJob:
    """The test rows are weighed as the training rows were, if they have that column."""
    dataset = repository.dataset(repository.store.resources.finished("dataset", dataset_id).id)
    weight = model.fields.get("weight")
    spec = TestJob(
        model=model.id,
        dataset=dataset_id,
        positive=model.fields["positive"],
        learner=model.fields.get("learner"),
        weight=weight if weight in dataset.positions else None,
    )
    spec.check(repository)
    return spec


def _estimation(repository: Repository, model: Resource, body: EvaluateRequest) -> EstimateJob:
    settings: Json = settings_of(model) | {"protocol": body.protocol}
    if not repository.store.resources.existing([settings["dataset"]]):
        raise Conflict(
            "dataset_gone",
            f"The dataset that {model.id} learnt from is not on this server. Test the model with "
            "'dataset', or train on another with 'from_model'.",
        )
    settings["roles"] |= body.protocol.row_roles() if body.protocol else {}
    if body.seed is not None:
        settings["seed"] = body.seed
    study = parse_study(settings | {"roles": without_reserved(settings)})
    return EstimateJob(
        study=study, splits=len(study.split(repository, study.prepare_data(repository)))
    )


@router.post("/evaluations", **long_work(EvaluationAnswer))
async def judge_predictions(
    service: Running, body: JudgeRequest, repeats: Repeats, response: Response, wait: Wait = 0
) -> EvaluationAnswer:
    """Evaluate predictions that were made elsewhere, and uploaded beside the true answers."""

    def prepare() -> Submission:
        service.store.resources.finished("dataset", body.dataset)
        columns = PredictionColumns(**body.model_dump(include=set(PredictionColumns.model_fields)))
        spec = JudgeJob(dataset=body.dataset, columns=columns)
        spec.held_out(service.repository)
        content = Content({"dataset": body.dataset, "protocol": {"method": "predictions"}})
        return NewResource("evaluation", content, body.name, body.tags, [body.dataset]), spec

    return EvaluationAnswer.of(await accept(service, prepare, repeats.over(body), wait, response))


@router.get("/evaluations/{id}", response_model=EvaluationAnswer, responses=also("text/plain"))
async def get_evaluation(
    service: Running,
    id: str,
    beta: Annotated[
        float, Query(ge=0, le=1000, description="How much more recall counts than precision in F.")
    ] = 1,
    w: Annotated[float, Query(ge=0, le=1, description="The weight of misses in `pd`.")] = 0.5,
    format: Literal["json", "text"] = "json",
    wait: Wait = 0,
) -> EvaluationAnswer | Response:
    """Its measures, with their intervals and the baseline. `format=text` gives a report."""
    evaluation = await awaited(service, "evaluation", id, wait)
    as_stored = evaluation.status != "succeeded" or (beta, w) == (1, 0.5)
    if format == "json" and as_stored:
        return EvaluationAnswer.of(evaluation)
    summary = Summary.model_validate(require_succeeded(evaluation).fields)
    held = await asyncio.to_thread(service.repository.held_out, id)
    if format == "text":
        return PlainTextResponse(await asyncio.to_thread(report, summary, held, beta, w))
    summary = await asyncio.to_thread(reweighed, summary, held, beta, w)
    rates = {"per_class": summary.per_class, "averages": summary.averages}
    return EvaluationAnswer.of(evaluation).model_copy(update=rates)


add_catalogue_routes(router, "evaluation", EvaluationBrief, EvaluationAnswer)
