"""Routes for sweeps."""

from fastapi import Response
from pydantic import Field, JsonValue

from pukeko.api.formats import PICTURES, Format, chart
from pukeko.api.requests import Labelled, Repeats, Wait, new_router
from pukeko.api.resources import ResourceAnswer, accept, add_catalogue_routes, awaited, long_work
from pukeko.api.routes.experiments import DatasetRoles, roles_in
from pukeko.api.service import Running, Service
from pukeko.charts.comparisons import sweep_chart
from pukeko.evaluation.protocols import Protocol, default_protocol
from pukeko.evaluation.sweeps import MAX_VALUES, SweepCurve, SweepPoint
from pukeko.jobs.kinds.spec import Seed, Submission
from pukeko.jobs.kinds.study import Study
from pukeko.jobs.kinds.sweep import SweepJob
from pukeko.learners import AnyLearner
from pukeko.learners.registry import LearnerJson
from pukeko.metrics.measures import HEADLINE
from pukeko.notices import Notice
from pukeko.store.records import Content, Json, NewResource, Resource
from pukeko.store.resources import require_succeeded

router = new_router("experiments")


class SweepRequest(Labelled, DatasetRoles):
    learner: AnyLearner
    parameter: str = Field(description="A name, a path such as `base.min_leaf`, or `rows`.")
    values: list[JsonValue] = Field(
        min_length=1, max_length=MAX_VALUES, description="For `rows`: counts, or shares up to 1."
    )
    metric: str | None = Field(default=None, description="Default: accuracy, or RMSE.")
    protocol: Protocol | None = Field(default=None, description="Default: as for a model.")
    seed: Seed = 1


class SweepBrief(ResourceAnswer):
    dataset: str
    learner: LearnerJson
    parameter: str
    values: list[JsonValue]
    metric: str
    protocol: Json
    seed: int
    best: JsonValue = Field(default=None, description=SweepCurve.model_fields["best"].description)
    warnings: list[Notice] = []


class SweepAnswer(SweepBrief, title="Sweep"):
    points: list[SweepPoint] = []


_QUEUES = long_work(SweepAnswer)
_QUEUES["responses"][201] |= PICTURES[200]


@router.post("/sweeps", response_model=SweepAnswer, **_QUEUES)
async def run_sweep(
    service: Running,
    body: SweepRequest,
    repeats: Repeats,
    response: Response,
    wait: Wait = 0,
    format: Format = "json",
) -> SweepAnswer | Response:
    """Training and test scores against a parameter or the number of rows, to show overfitting.

    `format` applies if the sweep succeeds within `wait`.
    """

    def prepare() -> Submission:
        service.store.resources.finished("dataset", body.dataset)
        study = Study(
            dataset=body.dataset,
            learner=body.learner,
            roles=roles_in(body),
            protocol=body.protocol,
            seed=body.seed,
        )
        prepared = study.prepare_data(service.repository)
        study = study.suited_to(prepared)
        study.protocol = study.protocol or default_protocol(prepared)
        plan = study.split(service.repository, prepared)
        asked = body.model_dump(mode="json", include={"parameter", "values"})
        asked["metric"] = body.metric or HEADLINE[prepared.table.schema.task]
        spec = SweepJob(study=study, splits=len(plan), **asked)
        spec.sweep(plan).check()
        content = Content(study.fields() | asked | {"protocol": study.protocol_fields()})
        return NewResource("sweep", content, body.name, body.tags, [body.dataset]), spec

    sweep = await accept(service, prepare, repeats.over(body), wait, response)
    if format == "json" or sweep.status != "succeeded":
        return SweepAnswer.of(sweep)
    picture = await _picture(service, sweep, format)
    picture.status_code, picture.headers["Location"] = 201, response.headers["Location"]
    return picture


@router.get("/sweeps/{id}", response_model=SweepAnswer, responses=PICTURES)
async def get_sweep(
    service: Running, id: str, wait: Wait = 0, format: Format = "json"
) -> SweepAnswer | Response:
    """With `wait`, the answer is held until the work on it ends."""
    sweep = await awaited(service, "sweep", id, wait)
    return SweepAnswer.of(sweep) if format == "json" else await _picture(service, sweep, format)


async def _picture(service: Service, sweep: Resource, format: str) -> Response:
    curve = SweepCurve.model_validate(require_succeeded(sweep).fields)
    return await chart(service, sweep_chart(curve), format)


add_catalogue_routes(router, "sweep", SweepBrief, SweepAnswer)
