"""Parse one input value into a cell of a model's column."""

import math
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.table.cells.dates import read_date_or_serial, read_known_date
from pukeko.table.cells.markers import Markers, is_placeholder
from pukeko.table.cells.mismatches import Fault
from pukeko.table.cells.numerals import preferring, read_known_number, unit_sign
from pukeko.table.cells.spellings import CategoryIndex, truth_of
from pukeko.table.cells.words import MISSING, MISSING_AMONG_NUMBERS, tidy
from pukeko.table.reading import Quantity
from pukeko.table.schema import UNSEEN, Column

Value = TypeVar("Value")


class Cell(NamedTuple):
    """A parsed cell. `value` is NaN if it is missing or cannot be read."""

    value: float
    fault: Fault | None = None


_MISSING = Cell(math.nan)


class CellReader:
    """Parses strings by one column's type and reading. All input to a model follows its rules.

    way_is_given: the user has specified the decimal mark, so it is not questioned.
    """

    def __init__(self, column: Column, way_is_given: bool = False) -> None:
        self.column = column
        self._way_is_given = way_is_given
        self.kind: Quantity = "date" if column.type == "date" else "numeric"
        self.first_way = column.reading.first_way(self.kind)
        self.markers = Markers(column.reading.missing, column.reading.merge_case)
        self.missing_values = self.markers.values(self.kind, self.first_way)
        self.codes = {
            value: float(code)
            for code, value in enumerate(column.values)
            if not self.markers.has_category(value)
        }

    def read(self, word: str, is_number: bool = False) -> Cell:
        """Parse a word. `is_number`: it was a number in JSON or a workbook, so is unambiguous."""
        if word in self.codes:
            return Cell(self.codes[word])
        word = tidy(word)
        if self.column.is_coded:
            if word in MISSING or self.markers.has_category(word):
                return _MISSING
            code = self._categories.find(word, is_number)
            return Cell(UNSEEN, "unseen_category") if code is None else Cell(float(code))
        if is_number and self.kind == "numeric":
            cell = self._given_number(float(word))
        elif word.lower() in MISSING_AMONG_NUMBERS or self.markers.has_word(word):
            return _MISSING
        else:
            cell = self._date(word) if self.kind == "date" else self._number(word)
        return _MISSING if cell.value in self.missing_values else cell

    def text(self, word: str) -> str | None:
        """Return a value of a text column, or None if it is missing."""
        word = tidy(word)
        return None if word in MISSING or self.markers.has_category(word) else word

    def both_ways(self, word: str) -> tuple[float, float]:
        if self.kind == "numeric":
            return read_known_number(word)
        return (read_date_or_serial if self.column.reading.serial_dates else read_known_date)(word)

    @cached_property
    def _categories(self) -> CategoryIndex:
        return CategoryIndex(self.column.values, self.column.reading)

    def _date(self, word: str) -> Cell:
        first, second = both = self.both_ways(word)
        if self.first_way is None and abs(first - second) > 0:
            return Cell(math.nan, "ambiguous_date")
        if math.isnan(moment := preferring(self.first_way is not False, both)):
            return Cell(math.nan, "stray_word" if is_placeholder(word) else "not_a_date")
        return Cell(moment)

    def _number(self, word: str) -> Cell:
        reading = self.column.reading
        point, comma = both = self.both_ways(word)
        number = preferring(self.first_way is not False, both)
        if math.isnan(number):
            if reading.scale == 1 and not reading.unit and (truth := truth_of(word)) is not None:
                return Cell(float(truth))
            return Cell(math.nan, "stray_word" if is_placeholder(word) else "not_a_number")
        if math.isinf(number):
            return Cell(math.nan, "infinite_number")
        is_ambiguous = abs(point - comma) > 0
        if is_ambiguous and self.first_way is None and "," in word:
            return Cell(math.nan, "ambiguous_number")
        if reading.scale is None or number in self.missing_values:
            return Cell(number)
        unit = "" if word[-1].isdigit() and word[0].isdigit() else unit_sign(word)
        if unit == "%" != reading.unit and reading.scale > 1:
            return Cell(math.nan, "unexpected_percent")
        if reading.unit == "%" != unit and abs(number) > reading.scale:
            return Cell(math.nan, "bare_percent")
        if unit and reading.unit and unit != reading.unit:
            return Cell(number, "other_unit")
        fits_grouped = abs(comma) <= reading.scale
        if is_ambiguous and self.first_way is None and comma % 10 == 0 and fits_grouped:
            return Cell(number, "doubtful_point")
        fits_only_other_way = abs(number) / 10 > reading.scale >= min(abs(point), abs(comma))
        if is_ambiguous and fits_only_other_way and not self._way_is_given:
            return Cell(math.nan, "doubtful_marks")
        return Cell(number)

    def _given_number(self, number: float) -> Cell:
        reading = self.column.reading
        if math.isinf(number):
            return Cell(math.nan, "infinite_number")
        too_large = reading.unit == "%" and abs(number) > (reading.scale or math.inf)
        return Cell(number, "doubtful_percent" if too_large else None)


def find_class(classes: tuple[str, ...], label: str) -> int | None:
    """Return the index of the class `label`, spelt in any way that a cell may be, or None."""
    if label in classes:
        return classes.index(label)
    code = _class_reader(classes).read(label).value
    return None if math.isnan(code) else int(code)


def class_index(classes: tuple[str, ...], label: str) -> int:
    if (code := find_class(classes, label)) is None:
        raise InvalidInput(
            "unknown_class", f"There is no class {quoted(label)}. {suggestion(label, classes)}"
        )
    return code


def by_class(classes: tuple[str, ...], option: Mapping[str, Value]) -> dict[int, Value]:
    """Return a per-class option keyed by class index instead of by label."""
    labels: dict[int, str] = {}
    for label in option:
        code = class_index(classes, label)
        if labels.setdefault(code, label) != label:
            raise InvalidInput(
                "repeated_class",
                f"{quoted(labels[code])} and {quoted(label)} both name the class "
                f"{quoted(classes[code])}. Give it once.",
            )
    return {code: option[label] for code, label in labels.items()}


@lru_cache(maxsize=16)
def _class_reader(classes: tuple[str, ...]) -> CellReader:
    return CellReader(Column("", "nominal", classes))
