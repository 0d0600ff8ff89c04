"""The density of each numeric feature in each class, as a mixture of normal curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from pukeko.arrays import Floats
from pukeko.kernels import kernel
from pukeko.stored import FloatMatrix, FloatVector, IntVector, Stored, require

LOG_ROOT_TWO_PI = 0.5 * float(np.log(2 * np.pi))
# A curve this far below the nearest one, in natural logarithms, adds nothing that can be seen.
NEGLIGIBLE = 30.0
SLICES = 32


@dataclass(frozen=True, eq=False)
class Densities(Stored):
    """A Gaussian estimate is a mixture of one curve, and a kernel estimate is one of many.

    widths: (numeric features, classes) the standard deviation of a mixture's curves.
    starts: (widths.size + 1,) where each mixture begins in the next two, in the order of `widths`.
    centres: (curves,) rising within a mixture.
    shares: (curves,) summing to 1 within a mixture.
    """

    form = "densities"

    widths: FloatMatrix
    starts: IntVector
    centres: FloatVector
    shares: FloatVector

    @cached_property
    def log_peaks(self) -> Floats:
        """(numeric features, classes) the log density of a whole curve at its centre."""
        peaks: Floats = -np.log(self.widths) - LOG_ROOT_TWO_PI
        return peaks

    def mixture(self, line: int, label: int) -> tuple[Floats, Floats, float]:
        """The centres, shares and width for the `line`th numeric feature in one class."""
        number = line * self.widths.shape[1] + label
        curves = slice(self.starts[number], self.starts[number + 1])
        return self.centres[curves], self.shares[curves], float(self.widths[line, label])

    def moments(self, line: int, label: int) -> tuple[float, float]:
        """The mean and standard deviation of a mixture."""
        centres, shares, width = self.mixture(line, label)
        mean = shares @ centres
        spread = np.hypot.reduce(centres * np.sqrt(shares) - mean * np.sqrt(shares), initial=width)
        return float(mean), float(spread)

    def sliced(self, line: int) -> Floats:
        """(slices, classes) each class's probability in slices that span the feature's values."""
        mixtures = [self.mixture(line, label) for label in range(self.widths.shape[1])]
        with np.errstate(over="ignore", invalid="ignore"):
            marks = np.concatenate(
                [np.add.outer(own, np.linspace(-2, 2, 9) * width) for own, _, width in mixtures]
            )
            edges = np.quantile(marks, np.linspace(0, 1, SLICES), method="nearest")[:, np.newaxis]
            below = [ndtr((edges - own) / width) @ shares for own, shares, width in mixtures]
        return np.diff(np.transpose(below), axis=0, prepend=0, append=1).clip(min=0)

    def check(self) -> None:
        starts, curves = self.starts, len(self.centres)
        require(len(starts) == self.widths.size + 1, "each mixture has a start")
        require(starts[0] == 0 and starts[-1] == curves == len(self.shares), "curves are all used")
        require((starts[1:] > starts[:-1]).all(), "each mixture has a curve")
        require(((self.widths > 0) & np.isfinite(self.widths)).all(), "widths are above zero")
        require(((self.shares > 0) & (self.shares <= 1)).all(), "shares are probabilities")
        require(np.isfinite(self.centres).all(), "centres are finite")


@kernel
def log_mixture(
    centres: Floats, shares: Floats, first: int, end: int, width: float, value: float
) -> float:
    """The log density of the mixture of curves `first` to `end`, less its `log_peaks`."""
    above, high = first, end
    while above < high:
        middle = (above + high) // 2
        if centres[middle] < value:
            above = middle + 1
        else:
            high = middle
    gap = min(
        abs(value - centres[max(above - 1, first)]), abs(value - centres[min(above, end - 1)])
    )
    nearest = 0.5 * (gap / width) ** 2
    if nearest == np.inf:
        return -np.inf
    # Heights are taken relative to the nearest curve's, so that a far value does not underflow.
    total = 0.0
    for step in (-1, 1):
        curve = above + min(step, 0)
        while first <= curve < end:
            fall = 0.5 * ((value - centres[curve]) / width) ** 2 - nearest
            if fall > NEGLIGIBLE:
                break
            total += shares[curve] * np.exp(-fall)
            curve += step
    return float(np.log(total) - nearest)
