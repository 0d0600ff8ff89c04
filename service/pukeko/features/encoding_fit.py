"""Fitting the preprocessing of the learners that take only numbers."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.errors import quoted
from pukeko.features.encoding import FARTHEST, NO_COLUMN, Encoding
from pukeko.notices import warn
from pukeko.table import Table

MAX_VALUES = 1000
MIN_VALUES = 20
MAX_DENSE_CELLS = 100_000_000
_LEAST_SPREAD = 1e-290

Scaling = Annotated[
    Literal["standard", "unit", "none"],
    Field(
        description="How numbers are scaled: to mean 0 and deviation 1, to [0, 1], or not at all."
    ),
]


def fit_encoding(table: Table, scaling: Scaling = "standard", *, dense: bool = False) -> Encoding:
    """`dense` says that all rows will be encoded at once, so that fewer values get a column."""
    schema = table.schema
    most_values = _most_values(table, dense)
    shares = table.weights / table.weights.sum()
    widths = np.ones(len(schema.features), dtype=np.int32)
    indicators = {}
    for feature in schema.nominal:
        indicators[feature] = _indicators(table, feature, shares, most_values)
        widths[feature] = len(indicators[feature][1])
    starts = np.concatenate([[0], np.cumsum(widths)]).astype(np.int32)

    centres, gains = np.zeros((2, len(widths)))
    means, deviations = np.zeros((2, starts[-1]))
    numeric, columns = schema.numeric, starts[schema.numeric]
    scales = _scales(table.x[:, numeric], shares, scaling)
    centres[numeric], gains[numeric], means[columns], deviations[columns] = scales

    slots = [starts[feature : feature + 1] for feature in range(len(widths))]
    for feature, (places, frequencies) in indicators.items():
        own = slice(starts[feature], starts[feature + 1])
        slots[feature] = np.where(places == NO_COLUMN, NO_COLUMN, places + starts[feature])
        means[own], deviations[own] = frequencies, np.sqrt(frequencies * abs(1 - frequencies))
    return Encoding(schema.levels, centres, gains, starts, np.concatenate(slots), means, deviations)


def encoded_width(table: Table, *, dense: bool = False) -> int:
    """About how many columns `fit_encoding` will make, without reading a row."""
    return int(np.clip(table.schema.levels, 1, min(_most_values(table, dense), len(table))).sum())


def training_matrix(encoding: Encoding, table: Table) -> Any:
    """The encoded rows, as a scipy sparse array where most cells are zero."""
    from scipy.sparse import csr_array

    features = len(encoding.levels)
    if encoding.width <= 2 * features:
        return encoding.transform(table.x)
    columns, values = encoding.entries(table.x)
    row_starts = np.arange(0, columns.size + 1, features, dtype=np.int32)
    return csr_array((values.ravel(), columns.ravel(), row_starts), (len(table), encoding.width))


def present_classes(table: Table) -> tuple[Ints, Ints]:
    """The codes of the classes that have rows, and (rows,) each row's place among them."""
    if not table.schema.classes:
        return np.empty(0, dtype=np.int32), np.zeros(len(table), dtype=np.int32)
    has_rows = table.class_weights > 0
    places = np.cumsum(has_rows, dtype=np.int32) - 1
    return np.flatnonzero(has_rows).astype(np.int32), places[table.labels]


def standardized_target(table: Table) -> tuple[Floats, float, float]:
    """(rows,) the target as `centre + unit * these`, then the centre and the unit."""
    shares = table.weights / table.weights.sum()
    (centre,), (gain,), _, _ = _scales(table.y[:, np.newaxis].copy(), shares, "standard")
    return (table.y / 2 - centre / 2) * gain * 2, float(centre), float(1 / gain) if gain else 0.0


def _most_values(table: Table, dense: bool) -> int:
    if not dense:
        return MAX_VALUES
    # The largest cap under which the indicators of all features fit the budget together.
    levels = np.minimum(table.schema.levels[table.schema.nominal], MAX_VALUES)
    most = MAX_VALUES
    while most > MIN_VALUES and np.minimum(levels, most).sum() > MAX_DENSE_CELLS / len(table):
        most = max(most * 3 // 4, MIN_VALUES)
    return most


def _indicators(table: Table, feature: int, shares: Floats, most: int) -> tuple[Ints, Floats]:
    """The place among the feature's columns of each value and of "missing", and their means."""
    column = table.schema.features[feature]
    missing = len(column.values)
    codes = np.fmin(table.x[:, feature], missing).astype(np.intp)
    frequencies = np.bincount(codes, shares, missing + 1)
    seen = np.zeros(missing + 1, dtype=np.bool_)
    seen[codes] = True
    rare = np.zeros_like(seen)
    if (distinct := seen[:missing].sum()) > most:
        rare[np.argsort(-frequencies[:missing], kind="stable")[most - 1 :]] = True
        warn(
            "rare_values_pooled",
            f"{quoted(column.name)} has {distinct:,} values. The {most - 1} commonest are told "
            "apart, and the others count as one.",
            column.name,
        )
    places = np.where(seen & ~rare, np.cumsum(seen & ~rare) - 1, NO_COLUMN).astype(np.int32)
    places[seen & rare] = places.max() + 1
    return places, np.bincount(places[seen], frequencies[seen]).astype(np.float64)


def _scales(x: Floats, shares: Floats, scaling: Scaling) -> tuple[Floats, Floats, Floats, Floats]:
    """Each column's centre and gain, and its mean and deviation once scaled. Overwrites `x`."""
    low, high = (np.nan_to_num(extreme.reduce(x, axis=0)) for extreme in (np.fmin, np.fmax))
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    varies = half > _LEAST_SPREAD
    half[~varies] = 1
    # Moments are taken within [-1, 1], where no square overflows.
    known = ~np.isnan(x)
    mass = np.maximum(shares @ known, _LEAST_SPREAD)
    x -= middle
    x /= half
    x[~known] = 0
    offset = shares @ x / mass
    x -= offset
    x *= known
    mean = middle + offset * half
    deviation = np.sqrt(shares @ np.square(x, out=x) / mass) * half
    varies &= deviation > _LEAST_SPREAD

    if scaling == "standard":
        centre, gain = mean, varies / np.where(varies, deviation, 1)
    elif scaling == "unit":
        centre, gain = low, varies * 0.5 / half
    else:
        centre, gain = np.zeros_like(mean), varies * 1.0
    scaled_mean = np.clip((mean / 2 - centre / 2) * gain * 2, -FARTHEST, FARTHEST)
    return centre, gain, scaled_mean, np.minimum(deviation * gain, FARTHEST)
