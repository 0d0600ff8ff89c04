"""Read a column of strings as categories or as free text."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pukeko.errors import Option, quoted
from pukeko.io.columns.both_ways import may_suit, read_dates, read_numbers
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.table.cells.dates import read_date
from pukeko.table.cells.markers import Markers
from pukeko.table.cells.numerals import read_number
from pukeko.table.cells.spellings import are_codes, merged_spellings
from pukeko.table.cells.tokens import typical_words
from pukeko.table.cells.words import MISSING, MISSING_AMONG_NUMBERS, natural_order, tidied
from pukeko.table.reading import Reading
from pukeko.table.schema import Column, ColumnType

MAX_CATEGORIES_ALWAYS = 50

_NUMBER_WITH_UNIT = re.compile(r"[-+−]?\d[\d.,]{0,20} ?([^\W\d_]|°)[\w/²³]{0,9}")
_MIN_MEASUREMENTS = 4
_MAX_MERGES_SHOWN = 5
_MAX_JUDGED_AS_CODES = 1000
_MIN_TEXTS, _MIN_WORDS_IN_A_SENTENCE = 10, 5
# A comma between digits is part of a number.
_SEPARATOR = re.compile(r"[|;\u3001\uff0c]|,(?!\d)|(?<!\d),")


def as_categories(written: Written, table: RawTable) -> Typed:
    options = table.options_for(written.name)
    words = tidied(written.words.to_pylist())
    if markers := Markers(options.missing, options.merge_case):
        words = ["" if markers.has_category(word) else word for word in words]
    values = [word for word in dict.fromkeys(words) if word not in MISSING]
    kind = options.type or type_of_words(values, len(table))
    if options.type is None:
        _warn_of_units(written.name, values, table)
    merge_case = options.merge_case and not are_codes(values[:_MAX_JUDGED_AS_CODES])
    merged = _merge_spellings(written, words, table) if merge_case and kind == "nominal" else {}
    if kind == "nominal":
        values = natural_order(word for word in values if word not in merged)
        _warn_of_markers(written.name, values, table)
    codes = {word: float(code) for code, word in enumerate(values)}
    meanings = np.array([codes.get(merged.get(word, word), np.nan) for word in words])
    reading = Reading(missing=options.missing, merge_case=merge_case, exact_codes=True)
    if options.type == "nominal":
        reading = _with_ways(reading, written, table)
    column = Column(written.name, kind, tuple(values), reading=reading)
    return Typed(column, written.by_row(meanings))


def type_of_words(values: Sequence[str], rows: int) -> ColumnType:
    """Return "text" for distinct values that are mostly unique, or are sentences or lists."""
    if len(values) > max(MAX_CATEGORIES_ALWAYS, rows / 2):
        return "text"
    if len(values) < _MIN_TEXTS:
        return "nominal"
    are_many = len(values) > min(MAX_CATEGORIES_ALWAYS, rows / 2)
    are_sentences = are_many and typical_words(values) >= _MIN_WORDS_IN_A_SENTENCE
    return "text" if are_sentences or _are_lists(values) else "nominal"


def _are_lists(values: Sequence[str]) -> bool:
    """Whether values such as `Action|Comedy` combine a few items in many ways."""
    sample = values[:: len(values) // _MAX_JUDGED_AS_CODES + 1]
    lists = [[item.strip(" []'\"") for item in _SEPARATOR.split(value)] for value in sample]
    items = {item for own in lists for item in own}
    # In `Austin, TX` each item keeps its place, and the whole is one category.
    leads = {own[0] for own in lists} & {item for own in lists for item in own[1:]}
    return len(items) < len(sample) and len(leads) >= max(2, len(items) / 5)


def _with_ways(reading: Reading, written: Written, table: RawTable) -> Reading:
    """Record the number or date convention, so that later values still match the categories."""
    options, read_as = table.options_for(written.name), table.read_as
    has_commas = read_as.decimal == "," or read_as.delimiter == ";"
    for read_all, read, usual in (
        (read_numbers, read_number, not has_commas),
        (read_dates, read_date, read_as.day_first),
    ):
        if may_suit(written, read) and (both := read_all(written, read)).ambiguous.any():
            ways = (options.first_way(both.type), both.proven_first, usual)
            reading = reading.with_way(both.type, next((w for w in ways if w is not None), None))
    return reading


def _merge_spellings(written: Written, words: list[str], table: RawTable) -> dict[str, str]:
    counts: Counter[str] = Counter()
    for word, count in zip(words, np.bincount(written.codes).tolist(), strict=True):
        if word not in MISSING:
            counts[word] += count
    merged = merged_spellings(counts)
    if merged:
        shown = [f"{quoted(rare)} as {quoted(common)}" for rare, common in merged.items()]
        more = ", …" if len(shown) > _MAX_MERGES_SHOWN else ""
        option = Option("merge_case", False)
        table.warn(
            "merged_categories",
            f"In {quoted(written.name)}, spellings of one word "
            f"were read as one: {', '.join(shown[:_MAX_MERGES_SHOWN])}{more}. "
            f"{option} keeps them apart.",
            written.name,
            np.array([word in merged for word in words])[written.codes],
            [option],
        )
    return merged


def _warn_of_markers(name: str, values: list[str], table: RawTable) -> None:
    for value in values:
        if value.lower() in MISSING_AMONG_NUMBERS:
            option = Option("missing", value)
            message = (
                f"In {quoted(name)}, {quoted(value)} was kept as a category. If it means missing, "
                f"say {option}."
            )
            table.warn("na_category", message, name, options=[option])
            return


def _warn_of_units(name: str, values: list[str], table: RawTable) -> None:
    """Warn of numbers with units. They stay text, or "12 lb" would later pass for "12 kg"."""
    if len(values) < _MIN_MEASUREMENTS or not all(map(_NUMBER_WITH_UNIT.fullmatch, values)):
        return
    if len({value.lstrip("0123456789+-−., ") for value in values}) <= len(values) / 2:
        table.warn(
            "numbers_with_units",
            f"The column {quoted(name)} holds numbers with a unit, such as {quoted(values[0])}, "
            "and was read as words. For numbers, move the unit to the column's name.",
            name,
        )
