"""Charts of one evaluation."""

from collections.abc import Sized

import numpy as np

from pukeko.charts import style as s
from pukeko.charts.style import Chart
from pukeko.evaluation.views.costs import CostView
from pukeko.evaluation.views.curves import Calibration, Confusion, Lift, PrecisionRecall, Roc
from pukeko.evaluation.views.residuals import WORST_SHOWN, ResidualPoint, Residuals

MAX_CLASSES_DRAWN = 30
MAX_POINTS_MARKED = 30
MAX_DOTS = 400

FPR, TPR = s.share("fpr", "False positive rate"), s.share("tpr", "True positive rate")
SAMPLED = s.share("sampled", "Rows taken, best scores first") | {"axis": {"format": "%"}}
CAPTURED = s.share("captured", "Positive rows found") | {"axis": {"format": "%"}}


def confusion_chart(view: Confusion) -> Chart:
    matrix = np.array(view.matrix, dtype=np.float64)
    totals = matrix.sum(axis=1)
    drawn = np.sort(np.argsort(-totals, kind="stable")[:MAX_CLASSES_DRAWN])
    labels = s.names(view.classes[code] for code in drawn)
    cells = [
        {
            "actual": actual,
            "predicted": predicted,
            "rows": rows,
            "share": rows / (totals[i] or 1),
            "text": f"{rows:,.1f}".removesuffix(".0") if rows or len(drawn) < 8 else "",
        }
        for i, actual in zip(drawn, labels, strict=True)
        for rows, predicted in zip(matrix[i, drawn].tolist(), labels, strict=True)
    ]
    step = max(300 // len(drawn), 14 + 7 * max(len(str(cell["text"])) for cell in cells))
    bare = {"ticks": False, "domain": False, "labelPadding": 6}
    slant = 0 if 7 * max(map(len, labels)) < step else -40
    place = {
        "x": s.category("predicted", labels, "Predicted") | {"axis": bare | {"labelAngle": slant}},
        "y": s.category("actual", labels, "Actual") | {"axis": bare},
    }
    shade = s.number("share", domain=[0, 1], range=["#f5f8fb", s.MAIN], interpolate="rgb")
    ink = {"condition": {"test": "datum.share > 0.6", "value": "white"}, "value": s.INK}
    subtitle = f"{np.trace(matrix) / matrix.sum():.1%} right; shaded by share of the actual class"
    if len(drawn) < len(matrix):
        subtitle += f". The {len(drawn)} largest of {len(matrix)} classes"
    return s.chart(
        "Confusion matrix",
        subtitle,
        **s.panel(
            s.layer(
                "rect",
                cells,
                {"stroke": "white", "strokeWidth": 2},
                **place,
                color=shade | {"legend": None},
                tooltip=s.tooltip("actual", "predicted", "rows"),
            ),
            s.layer(
                "text",
                cells,
                {"fontSize": 15 if len(drawn) < 5 else 11},
                **place,
                text={"field": "text"},
                color=ink,
            ),
            width=step * len(drawn),
            height=min(step, max(300 // len(drawn), 26)) * len(drawn),
        ),
    )


def roc_chart(view: Roc) -> Chart:
    line = s.curve(
        view.points,
        _marked(view.points),
        x=FPR,
        y=TPR,
        tooltip=s.tooltip("threshold", "fpr", "tpr"),
    )
    return s.chart(
        f"ROC curve for {s.name(view.positive)}",
        f"AUC {s.figure(view.auc)}; the dashed line is chance",
        **s.panel(line, s.guide(0, 0, 1, 1)),
    )


def lift_chart(view: Lift) -> Chart:
    look, tips = _marked(view.points), s.tooltip("sampled", "captured", "lift")
    gains = s.curve(view.points, look, x=SAMPLED, y=CAPTURED, tooltip=tips)
    lifts = s.curve(view.points[1:], look, x=SAMPLED, y=s.number("lift", "Lift"), tooltip=tips)
    return s.chart(
        f"Cumulative gains and lift for {s.name(view.positive)}",
        f"The rows predicted positive have a lift of {s.figure(view.lift, '.2f')}; "
        "the dashed lines are chance",
        hconcat=[s.panel(gains, s.guide(0, 0, 1, 1)), s.panel(lifts, s.guide(0, 1, 1, 1))],
    )


def precision_recall_chart(view: PrecisionRecall) -> Chart:
    steps = s.curve(
        [view.points[0].model_copy(update={"recall": 0}), *view.points],
        {"interpolate": "step-before"},
        x=s.share("recall", "Recall"),
        y=s.share("precision", "Precision"),
        tooltip=s.tooltip("threshold", "recall", "precision"),
    )
    return s.chart(
        f"Precision and recall for {s.name(view.positive)}",
        f"Average precision {s.figure(view.average_precision)}; the dashed line is chance",
        **s.panel(steps, s.guide(0, view.baseline, 1, view.baseline)),
    )


def calibration_chart(view: Calibration) -> Chart:
    x, y = s.share("predicted", "Predicted probability"), s.share("observed", "Observed share")
    sizes = sorted({pick(point.rows for point in view.points) for pick in (min, max)})
    # A bin of a few rows may lie anywhere, so the dots stand out and the line is faint.
    line = s.curve(view.points, {"strokeWidth": 1, "opacity": 0.35}, x=x, y=y)
    dots = s.layer(
        "circle",
        view.points,
        {"opacity": 1},
        x=x,
        y=y,
        size=s.number("rows", "Rows", range=[15, 300]) | {"legend": {"values": sizes}},
        tooltip=s.tooltip("predicted", "observed", "rows"),
    )
    return s.chart(
        f"Calibration for {s.name(view.positive)}",
        f"Off by {view.calibration_error:.3f} on average; the dashed line is perfect",
        **s.panel(line, dots, s.guide(0, 0, 1, 1)),
    )


def cost_chart(view: CostView) -> Chart:
    ways = {"The model's labels": view.mean, f"By expected {view.kind}": view.expected_cost.mean}
    title, best = f"Mean {view.kind} of a row", view.best_threshold
    if best is None:
        better = "Less" if view.kind == "cost" else "More"
        return s.chart(title, f"{better} is better", **s.bars([*ways], [*ways.values()], title))
    x = s.share("threshold", f"Answer {s.name(view.positive or '')} from this probability up")
    y = s.number("mean", title, zero=False)
    never, *cuts = view.curve
    top = [] if cuts[0].threshold == 1 else [never.model_copy(update={"threshold": 1})]
    steps = [*top, *cuts, cuts[-1].model_copy(update={"threshold": 0})]
    subtitle = [f"Best at {best.threshold:.3g}"]
    colours = [s.MAIN, s.MUTED, s.PALETTE[2]]
    if best.held_out_mean is not None:
        ways["Best threshold, on new rows"] = best.held_out_mean
        colours.append(s.PALETTE[3])
        subtitle[0] += f": expect {s.brief(best.held_out_mean)} a row on new rows"
    subtitle.append(f"The dot, {s.brief(best.mean)}, is on the rows that chose it")
    kinds = ["At each threshold", *ways, "Best threshold"]
    colour = s.category("kind", kinds)
    colour["scale"]["range"] = [*colours, s.ACCENT]
    return s.chart(
        f"{view.kind.capitalize()} against threshold",
        subtitle,
        **s.panel(
            s.curve(
                [point.model_dump() | {"kind": kinds[0]} for point in steps],
                {"interpolate": "step-before"},
                x=x,
                y=y,
                color=colour,
                tooltip=s.tooltip("threshold", "total", "mean"),
            ),
            s.layer(
                "rule",
                [{"kind": way, "mean": mean} for way, mean in ways.items()],
                {"strokeDash": [4, 4], "strokeWidth": 1.5},
                y=y,
                color=colour,
            ),
            s.layer(
                "circle",
                [{"kind": kinds[-1], "threshold": best.threshold, "mean": best.mean}],
                {"size": 90, "opacity": 1},
                x=x,
                y=y,
                color=colour,
            ),
            width=s.WIDTH,
        ),
    )


def residuals_chart(view: Residuals) -> Chart:
    target = s.name(view.target)
    predicted = s.number("predicted", f"Predicted {target}", zero=False)
    shown = _fewer_dots(view.points)
    ends = [value for point in shown for value in (point.actual, point.predicted)]
    predictions = [point.predicted for point in shown]
    sampled = "; the dots are the worst rows and a sample" if len(shown) < len(view.points) else ""

    def dots(y: Chart) -> Chart:
        tips = s.tooltip("row", "actual", "predicted", "residual")
        look = {"opacity": 0.5, "size": 24}
        return s.layer("circle", shown, look, x=predicted, y=y, tooltip=tips)

    residual = s.number("residual", "Residual: actual − predicted")
    histogram = s.layer(
        "rect",
        view.histogram,
        x=s.number("rows", "Rows") | {"axis": {"tickCount": 3}},
        x2={"datum": 0},
        y=s.number("low") | {"axis": {"labels": False, "ticks": False}},
        y2={"field": "high"},
    )
    return s.chart(
        f"Residuals of {target}",
        f"Mean {s.brief(view.mean)}, standard deviation {s.brief(view.sd)}{sampled}",
        hconcat=[
            s.panel(
                dots(s.number("actual", f"Actual {target}", zero=False)),
                s.guide(min(ends), min(ends), max(ends), max(ends)),
            ),
            {
                "hconcat": [
                    s.panel(dots(residual), s.guide(min(predictions), 0, max(predictions), 0)),
                    s.panel(histogram, width=100),
                ],
                "spacing": 12,
                "resolve": {"scale": {"y": "shared"}},
            },
        ],
    )


def _fewer_dots(points: list[ResidualPoint]) -> list[ResidualPoint]:
    if len(points) <= MAX_DOTS:
        return points
    by_size = sorted(points, key=lambda point: -abs(point.residual))
    steps = np.linspace(WORST_SHOWN, len(points) - 1, MAX_DOTS - WORST_SHOWN).astype(int)
    return by_size[:WORST_SHOWN] + [by_size[step] for step in steps]


def _marked(points: Sized) -> Chart:
    return {"point": len(points) <= MAX_POINTS_MARKED}
