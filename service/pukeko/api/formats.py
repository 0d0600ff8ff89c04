"""Answering in other formats than JSON: as a picture, or as a file."""

import asyncio
import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

from fastapi import Query, Response
from fastapi.responses import JSONResponse

from pukeko.app.pictures import picture
from pukeko.app.runtime.context import Context
from pukeko.charts.render import PictureFormat
from pukeko.charts.style import Chart
from pukeko.notices import Notice

View = TypeVar("View")

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
VEGA_LITE = "application/vnd.vegalite+json"
# An SVG that is opened by itself is a page. Whatever it holds, it may run and load nothing.
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}

WARNINGS_HEADER = "Pukeko-Warnings"
MAX_HEADER_BYTES = 3000

ChartFormat = Literal["json", "svg", "png", "vega-lite"]
Format = Annotated[
    ChartFormat, Query(description="`vega-lite` is the chart's spec, with its data.")
]


def also(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that has other formats than JSON."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}


PICTURES = also(*MEDIA_TYPES.values(), VEGA_LITE)


async def shown(
    context: Context, view: View, draw: Callable[[View], Chart], format: ChartFormat
) -> View | Response:
    """Return a view as it is, or as its chart."""
    if format == "json":
        return view
    chart = await asyncio.to_thread(draw, view)
    if format == "vega-lite":
        return JSONResponse(chart, media_type=VEGA_LITE)
    return await picture_response(context, chart, format)


async def picture_response(
    context: Context, source: Chart | str, format: PictureFormat
) -> Response:
    data = await picture(context, source, format)
    return Response(data, headers=_INERT, media_type=MEDIA_TYPES[format])


def warnings_header(notices: tuple[Notice, ...]) -> dict[str, str]:
    """As many as a proxy will let through, as JSON in ASCII."""
    warnings = [notice.model_dump(mode="json") for notice in notices[:20]]
    while len(text := json.dumps(warnings).replace("\x7f", "\\u007f")) > MAX_HEADER_BYTES:
        warnings[-1:] = [] if len(warnings) > 1 else [{"code": notices[0].code, "message": "…"}]
    return {WARNINGS_HEADER: text} if warnings else {}


def as_download(filename: str) -> dict[str, str]:
    """Headers that suggest a file's name, whatever letters the user put in it."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", filename)
    exact = quote(re.sub(r"[/\\]", "_", filename), safe="")
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}"}
