"""Which columns, and which pairs of columns, are worth target statistics."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.derived.categories import Choice, Key, grouped
from pukeko.features.derived.dates import Part
from pukeko.features.derived.target import Association, Target, association, banded, group_sums
from pukeko.table import Column, Table
from pukeko.table.names import is_named_class, is_named_like_id

# Learners cope with this many categories as they are.
MAX_PLAIN_VALUES = 32
MIN_Z = 2.0
# Stricter, since many are tried and most are nothing.
MIN_Z_OF_PAIRS = MIN_Z_OF_NUMBERS = 5.0
MAX_KEYS_PAIRED, MAX_PAIRS = 14, 6
MAX_FEATURES_OF_PAIRS = 60
MIN_ROWS_PER_NUMBER = 3
_DATE_KEYS: tuple[Part, ...] = ("calendar_day", "weekday", "month", "hour")


class _Grouping(NamedTuple):
    key: Key
    groups: Ints
    sizes: Ints
    found: Association


def has_many_values(column: Column) -> bool:
    """Whether target statistics take the place of a nominal column. Order is enough to learn by."""
    return len(column.values) > MAX_PLAIN_VALUES and not column.ordered


def choose_category_scores(
    sample: Table, target: Target, of_dates: bool, of_numbers: bool, of_pairs: bool
) -> list[Choice]:
    """Return the statistics that say something of the target in a sample of the rows.

    Without `of_numbers`, only a number that is named like a code can count as categories.
    """
    residuals, features = target.residuals(), sample.schema.features

    def grouping(key: Key) -> _Grouping:
        groups = grouped(sample.x, [key])[1]
        found = association(groups, residuals, target.weights)
        return _Grouping(key, groups, np.bincount(groups).astype(np.int32), found)

    keys = [
        Key(feature, part)
        for feature, column in enumerate(features)
        for part in (_DATE_KEYS * of_dates if column.type == "date" else (None,))
    ]
    large = [grouping(key) for key in keys if _is_large(sample, key, target, of_numbers)]
    choices = []
    for own in large:
        counts = banded(own.sizes[own.groups].astype(np.float64))
        has_count = association(counts, residuals, target.weights).z > MIN_Z
        has_count &= features[own.key.feature].type != "date"  # A later day has no count yet.
        if own.found.z > MIN_Z or has_count:
            choices.append(Choice((own.key,), own.found.smoothing, own.found.z > MIN_Z, has_count))
    large = [own for own in large if len(own.sizes) < len(sample)]
    if not (large and of_pairs):
        return choices
    others = map(grouping, (key for key in keys if key not in {own.key for own in large}))
    small = [own for own in others if 1 < len(own.sizes) <= MAX_PLAIN_VALUES]
    return choices + _choose_pairs(sample.x, target, large, small)


def _is_large(sample: Table, key: Key, target: Target, of_numbers: bool) -> bool:
    column = sample.schema.features[key.feature]
    if column.type == "numeric":
        may_be = of_numbers or is_named_like_id(column.name) or is_named_class(column.name)
        return may_be and _acts_as_code(np.asarray(sample.x)[:, key.feature], target)
    return column.type == "text" or has_many_values(column) or key.part == "calendar_day"


def _acts_as_code(cells: Floats, target: Target) -> bool:
    """Whether whole numbers, such as postcodes, each matter in a way that neighbours do not."""
    if (cells[:100] % 1 > 0).any():
        return False
    distinct, groups = np.unique(cells, return_inverse=True)
    if not MAX_PLAIN_VALUES < len(distinct) <= len(cells) / MIN_ROWS_PER_NUMBER:
        return False
    codes, residuals, weights = groups.astype(np.int32), target.residuals(), target.weights
    if (z := association(codes, residuals, weights).z) < MIN_Z_OF_NUMBERS:
        return False
    # A trend or a step is gone once each band of neighbours has lost its mean.
    bands = codes * min(len(distinct) // 4, 32) // len(distinct)
    rough = residuals - _means(bands, residuals, weights, smoothing=1.0)[bands]
    return association(codes, rough, weights).z > max(z / 3, MIN_Z_OF_NUMBERS)


def _choose_pairs(
    x: Floats, target: Target, large: list[_Grouping], small: list[_Grouping]
) -> list[Choice]:
    """Return the pairs that say most beyond what their columns say one by one."""
    strongest = [sorted(each, key=lambda own: -own.found.z) for each in (large, small)]
    large = strongest[0][: MAX_KEYS_PAIRED // 2]
    paired = large + strongest[1][: MAX_KEYS_PAIRED - len(large)]
    residuals, beyond = target.residuals(), _beyond_main_effects(target, paired)
    found = []
    for (place, first), (_, second) in combinations(enumerate(paired), 2):
        if place >= len(large):
            break
        codes = first.groups.astype(np.int64) * len(second.sizes) + second.groups
        groups = np.unique(codes, return_inverse=True)[1].astype(np.int32)
        is_new = groups.max() > 1.02 * max(len(first.sizes), len(second.sizes))
        if is_new and (z := association(groups, beyond, target.weights).z) > MIN_Z_OF_PAIRS:
            smoothing = association(groups, residuals, target.weights).smoothing
            found.append((z, Choice((first.key, second.key), smoothing, True, False)))
    most = min(MAX_PAIRS, MAX_FEATURES_OF_PAIRS // residuals.shape[1])
    return [choice for _, choice in sorted(found, key=lambda pair: -pair[0])[:most]]


def _beyond_main_effects(target: Target, groupings: list[_Grouping]) -> Floats:
    """Return the residuals of an additive model of the groupings, fitted by backfitting."""
    residuals = target.residuals()
    telling = [own for own in groupings if own.found.z > MIN_Z]
    effects = [np.zeros((len(own.sizes), residuals.shape[1])) for own in telling]
    for _ in range(3):
        for own, effect in zip(telling, effects, strict=True):
            residuals += effect[own.groups]
            effect[:] = _means(own.groups, residuals, target.weights, own.found.smoothing)
            residuals -= effect[own.groups]
    return residuals


def _means(groups: Ints, values: Floats, weights: Floats, smoothing: float) -> Floats:
    sums = group_sums(groups, values * weights[:, np.newaxis])
    means: Floats = sums / (np.bincount(groups, weights) + smoothing)[:, np.newaxis]
    return means
