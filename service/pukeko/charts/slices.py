"""The chart of an evaluation's slices."""

from pukeko.charts import style as s
from pukeko.charts.style import Chart
from pukeko.evaluation.views.slices import Slice, Slices

MAX_SLICES_DRAWN = 30


def slices_chart(view: Slices) -> Chart:
    metric, count = s.metric_title(view.metric), len(view.items) + view.omitted
    largest = sorted(range(len(view.items)), key=lambda at: -view.items[at].rows)
    items = [view.items[at] for at in sorted(largest[:MAX_SLICES_DRAWN])]
    subtitle = ["The dashed line is all rows" + ", and the others are 95% intervals" * bool(items)]
    if view.by is not None:
        title = f"{metric} by {s.name(view.by)}"
        subtitle += [f"The {len(items)} largest of {count:,} slices"] * (len(items) < count)
    else:
        title = "Where the model does worse"
        found = f"{count or 'None'} of {s.counted(view.tested or 0, 'slice')} tested"
        found += f" {'are' if count > 1 else 'is'} significantly worse than the other rows"
        subtitle.insert(0, found + f"; these are the {len(items)} surest" * (len(items) < count))

    names = s.names(_name(item, view.by is None) for item in items)
    rows = [
        {
            "name": f"{name} · {s.counted(item.rows, 'row')}",
            "value": item.metrics[view.metric],
            **dict(zip(("low", "high"), item.intervals.get(view.metric, ()), strict=False)),
        }
        for name, item in zip(names, items, strict=True)
    ]
    axis = {"ticks": False, "domain": False, "labelPadding": 6, "labelLimit": 480}
    y = s.category("name", [str(row["name"]) for row in rows]) | {"axis": axis}
    x, low = (s.number(field, metric, zero=not rows) for field in ("value", "low"))
    return s.chart(
        title,
        subtitle,
        **s.panel(
            s.layer("rule", [{"value": view.overall[view.metric]}], s.DASHED, x=x),
            s.layer(
                "rule", rows, {"strokeWidth": 2, "opacity": 0.5}, x=low, x2={"field": "high"}, y=y
            ),
            s.layer(
                "circle",
                rows,
                {"size": 60, "opacity": 1},
                x=x,
                y=y,
                tooltip=s.tooltip("name", "value", "low", "high"),
            ),
            height=s.BAND * max(len(rows), 2),
        ),
    )


def _name(item: Slice, with_column: bool) -> str:
    value = "(missing)" if item.value is None else str(item.value)
    return f"{item.column}: {value}" if with_column else value
