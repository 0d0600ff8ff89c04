"""Estimating probabilities and densities from weighted rows."""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models.bayes.densities import Densities
from pukeko.models.bayes.naive import feature_places
from pukeko.table import Table

# Kernel centres within this share of a bandwidth are merged, which bounds a large table's model.
CELLS_PER_BANDWIDTH = 4
TINIEST = float(np.finfo(np.float64).tiny)


def m_estimate(counts: Floats, smoothing: float | None) -> Floats:
    """Normalise the last axis, smoothed towards uniform by `smoothing` pseudo-counts in total.

    None adds one row for each value. With no rows at all, the shares are equal.
    """
    values = counts.shape[-1]
    smoothed = counts + (1 if smoothing is None else smoothing / values)
    totals = smoothed.sum(axis=-1, keepdims=True)
    shares = np.full(counts.shape, 1 / values)
    np.divide(smoothed, totals, out=shares, where=totals > 0)
    return shares


def value_tables(table: Table, smoothing: float | None) -> Floats:
    """Return P(value | class), as (values of all nominal features, classes)."""
    schema = table.schema
    places = feature_places(schema)
    tables = np.zeros((schema.levels.sum(), len(schema.classes)))
    for feature in schema.nominal:
        own = tables[places[feature] : places[feature] + schema.levels[feature]]
        _count_values(table.x[:, feature].copy(), table.labels, table.weights, own)
        own[:] = m_estimate(own.T, smoothing).T
    return tables


class _Known(NamedTuple):
    """The rows where a numeric feature is known, in `unit`s that keep squares from overflowing.

    floor: the least width, a sixth of the mean gap between distinct values.
    """

    values: Floats
    labels: Ints
    weights: Floats
    unit: float
    floor: float


def _known(table: Table, feature: int) -> _Known:
    values, labels, weights = table.x[:, feature].copy(), table.labels, table.weights
    if (missing := np.isnan(values)).any():
        values, labels, weights = values[~missing], labels[~missing], weights[~missing]
    rising = np.sort(values)
    if not (gaps := np.count_nonzero(rising[1:] != rising[:-1])):
        # A constant tells nothing: one made-up row gives every class the same curve.
        return _Known(np.append(values, 0.0)[:1], np.zeros(1, np.int32), np.ones(1), 1.0, 1.0)
    # A power of two, so that scaling by it loses nothing.
    unit = float(np.ldexp(0.5, np.frexp(max(-rising[0], rising[-1]))[1]))
    values /= unit
    return _Known(values, labels, weights, unit, (rising[-1] / unit - rising[0] / unit) / gaps / 6)


def _normal_curves(known: _Known, classes: int) -> tuple[Floats, Floats]:
    """Return each class's mean and sample deviation. A class with no values uses all rows."""
    rows, totals, means, squares = _moments(known.values, known.labels, known.weights, classes)
    if (absent := rows == 0).any():
        pooled = _moments(known.values, np.zeros_like(known.labels), known.weights, 1)[:, 0]
        rows[absent], totals[absent], means[absent], squares[absent] = pooled
    # The divisor is n - 1, but where rows weigh less than 1 a whole 1 could leave nothing.
    freedom = totals - np.minimum(totals / rows, 1)
    variances = np.divide(squares, freedom, out=np.zeros(classes), where=freedom > 0)
    return means, np.maximum(np.sqrt(variances), known.floor)


def gaussian_densities(table: Table) -> Densities:
    numeric, classes = table.schema.numeric, len(table.schema.classes)
    centres, widths = np.empty((2, len(numeric), classes))
    for line, feature in enumerate(numeric):
        known = _known(table, feature)
        means, sds = _normal_curves(known, classes)
        centres[line], widths[line] = means * known.unit, _in_own_units(sds, known.unit)
    starts = np.arange(centres.size + 1, dtype=np.int32)
    return Densities(widths, starts, centres.ravel(), np.ones(centres.size))


def kernel_densities(table: Table) -> Densities:
    numeric, classes = table.schema.numeric, len(table.schema.classes)
    widths = np.empty((len(numeric), classes))
    centres, shares = [np.empty(0)], [np.empty(0)]
    for line, feature in enumerate(numeric):
        known = _known(table, feature)
        means, sds = _normal_curves(known, classes)
        by_class = np.argsort(known.labels, kind="stable")
        ends = np.cumsum(np.bincount(known.labels, minlength=classes))
        for label, rows in enumerate(np.split(by_class, ends[:-1])):
            if len(rows):
                own, share, sds[label] = _kernels(known.values[rows], known.weights[rows], known)
            else:
                own, share = means[label : label + 1], np.ones(1)
            centres.append(own * known.unit)
            shares.append(share)
        widths[line] = _in_own_units(sds, known.unit)
    starts = np.cumsum([len(own) for own in centres]).astype(np.int32)
    return Densities(widths, starts, np.concatenate(centres), np.concatenate(shares))


def _kernels(values: Floats, weights: Floats, known: _Known) -> tuple[Floats, Floats, float]:
    """Centres, shares and bandwidth. John and Langley's 1/sqrt(n) is taken of the class's range."""
    width = max(float(np.ptp(values) / np.sqrt(len(values))), known.floor)
    cells = ((values - values.min()) * (CELLS_PER_BANDWIDTH / width)).astype(np.intp)
    totals = np.bincount(cells, weights)
    filled = totals > 0
    centres = np.bincount(cells, weights * values)[filled] / totals[filled]
    return centres, np.maximum(totals[filled] / totals.sum(), TINIEST), width


def _in_own_units(widths: Floats, unit: float) -> Floats:
    with np.errstate(over="ignore"):
        own: Floats = np.clip(widths * unit, TINIEST, 1 / TINIEST)
    return own


@kernel
def _count_values(cells: Floats, labels: Ints, weights: Floats, counts: Floats) -> None:
    for row in range(len(cells)):
        if not np.isnan(cells[row]):
            counts[int(cells[row]), labels[row]] += weights[row]


@kernel
def _moments(values: Floats, labels: Ints, weights: Floats, classes: int) -> Floats:
    """(4, classes) rows, total weight, mean, and weighted sum of squares about the mean."""
    moments = np.zeros((4, classes))
    for row in range(len(values)):
        moments[0, labels[row]] += 1
        moments[1, labels[row]] += weights[row]
        moments[2, labels[row]] += weights[row] * values[row]
    for label in range(classes):
        moments[2, label] /= moments[1, label]
    for row in range(len(values)):
        moments[3, labels[row]] += weights[row] * (values[row] - moments[2, labels[row]]) ** 2
    return moments
