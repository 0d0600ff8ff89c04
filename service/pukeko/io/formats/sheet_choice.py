"""Chooses the sheet of a workbook that holds the data."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from pukeko.errors import InvalidInput, listed, quoted, suggestion
from pukeko.io.formats.sheets import Sheet, Workbook
from pukeko.io.raw import spell
from pukeko.table.cells.words import fold_case, match_names

_MAX_SHEETS_COMPARED = 30
_MAX_DESCRIPTION_ROWS = 1000
_MAX_TITLE_ROWS = 30
_MAX_NOTE_ROWS = 40
_MIN_SENTENCE_WORDS = 4
_NUMERAL = re.compile(r"[-+(]?\d[\d\W]*(?:t[\d:.]+)?")
_DESCRIPTION_NAME = re.compile(
    r"\b(?:read ?me|about|notes?|info(?:rmation)?|descriptions?|documentation|introduction|cover"
    r"|contents|instructions|legend|meta ?data|code ?book|dictionary|variables|definitions)\b"
)
_NAME_HEADING = re.compile(r"(?:variable|field|column|attribute|feature)s?(?:[ _]?name)?")
_MEANING_HEADING = re.compile(r"(?:\w+ )?(?:description|meaning|definition|explanation)s?")
_COVER_LABEL = re.compile(r".*:|title|sources?|authors?|licen[cs]e|publisher|contact|citation")


class Choice(NamedTuple):
    """The chosen sheet, those skipped as `descriptions` of it, and all `others` with rows."""

    name: str
    sheet: Sheet
    descriptions: list[str]
    others: list[str]


class _Head(NamedTuple):
    """A sheet's first non-empty rows, each as {column: casefolded text} for its filled cells."""

    name: str
    rows: list[dict[int, str]]

    @property
    def width(self) -> int:
        return max(map(len, self.rows))

    @property
    def cells(self) -> list[str]:
        return [cell for row in self.rows for cell in row.values()]


def choose_sheet(book: Workbook, wanted: str | None, expected: Collection[str]) -> Choice:
    """Return the `wanted` sheet, else the one with most of a model's columns, else the first
    that does not describe another. Hidden sheets come last.
    """
    if wanted is not None:
        name = _named(book.names, wanted)
        return Choice(name, book.load(name), [], [])
    names = sorted((n for n in book.names if n not in book.blank), key=book.hidden.__contains__)
    load = lru_cache(maxsize=2)(book.load)

    @cache
    def head(name: str) -> _Head:
        return _head(name, load(name))

    while names and not head(names[0]).rows and not load(names[0]).unsaved:
        del names[0]
    if not names:
        shown = listed(book.names) or "any sheet"
        raise InvalidInput("no_rows", f"The workbook has no rows in {shown}.")
    compared = names[:_MAX_SHEETS_COMPARED]
    chosen, descriptions = names[0], []
    for position, name in enumerate(compared):
        if not head(name).rows:
            continue
        later = (head(other) for other in compared[position + 1 :] if other not in book.hidden)
        if not _may_describe(head(name)) or not any(_describes(head(name), data) for data in later):
            chosen = name
            break
        descriptions.append(name)
    if expected and _count_known(head(chosen), expected) < len(expected):
        chosen = max([chosen, *compared], key=lambda name: _count_known(head(name), expected))
    descriptions = [name for name in descriptions if name != chosen]
    return Choice(chosen, load(chosen), descriptions, [name for name in names if name != chosen])


def _named(names: list[str], wanted: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    name = match_names([wanted], names).get(wanted) or by_number.get(wanted)
    if name is None:
        raise InvalidInput(
            "unknown_sheet", f"There is no sheet {quoted(wanted)}. {suggestion(wanted, names)}"
        )
    return name


def _head(name: str, sheet: Sheet) -> _Head:
    rows = (
        {at: word for at, cell in enumerate(row) if cell != "" and (word := fold_case(spell(cell)))}
        for row in sheet.rows
        if row.count("") < len(row)
    )
    # A wide sheet is no description, so its names and a few rows are enough.
    is_wide = max(map(len, sheet.rows), default=0) > 100
    count = 2 * _MAX_TITLE_ROWS if is_wide else _MAX_DESCRIPTION_ROWS + 1
    return _Head(name, [*islice(filter(None, rows), count)])


def _count_known(head: _Head, expected: Collection[str]) -> int:
    """Return the largest number of a model's columns that one of a sheet's first rows names."""
    names = {fold_case(name) for name in expected}
    return max((len(names & {*row.values()}) for row in head.rows[:_MAX_TITLE_ROWS]), default=0)


def _may_describe(head: _Head) -> bool:
    """Whether a sheet is short and mostly words, or is headed like a codebook."""
    if len(head.rows) > _MAX_DESCRIPTION_ROWS:
        return False
    cells = head.cells
    numerals = sum(_NUMERAL.fullmatch(cell[:40]) is not None for cell in cells)
    return numerals <= 0.4 * len(cells) or _has_dictionary_headings(head)


def _describes(head: _Head, data: _Head) -> bool:
    if len(data.rows) < 2 or data.width < 2:
        return False
    if _lists_columns(head, data):
        return True
    is_smaller = len(head.cells) < len(data.cells)
    if _is_prose(head) or _is_cover(head):
        return is_smaller or len(head.rows) <= _MAX_NOTE_ROWS
    is_named_so = _DESCRIPTION_NAME.search(fold_case(head.name).replace("_", " ")) is not None
    return is_smaller and (is_named_so or _has_dictionary_headings(head))


def _lists_columns(head: _Head, data: _Head) -> bool:
    """Whether one of a sheet's columns lists most of the other sheet's names, each once."""
    names = set(max(data.rows[:_MAX_TITLE_ROWS], key=len).values())
    if any(2 * len(names & {*row.values()}) > len(names) for row in head.rows):
        return False  # More rows of the same table.
    found = Counter(item for row in head.rows for item in row.items() if item[1] in names)
    by_column = Counter(column for (column, _), count in found.items() if count == 1)
    most = max(by_column.values(), default=0)
    return (
        most >= 2 and 2 * most > len(names) and (_has_sentence(head) or 2 * most > len(head.rows))
    )


def _has_sentence(head: _Head) -> bool:
    return any(cell.count(" ") + 1 >= _MIN_SENTENCE_WORDS for cell in head.cells)


def _is_prose(head: _Head) -> bool:
    lone = _Head(head.name, [row for row in head.rows if len(row) == 1])
    if len(head.rows) == len(lone.rows) == 1:
        return True
    # A table's first row is full, though those below may be sparse.
    return (
        len(head.rows[0]) == 1 and 3 * len(lone.rows) > 2 * len(head.rows) and _has_sentence(lone)
    )


def _is_cover(head: _Head) -> bool:
    """Whether a sheet holds labelled facts, such as a title and a source."""
    labels = {next(iter(row.values())) for row in head.rows}
    known = sum(_COVER_LABEL.fullmatch(label) is not None for label in labels)
    return head.width == 2 and known >= 2 and 4 * known >= len(head.rows)


def _has_dictionary_headings(head: _Head) -> bool:
    return any(
        any(map(_NAME_HEADING.fullmatch, row.values()))
        and any(map(_MEANING_HEADING.fullmatch, row.values()))
        for row in head.rows[:_MAX_TITLE_ROWS]
    )
