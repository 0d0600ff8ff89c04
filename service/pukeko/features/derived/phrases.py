"""Whether a text has a word or a pair of words: the features that trees and rules get from text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pukeko.arrays import Floats
from pukeko.features.derived.step import Deriver
from pukeko.features.derived.target import Target
from pukeko.features.derived.text_scores import require_text
from pukeko.stored import require
from pukeko.table import Column
from pukeko.table.cells.tokens import is_unspaced, spaced, tokens
from pukeko.table.texts import texts_of

MAX_PHRASES = 60
# A phrase is shown in the model, so it must not be one person's own.
MIN_ROWS_OF_A_PHRASE = 5
MIN_Z = 3.0
# Phrases are chosen on a sample of this size. Those that are kept are common enough to be in it.
CHARACTERS_SAMPLED = 5_000_000


@dataclass(frozen=True, eq=False)
class Phrases(Deriver):
    """phrases: each is one token, or two with a space between them. A missing text has none."""

    form = "phrases"

    phrases: tuple[str, ...]

    def columns(self, sources: list[Column]) -> list[Column]:
        require_text(sources)
        require(len(self.phrases) > 0, "there is a phrase")
        name = sources[0].name
        return [
            Column(
                f'{name} has "{said}"', "nominal", ("no", "yes"), negation=f'{name} lacks "{said}"'
            )
            for said in map(_as_written, self.phrases)
        ]

    def compute(self, x: Floats) -> Floats:
        texts, codes = texts_of(x, self.sources[0])
        used, places = np.unique(codes, return_inverse=True)
        sought = [f" {phrase} " for phrase in self.phrases]
        has = np.zeros((len(used), len(sought)), dtype=np.bool_)
        for line, code in zip(has, used.tolist(), strict=True):
            if code >= 0:
                line[:] = list(map(spaced(texts.strings[code]).__contains__, sought))
        return has[places].astype(np.float64)


def _as_written(phrase: str) -> str:
    return phrase.replace(" ", "") if is_unspaced(phrase[0]) and is_unspaced(phrase[-1]) else phrase


class _Occurrences(NamedTuple):
    """matrix: sparse, (every `stride`th text, phrases), with 1 where the text has the phrase."""

    stride: int
    phrases: list[str]
    matrix: Any


def _occurrences(strings: Sequence[str]) -> _Occurrences:
    from scipy.sparse import csr_array

    stride = sum(map(len, strings)) // CHARACTERS_SAMPLED + 1
    numbers: dict[str, int] = {}
    found, starts = [], [0]
    for words in map(tokens, strings[::stride]):
        phrases = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
        found += [numbers.setdefault(phrase, len(numbers)) for phrase in phrases]
        starts.append(len(found))
    shape = (len(starts) - 1, len(numbers))
    return _Occurrences(stride, [*numbers], csr_array((np.ones(len(found)), found, starts), shape))


def choose_phrases(x: Floats, feature: int, target: Target) -> Phrases | None:
    """Return the phrases that say most of the target, or None if none says more than chance."""
    texts, codes = texts_of(x, feature)
    stride, phrases, matrix = texts.cached(_occurrences)
    rows = np.flatnonzero((codes >= 0) & (codes % stride == 0)).astype(np.int32)
    if not (len(rows) and phrases):
        return None
    has, own = matrix[codes[rows] // stride].T, target.take(rows)
    weighted = own.residuals() * own.weights[:, np.newaxis]
    counts = has.sum(axis=1)
    variances = np.outer(counts * (1 - counts / len(rows)), np.square(weighted).mean(axis=0))
    z = np.abs(has @ weighted) / np.sqrt(variances + 1e-9)
    z[counts < MIN_ROWS_OF_A_PHRASE] = 0
    strength = dict(zip(phrases, z.max(axis=1).tolist(), strict=True))
    # Each class in turn offers its next best, so that a rare class has phrases too.
    best = np.argsort(-z, axis=0, kind="stable")[: 4 * MAX_PHRASES]
    offered = [phrases[at] for at in best[np.take_along_axis(z, best, axis=0) > MIN_Z].tolist()]
    chosen = _without_echoes(list(dict.fromkeys(offered)), strength)
    return Phrases((feature,), tuple(chosen[:MAX_PHRASES])) if chosen else None


def _without_echoes(offered: list[str], strength: dict[str, float]) -> list[str]:
    """Drop a pair that is weaker than one of its words, and a word that occurs only in a pair."""
    echoes: set[str] = set()
    for pair in (phrase for phrase in offered if " " in phrase):
        words = pair.split()
        if max(strength[word] for word in words) > strength[pair]:
            echoes.add(pair)
        else:
            echoes.update(word for word in words if strength[word] == strength[pair])
    return [phrase for phrase in offered if phrase not in echoes]
