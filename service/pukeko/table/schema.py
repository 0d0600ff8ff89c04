"""What columns mean: names, types and category labels."""

import math
import struct
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from pukeko.arrays import Ints
from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.table.reading import UNKNOWN, Reading

ColumnType = Literal["numeric", "nominal", "date", "text"]
Task = Literal["classification", "regression"]
# The kinds of column that further features are derived from.
Derivation = Literal["dates", "categories", "text"]
DERIVATIONS: tuple[Derivation, ...] = get_args(Derivation)

EPOCH = datetime(1970, 1, 1)
# A NaN with bits of its own, for a category that a model never saw. To learners it is missing.
# Target statistics tell the two apart, since a blank can say much and a new customer says nothing.
UNSEEN_BITS = 0x7FF8_0000_0000_0001
UNSEEN: float = struct.unpack("d", struct.pack("q", UNSEEN_BITS))[0]


def number_label(number: float) -> str:
    """The shortest spelling that reads back as `number`: 1, never 1.0."""
    return repr(float(number) + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class Column:
    """Every cell is a float, and NaN is missing.

    A nominal or text cell is an index into `values`; a date is seconds since 1970, UTC.
    `reading` says how text becomes such a cell. A model's text column has no `values`: the strings
    come with the rows, as `table.texts` describes.

    negation: for a derived column whose name is a statement, the opposite statement.
    """

    name: str
    type: ColumnType = "numeric"
    values: tuple[str, ...] = ()
    ordered: bool = False
    reading: Reading = UNKNOWN
    negation: str = ""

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
        """A computed cell, such as a threshold, rounded for reading."""
        if self.is_coded or not math.isfinite(cell):
            return self.label(cell)
        if self.type == "date":
            return self.label(math.floor(cell))
        return number_label(round(cell, 6) if abs(cell) >= 0.1 else float(f"{cell:.6g}"))

    def rough_label(self, cell: float) -> str:
        """An estimate, such as a model's answer, to six digits. A large one keeps two decimals."""
        if self.type == "numeric" and math.isfinite(cell):
            return number_label(round(cell, 2) if abs(cell) >= 1000 else float(f"{cell:.6g}"))
        return self.short_label(cell)

    def statement(self, codes: Collection[int]) -> str | None:
        """Return `review has "refund"` or its `negation`, if that is what these values say."""
        if not self.negation or len(codes) != 1:
            return None
        return self.name if 1 in codes else self.negation

    def to_json(self, cell: float) -> str | float | None:
        if math.isnan(cell):
            return None
        if self.type != "numeric":
            return self.label(cell)
        return int(cell) if float(cell).is_integer() and abs(cell) < 2**53 else float(cell)


@dataclass(frozen=True)
class Schema:
    """A model's inputs, and its target. Learners never see text, only features made of it."""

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
        """(features,) how many values each nominal feature has; 0 for any other."""
        return np.array([len(column.values) for column in self.features], dtype=np.int32)

    @cached_property
    def numeric(self) -> Ints:
        """The positions of the features that are numbers or dates."""
        return np.flatnonzero([not column.is_coded for column in self.features]).astype(np.int32)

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
