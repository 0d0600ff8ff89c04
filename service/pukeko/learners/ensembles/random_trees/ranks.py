"""A table's cells as whole numbers, made once for all the trees of a forest."""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.table import Table

MISSING = 2**31 - 1


class Ranks(NamedTuple):
    """cells: (features, rows) a category's code, a number's place among its column's distinct
    values, or MISSING.

    values: those distinct values, rising. A numeric feature's begin at `starts` (features,).
    levels, is_unordered: (features,) how many categories each has, and whether they lack an order.
    """

    cells: Ints
    values: Floats
    starts: Ints
    levels: Ints
    is_unordered: Bools

    @classmethod
    def of(cls, table: Table) -> "Ranks":
        schema = table.schema
        cells = np.full((len(schema.features), len(table)), MISSING, dtype=np.int32)
        for feature in schema.nominal:
            cells[feature] = np.nan_to_num(table.x[:, feature], nan=MISSING)
        values, sizes = [np.empty(0)], np.zeros(len(cells), dtype=np.int32)
        for feature, order in zip(schema.numeric, table.order, strict=True):
            rising = table.x[:, feature].take(order)
            rising = rising[~np.isnan(rising)]
            is_new = np.ones(len(rising), dtype=np.bool_)
            is_new[1:] = rising[1:] != rising[:-1]
            cells[feature, order[: len(rising)]] = np.cumsum(is_new) - 1
            values.append(rising[is_new])
            sizes[feature] = len(values[-1])
        starts = (np.cumsum(sizes) - sizes).astype(np.int32)
        is_unordered = np.array([bool(own.values) and not own.ordered for own in schema.features])
        return cls(cells, np.concatenate(values), starts, schema.levels, is_unordered)
