"""Convert a column of strings to numbers or dates, and record how it was parsed."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pyarrow.compute as pc

from pukeko.arrays import Bools, Floats
from pukeko.errors import Option, listed, quoted
from pukeko.io.columns.both_ways import BothWays
from pukeko.io.raw import RawTable, Typed
from pukeko.table.cells.dates import seconds
from pukeko.table.cells.markers import Markers, is_placeholder
from pukeko.table.cells.numerals import unit_sign
from pukeko.table.reading import Reading
from pukeko.table.schema import Column

_MAX_WORDS_SEARCHED_FOR_SIGNS = 10_000
_FIRST_DOUBTFUL_YEAR = seconds(datetime(2035, 1, 1))
_MAX_STRAY_WORDS = 20
_MAX_UNKNOWN_STRAY_WORDS = 5
_MIN_WHOLE_MEASUREMENTS = 10
_MIN_FRACTIONAL_MEASUREMENTS = 5


def has_only_stray_words(column: BothWays) -> bool:
    """Whether the unparsable words clearly mean missing values, and are not categories."""
    if not column.readable.any() or column.unreadable.sum() > _MAX_STRAY_WORDS:
        return False
    unknown = column.unreadable.copy()
    for code in np.flatnonzero(unknown).tolist():
        unknown[code] = not is_placeholder(column.written.word(code))
    return not unknown.any() or _are_few_among_measurements(column, unknown)


def _are_few_among_measurements(column: BothWays, words: Bools) -> bool:
    values = np.unique(column.values(True)[column.readable])
    is_whole = column.type == "numeric" and bool(np.all(np.floor(values) == values))
    strays = [column.written.word(code) for code in np.flatnonzero(words).tolist()]
    # 104B and <0.5 say more than "missing". So does the X among zones 1 to 30.
    if any(re.search(r"\d", word) or (is_whole and len(word) == 1) for word in strays):
        return False
    rows, others = column.rows_among(words), column.rows_among(column.readable)
    return (
        len(strays) <= _MAX_UNKNOWN_STRAY_WORDS
        and len(values) >= (_MIN_WHOLE_MEASUREMENTS if is_whole else _MIN_FRACTIONAL_MEASUREMENTS)
        and rows <= max(others / 9, min(3, others / 4))
    )


def as_quantities(column: BothWays, first: bool | None, table: RawTable) -> Typed:
    """Convert a column to numbers or dates. Unparsable words become missing-value markers."""
    written, options = column.written, table.options_for(column.written.name)
    values = column.values(first is not False)
    values[np.isin(values, [*Markers(options.missing).values(column.type, first)])] = np.nan
    reading = Reading(missing=options.missing).with_way(column.type, first)
    if column.unreadable.any():
        reading = reading.with_missing(_report_strays(column, table))
    if column.type == "numeric":
        reading = replace(reading, unit=_report_unit(column, values, table))
    else:
        _warn_of_short_years(column, values, table)
        reading = replace(reading, serial_dates=options.type == "date")
    return Typed(Column(written.name, column.type, reading=reading), written.by_row(values))


def _report_strays(column: BothWays, table: RawTable) -> tuple[str, ...]:
    written, rows = column.written, column.unreadable[column.written.codes]
    at = np.flatnonzero(rows)
    firsts = np.sort(at[np.unique(written.codes[at], return_index=True)[1]]).tolist()
    places = {written.cell(row): row for row in reversed(firsts)}
    found = ", ".join(f"{quoted(w)} in {table.place(r)}" for w, r in reversed(places.items()))
    option = Option("nominal")
    table.warn(
        "stray_words",
        f"The column {quoted(written.name)} holds {'dates' if column.type == 'date' else 'numbers'}"
        f", so these words count as missing, in {len(at):,} of its rows: {found}. "
        f"If they are categories, name the column in {option}.",
        written.name,
        rows,
        [option],
    )
    return tuple(reversed(places))


def _report_unit(column: BothWays, values: Floats, table: RawTable) -> str:
    """Return the numbers' percent or currency sign, and warn that it was removed."""
    if not column.has_sign.any():
        return ""
    written = column.written
    percents = column.has_sign & pc.match_substring(written.words, "%").to_numpy(False)
    codes = [*np.flatnonzero(column.has_sign)[:_MAX_WORDS_SEARCHED_FOR_SIGNS]]
    signs = {
        unit_sign(written.word(c)): c for c in reversed([*codes, *np.flatnonzero(percents)[:1]])
    }
    signs.pop("", None)
    if not signs:
        return ""
    code = min(signs.values())
    table.warn(
        "mixed_units" if len(signs) > 1 else "unit_signs",
        f"The column {quoted(written.name)} was read as numbers without {listed(sorted(signs))}: "
        f"{quoted(written.word(code))} is {Column('').label(values[code])}."
        + (" Nothing was converted from one currency to another." if len(signs) > 1 else ""),
        written.name,
    )
    return "%" if "%" in signs else "" if len(signs) > 1 else next(iter(signs))


def _warn_of_short_years(column: BothWays, moments: Floats, table: RawTable) -> None:
    """Warn of two-digit years read as far ahead, as when a birth on 15/03/55 becomes 2055."""
    doubtful = moments >= _FIRST_DOUBTFUL_YEAR
    if doubtful.any():
        row = column.written.first_row(doubtful)
        if not re.search(r"\d{4}", word := column.written.cell(row)):
            name = column.written.name
            day = Column(name, "date").label(moments[column.written.codes[row]])
            message = (
                f"Years in {quoted(name)} have two digits, and were taken to lie from 1969 to "
                f"2068: {quoted(word)} in {table.place(row)} is {day}. If not, write all four."
            )
            table.warn("short_years", message, name, doubtful[column.written.codes])
