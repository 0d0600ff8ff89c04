"""Reads a table from a workbook: xlsx, xls or ods."""

from collections.abc import Collection
from datetime import datetime, time, timedelta
from typing import Any

from pukeko.errors import InvalidInput, PukekoError, listed, quoted
from pukeko.io.formats.grid import read_grid
from pukeko.io.formats.ods import open_ods
from pukeko.io.formats.sheet_choice import Choice, choose_sheet
from pukeko.io.formats.xls import open_xls
from pukeko.io.formats.xlsx import open_xlsx
from pukeko.io.limits import Limits
from pukeko.io.options import SHEET, Format, ReadAs, ReadOptions
from pukeko.io.raw import RawTable

_OPENERS = {"xlsx": open_xlsx, "xls": open_xls, "ods": open_ods}
_KIND_NAMES = {"xlsx": "a workbook", "xls": "an old Excel workbook", "ods": "an ods workbook"}


def read_workbook(
    data: bytes, kind: Format, options: ReadOptions, limits: Limits, expected: Collection[str]
) -> RawTable:
    choice = _load_sheet(data, kind, options.sheet, limits, expected)
    hints = _hints(choice)
    try:
        if not choice.sheet.rows:
            raise InvalidInput("no_rows", f"The workbook has no rows in {quoted(choice.name)}.")
        rows = _with_seconds(_padded(choice.sheet.rows, limits))
        read_as = ReadAs(format=kind, sheet=choice.name)
        table = read_grid(rows, options, limits, expected, "line", read_as)
    except InvalidInput as error:
        detail = " ".join([error.detail, *hints.values()])
        raise InvalidInput(
            error.code, detail, error.options + (SHEET,) * bool(choice.others)
        ) from None
    for code, message in hints.items():
        table.warn(code, message, options=[SHEET] * (code == "other_sheets"))
    return table


def _load_sheet(
    data: bytes, kind: Format, wanted: str | None, limits: Limits, expected: Collection[str]
) -> Choice:
    try:
        return choose_sheet(_OPENERS[kind](data, limits), wanted, expected)
    except (PukekoError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        # On a damaged file xlrd fails in any way, and a panic in Rust is not even an Exception.
        raise InvalidInput(
            "bad_workbook",
            f"The file is not {_KIND_NAMES[kind]} that can be read ({quoted(error, 200)}). "
            "Save it again as xlsx or CSV.",
        ) from None


def _hints(choice: Choice) -> dict[str, str]:
    """Return the warnings about the chosen sheet, keyed by their codes."""
    hints = {}
    if choice.others:
        passed_over = listed(choice.descriptions)
        why = f", since {passed_over} seems to describe the data" if passed_over else ""
        hints["other_sheets"] = (
            f"The sheet {quoted(choice.name)} was read{why}; "
            f"{SHEET} can choose {listed(choice.others)}."
        )
    if choice.sheet.has_errors:
        hints["error_cells"] = (
            "The workbook has cells with errors such as #DIV/0!, which count as missing."
        )
    if unsaved := choice.sheet.unsaved:
        cells = listed((f"{_column_letters(column)}{row + 1}" for row, column in unsaved), 3)
        hints["unsaved_formulas"] = (
            f"Formulas were saved without their results, and count as missing: {cells} "
            f"({len(unsaved):,} in all). Open the workbook in Excel or LibreOffice, have it "
            "calculate them all, and save it again."
        )
    return hints


def _column_letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (_column_letters(before - 1) if before else "") + chr(ord("A") + last)


def _padded(rows: list[list[Any]], limits: Limits) -> list[list[Any]]:
    width = max(map(len, rows))
    limits.check_shape(len(rows), width)
    empty = [""] * width
    return [row if len(row) == width else row + empty[len(row) :] if row else empty for row in rows]


def _with_seconds(rows: list[list[Any]]) -> list[list[Any]]:
    """Turns durations into seconds, and with them the times of day in the same columns."""
    timed = (row for row in rows if timedelta in map(type, row))
    columns = {
        column for row in timed for column, cell in enumerate(row) if type(cell) is timedelta
    }
    for column in columns:
        for row in rows:
            cell = row[column]
            if type(cell) is time:
                cell = datetime.combine(datetime.min, cell) - datetime.min
            if type(cell) is timedelta:
                row[column] = round(cell.total_seconds(), 3)
    return rows
