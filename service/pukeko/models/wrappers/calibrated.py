"""A model whose probabilities pass through a fitted, rising curve for each class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from pydantic import FiniteFloat
from scipy.special import expit, logit

from pukeko.arrays import Floats
from pukeko.models.wrappers.wrapped import Wrapped
from pukeko.stored import FloatVector, Nested, Stored, require

SUREST = 1e-12


class Curve(Stored, ABC):
    @abstractmethod
    def __call__(self, probabilities: Floats) -> Floats:
        """(rows,) to (rows,), from 0 to 1."""


def sigmoid_terms(probabilities: Floats) -> tuple[Floats, Floats]:
    """The log-odds mend a model that is too sure by a factor; the probability itself serves one
    that says 0 and 1 outright, as a tree does.
    """
    return logit(probabilities.clip(SUREST, 1 - SUREST)), 2 * probabilities - 1


@dataclass(frozen=True)
class SigmoidCurve(Curve):
    form = "sigmoid_curve"

    log_odds_slope: FiniteFloat
    probability_slope: FiniteFloat
    bias: FiniteFloat

    def __call__(self, probabilities: Floats) -> Floats:
        log_odds, centred = sigmoid_terms(probabilities)
        mended: Floats = expit(
            self.log_odds_slope * log_odds + self.probability_slope * centred + self.bias
        )
        return mended


@dataclass(frozen=True, eq=False)
class IsotonicCurve(Curve):
    """Straight lines through (`given`, `mended`), and level beyond them."""

    form = "isotonic_curve"

    given: FloatVector
    mended: FloatVector

    def __call__(self, probabilities: Floats) -> Floats:
        return np.interp(probabilities, self.given, self.mended)

    def check(self) -> None:
        require(len(self.given) == len(self.mended) > 0, "the curve has points")
        for line in (self.given, self.mended):
            require((np.diff(line, prepend=0, append=1) >= 0).all(), "it rises from 0 to 1")


@dataclass(frozen=True, eq=False)
class Calibrated(Wrapped):
    form = "calibrated"

    curves: tuple[Nested[Curve], ...]

    def predict(self, x: Floats) -> Floats:
        given = self.inner.predict(x)
        pairs = zip(self.curves, given.T, strict=True)
        mended = np.column_stack([curve(column) for curve, column in pairs])
        totals = mended.sum(axis=1, keepdims=True)
        probabilities: Floats = np.divide(mended, totals, out=given.copy(), where=totals > 0)
        return probabilities

    def check(self) -> None:
        super().check()
        require(len(self.curves) == len(self.schema.classes) > 0, "each class has a curve")
