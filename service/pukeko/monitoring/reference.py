"""What a model keeps of its training for later rows to be compared with. It holds no rows."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat

from pukeko.arrays import Bools, Floats
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.intervals import Z
from pukeko.monitoring.histograms import AnyHistogram, Numbers
from pukeko.serving.ranges import TrainingRanges
from pukeko.stored import require
from pukeko.table import Schema

MAX_CELLS_CALIBRATED = 400_000
MAX_ROWS_FOR_REPEATS = 50_000


class _Summary(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class MeanAnswer(_Summary):
    """The mean of `Reference.as_shares`, over rows that are worth `size` independent ones."""

    shares: list[NonNegativeFloat]
    size: NonNegativeFloat


class Curve(_Summary):
    """Straight lines from a class's probability to how often it came true."""

    given: list[float] = Field(min_length=1)
    observed: list[float]

    @staticmethod
    def fitted(probabilities: Floats, came_true: Bools) -> "Curve":
        from scipy.optimize import isotonic_regression  # Quicker to import than scikit-learn's.

        given, places, rows = np.unique(probabilities, return_inverse=True, return_counts=True)
        fit = isotonic_regression(np.bincount(places, came_true) / rows, weights=rows)
        ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
        return Curve(given=given[ends].tolist(), observed=fit.x[ends].tolist())


class Reference(_Summary):
    """repeat_rate: `repeat_rate` of the training rows.

    target_cuts: for regression, round numbers that part the target into like shares.
    trained, held_out: the mean answer for the training rows, and for held-out rows if any were.
    calibration: a curve for each class, from those held-out rows.
    error_bound: for regression, the upper end of the 95% interval of their mean absolute error.
    """

    histograms: list[AnyHistogram]
    repeat_rate: NonNegativeFloat
    target_cuts: list[float] = []
    trained: MeanAnswer
    held_out: MeanAnswer | None = None
    calibration: list[Curve] = []
    error_bound: float | None = None

    def ranges(self, schema: Schema) -> TrainingRanges:
        numbers = (each for each in self.histograms if isinstance(each, Numbers))
        return TrainingRanges(schema.features, {n.feature: n.trained for n in numbers if n.trained})

    def as_shares(self, outputs: Floats) -> Floats:
        return as_shares(outputs, self.target_cuts)

    def calibrated(self, probabilities: Floats) -> Floats:
        if not self.calibration:
            return probabilities
        mended = np.empty(probabilities.shape, order="F")
        for code, curve in enumerate(self.calibration):
            mended[:, code] = np.interp(probabilities[:, code], curve.given, curve.observed)
        totals = mended.sum(axis=1, keepdims=True)
        found: Floats = np.divide(mended, totals, out=probabilities.copy("F"), where=totals > 0)
        return found

    def with_held_out(self, held: HeldOut) -> "Reference":
        """Add what the model's own evaluation shows of its answers for new rows."""
        if held.method == "training_set":
            return self
        held = held.out_of_bag()
        most = MAX_CELLS_CALIBRATED // held.outputs.shape[1]
        rows = np.random.default_rng(0).permutation(len(held))[:most]
        outputs, codes = held.outputs[rows], range(len(held.classes))
        curves = [Curve.fitted(outputs[:, code], held.codes[rows] == code) for code in codes]
        shares, units = self.as_shares(outputs).mean(axis=0), len(np.unique(held.unit[rows]))
        mean = MeanAnswer(shares=shares.tolist(), size=units)
        found = {"held_out": mean, "calibration": curves, "error_bound": _error_bound(held)}
        return self.model_copy(update=found)

    def check(self, schema: Schema) -> None:
        """Refuse an imported reference that does not belong to the model."""
        for each in self.histograms:
            is_known = each.feature < len(schema.features)
            require(is_known and each.fits(schema.features[each.feature]), "histograms fit columns")
        require(bool(self.target_cuts) != bool(schema.classes), "only a numeric target has cuts")
        for mean in filter(None, (self.trained, self.held_out)):
            require(len(mean.shares) == (len(schema.classes) or 2), "mean answers fit the target")
        require(len(self.calibration) in (0, len(schema.classes)), "each class has a curve")
        require(all(len(c.given) == len(c.observed) for c in self.calibration), "curves are whole")


def _error_bound(held: HeldOut) -> float | None:
    if held.classes:
        return None
    mean, error = held.mean_and_error(np.abs(held.outputs[:, 0] - held.actual))
    return bound if np.isfinite(bound := mean + Z * error) else None


def as_shares(outputs: Floats, target_cuts: list[float]) -> Floats:
    """Return probabilities as they are, and numbers as the shares of targets below and above."""
    if not target_cuts:
        return outputs
    below = np.interp(
        np.nan_to_num(outputs[:, 0]), target_cuts, np.linspace(0, 1, len(target_cuts))
    )
    return np.column_stack([below, 1 - below])


def repeat_rate(bins: NDArray[np.uint8]) -> float:
    """Return the chance that two rows of (histograms, rows) have all their bins in common."""
    rng = np.random.default_rng(0)
    if bins.shape[1] > MAX_ROWS_FOR_REPEATS:
        bins = bins[:, np.sort(rng.choice(bins.shape[1], MAX_ROWS_FOR_REPEATS, replace=False))]
    hashes = np.zeros(rows := bins.shape[1], np.uint64)
    for line, factor in zip(
        bins, rng.integers(2**63, size=len(bins), dtype=np.uint64), strict=True
    ):
        hashes += line * factor
    copies = np.unique(hashes, return_counts=True)[1]
    return float(copies @ (copies - 1) / max(rows * (rows - 1), 1))
