"""Rendering charts and drawings, in a helper process."""

from functools import partial

from pukeko.app.runtime.context import Context
from pukeko.charts.render import PictureFormat, render_chart, render_drawing
from pukeko.charts.style import Chart
from pukeko.resources.repository import Repository

DRAWING_SECONDS = 60


async def picture(context: Context, source: Chart | str, format: PictureFormat) -> bytes:
    """Render a Vega-Lite chart, or Graphviz source."""
    return await context.service.offload(partial(_render, source, format), DRAWING_SECONDS)


def _render(source: Chart | str, format: PictureFormat, _: Repository) -> bytes:
    return (
        render_drawing(source, format) if isinstance(source, str) else render_chart(source, format)
    )


def bundle_vega(_: Repository) -> str:
    """Return, for the console, the very Vega that renders these pictures. It takes seconds."""
    import vl_convert

    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
