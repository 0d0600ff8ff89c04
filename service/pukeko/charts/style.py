"""The look that every chart shares, and the few Vega-Lite pieces they are built from.

Users' text goes only into data values and titles, never into a field name or an expression.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel

from pukeko.explain.dot import FONT
from pukeko.metrics.measures import METRICS

Chart = dict[str, Any]

SIDE, WIDTH, BAND = 320, 440, 22
LONGEST_NAME = 60
MAIN, ACCENT, MUTED, INK = "#2b6cb0", "#d9730d", "#9aa3af", "#1f2933"
# Neighbours differ in lightness too, for readers who confuse hues.
PALETTE = [
    *(MAIN, ACCENT, "#2f9e77", "#b5569b", "#6cb8e6"),
    *("#7a5c3a", "#c9b125", "#52606d", "#c53d43", "#8a7fd6"),
]
_PATTERNS = ([1, 0], [7, 3], [2, 2])
DASHED: Chart = {"color": MUTED, "strokeDash": [4, 4], "strokeWidth": 1.2}

# Bars carry their numbers, so narrow panels need no scale.
_TITLE_ONLY: Chart = dict.fromkeys(("labels", "ticks", "grid", "domain"), False) | {
    "orient": "top",
    "titleAnchor": "start",
}

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff\u2028\u2029]")
_OBJECT_KEYS = re.compile(
    r"__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable"
    r"|to(Locale)?String|valueOf"
)
_CONFIG: Chart = {
    "font": f"{FONT}, Helvetica, Arial, sans-serif",
    "aria": False,
    "background": "white",
    "padding": 14,
    "view": {"stroke": None},
    "mark": {"color": MAIN},
    "line": {"strokeWidth": 2},
    "text": {"color": INK},
    "range": {"category": PALETTE},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "subtitleColor": "#52606d",
        "subtitlePadding": 5,
        "offset": 12,
    },
    "axis": {
        "gridColor": "#eceff3",
        "domainColor": "#cbd2d9",
        "tickColor": "#cbd2d9",
        "labelColor": "#52606d",
        "labelFontSize": 11,
        "labelLimit": 240,
        "titleColor": INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
    },
    "axisQuantitative": {"tickCount": 6},
    "legend": {
        "labelFontSize": 11,
        "labelLimit": 300,
        "titleFontWeight": "normal",
        "symbolLimit": 100,
    },
    "concat": {"spacing": 36},
}


def chart(title: str, subtitle: str | Sequence[str], **body: Any) -> Chart:
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "title": {"text": title, "subtitle": subtitle},
        "config": _CONFIG,
        **body,
    }


def panel(*layers: Chart, width: int = SIDE, height: int = SIDE) -> Chart:
    return {"width": width, "height": height, "layer": list(layers)}


def layer(
    mark: str, rows: Iterable[Chart | BaseModel], look: Chart | None = None, **encoding: Any
) -> Chart:
    values = [row.model_dump() if isinstance(row, BaseModel) else row for row in rows]
    return {
        "data": {"values": values},
        "mark": {"type": mark, **(look or {})},
        "encoding": encoding,
    }


def curve(rows: Iterable[Chart | BaseModel], look: Chart | None = None, **encoding: Any) -> Chart:
    """Return a line layer that joins the rows in the order given."""
    return layer("line", rows, look, order={"value": None}, **encoding)


def number(field: str, title: str | None = None, **scale: Any) -> Chart:
    return {"field": field, "type": "quantitative", "title": title, "scale": scale}


def share(field: str, title: str | None = None) -> Chart:
    return number(field, title, domain=[0, 1])


def category(field: str, names: Sequence[str], title: str | None = None) -> Chart:
    """Return a nominal encoding that keeps `names` in the order given."""
    return {"field": field, "type": "nominal", "title": title, "scale": {"domain": list(names)}}


def dashes(field: str, names: Sequence[str]) -> Chart:
    """Return a dash encoding that changes its pattern each time the colours run out."""
    patterns = [_PATTERNS[at // len(PALETTE) % len(_PATTERNS)] for at in range(len(names))]
    return category(field, names) | {"scale": {"domain": list(names), "range": patterns}}


def tooltip(*fields: str) -> list[Chart]:
    return [{"field": field} for field in fields]


def guide(x1: float, y1: float, x2: float, y2: float) -> Chart:
    """Return a dashed reference line, such as for chance or for perfect predictions."""
    ends = [{"x": x1, "y": y1}, {"x": x2, "y": y2}]
    x, y = ({"field": field, "type": "quantitative"} for field in "xy")
    return layer("line", ends, DASHED, x=x, y=y)


def name(text: str) -> str:
    """Return a user's text, cleaned and shortened so that it is safe to draw."""
    line = _NOT_IN_XML.sub(" ", text)
    # Vega looks titles and categories up in plain objects, where `constructor` is already taken.
    if _OBJECT_KEYS.fullmatch(line):
        line += "\u200b"
    return line if len(line) <= LONGEST_NAME else line[:LONGEST_NAME] + "…"


def names(texts: Iterable[str]) -> list[str]:
    """Apply `name` to each text and make the results unique, or they would share one bar."""
    found: dict[str, None] = {}
    for shown in map(name, texts):
        found[f"{shown} ({len(found)})" if shown in found else shown] = None
    return list(found)


def figure(value: float | None, form: str = ".3f") -> str:
    return "undefined" if value is None else format(value, form)


def brief(value: float) -> str:
    """Format to three or four digits, with an exponent only if very large or very small."""
    if 1000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) < 0.1 else f"{value:.4g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def metric_title(metric: str) -> str:
    known = METRICS["classification"] | METRICS["regression"]
    if metric in known:
        return known[metric].title
    return metric.upper() if len(metric) <= 3 else metric.replace("_", " ").capitalize()


def bars(labels: Sequence[str], values: Sequence[float | None], title: str, **scale: Any) -> Chart:
    """Return a panel of horizontal bars, each labelled with its value."""
    shown = names(labels)
    rows = [
        {"name": label, "value": value, "end": max(value, 0), "text": brief(value)}
        for label, value in zip(shown, values, strict=True)
        if value is not None
    ]
    y = category("name", shown) | {"axis": {"ticks": False, "domain": False, "labelPadding": 6}}
    return panel(
        layer(
            "bar",
            rows,
            {"height": {"band": 0.7}},
            x=number("value", title, **scale),
            y=y,
            tooltip=tooltip("name", "value"),
        ),
        layer(
            "text",
            rows,
            {"align": "left", "dx": 4},
            x=number("end", title, **scale),
            y=y,
            text={"field": "text"},
        ),
        height=BAND * max(len(shown), 2),
    )


def side_by_side(panels: Sequence[Chart]) -> Chart:
    """Join panels of `bars` that have the same labels, shown only on the first."""
    for place, each in enumerate(panels):
        each["width"] = 130
        for part in each["layer"]:
            encoding = part["encoding"]
            encoding["x"]["axis"] = _TITLE_ONLY
            encoding["y"] = encoding["y"] | ({"axis": None} if place else {})
    return {"hconcat": list(panels), "spacing": 20}
