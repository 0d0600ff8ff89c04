"""Render pictures locally: charts with vl-convert, and drawings with Graphviz."""

import io
import math
import re
import threading
from typing import Any, Literal

PictureFormat = Literal["svg", "png"]

PNG_SCALE = 2.0
MAX_PIXELS = 16_000_000
LONGEST_SIDE = 12_000

_PIXELS_PER_UNIT = {"pt": 4 / 3, "": 1.0}
_SIZE = re.compile(r'<svg[^>]*?\swidth="([\d.]+)(pt|)"\s+height="([\d.]+)')
# Graphviz keeps its state in globals.
_graphviz = threading.Lock()


def render_chart(spec: dict[str, Any], format: PictureFormat) -> bytes:
    """Render a Vega-Lite spec. Its data must be inline, since it may not load any URL."""
    import vl_convert

    return _encoded(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]), format)


def render_drawing(dot: str, format: PictureFormat) -> bytes:
    import pygraphviz

    with _graphviz:
        svg: bytes = pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot")
    return _encoded(svg.decode(), format)


def _encoded(svg: str, format: PictureFormat) -> bytes:
    import vl_convert
    from PIL import Image

    if format == "svg":
        return svg.encode()
    # vl-convert hardly compresses: saved again, the same pixels take a third of the bytes.
    packed = io.BytesIO()
    Image.open(io.BytesIO(vl_convert.svg_to_png(svg, scale=_scale(svg)))).save(packed, "png")
    return packed.getvalue()


def _scale(svg: str) -> float:
    """Return the PNG scale: `PNG_SCALE`, or less if the picture would exceed the size limits."""
    width, unit, height = _SIZE.findall(svg)[0]
    across, down = (float(side) * _PIXELS_PER_UNIT[unit] + 1 for side in (width, height))
    return min(PNG_SCALE, math.sqrt(MAX_PIXELS / (across * down)), LONGEST_SIDE / max(across, down))
