"""Tests on a feature, in the data's own words. None is true of a NULL."""

import math
from collections.abc import Sequence
from datetime import timedelta

from pukeko.export.sql.columns import Cell
from pukeko.export.sql.dates import not_after
from pukeko.export.sql.dialects import Dialect
from pukeko.table.schema import EPOCH


def is_among(dialect: Dialect, cell: Cell, codes: Sequence[int]) -> str:
    labels = ", ".join(dialect.text(cell.column.values[code]) for code in codes)
    if not codes:
        return "1 = 0"
    return f"{cell.shown} = {labels}" if len(codes) == 1 else f"{cell.shown} IN ({labels})"


def is_within(dialect: Dialect, cell: Cell, above: float, at_most: float) -> str:
    """Return the test that a number or a date lies in (above, at_most]."""
    if above >= at_most:
        return "1 = 0"
    tests = []
    for bound, is_upper in ((above, False), (at_most, True)):
        if math.isfinite(bound) and cell.column.type == "date":
            test = not_after(cell.shown, EPOCH + timedelta(seconds=bound))
            tests.append(test if is_upper else f"NOT {test}")
        elif math.isfinite(bound):
            tests.append(f"{cell.shown} {'<=' if is_upper else '>'} {dialect.number(bound)}")
    return " AND ".join(tests) or f"{cell.shown} IS NOT NULL"


def lacks_any(terms: Sequence[str]) -> str:
    """It is flat, where a long chain of OR would pass a limit on depth."""
    return f"(1 = 1) IN ({', '.join(f'{term} IS NULL' for term in terms)})"
