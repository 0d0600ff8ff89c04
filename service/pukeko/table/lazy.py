"""Cells that become floats only when they are asked for, so that a table may exceed memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Codes, Floats
from pukeko.table.texts import Texts, with_texts

# Rows are stored, scored and exported in groups of this many. One group is always held as floats.
GROUP_ROWS = 2**16

Rows = NDArray[np.integer[Any]] | NDArray[np.bool_] | slice


class LazyCells(ABC):
    """One column. Indexing gives new floats, and nothing is kept of them."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: Rows) -> Floats: ...

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The memory that it holds meanwhile."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return self[:]


Cells = Floats | LazyCells


def row_groups(rows: int) -> list[slice]:
    return [slice(start, min(start + GROUP_ROWS, rows)) for start in range(0, rows, GROUP_ROWS)]


def column_blocks(columns: Sequence[Cells]) -> Iterator[Floats]:
    """Yield (columns, rows) floats: many short columns at a time, or one long one."""
    step = GROUP_ROWS // max(len(columns[0]), 1) + 1 if columns else 1
    for start in range(0, len(columns), step):
        block = [cells[:] for cells in columns[start : start + step]]
        yield np.array(block) if len(block) > 1 else block[0][np.newaxis]


def is_long(rows: int) -> bool:
    return rows > GROUP_ROWS


@dataclass(frozen=True, eq=False)
class _Coded(LazyCells):
    meanings: Floats
    codes: Codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> Floats:
        return self.meanings[self.codes[rows]]

    @property
    def nbytes(self) -> int:
        return self.meanings.nbytes + self.codes.nbytes


@dataclass(frozen=True, eq=False)
class _Picked(LazyCells):
    source: Cells
    rows: Codes

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Rows) -> Floats:
        return self.source[self.rows[rows]]

    @property
    def nbytes(self) -> int:
        return self.source.nbytes


def coded(meanings: Floats, codes: Codes) -> Cells:
    """Return `meanings[codes]`, lazily if it is long."""
    return _Coded(meanings, codes) if is_long(len(codes)) else meanings[codes]


def picked(columns: Sequence[Cells], rows: Rows) -> list[Cells]:
    """Return these rows of each column: lazily, if they are many and the column is lazy."""
    if not any(isinstance(cells, LazyCells) for cells in columns):
        return [cells[rows] for cells in columns]
    count = len(columns[0])
    if isinstance(rows, slice):
        places: Codes = np.arange(*rows.indices(count), dtype=np.int32)
    else:
        places = np.flatnonzero(rows) if rows.dtype == np.bool_ else cast(Codes, rows)
    if len(places) == count and (places[1:] > places[:-1]).all():
        return [*columns]
    if is_long(len(places)):
        return [_Picked(cells, places) for cells in columns]
    return [cells[rows] for cells in columns]


@dataclass(frozen=True, eq=False)
class LazyMatrix:
    """Stands in for a long (rows, features) array, in code that reads it by column or in batches.

    `x[rows, feature]` is floats, and so is `x[rows]` for up to a row group. `np.asarray` gives all.
    texts: as in `table.texts`.
    """

    columns: Sequence[Cells]
    texts: Mapping[int, Texts] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    @property
    def size(self) -> int:
        return len(self) * len(self.columns)

    @property
    def nbytes(self) -> int:
        return sum(cells.nbytes for cells in self.columns)

    @property
    def T(self) -> Iterator[Floats]:
        return (cells[:] for cells in self.columns)

    def __getitem__(self, key: Rows | tuple[Rows, int]) -> Floats:
        if isinstance(key, tuple):
            return self.columns[key[1]][key[0]]
        columns = picked(self.columns, key)
        return matrix_of(columns, len(columns[0]), self.texts)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return _filled(self.columns, len(self))


def matrix_of(columns: Sequence[Cells], rows: int, texts: Mapping[int, Texts]) -> Floats:
    """Return the columns side by side, as a `LazyMatrix` if any of them is lazy."""
    if any(isinstance(cells, LazyCells) for cells in columns):
        return cast(Floats, LazyMatrix(columns, texts))
    return with_texts(_filled(columns, rows), texts)


def in_memory(x: Floats) -> Floats:
    """Return a matrix as an array, with its texts."""
    lazy = as_lazy(x)
    return x if lazy is None else with_texts(np.asarray(x), lazy.texts)


def as_lazy(x: Floats) -> LazyMatrix | None:
    matrix: object = x
    return matrix if isinstance(matrix, LazyMatrix) else None


def _filled(columns: Sequence[Cells], rows: int) -> Floats:
    x = np.empty((rows, len(columns)))
    for position, cells in enumerate(columns):
        x[:, position] = cells[:]
    return x
