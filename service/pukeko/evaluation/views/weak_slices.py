"""Finding the slices of an evaluation in which the losses are significantly above the rest's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pukeko.arrays import Floats, Ints
from pukeko.evaluation.held_out import HeldOut

LEVEL = 0.05
MIN_ROWS = 10


class Weak(NamedTuple):
    """column: its place among those searched. p_value: allows for all the slices tested."""

    column: int
    code: int
    p_value: float


@dataclass(frozen=True, eq=False)
class RowLosses:
    """One entry for each tested row, however often it was tested: repeats bring no new rows.

    rows: their places in the dataset. shares: of the weight. units: their groups, from 0.
    excess: a row's mean loss less the mean of all. A loss is a wrong class, or an absolute error.
    """

    rows: Ints
    shares: Floats
    units: Ints
    excess: Floats

    @classmethod
    def of(cls, held: HeldOut) -> "RowLosses":
        held = held.out_of_bag()
        losses = held.label != held.codes if held.classes else np.abs(held.errors()[:, 0])
        losses = losses / (losses.max() or 1)
        rows, firsts, places = np.unique(held.row, return_index=True, return_inverse=True)
        weights = np.bincount(places, held.pooled_weight)
        means = np.bincount(places, held.pooled_weight * losses) / weights
        shares = weights / weights.sum()
        units = np.unique(held.unit[firsts], return_inverse=True)[1].astype(np.int32)
        return cls(rows, shares, units, (means - shares @ means).round(12))

    def p_values(self, codes: Ints) -> Floats:
        """Return (slices,) the chance of so high a loss, or NaN where a slice is too small to test.

        codes: (rows,) each one's slice. The statistic is the covariance of the loss with being in
        the slice. Losses are skewed, so that each usual estimate of its variance is too small at
        times: the pooled one for a slice with a few large losses, and the one from the units' own
        sums where the rest is small and has none. The larger of the two is used.
        """
        sizes = np.bincount(codes)
        inside, weighted = (
            np.bincount(codes, self.shares).astype(np.float64),
            self.shares * self.excess,
        )
        own = _squared_contrasts(codes, self.units, weighted, inside)
        by_row = _squared_contrasts(
            codes, np.arange(len(codes), dtype=np.int32), self.shares, inside
        )
        by_unit = _squared_contrasts(codes, self.units, self.shares, inside)
        variance, shared = self._variances
        spread = np.sqrt(np.maximum(own, (variance - shared) * by_row + shared * by_unit))
        z = np.divide(np.bincount(codes, weighted), spread, np.zeros(len(sizes)), where=spread > 0)
        is_tested = (sizes >= MIN_ROWS) & (len(codes) - sizes >= MIN_ROWS)
        return np.where(is_tested, ndtr(-z), np.nan)

    @cached_property
    def _variances(self) -> tuple[float, float]:
        """The variance of a row's loss, and the part of it that the rows of a group share."""
        variance = float(self.shares @ self.excess**2)
        products, pairs = (
            (np.bincount(self.units, own) ** 2 - np.bincount(self.units, own**2)).sum()
            for own in (self.shares * self.excess, self.shares)
        )
        return variance, float(np.clip(products / pairs, 0, variance)) if pairs > 0 else 0.0


def _squared_contrasts(codes: Ints, units: Ints, amounts: Floats, inside: Floats) -> Floats:
    """Return (slices,) the sum over units of (the amount in it - `inside` * the amount)²."""
    pairs, places = np.unique(units.astype(np.int64) * len(inside) + codes, return_inverse=True)
    unit, code = np.divmod(pairs, len(inside))
    within, totals = np.bincount(places, amounts), np.bincount(units, amounts)
    crossed = np.bincount(code, within * (within - 2 * inside[code] * totals[unit]), len(inside))
    return np.asarray(np.maximum(crossed + inside**2 * (totals @ totals), 0))


def weak_slices(losses: RowLosses, columns: Iterable[Ints]) -> tuple[list[Weak], int]:
    """Return the significant slices, surest first, and how many were tested.

    columns: each gives (rows,) the slices of `losses.rows`. By Holm's method, the chance that any
    slice is reported wrongly is at most `LEVEL`.
    """
    tested, candidates = 0, []
    for column, codes in enumerate(columns):
        p_values = losses.p_values(codes)
        tested += int(np.isfinite(p_values).sum())
        candidates += [(p_values[at], column, at) for at in np.flatnonzero(p_values <= LEVEL)]
    found, adjusted = [], 0.0
    for rank, (p_value, column, code) in enumerate(sorted(candidates)):
        if (adjusted := max(adjusted, p_value * (tested - rank))) > LEVEL:
            break
        found.append(Weak(column, int(code), float(adjusted)))
    return found, tested
