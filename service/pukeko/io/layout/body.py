"""Everything under a table's header, before records are separated from titles and notes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pukeko.arrays import Bools
from pukeko.errors import InvalidInput, Option, quoted
from pukeko.io.layout.likeness import COLUMNS_JUDGED, Row
from pukeko.io.layout.start import Layout
from pukeko.io.raw import Written, text_of_words
from pukeko.table.cells.words import PADDING, tidied


@dataclass(frozen=True, eq=False)
class Body:
    """The rows under a header, grouped by their number of fields.

    columns, places: the rows that have the table's number of fields, and the line of each.
    empty_lines: the lines of a text file that are empty and are not rows.
    ragged: the rows of a text file that have another number of fields.
    """

    columns: list[Written]
    places: np.ndarray
    empty_lines: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    ragged: Sequence[Row] = ()

    def cells(self, row: int) -> list[str]:
        """Return a row's trimmed cells, or only the first ones in a wide table."""
        return [column.cell(row) for column in self.columns[:COLUMNS_JUDGED]]

    def words(self, position: int, rows: np.ndarray) -> list[str]:
        """Return a column's trimmed cells in the given rows."""
        column = self.columns[position]
        return tidied(column.words.take(column.codes[rows]).to_pylist())

    def rows_equal_to(self, cells: Sequence[str]) -> np.ndarray:
        rows = np.arange(len(self.places))
        for position in self._cheapest_first(cells):
            rows = rows[_holds(self.columns[position], rows, cells[position])]
            if not len(rows):
                break
        return rows

    def sparse_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows with no cell filled, and the rows with exactly one."""
        rows = np.arange(len(self.places))
        filled = np.zeros(len(rows), dtype=np.int8)
        for position in self._cheapest_first(self.cells(len(rows) // 2)):
            filled += ~_holds(self.columns[position], rows, "")
            if not (sparse := filled < 2).all():
                rows, filled = rows[sparse], filled[sparse]
            if not len(rows):
                break
        return rows[filled == 0], rows[filled == 1]

    def _cheapest_first(self, cells: Sequence[str]) -> list[int]:
        """Order the columns so that the first rule out most rows: filled, with few values."""
        return sorted(
            range(len(self.columns)),
            key=lambda at: (at >= len(cells) or not cells[at], len(self.columns[at].words)),
        )


def ragged_error(row: Row, delimiter: str, layout: Layout) -> InvalidInput:
    width, count = len(layout.names), len(row.cells)
    advice = (
        f"Put quotes around any value that holds {quoted(delimiter)}"
        if count > width
        else "Give every row all its fields, empty where a value is missing"
    )
    guesses = Option("delimiter"), Option("header")
    return InvalidInput(
        "ragged_row",
        f"The row in line {row.line} has {count} field{'s' * (count > 1)} where the table, "
        f"from line {layout.header_line or layout.first_line}, has {width}: "
        f"{quoted(delimiter.join(row.cells[:60]))}. {advice}; "
        f"or correct the guesses with {guesses[0]} or {guesses[1]}.",
        guesses,
    )


def _holds(column: Written, rows: np.ndarray, word: str) -> Bools:
    """For each of the rows, whether its cell is the word."""
    if len(rows) == len(column.codes) and not _may_hold(column.words, word):
        return np.zeros(len(rows), dtype=bool)
    same: Bools
    if len(rows) >= len(column.words):
        same = column.rows_with(word)[rows]
    else:
        words = pc.utf8_trim(column.words.take(column.codes[rows]), PADDING)
        same = pc.equal(words, word).to_numpy(False)
    return same


def _may_hold(words: pa.Array, word: str) -> bool:
    """Whether any of `words` may be `word`, judged by first bytes to avoid trimming them all."""
    if words.type != pa.large_string():
        return True
    bounds, text = text_of_words(words)
    if (bounds[1:] == bounds[:-1]).any():
        return True
    is_suspect = np.zeros(256, dtype=bool)
    is_suspect[[char.encode()[0] for char in PADDING + word[:1]]] = True
    return bool(is_suspect[np.frombuffer(text, np.uint8)[bounds[:-1] - bounds[0]]].any())
