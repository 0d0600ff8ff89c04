"""The route that compares models or evaluations."""

from functools import partial

from pukeko.api.formats import PICTURES, Format, chart_response, json_response
from pukeko.api.routing import Reader, new_router
from pukeko.app import comparing
from pukeko.app.comparing import CompareRequest
from pukeko.evaluation.comparison.compare import Comparison

router = new_router("compare")


@router.post("/compare", response_model=Comparison, responses=PICTURES)
async def compare_results(context: Reader, body: CompareRequest, format: Format = "json") -> object:
    """Rank them, test each pair, and recommend the best, or a simpler one shown to be as good."""
    if format == "json":
        return await json_response(context, partial(comparing.comparison, body))
    return await chart_response(context, partial(comparing.comparison_chart, body), format)
