"""Telling the columns that name rows or entities from those that describe them."""

import re

import numpy as np

from pukeko.arrays import Floats
from pukeko.table.cells.tokens import is_unspaced, typical_words
from pukeko.table.names import is_named_amount, is_named_id, is_named_like_id
from pukeko.table.schema import Column

MIN_ROWS_FOR_ID = 20

_BREAK = re.compile(r"[\s|;,]")
_WORDS_IN_A_PATH = 5
_YEARS = (1800, 2200)
_LONGEST_RUN_OF_AMOUNTS = 120
_LEAST_SERIAL_NUMBER = 1000


def is_row_id(column: Column, cells: Floats) -> bool:
    """Whether a column gives each row a name of its own, from which nothing can be learnt."""
    if len(cells) and float(cells[0]) % 1 > 0 and not is_named_id(column.name):
        return False  # Most measurements are told by their first cell.
    known = cells[~np.isnan(cells)]
    if len(known) < MIN_ROWS_FOR_ID:
        return False
    if column.type == "text" and not is_named_id(column.name) and _are_prose(column.values):
        return False
    if column.is_coded:
        # In order, even values that never recur say something.
        is_varied = not column.ordered and len(column.values) >= 0.95 * len(known)
        return is_varied and _are_nearly_unique(known)
    if is_named_id(column.name):
        return _are_nearly_unique(known)
    if column.type != "numeric" or (known != np.floor(known)).any():
        return False
    if is_named_like_id(column.name):
        return _are_nearly_unique(known)
    return not is_named_amount(column.name) and _number_the_rows(known)


def _are_prose(values: tuple[str, ...]) -> bool:
    """Whether values are words or lists. `CUST-EU-017` and an email address have words too."""
    sample = values[:: len(values) // 200 + 1]
    parted = sum(bool(_BREAK.search(value)) or any(map(is_unspaced, value[:9])) for value in sample)
    return typical_words(values) >= (2 if 2 * parted > len(sample) else _WORDS_IN_A_PATH)


def _number_the_rows(cells: Floats) -> bool:
    low, high = cells.min(), cells.max()
    counts_up = low >= 0 and len(cells) - 1 <= high - low < 1.1 * len(cells)
    are_years = _YEARS[0] <= low and high <= _YEARS[1]
    # A short run such as 18 to 65 is a table with one row for each age, or the like.
    are_amounts = 1 < low < _LEAST_SERIAL_NUMBER and len(cells) <= _LONGEST_RUN_OF_AMOUNTS
    return bool(
        counts_up and not (are_years or are_amounts) and len(np.unique(cells)) == len(cells)
    )


def _are_nearly_unique(cells: Floats) -> bool:
    return len(np.unique(cells)) >= 0.95 * len(cells)
