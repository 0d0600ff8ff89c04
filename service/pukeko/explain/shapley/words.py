"""The words of a text that mattered to a row's answer.

A word's effect is what it adds, on average, to a random half of the text's other words: its
Banzhaf value. Shapley's would also weigh texts of a word or two, whose scores are extreme. Leaving
out one word at a time would miss two words that each settle the matter.
"""

from functools import lru_cache

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.explain.records import WordEffect
from pukeko.explain.shapley.contributions import ROUNDING, Measure
from pukeko.explain.shapley.games import size_cost
from pukeko.explain.shapley.solving import MOST_WORK
from pukeko.models import Model
from pukeko.table.cells.tokens import tokens
from pukeko.table.texts import Texts, texts_in, with_only_its_texts, with_texts

MAX_CHARACTERS_READ = 5000
MIN_WORDS_TRIED, MAX_WORDS_TRIED = 16, 200
SPARE_HALVES = 24
MAX_WORDS_LISTED = 10
# A word is listed if its effect is this share of the strongest one's.
LEAST_SHARE = 0.1


def word_effects(
    model: Model, row: Floats, column: int, text: str, measure: Measure
) -> list[WordEffect]:
    """Return the strongest words of a row's `text`, with its other columns as they are."""
    words = np.array(tokens(text[:MAX_CHARACTERS_READ]), dtype=object)
    most = int(np.clip(MOST_WORK / (4 * size_cost(model)), MIN_WORDS_TRIED, MAX_WORDS_TRIED))
    tried = list(dict.fromkeys(words.tolist()))[:most]
    if not tried:
        return []
    numbers = {word: number for number, word in enumerate(tried)}
    # The last place is for the words beyond those tried, which always stay.
    places = [numbers.get(word, len(tried)) for word in words]
    halves, solver = _design(len(tried))
    kept = np.pad(np.vstack([halves, ~halves]), ((0, 0), (0, 1)), constant_values=True)
    texts = [" ".join(words[own]) for own in kept[:, places]]
    outputs = model.predict(_with_each_text(row, column, texts))
    with_half, with_rest = measure.of_predictions(outputs).reshape(2, -1)
    effects = solver @ (with_half - with_rest)
    least = max(LEAST_SHARE * np.abs(effects).max(), ROUNDING * np.abs(with_half).max())
    strongest = np.argsort(-np.abs(effects), kind="stable")[:MAX_WORDS_LISTED]
    return [
        WordEffect(word=tried[at], effect=float(effects[at]))
        for at in strongest
        if abs(effects[at]) > least
    ]


@lru_cache(maxsize=64)
def _design(words: int) -> tuple[Bools, Floats]:
    """Return (halves, words) some halves, and the least-squares map from their leads to effects."""
    count = 2 * words + SPARE_HALVES
    if 2 ** (words - 1) <= count:
        halves = (np.arange(2 ** (words - 1))[:, np.newaxis] >> np.arange(words) & 1) == 1
    else:
        halves = np.random.default_rng(0).random((count, words)) < 0.5
    return halves, np.linalg.pinv(np.where(halves, 1.0, -1.0))


def _with_each_text(row: Floats, column: int, texts: list[str]) -> Floats:
    alone = with_only_its_texts(row[np.newaxis])
    cells = np.repeat(np.asarray(alone), len(texts), axis=0)
    cells[:, column] = [code if text else np.nan for code, text in enumerate(texts)]
    return with_texts(cells, {**texts_in(alone), column: Texts(texts)})
