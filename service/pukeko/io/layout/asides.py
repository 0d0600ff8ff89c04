"""Find section titles and footnotes, and tell them from records that have few values."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pukeko.arrays import Bools
from pukeko.io.layout.body_lines import MAX_FOOTER_LINES, BodyLines, Kind
from pukeko.io.layout.likeness import Row, is_missing, is_quantity, is_year
from pukeko.io.layout.record_sample import RecordSample, first_cell
from pukeko.io.layout.start import Layout
from pukeko.io.layout.total_labels import names_statistic, total_label

_MAX_TITLES = 5000
_MAX_TITLE_LINES = 5


class Asides:
    """Finds the titles and notes in a body, and marks them among its lines."""

    def __init__(self, lines: BodyLines, layout: Layout, lone: np.ndarray) -> None:
        """`lone`: the rows with one cell filled."""
        self.body, self.lines, self.layout, self.lone = lines.body, lines, layout, lone
        self.records = RecordSample(lines, lone)

    def footer(self) -> list[Row]:
        """Mark and return the notes at the end of the file."""
        notes: list[Row] = []
        count = 0
        statistics = 0
        needs_statistic = False  # Rows below are notes only if a statistic starts their block.
        for row in self._last_rows():
            kind = self.lines.kinds[row.line]
            if kind == Kind.TOTAL:
                needs_statistic = True
                statistics += 1
            elif kind == Kind.RECORD and self._is_statistic(row):
                notes.append(row)
                statistics += 1
                if self._starts_statistics(row, is_alone=statistics == 1):
                    count = len(notes)
            elif kind == Kind.RECORD and not needs_statistic and self.records.may_be_note(row):
                notes.append(row)
                below = notes[-2] if len(notes) > 1 else None
                if self._starts_footer(row, below):
                    count = len(notes)
            elif kind == Kind.RECORD and self._is_short_pair(row):
                notes.append(row)
                needs_statistic = True
            else:
                break
        return self.lines.mark_asides(notes[:count][::-1])

    def titles(self) -> list[Row]:
        """Mark and return the section titles. Call `footer` first."""
        if len(self.body.columns) == 1:
            return []
        # If many records have only one cell filled, a title counts only above a header.
        are_rare = len(self.lone) <= min(_MAX_TITLES, len(self.body.places) / 2)
        lone = self.lone if are_rare else self._lone_near_headers()
        rows = [*map(self._row, lone.tolist()), *filter(self.records.may_be_note, self.body.ragged)]
        rows = [row for row in rows if row.filled and self.lines.kinds[row.line] == Kind.RECORD]
        runs = [*self._runs(rows)]
        opening = runs[0] if runs and are_rare and self._opens_table(runs[0][0]) else []
        has_sections = bool(opening) and self._are_sections(runs)
        earlier = [*opening, *self.layout.titles[-1:]]
        titles = []
        for run in runs[bool(opening) :]:
            for at in range(max(len(run) - _MAX_TITLE_LINES, 0), len(run)):
                if self._is_title(run[at], run[-1], earlier, has_sections, are_rare):
                    titles += run[at:]
                    break
        if len(opening) == 1 and (
            self.records.is_phrase_among_numbers(opening[0])
            or (titles and (has_sections or self.records.is_foreign(opening[0])))
        ):
            titles = opening + titles
        return self.lines.mark_asides(titles)

    def _row(self, row: int) -> Row:
        return Row(int(self.body.places[row]), self.body.cells(row))

    def _last_rows(self) -> Iterator[Row]:
        """Yield rows from the end upwards, except the first row, which is never a note."""
        ragged = list(self.body.ragged[-MAX_FOOTER_LINES:])
        rows = np.flatnonzero(self.lines.has_content)
        for row in rows[: -MAX_FOOTER_LINES - 1 : -1].tolist():
            while ragged and ragged[-1].line > self.body.places[row]:
                yield ragged.pop()
            if row != rows[0]:
                yield self._row(row)
        if not len(rows):
            yield from reversed(ragged)

    def _lone_near_headers(self) -> np.ndarray:
        lines = self.body.places[self.lone]
        headers = np.append(np.flatnonzero(self.lines.kinds == Kind.HEADER), np.inf)
        is_near: Bools = headers[np.searchsorted(headers, lines)] - lines <= 2
        return self.lone[is_near][:_MAX_TITLES]

    def _runs(self, rows: list[Row]) -> Iterator[list[Row]]:
        """Yield the rows in groups that have no record between them."""
        run: list[Row] = []
        for row in sorted(rows, key=lambda row: row.line):
            if run and self.lines.next_line(run[-1].line) != row.line:
                yield run
                run = []
            run.append(row)
        if run:
            yield run

    def _opens_table(self, row: Row) -> bool:
        between = self.lines.kinds[self.layout.first_line : row.line]
        return bool(np.isin(between, (Kind.GAP, Kind.HEADER)).all())

    def _is_statistic(self, row: Row) -> bool:
        """Whether a row is a statistic's name with numbers, as "Count,3" is."""
        if row.filled < 2:
            return False
        position, label = first_cell(row)
        numbers = filter(None, row.cells[position + 1 :])
        if not names_statistic(label.rstrip(": ")) or not all(map(is_quantity, numbers)):
            return False
        # A word that other rows have too is a value.
        columns = self.body.columns
        return position >= len(columns) or int(columns[position].rows_with(label).sum()) <= 1

    def _is_short_pair(self, row: Row) -> bool:
        """Whether a row is one label and one number, in a wider table."""
        if not row.filled == 2 < len(self.body.columns):
            return False
        label, number = filter(None, row.cells)
        return is_quantity(number) and not is_quantity(label)

    def _starts_statistics(self, row: Row, is_alone: bool) -> bool:
        if not self.lines.is_set_apart(row):
            return self._starts_footer(row, None)
        label = first_cell(row)[1]
        may_be_name = label.casefold() in ("max", "min", "n") or total_label(label) is not None
        is_alone = is_alone and self.lines.kinds[row.line - 1] != Kind.TOTAL
        if may_be_name and is_alone and not self.lines.is_ragged(row):
            return self.records.may_be_note(row) and self._starts_footer(row, None)
        return True

    def _starts_footer(self, row: Row, below: Row | None) -> bool:
        if self.lines.is_set_apart(row):
            # One word, such as "Notes", says little; the line under it says more.
            is_note = self.records.is_surely_foreign
            heads_notes = (
                below
                and below.line == row.line + 1
                and (is_note(below) or self._is_statistic(below))
            )
            return is_note(row) or (bool(heads_notes) and first_cell(row)[1].isalpha())
        return (row.filled == 1 or self.lines.is_ragged(row)) and self.records.is_remark(row)

    def _are_sections(self, runs: list[list[Row]]) -> bool:
        """Whether every one-cell row stands above some records, and none looks like a record."""
        first, *others = (run[0] for run in runs)
        if all(map(self.records.has_new_shape, (first, *others))):
            return True
        texts = [first_cell(row)[1] for row in (first, *others)]
        return (
            all(is_year(text) or not re.search(r"\d", text) for text in texts)
            and all(map(self.lines.is_set_apart, others))
            and all(below[0].line - above[-1].line > 3 for above, below in pairwise(runs))
        )

    def _is_title(
        self, row: Row, last: Row, earlier: list[Row], has_sections: bool, are_rare: bool
    ) -> bool:
        """`last` ends the run of rows that `row` starts. `earlier`: titles of the first section."""
        below = self.lines.next_line(last.line)
        if below == len(self.lines.kinds) - 1 or self.lines.kinds[below] == Kind.ASIDE:
            return False
        position, text = first_cell(row)
        is_apart, is_foreign = self.lines.is_set_apart(row), self.records.is_foreign(row)
        is_alike = any(_are_alike(text, first_cell(title)[1]) for title in earlier)
        if self.lines.kinds[below] == Kind.HEADER:
            is_expected = are_rare and row is last and bool(earlier) and not is_quantity(text)
            return is_apart or is_foreign or is_alike or is_expected
        if not are_rare or position > self.records.first_position:
            return False
        if is_foreign:
            is_padded_phrase = not self.lines.is_ragged(
                row
            ) and self.records.is_phrase_among_numbers(row)
            stands_out = is_apart and (bool(earlier) or self.records.is_surely_foreign(row))
            return stands_out or has_sections or is_alike or is_padded_phrase
        if text in self.records.values(position) or is_missing(text):
            return False
        return len(self.body.columns) > 2 and (has_sections or (is_apart and is_alike))


def _are_alike(title: str, other: str) -> bool:
    """Whether two titles share a word, as "North region" and "South region" do, or are years."""
    words, others = (set(re.findall(r"[^\W\d]{3,}", text.casefold())) for text in (title, other))
    return (" " in title and bool(words & others)) or (is_year(title) and is_year(other))
