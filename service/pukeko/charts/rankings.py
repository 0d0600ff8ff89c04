"""Charts of an experiment's ranking."""

import math
from collections.abc import Callable
from typing import Literal

from pukeko.charts import style as s
from pukeko.charts.style import Chart
from pukeko.evaluation.comparison.ranking import HEAVIEST_WEIGHT
from pukeko.evaluation.comparison.significance import LEVEL
from pukeko.evaluation.comparison.standings import Ranking

RankingChart = Literal["ranks", "critical_difference", "z", "frontier"]

_LINE = 16
_TITLE_ONLY = {"values": [], "domain": False, "orient": "top", "titleAnchor": "start"}


def ranking_chart(view: Ranking, chart: RankingChart = "ranks") -> Chart:
    if not view.datasets:
        return s.chart("Ranking", "No dataset has all its results yet", **s.bars([], [], "Rank"))
    charts = {
        "ranks": _ranks,
        "critical_difference": _critical_difference,
        "z": _z,
        "frontier": _frontier,
    }
    return charts[chart](view)


def _ranks(view: Ranking) -> Chart:
    labels = [item.name for item in view.items]
    ranks = [
        s.bars(labels, values, f"{count.capitalize()} rank", domain=[0, 1])
        for count in ("success", "time", "memory", "readability")
        for values in [[getattr(item, f"{count}_rank") for item in view.items]]
        if any(value is not None for value in values)
    ]
    mean = s.bars(labels, [i.mean_rank for i in view.items], f"Mean rank by {view.metric}")
    mean["layer"][0]["mark"]["color"] = s.MUTED
    return s.chart(
        f"Ranks over {s.counted(len(view.datasets), 'dataset')}",
        "The blue ranks run from 0, always worst, to 1; a mean rank of 1 is best",
        **s.side_by_side([*ranks, mean]),
    )


def _z(view: Ranking) -> Chart:
    labels = s.names(item.name for item in view.items)
    ends = [
        {
            "name": label,
            "weight": weight,
            "z": item.z + (weight - view.time_weight) * item.time_rank,
        }
        for item, label in zip(view.items, labels, strict=True)
        if item.z is not None and item.time_rank is not None
        for weight in (0, HEAVIEST_WEIGHT)
    ]
    x = s.number("weight", "Time weight β")
    others = {"memory": view.memory_weight, "readability": view.readability_weight}
    more = "".join(f" + {weight:g} × {count}" for count, weight in others.items() if weight)
    lines = s.layer(
        "line",
        ends,
        x=x,
        y=s.number("z", f"Z = {view.accuracy_weight:g} × success + β × time{more}"),
        color=s.category("name", labels),
        strokeDash=s.dashes("name", labels),
        tooltip=s.tooltip("name"),
    )
    return s.chart(
        "Z against the weight of time",
        "The highest line wins; the dashed line is the chosen weight",
        **s.panel(
            lines, s.layer("rule", [{"weight": view.time_weight}], s.DASHED, x=x), width=s.WIDTH
        ),
    )


def _frontier(view: Ranking) -> Chart:
    """Draw a line for each learner and a panel for each count, in the ranking's order."""
    ranked = [item for item in view.items if item.unbeaten is not None]
    labels = s.names(item.name for item in ranked)
    y = s.category("name", labels) | {"axis": None}
    height = s.BAND * max(len(ranked), 2)

    def dots(field: str, title: str, words: Callable[[float], str], scale: str) -> list[Chart]:
        rows = [
            {"name": label, "value": value, "text": words(value)}
            | {"standing": "Unbeaten" if item.unbeaten else "Beaten"}
            for item, label in zip(ranked, labels, strict=True)
            if (value := getattr(item, field)) is not None
        ]
        # The range leaves room for the figure beside the last dot.
        x = s.number("value", title, type=scale, zero=False, nice=False, range=[8, 100])
        x["axis"] = _TITLE_ONLY
        place = {"x": x, "y": y, "color": _by_standing(s.MUTED)}
        layers = (
            s.layer("rule", rows, {"color": "#eceff3"}, x=x, x2={"value": 0}, y=y),
            s.layer("circle", rows, {"size": 80, "opacity": 1}, **place),
            s.layer("text", rows, {"align": "left", "dx": 9}, x=x, y=y, text={"field": "text"}),
        )
        return [s.panel(*layers, width=150, height=height)] if rows else []

    names = {item.learner: label for item, label in zip(ranked, labels, strict=True)}
    verdicts = [
        {"name": label, "standing": "Unbeaten", "text": "Unbeaten"}
        if item.beaten_by is None
        else {"name": label, "standing": "Beaten", "text": f"Beaten by {names[item.beaten_by]}"}
        for item, label in zip(ranked, labels, strict=True)
    ]
    at_left = {"x": {"value": 0}, "y": y, "text": {"field": "text"}}
    panels = [
        *dots("mean", s.metric_title(view.metric), s.brief, "linear"),
        *dots("fit_seconds", "Time of a fit", _duration, "log"),
        *dots("peak_bytes", "Peak memory", lambda size: f"{size / 1e6:,.1f} MB", "log"),
        *dots("parts", "Parts to read", lambda parts: f"{parts:,.0f}", "log"),
        s.panel(
            s.layer("text", verdicts, {"align": "left"}, color=_by_standing(s.INK), **at_left),
            width=60,
            height=height,
        ),
    ]
    for part in panels[0]["layer"]:
        part["encoding"]["y"] = y | {"axis": {"ticks": False, "domain": False, "labelPadding": 6}}
    return s.chart(
        f"Learners that no other beats on every count: "
        f"{sum(bool(item.unbeaten) for item in ranked)} of {len(ranked)}",
        [
            f"Means over {s.counted(len(view.datasets), 'dataset')}. Those of time, memory and "
            "parts are geometric and on logarithmic scales, and less is better",
            "Times and memories within a quarter of each other count as equal",
        ],
        hconcat=panels,
        spacing=12,
        resolve={"scale": {"color": "independent"}},
    )


def _duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def _by_standing(beaten: str) -> Chart:
    colours = {"domain": ["Unbeaten", "Beaten"], "range": [s.MAIN, beaten]}
    return {"field": "standing", "type": "nominal", "scale": colours, "legend": None}


def _critical_difference(view: Ranking) -> Chart:
    """Draw Demšar's diagram: learners along a rank axis, with the better half on the left."""
    placed = [(i.mean_rank, i.name) for i in view.items if i.mean_rank is not None]
    ranked = sorted(placed, key=lambda pair: pair[0])  # Those that tie keep the ranking's order.
    ranks, last = [rank for rank, _ in ranked], max(len(ranked), 2)
    difference, p_value = view.friedman.critical_difference, view.friedman.p_value
    # Nemenyi's is a post-hoc test, so it separates learners only if Friedman's is significant.
    differ = p_value is not None and p_value < LEVEL
    cliques = _cliques(ranks, difference if differ and difference else math.inf)
    ties = [
        {"from": low, "to": high, "depth": 12 + 9 * line}
        for line, (low, high) in enumerate(cliques)
    ]
    half, start = math.ceil(len(ranked) / 2), 24 + 9 * len(ties)
    leaders = [
        {
            "from": rank,
            "to": 1 if place < half else last,
            "depth": start + _LINE * (place if place < half else len(ranked) - 1 - place),
            "text": f"{s.name(name)} ({rank:.2f})",
        }
        for place, (rank, name) in enumerate(ranked)
    ]
    axis = {
        "orient": "top",
        "grid": False,
        "labelOverlap": last > 25,
        "format": "d",
        "values": [*range(1, last + 1)],
    }
    x, to = (
        s.number(field, f"Mean rank by {view.metric}", domain=[1, last], nice=False)
        | {"axis": axis}
        for field in ("from", "to")
    )
    y = {"field": "depth", "type": "quantitative", "scale": None}
    level = {"x": x, "x2": {"field": "to"}, "y": y}
    thin = {"color": s.MUTED}
    verdict = "There are too few results to test"
    if p_value is not None:
        doubt = "" if differ else ", so the differences may be chance"
        verdict = (
            f"Friedman's p = {p_value:.2g}{doubt}; the critical difference is {difference:.2f}"
        )
    return s.chart(
        f"Critical differences over {s.counted(len(view.datasets), 'dataset')}",
        [verdict, "A bar joins learners that these datasets cannot tell apart"],
        **s.panel(
            s.layer("rule", leaders, thin, x=x, y=y, y2={"value": 0}),
            s.layer("rule", leaders, thin, **level),
            s.layer(
                "rule", ties, {"color": s.MAIN, "strokeWidth": 4, "strokeCap": "round"}, **level
            ),
            *(
                s.layer("text", side, {"align": align, "dx": dx}, x=to, y=y, text={"field": "text"})
                for side, align, dx in ((leaders[:half], "right", -6), (leaders[half:], "left", 6))
            ),
            width=s.WIDTH,
            height=start + _LINE * half,
        ),
    )


def _cliques(ranks: list[float], difference: float) -> list[tuple[float, float]]:
    """Return the maximal runs of ascending ranks that lie within the critical difference."""
    cliques, reached = [], 0
    for first, low in enumerate(ranks):
        last = max(place for place, rank in enumerate(ranks) if rank - low <= difference)
        if last > max(first, reached):
            cliques.append((low, ranks[last]))
            reached = last
    return cliques
