"""Telling the columns that name rows or entities from those that describe them."""

import re

import numpy as np

from pukeko.arrays import Floats
from pukeko.table.schema import Column

MIN_ROWS_FOR_ID = 20

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key)$|^id[\W_])|[a-z](Id|ID)$")
_ENTITY_NAME = re.compile(
    r"(?i)(^|[\W_])(cust(omer)?|client|user|account|acct|member|patient|subject|participant|person"
    r"|respondent|student|employee|household|order|invoice|ticket|booking|transaction|case|record"
    r"|device|serial|session|phone|kunden?|konto|cliente|utilisateur)"
    r"[\W_]?(no|nr|num|number|nummer|code|ref)?[.#]?$|[\W_](no|nr|ref)\.?$|#$"
)
_YEARS = (1800, 2200)


def is_named_like_id(name: str) -> bool:
    """Such as `id`, `customer` or `OrderNo`."""
    return bool(_ID_NAME.search(name) or _ENTITY_NAME.search(name))


def is_row_id(column: Column, cells: Floats) -> bool:
    """Whether a column gives each row a name of its own, from which nothing can be learnt."""
    known = cells[~np.isnan(cells)]
    if len(known) < MIN_ROWS_FOR_ID:
        return False
    if column.is_coded:
        # In order, even values that never recur say something.
        is_varied = not column.ordered and len(column.values) >= 0.95 * len(known)
        return is_varied and _are_nearly_unique(known)
    if _ID_NAME.search(column.name):
        return _are_nearly_unique(known)
    if column.type != "numeric" or np.any(known % 1):
        return False
    if _ENTITY_NAME.search(column.name):
        return _are_nearly_unique(known)
    low, high = known.min(), known.max()
    counts_up = len(known) - 1 <= high - low < 1.1 * len(known)
    are_years = _YEARS[0] <= low and high <= _YEARS[1]
    return bool(counts_up and not are_years and len(np.unique(known)) == len(known))


def _are_nearly_unique(cells: Floats) -> bool:
    return len(np.unique(cells)) >= 0.95 * len(cells)
