"""Parse a column as numbers or as dates under both conventions, until the file shows which holds.

For numbers, the "first" way has a decimal point and the "second" a decimal comma. For dates, the
first way is day first and the second is month first.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pukeko.arrays import Bools, Floats
from pukeko.io.raw import NUMBER_CHARACTERS, Written
from pukeko.table.cells.markers import Markers
from pukeko.table.cells.numerals import ordinary_number
from pukeko.table.cells.words import MISSING_AMONG_NUMBERS, tidied
from pukeko.table.reading import Quantity

WordReader = Callable[[str], tuple[float, float]]

# Arrow compiles its patterns at every call, which takes as long as Python does for this many words.
_MIN_FOR_ARROW = 200
_PROBES = 200
_WORDS_AT_ONCE = 65_536
_ISO_DATE = r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{3})?)?)?"


@dataclass(frozen=True, eq=False)
class BothWays:
    """A column's words, each parsed both ways.

    first, second: (words,) the values, NaN where a word cannot be read that way.
    blank: (words,) true where a word means a missing value.
    """

    written: Written
    type: Quantity
    first: Floats
    second: Floats
    blank: Bools

    @cached_property
    def readable(self) -> Bools:
        return ~(np.isnan(self.first) & np.isnan(self.second))

    @cached_property
    def unreadable(self) -> Bools:
        return ~self.readable & ~self.blank

    @cached_property
    def only_first(self) -> Bools:
        return self.readable & np.isnan(self.second)

    @cached_property
    def only_second(self) -> Bools:
        return self.readable & np.isnan(self.first)

    @cached_property
    def ambiguous(self) -> Bools:
        return np.less(self.first, self.second) | np.greater(self.first, self.second)

    @property
    def is_doubtful(self) -> bool:
        """Whether this column is ambiguous, so that other columns must decide its convention."""
        return self.proven_first is None and bool(self.ambiguous.any())

    @cached_property
    def proven_first(self) -> bool | None:
        """True or False if the values prove only the first or only the second way, else None."""
        first, second = bool(self.only_first.any()), bool(self.only_second.any())
        return None if first == second else first

    @cached_property
    def has_sign(self) -> Bools:
        """A mask of the numbers with more than digits and separators, such as a percent sign."""
        if self.written.has_only(NUMBER_CHARACTERS + b"eE"):
            return np.zeros(len(self.blank), dtype=bool)
        return self.readable & ~_matches(self.written.words, "[-+0-9.,eE ]*")

    def blanked(self, words: Bools) -> "BothWays":
        first, second = (np.where(words, np.nan, way) for way in (self.first, self.second))
        return replace(self, first=first, second=second, blank=self.blank | words)

    def without(self, markers: Markers) -> "BothWays":
        """Return a copy with the missing-value markers blank, so they prove no convention."""
        if not markers:
            return self
        marked = np.isin(self.values(True), [*markers.values(self.type, True)])
        marked &= np.isin(self.values(False), [*markers.values(self.type, False)])
        unreadable = self.written.words.filter(self.unreadable).to_pylist()
        marked[self.unreadable] = [markers.has_word(word) for word in unreadable]
        return self.blanked(marked)

    def held_to(self, first: bool | None) -> "BothWays":
        """Return a copy that is parsed only one way, if the user has specified one."""
        if first is None:
            return self
        both = np.where(self.first == self.second, self.first, np.nan)
        return replace(self, second=both) if first else replace(self, first=both)

    def values(self, first: bool) -> Floats:
        """Return (words,) values parsed the given way, or the other way where only it fits."""
        preferred, other = (self.first, self.second) if first else (self.second, self.first)
        return np.where(np.isnan(preferred), other, preferred)

    def rows_among(self, words: Bools) -> int:
        return int(np.count_nonzero(words[self.written.codes]))


def read_numbers(written: Written, read: WordReader) -> BothWays:
    """Parse a column as numbers: ordinary ones in bulk by Arrow, the rest singly by `read`."""
    first, second = np.full((2, len(written.words)), np.nan)
    if len(first) >= _MIN_FOR_ARROW:
        words = pc.ascii_trim(written.words, " ")
        first, second = _ordinary_numbers(words, ".", ","), _ordinary_numbers(words, ",", ".")
    blank = _read_the_rest(written, read, first, second)
    if written.is_number is not None:
        second[written.is_number] = first[written.is_number]
    return BothWays(written, "numeric", first, second, blank)


def read_dates(written: Written, read: WordReader) -> BothWays:
    first, second = np.full((2, len(written.words)), np.nan)
    if len(first) >= _MIN_FOR_ARROW:
        iso = _matches(written.words, _ISO_DATE)
        with suppress(pa.ArrowInvalid):  # Such as 30 February.
            moments = written.words.filter(iso).cast(pa.timestamp("ms"))
            first[iso] = second[iso] = moments.cast(pa.int64()).to_numpy() / 1000
    return BothWays(written, "date", first, second, _read_the_rest(written, read, first, second))


def may_suit(written: Written, read: WordReader) -> bool:
    """Return False if the column is long and `read` can parse nothing in a sample of it."""
    if len(written.words) < 5 * _PROBES:
        return True
    sample = written.words.take(np.linspace(0, len(written.words) - 1, _PROBES).astype(np.intp))
    return reads_any(sample, read)


def reads_any(words: pa.Array, read: WordReader) -> bool:
    return not all(math.isnan(way) for word in tidied(words.to_pylist()) for way in read(word))


def _ordinary_numbers(words: pa.Array, decimal: str, thousands: str) -> Floats:
    numbers = np.full(len(words), np.nan)
    if (ordinary := _matches(words, ordinary_number(decimal, thousands))).any():
        digits = pc.replace_substring(words.filter(ordinary), thousands, "")
        digits = digits if decimal == "." else pc.replace_substring(digits, decimal, ".")
        numbers[ordinary] = digits.cast(pa.float64()).to_numpy()
    return numbers


def _matches(words: pa.Array, pattern: str) -> Bools:
    found: Bools = pc.match_substring_regex(words, f"^(?:{pattern})$").to_numpy(False)
    return found


def _read_the_rest(written: Written, read: WordReader, first: Floats, second: Floats) -> Bools:
    """Fill in both readings of the words that have none yet, and say which words are blank."""
    blank = np.zeros(len(first), dtype=bool)
    rest = np.flatnonzero(np.isnan(first) & np.isnan(second))
    for start in range(0, len(rest), _WORDS_AT_ONCE):
        part = rest[start : start + _WORDS_AT_ONCE]
        source = written.words if len(part) == len(first) else written.words.take(part)
        words = tidied(source.to_pylist())
        first[part], second[part] = zip(*map(read, words), strict=True)
        blank[part] = [word.lower() in MISSING_AMONG_NUMBERS for word in words]
    return blank
