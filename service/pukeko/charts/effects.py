"""The chart of how a model's answer moves with one feature."""

from datetime import UTC, datetime

from pukeko.charts import style as s
from pukeko.charts.style import Chart
from pukeko.evaluation.views.effect import Effect, EffectPoint

CURVE_HEIGHT, ROWS_HEIGHT, ROWS_WIDTH = 240, 50, 90


def effect_chart(view: Effect) -> Chart:
    answer = s.name(view.target) if view.label is None else f"probability of {s.name(view.label)}"
    subtitle = [
        f"The mean over {s.counted(view.averaged_rows, 'row')}, from {s.brief(view.baseline)} as "
        "they are"
        if view.averaged_rows
        else f"For a typical row, from {s.brief(view.baseline)} as it is"
    ]
    title, last = f"Change in {answer}", view.points[-1]
    if view.type == "nominal":
        body = _bars(view, title)
    else:
        body = _curve(view, title)
        if last.value is None:
            subtitle.append(f"The orange line is for a missing value: {s.brief(last.effect)}")
    return s.chart(f"Effect of {s.name(view.feature)}", subtitle, **body)


def _bars(view: Effect, title: str) -> Chart:
    labels = ["(missing)" if point.value is None else str(point.value) for point in view.points]
    effects = s.bars(labels, [point.effect for point in view.points], title)
    if not view.averaged_rows:
        return effects
    rows = s.bars(labels, [point.rows for point in view.points], "Rows")
    rows["layer"][0]["mark"]["color"] = s.MUTED
    for part in rows["layer"]:
        part["encoding"]["y"] = part["encoding"]["y"] | {"axis": None}
        part["encoding"]["x"]["axis"] = {"labels": False, "ticks": False, "grid": False}
    return {"hconcat": [effects, rows | {"width": ROWS_WIDTH}]}


def _curve(view: Effect, title: str) -> Chart:
    known = [_placed(point) for point in view.points if point.value is not None]
    ends = {"domain": [known[0]["at"], known[-1]["at"]], "padding": 8} if known else {}
    x, y = s.number("at", s.name(view.feature), zero=False, **ends), s.number("effect", title)
    if view.type == "date":
        x["type"], x["scale"]["type"] = "temporal", "utc"
    missing = [point for point in view.points if point.value is None]
    tips = s.tooltip("value", "effect", "rows")
    curve = s.panel(
        s.layer("rule", [{"effect": 0}], s.DASHED, y=y),
        s.layer("rule", missing, s.DASHED | {"color": s.ACCENT}, y=y),
        s.curve(known, {"point": {"color": s.MAIN}}, x=x, y=y, tooltip=tips),
        width=s.WIDTH,
        height=CURVE_HEIGHT,
    )
    if not view.averaged_rows:
        return curve
    height = s.number("rows", "Rows") | {"axis": {"tickCount": 2}}
    bare = x | {"title": None, "axis": {"labels": False, "grid": False, "ticks": False}}
    rows = s.layer("bar", known, {"color": s.MUTED, "width": 4}, x=bare, y=height, tooltip=tips)
    return {"vconcat": [curve, s.panel(rows, width=s.WIDTH, height=ROWS_HEIGHT)], "spacing": 8}


def _placed(point: EffectPoint) -> Chart:
    """Add its place on the axis. Vega counts dates in milliseconds."""
    at = point.value
    if isinstance(at, str):
        at = 1000 * datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp()
    return point.model_dump() | {"at": at}
