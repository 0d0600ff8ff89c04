"""Making a model's `Reference` from its training table."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import TypeVar

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.models import Model
from pukeko.monitoring import histograms as h
from pukeko.monitoring.reference import MeanAnswer, Reference, as_shares, repeat_rate
from pukeko.serving.predictor import predict_finite
from pukeko.serving.ranges import far_bounds
from pukeko.table import Table
from pukeko.table.rounding import MAX_ROUND_NUMBER, round_between, round_range
from pukeko.table.texts import texts_of, with_only_its_texts

Counted = TypeVar("Counted", bound=h.Histogram)

MAX_ROWS_COUNTED = 20_000
MAX_TEXTS_READ = 4000
MAX_ROWS_PREDICTED = 1000
QUANTILES = 20
MIN_ROWS_IN_BIN = 10
# A value that is this common gets a bin of its own, so that any move away from it shows.
TIE_SHARE = 0.05
# Among many categories, those that look common are partly so by luck, unless they have this many.
FEW_CATEGORIES, MAX_CATEGORIES, MIN_ROWS_OF_CATEGORY = 30, 100, 20
MAX_WORDS, MIN_ROWS_OF_WORD = 2000, 5
CENTURY_SECONDS = 36_525 * h.DAY_SECONDS


def summarize(table: Table, model: Model) -> Reference:
    """Raise if the model cannot predict, so that it is not stored."""
    rows = np.random.default_rng(0).permutation(len(table))[:MAX_ROWS_COUNTED]
    sample = table.sample(rows)
    found = [each for at in range(table.x.shape[1]) for each in _histograms(at, table, sample)]
    few = sample.sample(slice(MAX_ROWS_PREDICTED))
    x = with_only_its_texts(few.x)
    cuts = [] if table.schema.classes else sorted({*round_range(table.y), *_quantiles(sample.y)})
    shares = as_shares(predict_finite(model, x)[0], cuts).mean(axis=0)
    return Reference(
        histograms=found,
        repeat_rate=repeat_rate(h.all_bins(found, x, _no_word)),
        target_cuts=cuts,
        trained=MeanAnswer(shares=shares.tolist(), size=few.units),
    )


def _histograms(feature: int, table: Table, sample: Table) -> Iterator[h.AnyHistogram]:
    kind, cells = table.schema.features[feature].type, np.asarray(table.x[:, feature])
    if kind == "nominal":
        yield _categories(feature, table)
    elif kind == "text":
        edges = _edges(h.known_lengths(sample.x, feature))
        yield _counted(h.TextLengths(feature=feature, edges=edges), sample)
        yield _rare_words(feature, sample.sample(slice(MAX_TEXTS_READ)))
    else:
        known = cells[~np.isnan(cells)]
        trained = round_range(known) if len(known) else None
        edges = _edges(np.asarray(sample.x)[:, feature], trained)
        if kind == "date":
            edges[-1] += CENTURY_SECONDS
            yield _counted(h.Times(feature=feature, edges=edges), sample)
            yield _counted(h.TimesOfDay(feature=feature), sample)
        elif table.times is not None and np.array_equal(cells, table.times, equal_nan=True):
            edges[-1] = np.finfo(np.float64).max
            yield _counted(h.Times(feature=feature, edges=edges), sample)
        else:
            yield _counted(h.Numbers(feature=feature, edges=edges, trained=trained), sample)


def _edges(values: Floats, trained: tuple[float, float] | None = None) -> list[float]:
    known = values[~np.isnan(values)].clip(-MAX_ROUND_NUMBER, MAX_ROUND_NUMBER)
    if not len(known):
        return [-1.0, 1.0]
    distinct, counts = np.unique(known, return_counts=True)
    ties = distinct[counts >= max(TIE_SHARE * len(known), MIN_ROWS_IN_BIN)]
    # Wide enough for a value that has been through single precision, and narrow for a date.
    margins = np.minimum(np.abs(ties) * 1e-7 + 1e-12, 0.25)
    around = chain(ties - margins, np.nextafter(ties + margins, np.inf))
    far = far_bounds(trained or round_range(known))
    return sorted({*far, *map(float, around), *_quantiles(known)})


def _quantiles(known: Floats) -> list[float]:
    """Return round numbers near evenly spaced quantiles, and near the tails of many values."""
    parts = min(QUANTILES, max(len(known) // MIN_ROWS_IN_BIN, 2))
    levels = np.arange(1, parts) / parts
    if len(known) >= 500:
        levels = np.array([0.02, *levels, 0.98])
    places = np.add.outer([-0.25 / parts, 0.25 / parts], levels) * (len(known) - 1)
    lows, highs = np.interp(places, np.arange(len(known)), np.sort(known)).tolist()
    return list(map(round_between, lows, highs))


def _counted(histogram: Counted, table: Table) -> Counted:
    bins = histogram.bins(table.x, _no_word)
    histogram.counts = np.bincount(bins, minlength=histogram.bin_count).tolist()
    histogram.size = len(table) if table.groups is None else len(_pairs(table.group_codes, bins))
    return histogram


def _pairs(groups: Ints, codes: h.Bins) -> Ints:
    """Return one row for each group and code. What a customer repeats is no new evidence."""
    pairs = groups.astype(np.int64) * (int(codes.max(initial=0)) + 1) + codes
    return np.unique(pairs, return_index=True)[1].astype(np.int32)


def _categories(feature: int, table: Table) -> h.Categories:
    cells = np.asarray(table.x[:, feature])
    known = ~np.isnan(cells)
    codes, levels = cells[known].astype(np.intp), int(table.schema.levels[feature])
    rows = units = np.bincount(codes, minlength=levels)
    if table.groups is not None:
        units = np.bincount(codes[_pairs(table.group_codes[known], codes)], minlength=levels)
    common = np.argsort(-rows, kind="stable")[:MAX_CATEGORIES]
    common = common[units[common] >= (2 if levels <= FEW_CATEGORIES else MIN_ROWS_OF_CATEGORY)]
    # A new row is as likely to have an unseen category as a training row is to have one that no
    # other has (Good, 1953).
    unseen, missing = int(rows[units == 1].sum()), len(table) - len(codes)
    rare = len(codes) - int(rows[common].sum()) - unseen
    return h.Categories(
        feature=feature,
        common=common.tolist(),
        counts=[*rows[common].tolist(), rare, *[unseen / h.UNSEEN_BINS] * h.UNSEEN_BINS, missing],
        size=int(units.sum()) + missing * table.units / len(table),
    )


def _rare_words(feature: int, table: Table) -> h.RareWords:
    """Half the rows give the vocabulary, and the others show how new texts fare by it."""
    is_first = table.group_codes % 2 == 1
    texts, codes = texts_of(table.x[is_first], feature)
    words = Counter(chain(*(h.word_hashes(texts.strings[code]) for code in codes[codes >= 0])))
    common = frozenset(word for word, n in words.most_common(MAX_WORDS) if n >= MIN_ROWS_OF_WORD)
    others = table.sample(np.flatnonzero(~is_first))
    edges = _edges(h.rare_word_shares(others.x, feature, common))
    return _counted(h.RareWords(feature=feature, edges=edges, vocabulary=common), others)


def _no_word(row: int, feature: int) -> str:
    return ""
