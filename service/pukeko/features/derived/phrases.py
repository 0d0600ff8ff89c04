"""Whether a text has a word or a pair of words: the features that trees and rules get from text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from pukeko.arrays import Floats
from pukeko.features.derived.step import Deriver
from pukeko.features.derived.target import Target
from pukeko.features.derived.text_scores import require_text
from pukeko.stored import require
from pukeko.table import Column, Table
from pukeko.table.cells.tokens import is_unspaced, spaced, tokens
from pukeko.table.texts import texts_of

MAX_PHRASES, MAX_PHRASES_BESIDE_SCORES = 60, 20
# A phrase is shown in the model, so it must not be one person's own. A group counts once.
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
    stride = sum(map(len, strings)) // CHARACTERS_SAMPLED + 1
    numbers: dict[str, int] = {}
    found, starts = [], [0]
    for words in map(tokens, strings[::stride]):
        pairs = (f"{a} {b}" for a, b in pairwise(words) if a[0].isalnum() and b[0].isalnum())
        phrases = dict.fromkeys([*words, *pairs])
        found += [numbers.setdefault(phrase, len(numbers)) for phrase in phrases]
        starts.append(len(found))
    shape = (len(starts) - 1, len(numbers))
    return _Occurrences(stride, [*numbers], csr_array((np.ones(len(found)), found, starts), shape))


def choose_phrases(
    table: Table, feature: int, target: Target, beside_scores: bool
) -> Phrases | None:
    """Return the phrases that say most of the target, or None if none says more than chance.

    beside_scores: the text also has scores, so only phrases that are beyond doubt are wanted.
    """
    texts, codes = texts_of(table.x, feature)
    stride, phrases, matrix = texts.cached(_occurrences)
    rows = np.flatnonzero((codes >= 0) & (codes % stride == 0)).astype(np.int32)
    has = matrix[codes[rows] // stride].T.tocsr()
    groups = np.ones(len(rows)), (np.arange(len(rows)), table.group_codes[rows])
    spread = np.diff((has @ csr_array(groups, shape=(len(rows), table.units))).indptr)
    if not len(common := np.flatnonzero(spread >= MIN_ROWS_OF_A_PHRASE)):
        return None
    phrases, z = [phrases[at] for at in common], _deviations(has[common], target.take(rows))
    # The largest of so many chance deviations is about the root of twice their logarithm.
    least = np.sqrt(2 * np.log(z.size)) + 0.5 if beside_scores else MIN_Z
    most = MAX_PHRASES_BESIDE_SCORES if beside_scores else MAX_PHRASES
    # A trace of which rows have it tells apart phrases that merely have the same counts.
    traces = has[common] @ np.random.default_rng(0).random(len(rows)) * 1e-9 / len(rows)
    strength = dict(zip(phrases, (z.max(axis=1) + traces).tolist(), strict=True))
    # Each class in turn offers its next best, so that a rare class has phrases too.
    best = np.argsort(-z, axis=0, kind="stable")[: 4 * most]
    offered = [
        phrases[at] for at in best[np.take_along_axis(z, best, axis=0) > max(least, MIN_Z)].tolist()
    ]
    chosen = _without_echoes(list(dict.fromkeys(offered)), strength)
    return Phrases((feature,), tuple(chosen[:most])) if chosen else None


def _deviations(has: Any, target: Target) -> Floats:
    """Return (phrases, outputs) how many standard errors the rows with each lie from the rest.

    For a class it is the root of the deviance, which a few rows of a rare class cannot inflate.
    """
    totals, prior = (has @ target.weights)[:, np.newaxis], target.prior()
    sums = has @ (target.values * target.weights[:, np.newaxis])
    if target.labels:
        others = np.maximum(totals - sums, 0)
        squares = 2 * (rel_entr(sums, totals * prior) + rel_entr(others, totals * (1 - prior)))
    else:
        squares = (sums - totals * prior) ** 2 / (totals * (target.values.var() or 1))
    rest = 1 - totals / target.weights.sum()
    deviations: Floats = np.sqrt(np.maximum(squares, 0) * (rest > 1e-9) / np.maximum(rest, 0.02))
    return deviations


def _without_echoes(offered: list[str], strength: dict[str, float]) -> list[str]:
    """Keep one phrase of those that say the same. Equal strengths mean the same rows.

    A pair must be stronger than its words, unless neither word occurs without the other.
    """
    echoes: set[str] = set()
    for pair in (phrase for phrase in offered if " " in phrase):
        words = pair.split()
        if all(strength[word] == strength[pair] for word in words):
            echoes.update(words)
        elif any(strength[word] >= strength[pair] for word in words):
            echoes.add(pair)
    firsts: dict[float, str] = {}
    for phrase in (phrase for phrase in offered if phrase not in echoes):
        firsts.setdefault(strength[phrase], phrase)
    return list(firsts.values())
