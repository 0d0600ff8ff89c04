"""Sort the rows under a header into data, other records (blanks, totals) and rows to drop."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from pukeko.errors import InvalidInput, listed
from pukeko.io.layout.asides import Asides
from pukeko.io.layout.body import Body, ragged_error
from pukeko.io.layout.body_lines import BodyLines
from pukeko.io.layout.likeness import Row, is_quantity
from pukeko.io.layout.start import Layout, no_rows_below
from pukeko.io.layout.totals import find_totals
from pukeko.io.layout.units import are_units
from pukeko.io.options import ReadAs
from pukeko.io.raw import RawTable, named

_RULER = re.compile(r"[-=+ ]{3,}")
_DASHES = re.compile(r":?[-–—=]+:?")


def table_of(
    body: Body, layout: Layout, unit: str, read_as: ReadAs, expected: Collection[str]
) -> RawTable:
    """Build the table of a text file's or a sheet's records, with named columns.

    Units, repeated headers, titles and notes are left out. Blank records and totals stay, marked
    in `is_data`. `expected` are a model's columns, if one is reading.
    """
    places = body.places
    if not len(places):
        if body.ragged:
            raise ragged_error(body.ragged[0], read_as.delimiter or "", layout)
        raise _no_rows(layout, unit)
    table = RawTable([], places, unit, read_as, list(layout.notices))
    table.note(header=layout.header_line or False)

    def rows_at(rows: Sequence[int]) -> list[Row]:
        """Return the rows. Only the first gets its cells, since a warning quotes no other."""
        return [Row(places[row], [] if at else body.cells(row)) for at, row in enumerate(rows)]

    if body.ragged and _is_ruler(body.ragged[0], layout):
        _warn(table, "units_row", body.ragged[:1], "holds only dashes")
        body = replace(body, ragged=body.ragged[1:])
    blank, lone = body.sparse_rows()
    is_data = np.ones(len(places), dtype=bool)
    is_data[blank] = False
    repeats = _repeated_headers(body, layout)
    is_data[repeats] = False
    _warn(table, "repeated_header", rows_at(repeats.tolist()), "repeats the column names")
    units, what = (
        _units_rows(body, np.flatnonzero(is_data), repeats) if layout.header_line else ([], "")
    )
    is_data[units] = False
    _warn(table, "units_row", rows_at(units), what)
    is_lone = np.zeros(len(places), dtype=bool)
    is_lone[lone] = True
    totals = find_totals(body, np.flatnonzero(is_data), is_lone[is_data])
    is_data[totals] = False
    _warn(
        table, "totals_row", rows_at(totals), "looks like a row of totals", "is not counted as data"
    )

    headers = np.append(repeats, units).astype(np.int64)
    lines = BodyLines(body, blank, headers, totals)
    asides = Asides(lines, layout, lone[is_data[lone]])
    footer = asides.footer()
    titles = asides.titles()
    left_out = {row.line for row in (*titles, *footer)}
    for row in body.ragged:
        if row.line not in left_out:
            raise ragged_error(row, read_as.delimiter or "", layout)
    _warn(table, "section_title", titles, "looks like the title of a section")
    _warn(table, "note_row", footer, "looks like a note below the table")

    is_record = ~np.isin(places, [*left_out]) if left_out else np.ones(len(places), dtype=bool)
    is_record[headers] = False
    if len(blank):
        is_record[blank[lines.padding()]] = False
    is_data = is_data[is_record]
    if not (len(is_data) if expected else is_data.any()):
        raise _no_rows(layout, unit)
    table.is_data = None if is_data.all() else is_data
    columns = body.columns
    if not is_record.all():
        columns, table.places = [column.take(is_record) for column in columns], places[is_record]
    given = set(layout.names)
    table.columns.extend(
        column
        for column in named(columns, layout.names)
        # Drop an unnamed column that holds only the labels of totals.
        if not totals or column.name in given or not column.rows_with("")[is_data].all()
    )
    if expected:
        under_units = places[units[0]] + 1 if units else 0
        start = max(layout.first_line, under_units) if layout.header_line else table.places[0]
        _warn_of_uneven_lines(table, start)
    return table


def _warn_of_uneven_lines(table: RawTable, first_line: int) -> None:
    """Warn if predictions pasted beside the file's lines would land on the wrong rows."""
    if len(gaps := np.flatnonzero(np.diff(table.places, prepend=first_line - 1) > 1)):
        table.warn(
            "uneven_lines",
            f"Answers and lines are out of step from {table.place(gaps[0])} on: an empty line, "
            "a title or a repeated header is no record, and a record may span lines. "
            "Use 'keep' to match them by an id.",
        )


def _no_rows(layout: Layout, unit: str) -> InvalidInput:
    if layout.header_line:
        return no_rows_below(layout.header_line, unit)
    return InvalidInput("no_rows", "The file has no rows of data.")


def _warn(
    table: RawTable, code: str, rows: Sequence[Row], what: str, fate: str = "was left out"
) -> None:
    if not rows:
        return
    first, *others = rows
    cells = listed(filter(None, first.cells), 4)
    message = f"{table.unit.title()} {first.line} ({cells}) {what} and {fate}."
    if others:
        lines = ", ".join(str(row.line) for row in others[:10])
        more = f" and {len(others) - 10:,} more" if len(others) > 10 else ""
        message += f" The same goes for {table.unit}{'s' * (len(others) > 1)} {lines}{more}."
    table.warn(code, message)


def _repeated_headers(body: Body, layout: Layout) -> np.ndarray:
    """Return the rows that repeat the header, or any row of a header that has several."""
    width = len(body.columns)
    if width == 1 or not layout.header_rows:
        return np.zeros(0, dtype=np.int64)
    if len(layout.header_rows) == 1:
        return body.rows_equal_to(layout.names)
    top, *lower = ((row.cells + [""] * width)[:width] for row in layout.header_rows)
    found = [body.rows_equal_to(top)]
    for cells in lower:  # A record may tick just the choices that a lower row names.
        found.append(np.intersect1d(body.rows_equal_to(cells), found[-1] + 1))
    return np.unique(np.concatenate(found))


def _is_ruler(row: Row, layout: Layout) -> bool:
    """Whether a row of the wrong length only underlines the names, as psql's `----+----` does."""
    return row.line == layout.first_line and _RULER.fullmatch("".join(row.cells)) is not None


def _units_rows(body: Body, rows: np.ndarray, repeats: np.ndarray) -> tuple[list[int], str]:
    """Return the rows of units or dashes under the header and its repeats, and a description."""
    if len(rows) < 2:
        return [], ""
    cells = body.cells(rows[0])
    words = [(at, cell) for at, cell in enumerate(cells) if cell]
    if not words or any(is_quantity(cell) for _, cell in words):
        return [], ""
    below = rows[1:20]
    if all(_DASHES.fullmatch(cell) for _, cell in words) and len(cells) > 1:
        what = "holds only dashes"
    else:
        below = below[~np.isin(below - 1, repeats)]
        columns = [body.words(at, below) for at in range(len(cells))]
        if not are_units(cells, columns):
            return [], ""
        what = "looks like a row of units"
        words = [
            (at, w) for at, w in words if w.strip("-") and not any(map(is_quantity, columns[at]))
        ]
    under_repeats = np.intersect1d(repeats + 1, rows[1:]).tolist()
    found = [int(rows[0]), *(row for row in under_repeats if body.cells(row) == cells)]
    # Words that also occur in other rows are values, not units.
    if any(np.count_nonzero(body.columns[at].rows_with(word)) > len(found) for at, word in words):
        return [], ""
    return found, what
