"""Routes that read an evaluation. Each is worked out from its predictions, with no training."""

from functools import partial
from typing import Annotated

from fastapi import Query

from pukeko.api.formats import PICTURES, Format, json_response, shown
from pukeko.api.requests import After, Limit
from pukeko.api.routing import Reader, new_router
from pukeko.app import evaluations
from pukeko.app.evaluations import CostRequest
from pukeko.charts import evaluations as charts
from pukeko.charts.slices import slices_chart
from pukeko.evaluation.views import curves
from pukeko.evaluation.views.cell import Cell, cell
from pukeko.evaluation.views.costs import CostView, cost_view
from pukeko.evaluation.views.predictions import PredictionPage, prediction_page
from pukeko.evaluation.views.residuals import Residuals, residuals
from pukeko.evaluation.views.slices import Slices

router = new_router("evaluations", prefix="/v1/evaluations/{id}")

Positive = Annotated[
    str | None, Query(description="The class to set against the rest. Default: the evaluation's.")
]


@router.get("/confusion", response_model=curves.Confusion, responses=PICTURES)
async def get_confusion(context: Reader, id: str, format: Format = "json") -> object:
    """Actual classes are rows, and predicted ones columns."""
    view = evaluations.view(id, curves.confusion)
    return await shown(context, view, charts.confusion_chart, format)


@router.get("/cell", response_model=Cell)
async def get_cell(
    context: Reader, id: str, actual: str, predicted: str, limit: Limit = 100, after: After = None
) -> object:
    """The rows behind one cell of the confusion matrix, each once, with what it counts as."""
    page = evaluations.view(id, cell, actual, predicted, limit, int(after or -1))
    return await json_response(context, page)


@router.get("/roc", response_model=curves.Roc, responses=PICTURES)
async def get_roc(
    context: Reader, id: str, positive: Positive = None, format: Format = "json"
) -> object:
    """A long curve is thinned; its area is exact."""
    view = evaluations.view(id, curves.roc, positive)
    return await shown(context, view, charts.roc_chart, format)


@router.get("/lift", response_model=curves.Lift, responses=PICTURES)
async def get_lift(
    context: Reader,
    id: str,
    positive: Positive = None,
    bins: Annotated[
        int | None, Query(ge=1, le=1000, description="Equal steps. Default: each distinct score.")
    ] = None,
    format: Format = "json",
) -> object:
    """The positives captured against the rows taken, best scores first."""
    view = evaluations.view(id, curves.lift, positive, bins)
    return await shown(context, view, charts.lift_chart, format)


@router.get("/precision-recall", response_model=curves.PrecisionRecall, responses=PICTURES)
async def get_precision_recall(
    context: Reader, id: str, positive: Positive = None, format: Format = "json"
) -> object:
    """Precision against recall, at each threshold."""
    view = evaluations.view(id, curves.precision_recall, positive)
    return await shown(context, view, charts.precision_recall_chart, format)


@router.get("/calibration", response_model=curves.Calibration, responses=PICTURES)
async def get_calibration(
    context: Reader,
    id: str,
    positive: Positive = None,
    bins: Annotated[int, Query(ge=1, le=1000)] = 10,
    format: Format = "json",
) -> object:
    """How often the class occurs, against the probability that it was given."""
    view = evaluations.view(id, curves.calibration, positive, bins)
    return await shown(context, view, charts.calibration_chart, format)


@router.get("/residuals", response_model=Residuals, responses=PICTURES)
async def get_residuals(context: Reader, id: str, format: Format = "json") -> object:
    """For regression: the errors against the predictions."""
    view = evaluations.view(id, residuals)
    return await shown(context, view, charts.residuals_chart, format)


@router.get("/slices", response_model=Slices, responses=PICTURES)
async def get_slices(
    context: Reader,
    id: str,
    by: Annotated[str | None, Query(description="Any column of the evaluation's dataset.")] = None,
    bins: Annotated[
        int | None,
        Query(ge=2, le=100, description="Bands for numbers and dates. Default: 4 to 10, by rows."),
    ] = None,
    format: Format = "json",
) -> object:
    """The metrics for each value or band of a column. With no `by`, where the model does worse."""
    return await shown(context, partial(evaluations.sliced, id, by, bins), slices_chart, format)


@router.post("/cost", response_model=CostView, responses=PICTURES)
async def get_cost(
    context: Reader, id: str, body: CostRequest, positive: Positive = None, format: Format = "json"
) -> object:
    """What the decisions cost: as made, by least expected cost, and at the best threshold."""
    view = evaluations.view(id, cost_view, body.costs, body.utilities, body.positive or positive)
    return await shown(context, view, charts.cost_chart, format)


@router.get("/predictions", response_model=PredictionPage)
async def list_predictions(
    context: Reader,
    id: str,
    wrong: Annotated[bool | None, Query(description="Only the errors, or only the rest.")] = None,
    limit: Limit = 100,
    after: After = None,
) -> object:
    """Each test row's prediction."""
    page = evaluations.view(id, prediction_page, limit, int(after or -1), wrong)
    return await json_response(context, page)
