"""Routes that watch a model: an alias's log and outcomes, and drift."""

from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import ConfigDict, Field

from pukeko.api.formats import PICTURES, ChartFormat, Format, shown
from pukeko.api.resources import Waiting, long_work
from pukeko.api.routing import Creator, Reader, Writer, new_router
from pukeko.api.uploads import FILE_CONTENT, json_or_file
from pukeko.app import monitoring
from pukeko.app.monitoring import DriftRequest, Erased, LogDatasetRequest, Stretch
from pukeko.charts.monitoring import drift_chart, monitor_chart
from pukeko.io import ReadOptions
from pukeko.monitoring.outcomes import Matches
from pukeko.monitoring.periods import Monitor, Period
from pukeko.monitoring.report import Report
from pukeko.resources.datasets import DatasetAnswer

router = new_router("monitoring")

_OUTCOMES = {"application/json": {"schema": {"$ref": "#/components/schemas/OutcomesRequest"}}}


class _FileQuery(ReadOptions):
    model_config = ConfigDict(extra="forbid")

    wait: float = Field(default=0, description="No effect: it answers once they are stored.")


class _StretchQuery(Stretch):
    wait: float = Field(default=0, description="No effect.")


class _MonitorQuery(_StretchQuery):
    period: Period | None = Field(default=None, description="Default: days, unless they are many.")
    format: ChartFormat = "json"


class _EraseQuery(_StretchQuery):
    key: list[Annotated[str, Field(min_length=1)]] = Field(
        default=[], description="Only the rows with this value of the alias's key. Repeatable."
    )


@router.post(
    "/aliases/{name}/outcomes",
    openapi_extra={"requestBody": {"required": True, "content": _OUTCOMES | FILE_CONTENT}},
)
async def add_outcomes(
    context: Writer, request: Request, name: str, options: Annotated[_FileQuery, Query()]
) -> Matches:
    """Say what came of logged predictions. Sending one again replaces it.

    A file needs a column `actual`, or the target's, and a column `id`, `key` or the key's own.
    Outcomes that cannot be stored are named, and the others are kept.
    """
    sent = await json_or_file(request, context, b'"outcomes"')
    return await monitoring.add_outcomes(context, name, sent, options)


@router.get("/aliases/{name}/monitor", response_model=Monitor, responses=PICTURES)
async def monitor_alias(
    context: Reader, name: str, query: Annotated[_MonitorQuery, Query()]
) -> Response:
    """Drift and performance on the logged rows: in all, by period and by version."""
    view = await monitoring.monitor_view(context, name, query.span, query.period)
    return await shown(context, view, monitor_chart, query.format)


@router.post("/aliases/{name}/dataset", **long_work(DatasetAnswer))
async def make_log_dataset(
    context: Creator, name: str, answer: Waiting, body: LogDatasetRequest | None = None
) -> DatasetAnswer:
    """The logged rows as a dataset, oldest first, with the outcomes under the target's name."""
    return await answer(await monitoring.make_dataset(context, name, body or LogDatasetRequest()))


@router.delete("/aliases/{name}/log")
async def erase_log(context: Writer, name: str, query: Annotated[_EraseQuery, Query()]) -> Erased:
    """Erase logged predictions with their rows and outcomes: all, or by key, or by time."""
    return await monitoring.erase(context, name, query.span, query.key)


@router.post("/models/{id}/drift", response_model=Report, responses=PICTURES)
async def get_drift(
    context: Reader, id: str, body: DriftRequest, format: Format = "json"
) -> Response:
    """How a dataset differs from the model's training. If it has the target, `measured` too."""
    return await shown(context, partial(monitoring.drift, id, body), drift_chart, format)
