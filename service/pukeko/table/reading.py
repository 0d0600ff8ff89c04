"""How a column's text is read. It is decided once, from the training file, and stays with it."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats

DecimalMark = Literal[".", ","]
Quantity = Literal["numeric", "date"]


def _about(description: str) -> Any:
    return Field(description=description)


@dataclass(frozen=True)
class Reading:
    """How a column's text is read. What its file never showed is null."""

    decimal: Annotated[
        DecimalMark | None, _about("The decimal mark. The other mark groups thousands.")
    ] = None
    day_first: Annotated[bool | None, _about("Whether 01/02/2024 is 1 February.")] = None
    missing: Annotated[tuple[str, ...], _about("Its own words for a missing value.")] = ()
    merge_case: Annotated[bool, _about("Whether Red, red and red. are one category.")] = True
    exact_codes: Annotated[bool, _about("Whether 1.10 is not 1.1, nor aB3x Ab3X.")] = False
    unit: Annotated[str, _about("The percent or currency sign that its numbers had.")] = ""
    scale: Annotated[
        float | None,
        Field(ge=1, description="A round number that none of its numbers exceeded."),
    ] = None
    serial_dates: Annotated[bool, _about("Whether 45376 is a spreadsheet's date.")] = False

    def first_way(self, kind: Quantity) -> bool | None:
        """True for a decimal point or for the day first, false for a comma or the month first."""
        if kind == "date":
            return self.day_first
        return None if self.decimal is None else self.decimal == "."

    def with_way(self, kind: Quantity, first: bool | None) -> Self:
        if first is None:
            return self
        if kind == "date":
            return replace(self, day_first=first)
        return replace(self, decimal="." if first else ",")

    def with_missing(self, words: tuple[str, ...]) -> Self:
        return replace(self, missing=tuple(dict.fromkeys((*self.missing, *words))))

    def with_scale_of(self, numbers: Floats) -> Self:
        largest = float(np.fmax.reduce(np.abs(numbers), initial=np.nan))
        if not largest <= 1e300:
            return replace(self, scale=None)
        if self.unit == "%":  # Tight, so that a bare 5 is not taken for 500% beside 150%.
            return replace(self, scale=float(math.ceil(max(largest, 1))))
        return replace(self, scale=10.0 ** math.ceil(math.log10(max(largest, 1))))


# For a column that was not read from text.
UNKNOWN = Reading()
