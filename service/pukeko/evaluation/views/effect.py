"""How a model's answer moves with one feature: its partial dependence (Friedman, 2001)."""

from itertools import repeat

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted
from pukeko.evaluation.training import TrainingFacts
from pukeko.explain.shapley.games import size_cost
from pukeko.features.derived.dates import DAY
from pukeko.models import Model
from pukeko.serving.predictor import predict_finite
from pukeko.table import Column, Schema
from pukeko.table.cells.dates import EARLIEST, LATEST
from pukeko.table.schema import ColumnType
from pukeko.table.texts import with_only_its_texts

MAX_POINTS, MAX_CATEGORIES = 21, 30
MIN_ROWS_AVERAGED, MAX_ROWS_AVERAGED = 50, 1000
# In the nanoseconds of `size_cost`, for one point.
WORK_FOR_A_POINT = 2e10
MAX_CELLS_AVERAGED = 2_000_000
WEEK = 7 * DAY


class EffectPoint(BaseModel):
    value: str | int | float | None = Field(description="Null is a missing value.")
    effect: float = Field(description="The mean answer with this value, less `baseline`.")
    rows: int | None = Field(
        description="How many rows have this value, or lie nearest to it. Null with no dataset."
    )


class Effect(BaseModel):
    feature: str
    type: ColumnType
    target: str
    label: str | None = Field(description="The class whose probability it is; null for a number.")
    baseline: float = Field(description="The mean answer for the rows as they are.")
    averaged_rows: int = Field(
        description="How many of the dataset's rows were averaged. With 0 there was no dataset, "
        "and the other features were held at typical values."
    )
    points: list[EffectPoint] = Field(
        description=f"Up to {MAX_POINTS} rising values, or the {MAX_CATEGORIES} commonest "
        "categories. A missing value comes last, if some row has one."
    )


def effect_over_rows(model: Model, name: str, label: str | None, x: Floats) -> Effect:
    """Average over a sample of the rows `x`, at values that they have.

    label: the class to follow. With None, it is the one whose probability moves most.
    """
    feature = feature_with_effect(model.schema, name)
    values, counts = _values_among(model.schema.features[feature], np.asarray(x[:, feature]))
    return _effect(model, feature, label, affordable_sample(model, x), values, counts)


def affordable_sample(model: Model, x: Floats) -> Floats:
    """Return as many rows, in random order, as there is time to predict some dozens of times."""
    room = min(WORK_FOR_A_POINT / size_cost(model), MAX_CELLS_AVERAGED / x.shape[1])
    count = min(int(np.clip(room, MIN_ROWS_AVERAGED, MAX_ROWS_AVERAGED)), len(x))
    return with_only_its_texts(x[np.random.default_rng(0).choice(len(x), count, replace=False)])


def effect_at_typical_row(
    model: Model, name: str, label: str | None, facts: TrainingFacts | None
) -> Effect:
    """For a model whose dataset is not here. With no `facts`, the other features are missing."""
    schema = model.schema
    feature = feature_with_effect(schema, name)
    column = schema.features[feature]
    if column.is_coded:
        values = np.arange(min(len(column.values), MAX_CATEGORIES), dtype=np.float64)
    else:
        values = _values_in_range(column, facts, int(np.searchsorted(schema.numeric, feature)))
    row = np.array([facts.typical if facts else [None] * len(schema.features)], dtype=np.float64)
    return _effect(model, feature, label, row, values, None)


def feature_with_effect(schema: Schema, name: str) -> int:
    feature = schema.feature_index(name)
    if schema.features[feature].type == "text":
        raise InvalidInput(
            "wrong_type",
            f"{quoted(name)} is free text, which has no curve. Predict with 'explain' to see the "
            "words that mattered to a row.",
        )
    return feature


def _values_among(column: Column, cells: Floats) -> tuple[Floats, list[int]]:
    """Return the values to try, and the rows that each stands for."""
    known = cells[~np.isnan(cells)]
    values, counts = np.unique(known, return_counts=True)
    if column.is_coded:
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
        values, counts = values[commonest], counts[commonest]
    elif len(values) > MAX_POINTS:
        # Short of the very ends, or one outlier would squeeze the curve into a corner.
        shares = np.linspace(0, 1, MAX_POINTS).clip(0.01, 0.99)
        values = np.unique(np.quantile(known, shares, method="nearest"))
        nearest = np.searchsorted(values[:-1] / 2 + values[1:] / 2, known)
        counts = np.bincount(nearest, minlength=len(values))
    if missing := len(cells) - len(known):
        values, counts = np.append(values, np.nan), np.append(counts, missing)
    return values, counts.tolist()


def _values_in_range(column: Column, facts: TrainingFacts | None, place: int) -> Floats:
    """place: the feature's, among the numeric ones."""
    if facts and facts.sample:
        cells = np.array([row[place] for row in facts.sample], dtype=np.float64)
        return _values_among(column, cells)[0]
    if not facts or not (ends := facts.ranges[place]):
        raise InvalidInput(
            "no_training_rows",
            f"The model keeps no range for {quoted(column.name)}. Name some rows in 'dataset'.",
        )
    values = np.linspace(*ends, MAX_POINTS)
    if column.type == "date":
        return np.unique(np.floor(values.clip(EARLIEST, LATEST)))
    return np.unique([float(f"{value:.12g}") for value in values])


def _effect(
    model: Model,
    feature: int,
    label: str | None,
    rows: Floats,
    values: Floats,
    counts: list[int] | None,
) -> Effect:
    schema, column = model.schema, model.schema.features[feature]
    # Dates this far apart fall on any weekday, whose effect would turn the trend into a zigzag.
    steps = np.diff(values[~np.isnan(values)])
    by_weeks = column.type == "date" and len(steps) > 0 and np.median(steps) > WEEK

    def mean_answer(x: Floats) -> Floats:
        return np.asarray((predict_finite(model, x)[0] / len(x)).sum(axis=0))

    def set_to(value: float) -> Floats:
        changed, own = rows.copy(), np.asarray(rows)[:, feature]
        shift = (own - value + WEEK / 2) % WEEK - WEEK / 2 if by_weeks else 0
        changed[:, feature] = value + np.nan_to_num(shift)
        return changed

    baseline = mean_answer(rows)
    effects = np.array([mean_answer(set_to(value)) for value in values]) - baseline
    is_named = label is not None and schema.classes
    output = schema.class_index(str(label)) if is_named else int(np.ptp(effects, axis=0).argmax())
    return Effect(
        feature=column.name,
        type=column.type,
        target=schema.target.name,
        label=schema.classes[output] if schema.classes else None,
        baseline=float(baseline[output]),
        averaged_rows=len(rows) if counts else 0,
        points=[
            EffectPoint(value=column.to_json(value), effect=effect, rows=count)
            for value, effect, count in zip(
                values.tolist(),
                effects[:, output].tolist(),
                counts or repeat(None, len(values)),
                strict=True,
            )
        ],
    )
