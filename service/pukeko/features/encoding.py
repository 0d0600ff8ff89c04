"""Mixed rows as plain numbers: imputed, scaled and one-hot."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.step import Step
from pukeko.kernels import kernel
from pukeko.stored import FloatVector, IntVector, require
from pukeko.table import Column

NO_COLUMN = -1
# Scaled numbers stop here, so that their powers and sums stay finite.
FARTHEST = 1e15
BATCH_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Encoding(Step):
    """A number becomes one column, (x - centre) * gain; a nominal feature, a column per value.

    A missing number, and a value that has no column, give their columns the training mean.

    levels, centres, gains: (features,). A number that never varied has a gain of 0.
    starts: (features + 1,) the first column of each feature.
    slots: for each feature in turn, the column of each of its values and then of "missing".
        Rare values may share one.
    means, deviations: (width,) of each column over the training rows.
    """

    form = "encoding"

    levels: IntVector
    centres: FloatVector
    gains: FloatVector
    starts: IntVector
    slots: IntVector
    means: FloatVector
    deviations: FloatVector

    @property
    def width(self) -> int:
        return len(self.means)

    @cached_property
    def origins(self) -> Ints:
        """(width,) the feature behind each column."""
        return np.repeat(np.arange(len(self.levels), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def _first_slots(self) -> Ints:
        return (np.cumsum(self.levels + 1) - self.levels - 1).astype(np.int32)

    def sources(self, features: tuple[Column, ...]) -> list[tuple[int, ...]]:
        return [(origin,) for origin in self.origins.tolist()]

    def output_features(self, features: tuple[Column, ...]) -> tuple[Column, ...]:
        self.require_takes(features)
        return tuple(map(Column, self.names(features)))

    def require_takes(self, features: tuple[Column, ...]) -> None:
        levels = [len(feature.values) for feature in features]
        require(levels == self.levels.tolist(), "the encoding was fitted on these features")

    def names(self, features: tuple[Column, ...]) -> list[str]:
        """(width,) such as "age", "housing = own" and "housing is missing"."""
        names = [features[origin].name for origin in self.origins]
        shared = np.bincount(self.slots[self.slots != NO_COLUMN], minlength=self.width) > 1
        for feature, first in zip(features, self._first_slots.tolist(), strict=True):
            if not feature.values:
                continue
            endings = [*(f"= {value}" for value in feature.values), "is missing"]
            for ending, column in zip(endings, self.slots[first:], strict=False):
                if column != NO_COLUMN:
                    names[column] = f"{feature.name} {'is rare' if shared[column] else ending}"
        return names

    def transform(self, x: Floats) -> Floats:
        return _scatter(*self.entries(x), self.starts, self.means)

    def entries(self, x: Floats) -> tuple[Ints, Floats]:
        """The sparse form of `transform`: the column and the value of each cell of `x`.

        No training row holds `NO_COLUMN`.
        """
        return _entries(
            x, self.levels, self._first_slots, self.slots, self.centres, self.gains, self.means
        )

    def in_batches(
        self, x: Floats, function: Callable[[Floats], Floats], cells_per_row: int = 0
    ) -> Floats:
        """`function(self.transform(x))`, with few rows encoded at a time."""
        step = max(BATCH_CELLS // (self.width + cells_per_row), 32)
        if len(x) <= step:
            return function(self.transform(x))
        batches = (x[start : start + step] for start in range(0, len(x), step))
        return np.concatenate([function(self.transform(batch)) for batch in batches])

    def without_each_feature(self, encoded: Floats, cells_per_row: int) -> Iterator[Floats]:
        """Batches of copies of one encoded row; in copy i, feature i is at its training mean."""
        features = np.arange(len(self.levels))
        step = max(BATCH_CELLS // (self.width + cells_per_row), 1)
        for start in range(0, len(features), step):
            erased = self.origins == features[start : start + step, np.newaxis]
            yield np.where(erased, self.means, encoded)

    def by_feature(self, per_column: Floats) -> Floats:
        """(width, ...) to (features, ...), by adding up each feature's columns."""
        return np.add.reduceat(per_column, self.starts[:-1])

    def spread(self, weights: Floats) -> Floats:
        """(features,) how far each moves `encoded @ weights` over the training rows."""
        nominal = self.levels[self.origins] > 0
        shares = np.where(nominal, self.means, 0)
        typical = self.by_feature(shares[:, np.newaxis] * weights)[self.origins]
        masses = np.where(nominal, shares, self.deviations**2)
        return np.sqrt(self.by_feature(masses * np.square(weights - typical).sum(axis=1)))

    def own_units(self) -> tuple[Floats, Floats]:
        """(width,) twice: each column is `factor * cell + offset`, an indicator being 0 or 1."""
        numeric = self.levels[self.origins] == 0
        factors = np.where(numeric, self.gains[self.origins], 1)
        return factors, np.where(numeric, -self.centres[self.origins] * factors, 0)

    def check(self) -> None:
        features = len(self.levels)
        require(features > 0 and (self.levels >= 0).all(), "there are features")
        require(len(self.centres) == len(self.gains) == features, "each feature has a scale")
        require(len(self.starts) == features + 1, "each feature has a first column")
        require(self.starts[0] == 0 and self.starts[-1] == self.width, "columns are all used")
        widths = np.diff(self.starts.astype(np.int64))
        slot_counts = self.levels.astype(np.int64) + 1
        require(((widths >= 1) & (widths <= slot_counts)).all(), "each feature has its columns")
        require(len(self.slots) == slot_counts.sum(), "each value has a slot")
        owners = np.repeat(np.arange(features), slot_counts)
        own = (self.starts[owners] <= self.slots) & (self.slots < self.starts[owners + 1])
        unseen = (self.slots == NO_COLUMN) & (self.levels[owners] > 0)
        require((own | unseen).all(), "each value maps to a column of its feature")
        require(len(self.deviations) == self.width, "each column has a deviation")
        for numbers in (self.centres, self.gains, self.means, self.deviations):
            require(np.isfinite(numbers).all(), "scales are finite")


@kernel
def _entries(
    x: Floats,
    levels: Ints,
    first_slots: Ints,
    slots: Ints,
    centres: Floats,
    gains: Floats,
    means: Floats,
) -> tuple[Ints, Floats]:
    columns = np.empty(x.shape, dtype=np.int32)
    values = np.empty(x.shape)
    for row in range(x.shape[0]):
        for feature in range(x.shape[1]):
            cell, slot, value = x[row, feature], first_slots[feature], 1.0
            if levels[feature]:
                slot += int(cell) if 0 <= cell < levels[feature] else levels[feature]
            elif np.isnan(cell):
                value = means[slots[slot]]
            else:
                # Halved first, since the difference of two finite numbers can overflow.
                value = (cell / 2 - centres[feature] / 2) * gains[feature] * 2
                value = min(max(value, -FARTHEST), FARTHEST)
            columns[row, feature], values[row, feature] = slots[slot], value
    return columns, values


@kernel
def _scatter(columns: Ints, values: Floats, starts: Ints, means: Floats) -> Floats:
    encoded = np.zeros((len(columns), len(means)))
    for row in range(columns.shape[0]):
        for feature in range(columns.shape[1]):
            if columns[row, feature] != NO_COLUMN:
                encoded[row, columns[row, feature]] = values[row, feature]
            else:
                for column in range(starts[feature], starts[feature + 1]):
                    encoded[row, column] = means[column]
    return encoded
