"""A table's cells as one-byte bin numbers, which is all that the booster's trees look at."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Bools, Floats, Ints
from pukeko.errors import quoted
from pukeko.kernels import map_on_threads
from pukeko.notices import warn
from pukeko.table import Column, Table

Bytes = NDArray[np.uint8]

MISSING_BIN = 0
MAX_BINS = 255
MAX_ROWS_FOR_CUTS = 200_000
MIN_ROWS_FOR_THREADS = 10_000


@dataclass(frozen=True, eq=False)
class Bins:
    """cells: (rows, features) bin numbers, from 1 for known values.

    sizes: (features,) how many bins each has, counting the one for missing.
    is_unordered: (features,) whether a split may choose any set of its bins.
    cuts: (features, 256) for a number, the upper edge of each bin.
    of_values: for each nominal feature, (values,) the bin of each value.
    """

    cells: Bytes
    sizes: Ints
    is_unordered: Bools
    cuts: Floats
    of_values: dict[int, Bytes]

    @classmethod
    def of(cls, table: Table) -> "Bins":
        features = table.schema.features
        cells = np.empty(table.x.shape, dtype=np.uint8)
        cuts, of_values = np.full((len(features), MAX_BINS + 1), np.inf), {}

        def fill(feature: int) -> int:
            column, own = features[feature], table.x[:, feature].copy()
            is_missing = np.isnan(own)
            if column.values:
                of_values[feature] = _category_bins(column, own[~is_missing])
                bins = of_values[feature][np.where(is_missing, 0, own).astype(np.intp)]
            else:
                edges = _edges(own[~is_missing])
                cuts[feature, 1 : len(edges) + 1] = edges
                bins = (np.searchsorted(edges, own) + 1).astype(np.uint8)
            bins[is_missing] = MISSING_BIN
            cells[:, feature] = bins
            return int(bins.max()) + 1

        threads = len(features) if len(cells) >= MIN_ROWS_FOR_THREADS else 1
        sizes = np.fromiter(map_on_threads(fill, range(len(features)), threads), dtype=np.int32)
        for feature in sorted(of_values):
            _warn_if_pooled(features[feature], of_values[feature])
        is_unordered = np.array([len(f.values) > 2 and not f.ordered for f in features])
        return cls(cells, sizes, is_unordered, cuts, of_values)


def _edges(known: Floats) -> Floats:
    """Return cuts halfway between values, so that bins hold about as many rows each."""
    ordered = np.sort(known[:: len(known) // MAX_ROWS_FOR_CUTS + 1])
    values = lows = np.unique(ordered)
    if len(values) > MAX_BINS:
        lows = np.unique(ordered[np.arange(1, MAX_BINS) * len(ordered) // MAX_BINS])
    lows = lows[lows < values[-1:]]
    highs = values[np.searchsorted(values, lows) + 1]
    middles = lows / 2 + highs / 2
    return np.where(middles < highs, middles, lows)  # Neighbouring floats have nothing between.


def _category_bins(column: Column, known: Floats) -> Bytes:
    """Return each value's bin. One that no row has counts as missing, unless values are ordered."""
    counts = np.bincount(known.astype(np.intp), minlength=len(column.values))
    if column.ordered:
        return (np.searchsorted(_edges(known), np.arange(len(counts))) + 1).astype(np.uint8)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.where(counts > 0, np.minimum(ranks + 1, MAX_BINS), MISSING_BIN).astype(np.uint8)


def _warn_if_pooled(column: Column, bins: Bytes) -> None:
    if not column.ordered and (present := np.count_nonzero(bins)) > MAX_BINS:
        warn(
            "values_pooled",
            f"{quoted(column.name)} has {present:,} values, and gradient boosting tells at most "
            f"{MAX_BINS} apart, so the rarest were pooled.",
            column.name,
        )
