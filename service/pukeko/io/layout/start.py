"""Find where a table starts in a text file or a sheet, and what its columns are named."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from pukeko.errors import InvalidInput, Option, listed, quoted
from pukeko.io.layout.header_rows import Header, find_header, header_for_model
from pukeko.io.layout.likeness import (
    Row,
    is_data,
    is_quantity,
    is_surely_header,
    stands_for_number,
    votes_on,
)
from pukeko.io.limits import Limits
from pukeko.io.options import ReadOptions
from pukeko.notices import Notice
from pukeko.table.cells.words import match_names, tidied

_HEAD_ROWS = 120
_HEAD_CELLS = 100_000
_MAX_TITLES = 30
_POSITIONAL_NAME = re.compile(r"column_\d+")
_HEADER, _HAS_HEADER, _NO_HEADER = (Option("header", value) for value in (None, True, False))


@dataclass(frozen=True)
class Layout:
    """The header and the titles above a table's records.

    names: one for each field of a record, empty where the file gives none.
    first_line: the line right under the header, or with no header that of the first row.
    header_rows, titles: the rows of the header and those above it, which sections may repeat.
    """

    names: list[str]
    header_line: int | None
    first_line: int
    notices: list[Notice]
    header_rows: list[Row]
    titles: list[Row]


def find_layout(
    rows: Iterable[tuple[int, Sequence[str]]],
    options: ReadOptions,
    limits: Limits,
    expected: Collection[str],
    unit: str,
) -> Layout:
    """Find the header and titles in (line, cells) `rows`. `expected`: any model's columns."""
    line_given = options.header if type(options.header) is int else 0
    head, lines = _head(rows, line_given, limits)
    if not head:
        where = f" from {unit} {line_given} on" if line_given else ""
        raise InvalidInput("no_rows", f"The file has no rows{where}.")
    header: Header | None
    if line_given:
        start, header = 0, Header(head[:1], head[0].cells, head[0].line)
    else:
        start, has_names = _find_start(head, options.header, expected)
        header = None if options.header == 0 else find_header(head, start, has_names)
    if expected and options.header != 0:
        header = header_for_model(head, start, header, expected)
    start = head.index(header.rows[0]) if header else start
    titles, first = head[:start], head[start]
    notices = [_title_notice(titles[0], first, unit)] if titles else []
    if header is None:
        if options.header is None:
            message = (
                f"{unit.title()} {first.line} looks like data, so the columns are named column_1 "
                f"and so on. If it holds their names, say {_HAS_HEADER}."
            )
            notices.append(Notice(code="no_header", message=message, options=(_HAS_HEADER,)))
        return Layout([""] * len(first.cells), None, first.line, notices, [], titles)
    if header.rows[-1].line == lines[-1]:
        raise no_rows_below(header.line, unit)
    if len(header.rows) > 1:
        notices.append(_header_notice(header, unit))
    names = _fitted_names(header, head[start + len(header.rows) :], notices)
    first_line = lines[lines.index(header.rows[-1].line) + 1]  # A name may span lines.
    return Layout(names, header.line, first_line, notices, header.rows, titles)


def no_rows_below(header_line: int, unit: str) -> InvalidInput:
    return InvalidInput(
        "no_rows",
        f"The file has column names in {unit} {header_line} but no rows below them. "
        f"If that is a row of data, say {_NO_HEADER}.",
        [_NO_HEADER],
    )


def _title_notice(title: Row, first: Row, unit: str) -> Notice:
    message = (
        f"The table was taken to start in {unit} {first.line}; what stands above it "
        f"({quoted(' '.join(filter(None, title.cells)))}) was left out. "
        f"{_HEADER} can name another {unit}."
    )
    return Notice(code="title_rows", message=message, options=(_HEADER,))


def _header_notice(header: Header, unit: str) -> Notice:
    message = (
        f"{unit.title()}s {header.rows[0].line} to {header.rows[-1].line} were read as one "
        f"header, which gives the names {listed(filter(None, header.names), 4)}. To take the names "
        f"from one {unit} and read all below it as data, give its number in {_HEADER}."
    )
    return Notice(code="header_rows", message=message, options=(_HEADER,))


def _head(
    rows: Iterable[tuple[int, Sequence[str]]], first_line: int, limits: Limits
) -> tuple[list[Row], list[int]]:
    """Return the first non-empty rows, and the line numbers of those and of what follows each."""
    head: list[Row] = []
    lines: list[int] = []
    cells_seen = 0
    after_gap = False
    for line, cells in rows:
        limits.check("max_columns", len(cells), "columns")
        is_empty = not any(trimmed := tidied(cells))
        if not (is_empty and after_gap):
            lines.append(line)
        if not is_empty and line >= first_line:
            head.append(Row(line, trimmed, after_gap))
            cells_seen += len(cells)
        after_gap = is_empty
        if len(head) >= _HEAD_ROWS or (cells_seen > _HEAD_CELLS and len(head) >= 12):
            lines.append(line + 1)
            break
    return head, lines


def _fitted_names(header: Header, body: list[Row], notices: list[Notice]) -> list[str]:
    """Return the names, adjusted if all rows differ from the header's width in a harmless way."""
    names = header.names
    body = [row for row in body if len(row.cells) > 1] or body  # Skip bare titles and notes.
    if not body:
        return names
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    rows = [row.cells for row in body if len(row.cells) == width]
    if width == len(names) or len(body[0].cells) != width:
        return names
    if not any(names[width:]) and not any(any(row[len(names) :]) for row in rows):
        return (names + [""] * width)[:width]  # Delimiters at the ends of lines.
    if width == len(names) + 1 and len({row[0] for row in rows}) == len(body):
        message = (
            f"Line {header.line} has one name fewer than the rows have fields, so their first "
            "field was taken for a row name, as R writes it, and is named column_1."
        )
        notices.append(Notice(code="row_names", message=message, column="column_1"))
        return ["", *names]
    return names


def _find_start(head: list[Row], header: int | None, expected: Collection[str]) -> tuple[int, bool]:
    """Return the index of the table's first row, and whether that row holds names."""
    if expected and header is not False and header != 0:
        scores = [
            (len(match_names(expected, set(row.cells))), row.filled) for row in head[:_MAX_TITLES]
        ]
        if max(scores)[0]:
            return scores.index(max(scores)), True
    start = _below_titles(head)
    if header is not None:
        return start, bool(header)
    votes = votes_on(head, start)
    if expected and all(map(_POSITIONAL_NAME.fullmatch, expected)):
        return start, bool(votes["name over numbers"]) and not is_data(votes)
    return start, not is_data(votes)


def _below_titles(head: list[Row]) -> int:
    cells_by_width: Counter[int] = Counter()
    for row in head:
        cells_by_width[len(row.cells)] += row.filled
    width = cells_by_width.most_common(1)[0][0]
    fullest = max(row.filled for row in head if len(row.cells) == width)
    start = next(at for at, row in enumerate(head) if 2 * row.filled > fullest)
    if start > _MAX_TITLES:
        return 0
    for later in range(start + 1, min(start + _MAX_TITLES, (len(head) + start + 2) // 2)):
        if _outranks(head[later], head[start:later]) and is_surely_header(head, later):
            return later
    while start and is_data(votes_on(head, start)) and _joins(head[start - 1], head[start]):
        start -= 1
    return start


def _outranks(row: Row, above: list[Row]) -> bool:
    """Whether a row would make a better header than any above it, which may be export details."""
    first = above[0]
    if row.cells == first.cells:
        return False
    most = max(other.filled for other in above)
    if row.after_gap or first.cells[0].endswith(":") or first.cells[0].startswith("#"):
        return row.filled >= most
    has_row_names = first.filled == len(first.cells) - 1 and not first.cells[0]
    if first.filled == len(first.cells) - 1 > 1 and 2 * sum(map(_is_stand_in, row.cells)) >= most:
        return False  # One name is missing, and the first record lacks its numbers.
    return row.filled > most and not has_row_names


def _is_stand_in(cell: str) -> bool:
    return bool(cell) and stands_for_number(cell)


def _joins(above: Row, data: Row) -> bool:
    """Whether the row above data is part of the table, though sparse or of another length."""
    if len(above.cells) != len(data.cells):
        return not data.after_gap and (above.filled > 1 or is_quantity(above.cells[0]))
    if above.filled > 1 or any(map(is_quantity, above.cells)):
        return True
    return not data.after_gap and (not above.cells[0] or len(above.cells) == 2)
