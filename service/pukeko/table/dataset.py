"""A typed table as it was uploaded, before anyone has chosen a target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.table.schema import Column

if TYPE_CHECKING:
    from pukeko.io.raw import RawTable


@dataclass(frozen=True, eq=False)
class Dataset:
    """cells: one (rows,) array per column, coded as `Column` describes; finite or NaN.

    weights: (rows,), where the file itself weighs its rows, as ARFF can.
    written: gives the cells as their file had them, of which these are one view. None where
    there is no text behind them. `written_bytes` is the memory that it holds meanwhile.
    """

    columns: tuple[Column, ...]
    cells: tuple[Floats, ...]
    weights: Floats | None = None
    written: Callable[[], RawTable] | None = None
    written_bytes: int = 0

    def __len__(self) -> int:
        return len(self.cells[0]) if self.cells else 0

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    @property
    def nbytes(self) -> int:
        labels = sum(50 + len(value) for column in self.columns for value in column.values)
        return labels + self.written_bytes + sum(cells.nbytes for cells in self.cells)

    def __getitem__(self, name: str) -> tuple[Column, Floats]:
        if name not in self.positions:
            raise InvalidInput(
                "unknown_column",
                f"The dataset has no column {quoted(name)}. {suggestion(name, self.positions)}",
            )
        position = self.positions[name]
        return self.columns[position], self.cells[position]

    def take(self, rows: NDArray[np.integer[Any]] | slice) -> Dataset:
        """These rows' typed cells, without their text."""
        weights = None if self.weights is None else self.weights[rows]
        return Dataset(self.columns, tuple(cells[rows] for cells in self.cells), weights)

    def records(self) -> list[dict[str, str | float | None]]:
        return [
            {
                column.name: column.to_json(cell)
                for column, cell in zip(self.columns, row, strict=True)
            }
            for row in zip(*(cells.tolist() for cells in self.cells), strict=True)
        ]
