"""A text's score for each class: a linear model of its terms, weighted by TF-IDF."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import FiniteFloat

from pukeko.arrays import Floats, Ints, Singles
from pukeko.features.derived.step import Deriver
from pukeko.features.derived.target import score_names
from pukeko.features.derived.terms import (
    BUCKETS,
    WORD_BUCKETS,
    Starts,
    Terms,
    in_batches,
    terms_of,
    training_terms,
)
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.stored import IntVector, SingleMatrix, SingleVector, require
from pukeko.table import Column
from pukeko.table.texts import text_lengths, texts_of

# The words of a text make a vector of length 1, and its runs of characters one of this length.
RUNS_LENGTH = 0.8
_TERM_FREQUENCY = (1 + np.log(np.arange(256).clip(min=1))).astype(np.float32)


class Vectors(NamedTuple):
    """A sparse matrix, by rows: vector i has values[starts[i]:starts[i + 1]] at those terms."""

    starts: Starts
    terms: Ints
    values: Singles


@dataclass(frozen=True, eq=False)
class TextScores(Deriver):
    """buckets: (terms,) those that training kept. rarity: (terms,) their IDF.

    weights: (terms, outputs), an output being one of `labels` or the number.
    """

    form = "text_scores"

    labels: tuple[str, ...]
    run_span: int
    buckets: IntVector
    rarity: SingleVector
    weights: SingleMatrix

    def columns(self, sources: list[Column]) -> list[Column]:
        require_text(sources)
        return [Column(name) for name in score_names(sources[0].name, self.labels)]

    def compute(self, x: Floats) -> Floats:
        texts, codes = texts_of(x, self.sources[0])
        used, places = np.unique(codes, return_inverse=True)
        # The test rows of a fold were cut into terms along with its training rows.
        if texts.is_cached(training_terms):
            terms = texts.cached(training_terms)
            if terms.run_span == self.run_span:
                return self._scores(terms, used)[places]
        strings = [texts.strings[code] if code >= 0 else "" for code in used.tolist()]
        scores = [
            self._scores(terms_of(batch, self.run_span), np.arange(len(batch), dtype=np.int32))
            for batch in in_batches(strings)
        ]
        return np.concatenate(scores)[places]

    def check(self) -> None:
        require(((self.buckets >= 0) & (self.buckets < BUCKETS)).all(), "terms are hashes")
        require(self.rarity.shape == self.buckets.shape, "each term has a rarity")
        shape = (len(self.buckets), max(len(self.labels), 1))
        require(self.weights.shape == shape, "each term has weights")
        require((np.abs(self.weights) < 1e15).all(), "weights are finite")
        require(((self.rarity > 0) & (self.rarity < 1e3)).all(), "rarities are logarithms")
        require(0 <= self.run_span < 2**31, "runs have a span")

    def _scores(self, terms: Terms, texts: Ints) -> Floats:
        vectors = tf_idf(terms, texts, self._places, self.rarity)
        return products(vectors, np.arange(len(texts), dtype=np.int32), self.weights)

    @cached_property
    def _places(self) -> Ints:
        return places_of(self.buckets)


@dataclass(frozen=True, eq=False)
class TextLength(Deriver):
    """shortest: the least length in training, or 0 with a blank. No text counts as shorter."""

    form = "text_length"

    shortest: FiniteFloat

    def columns(self, sources: list[Column]) -> list[Column]:
        require_text(sources)
        return [Column(f"log_length({sources[0].name})")]

    def compute(self, x: Floats) -> Floats:
        lengths = text_lengths(x, self.sources[0])
        logs = np.log1p(np.maximum(lengths, max(self.shortest, 0)))
        return np.where((lengths == 0) & (self.shortest > 0), np.nan, logs)[:, np.newaxis]

    @classmethod
    def of(cls, x: Floats, feature: int) -> "TextLength":
        return cls((feature,), float(text_lengths(x, feature).min()))


def require_text(sources: list[Column]) -> None:
    require([source.type for source in sources] == ["text"], "words come from one text")


def places_of(buckets: Ints) -> Ints:
    """Return (BUCKETS,) the place of each among `buckets`, or -1."""
    places = np.full(BUCKETS, -1, dtype=np.int32)
    places[buckets] = np.arange(len(buckets))
    return places


@kernel
def tf_idf(terms: Terms, texts: Ints, places: Ints, rarity: Singles) -> Vectors:
    """Return a vector for each of some texts. The text -1 has no terms."""
    room = 0
    for text in texts:
        room += terms.starts[text + 1] - terms.starts[max(text, 0)]
    starts = np.zeros(len(texts) + 1, dtype=np.int64)
    kept, values = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.float32)
    filled = 0
    for number, text in enumerate(texts):
        # A text's words come before its runs, so each kind is a stretch that is scaled alone.
        at, end = terms.starts[max(text, 0)], terms.starts[text + 1]
        for limit, length in ((WORD_BUCKETS, 1.0), (BUCKETS, RUNS_LENGTH)):
            first, squares = filled, 1e-12
            while at < end and terms.buckets[at] < limit:
                place = places[terms.buckets[at]]
                if place >= 0:
                    kept[filled] = place
                    values[filled] = _TERM_FREQUENCY[terms.counts[at]] * rarity[place]
                    squares += values[filled] ** 2
                    filled += 1
                at += 1
            for own in range(first, filled):
                values[own] *= length / np.sqrt(squares)
        starts[number + 1] = filled
    return Vectors(starts, kept[:filled], values[:filled])


@kernel
def products(vectors: Vectors, chosen: Ints, weights: Singles) -> Floats:
    """Return (chosen, outputs) some of the vectors times (terms, outputs) weights."""
    scores = np.empty((len(chosen), weights.shape[1]))
    for row, vector in enumerate(chosen):
        start, end = vectors.starts[vector], vectors.starts[vector + 1]
        product(vectors.terms[start:end], vectors.values[start:end], weights, scores[row])
    return scores


@borrowing_kernel
def product(terms: Ints, values: Singles, weights: Singles, scores: Floats) -> None:
    if len(scores) == 1:  # A sum in a register is three times as quick.
        total = 0.0
        for at in range(len(terms)):
            total += values[at] * weights[np.uint32(terms[at]), 0]
        scores[0] = total
        return
    scores[:] = 0
    for at in range(len(terms)):
        for output in range(len(scores)):
            scores[output] += values[at] * weights[np.uint32(terms[at]), output]
