"""Routes for experiments."""

import asyncio
import json
from collections import Counter
from typing import Annotated, Literal, Self

from fastapi import Query, Response
from pydantic import Field, model_validator

from pukeko.api.formats import MEDIA_TYPES, VEGA_LITE, ChartFormat, also, pictured
from pukeko.api.problems import Problem
from pukeko.api.requests import After, Labelled, Limit, Repeats, Wait, new_router
from pukeko.api.resources import (
    Answer,
    Items,
    ResourceAnswer,
    accept,
    add_catalogue_routes,
    add_get_route,
    long_work,
)
from pukeko.api.service import Running, Service
from pukeko.charts.rankings import RankingChart, ranking_chart
from pukeko.evaluation.comparison import ranking
from pukeko.evaluation.comparison.ranking_tables import ranking_csv, ranking_markdown
from pukeko.evaluation.protocols import Protocol
from pukeko.evaluation.summary import Metrics, Summary
from pukeko.jobs.kinds.experiment import prepare_experiment
from pukeko.jobs.kinds.spec import Seed, Submission
from pukeko.learners import AnyLearner
from pukeko.learners.registry import LearnerJson
from pukeko.notices import Notice
from pukeko.store.records import Json, Resource, Status
from pukeko.table.prepared import Roles

router = new_router("experiments")

MAX_CELLS = 2000
Weight = Annotated[float, Query(ge=0, le=ranking.HEAVIEST_WEIGHT)]


class DatasetRoles(Roles):
    dataset: str


class ExperimentRequest(Labelled):
    datasets: list[str | DatasetRoles] = Field(
        min_length=1, description="Each an id, or an object that also says which column is what."
    )
    learners: list[AnyLearner] = Field(min_length=1, max_length=100)
    protocol: Protocol | None = Field(default=None, description="Default: as for a model.")
    seed: Seed = 1
    group: str | None = Field(default=None, description="For each dataset that names none.")
    time: Literal[True] | str | None = Field(
        default=None, description="For each dataset that names none."
    )

    @model_validator(mode="after")
    def _few_enough_cells(self) -> Self:
        if len(self.datasets) * len(self.learners) > MAX_CELLS:
            raise ValueError(f"An experiment has at most {MAX_CELLS:,} cells. Make several.")
        return self


class ExperimentAnswer(ResourceAnswer, title="Experiment"):
    datasets: list[DatasetRoles]
    learners: list[LearnerJson]
    protocol: Json | None
    seed: int
    warnings: list[Notice]


class CellAnswer(Answer, title="Cell"):
    dataset: str
    dataset_index: int = Field(description="Its place in the experiment's datasets.")
    learner: int = Field(description="Its place in the experiment's learners.")
    status: Status
    evaluation: str | None = Field(description="Once it has succeeded.")
    metrics: Metrics | None
    fit_seconds: float | None = Field(description="The median over the splits.")
    error: Problem | None

    @classmethod
    def of(cls, cell: Resource) -> Self:
        fields = cell.fields
        return cls(
            dataset=fields["dataset"],
            dataset_index=fields["dataset_index"],
            learner=fields["learner_index"],
            status=cell.status,
            evaluation=cell.id if cell.status == "succeeded" else None,
            metrics=fields.get("metrics"),
            fit_seconds=fields.get("fit_seconds"),
            error=Problem.recorded(cell.error) if cell.error else None,
        )


@router.post("/experiments", **long_work(ExperimentAnswer))
async def run_experiment(
    service: Running, body: ExperimentRequest, repeats: Repeats, response: Response, wait: Wait = 0
) -> ExperimentAnswer:
    """Evaluate every learner on every dataset, on paired folds."""

    def prepare() -> Submission:
        entries = (DatasetRoles(dataset=e) if isinstance(e, str) else e for e in body.datasets)
        datasets = [(entry.dataset, roles_in(entry, body.group, body.time)) for entry in entries]
        labels = {"name": body.name, "tags": body.tags}
        return prepare_experiment(
            service.repository, datasets, body.learners, body.protocol, body.seed, labels
        )

    return ExperimentAnswer.of(await accept(service, prepare, repeats.over(body), wait, response))


def roles_in(body: Roles, group: str | None = None, time: bool | str | None = None) -> Roles:
    roles = body.model_dump(include=set(Roles.model_fields))
    return Roles.model_validate(roles | {"group": body.group or group, "time": body.time or time})


@router.get("/experiments/{id}/cells")
def list_cells(
    service: Running,
    id: str,
    status: Status | None = None,
    limit: Limit = 1000,
    after: After = None,
) -> Items[CellAnswer]:
    """By dataset and then by learner, while it runs too."""
    experiment = service.store.resources.get("experiment", id)
    cells = service.store.resources.parts(experiment.id)
    wanted = [at for at in range(int(after or 0), len(cells)) if status in (None, cells[at].status)]
    return Items[CellAnswer](
        items=[CellAnswer.of(cells[at]) for at in wanted[:limit]],
        next=str(wanted[limit]) if len(wanted) > limit else None,
    )


@router.get(
    "/experiments/{id}/ranking",
    response_model=ranking.Ranking,
    responses=also(*MEDIA_TYPES.values(), VEGA_LITE, "text/csv", "text/markdown"),
)
async def rank_learners(
    service: Running,
    id: str,
    metric: Annotated[
        str | None,
        Query(description="Default: success is the mean over TPR, TNR, accuracy and F1."),
    ] = None,
    accuracy_weight: Weight = 1,
    time_weight: Weight = 0,
    baseline: Annotated[int, Query(description="The learner that wins are counted against.")] = 0,
    chart: RankingChart = "ranks",
    format: Literal[ChartFormat, "csv", "markdown"] = "json",
) -> object:
    """The learners across the datasets whose cells have all ended."""

    def view() -> ranking.Ranking:
        return ranking.rank(*_results(service, id), metric, accuracy_weight, time_weight, baseline)

    if format == "csv" or format == "markdown":
        table = ranking_csv if format == "csv" else ranking_markdown
        return Response(table(await asyncio.to_thread(view)), media_type=f"text/{format}")
    return await pictured(service, view, lambda ranked: ranking_chart(ranked, chart), format)


def _results(service: Service, id: str) -> tuple[list[ranking.Cell], list[str], list[str]]:
    resources = service.store.resources
    fields = resources.get("experiment", id).fields
    cells = [
        ranking.Cell(
            cell.fields["dataset_index"],
            cell.fields["learner_index"],
            Summary.model_validate(cell.fields) if cell.status == "succeeded" else None,
            cell.fields.get("fit_seconds"),
        )
        for cell in resources.parts(id, whole=True)
        if cell.status in ("succeeded", "failed")
    ]
    return cells, fields["dataset_names"], learner_names(fields["learners"])


def learner_names(learners: list[Json]) -> list[str]:
    """Each algorithm, followed by the parameters that tell it from its namesakes."""
    names = []
    for learner in learners:
        namesakes = [other for other in learners if other["algorithm"] == learner["algorithm"]]
        telling = [
            f"{name}={_brief(value)}"
            for name, value in learner.items()
            if any(other.get(name) != value for other in namesakes)
        ]
        names.append(" ".join([learner["algorithm"], *telling]))
    counts = Counter(names)
    return [f"{name} #{at}" if counts[name] > 1 else name for at, name in enumerate(names)]


def _brief(value: object) -> str:
    if isinstance(value, list):
        return "[" + ",".join(map(_brief, value)) + "]"
    if isinstance(value, dict) and "algorithm" in value:
        return str(value["algorithm"])
    return value if isinstance(value, str) else json.dumps(value)


add_get_route(router, "experiment", ExperimentAnswer)
add_catalogue_routes(router, "experiment", ExperimentAnswer, ExperimentAnswer)
