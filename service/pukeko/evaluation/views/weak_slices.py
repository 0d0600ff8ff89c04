"""Finding the slices of an evaluation in which the losses are significantly above the rest's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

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

        codes: (rows,) each one's slice. Losses are skewed, so each usual test is too quick at
        times: one that pools the variance, for a slice with a few large losses, and Welch's, for a
        slice or a rest whose losses happen to be alike. A slice must pass both.
        """
        sizes, parts = np.bincount(codes), _Parts.of(codes, self.units)
        inside = np.bincount(codes, self.shares).astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            # How far the mean loss in the slice is above that of the rest.
            gaps = np.bincount(codes, self.shares * self.excess) / (inside * (1 - inside))
            pooled = ndtr(-gaps / self._pooled_errors(codes, parts, inside))
            errors, freedom = self._own_errors(parts, inside, gaps)
            p_values = np.maximum(pooled, stdtr(freedom, -gaps / errors))
        is_tested = (np.minimum(sizes, len(codes) - sizes) >= MIN_ROWS) & (freedom >= 0.5)
        return np.where(is_tested, np.nan_to_num(p_values, nan=1), np.nan)

    def _pooled_errors(self, codes: Ints, parts: "_Parts", inside: Floats) -> Floats:
        """The standard errors of the gaps, if losses vary in each slice as they do in all rows."""
        within, beyond = 1 / inside, -1 / (1 - inside)
        own = np.bincount(codes, self.shares**2)
        by_row = within**2 * own + beyond**2 * (own.sum() - own)
        by_unit = parts.squares([(self.shares, within, beyond)])
        variance, shared = self._variances
        return np.asarray(np.sqrt((variance - shared) * by_row + shared * by_unit))

    def _own_errors(self, parts: "_Parts", inside: Floats, gaps: Floats) -> tuple[Floats, Floats]:
        """Those from how the units differ in each slice and in its rest; and degrees of freedom."""
        within, beyond, none = 1 / inside, -1 / (1 - inside), np.zeros(len(inside))
        # The slice's mean excess is gap * (1 - inside), and the rest's is -gap * inside.
        means = (self.shares, gaps * within / beyond, gaps * beyond / within)
        squares = parts.squares([(self.shares * self.excess, within, beyond), means])
        # Kish's effective count of units, on whichever side has fewer.
        units = 1 / np.maximum(
            parts.squares([(self.shares, within, none)]),
            parts.squares([(self.shares, none, beyond)]),
        )
        return np.sqrt(squares * units / (units - 1)), units - 1

    @cached_property
    def _variances(self) -> tuple[float, float]:
        """The variance of a row's loss, and the part of it that the rows of a group share."""
        variance = float(self.shares @ self.excess**2)
        products, pairs = (
            (np.bincount(self.units, own) ** 2 - np.bincount(self.units, own**2)).sum()
            for own in (self.shares * self.excess, self.shares)
        )
        return variance, float(np.clip(products / pairs, 0, variance)) if pairs > 0 else 0.0


class _Parts(NamedTuple):
    """The rows that one unit has in one slice make a part.

    units, parts: (rows,) each row's. unit, code: (parts,) each part's unit and slice.
    """

    units: Ints
    parts: Ints
    unit: Ints
    code: Ints

    @classmethod
    def of(cls, codes: Ints, units: Ints) -> "_Parts":
        slices = int(codes.max()) + 1
        pairs, parts = np.unique(units.astype(np.int64) * slices + codes, return_inverse=True)
        return cls(units, *(own.astype(np.int32) for own in (parts, *np.divmod(pairs, slices))))

    def squares(self, terms: list[tuple[Floats, Floats, Floats]]) -> Floats:
        """Return, for each slice, the sum over the units of the square of their rows' total.

        terms: each has (rows,) amounts, and (slices,) their factors within a slice and beyond it.
        """
        amounts, within, beyond = map(np.array, zip(*terms, strict=True))
        by_unit = np.array([np.bincount(self.units, own) for own in amounts])
        by_part = np.array([np.bincount(self.parts, own) for own in amounts])
        # First as if every row were beyond the slice, and then mended for the units that are not.
        squares = np.einsum("is,ij,js->s", beyond, by_unit @ by_unit.T, beyond)
        wrong = (beyond[:, self.code] * by_unit[:, self.unit]).sum(axis=0)
        right = wrong + ((within - beyond)[:, self.code] * by_part).sum(axis=0)
        return np.asarray(np.maximum(squares + np.bincount(self.code, right**2 - wrong**2), 0))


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
