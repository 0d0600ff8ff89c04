"""Histograms of a model's training columns, with bins that later rows are counted in too.

The last bin of each is for missing values. The log stores each row's bins, so what a stored
histogram means must never change.
"""

import math
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt

from pukeko.arrays import Floats
from pukeko.errors import quoted
from pukeko.table import Column
from pukeko.table.cells.words import fold
from pukeko.table.schema import UNSEEN_BITS, ColumnType
from pukeko.table.texts import text_lengths, texts_of

Bins = NDArray[np.integer[Any]]
# The word that a row had for a feature, by their positions. It is asked only of unseen categories.
WordAt = Callable[[int, int], str]

# Unseen categories are spread over bins by their hash, so that a common one stands out.
UNSEEN_BINS = 32
MAX_CHARACTERS_READ = 2000
DAY_SECONDS = 86_400

# By whether the values are below an edge, and whether it lies just above the number named.
_SIDES = {
    (True, True): "at most",
    (True, False): "under",
    (False, True): "over",
    (False, False): "at least",
}
_WORD = re.compile(r"\w+")


class Shares(NamedTuple):
    """Some parts of a column, whose shares of a whole are compared. Line 0 is for training.

    hits: (2, parts) the rows in each part. totals: (2,) the rows in the whole.
    describe: completes "12% of …" for a part. describe_rest: for all that is not in it.
    """

    hits: Floats
    totals: Floats
    describe: Callable[[int], str]
    only_rises: bool = False
    describe_rest: Callable[[int], str] | None = None


class Histogram(BaseModel, ABC):
    """feature: its position in the model's schema.

    size: how many independent rows the counts are worth, which is fewer where entities repeat.
    """

    model_config = ConfigDict(allow_inf_nan=False)
    suits: ClassVar[tuple[ColumnType, ...]]

    feature: NonNegativeInt
    counts: list[NonNegativeFloat] = []
    size: NonNegativeFloat = 0

    @property
    @abstractmethod
    def bin_count(self) -> int: ...

    @abstractmethod
    def bins(self, x: Floats, word_at: WordAt) -> Bins:
        """Return (rows,) the bin of each row of a model's matrix."""

    @abstractmethod
    def shares(self, counts: Floats, column: Column) -> Iterator[Shares]:
        """Yield what to compare, from (2, bins) the counts in training and in other rows."""

    def unseen(self, counts: Floats) -> float:
        """Return how many rows of (bins,) have a value like none in training."""
        return 0.0

    def fits(self, column: Column) -> bool:
        return column.type in self.suits and len(self.counts) == self.bin_count <= 256


class _Ordered(Histogram, ABC):
    """edges: ascending. A value below the first, or from the last on, is far out."""

    edges: Annotated[list[float], Field(min_length=2)]

    @property
    def bin_count(self) -> int:
        return len(self.edges) + 2

    @cached_property
    def _cuts(self) -> Floats:
        return np.array([*self.edges, np.inf])  # NaN sorts after it.

    def values(self, x: Floats) -> Floats:
        return np.asarray(x)[:, self.feature]

    def bins(self, x: Floats, word_at: WordAt) -> Bins:
        return self._cuts.searchsorted(self.values(x), side="right")

    def _below(self, known: Floats, words: Callable[[str, float], str]) -> Shares:
        """known: (2, bins) without the bin for missing. words: takes a side and an edge."""

        def describe(is_below: bool, part: int) -> str:
            # An edge may lie a hair beside a common value, which is then named in its place.
            near = round(edge := self.edges[part], 3) + 0.0
            near = near if math.isclose(near, edge, rel_tol=1e-6, abs_tol=1e-9) else edge
            return words(_SIDES[is_below, edge > near], near)

        below = known.cumsum(axis=1)
        sides = partial(describe, True), partial(describe, False)
        return Shares(below[:, :-1], below[:, -1], sides[0], describe_rest=sides[1])


class Numbers(_Ordered):
    """trained: roughly the least and the greatest value."""

    suits = ("numeric",)
    kind: Literal["numbers"] = "numbers"
    trained: tuple[float, float] | None = None

    def shares(self, counts: Floats, column: Column) -> Iterator[Shares]:
        def words(side: str, edge: float) -> str:
            return f"its values are {side} {column.short_label(edge)}"

        known = counts[:, :-1]
        yield _missing(counts)
        yield self._below(known, words)
        # In a column that is nearly all zeros, a change to the other values would be drowned.
        if known[0].max() > known[0].sum() / 2:
            others = known * (np.arange(known.shape[1]) != known[0].argmax())
            yield self._below(others, lambda *at: f"{words(*at)}, leaving out the commonest")

    def unseen(self, counts: Floats) -> float:
        return float(counts[0] + counts[-2])


class Times(_Ordered):
    """Dates, or the numbers that order the rows. They are expected to grow."""

    suits = ("date", "numeric")
    kind: Literal["times"] = "times"

    def shares(self, counts: Floats, column: Column) -> Iterator[Shares]:
        known = counts[:, :-1]
        yield _missing(counts)
        earlier = self._below(
            known, lambda _, at: f"its values are before {column.short_label(at)}"
        )
        yield earlier._replace(only_rises=True)
        words = "its values are absurdly far in the future"
        yield Shares(known[:, -1:], known.sum(axis=1), lambda _: words, only_rises=True)


class TimesOfDay(Histogram):
    """Whether dates still come with their time."""

    suits = ("date",)
    kind: Literal["times_of_day"] = "times_of_day"

    @property
    def bin_count(self) -> int:
        return 3

    def bins(self, x: Floats, word_at: WordAt) -> Bins:
        cells = np.asarray(x)[:, self.feature]
        return np.where(np.isnan(cells), 2, cells % DAY_SECONDS != 0)

    def shares(self, counts: Floats, column: Column) -> Iterator[Shares]:
        words = "its dates have no time of day"
        yield Shares(counts[:, :1], counts[:, :2].sum(axis=1), lambda _: words, only_rises=True)


class Categories(Histogram):
    """A bin for each of the `common` codes, one for all others, and `UNSEEN_BINS` for new ones."""

    suits = ("nominal",)
    kind: Literal["categories"] = "categories"
    common: list[NonNegativeInt]

    @property
    def bin_count(self) -> int:
        return len(self.common) + UNSEEN_BINS + 2

    @cached_property
    def _bin_of_code(self) -> Bins:
        """Its last entry serves all higher codes."""
        bins = np.full(max(self.common, default=0) + 2, len(self.common))
        bins[self.common] = np.arange(len(self.common))
        return bins

    def bins(self, x: Floats, word_at: WordAt) -> Bins:
        cells = np.asarray(x)[:, self.feature]
        bins: Bins = self._bin_of_code.take(np.fmax(cells, 0).astype(np.intp), mode="clip")
        bins[np.isnan(cells)] = self.bin_count - 1
        for row in np.flatnonzero(cells.view(np.int64) == UNSEEN_BITS).tolist():
            spread = _hashed(fold(word_at(row, self.feature))) % UNSEEN_BINS
            bins[row] = len(self.common) + 1 + spread
        return bins

    def shares(self, counts: Floats, column: Column) -> Iterator[Shares]:
        def each(part: int) -> str:
            return f"its values are {quoted(column.values[self.common[part]])}"

        def commonest(part: int) -> str:
            return f"its values are among the {part + 2} that were commonest"

        common, unseen = counts[:, : len(self.common)], counts[:, -1 - UNSEEN_BINS : -1]
        known = counts[:, :-1].sum(axis=1)
        yield _missing(counts)
        all_new = unseen.sum(axis=1, keepdims=True)
        yield Shares(unseen, known, lambda _: "its values are one new category", only_rises=True)
        yield Shares(all_new, known, lambda _: "its values are new categories", only_rises=True)
        yield Shares(common, known, each)
        yield Shares(common.cumsum(axis=1)[:, 1:], known, commonest)

    def unseen(self, counts: Floats) -> float:
        return float(counts[-1 - UNSEEN_BINS : -1].sum())

    def fits(self, column: Column) -> bool:
        return super().fits(column) and all(code < len(column.values) for code in self.common)


class TextLengths(_Ordered):
    suits = ("text",)
    kind: Literal["text_lengths"] = "text_lengths"

    def values(self, x: Floats) -> Floats:
        return known_lengths(x, self.feature)

    def shares(self, counts: Floats, column: Column) -> Iterator[Shares]:
        yield _missing(counts)
        yield self._below(
            counts[:, :-1], lambda side, at: f"its texts have {side} {at:.0f} characters"
        )


class RareWords(_Ordered):
    """The share of each text's words that are not in `vocabulary`, the hashes of common words."""

    suits = ("text",)
    kind: Literal["rare_words"] = "rare_words"
    vocabulary: frozenset[int]

    def values(self, x: Floats) -> Floats:
        return rare_word_shares(x, self.feature, self.vocabulary)

    def shares(self, counts: Floats, column: Column) -> Iterator[Shares]:
        yield self._below(
            counts[:, :-1], lambda side, at: f"its texts have {side} {at:.0%} rare words"
        )


AnyHistogram = Annotated[
    Numbers | Times | TimesOfDay | Categories | TextLengths | RareWords,
    Field(discriminator="kind"),
]


def known_lengths(x: Floats, feature: int) -> Floats:
    return np.where(np.isnan(np.asarray(x)[:, feature]), np.nan, text_lengths(x, feature))


def rare_word_shares(x: Floats, feature: int, vocabulary: frozenset[int]) -> Floats:
    texts, codes = texts_of(x, feature)
    used, places = np.unique(codes, return_inverse=True)
    shares = np.full(len(used), np.nan)
    for place, code in enumerate(used.tolist()):
        if code >= 0 and (words := word_hashes(texts.strings[code])):
            shares[place] = len(words - vocabulary) / len(words)
    return shares[places]


def word_hashes(text: str) -> set[int]:
    return set(map(_hashed, set(_WORD.findall(text[:MAX_CHARACTERS_READ].casefold()))))


def all_bins(histograms: Sequence[Histogram], x: Floats, word_at: WordAt) -> NDArray[np.uint8]:
    """Return (histograms, rows) each row's bin in each histogram."""
    bins = np.empty((len(histograms), len(x)), np.uint8)
    for line, histogram in zip(bins, histograms, strict=True):
        line[:] = histogram.bins(x, word_at)
    return bins


def _missing(counts: Floats) -> Shares:
    return Shares(counts[:, -1:], counts.sum(axis=1), lambda _: "the rows have no value")


def _hashed(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))
