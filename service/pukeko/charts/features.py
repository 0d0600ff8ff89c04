"""Charts of feature importance, attribute scores, and decision regions over two features."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from pukeko.charts import style as s
from pukeko.charts.style import Chart
from pukeko.evaluation.views.boundary import Axis, Boundary, Spot
from pukeko.features.attribute_scores import AttributeScore

MAX_BARS = 30
SHADES = 10

_SCORES = {"gain": "Gain", "gain_ratio": "Gain ratio", "gini": "Gini", "chi_square": "Chi-square"}


def importance_chart(importance: Mapping[str, float], by_answers: bool = False) -> Chart:
    """Chart the top features' shares of `importance`, which is by name and on any scale."""
    heaviest = sorted(importance, key=lambda name: -importance[name])[:MAX_BARS]
    total = sum(importance.values()) or 1
    shares = [round(importance[name] / total, 3) for name in heaviest]
    by = "by how far they move its answers" if by_answers else "by their weight in the model"
    return s.chart(
        "Feature importance",
        _of_how_many(len(importance), by),
        **s.bars(heaviest, shares, "Share of the total"),
    )


def attributes_chart(scores: Sequence[AttributeScore]) -> Chart:
    best = sorted(scores, key=lambda score: -score.gain)[:MAX_BARS]
    labels = [score.name for score in best]
    panels = [
        s.bars(labels, [getattr(score, field) for score in best], title)
        for field, title in _SCORES.items()
    ]
    subtitle = _of_how_many(len(scores), "by what each alone says of the target")
    return s.chart("Attribute scores", subtitle, **s.side_by_side(panels))


def _of_how_many(features: int, how: str) -> str:
    return (
        f"The first {MAX_BARS} of {features} features, {how}"
        if features > MAX_BARS
        else f"Features {how}"
    )


def boundary_chart(view: Boundary) -> Chart:
    labels = s.names(view.classes)
    shown = dict(zip(view.classes, labels, strict=True))
    x, y = _position("x", view.x), _position("y", view.y)
    colour = s.category("label", labels)

    def spots(found: list[Spot]) -> list[Chart]:
        return [
            {"x": _at(view.x, spot.x), "y": _at(view.y, spot.y), "label": shown[spot.label]}
            for spot in found
        ]

    margin = [
        {"x": _at(view.x, x1), "y": _at(view.y, y1), "x2": _at(view.x, x2), "y2": _at(view.y, y2)}
        for x1, y1, x2, y2 in view.margin
    ]
    extent = {"x": x, "y": y, "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    # Blending with white, not opacity, lets neighbours overlap and so hides the seams.
    regions = _regions(view)
    fill = {"field": "fill", "type": "nominal", "scale": None}
    ring = {"color": s.INK, "size": 85, "strokeWidth": 1, "opacity": 0.8, "clip": True}
    subtitle = ["Paler is less sure" + ("; the dots are training rows" if view.points else "")]
    if view.held_at:
        held = "The other features are held at typical values"
        subtitle.append(held + (", which the dots need not have" if view.points else ""))
    if view.support_vectors or margin:
        subtitle.append("Rings are support vectors, and the lines are the margin")
    return s.chart(
        "Decision regions",
        subtitle,
        **s.panel(
            s.layer("rect", regions, {"clip": True}, **extent, fill=fill, stroke=fill),
            s.layer("rule", margin, {"color": s.INK, "opacity": 0.6}, **extent),
            s.layer(
                "circle",
                spots(view.points),
                {"size": 30, "opacity": 0.9, "stroke": "white", "strokeWidth": 0.5},
                x=x,
                y=y,
                color=colour,
                tooltip=s.tooltip("x", "y", "label"),
            ),
            s.layer("point", spots(view.support_vectors), ring, x=x, y=y),
            width=s.WIDTH,
            height=s.WIDTH,
        ),
    )


def _regions(view: Boundary) -> list[Chart]:
    """Return a rectangle for each run of equal cells in a row of the grid."""
    half_x, half_y = ((axis.values[1] - axis.values[0]) / 2 for axis in (view.x, view.y))
    regions = []
    for up, codes, probabilities in zip(
        view.y.values, view.labels, view.probabilities, strict=True
    ):
        start = 0
        shades = (round(probability * SHADES) for probability in probabilities)
        for (code, shade), run in groupby(zip(codes, shades, strict=True)):
            end = start + len(list(run))
            regions.append(
                {
                    "x": _at(view.x, view.x.values[start] - half_x),
                    "x2": _at(view.x, view.x.values[end - 1] + half_x),
                    "y": _at(view.y, up - half_y),
                    "y2": _at(view.y, up + half_y),
                    "fill": _tint(s.PALETTE[code % len(s.PALETTE)], shade / SHADES),
                }
            )
            start = end
    return regions


def _tint(colour: str, probability: float) -> str:
    strength = 0.07 + 0.3 * probability**2
    channels = (round(255 - strength * (255 - channel)) for channel in bytes.fromhex(colour[1:]))
    return f"#{bytes(channels).hex()}"


def _at(axis: Axis, value: float) -> float:
    """Return an axis value in Vega's units, which for dates are milliseconds."""
    return value * 1000 if axis.type == "date" else value


def _position(field: str, axis: Axis) -> Chart:
    ends = [_at(axis, axis.values[0]), _at(axis, axis.values[-1])]
    position: Chart = s.number(field, s.name(axis.name), domain=ends, nice=False) | {
        "axis": {"grid": False}
    }
    if axis.type == "date":
        position["type"], position["scale"]["type"] = "temporal", "utc"
    return position
