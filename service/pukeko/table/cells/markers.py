"""The words that mean a missing value."""

import math
from collections.abc import Iterable

from pukeko.table.cells.dates import read_known_date
from pukeko.table.cells.numerals import preferring, read_known_number, read_number
from pukeko.table.cells.words import fold, tidy
from pukeko.table.reading import Quantity

# What spreadsheets, statistics packages and people put where they have no number or date.
_PLACEHOLDERS = frozenset(
    [
        *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"),
        *("#error!", "#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#n/d", "#¡div/0!"),
        *("-", "--", "---", "–", "—", "−", ".", "..", "...", "…", ":", "\\n", "(null)", "(blank)"),
        *("k.a.", "k.a", "k. a.", "n.a.", "n.a", "n.d.", "n/d", "n.v.", "n.v.t.", "s.o.", "b.d."),
        *("missing", "unknown", "undefined", "not available", "no data"),
        *("0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "00/00/0000"),
    ]
)


def is_placeholder(word: str) -> bool:
    """Whether a trimmed word can only mean a missing value in a number or date column."""
    return word.lower() in _PLACEHOLDERS or (len(word) > 2 and not word.strip("#"))


class Markers:
    """A column's own missing-value markers. Numbers match by value: -999 is -999.0."""

    def __init__(self, words: Iterable[str], merge_case: bool = True) -> None:
        self._key = fold if merge_case else tidy
        self._words = [tidy(word) for word in words]
        self._keys = set(map(self._key, self._words))
        self._numbers = {n for word in self._words if not math.isnan(n := read_number(word)[0])}

    def __bool__(self) -> bool:
        return bool(self._words)

    def has_word(self, word: str) -> bool:
        return bool(self._keys) and self._key(word) in self._keys

    def has_category(self, word: str) -> bool:
        if self.has_word(word):
            return True
        return bool(self._numbers) and preferring(True, read_number(tidy(word))) in self._numbers

    def values(self, kind: Quantity, first_way: bool | None) -> frozenset[float]:
        """Return the markers that are numbers or dates, parsed by their column's convention."""
        read = read_known_date if kind == "date" else read_known_number
        found = (preferring(first_way is not False, read(word)) for word in self._words)
        return frozenset(value for value in found if not math.isnan(value))
