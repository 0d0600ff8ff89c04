"""Answering in other formats than JSON: as a picture, or as a file."""

import json
import os
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import IO, Annotated, Any, Literal, TypeVar
from urllib.parse import quote

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from pukeko.app import views
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import Payload
from pukeko.charts.render import PictureFormat
from pukeko.charts.style import Chart
from pukeko.jobs.task import WorkerTask
from pukeko.notices import Notice

View = TypeVar("View")

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
VEGA_LITE = "application/vnd.vegalite+json"
# An SVG that is opened by itself is a page. Whatever it holds, it may run and load nothing.
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}

WARNINGS_HEADER = "Pukeko-Warnings"
MAX_HEADER_BYTES = 3000
PIECE_BYTES = 2**18

ChartFormat = Literal["json", "svg", "png", "vega-lite"]
Format = Annotated[
    ChartFormat, Query(description="`vega-lite` is the chart's spec, with its data.")
]


def also(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that has other formats than JSON."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}


PICTURES = also(*MEDIA_TYPES.values(), VEGA_LITE)


def response_of(
    body: Payload | AsyncIterator[Payload],
    media_type: str = "application/json",
    headers: Mapping[str, str] | None = None,
) -> Response:
    if isinstance(body, bytes):
        return Response(body, headers=headers, media_type=media_type)
    if isinstance(body, AsyncIterator):
        return StreamingResponse(_parts(body), headers=headers, media_type=media_type)
    headers = {"Content-Length": str(os.fstat(body.fileno()).st_size), **(headers or {})}
    return StreamingResponse(_pieces(body), headers=headers, media_type=media_type)


async def _parts(parts: AsyncIterator[Payload]) -> AsyncIterator[bytes]:
    async for part in parts:
        for piece in [part] if isinstance(part, bytes) else _pieces(part):
            yield piece


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while piece := file.read(PIECE_BYTES):
            yield piece


async def json_response(context: Context, read: WorkerTask[object]) -> Response:
    return response_of(await views.as_json(context, read))


async def text_response(
    context: Context, read: WorkerTask[str], media_type: str = "text/plain"
) -> Response:
    return response_of(await views.as_text(context, read), media_type)


async def shown(
    context: Context, read: WorkerTask[View], draw: Callable[[View], Chart], format: ChartFormat
) -> Response:
    """Answer with a view as it is, or as its chart."""
    if format == "json":
        return await json_response(context, read)
    return await chart_response(context, views.then(read, draw), format)


async def chart_response(
    context: Context, draw: WorkerTask[Chart], format: Literal[PictureFormat, "vega-lite"]
) -> Response:
    if format == "vega-lite":
        return response_of(await views.as_vega_lite(context, draw), VEGA_LITE)
    return await picture_response(context, draw, format)


async def picture_response(
    context: Context, draw: WorkerTask[Chart | str], format: PictureFormat
) -> Response:
    return response_of(await views.as_picture(context, draw, format), MEDIA_TYPES[format], _INERT)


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
