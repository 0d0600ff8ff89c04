"""Read CSV and other delimited text.

Python's csv module decides what a file means, and names the line of every fault. Arrow reads far
faster but swallows the rows after an unclosed quote, so it gets only files proved regular first.
"""

import csv
import re
from array import array
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from pukeko.errors import InvalidInput, Option, quoted
from pukeko.io.formats.content import BLOCK_BYTES, Content, blocks, whole
from pukeko.io.formats.delimiter import announced_delimiter, guess_delimiter
from pukeko.io.formats.regular import arrow_copy, empty_lines, read_regular, start_of_tail
from pukeko.io.formats.single_quotes import has_single_quotes, with_double_quotes
from pukeko.io.formats.text import count_lines, line_offset, lines_of
from pukeko.io.gathering import Gatherer, written_columns
from pukeko.io.layout.body import Body, ragged_error
from pukeko.io.layout.body_lines import MAX_FOOTER_LINES
from pukeko.io.layout.likeness import Row
from pukeko.io.layout.start import Layout, find_layout
from pukeko.io.layout.stray_rows import table_of
from pukeko.io.limits import Limits
from pukeko.io.options import ReadAs, ReadOptions
from pukeko.io.raw import RawTable, Written
from pukeko.table.cells.words import tidy

_SAMPLE_BYTES = 1 << 21
_MAX_RAGGED_CELLS = 20_000

Records = Iterator[tuple[int, list[str]]]


def read_delimited(
    data: Content, options: ReadOptions, limits: Limits, expected: Collection[str]
) -> RawTable:
    announced = announced_delimiter(data)
    top = max(2 if announced else 1, int(options.header or 0))
    delimiter = options.delimiter or announced or ("\t" if options.format == "tsv" else None)
    sample = data[(start := line_offset(data, top)) : start + _SAMPLE_BYTES]
    delimiter = delimiter or guess_delimiter(sample.decode(errors="ignore"), expected)
    # A file to predict may have one row, with one word.
    if is_requoted := has_single_quotes(sample, delimiter, min_quoted=1 if expected else 2):
        data = with_double_quotes(whole(data), delimiter)
    layout = find_layout(_records(data, top, delimiter, limits), options, limits, expected, "line")
    if layout.header_line is None and not layout.titles:
        layout = replace(layout, first_line=top)  # The first records may be blank.
    lines = count_lines(data) - layout.first_line + 1
    if expected and lines > 2 * limits.max_predict_rows:  # Refuse it without reading it all.
        rows = (1 for _, cells in _records(data, layout.first_line, delimiter, limits) if cells)
        limits.check_predict_rows(sum(islice(rows, 2 * limits.max_predict_rows)))
    limits.check_shape(lines, len(layout.names))
    body = _read_regular(data, delimiter, layout, limits) or _read_any(
        data, delimiter, layout, limits
    )
    read_as = ReadAs(format="tsv" if delimiter == "\t" else "csv", delimiter=delimiter)
    table = table_of(body, layout, "line", read_as, expected)
    if is_requoted:
        table.warn(
            "single_quotes",
            "The single quotes around cells were taken off. To keep them as part of a value, "
            "put double quotes around them.",
        )
    _warn_of_swallowed_rows(table, delimiter, len(layout.names))
    if len(table.columns) == 1 and len(table):
        _warn_of_unsplit_lines(table, expected)
    return table


def _read_regular(data: Content, delimiter: str, layout: Layout, limits: Limits) -> Body | None:
    """Read all but any footer with Arrow. Return None if the file is not regular enough."""
    width = len(layout.names)
    if width == 1 or delimiter == " " or not delimiter.isascii():
        return None
    start = line_offset(data, layout.first_line)
    end = start_of_tail(data, start, delimiter, width, MAX_FOOTER_LINES)
    gatherers, masks = [Gatherer() for _ in range(width)], []
    for block in blocks(data, start, end):
        if len(block) == BLOCK_BYTES and block[-1:] != b"\n":  # It may end within a line.
            return None
        lines = arrow_copy(block)
        if (columns := read_regular(lines, delimiter, width, has_quotes=b'"' in block)) is None:
            return None
        is_empty = empty_lines(lines, columns)
        masks.append(np.zeros(len(columns[0].codes), dtype=bool) if is_empty is None else is_empty)
        for gatherer, column in zip(gatherers, columns, strict=True):
            gatherer.add(column if is_empty is None else column.take(~is_empty))
    if not masks:
        return None
    is_empty = np.concatenate(masks)
    last_line = layout.first_line + len(is_empty) - 1
    tail = _RowFilter(delimiter, layout)
    if rows := [*tail.rows(_records(data[end:], 1, delimiter, limits, lines_above=last_line))]:
        for gatherer, column in zip(gatherers, written_columns(rows, width), strict=True):
            gatherer.add(column)
    places = np.append(layout.first_line + np.flatnonzero(~is_empty), tail.places)
    empty = np.append(layout.first_line + np.flatnonzero(is_empty), tail.empty_lines)
    return Body([gatherer.whole() for gatherer in gatherers], places, empty, tail.ragged)


def _read_any(data: Content, delimiter: str, layout: Layout, limits: Limits) -> Body:
    width = len(layout.names)
    records = _records(data, layout.first_line, delimiter, limits)
    if width == 1 and not any(
        b"\r\r\n" in block for block in blocks(data)
    ):  # That line end makes an empty line of its own.
        records = _with_blank_records(records, has_header=layout.header_line is not None)
    found = _RowFilter(delimiter, layout)
    columns = written_columns(found.rows(records), width)
    return Body(columns, np.array(found.places), np.array(found.empty_lines), found.ragged)


class _RowFilter:
    """Passes on the rows that have the table's number of fields, and keeps track of the rest."""

    def __init__(self, delimiter: str, layout: Layout) -> None:
        self.delimiter, self.layout = delimiter, layout
        self.places, self.empty_lines = array("q"), array("q")
        self.ragged: list[Row] = []

    def rows(self, records: Records) -> Iterator[list[str]]:
        width = len(self.layout.names)
        ragged_cells = 0
        for line, cells in records:
            if len(cells) == width:
                self.places.append(line)
                yield cells
            elif any(map(tidy, cells)):
                self.ragged.append(Row(line, [*map(tidy, cells)]))
                ragged_cells += len(cells)
                if ragged_cells > _MAX_RAGGED_CELLS:  # Too much for titles and notes.
                    worst = next((row for row in self.ragged if row.filled > 1), self.ragged[0])
                    raise ragged_error(worst, self.delimiter, self.layout)
            else:
                self.empty_lines.append(line)


def _with_blank_records(records: Records, has_header: bool) -> Records:
    """In a file of one column, an empty line between rows is a record with no value."""
    first_empty = None
    has_started = has_header
    for line, cells in records:
        if not cells:
            first_empty = first_empty or line
            continue
        if first_empty and has_started:
            yield from ((empty, [""]) for empty in range(first_empty, line))
        first_empty, has_started = None, True
        yield line, cells


def _records(
    data: Content, first: int, delimiter: str, limits: Limits, lines_above: int = 0
) -> Records:
    """Yield each record with the number of its first line. An empty line has no cells.

    `lines_above`: how many lines of the file precede `data`.
    """
    csv.field_size_limit(2**31 - 1)  # Cells are held to our own limit, which names the column.
    line, done = "", 0

    def lines() -> Iterator[str]:
        nonlocal line
        for before, line in enumerate(lines_of(data, limits, first)):
            if delimiter == " ":
                yield line.strip() + "\n"
            elif '" ' in line:
                yield _without_spaces_after_quotes(line, delimiter, in_quotes=before > done)
            else:
                yield line

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            # Writers put "" for a row whose only cell is missing, to tell it from an empty line.
            yield lines_above + first + done, [] if cells == [""] and '"' not in line else cells
            done = reader.line_num
    except csv.Error:
        raise InvalidInput(
            "unclosed_quote",
            f"A quote that opens a field in line {lines_above + first + done} is not closed at the "
            "field's end. "
            'Close it, and write any quote inside the field twice: "6"" nail".',
        ) from None


def _without_spaces_after_quotes(line: str, delimiter: str, in_quotes: bool) -> str:
    """Drop spaces that the strict parser refuses. `in_quotes`: the line starts inside quotes."""
    mark = re.escape(delimiter)
    field = rf'((?:^|{mark}) *+"(?>[^"]|"")*+"?)(?: ++(?={mark}|$))?'
    return re.sub(field, r"\1", '"' * in_quotes + line)[in_quotes:]


def _warn_of_unsplit_lines(table: RawTable, expected: Collection[str]) -> None:
    """Warn if the delimiter may be a rare one, or a spreadsheet has quoted each whole line."""
    (column,) = table.columns
    if not isinstance(column, Written) or column.name in expected:
        return
    cells = [*map(column.cell, range(min(len(table), 20)))]
    for mark in ",;\t|:~^ ":
        judged = cells if mark == " " else cells[:1]  # Spaces are common inside values.
        if mark in column.name and {c.count(mark) for c in judged} == {column.name.count(mark)}:
            option = Option("delimiter")
            message = (
                f"The file was read as one column, {quoted(column.name)}. If {quoted(mark)} parts "
                f"its fields, name that in {option}, and take out any quotes around whole lines."
            )
            table.warn("one_column", message, options=[option])
            return


def _warn_of_swallowed_rows(table: RawTable, delimiter: str, width: int) -> None:
    """Warn if two stray quotes, which are valid CSV, have put whole rows into one cell."""
    for row in np.flatnonzero(np.diff(table.places, append=-1) != 1)[:1000].tolist():
        for column in table.columns[:50]:
            cell = column.cell(row) if isinstance(column, Written) else ""
            if (
                width > 2
                and "\n" in cell
                and cell.count(delimiter) == cell.count("\n") * (width - 1)
            ):
                message = (
                    f"The quoted value that starts in line {table.places[row]} holds what look "
                    f"like whole rows: {quoted(cell)}. If they are, take out the stray quotes."
                )
                table.warn("rows_in_quotes", message, column.name)
                return
