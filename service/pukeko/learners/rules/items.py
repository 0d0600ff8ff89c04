"""A table as items: the categories, bins and missing values that occur in it."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import Field

from pukeko.arrays import Bools, Floats, Ints
from pukeko.features.discretize import Discretize
from pukeko.features.discretizers import Method
from pukeko.kernels import kernel
from pukeko.models.rules.condition import Condition, is_missing, one_of
from pukeko.table import Table

Discretizer = Annotated[Method, Field(description="How numbers are cut into bins.")]


class Items:
    """A table coded as items. Its columns are the table's features, without the constant ones.

    features: (columns,) the feature of each. starts: (columns + 1,) the first item of each.
    codes: (rows, columns) each cell's item. A column's items rise, with missing last.
    column_of, is_missing: (items,).
    """

    def __init__(self, table: Table, step: Discretize) -> None:
        self.table = table
        self._cuts = step.cuts_by_feature()
        levels = table.schema.levels.copy()
        levels[step.numeric] = np.diff(step.starts) + 1
        binned = step.transform(table.x)
        firsts = np.cumsum(levels + 1) - levels - 1
        slots = np.where(np.isnan(binned), levels, binned).astype(np.int32) + firsts
        slot_feature = np.repeat(np.arange(len(levels)), levels + 1)
        occurs = np.bincount(slots.ravel(), minlength=len(slot_feature)) > 0
        sizes = np.bincount(slot_feature[occurs], minlength=len(levels))
        used = occurs & (sizes[slot_feature] > 1)

        self.features = np.flatnonzero(sizes > 1)
        self.starts = np.append(0, np.cumsum(sizes[self.features])).astype(np.int32)
        item_of_slot = (np.cumsum(used) - 1).astype(np.int32)
        self.codes = np.ascontiguousarray(item_of_slot[slots[:, self.features]])
        self.column_of = np.repeat(np.arange(len(self.features)), sizes[self.features])
        self._values = np.flatnonzero(used) - firsts[slot_feature[used]]
        self.is_missing = self._values == levels[slot_feature[used]]
        self.is_bin = (table.schema.levels[slot_feature[used]] == 0) & ~self.is_missing

    def __len__(self) -> int:
        return len(self.column_of)

    def tally(self, rows: Ints) -> Floats:
        """Return the weight of these rows by item and class, as (items, classes)."""
        counts = np.zeros((len(self), len(self.table.schema.classes)))
        _tally(self.codes, self.table.labels, self.table.weights, rows, counts)
        return counts

    def class_weights(self, rows: Ints) -> Floats:
        table = self.table
        totals = np.bincount(table.labels[rows], table.weights[rows], len(table.schema.classes))
        return totals.astype(np.float64)

    def condition(self, allowed: Iterable[int]) -> Condition:
        """Return the condition that allows these items of one column. Bins must be adjacent."""
        items = list(allowed)
        feature = int(self.features[self.column_of[items[0]]])
        values = [int(self._values[item]) for item in items if not self.is_missing[item]]
        missing = float(len(values) < len(items))
        if not values:
            return is_missing(feature)
        if feature not in self._cuts:
            return one_of(feature, values, missing)
        edges = [-np.inf, *self._cuts[feature].tolist(), np.inf]
        return Condition(feature, edges[min(values)], edges[max(values) + 1], missing=missing)


def bit_set(mask: Bools) -> int:
    """Pack a mask into the bits of an integer, which Python intersects quickly."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


@kernel
def _tally(codes: Ints, labels: Ints, weights: Floats, rows: Ints, counts: Floats) -> None:
    for row in rows:
        for column in range(codes.shape[1]):
            counts[codes[row, column], labels[row]] += weights[row]
