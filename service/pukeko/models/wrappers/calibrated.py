"""A model whose probabilities pass through a fitted, rising curve for each class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from pydantic import FiniteFloat
from scipy.special import expit, logit

from pukeko.arrays import Floats
from pukeko.models.model import Json, View
from pukeko.models.text import aligned
from pukeko.models.wrappers.wrapped import Wrapped
from pukeko.stored import FloatVector, Nested, Stored, require

_SUREST = 1e-12
_SHOWN_AT = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])


class Curve(Stored, ABC):
    @abstractmethod
    def __call__(self, probabilities: Floats) -> Floats:
        """(rows,) to (rows,), from 0 to 1."""


def sigmoid_terms(probabilities: Floats) -> tuple[Floats, Floats]:
    """The log-odds mend a model that is too sure by a factor; the probability itself serves one
    that says 0 and 1 outright, as a tree does.
    """
    return logit(probabilities.clip(_SUREST, 1 - _SUREST)), 2 * probabilities - 1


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

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        classes = self.schema.classes
        given, mended = self.inner.predict(row[np.newaxis])[0], self.predict(row[np.newaxis])[0]
        inner = super().reasons_for(row, label, shows_rows)
        return inner | {
            "text": f"Calibration moves the probability of {classes[label]} from "
            f"{given[label]:.3f} to {mended[label]:.3f}. Before it: {inner['text']}",
            "uncalibrated": dict(zip(classes, given.tolist(), strict=True)),
        }

    def structure(self, view: View) -> Json:
        curves = {label: mended.tolist() for label, mended in self._shown().items()}
        return super().structure(view) | {"given": _SHOWN_AT.tolist(), "curves": curves}

    def text(self, view: View) -> str:
        lines = [[label, *(f"{p:.3f}" for p in mended)] for label, mended in self._shown().items()]
        table = aligned([["given", *(f"{p:g}" for p in _SHOWN_AT)], *lines])
        return f"Calibrated probabilities\n\n{table}\n{self.inner.text(view)}"

    def check(self) -> None:
        super().check()
        require(len(self.curves) == len(self.schema.classes) > 0, "each class has a curve")

    def _shown(self) -> dict[str, Floats]:
        pairs = zip(self.schema.classes, self.curves, strict=True)
        return {label: curve(_SHOWN_AT) for label, curve in pairs}
