"""Charts of model comparisons and parameter sweeps."""

import json
from collections.abc import Sequence

from pukeko.charts import style as s
from pukeko.charts.evaluations import CAPTURED, FPR, SAMPLED, TPR
from pukeko.charts.style import Chart
from pukeko.evaluation.comparison.compare import Comparison
from pukeko.evaluation.comparison.entries import Entry
from pukeko.evaluation.sweeps import ROWS, SweepCurve
from pukeko.evaluation.views.curves import lift, roc

POINTS_IN_ALL_CURVES = 1200
LOGARITHMIC_FROM = 30


def compare_chart(view: Comparison, entries: Sequence[Entry], positive: str | None = None) -> Chart:
    """Chart scores, fit times and sizes, with ROC and lift if there is a positive class."""
    by_id = {entry.id: entry for entry in entries}
    ranked = [by_id[standing.id] for standing in view.ranking]
    named = dict(zip(by_id, _labels(entries), strict=True))
    labels = [named[entry.id] for entry in ranked]
    colour = s.category("name", labels)
    figures: dict[str, list[float | None]] = {
        s.metric_title(view.metric): [standing.score for standing in view.ranking],
        "Seconds to fit": [entry.fit_seconds for entry in ranked],
        "Kilobytes": [e.size["bytes"] / 1000 if "bytes" in e.size else None for e in ranked],
        "Parts to read": [entry.parts if entry.size else None for entry in ranked],
    }
    panels = [
        s.bars(labels, values, title)
        for title, values in figures.items()
        if any(value is not None for value in values)
    ]
    for bars in panels:
        bars["layer"][0]["encoding"]["color"] = colour | {"legend": None}
    rows = [s.side_by_side(panels)]
    subtitle = [f"Recommended: {labels[ranked.index(by_id[view.recommended.id])]}"]
    if view.recommended.beats_baseline is False:
        subtitle.append("None is clearly better than always giving one answer")
    if (positive := ranked[0].held.positive if positive is None else positive) is not None:
        rows.append({"hconcat": _overlaid(ranked, labels, positive)})
        subtitle.append(f"The curves are for {s.name(positive)}; the dashed lines are chance")
    return s.chart("Comparison", subtitle, vconcat=rows)


def _labels(entries: Sequence[Entry]) -> list[str]:
    """Return a label for each entry, numbering namesakes in the order they were given."""
    short = [entry.title or entry.algorithm or entry.id for entry in entries]
    return s.names(
        name if short.count(name) == 1 else f"{name} ({short[: at + 1].count(name)})"
        for at, name in enumerate(short)
    )


def _overlaid(entries: Sequence[Entry], labels: list[str], positive: str) -> list[Chart]:
    rocs, lifts, most = [], [], POINTS_IN_ALL_CURVES // len(entries)
    for entry, label in zip(entries, labels, strict=True):
        points = roc(entry.held, positive, most=most).points
        rocs += [{"name": label, "fpr": point.fpr, "tpr": point.tpr} for point in points]
        gains = lift(entry.held, positive, most=most).points
        lifts += [{"name": label, "sampled": p.sampled, "captured": p.captured} for p in gains]
    # The bars above are the legend.
    legend = {"legend": None}
    look: Chart = {
        "color": s.category("name", labels) | legend,
        "strokeDash": s.dashes("name", labels) | legend,
        "tooltip": s.tooltip("name"),
    }
    return [
        s.panel(s.curve(rocs, x=FPR, y=TPR, **look), s.guide(0, 0, 1, 1)),
        s.panel(s.curve(lifts, x=SAMPLED, y=CAPTURED, **look), s.guide(0, 0, 1, 1)),
    ]


def sweep_chart(view: SweepCurve) -> Chart:
    places, x = _sweep_axis(view)
    scores = [
        {"place": place, "score": score, "rows": rows}
        for place, point in zip(places, view.points, strict=True)
        for rows, score in (("Training", point.train), ("Test", point.test))
    ]
    bands = [
        {"place": place, "score": point.interval[0], "high": point.interval[1]}
        for place, point in zip(places, view.points, strict=True)
        if point.interval
    ]
    y = s.number("score", s.metric_title(view.metric), zero=False)
    spread = "area" if x["type"] == "quantitative" and len(bands) > 1 else "rule"
    look = {"color": s.MAIN, "opacity": 0.15, "strokeWidth": 8}
    return s.chart(
        f"{s.metric_title(view.metric)} against {s.name(view.parameter)}",
        "A gap between training and test is overfitting; the band is the test's 95% interval",
        **s.panel(
            s.layer(spread, bands, look, x=x, y=y, y2={"field": "high"}),
            s.layer(
                "line",
                scores,
                {"point": True},
                x=x,
                y=y,
                color=s.category("rows", ["Test", "Training"]),
                tooltip=s.tooltip("place", "rows", "score"),
            ),
            width=s.WIDTH,
        ),
    )


def _sweep_axis(view: SweepCurve) -> tuple[Sequence[float | str], Chart]:
    values = [
        point.training_rows if view.parameter == ROWS else point.value for point in view.points
    ]
    title = "Training rows" if view.parameter == ROWS else s.name(view.parameter)
    numbers = [v for v in values if isinstance(v, int | float) and not isinstance(v, bool)]
    if len(numbers) < len(values):
        labels = s.names(value if isinstance(value, str) else json.dumps(value) for value in values)
        slant = -30 if 7 * sum(map(len, labels)) > 0.8 * s.WIDTH else 0
        return labels, s.category("place", labels, title) | {"axis": {"labelAngle": slant}}
    wide = min(numbers) > 0 and max(numbers) / min(numbers) >= LOGARITHMIC_FROM
    x = s.number("place", title, nice=False, **({"type": "log"} if wide else {"zero": False}))
    return numbers, x | {"axis": {"values": numbers, "format": ",.4~r", "labelOverlap": "greedy"}}
