"""Opens OpenDocument workbooks.

One element can stand for a million rows. The parser for xlsx would unfold them all on opening,
before any limit could be checked, and it cannot tell a duration from a time of day.
"""

import io
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from pukeko.io.formats.sheets import (
    Sheet,
    Workbook,
    check_sheet_size,
    check_unpacked_size,
    password_error,
)
from pukeko.io.limits import Limits

_OFFICE, _TABLE, _TEXT, _STYLE, _NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "datastyle")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_SPACING = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def open_ods(data: bytes, limits: Limits) -> Workbook:
    reader = _Reader(limits)
    with ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(archive, limits)
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise password_error()
        for name in ("styles.xml", "content.xml"):
            if name in archive.namelist():
                with archive.open(name) as part:
                    reader.read(part)
    sheets = reader.sheets
    blank = {name for name, sheet in sheets.items() if not sheet.rows}
    return Workbook(list(sheets), reader.hidden, blank, sheets.__getitem__)


class _Reader:
    """Gathers the sheets of a document, a row at a time."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.sheets: dict[str, Sheet] = {}
        self.hidden: set[str] = set()
        self.hidden_styles: set[str | None] = set()
        self.duration_styles: set[str | None] = set()
        self.cells_in_earlier_sheets = self.spaces = 0
        self._start_sheet()

    def _start_sheet(self) -> None:
        self.sheet = Sheet()
        self.next_row = self.width = 0
        self.column_styles: list[tuple[int, str | None]] = []  # (end column, style)

    def read(self, part: IO[bytes]) -> None:
        handlers = {
            f"{_TABLE}table-row": self._add_row,
            f"{_TABLE}table-column": self._add_column,
            f"{_TABLE}table": self._end_sheet,
            f"{_STYLE}style": self._add_style,
            f"{_NUMBER}time-style": self._add_style,
        }
        for _, element in iterparse(part):
            if handle := handlers.get(element.tag):
                handle(element)
                element.clear()

    def _add_style(self, style: Element) -> None:
        name = style.get(f"{_STYLE}name", "")
        if (
            style.get(f"{_NUMBER}truncate-on-overflow") == "false"
            or style.get(f"{_STYLE}data-style-name") in self.duration_styles
        ):
            self.duration_styles.add(name)
        if any(setting.get(f"{_TABLE}display") == "false" for setting in style):
            self.hidden_styles.add(name)

    def _add_column(self, column: Element) -> None:
        start = self.column_styles[-1][0] if self.column_styles else 0
        style = column.get(f"{_TABLE}default-cell-style-name")
        self.column_styles.append((start + _repeats(column, "columns"), style))

    def _end_sheet(self, table: Element) -> None:
        name = table.get(f"{_TABLE}name", "")
        self.sheets[name] = self.sheet
        if table.get(f"{_TABLE}style-name") in self.hidden_styles:
            self.hidden.add(name)
        self.cells_in_earlier_sheets += len(self.sheet.rows) * self.width
        self._start_sheet()

    def _add_row(self, row: Element) -> None:
        first_row, repeats = self.next_row, _repeats(row, "rows")
        self.next_row += repeats
        values: list[Any] = []
        end = 0
        for cell in row:
            start, end = end, end + _repeats(cell, "columns")
            # Empty cells run on to the edge of the sheet, and count only before a value.
            if (value := self._value(cell, first_row, start)) != "":
                self.width = max(self.width, end)
                if not values or end == self.width:
                    self._check_size()
                values += [""] * (start - len(values)) + [value] * (end - start)
        if values:
            self.sheet.rows += [[]] * (first_row - len(self.sheet.rows)) + [values] * repeats

    def _check_size(self) -> None:
        check_sheet_size(self.next_row, self.width, self.limits)
        cells = self.cells_in_earlier_sheets + self.next_row * self.width
        self.limits.check("max_sheet_cells", cells, "cells in its sheets")

    def _value(self, cell: Element, row: int, column: int) -> Any:
        kind = cell.get(f"{_OFFICE}value-type")
        if cell.get(f"{_CALC}value-type") == "error":
            self.sheet.has_errors = True
            return ""
        if kind in ("float", "percentage", "currency") and (number := cell.get(f"{_OFFICE}value")):
            return float(number)
        if kind == "date" and (day := cell.get(f"{_OFFICE}date-value")):
            return day.removesuffix("T00:00:00")
        if kind == "boolean" and (truth := cell.get(f"{_OFFICE}boolean-value")):
            return truth.lower() in ("true", "1")
        if kind == "time" and (span := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", ""))):
            return _duration_or_time(span, self._style(cell, column) in self.duration_styles)
        paragraphs = cell.findall(f"{_TEXT}p")  # Not those of a comment, which lie deeper.
        text = cell.get(f"{_OFFICE}string-value")
        if text is None and not paragraphs and cell.get(f"{_TABLE}formula"):
            self.sheet.unsaved.append((row, column))
        return text or "\n".join("".join(self._texts(paragraph)) for paragraph in paragraphs)

    def _style(self, cell: Element, column: int) -> str | None:
        of_column = (style for end, style in self.column_styles if column < end)
        return cell.get(f"{_TABLE}style-name") or next(of_column, None)

    def _texts(self, element: Element) -> Iterator[str]:
        if element.tag == f"{_TEXT}s":
            count = max(int(element.get(f"{_TEXT}c", 1)), 0)
            self.spaces += count
            self.limits.check("max_cell_length", count, "characters in a cell")
            self.limits.check("max_bytes", self.spaces, "bytes once unpacked")
            yield " " * count
        yield _SPACING.get(element.tag) or element.text or ""
        for child in element:
            yield from self._texts(child)
            yield child.tail or ""


def _repeats(element: Element, of: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{of}-repeated", 1)), 1)


def _duration_or_time(span: re.Match[str], is_duration: bool) -> object:
    days, hours, minutes, seconds = (float(part or 0) for part in span.groups()[1:])
    length = timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if span[1] else 1)
    return length if is_duration or length.days else (datetime.min + length).time()
