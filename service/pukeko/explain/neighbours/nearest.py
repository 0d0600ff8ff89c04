"""Explaining an answer by the nearest training rows."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import as_text, importance, reasons, structure
from pukeko.explain.neighbours.relief import relief
from pukeko.explain.records import Explanation, Neighbour
from pukeko.explain.text import aligned
from pukeko.models import Json, View
from pukeko.models.neighbours.index import TIE, Found
from pukeko.models.neighbours.model import Neighbours

MAX_LISTED = 100


@reasons.register
def _reasons(model: Neighbours, row: Floats, label: int, shows_rows: bool) -> Explanation:
    (found,) = model.find(row[np.newaxis])
    votes, output = model.votes(found), model.tally(found)[0]
    target = model.schema.target
    if not shows_rows:
        # Only the answer itself: distances from a few rows locate a neighbour exactly, and so
        # do the shares and the number of the voters, which change at known distances.
        outcome = (
            f"give {target.values[label]} {output[label]:.0%} of the vote"
            if target.values
            else f"have a weighted mean {target.name} of {target.rough_label(output[0])}"
        )
        return {"text": f"The nearest training rows {outcome}."}
    nearest = np.lexsort((found.rows, found.distances))[:MAX_LISTED]
    neighbours = [
        _neighbour(model, int(found.rows[at]), float(found.distances[at]), float(votes[at]))
        for at in nearest
    ]
    if model.weighting == "radius" and found.distances.min() <= model.bandwidth * (1 + TIE):
        verdict = _by_counts(model, found, label, output[label])
    elif target.values:
        verdict = (
            f"{np.sum(model.y[found.rows] == label)} of the {len(votes)} nearest training rows "
            f"are {target.values[label]}, with {output[label]:.0%} of the vote."
        )
    else:
        verdict = (
            f"The {len(votes)} nearest training rows have a weighted mean {target.name} of "
            f"{target.rough_label(output[0])}."
        )
    text = f"{verdict} The nearest is at a distance of {found.distances.min():.3g}."
    return {"text": text, "neighbours": neighbours, "voters": len(votes)}


@structure.register
def _structure(model: Neighbours, view: View) -> Json:
    gains = zip(model.schema.features, model.space.gains.tolist(), strict=True)
    return {
        "form": model.form,
        "rows": len(model.y),
        **({"k": model.k} if model.counts_to_k else {"bandwidth": model.bandwidth}),
        "distance": model.space.distance,
        "weighting": model.weighting,
        "scales": {column.name: gain for column, gain in gains if not column.values},
    }


@as_text.register
def _text(model: Neighbours, view: View) -> str:
    if model.weighting == "gaussian":
        heading = f"A kernel of bandwidth {model.bandwidth:.4g} on each of {len(model.y)} rows"
    elif model.weighting == "radius":
        heading = (
            f"Each class's prior times the share of its rows within {model.bandwidth:.4g}, "
            f"of {len(model.y)} rows in all"
        )
    else:
        heading = (
            f"The {model.k} nearest of {len(model.y)} rows by {model.space.distance} distance, "
            f"with {model.weighting} weighting"
        )
    units = [["feature", "a gap of 1 is"]]
    for column, gain in zip(model.schema.features, model.space.gains.tolist(), strict=True):
        if column.values or not gain:
            unit = "another value" if column.values else "never reached"
        else:
            unit = f"{1 / gain / 86_400:.6g} days" if column.type == "date" else f"{1 / gain:.6g}"
        units.append([column.name, unit])
    return f"{heading}\n\n{aligned(units)}"


@importance.register
def _importance(model: Neighbours) -> Floats:
    return relief(model.space, model.x, model.y, not model.schema.classes)


def _by_counts(model: Neighbours, found: Found, label: int, probability: float) -> str:
    own = model.weights * (model.y == label)
    return (
        f"{model.schema.classes[label]} has a prior of {own.sum() / model.weights.sum():.3g}, and "
        f"{own[found.rows].sum():.6g} of its {own.sum():.6g} training rows lie within "
        f"{model.bandwidth:.3g}, which gives it a probability of {probability:.3f}."
    )


def _neighbour(model: Neighbours, row: int, distance: float, vote: float) -> Neighbour:
    target, cells = model.schema.target, zip(model.schema.features, model.x[row], strict=True)
    values = {column.name: column.to_json(cell) for column, cell in cells}
    found = Neighbour(row=row, distance=distance, vote=vote, values=values)
    if target.values:
        return found | {"label": target.label(model.y[row])}
    return found | {"value": target.to_json(model.y[row])}
