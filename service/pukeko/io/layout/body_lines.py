"""The kind of each line under a header, for looking up a row's neighbours."""

from enum import IntEnum

import numpy as np

from pukeko.arrays import Bools
from pukeko.io.layout.body import Body
from pukeko.io.layout.likeness import Row

MAX_FOOTER_LINES = 100


class Kind(IntEnum):
    """What a line is. A line that continues a record counts as one."""

    RECORD = 0
    GAP = 1
    HEADER = 2
    TOTAL = 3
    ASIDE = 4


class BodyLines:
    """Holds `kinds`, a `Kind` by line number, and `has_content`, false for each blank row."""

    def __init__(
        self, body: Body, blank: np.ndarray, headers: np.ndarray, totals: list[int]
    ) -> None:
        """`headers`: the rows of units or of names."""
        self.body, self.blank = body, blank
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
        self._ragged_lines = {row.line for row in body.ragged}

    def padding(self) -> Bools:
        """Return whether each blank row only sets a title, header or note off from the table."""
        others = np.flatnonzero(self.kinds != Kind.GAP)
        after = np.searchsorted(others, self.body.places[self.blank])
        above, below = self.kinds[others[after - 1]], self.kinds[others[after]]
        is_padding: Bools = (above == Kind.ASIDE) | (below == Kind.ASIDE) | (below == Kind.HEADER)
        return is_padding

    def mark_asides(self, rows: list[Row]) -> list[Row]:
        self.kinds[[row.line for row in rows]] = Kind.ASIDE
        return rows

    def next_line(self, line: int) -> int:
        """Return the next line that is not empty, or one past the last."""
        line += 1
        while self.kinds[line] == Kind.GAP:
            line += 1
        return line

    def is_set_apart(self, row: Row) -> bool:
        """Whether a gap or a row of totals stands right above a row."""
        above = self.kinds[max(row.line - self.gap_lines, 0) : row.line]
        return bool(np.isin(above, (Kind.GAP, Kind.TOTAL)).all())

    def is_ragged(self, row: Row) -> bool:
        return row.line in self._ragged_lines
