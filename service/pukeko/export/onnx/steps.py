"""Fitted preprocessing in a graph. A new step, or a new deriver, registers one function here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce, singledispatch

import numpy as np

from pukeko.arrays import Floats
from pukeko.export.onnx.rows import Feature, Rows
from pukeko.export.onnx.tensors import (
    Tensor,
    apply,
    constant,
    in_batches,
    looked_up,
    side_by_side,
    where,
)
from pukeko.export.refusals import CannotHold, unknown_feature, unknown_part
from pukeko.export.spellings import UNSEEN
from pukeko.features.derived.categories import CategoryScores
from pukeko.features.derived.dates import (
    DAY,
    DAYS_BEFORE_1970,
    DAYS_IN_400_YEARS,
    HOUR,
    DateGap,
    DateParts,
    Part,
)
from pukeko.features.derived.step import Derived, Deriver
from pukeko.features.derived.sums import WeightedSum
from pukeko.features.discretize import Discretize
from pukeko.features.encoding import FARTHEST, NO_COLUMN, Encoding
from pukeko.features.selection import Selection
from pukeko.features.step import Step
from pukeko.table import Column
from pukeko.table.cells.dates import EARLIEST, LATEST


@singledispatch
def transformed(step: Step, rows: Rows, columns: Sequence[Column]) -> Rows:
    """Return what a step makes of rows that have these columns."""
    raise unknown_part(step)


@singledispatch
def derived(deriver: Deriver, rows: Rows) -> Tensor:
    """Return (rows, its features) the cells that a deriver makes."""
    raise unknown_part(deriver)


@transformed.register
def _selection(step: Selection, rows: Rows, columns: Sequence[Column]) -> Rows:
    return replace(rows, features=[rows.features[at] for at in step.kept])


@transformed.register
def _encoding(step: Encoding, rows: Rows, columns: Sequence[Column]) -> Rows:
    return Rows.of(encoded(step, rows.matrix()), step.width)


@transformed.register
def _discretize(step: Discretize, rows: Rows, columns: Sequence[Column]) -> Rows:
    features, all_cuts = [*rows.features], step.cuts_by_feature()
    known = {at: own for at, own in all_cuts.items() if isinstance(features[at], Feature)}
    if not known:
        return rows
    cuts = padded([*known.values()], np.inf)

    def bins(x: Tensor) -> Tensor:
        return where(x.is_nan(), x, (x.unsqueeze(2) > cuts).astype(float).sum())

    block = in_batches(rows.matrix(known), bins, len(known), cuts.size)
    for place, at in enumerate(known):
        features[at] = Feature(block, place)
    return replace(rows, features=features)


@transformed.register
def _derived(step: Derived, rows: Rows, columns: Sequence[Column]) -> Rows:
    features = [rows.features[at] for at in step.kept]
    for span in step.spans:
        date = rows.vector(step.kept[span.place])
        held = where(date < span.first, span.first, where(date > span.last, span.last, date))
        features[span.place] = Feature(held.unsqueeze(1), 0)
    for deriver in step.derivers:
        sources = [columns[at] for at in deriver.sources]
        made = deriver.columns(sources)
        try:
            block = derived(deriver, rows)
            features += [Feature(block, place) for place in range(len(made))]
        except CannotHold:
            features += [unknown_feature(deriver, sources, column) for column in made]
    return replace(rows, features=features)


@derived.register
def _date_parts(deriver: DateParts, rows: Rows) -> Tensor:
    parts = _calendar(rows.vector(deriver.sources[0]))
    return side_by_side(parts[part] for part in deriver.parts)


@derived.register
def _date_gap(deriver: DateGap, rows: Rows) -> Tensor:
    first, second = (apply("Floor", rows.vector(at)) for at in deriver.sources)
    return ((second - first) / DAY).unsqueeze(1)


@derived.register
def _weighted_sum(deriver: WeightedSum, rows: Rows) -> Tensor:
    terms = zip(deriver.sources, deriver.weights, strict=True)
    total = reduce(Tensor.__add__, (rows.vector(at) * weight for at, weight in terms))
    return where(apply("IsInf", total, dtype=bool), np.nan, total).unsqueeze(1)


@derived.register
def _category_scores(deriver: CategoryScores, rows: Rows) -> Tensor:
    """Each key's value becomes its rank, from 1, and the ranks together find the figures."""
    sought, entries = constant(0, np.int64), np.zeros(len(deriver.values), dtype=np.int64)
    for at, part, values in zip(deriver.sources, deriver.parts, deriver.values.T, strict=False):
        cells = _calendar(rows.vector(at))[part] if part else rows.vector(at)
        # Adding 0 makes -0.0 the 0.0 that it equals.
        keys = where(cells.is_nan(), np.inf, where(cells.equals(0), 0, cells))
        if (codes := rows.feature(at).codes) is not None:
            keys = where(codes.equals(UNSEEN), -np.inf, keys)
        distinct, ranks = np.unique(values + 0.0, return_inverse=True)
        rank = looked_up(keys, distinct, np.arange(1, len(distinct) + 1), default=0)
        sought = sought * (len(distinct) + 1) + rank
        entries = entries * (len(distinct) + 1) + ranks + 1
    lines = looked_up(sought, entries, np.arange(len(entries)), default=len(entries))
    return constant(deriver.figures).take(lines)


def encoded(encoding: Encoding, x: Tensor) -> Tensor:
    """Return `encoding.transform(x)`."""
    is_missing, origins, levels = x.is_nan(), encoding.origins, encoding.levels
    means = encoding.means[encoding.starts[:-1]]
    numbers = where(is_missing, means, scaled(x, encoding.centres, encoding.gains))
    if not levels.any():
        return numbers
    is_nominal = constant(levels > 0)
    codes = where(is_nominal, where(is_missing, levels, x), 0).astype(np.int64)
    slots = constant(encoding.slots).take(codes + (np.cumsum(levels + 1) - levels - 1))
    slots, values = slots.take(origins, axis=1), where(is_nominal, 1, numbers).take(origins, axis=1)
    own = where(slots.equals(np.arange(encoding.width)), values, 0)
    return where(slots.equals(NO_COLUMN), encoding.means, own)


def scaled(x: Tensor, centres: Floats, gains: Floats) -> Tensor:
    """Return `(x - centres) * gains` within `FARTHEST`. What a NaN gives is undefined."""
    return ((x / 2 - centres / 2) * gains * 2).clip(-FARTHEST, FARTHEST)


def padded(lines: Sequence[np.ndarray], filler: float) -> Floats:
    """Return lines of any lengths as a matrix of at least one column."""
    matrix = np.full((len(lines), max([1, *map(len, lines)])), filler, dtype=np.float64)
    for row, line in zip(matrix, lines, strict=True):
        row[: len(line)] = line
    return matrix


def _calendar(seconds: Tensor) -> dict[Part, Tensor]:
    """Days count from 1 March of the year 0, so that none is negative and leap days come last."""
    is_date = (seconds >= EARLIEST) & (seconds <= LATEST)
    whole = apply("Floor", where(is_date, seconds, 0)).astype(np.int64) + DAYS_BEFORE_1970 * DAY
    days, time = whole / DAY, whole % DAY
    century, in_century = (days * 4 + 3) / DAYS_IN_400_YEARS, (days * 4 + 3) % DAYS_IN_400_YEARS
    year, day = (in_century / 4 * 4 + 3) / 1461, (in_century / 4 * 4 + 3) % 1461 / 4
    month = (day * 5 + 2) / 153
    is_leap = (year % 4).equals(0) & ((year > 0) | (century % 4).equals(0))
    parts: dict[Part, Tensor] = {
        "weekday": (days + 2) % 7,
        "month": (month + 2) % 12,
        "day": (day * 5 + 2) % 153 / 5 + 1,
        "hour": time / HOUR,
        "hour_band": time / HOUR,
        "day_of_year": day + where(month < 10, is_leap.astype(np.int64) + 60, -305),
        "time_of_day": time.astype(float) / HOUR,
        "calendar_day": days - DAYS_BEFORE_1970,
    }
    return {name: where(is_date, part.astype(float), np.nan) for name, part in parts.items()}
