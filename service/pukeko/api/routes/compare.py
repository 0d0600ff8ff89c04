"""The route that compares models or evaluations."""

from pukeko.api.formats import PICTURES, Format, shown
from pukeko.api.routing import Reader, new_router
from pukeko.app import comparing
from pukeko.app.comparing import CompareRequest
from pukeko.charts.comparisons import compare_chart
from pukeko.evaluation.comparison.compare import Comparison

router = new_router("compare")


@router.post("/compare", response_model=Comparison, responses=PICTURES)
async def compare_results(context: Reader, body: CompareRequest, format: Format = "json") -> object:
    """Rank them, test each pair, and recommend the best, or a simpler one shown to be as good."""
    view, entries = await comparing.compare_results(context, body)
    return await shown(context, view, lambda v: compare_chart(v, entries, body.positive), format)
