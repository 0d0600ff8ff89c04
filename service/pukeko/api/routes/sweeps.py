"""Routes for sweeps."""

from functools import partial

from pukeko.api.formats import PICTURES, Format, shown
from pukeko.api.requests import Wait
from pukeko.api.resources import Waiting, add_catalogue_routes, location, long_work
from pukeko.api.routing import Creator, Reader, new_router
from pukeko.app import catalogue, sweeps
from pukeko.app.sweeps import SweepRequest
from pukeko.charts.comparisons import sweep_chart
from pukeko.resources.experiments import SweepAnswer, SweepBrief

router = new_router("experiments")


_QUEUES = long_work(SweepAnswer)
_QUEUES["responses"][201] |= PICTURES[200]


@router.post("/sweeps", response_model=SweepAnswer, **_QUEUES)
async def run_sweep(
    context: Creator, body: SweepRequest, answer: Waiting, format: Format = "json"
) -> object:
    """Training and test scores against a parameter or the number of rows, to show overfitting.

    `format` applies if the sweep succeeds within `wait`.
    """
    sweep = await answer(await sweeps.run(context, body))
    if format == "json" or sweep.status != "succeeded":
        return sweep
    picture = await shown(context, partial(sweeps.curve, sweep.id), sweep_chart, format)
    picture.status_code, picture.headers["Location"] = 201, location(sweep)
    return picture


@router.get("/sweeps/{id}", response_model=SweepAnswer, responses=PICTURES)
async def get_sweep(context: Reader, id: str, wait: Wait = 0, format: Format = "json") -> object:
    """With `wait`, the answer is held until the work on it ends."""
    sweep = await catalogue.get(context, SweepAnswer, id, wait)
    if format == "json":
        return sweep
    return await shown(context, partial(sweeps.curve, id), sweep_chart, format)


add_catalogue_routes(router, SweepBrief, SweepAnswer)
