"""Recognise a row of units of measurement under the column names."""

import re
from collections.abc import Sequence

from pukeko.io.layout.likeness import is_quantity

_UNIT = re.compile(
    r"[(\[].*[)\]]|(in )?([%‰$€£¥]|°.?|[kcmµμnd]?(m[23²³]?|g|l|s|w|wh|pa|hz|v|mol)"
    r"|h|hrs?|hours?|min|sec|days?|months?|y|yrs?|years?|lbs?|oz|ft|in|mph|kcal|bpm|mmhg|ppm"
    r"|eur|usd|gbp|chf|pcs|count|units?)(/\w{1,5})?",
    re.IGNORECASE,
)


def are_units(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Whether a row holds no values, and mostly units above the columns that have numbers."""
    over_numbers = []
    for cell, column in zip(cells, columns, strict=False):
        if not cell.strip("-"):
            continue
        if is_quantity(cell):
            return False
        if any(map(is_quantity, column[:20])):
            over_numbers.append(cell)
        elif cell in column:
            return False
    units = sum(bool(_UNIT.fullmatch(word[:50])) for word in over_numbers)
    return units > 0 and 2 * units >= len(over_numbers)
