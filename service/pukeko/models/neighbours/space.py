"""How far apart two rows of mixed types are."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pukeko.arrays import Floats
from pukeko.features.encoding import FARTHEST
from pukeko.stored import BoolVector, FloatVector, Stored, require

Distance = Literal["euclidean", "manhattan", "chebyshev"]

MISSING_VALUE = -1.0


@dataclass(frozen=True, eq=False)
class Space(Stored):
    """A distance is made of one gap per feature. Every array is (features,).

    Two numbers are `(a - b) * gain` apart; two different nominal values, 1. A training row's
    missing number is as far away as the column's values are in the root mean square, which its
    scaled `means` and `deviations` give. Its missing nominal value is one more value.

    A feature that the row being answered lacks is left out, unless `missing_is_value` says that
    training rows often lack it too.
    """

    form = "space"

    distance: Distance
    nominal: BoolVector
    missing_is_value: BoolVector
    centres: FloatVector
    gains: FloatVector
    means: FloatVector
    deviations: FloatVector

    def points(self, x: Floats) -> Floats:
        """Return training rows, scaled for measuring distances."""
        return np.where(self.nominal & np.isnan(x), MISSING_VALUE, self._scaled(x))

    def queries(self, x: Floats) -> Floats:
        """Return query rows, scaled, with NaN for a feature to leave out."""
        return np.where(self.missing_is_value & np.isnan(x), MISSING_VALUE, self._scaled(x))

    def _scaled(self, x: Floats) -> Floats:
        # Halved first, since the difference of two finite numbers can overflow.
        with np.errstate(over="ignore"):
            scaled: Floats = (x / 2 - self.centres / 2) * self.gains * 2
        return scaled.clip(-FARTHEST, FARTHEST)

    def check(self) -> None:
        for own in (self.missing_is_value, self.centres, self.gains, self.means, self.deviations):
            require(len(own) == len(self.nominal), "each feature has a scale")
            require(np.isfinite(own).all(), "scales are finite")
        for own in (self.means, self.deviations):
            require((np.abs(own) <= FARTHEST).all(), "means and deviations are scaled")
