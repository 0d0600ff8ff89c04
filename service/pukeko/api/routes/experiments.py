"""Routes for experiments."""

from functools import partial
from typing import Annotated, Literal

from fastapi import Query

from pukeko.api.formats import (
    MEDIA_TYPES,
    VEGA_LITE,
    ChartFormat,
    also,
    json_response,
    shown,
    text_response,
)
from pukeko.api.requests import After, Limit
from pukeko.api.resources import Waiting, add_catalogue_routes, add_get_route, long_work
from pukeko.api.routing import Creator, Reader, new_router
from pukeko.app import experiments, rankings, views
from pukeko.app.experiments import ExperimentRequest
from pukeko.app.rankings import CellAnswer
from pukeko.charts.rankings import RankingChart, ranking_chart
from pukeko.evaluation.comparison import ranking
from pukeko.evaluation.comparison.ranking_tables import ranking_csv, ranking_markdown
from pukeko.evaluation.comparison.scales import Scale
from pukeko.evaluation.comparison.standings import Ranking
from pukeko.resources.base import Items
from pukeko.resources.experiments import ExperimentAnswer
from pukeko.store.records import Status, Window

router = new_router("experiments")

Weight = Annotated[float, Query(ge=0, le=ranking.HEAVIEST_WEIGHT)]


@router.post("/experiments", **long_work(ExperimentAnswer))
async def run_experiment(
    context: Creator, body: ExperimentRequest, answer: Waiting
) -> ExperimentAnswer:
    """Evaluate every learner on every dataset, on paired folds."""
    return await answer(await experiments.run(context, body))


@router.get("/experiments/{id}/cells", response_model=Items[CellAnswer])
async def list_cells(
    context: Reader,
    id: str,
    status: Status | None = None,
    limit: Limit = 1000,
    after: After = None,
) -> object:
    """By dataset and then by learner, while it runs too."""
    window = Window(limit, int(after or 0))
    return await json_response(context, partial(rankings.list_cells, id, status, window))


@router.get(
    "/experiments/{id}/ranking",
    response_model=Ranking,
    responses=also(*MEDIA_TYPES.values(), VEGA_LITE, "text/csv", "text/markdown"),
)
async def rank_learners(
    context: Reader,
    id: str,
    metric: Annotated[
        str | None,
        Query(
            description="Any metric, or `overall`: the mean of TPR, TNR, accuracy and F1, and R² "
            "for a number. Default: success is the mean of those four's own."
        ),
    ] = None,
    scale: Annotated[
        Scale,
        Query(description="What a rank counts: only being best or worst, or every place."),
    ] = "extremes",
    accuracy_weight: Weight = 1,
    time_weight: Weight = 0,
    memory_weight: Weight = 0,
    readability_weight: Weight = 0,
    baseline: Annotated[int, Query(description="The learner that wins are counted against.")] = 0,
    chart: RankingChart = "ranks",
    format: Literal[ChartFormat, "csv", "markdown"] = "json",
) -> object:
    """The learners across the datasets whose cells have all ended."""
    weights = ranking.Weights(accuracy_weight, time_weight, memory_weight, readability_weight)
    view = partial(rankings.rank, id, metric, weights, baseline, scale)
    if format == "csv" or format == "markdown":
        table = ranking_csv if format == "csv" else ranking_markdown
        return await text_response(context, views.then(view, table), f"text/{format}")
    return await shown(context, view, partial(ranking_chart, chart=chart), format)


add_get_route(router, ExperimentAnswer)
add_catalogue_routes(router, ExperimentAnswer, ExperimentAnswer)
