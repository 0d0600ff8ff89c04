"""A typed table as it was uploaded, before anyone has chosen a target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.table.lazy import Cells, Rows, picked
from pukeko.table.schema import Column

if TYPE_CHECKING:
    from pukeko.io.raw import RawTable


@dataclass(frozen=True, eq=False)
class Dataset:
    """cells: (rows,) for each column, coded as `Column` describes; finite or NaN.

    weights: (rows,), where the file itself weighs its rows, as ARFF can.
    written: gives some rows as their file had them, like `RawTable.between`. The cells are one
    view of that. None where there is no text behind them.
    written_bytes: the memory that `written` holds meanwhile.
    """

    columns: tuple[Column, ...]
    cells: tuple[Cells, ...]
    weights: Floats | None = None
    written: Callable[[slice], RawTable] | None = None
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
        position = self.position(name)
        return self.columns[position], self.cells[position][:]

    def position(self, name: str) -> int:
        if name not in self.positions:
            raise InvalidInput(
                "unknown_column",
                f"The dataset has no column {quoted(name)}. {suggestion(name, self.positions)}",
            )
        return self.positions[name]

    def take(self, rows: Rows) -> Dataset:
        """These rows' typed cells, without their text."""
        weights = None if self.weights is None else self.weights[rows]
        return Dataset(self.columns, tuple(picked(self.cells, rows)), weights)

    def records(self) -> list[dict[str, str | float | None]]:
        return [
            {
                column.name: column.to_json(cell)
                for column, cell in zip(self.columns, row, strict=True)
            }
            for row in zip(*(cells[:].tolist() for cells in self.cells), strict=True)
        ]
