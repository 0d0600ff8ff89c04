"""The step that puts numbers and dates into bins."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.discretizers import binned_column
from pukeko.features.step import Step
from pukeko.kernels import kernel
from pukeko.stored import FloatVector, IntVector, require, require_dates, require_spans
from pukeko.table import Column


@dataclass(frozen=True, eq=False)
class Discretize(Step):
    """Every numeric feature becomes an ordered nominal one. Missing stays missing.

    numeric: the positions of the numeric features.
    cuts: the rising cuts of each in turn; those of numeric[i] are cuts[starts[i]:starts[i + 1]].
    """

    form = "discretize"

    numeric: IntVector
    starts: IntVector
    cuts: FloatVector

    def cuts_by_feature(self) -> dict[int, Floats]:
        spans = zip(self.numeric.tolist(), self.starts, self.starts[1:], strict=False)
        return {feature: self.cuts[start:end] for feature, start, end in spans}

    def output_features(self, features: tuple[Column, ...]) -> tuple[Column, ...]:
        cuts = self.cuts_by_feature()
        numeric = [position for position, column in enumerate(features) if not column.is_coded]
        require(self.numeric.tolist() == numeric, "exactly the numeric features are cut")
        owners = np.repeat(self.numeric, np.diff(self.starts))
        require_dates(features, owners, self.cuts)
        return tuple(
            binned_column(column, cuts[position]) if position in cuts else column
            for position, column in enumerate(features)
        )

    def sources(self, features: tuple[Column, ...]) -> list[tuple[int, ...]]:
        return [(position,) for position in range(len(features))]

    def transform(self, x: Floats) -> Floats:
        binned = x.copy()
        _replace_by_bins(binned, self.numeric, self.starts, self.cuts)
        return binned

    def check(self) -> None:
        require(len(self.starts) == len(self.numeric) + 1, "each numeric feature has its cuts")
        require_spans(self.starts, len(self.cuts))
        require(np.isfinite(self.cuts).all(), "cuts are finite")
        for cuts in self.cuts_by_feature().values():
            require((cuts[1:] > cuts[:-1]).all(), "cuts rise")


@kernel
def _replace_by_bins(x: Floats, numeric: Ints, starts: Ints, cuts: Floats) -> None:
    for row in range(len(x)):
        for line in range(len(numeric)):
            cell = x[row, numeric[line]]
            if np.isnan(cell):
                continue
            low, high = starts[line], starts[line + 1]
            while low < high:
                middle = (low + high) // 2
                if cell <= cuts[middle]:
                    high = middle
                else:
                    low = middle + 1
            x[row, numeric[line]] = low - starts[line]
