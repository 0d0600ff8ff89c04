"""Read a wide table's columns of plain numbers all at once. One by one, calls take all the time."""

import numpy as np
import pyarrow as pa

from pukeko.arrays import Bools
from pukeko.io.columns.both_ways import may_suit, read_numbers
from pukeko.io.columns.conventions import Conventions
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.table.cells.numerals import read_number
from pukeko.table.reading import Reading
from pukeko.table.schema import Column

MIN_COLUMNS, MAX_ROWS = 8, 5000

_WHOLE_NUMBERS, _WITH_POINT = Reading(), Reading(decimal=".")


def read_plain_numbers(table: RawTable, conventions: Conventions) -> dict[str, Typed]:
    """Return, by name, the columns that leave nothing to guess and nothing to warn of."""
    if len(table) > MAX_ROWS or table.proofs:
        return {}
    columns = [
        column
        for column in table.columns
        if isinstance(column, Written) and column.is_number is None
        if column.name not in table.options and may_suit(column, read_number)
    ]
    if len(columns) < MIN_COLUMNS:
        return {}
    stacked = pa.concat_arrays([column.words for column in columns]).dictionary_encode()
    codes = stacked.indices.to_numpy()
    starts = np.cumsum([0, *(len(column.words) for column in columns[:-1])])
    both = read_numbers(Written("", stacked.dictionary, codes), read_number)

    def has(words: Bools) -> Bools:
        found: Bools = np.logical_or.reduceat(words[codes], starts)
        return found

    has_point = has(both.only_first)
    is_plain = has(both.readable) & (has_point | ~has(both.ambiguous))
    is_plain &= ~has(both.unreadable | both.only_second | both.has_sign | np.isinf(both.first))
    meanings, typed = both.first[codes], {}
    for at in np.flatnonzero(is_plain).tolist():
        column = columns[at]
        if has_point[at]:
            conventions.note_point(column.name)
        reading = _WITH_POINT if has_point[at] else _WHOLE_NUMBERS
        cells = meanings[starts[at] :].take(column.codes)
        typed[column.name] = Typed(Column(column.name, reading=reading), cells)
    return typed
