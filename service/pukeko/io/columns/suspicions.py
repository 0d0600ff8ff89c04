"""Warn of numbers that parsed correctly, but may be totals or a spreadsheet's serial dates."""

import math
import re
from collections.abc import Sequence

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import Option, quoted
from pukeko.io.raw import RawTable, Typed
from pukeko.table.cells.dates import read_date_or_serial
from pukeko.table.lazy import Cells, column_blocks
from pukeko.table.schema import Column, number_label

_DATE_NAME = re.compile(
    r"(?i)dat(e|um)|fecha|(^|[\W_])(day|dob|born|birth|since|due|at|on)$|[a-z]{3}ed$"
)
_SERIALS_1954_TO_2064 = (20_000, 60_000)


def warn_of_suspicions(columns: Sequence[Typed], table: RawTable) -> None:
    """Warn of totals and serial dates, only in tables that may come from a spreadsheet."""
    if table.read_as.header is None:
        return
    numeric = [typed for typed in columns if typed.column.type == "numeric"]
    if _end_in_sums([typed.source for typed in numeric]):
        message = (
            f"{table.place(len(table) - 1).capitalize()} holds the sums of the rows above it. "
            "It was kept; if it is a row of totals, take it out."
        )
        table.warn("totals_row", message)
    for typed in numeric:
        if _DATE_NAME.search(typed.name):
            _warn_of_serial_dates(typed.name, typed.cells[~typed.is_empty()], table)


def _end_in_sums(columns: Sequence[Cells]) -> bool:
    """Whether most of the columns that have a last cell have the sum of the others there."""
    filled = [cells for cells in columns if not math.isnan(cells[-1:][0])]
    others = 0
    for block in column_blocks(filled):
        above = block[:, :-1]
        with np.errstate(over="ignore", invalid="ignore"):
            totals = np.sum(above, axis=1, where=~np.isnan(above)).tolist()
        for total, last, parts in zip(totals, block[:, -1].tolist(), above, strict=True):
            is_sum = math.isclose(total, last, rel_tol=1e-6) and np.sum(np.abs(parts) > 0) >= 3
            others += not is_sum
        if 2 * others >= len(filled):  # The rest need not be added up.
            return False
    return bool(filled)


def _warn_of_serial_dates(name: str, known: Floats, table: RawTable) -> None:
    low, high = _SERIALS_1954_TO_2064
    if len(known) and low <= known.min() and known.max() <= high:
        first = number_label(known[0])
        day = Column(name, "date").label(read_date_or_serial(first)[0])
        option = Option("date")
        message = (
            f"The column {quoted(name)} was read as numbers. If they are a spreadsheet's dates "
            f"({first} for {day}), name it in {option}."
        )
        table.warn("serial_dates", message, name, options=[option])
