"""Rough sets: groups of indiscernible rows, and reducts (minimal sets of columns).

Pawlak, "Rough sets", 1982.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from pukeko.arrays import Bools, Floats, Ints
from pukeko.learners.rules.items import Items
from pukeko.table.folds import rows_where


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows grouped by their values in the columns chosen so far.

    group: (rows,) numbered from 0 with no gaps.
    """

    items: Items
    rows: Ints
    group: Ints

    @classmethod
    def by(cls, items: Items, columns: list[int]) -> Partition:
        rows = np.arange(len(items.codes), dtype=np.int32)
        partition = cls(items, rows, np.zeros_like(rows))
        for column in columns:
            partition = partition.refined(column)
        return partition

    def refined(self, column: int) -> Partition:
        keys = self.group.astype(np.int64) * len(self.items) + self.items.codes[self.rows, column]
        return Partition(self.items, self.rows, _renumbered(keys))

    def boundary(self) -> Partition:
        """Return the partition of only the groups that hold more than one class."""
        places = rows_where(~self.is_certain)
        return Partition(self.items, self.rows[places], _renumbered(self.group[places]))

    @cached_property
    def is_certain(self) -> Bools:
        """A mask of the rows in the lower approximation of their class."""
        return np.asarray(np.bincount(self._cells[0])[self.group] == 1)

    def upper(self, label: int) -> Bools:
        """Return a mask of the rows in the upper approximation of a class."""
        groups, labels, _ = self._cells
        return np.isin(self.group, groups[labels == label])

    def majority(self) -> Ints:
        """Return the most common class of each group; the first wins a tie."""
        groups, labels, weights = self._cells
        ranked = np.lexsort((-weights, groups))
        return labels[ranked[np.unique(groups[ranked], return_index=True)[1]]]

    def doubt(self) -> tuple[float, float]:
        """Return the share of weight in mixed groups, and the class's conditional entropy."""
        groups, _, weights = self._cells
        shares = weights / self.items.table.class_weights.sum()
        sizes = np.bincount(groups, shares)
        entropy = xlogy(sizes, sizes).sum() - xlogy(shares, shares).sum()
        return round(float(sizes[np.bincount(groups) > 1].sum()), 12), round(float(entropy), 12)

    @cached_property
    def _cells(self) -> tuple[Ints, Ints, Floats]:
        """The group, class and weight of each (group, class) pair that occurs."""
        table, classes = self.items.table, len(self.items.table.schema.classes)
        keys = self.group.astype(np.int64) * classes + table.labels[self.rows]
        pairs, pair_of = np.unique(keys, return_inverse=True)
        weights = np.bincount(pair_of, table.weights[self.rows]).astype(np.float64)
        return (pairs // classes).astype(np.int32), (pairs % classes).astype(np.int32), weights


def _renumbered(keys: np.typing.NDArray[np.integer]) -> Ints:
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def find_reduct(items: Items, most: int) -> tuple[list[int], bool]:
    """Return a minimal set of columns that leaves as many rows certain as all columns do.

    Each step adds the column that leaves the lowest class entropy. The second result is false if
    `most` columns are not enough.
    """
    columns = list(range(items.codes.shape[1]))
    unavoidable = _uncertain_rows(items, columns)
    boundary = Partition.by(items, []).boundary()
    chosen: list[int] = []
    while len(boundary.rows) > unavoidable and len(chosen) < most:
        others = [column for column in columns if column not in chosen]
        chosen.append(min(others, key=lambda column: boundary.refined(column).doubt()[::-1]))
        boundary = boundary.refined(chosen[-1]).boundary()
    for column in chosen[::-1]:
        rest = [other for other in chosen if other != column]
        if _uncertain_rows(items, rest) == len(boundary.rows):
            chosen = rest
    return chosen, len(boundary.rows) == unavoidable


def _uncertain_rows(items: Items, columns: list[int]) -> int:
    boundary = Partition.by(items, []).boundary()
    for column in columns:
        if len(boundary.rows):
            boundary = boundary.refined(column).boundary()
    return len(boundary.rows)
