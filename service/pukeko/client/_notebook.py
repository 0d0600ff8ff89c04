"""HTML for a notebook. Whatever came from a user is escaped here."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_ROWS = 60


def card(title: str, notes: Iterable[str], pieces: Iterable[str]) -> str:
    lines = "".join(f"<p>⚠ {escape(note)}</p>" for note in notes)
    style = "display: flex; flex-wrap: wrap; gap: 2em; align-items: flex-start"
    return f'<p><b>{escape(title)}</b></p>{lines}<div style="{style}">{"".join(pieces)}</div>'


def table(frame: DataFrame) -> str:
    html = frame.to_html(max_rows=MAX_ROWS, na_rep="", float_format="{:.4g}".format, border=0)
    return f"<div>{html}</div>"


def picture(svg: str | None, description: str) -> str:
    """Embed an SVG as an <img>, so that no script can run and no style leaks into the page."""
    if svg is None:
        return ""
    source = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    return f'<img src="{source}" alt="{escape(description)}" style="max-width: 100%">'
