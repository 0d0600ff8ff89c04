"""One test on one feature."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.table import Column


class Condition(NamedTuple):
    """A number meets it if low < cell <= high, and a category if its code is among `values`.

    `low` and `high` bound the codes too. missing: how far a missing value meets it, from 0 to 1.
    """

    feature: int
    low: float = -math.inf
    high: float = math.inf
    values: tuple[int, ...] = ()
    missing: float = 0.0

    @property
    def takes_no_value(self) -> bool:
        return self.low >= self.high

    def other_codes(self, column: Column) -> list[int]:
        return sorted(set(range(len(column.values))).difference(self.values))

    def met_by(self, columns: Floats) -> Bools:
        """Return a mask of the rows that fully meet it. `columns` is (features, rows)."""
        cells = columns[self.feature]
        met: Bools = (cells > self.low) & (cells <= self.high)
        if len(self.values) > 1:
            met &= np.isin(cells, self.values)
        if self.missing == 1:
            met |= np.isnan(cells)
        return met


def one_of(feature: int, codes: Iterable[int], missing: float = 0.0) -> Condition:
    values = tuple(sorted(codes))
    if not values:
        return Condition(feature, high=-math.inf, missing=missing)
    return Condition(feature, values[0] - 1, values[-1], values, missing)


def is_missing(feature: int) -> Condition:
    return one_of(feature, (), missing=1.0)


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """Merge the conditions into one per feature, in order of first mention."""
    by_feature: dict[int, Condition] = {}
    for new in conditions:
        if old := by_feature.get(new.feature):
            low, high = max(old.low, new.low), min(old.high, new.high)
            missing = old.missing * new.missing
            if old.values or new.values or low >= high:
                new = one_of(new.feature, set(old.values) & set(new.values), missing)
            else:
                new = Condition(new.feature, low, high, missing=missing)
        by_feature[new.feature] = new
    return tuple(by_feature.values())
