"""A classifier's decision regions over two numeric features."""

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, listed, quoted
from pukeko.evaluation.training import TrainingFacts
from pukeko.explain.generic import importance
from pukeko.models import Model
from pukeko.models.svm.machine import SupportVectorMachine
from pukeko.models.wrappers.wrapped import unwrap
from pukeko.serving.predictor import predict_finite
from pukeko.table import Schema
from pukeko.table.schema import ColumnType

STEPS = 100
MAX_GRID_CELLS = 10_000_000
MAX_SUPPORT_VECTORS = 400
PADDING = 0.06


class Axis(BaseModel):
    name: str
    type: ColumnType
    values: list[float] = Field(description="The grid's lines. Dates are seconds since 1970.")


class Spot(BaseModel):
    x: float
    y: float
    label: str


class Boundary(BaseModel):
    x: Axis
    y: Axis
    classes: tuple[str, ...]
    held_at: dict[str, str | int | float | None] = Field(
        description="The other features, each at its median or commonest value."
    )
    labels: list[list[int]] = Field(
        description="A line for each y: the answer at each x, as a place in `classes`."
    )
    probabilities: list[list[float]] = Field(description="Likewise, that answer's probability.")
    points: list[Spot] = Field(
        description="A sample of the training rows. An export does not carry it."
    )
    support_vectors: list[Spot] = Field(
        description=f"An SVM's, up to {MAX_SUPPORT_VECTORS}; empty for other models."
    )
    margin: list[tuple[float, float, float, float]] = Field(
        description="An SVM's margin, where |f(x)| = 1, as segments [x1, y1, x2, y2]."
    )


def boundary(
    model: Model, facts: TrainingFacts | None, x: str | None = None, y: str | None = None
) -> Boundary:
    """Compute decision regions over `x` and `y`, by default the most important numeric features."""
    schema = model.schema
    if not schema.classes:
        raise InvalidInput(
            "wrong_task", "A model that predicts a number has no boundary. See its residuals."
        )
    plane = _plane(model, x, y)
    if facts is None:
        raise InvalidInput(
            "no_training_rows",
            "This model came without its training rows, so there are no typical values to draw "
            "it at. Train it here to see its boundary.",
        )
    places = np.searchsorted(schema.numeric, plane)
    sample = np.array(facts.sample, dtype=np.float64).reshape(-1, len(schema.numeric))[:, places]
    spans = sample.T if facts.sample else [np.array(facts.ranges[at] or ()) for at in places]
    steps = int(np.clip((MAX_GRID_CELLS / len(schema.features)) ** 0.5, 20, STEPS))
    across, up = (_grid_lines(cells, steps) for cells in spans)
    grid = np.tile(np.array(facts.typical, dtype=np.float64), (steps * steps, 1))
    grid[:, plane] = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    outputs, labels = predict_finite(model, grid)
    vectors, margin = [], []
    model = unwrap(model)[-1]
    if isinstance(model, SupportVectorMachine) and model.schema == schema:
        every = len(model.support_vectors) // MAX_SUPPORT_VECTORS + 1
        vectors = _spots(
            schema, model.support_vectors[::every, plane], model.support_classes[::every]
        )
        margin = _contour(across, up, model.margin(grid).reshape(steps, steps) - 1)
    first, second = (schema.features[feature] for feature in plane)
    return Boundary(
        x=Axis(name=first.name, type=first.type, values=across.tolist()),
        y=Axis(name=second.name, type=second.type, values=up.tolist()),
        classes=schema.classes,
        held_at={
            column.name: column.to_json(grid[0, feature])
            for feature, column in enumerate(schema.features)
            if feature not in plane
        },
        labels=labels.reshape(steps, steps).tolist(),
        probabilities=outputs[np.arange(len(grid)), labels].round(3).reshape(steps, -1).tolist(),
        points=_spots(schema, sample, np.array(facts.sample_targets)),
        support_vectors=vectors,
        margin=margin,
    )


def _plane(model: Model, x: str | None, y: str | None) -> list[int]:
    schema = model.schema
    numeric: list[int] = schema.numeric.tolist()
    if len(numeric) < 2:
        raise InvalidInput(
            "bad_axes",
            f"A boundary needs two numeric features, and this model has {len(numeric)}. "
            "See its structure instead.",
        )
    named = [None if name is None else schema.feature_index(name) for name in (x, y)]
    if (x is not None and x == y) or not set(named) <= {None, *numeric}:
        names = listed(schema.features[feature].name for feature in numeric)
        given = " and ".join(quoted(name) for name in (x, y) if name is not None)
        raise InvalidInput(
            "bad_axes",
            f"'x' and 'y' must be two different numeric features, not {given}. "
            f"Choose from {names}.",
        )
    if None in named:
        numeric = schema.numeric[np.argsort(-importance(model)[numeric], kind="stable")].tolist()
    spare = (feature for feature in numeric if feature not in named)
    return [next(spare) if feature is None else feature for feature in named]


def _grid_lines(cells: Floats, steps: int) -> Floats:
    known = cells[~np.isnan(cells)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
    padding = PADDING * ((high - low) or abs(high) or 1)
    return np.linspace(low - padding, high + padding, steps)


def _spots(schema: Schema, places: Floats, codes: np.typing.ArrayLike) -> list[Spot]:
    return [
        Spot(x=x, y=y, label=schema.classes[int(code)])
        for (x, y), code in zip(places.tolist(), np.asarray(codes), strict=True)
        if not np.isnan(x + y)
    ]


def _contour(
    across: Floats, up: Floats, heights: Floats
) -> list[tuple[float, float, float, float]]:
    """Where `heights` (up, across) passes through 0, by marching squares."""
    above = (heights > 0).astype(np.int32)
    corners_above = above[:-1, :-1] + above[:-1, 1:] + above[1:, :-1] + above[1:, 1:]
    segments = []
    for line, place in np.argwhere(corners_above % 4):
        ring = [(line, place), (line, place + 1), (line + 1, place + 1), (line + 1, place)]
        crossings = []
        for start, end in zip(ring, ring[1:] + ring[:1], strict=True):
            if above[start] != above[end]:
                along = heights[start] / (heights[start] - heights[end])
                x = across[start[1]] + along * (across[end[1]] - across[start[1]])
                y = up[start[0]] + along * (up[end[0]] - up[start[0]])
                crossings.append((float(x), float(y)))
        segments += [(*a, *b) for a, b in zip(crossings[::2], crossings[1::2], strict=True)]
    return segments
