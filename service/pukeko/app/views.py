"""Working out a view in a helper process, and writing it there as JSON, text, a chart or a picture.

A view is given as the task that reads it.
"""

import json
import pickle
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from pydantic_core import to_json

from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import Payload, Sealed
from pukeko.charts.render import PictureFormat, render_chart, render_drawing
from pukeko.charts.style import Chart
from pukeko.jobs.task import Result, WorkerTask
from pukeko.resources.repository import Repository

View = TypeVar("View")

DRAWING_SECONDS = 60


def then(read: WorkerTask[View], step: Callable[[View], Result]) -> WorkerTask[Result]:
    return partial(_then, read, step)


def _then(read: WorkerTask[View], step: Callable[[View], Result], repository: Repository) -> Result:
    return step(read(repository))


async def as_json(context: Context, read: WorkerTask[object]) -> Payload:
    return (await context.produce(then(read, _json)))[0]


async def as_text(context: Context, read: WorkerTask[str]) -> Payload:
    return (await context.produce(then(read, _text)))[0]


async def as_vega_lite(context: Context, draw: WorkerTask[Chart]) -> Payload:
    return await as_text(context, then(draw, partial(json.dumps, separators=(",", ":"))))


async def as_picture(
    context: Context, draw: WorkerTask[Chart | str], format: PictureFormat
) -> bytes:
    """Render a Vega-Lite chart, or Graphviz source. Rendering has a shorter limit of its own."""
    source = Sealed(await context.offload(then(draw, pickle.dumps)))
    return await context.offload(_render, source, format, seconds=DRAWING_SECONDS)


def _json(view: object) -> tuple[list[bytes], None]:
    return [to_json(view, inf_nan_mode="null")], None


def _text(view: str) -> tuple[list[bytes], None]:
    return [view.encode()], None


def _render(source: Chart | str, format: PictureFormat, _: Repository) -> bytes:
    return (
        render_drawing(source, format) if isinstance(source, str) else render_chart(source, format)
    )


def bundle_vega(_: Repository) -> str:
    """Return, for the console, the very Vega that renders these pictures. It takes seconds."""
    import vl_convert

    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
