"""Target statistics and counts for a column of many categories, or for a pair of columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.derived.dates import Part, date_part, part_name
from pukeko.features.derived.step import Deriver
from pukeko.features.derived.target import Target, group_sums, score_names
from pukeko.kernels import kernel
from pukeko.stored import FloatMatrix, require
from pukeko.table import Column
from pukeko.table.folds import RowSplit
from pukeko.table.schema import UNSEEN_BITS
from pukeko.table.texts import comparable_cells


class Key(NamedTuple):
    """What rows are grouped by: a feature's value, or a part of its date."""

    feature: int
    part: Part | None = None

    def cells(self, x: Floats) -> Floats:
        """Return (rows,) the values. Missing is infinity, and an unseen category matches none."""
        cells = np.ascontiguousarray(comparable_cells(x, self.feature))
        return _without_nan(date_part(cells, self.part) if self.part else cells)


@kernel
def _without_nan(cells: Floats) -> Floats:
    keys, bits = cells.copy(), cells.view(np.int64)
    for row in range(len(cells)):
        if np.isnan(cells[row]):
            keys[row] = -np.inf if bits[row] == UNSEEN_BITS else np.inf
    return keys


@dataclass(frozen=True, eq=False)
class CategoryScores(Deriver):
    """Looks up figures by the value of one `Key`, or by the values of two.

    parts: those of the keys, whose features are the `sources`.
    values: (entries, 2) the values, in rising order; the second is 0 for a single key.
    figures: (entries + 1, features) the effect on each of `labels` if `has_effects`, then the
        logarithm of the count if `has_count`. The last line is for any other value.
    min_rows: the fewest training rows behind any entry.
    """

    form = "category_scores"

    parts: tuple[Part | None, ...]
    labels: tuple[str, ...]
    has_effects: bool
    has_count: bool
    values: FloatMatrix
    figures: FloatMatrix
    min_rows: int

    def columns(self, sources: list[Column]) -> list[Column]:
        pairs = list(zip(sources, self.parts, strict=True))
        subject = ", ".join(part_name(own, part) if part else own.name for own, part in pairs)
        names = score_names(subject, self.labels) * self.has_effects
        names += [f"log_count({subject})"] * self.has_count
        require(len(names) == self.figures.shape[1] > 0, "each figure has a name")
        return [Column(name) for name in names]

    def compute(self, x: Floats) -> Floats:
        keys = [Key(*pair).cells(x) for pair in zip(self.sources, self.parts, strict=True)]
        second = keys[1] if len(keys) > 1 else np.zeros(len(x))
        return _look_up(keys[0], second, self.values, self.figures)

    def check(self) -> None:
        require(len(self.sources) == len(self.parts) in (1, 2), "there are one or two keys")
        require(self.values.shape == (len(self.figures) - 1, 2), "each value has figures")
        require((np.abs(self.figures) < 1e100).all(), "figures are finite")


@kernel
def _look_up(first: Floats, second: Floats, values: Floats, figures: Floats) -> Floats:
    found = np.empty((len(first), figures.shape[1]))
    for row in range(len(first)):
        sought, low, high = (first[row], second[row]), 0, len(values)
        while low < high:
            middle = (low + high) // 2
            if (values[middle, 0], values[middle, 1]) < sought:
                low = middle + 1
            else:
                high = middle
        is_there = low < len(values) and (values[low, 0], values[low, 1]) == sought
        for column in range(figures.shape[1]):
            found[row, column] = figures[low if is_there else len(values), column]
    return found


def grouped(x: Floats, keys: Sequence[Key]) -> tuple[Floats, Ints]:
    """Return the distinct values of one or two keys, (groups, 2), and (rows,) each row's group."""
    (firsts, groups), *other = (np.unique(key.cells(x), return_inverse=True) for key in keys)
    if not other:
        return np.column_stack([firsts, np.zeros(len(firsts))]), groups.astype(np.int32)
    ((seconds, within),) = other
    pairs, groups = np.unique(groups * len(seconds) + within, return_inverse=True)
    values = np.column_stack([firsts[pairs // len(seconds)], seconds[pairs % len(seconds)]])
    return values, groups.astype(np.int32)


class Choice(NamedTuple):
    """One `CategoryScores` to fit."""

    keys: tuple[Key, ...]
    smoothing: float
    has_effects: bool
    has_count: bool


def fit_category_scores(
    x: Floats, target: Target, splits: Sequence[RowSplit], choice: Choice
) -> tuple[CategoryScores, Floats]:
    """Return the deriver, and its cells for these rows, each made without that row's fold."""
    values, groups = grouped(x, choice.keys)

    def figures(rows: Ints) -> Floats:
        own, known, lines = groups[rows], target.take(rows), len(values) + 1
        totals = np.bincount(own, known.weights, lines).astype(np.float64)
        sums = group_sums(own, known.values * known.weights[:, np.newaxis], lines)
        counts = np.log1p(totals * len(x) / totals.sum())
        parts = [known.effects(sums, totals, choice.smoothing)] * choice.has_effects
        return np.column_stack(parts + [counts] * choice.has_count)

    whole = figures(np.arange(len(x), dtype=np.int32))
    cells = np.full((len(x), whole.shape[1]), np.nan)
    for train, test in splits:
        cells[test] = figures(train)[groups[test]]
    sources, parts = zip(*choice.keys, strict=True)
    if choice.has_count and len(splits):
        # A new category is only as rare as those that the learner has met, or a line would run on.
        whole[-1, -1] = np.fmin.reduce(cells[:, -1])
    flags = choice.has_effects, choice.has_count
    fewest = int(np.bincount(groups).min())
    return CategoryScores(sources, parts, target.labels, *flags, values, whole, fewest), cells
