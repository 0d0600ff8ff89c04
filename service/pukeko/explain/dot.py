"""Writing Graphviz source in which users' text stays text."""

import html
import re
from collections.abc import Iterable

from pukeko.errors import printable

# The PNG renderer ships this font and drops labels in one that it lacks.
FONT = "Liberation Sans"
MAX_PANEL_LINES = 120
LONGEST_LINE = 200

_NOT_IN_XML = re.compile(r"[\ufffe\uffff]")


def escaped(text: str) -> str:
    """One line of text, fit for an HTML-like label."""
    return html.escape(_plain_line(text)) or " "


def label(*lines: str) -> str:
    """The value of a `label` attribute, with centred lines.

    A quoted label stays centred where Graphviz measures with another font; an HTML-like one drifts.
    """
    safe = (_plain_line(line).replace("&", "&amp;").replace('"', '\\"') for line in lines)
    return '"' + "\\n".join(safe) + '"'


def _plain_line(text: str) -> str:
    line = _NOT_IN_XML.sub(" ", printable(text))
    if len(line) > LONGEST_LINE:
        line = line[:LONGEST_LINE] + "…"
    # Graphviz expands \N and its like in every kind of label.
    return line.replace("\\", "\\\\")


def digraph(statements: Iterable[str], direction: str = "TB") -> str:
    body = "".join(f"  {statement};\n" for statement in statements)
    return (
        "digraph model {\n"
        f'  graph [rankdir={direction}, bgcolor="white", fontname="{FONT}", pad=0.2];\n'
        f'  node [shape=box, style="rounded,filled", fillcolor="#f4f5f7", color="#9aa3af", '
        f'fontname="{FONT}", fontsize=11];\n'
        f'  edge [color="#6b7280", arrowsize=0.6, fontname="{FONT}", fontsize=10];\n'
        f"{body}}}\n"
    )


def text_panel(text: str) -> str:
    lines = text.replace("\t", " ").splitlines()
    if len(lines) > MAX_PANEL_LINES:
        lines[MAX_PANEL_LINES:] = [f"… and {len(lines) - MAX_PANEL_LINES} more lines"]
    body = "".join(f'{escaped(line)}<br align="left"/>' for line in lines)
    return digraph([f"panel [margin=0.2, label=<{body}>]"])
