"""Routes that read an evaluation. Each is worked out from its predictions, with no training."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from pukeko.api.formats import PICTURES, Format, pictured
from pukeko.api.requests import After, Body, Limit, new_router
from pukeko.api.service import Running
from pukeko.charts import evaluations as charts
from pukeko.evaluation.views import curves
from pukeko.evaluation.views.costs import CostView, cost_view
from pukeko.evaluation.views.predictions import PredictionPage, prediction_page
from pukeko.evaluation.views.residuals import Residuals, residuals
from pukeko.metrics.decisions import Costs
from pukeko.table.labels import Label

router = new_router("evaluations", prefix="/v1/evaluations/{id}")

Positive = Annotated[
    str | None, Query(description="The class to set against the rest. Default: the evaluation's.")
]


class CostRequest(Body):
    costs: Costs | None = Field(
        default=None, description="{actual: {predicted: cost}}. An absent diagonal cell is 0."
    )
    utilities: Costs | None = Field(default=None, description="Or gains, in the same shape.")
    positive: Label | None = Field(default=None, description="The class that thresholds refer to.")


@router.get("/confusion", response_model=curves.Confusion, responses=PICTURES)
async def get_confusion(service: Running, id: str, format: Format = "json") -> object:
    """Actual classes are rows, and predicted ones columns."""
    return await pictured(
        service, lambda: curves.confusion(service.held_out(id)), charts.confusion_chart, format
    )


@router.get("/roc", response_model=curves.Roc, responses=PICTURES)
async def get_roc(
    service: Running, id: str, positive: Positive = None, format: Format = "json"
) -> object:
    """A long curve is thinned; its area is exact."""
    return await pictured(
        service, lambda: curves.roc(service.held_out(id), positive), charts.roc_chart, format
    )


@router.get("/lift", response_model=curves.Lift, responses=PICTURES)
async def get_lift(
    service: Running,
    id: str,
    positive: Positive = None,
    bins: Annotated[
        int | None, Query(ge=1, le=1000, description="Equal steps. Default: each distinct score.")
    ] = None,
    format: Format = "json",
) -> object:
    """The positives captured against the rows taken, best scores first."""
    return await pictured(
        service,
        lambda: curves.lift(service.held_out(id), positive, bins),
        charts.lift_chart,
        format,
    )


@router.get("/precision-recall", response_model=curves.PrecisionRecall, responses=PICTURES)
async def get_precision_recall(
    service: Running, id: str, positive: Positive = None, format: Format = "json"
) -> object:
    """Precision against recall, at each threshold."""
    return await pictured(
        service,
        lambda: curves.precision_recall(service.held_out(id), positive),
        charts.precision_recall_chart,
        format,
    )


@router.get("/calibration", response_model=curves.Calibration, responses=PICTURES)
async def get_calibration(
    service: Running,
    id: str,
    positive: Positive = None,
    bins: Annotated[int, Query(ge=1, le=1000)] = 10,
    format: Format = "json",
) -> object:
    """How often the class occurs, against the probability that it was given."""
    return await pictured(
        service,
        lambda: curves.calibration(service.held_out(id), positive, bins),
        charts.calibration_chart,
        format,
    )


@router.get("/residuals", response_model=Residuals, responses=PICTURES)
async def get_residuals(service: Running, id: str, format: Format = "json") -> object:
    """For regression: the errors against the predictions."""
    return await pictured(
        service, lambda: residuals(service.held_out(id)), charts.residuals_chart, format
    )


@router.post("/cost", response_model=CostView, responses=PICTURES)
async def get_cost(
    service: Running, id: str, body: CostRequest, positive: Positive = None, format: Format = "json"
) -> object:
    """What the decisions cost: as made, by least expected cost, and at the best threshold."""

    def view() -> CostView:
        return cost_view(
            service.held_out(id), body.costs, body.utilities, body.positive or positive
        )

    return await pictured(service, view, charts.cost_chart, format)


@router.get("/predictions")
def list_predictions(
    service: Running,
    id: str,
    wrong: Annotated[bool | None, Query(description="Only the errors, or only the rest.")] = None,
    limit: Limit = 100,
    after: After = None,
) -> PredictionPage:
    """Each test row's prediction."""
    return prediction_page(service.held_out(id), limit, int(after or -1), wrong)
