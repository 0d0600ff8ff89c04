"""Fitting `TextScores`: logistic or ridge regression, by dual coordinate ascent.

Shalev-Shwartz and Zhang, "Stochastic Dual Coordinate Ascent" (2013). Terms that lean to one class
are penalised less, after Wang and Manning, "Baselines and Bigrams" (2012).
"""

from collections.abc import Sequence

import numpy as np

from pukeko.arrays import Floats, Ints, Singles
from pukeko.features.derived.target import Target
from pukeko.features.derived.terms import BUCKETS, Terms, training_terms
from pukeko.features.derived.text_scores import (
    TextScores,
    Vectors,
    places_of,
    product,
    products,
    tf_idf,
)
from pukeko.kernels import borrowing_kernel, kernel, map_on_threads
from pukeko.table.folds import RowSplit
from pukeko.table.texts import texts_of

# A term of one text says nothing of others, and would tell of that text.
MIN_ROWS_OF_A_TERM = 2
MAX_TERMS, MAX_WEIGHTS = 200_000, 2_000_000
EPOCHS = 6
# Of each term's freedom, the share that follows how far it leans.
LEANING_SHARE = 0.6
_SQUARED, _LOGISTIC, _SOFTMAX = range(3)
# The most that each loss curves.
_CURVATURE = np.array([1.0, 0.25, 0.5])


def fit_text_scores(
    x: Floats, feature: int, target: Target, splits: Sequence[RowSplit], rng: np.random.Generator
) -> tuple[TextScores, Floats]:
    """Return the deriver, and its cells for these rows, each made without that row's fold."""
    texts, codes = texts_of(x, feature)
    used, inverse, repeats = np.unique(codes, return_inverse=True, return_counts=True)
    terms, of_rows = texts.cached(training_terms), inverse.astype(np.int32)
    counts = _rows_with_each(terms, used, repeats.astype(np.int32))
    buckets = np.flatnonzero(counts >= MIN_ROWS_OF_A_TERM).astype(np.int32)
    most = min(MAX_TERMS, MAX_WEIGHTS // target.values.shape[1])
    buckets = np.sort(buckets[np.argsort(-counts[buckets], kind="stable")[:most]])
    rarity = (1 + np.log(len(x) / counts[buckets])).astype(np.float32)
    vectors = tf_idf(terms, used, places_of(buckets), rarity)
    seed = int(rng.integers(2**32))

    def fit(rows: Ints) -> Singles:
        return _fit_weights(vectors, len(buckets), of_rows[rows], target.take(rows), seed)

    trainings = [*(train for train, _ in splits), np.arange(len(x), dtype=np.int32)]
    fits = map_on_threads(fit, trainings, len(trainings))
    cells = np.full(target.values.shape, np.nan)
    for (_, test), weights in zip(splits, fits, strict=False):
        cells[test] = products(vectors, of_rows[test], weights)
    (weights,) = fits
    return TextScores((feature,), target.labels, terms.run_span, buckets, rarity, weights), cells


def _fit_weights(vectors: Vectors, width: int, chosen: Ints, target: Target, seed: int) -> Singles:
    sums, totals = _term_sums(vectors, width, chosen, target.values, target.weights)
    leaning = np.square(target.effects(sums, totals, smoothing=2.0)).mean(axis=1)
    typical = leaning @ totals / (totals.sum() or 1)
    freedom = (1 - LEANING_SHARE + LEANING_SHARE * leaning / (typical or 1)).astype(np.float32)
    prior = target.prior()
    loss = _SQUARED if not target.labels else _LOGISTIC if len(prior) == 1 else _SOFTMAX
    start = prior if loss == _SQUARED else np.log(prior / (1 - prior * (loss == _LOGISTIC)))
    return _ascend(vectors, chosen, target.values, target.weights, freedom, start, loss, seed)


@kernel
def _rows_with_each(terms: Terms, texts: Ints, repeats: Ints) -> Ints:
    counts = np.zeros(BUCKETS, dtype=np.int32)
    for number, text in enumerate(texts):
        if text >= 0:
            for bucket in terms.buckets[terms.starts[text] : terms.starts[text + 1]]:
                counts[bucket] += repeats[number]
    return counts


@kernel
def _term_sums(
    vectors: Vectors, width: int, chosen: Ints, values: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Return the weighted target and the weight of the rows that have each term."""
    sums, totals = np.zeros((width, values.shape[1])), np.zeros(width)
    for row, vector in enumerate(chosen):
        terms = vectors.terms[vectors.starts[vector] : vectors.starts[vector + 1]]
        for term in terms:
            totals[np.uint32(term)] += weights[row]
        for output in range(values.shape[1]):
            if values[row, output]:
                for term in terms:
                    sums[np.uint32(term), output] += weights[row] * values[row, output]
    return sums, totals


@kernel
def _ascend(
    vectors: Vectors,
    chosen: Ints,
    wanted: Floats,
    row_weights: Floats,
    freedom: Singles,
    start: Floats,
    loss: int,
    seed: int,
) -> Singles:
    """Return (terms, outputs) weights. freedom: (terms,) the inverse of each one's penalty."""
    np.random.seed(seed)  # noqa: NPY002
    weights = np.zeros((len(freedom), len(start)), dtype=np.float32)
    duals, lengths = np.zeros(wanted.shape), np.zeros(len(chosen))
    answers, steps = np.empty(len(start)), np.empty(len(start), dtype=np.float32)
    for epoch in range(EPOCHS):
        for row in np.random.permutation(len(chosen)):  # noqa: NPY002
            first, end = vectors.starts[chosen[row]], vectors.starts[chosen[row] + 1]
            terms, values = vectors.terms[first:end], vectors.values[first:end]
            if epoch == 0:
                for at in range(len(terms)):
                    lengths[row] += values[at] ** 2 * freedom[np.uint32(terms[at])]
            product(terms, values, weights, answers)
            _link(answers, start, loss)
            damping = 1 + _CURVATURE[loss] * row_weights[row] * lengths[row]
            for output in range(len(start)):
                step = (wanted[row, output] - answers[output] - duals[row, output]) / damping
                duals[row, output] += step
                steps[output] = step * row_weights[row]
            _add(terms, values, freedom, steps, weights)
    return weights


@borrowing_kernel
def _link(scores: Floats, start: Floats, loss: int) -> None:
    """Turn scores into answers, in place."""
    total = 1.0 * (loss == _LOGISTIC)
    for output in range(len(scores)):
        scores[output] += start[output]
        if loss != _SQUARED:
            scores[output] = np.exp(min(max(scores[output], -100), 100))
            total += scores[output]
    if loss != _SQUARED:
        for output in range(len(scores)):
            scores[output] /= total


@borrowing_kernel
def _add(terms: Ints, values: Singles, freedom: Singles, steps: Singles, weights: Singles) -> None:
    if len(steps) == 1:
        step = steps[0]
        for at in range(len(terms)):
            weights[np.uint32(terms[at]), 0] += step * values[at] * freedom[np.uint32(terms[at])]
        return
    for at in range(len(terms)):
        term = np.uint32(terms[at])
        amount = values[at] * freedom[term]
        for output in range(len(steps)):
            weights[term, output] += amount * steps[output]
