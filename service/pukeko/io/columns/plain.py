"""Read a wide table's columns of plain numbers all at once. One by one, calls take all the time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pukeko.arrays import Codes, Floats
from pukeko.io.columns.both_ways import may_suit, read_numbers
from pukeko.io.columns.conventions import Conventions
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.table.cells.numerals import read_number
from pukeko.table.reading import Reading
from pukeko.table.schema import Column

MIN_COLUMNS, MAX_ROWS = 8, 5000


def read_plain_numbers(table: RawTable, conventions: Conventions) -> dict[str, Typed]:
    """Return, by name, the columns that leave nothing to guess and nothing to warn of.

    Their readings have their scales already.
    """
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
    words = [column.words for column in columns]
    stacked = pa.concat_arrays(words).dictionary_encode()
    codes = stacked.indices.to_numpy()
    starts = np.cumsum([0, *map(len, words[:-1])])
    both = read_numbers(Written("", stacked.dictionary, codes), read_number)
    is_odd = both.unreadable | both.only_second | both.has_sign | np.isinf(both.first)
    # With a bit for each trait, one pass finds those that any of a column's words has.
    bits = np.array([1, 2, 4, 8], dtype=np.uint8)
    traits = both.readable, both.only_first, both.ambiguous, is_odd
    packed = sum(bit * trait for bit, trait in zip(bits, traits, strict=True))
    found = np.bitwise_or.reduceat(np.take(packed, codes), starts)
    has_number, has_point, has_doubt, has_odd = (found & bit > 0 for bit in bits)
    is_plain = has_number & (has_point | ~has_doubt) & ~has_odd
    conventions.note_points([columns[at].name for at in np.flatnonzero(is_plain & has_point)])

    meanings, typed = both.first.take(codes), {}
    largest = np.fmax(np.fmax.reduceat(meanings, starts), -np.fmin.reduceat(meanings, starts))
    for reading, chosen in ((Reading(decimal="."), has_point), (Reading(), ~has_point)):
        places = np.flatnonzero(is_plain & chosen)
        for at, scaled in _with_scales(reading, places, largest):
            column = columns[at]
            cells = meanings[starts[at] :].take(column.codes)
            typed[column.name] = Typed(Column(column.name, reading=scaled), cells)
    return typed


def _with_scales(reading: Reading, places: Codes, largest: Floats) -> Iterator[tuple[int, Reading]]:
    """Yield each place with its reading. In rising order, one serves until its scale is passed."""
    for at in places[np.argsort(largest[places])].tolist():
        if reading.scale is None or largest[at] > reading.scale:
            reading = reading.with_scale_of(largest[at : at + 1])
        yield at, reading
