"""Opens xls workbooks, as Excel saved them until 2003.

xlrd keeps only the cells that exist. The parser for xlsx would fill the rectangle of every sheet
on opening, before any limit could be checked.
"""

import io
import re
import struct
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import olefile
import xlrd

from pukeko.io.formats.sheets import Sheet, Workbook, check_sheet_size, password_error
from pukeko.io.limits import Limits

_RECORD_HEAD = struct.Struct("<HH")  # Its kind and its length.
_FIRST_RECORD = b"\x09"
_FORMULA_RECORD = 6
_EMPTY_RESULT = b"\x03\0\0\0\0\0\xff\xff"
_ELAPSED_TIME = re.compile(r"\[(?:h+|m+|s+)\]", re.IGNORECASE)


def open_xls(data: bytes, limits: Limits) -> Workbook:
    records = _workbook_stream(data) if data.startswith(olefile.MAGIC) else data
    try:
        book = xlrd.open_workbook(
            file_contents=records, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
        )
    except xlrd.biffh.XLRDError as error:
        if "encrypted" in str(error):
            raise password_error() from None
        raise
    # Programs that cannot calculate give every formula the result of empty text.
    lacks_results = _EMPTY_RESULT in records and set(_formula_results(records)) == {_EMPTY_RESULT}
    sheets = book.sheets()
    return Workbook(
        [sheet.name for sheet in sheets],
        {sheet.name for sheet in sheets if sheet.visibility},
        {sheet.name for sheet in sheets if not sheet.nrows},
        lambda name: _load(book, book.sheet_by_name(name), lacks_results, limits),
    )


def _workbook_stream(data: bytes) -> bytes:
    """Extract the workbook from its OLE container. xlrd may loop forever on a damaged one."""
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        if container.exists("EncryptedPackage"):  # An xlsx workbook with a password.
            raise password_error()
        if any(container.get_size(name) > len(data) for name in container.listdir()):
            raise ValueError("it is cut short")
        for name in ("Workbook", "Book"):
            stream = container.openstream(name).read() if container.exists(name) else b""
            if stream.startswith(_FIRST_RECORD):
                return stream
    raise ValueError("it holds no sheets")


def _formula_results(records: bytes) -> Iterator[bytes]:
    start = 0
    while start + _RECORD_HEAD.size <= len(records):
        kind, length = _RECORD_HEAD.unpack_from(records, start)
        start += _RECORD_HEAD.size
        if kind == _FORMULA_RECORD:
            yield records[start + 6 : start + 14]  # After its row, column and style.
        start += length


def _load(book: Any, source: Any, lacks_results: bool, limits: Limits) -> Sheet:
    sheet = Sheet()
    width = 0
    for row in range(source.nrows):
        values = source.row_values(row)
        for column, kind in enumerate(source.row_types(row)):
            if lacks_results and kind == xlrd.XL_CELL_TEXT and not values[column]:
                sheet.unsaved.append((row, column))
            elif kind == xlrd.XL_CELL_BOOLEAN:
                values[column] = bool(values[column])
            elif kind == xlrd.XL_CELL_ERROR:
                values[column], sheet.has_errors = "", True
            elif kind in (xlrd.XL_CELL_DATE, xlrd.XL_CELL_NUMBER):
                style = book.format_map.get(
                    book.xf_list[source.cell_xf_index(row, column)].format_key
                )
                if style and _ELAPSED_TIME.search(style.format_str or ""):
                    values[column] = timedelta(days=values[column])
                elif kind == xlrd.XL_CELL_DATE:
                    values[column] = _date_or_time(values[column], book.datemode)
        while values and values[-1] == "":  # Cells that have only a style.
            values.pop()
        if values:
            check_sheet_size(row + 1, width := max(width, len(values)), limits)
        sheet.rows.append(values)
    while sheet.rows and not sheet.rows[-1]:
        sheet.rows.pop()
    return sheet


def _date_or_time(days: float, date_mode: Any) -> object:
    try:
        moment = xlrd.xldate_as_datetime(days, date_mode)
    except (OverflowError, ValueError):  # Beyond the calendar, so a number after all.
        return days
    return moment.time() if 0 <= days < 1 else moment
