"""Answering in other formats than JSON: as a picture, or as a file."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

from fastapi import Query, Response
from fastapi.responses import JSONResponse

from pukeko.api.service import Service
from pukeko.charts.render import PictureFormat, render_chart, render_drawing
from pukeko.charts.style import Chart
from pukeko.store.repository import Repository

View = TypeVar("View")

DRAWING_SECONDS = 60
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
VEGA_LITE = "application/vnd.vegalite+json"
# An SVG that is opened by itself is a page. Whatever it holds, it may run and load nothing.
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}

ChartFormat = Literal["json", "svg", "png", "vega-lite"]
Format = Annotated[
    ChartFormat, Query(description="`vega-lite` is the chart's spec, with its data.")
]


def also(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that has other formats than JSON."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}


PICTURES = also(*MEDIA_TYPES.values(), VEGA_LITE)


async def pictured(
    service: Service, make: Callable[[], View], draw: Callable[[View], Chart], format: ChartFormat
) -> View | Response:
    """A view as it is, or as its chart."""
    view = await asyncio.to_thread(make)
    if format == "json":
        return view
    return await chart(service, await asyncio.to_thread(draw, view), format)


async def chart(service: Service, spec: Chart, format: str) -> Response:
    if format == "vega-lite":
        return JSONResponse(spec, media_type=VEGA_LITE)
    return await _picture(service, partial(render_chart, spec), format)


async def drawing(service: Service, dot: str, format: str) -> Response:
    return await _picture(service, partial(render_drawing, dot), format)


async def _picture(
    service: Service, render: Callable[[PictureFormat], bytes], format: str
) -> Response:
    task = partial(_render, render, "svg" if format == "svg" else "png")
    data = await service.chore(task, DRAWING_SECONDS)
    return Response(data, headers=_INERT, media_type=MEDIA_TYPES[format])


def _render(
    render: Callable[[PictureFormat], bytes], format: PictureFormat, _: Repository
) -> bytes:
    return render(format)


def as_download(filename: str) -> dict[str, str]:
    """Headers that suggest a file's name, whatever letters the user put in it."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", filename)
    exact = quote(re.sub(r"[/\\]", "_", filename), safe="")
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}"}
