"""What columns mean: names, types and category labels."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import numpy as np

from pukeko.arrays import Ints
from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.table.reading import UNKNOWN, Reading

ColumnType = Literal["numeric", "nominal", "date", "text"]
Task = Literal["classification", "regression"]

EPOCH = datetime(1970, 1, 1)


def number_label(number: float) -> str:
    """The shortest spelling that reads back as `number`: 1, never 1.0."""
    return repr(float(number) + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class Column:
    """Every cell is a float, and NaN is missing.

    A nominal or text cell is an index into `values`; a date is seconds since 1970, UTC.
    `reading` says how text becomes such a cell.
    """

    name: str
    type: ColumnType = "numeric"
    values: tuple[str, ...] = ()
    ordered: bool = False
    reading: Reading = UNKNOWN

    @property
    def is_coded(self) -> bool:
        return self.type in ("nominal", "text")

    def label(self, cell: float) -> str:
        """A cell in the user's words, exactly."""
        if math.isnan(cell):
            return "?"
        if self.is_coded:
            return self.values[int(cell)]
        if self.type == "date":
            return (EPOCH + timedelta(seconds=cell)).isoformat().removesuffix("T00:00:00")
        return number_label(cell)

    def short_label(self, cell: float) -> str:
        """A computed cell, such as a threshold or a mean, rounded for reading."""
        if self.is_coded or not math.isfinite(cell):
            return self.label(cell)
        if self.type == "date":
            return self.label(math.floor(cell))
        return number_label(round(cell, 6) if abs(cell) >= 0.1 else float(f"{cell:.6g}"))

    def to_json(self, cell: float) -> str | float | None:
        if math.isnan(cell):
            return None
        if self.type != "numeric":
            return self.label(cell)
        return int(cell) if float(cell).is_integer() and abs(cell) < 2**53 else float(cell)


@dataclass(frozen=True)
class Schema:
    """A model's inputs, each numeric, date or nominal, and its target."""

    features: tuple[Column, ...]
    target: Column

    @property
    def task(self) -> Task:
        return "classification" if self.target.is_coded else "regression"

    @property
    def classes(self) -> tuple[str, ...]:
        """Declared classes count, even where no row has them. Empty for regression."""
        return self.target.values

    @property
    def outputs(self) -> int:
        """How many numbers a model gives for a row: one per class, or the predicted value."""
        return max(len(self.classes), 1)

    @cached_property
    def levels(self) -> Ints:
        """(features,) how many values each nominal feature has; 0 for a number or a date."""
        return np.array([len(column.values) for column in self.features], dtype=np.int32)

    @cached_property
    def numeric(self) -> Ints:
        """The positions of the features that are numbers or dates."""
        return np.flatnonzero(self.levels == 0).astype(np.int32)

    @cached_property
    def nominal(self) -> Ints:
        return np.flatnonzero(self.levels).astype(np.int32)

    def feature_index(self, name: str) -> int:
        names = [column.name for column in self.features]
        if name not in names:
            raise InvalidInput(
                "unknown_column", f"There is no feature {quoted(name)}. {suggestion(name, names)}"
            )
        return names.index(name)

    def class_index(self, label: str) -> int:
        # The reader takes a `Column`, so it imports this module.
        from pukeko.table.cells.reader import class_index

        return class_index(self.classes, label)
