"""Titles of sections and notes under a table, told from records that have few values."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property

import numpy as np

from pukeko.arrays import Bools
from pukeko.table.readers.body import Body
from pukeko.table.readers.layout import Layout
from pukeko.table.readers.likeness import (
    Row,
    are_quantities,
    is_missing,
    is_quantity,
    is_year,
    shape,
)

MAX_FOOTER_LINES = 100

_MAX_TITLES = 5000
_MAX_TITLE_LINES = 5
_ROWS_COMPARED = 200
_REMARK = re.compile(
    r"(?i)[^\W\d][\w .]{1,30}:(\s|$)|[*†‡©]|#\s|\(c\) |copyright\b|[-=_]{3}"
    r"|\(?\d+ (rows?|row\(s\)|records?|zeilen?|lignes?|filas?|righe|rijen)\b"
    r"|(generated|created|exported|printed|downloaded|(last )?updated|erstellt|end of) "
)


class Kind(IntEnum):
    """What a line is. A line that continues a record counts as one."""

    RECORD = 0
    GAP = 1
    HEADER = 2
    TOTAL = 3
    ASIDE = 4


class Asides:
    """Finds the titles and notes in a body, given the rows that are known for what they are."""

    def __init__(
        self,
        body: Body,
        layout: Layout,
        blank: np.ndarray,
        lone: np.ndarray,
        headers: np.ndarray,
        totals: list[int],
    ) -> None:
        """`lone`: the rows with one cell filled. `headers`: the rows of units or of names."""
        self.body, self.layout, self.blank, self.lone = body, layout, blank, lone
        places = body.places
        last = max(places[-1], *body.empty_lines[-1:], *(row.line for row in body.ragged[-1:]), 0)
        self.kinds = np.zeros(last + 2, dtype=np.int8)
        self.kinds[body.empty_lines] = self.kinds[places[blank]] = Kind.GAP
        self.kinds[places[headers]] = Kind.HEADER
        self.kinds[places[totals]] = Kind.TOTAL
        self.has_content = self.kinds[places] != Kind.GAP
        # Where an empty line follows every row, it takes two to set something apart.
        is_spaced = len(places) > 2 and np.mean(self.kinds[places[1:200] - 1] == Kind.GAP) > 0.9
        self.gap_lines = 2 if is_spaced else 1
        self._samples: dict[int, list[str]] = {}

    def footer(self) -> list[Row]:
        """The notes that end the file."""
        notes: list[Row] = []
        count = 0
        for row in self._last_rows():
            if self.kinds[row.line] != Kind.RECORD or not self._may_be_note(row):
                break
            notes.append(row)
            if self._starts_footer(row):
                count = len(notes)
        return self._marked(notes[:count][::-1])

    def titles(self) -> list[Row]:
        """The titles of sections. Call `footer` first."""
        if len(self.body.columns) == 1:
            return []
        # A table with many records of one value has to show each title by a header under it.
        are_rare = len(self.lone) <= min(_MAX_TITLES, len(self.body.places) / 2)
        lone = self.lone if are_rare else self._lone_near_headers()
        rows = [*map(self._row, lone.tolist()), *filter(self._may_be_note, self.body.ragged)]
        runs = [*self._runs([row for row in rows if self.kinds[row.line] == Kind.RECORD])]
        opening = runs[0] if runs and are_rare and self._opens_table(runs[0][0]) else []
        earlier = [*opening, *self.layout.titles[-1:]]
        titles = []
        for run in runs[bool(opening) :]:
            for at in range(max(len(run) - _MAX_TITLE_LINES, 0), len(run)):
                if self._is_title(run[at], run[-1], earlier, bool(opening), are_rare):
                    titles += run[at:]
                    break
        if len(opening) == 1 and (titles or self._is_title_alone(opening[0])):
            titles = opening + titles
        return self._marked(titles)

    def padding(self) -> Bools:
        """For each blank row, whether it only parts a title, a header or a note from the table."""
        others = np.flatnonzero(self.kinds != Kind.GAP)
        after = np.searchsorted(others, self.body.places[self.blank])
        above, below = self.kinds[others[after - 1]], self.kinds[others[after]]
        is_padding: Bools = (above == Kind.ASIDE) | (below == Kind.ASIDE) | (below == Kind.HEADER)
        return is_padding

    def _marked(self, rows: list[Row]) -> list[Row]:
        self.kinds[[row.line for row in rows]] = Kind.ASIDE
        return rows

    def _row(self, row: int) -> Row:
        return Row(int(self.body.places[row]), self.body.cells(row))

    def _last_rows(self) -> Iterator[Row]:
        """From the end upwards, short of the first row, which is never a note."""
        ragged = list(self.body.ragged[-MAX_FOOTER_LINES:])
        rows = np.flatnonzero(self.has_content)
        for row in rows[: -MAX_FOOTER_LINES - 1 : -1].tolist():
            while ragged and ragged[-1].line > self.body.places[row]:
                yield ragged.pop()
            if row != rows[0]:
                yield self._row(row)
        if not len(rows):
            yield from reversed(ragged)

    def _lone_near_headers(self) -> np.ndarray:
        lines = self.body.places[self.lone]
        headers = np.append(np.flatnonzero(self.kinds == Kind.HEADER), np.inf)
        is_near: Bools = headers[np.searchsorted(headers, lines)] - lines <= 2
        return self.lone[is_near][:_MAX_TITLES]

    def _runs(self, rows: list[Row]) -> Iterator[list[Row]]:
        """The rows in groups that have no record between them."""
        run: list[Row] = []
        for row in sorted(rows, key=lambda row: row.line):
            if run and self._next_line(run[-1].line) != row.line:
                yield run
                run = []
            run.append(row)
        if run:
            yield run

    def _next_line(self, line: int) -> int:
        line += 1
        while self.kinds[line] == Kind.GAP:
            line += 1
        return line

    def _opens_table(self, row: Row) -> bool:
        between = self.kinds[self.layout.first_line : row.line]
        return bool(np.isin(between, (Kind.GAP, Kind.HEADER)).all())

    def _is_set_apart(self, row: Row) -> bool:
        above = self.kinds[max(row.line - self.gap_lines, 0) : row.line]
        return bool(np.isin(above, (Kind.GAP, Kind.TOTAL)).all())

    def _starts_footer(self, row: Row) -> bool:
        if self._is_set_apart(row):
            return self._is_foreign(row)
        return (row.filled == 1 or self._is_ragged(row)) and self._is_remark(row)

    def _is_title(
        self, row: Row, last: Row, earlier: list[Row], has_sections: bool, are_rare: bool
    ) -> bool:
        """`last` ends the run of rows that `row` starts. `earlier`: titles of the first section."""
        if not row.filled:
            return False
        below = self._next_line(last.line)
        if below == len(self.kinds) - 1 or self.kinds[below] == Kind.ASIDE:
            return False
        position, text = _first_cell(row)
        is_apart, is_foreign = self._is_set_apart(row), self._is_foreign(row)
        is_twin = any(_are_twins(text, _first_cell(title)[1]) for title in earlier)
        if self.kinds[below] == Kind.HEADER:
            return (
                is_apart
                or is_foreign
                or is_twin
                or (are_rare and row is last and bool(earlier) and not is_quantity(text))
            )
        if not are_rare or position > self._first_position:
            return False
        if is_foreign:
            return is_apart or has_sections or is_twin
        if text in self._sample(position) or is_missing(text):
            return False
        return is_apart and len(self.body.columns) > 2 and (has_sections or is_twin)

    def _is_title_alone(self, row: Row) -> bool:
        """Whether the row under the header is a title though no other section has one."""
        if not row.filled or len(self.body.columns) < 3:
            return False
        position, text = _first_cell(row)
        is_phrase = position == self._first_position and " " in text
        return is_phrase and are_quantities(self._sample(position)) and self._is_foreign(row)

    def _may_be_note(self, row: Row) -> bool:
        """Whether a row has too little of a record to be taken for one without a closer look."""
        if not row.filled:
            return False
        if row.filled == 1 or self._is_remark(row):
            return True
        cells = row.cells[: min(len(self.body.columns), 20)]
        over_numbers = [cell for at, cell in enumerate(cells) if are_quantities(self._sample(at))]
        is_sparse = self._is_ragged(row) or 2 * row.filled <= len(row.cells)
        # The commas of a sentence may happen to give it the table's number of fields.
        is_sentence = any(cell.count(" ") > 1 and not is_quantity(cell) for cell in over_numbers)
        has_numbers = sum(map(is_quantity, over_numbers)) > 1
        return (is_sparse or is_sentence) and not has_numbers and self._is_foreign(row)

    def _is_ragged(self, row: Row) -> bool:
        return row.line in self._ragged_lines

    def _is_remark(self, row: Row) -> bool:
        """Whether a row starts as notes do, with "Source:" or "(20 rows)", and no record does."""
        position, text = _first_cell(row)
        if _REMARK.match(text) is None:
            return False
        sample = self._sample(position)
        is_prose = sum(word.count(" ") for word in sample) > 3 * len(sample)
        if is_prose and not self._is_ragged(row) and not self._is_set_apart(row):
            return False
        return not any(map(_REMARK.match, sample))

    def _is_foreign(self, row: Row) -> bool:
        """Whether a row's first words are unlike the values of their column."""
        position, text = _first_cell(row)
        sample = self._sample(position)
        if self._is_remark(row):
            return True
        if is_missing(text) or text in sample:
            return False
        is_bare = len(row.cells) == 1 and self._is_ragged(row)
        if is_quantity(text) or text.isdecimal():
            return False
        width = len(self.body.columns)
        if are_quantities(sample) or not sample:
            # One word among numbers may be a faulty value, which is for the types to judge.
            return is_bare or " " in text or width > 2
        if shape(text) in map(shape, sample):
            return is_bare and "9" not in shape(text) and self._is_set_apart(row)
        if is_bare:
            return True
        is_longer = text.count(" ") > 2 * max(word.count(" ") for word in sample)
        return (is_longer and width > 1) or (" " in text and width > 2)

    def _sample(self, position: int) -> list[str]:
        """Values of a column, from rows that are surely records."""
        if position >= len(self.body.columns):
            return []
        if position not in self._samples:
            self._samples[position] = [*filter(None, self.body.words(position, self._sure_rows))]
        return self._samples[position]

    @cached_property
    def _sure_rows(self) -> np.ndarray:
        places = self.body.places
        is_sure = self.kinds[places] == Kind.RECORD
        late = np.flatnonzero(is_sure)[-MAX_FOOTER_LINES:]
        apart = late[self.kinds[places[late] - self.gap_lines] != Kind.RECORD]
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

    @cached_property
    def _ragged_lines(self) -> set[int]:
        return {row.line for row in self.body.ragged}

    @cached_property
    def _first_position(self) -> int:
        """That of the first column with values: a sheet's table need not start in column A."""
        return next((at for at in range(len(self.body.columns)) if self._sample(at)), 0)


def _first_cell(row: Row) -> tuple[int, str]:
    return next((position, cell) for position, cell in enumerate(row.cells) if cell)


def _are_twins(title: str, other: str) -> bool:
    """Whether two titles share a word, as "North region" and "South region" do, or are years."""
    words, others = (set(re.findall(r"[^\W\d]{3,}", text.casefold())) for text in (title, other))
    return (" " in title and bool(words & others)) or (is_year(title) and is_year(other))
