"""Charts of drift, and of an alias's performance over time."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from pukeko.charts import style as s
from pukeko.charts.style import Chart
from pukeko.monitoring.periods import Monitor, PeriodReport
from pukeko.monitoring.report import Report

MAX_COLUMNS = 20
MAX_COLUMNS_OVER_TIME = 5

_ANSWERS = "(the answers)"
_STATES = ["drifted", "steady"]
_SOURCES = ["measured", "estimated"]
_DISTANCE = "Distance from training"
_TIME_FORMATS = {"hour": "%d %b %H:%M", "day": "%d %b", "week": "%d %b", "month": "%b %Y"}


def drift_chart(report: Report) -> Chart:
    return s.chart("Drift", _summary(report), **_columns(report))


def monitor_chart(report: Monitor) -> Chart:
    panels = [_columns(report)]
    if report.periods:
        time: Chart = {
            "field": "time",
            "type": "temporal",
            "title": f"{report.period.capitalize()}, in UTC",
            "scale": {"type": "utc"},
            "axis": {"format": _TIME_FORMATS[report.period], "labelOverlap": True},
        }
        # Both panels span the whole log, though its latest rows have no outcome yet.
        first, last = report.periods[0], report.periods[-1]
        margin = (first.until - first.since) / 2
        time["scale"]["domain"] = [_moment(first.since - margin), _moment(last.since + margin)]
        if len(report.periods) <= 6:
            time["axis"]["values"] = [_moment(period.since) for period in report.periods]
        performance = [_performance(report, time)] if report.estimated or report.measured else []
        panels = [*performance, _drift_over_time(report, time), *panels]
    resolve = {"scale": {"color": "independent"}}
    return s.chart(
        f"The alias {s.name(report.alias)}", _summary(report), vconcat=panels, resolve=resolve
    )


def _summary(report: Report) -> list[str]:
    drifted = sum(column.drifted for column in report.columns)
    lines = [f"{s.counted(report.rows, 'row')}; {s.counted(drifted, 'column')} drifted"]
    if (estimated := report.estimated.get("accuracy")) is not None:
        lines.append(f"Estimated accuracy {s.figure(estimated)}")
    if report.measured:
        metric = _headline(report)
        value, rows = report.measured.metrics[metric], s.counted(report.measured.rows, "outcome")
        lines.append(f"{s.metric_title(metric)} {s.figure(value)}, measured on {rows}")
    return lines


def _columns(report: Report) -> Chart:
    shown = [*report.columns[:MAX_COLUMNS], report.predictions]
    labels = [*(column.name for column in report.columns[:MAX_COLUMNS]), _ANSWERS]
    distances = [round(drift.distance, 3) for drift in shown]
    panel = s.bars(labels, distances, _DISTANCE, domain=_distances(distances))
    bars = panel["layer"][0]
    for row, drift in zip(bars["data"]["values"], shown, strict=True):
        row["state"] = _STATES[not drift.drifted]
    colours = {"domain": _STATES, "range": [s.ACCENT, s.MUTED]}
    bars["encoding"]["color"] = s.category("state", _STATES) | {"scale": colours}
    return panel | {"width": s.WIDTH}


def _performance(report: Monitor, time: Chart) -> Chart:
    metric, points, ranges = _headline(report), [], []
    for period in report.periods:
        at = _when(report, period)
        if (value := period.estimated.get(metric)) is not None:
            points.append(at | {"value": value, "source": "estimated", "rows": period.rows})
        if (found := period.measured) and (value := found.metrics.get(metric)) is not None:
            points.append(at | {"value": value, "source": "measured", "rows": found.rows})
            if ends := found.intervals.get(metric):
                ranges.append(at | {"value": ends[0], "high": ends[1]})
    y = s.number("value", s.metric_title(metric), zero=False)
    colour = s.category("source", _SOURCES if report.estimated else _SOURCES[:1])
    tooltip = s.tooltip(report.period, "source", "value", "rows")
    return s.panel(
        s.layer(
            "rule", ranges, {"color": s.MAIN, "opacity": 0.5}, x=time, y=y, y2={"field": "high"}
        ),
        s.layer("line", points, {"point": True}, x=time, y=y, color=colour, tooltip=tooltip),
        width=s.WIDTH,
        height=180,
    )


def _drift_over_time(report: Monitor, time: Chart) -> Chart:
    worst = _worst_columns(report.periods)
    *names, answers = labels = s.names([*worst, _ANSWERS])
    shown = dict(zip(worst, names, strict=True))
    points: list[Chart] = [
        _when(report, period) | {"name": name, "distance": drift.distance}
        for period in report.periods
        for name, drift in (
            *((shown[c.name], c) for c in period.columns if c.name in shown),
            (answers, period.predictions),
        )
    ]
    line = s.layer(
        "line",
        points,
        {"point": True},
        x=time,
        y=s.number("distance", _DISTANCE, domain=_distances(point["distance"] for point in points)),
        color=s.category("name", labels),
        tooltip=s.tooltip(report.period, "name", "distance"),
    )
    return s.panel(line, width=s.WIDTH, height=180)


def _worst_columns(periods: Sequence[PeriodReport]) -> list[str]:
    columns = sorted(
        (c for p in periods for c in p.columns), key=lambda c: c.severity, reverse=True
    )
    return list(dict.fromkeys(column.name for column in columns))[:MAX_COLUMNS_OVER_TIME]


def _headline(report: Report) -> str:
    return "accuracy" if report.estimated else "rmse"


def _distances(shown: Iterable[float]) -> list[float]:
    """Return an axis's ends, which never make chance look like drift."""
    return [0, max(0.2, 1.1 * max(shown))]


def _when(report: Monitor, period: PeriodReport) -> Chart:
    written = period.since.strftime("%Y-%m-%d %H:%M" if report.period == "hour" else "%Y-%m-%d")
    return {"time": period.since.timestamp() * 1000, report.period: written}


def _moment(at: datetime) -> Chart:
    """In a scale or an axis, Vega's interpreter would take a bare number for a year."""
    day = {"year": at.year, "month": at.month, "date": at.day}
    return day | {"hours": at.hour, "minutes": at.minute, "utc": True}
