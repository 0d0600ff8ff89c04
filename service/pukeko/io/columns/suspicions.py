"""Warn of numbers that parsed correctly, but may be totals or a spreadsheet's serial dates."""

import math
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import Option, quoted
from pukeko.io.raw import RawTable, Typed
from pukeko.table.cells.dates import read_date_or_serial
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
    filled = [typed for typed in numeric if not math.isnan(typed.source[-1:][0])]
    # Once half of them are not sums, the others need not be added up.
    others = (typed for typed in filled if not _ends_in_sum(typed.cells))
    if filled and next(islice(others, (len(filled) - 1) // 2, None), None) is None:
        message = (
            f"{table.place(len(table) - 1).capitalize()} holds the sums of the rows above it. "
            "It was kept; if it is a row of totals, take it out."
        )
        table.warn("totals_row", message)
    for typed in numeric:
        if _DATE_NAME.search(typed.name):
            _warn_of_serial_dates(typed.name, typed.cells[~typed.is_empty()], table)


def _ends_in_sum(cells: Floats) -> bool:
    above = cells[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        total = np.sum(above, where=~np.isnan(above))
    return math.isclose(total, cells[-1], rel_tol=1e-6) and int(np.sum(np.abs(above) > 0)) >= 3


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
