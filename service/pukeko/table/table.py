"""The rows that a learner sees."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats, Ints
from pukeko.kernels import Crew, kernel
from pukeko.table.schema import Derivation, Schema

# So many rows stay in the processor's cache, and are too few to share among threads.
_ROWS_IN_A_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class Table:
    """At least one row, each with a known target and a weight above zero.

    x: (rows, features), nominal values as codes and NaN for missing. A learner that
        `reads_by_column` may find a `LazyMatrix` here.
    y: (rows,), a class code or a number.
    weights: (rows,). A weight of 2 counts as the row twice.
    groups: (rows,) a code that is the same for rows of one entity, such as a customer.
    times: (rows,) when each row came. `folds` keeps to both, where they are given.
    derive: the kinds of column from which `learners.fitting` is still to derive features.
    splits: the folds in which its features were cross-fitted, if any were.
    """

    schema: Schema
    x: Floats
    y: Floats
    weights: Floats
    # The table these rows were taken from, and which they are: `order` is derived from its order.
    _source: tuple[Table, Ints] | None = field(default=None, repr=False)
    groups: Ints | None = field(default=None, kw_only=True)
    times: Floats | None = field(default=None, kw_only=True)
    derive: tuple[Derivation, ...] = field(default=(), kw_only=True)
    splits: tuple[tuple[Ints, Ints], ...] = field(default=(), kw_only=True, repr=False)

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def labels(self) -> Ints:
        """(rows,) the class codes."""
        return self.y.astype(np.int32)

    @cached_property
    def class_weights(self) -> Floats:
        """(classes,) the total weight of each class."""
        totals = np.bincount(self.labels, self.weights, minlength=len(self.schema.classes))
        return totals.astype(np.float64)

    @property
    def has_row_roles(self) -> bool:
        return self.groups is not None or self.times is not None

    @cached_property
    def group_codes(self) -> Ints:
        """(rows,) the groups, numbered from 0 with no gaps. With none, each row is its own."""
        if self.groups is None:
            return np.arange(len(self), dtype=np.int32)
        return np.unique(self.groups, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def units(self) -> int:
        """How many groups there are, or else rows."""
        return len(self) if self.groups is None else int(self.group_codes.max()) + 1

    @cached_property
    def columns(self) -> Floats:
        """(features, rows) `x` transposed, for loops that scan one column."""
        source = self._source and self._source[0]
        if source and source.x.shape == self.x.shape and np.may_share_memory(source.x, self.x):
            return source.columns
        columns = np.empty(self.x.shape[::-1])

        def fill(block: int) -> None:
            rows = slice(block * _ROWS_IN_A_BLOCK, (block + 1) * _ROWS_IN_A_BLOCK)
            columns[:, rows] = self.x[rows].T

        with Crew(len(self) > _ROWS_IN_A_BLOCK) as crew:
            crew.run(fill, -(-len(self) // _ROWS_IN_A_BLOCK))
        return columns

    @cached_property
    def order(self) -> Ints:
        """(numeric features, rows) the rows by rising value, missing last.

        Its lines follow `schema.numeric`. Folds and ensemble rounds share one sort.
        """
        if self._source is not None:
            source, rows = self._source
            return source.order if len(rows) == len(source) else _keep_rows(source.order, rows)
        order = np.empty((len(self.schema.numeric), len(self)), dtype=np.int32)

        def fill(line: int) -> None:
            order[line] = _rising_order(self.x[:, self.schema.numeric[line]])

        with Crew(len(self) > _ROWS_IN_A_BLOCK) as crew:
            crew.run(fill, len(order))
        return order

    def take(self, rows: NDArray[np.integer[Any]]) -> Table:
        rising = bool(np.all(rows[1:] > rows[:-1]))
        source = (self, rows.astype(np.int32)) if rising else None
        return replace(self.sample(rows), _source=source)

    def sample(self, rows: NDArray[np.integer[Any]] | slice) -> Table:
        """As `take`, but it sorts its own columns, which is quicker for a few rows of many."""
        return Table(
            self.schema,
            self.x[rows],
            self.y[rows],
            self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            derive=self.derive,
        )

    def with_features(self, schema: Schema, x: Floats) -> Table:
        """The same rows, described by other columns."""
        return Table(schema, x, self.y, self.weights, groups=self.groups, times=self.times)

    def as_it_is(self) -> Table:
        """The same table, with no features to be derived."""
        return replace(self, derive=(), _source=(self, np.arange(len(self), dtype=np.int32)))

    def without_features(self) -> Table:
        """All that a split needs, with nothing to copy when its rows are taken."""
        return self.with_features(Schema((), self.schema.target), np.empty((len(self), 0)))

    def reweighted(self, weights: Floats) -> Table:
        """The same rows with other weights, less those whose weight is zero."""
        rows = np.flatnonzero(weights > 0).astype(np.int32)
        kept = slice(None) if len(rows) == len(self) else rows
        return replace(self.sample(kept), weights=weights[kept], _source=(self, rows))

    def with_full_weight(self) -> Table:
        """With weights that average at least 1. Learners count weight as rows, so weights that
        sum to 1 would leave them one row to learn from.
        """
        mean = self.weights.mean()
        return self.reweighted(self.weights / mean) if mean < 1 else self


def _rising_order(column: Floats) -> NDArray[np.int64]:
    """A stable argsort, by way of numpy's vectorised sort, which is several times faster.

    Each cell becomes an integer that sorts as the cell does, with its row in the lowest bits.
    """
    cells = np.fmin(column, np.inf) + 0.0  # Missing goes last, and -0 equals 0.
    bits, row_bits = cells.view(np.int64), (1 << len(cells).bit_length()) - 1
    keys = bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
    keys &= ~row_bits
    keys |= np.arange(len(cells))
    keys.sort()
    rows: NDArray[np.int64] = keys & row_bits
    # Cells that differ only in the bits that were overwritten may still be out of order.
    nearly = cells.take(rows)
    return rows[np.argsort(nearly, kind="stable")] if (nearly[1:] < nearly[:-1]).any() else rows


@kernel
def _keep_rows(order: Ints, rows: Ints) -> Ints:
    """`order` with only `rows` left in it, numbered afresh."""
    new_number = np.full(order.shape[1], -1, dtype=np.int32)
    for position in range(len(rows)):
        new_number[rows[position]] = position
    kept = np.empty((order.shape[0], len(rows)), dtype=np.int32)
    for line in range(order.shape[0]):
        filled = 0
        for row in order[line]:
            if new_number[row] >= 0:
                kept[line, filled] = new_number[row]
                filled += 1
    return kept
