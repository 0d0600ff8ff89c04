"""A sample of a table's records, to compare with the rows that may be titles or notes."""

import math
import re
from functools import cached_property

import numpy as np

from pukeko.io.layout.body_lines import MAX_FOOTER_LINES, BodyLines, Kind
from pukeko.io.layout.likeness import (
    Row,
    are_quantities,
    is_missing,
    is_quantity,
    shape,
    stands_for_number,
)
from pukeko.table.cells.numerals import read_number

_ROWS_COMPARED = 200
_MAX_WORDS_IN_NAME = 4
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[-.,&'’ ])*")
_REMARK = re.compile(
    r"(?i)[^\W\d][\w .]{1,30}:(\s|$)|[*†‡©]|#\s|\(c\) |copyright\b|[-=_`]{3}"
    r"|\(?\d+ (rows?|row\(s\)|records?|zeilen?|lignes?|filas?|righe|rijen)\b"
    r"|(generated|created|exported|printed|downloaded|(last )?updated|erstellt|end of) "
)


class RecordSample:
    """Some rows that are surely records, read only once a doubtful row is compared with them."""

    def __init__(self, lines: BodyLines, lone: np.ndarray) -> None:
        """`lone`: the rows with one cell filled."""
        self.body, self.lines, self.lone = lines.body, lines, lone
        self._samples: dict[int, list[str]] = {}

    def may_be_note(self, row: Row) -> bool:
        """Whether a row is unlike enough to a record that it may be a note."""
        if not row.filled:
            return False
        if row.filled == 1 or self.is_remark(row):
            return True
        cells = row.cells[: min(len(self.body.columns), 20)]
        is_sparse = self.lines.is_ragged(row) or 2 * row.filled <= len(row.cells)
        if not is_sparse and all(cell.count(" ") < 2 for cell in cells):
            return False
        over_numbers = [cell for at, cell in enumerate(cells) if are_quantities(self.values(at))]
        # The commas of a sentence may happen to give it the table's number of fields.
        is_sentence = any(cell.count(" ") > 1 and not is_quantity(cell) for cell in over_numbers)
        has_numbers = sum(map(is_quantity, over_numbers)) > 1
        return (is_sparse or is_sentence) and not has_numbers and self.is_foreign(row)

    def is_remark(self, row: Row) -> bool:
        """Whether a row starts as notes do, with "Source:" or "(20 rows)", and no record does."""
        position, text = first_cell(row)
        if _REMARK.match(text) is None:
            return False
        sample = self.values(position)
        is_prose = sum(word.count(" ") for word in sample) > 3 * len(sample)
        if is_prose and not self.lines.is_ragged(row) and not self.lines.is_set_apart(row):
            return False
        return not any(map(_REMARK.match, sample))

    def is_foreign(self, row: Row) -> bool:
        """Whether a row's first words are unlike the values of their column."""
        position, text = first_cell(row)
        sample = self.values(position)
        if self.is_remark(row):
            return True
        if is_missing(text) or text in sample:
            return False
        is_bare = len(row.cells) == 1 and self.lines.is_ragged(row)
        if is_quantity(text) or text.isdecimal():
            return is_bare and _is_date(text) and not any(map(_is_date, sample))
        width = len(self.body.columns)
        if are_quantities(sample) or not sample:
            # One word among numbers may be a faulty value, which type inference handles.
            return is_bare or " " in text or width > 2
        if shape(text) in map(shape, sample):
            return is_bare and "9" not in shape(text) and self.lines.is_set_apart(row)
        if is_bare:
            return True
        is_longer = text.count(" ") > 2 * max(word.count(" ") for word in sample)
        return (is_longer and width > 1) or (" " in text and width > 2)

    def is_surely_foreign(self, row: Row) -> bool:
        """As `is_foreign`, but not for a longer name among names, as "Cy Fox" under "Bob"."""
        if not self.is_foreign(row):
            return False
        position, text = first_cell(row)
        words = text.split()
        if self.lines.is_ragged(row) or self.is_remark(row) or len(words) > _MAX_WORDS_IN_NAME:
            return True
        sample = self.values(position)
        names = [word for word in sample if _NAME.fullmatch(word)]
        cases = {name[0].isupper() for name in names}
        return not (
            2 * len(names) > len(sample)
            and _NAME.fullmatch(text)
            and {words[0][0].isupper(), words[-1][0].isupper()} <= cases
        )

    def is_phrase_among_numbers(self, row: Row) -> bool:
        position, text = first_cell(row)
        return (
            len(self.body.columns) > 2
            and position == self.first_position
            and " " in text
            and not stands_for_number(text)
            and are_quantities(self.values(position))
            and self.is_foreign(row)
        )

    def has_new_shape(self, row: Row) -> bool:
        position, text = first_cell(row)
        return not is_quantity(text) and shape(text) not in map(shape, self.values(position))

    def values(self, position: int) -> list[str]:
        """Return a column's values, from rows that are surely records."""
        if position >= len(self.body.columns):
            return []
        if position not in self._samples:
            self._samples[position] = [*filter(None, self.body.words(position, self._sure_rows))]
        return self._samples[position]

    @cached_property
    def first_position(self) -> int:
        """The first column that has values: a sheet's table need not start in column A."""
        return next((at for at in range(len(self.body.columns)) if self.values(at)), 0)

    @cached_property
    def _sure_rows(self) -> np.ndarray:
        places = self.body.places
        is_sure = self.lines.kinds[places] == Kind.RECORD
        late = np.flatnonzero(is_sure)[-MAX_FOOTER_LINES:]
        apart = late[self.lines.kinds[places[late] - self.lines.gap_lines] != Kind.RECORD]
        if len(self.lone) < np.count_nonzero(is_sure):
            is_sure[self.lone] = False
        rows = np.flatnonzero(is_sure)
        # Notes may fill several cells too, and must not be compared with themselves.
        above = np.searchsorted(rows, apart)
        above = above[2 * above >= len(rows)]
        if len(above):
            rows = rows[: above[0]]
        elif len(rows) > 1 and not self.body.ragged:
            rows = rows[:-1]
        return rows[:: len(rows) // _ROWS_COMPARED + 1]


def first_cell(row: Row) -> tuple[int, str]:
    """Return the position and the text of a row's first filled cell."""
    return next((position, cell) for position, cell in enumerate(row.cells) if cell)


def _is_date(word: str) -> bool:
    return is_quantity(word) and all(map(math.isnan, read_number(word)))
