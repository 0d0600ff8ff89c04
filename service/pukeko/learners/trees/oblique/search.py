"""The best test on a weighted sum at one node.

A test pays from its information gain for the bits that it takes to state it: its columns, the
digits of their weights, and its cut. So a sum has only the terms and digits that earn their place.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.derived.sums import WeightedSum
from pukeko.learners.trees.oblique.directions import logistic_weights, stepwise
from pukeko.learners.trees.policy import Policy
from pukeko.learners.trees.rows import MISSING_RANK, RANK_SHIFT, Data, Rows
from pukeko.learners.trees.splits import best_split
from pukeko.models.trees.nodes import LEAF

# Each of a node's commonest classes, up to this many, is set against the rest.
MAX_CLASSES_TRIED = 6
# The columns are chosen on this many rows at most, and their weights on all.
MAX_ROWS_TO_CHOOSE = 5000
MAX_DIGITS = 6
# Sums that agree in this many digits differ by rounding alone, and no cut may part them.
SAME_DIGITS = 12


class Oblique(NamedTuple):
    """bits: the information gain over all the node's rows, less what the test pays."""

    bits: float
    terms: WeightedSum
    cut: float


class _Direction(NamedTuple):
    """columns: places in the node's numbers. side: (rows,) 1 for the classes to set apart."""

    bits: float
    columns: list[int]
    weights: Floats
    side: Floats


class SumSearch:
    """features: the numeric ones. x: (rows at the node, features) their cells."""

    def __init__(
        self, x: Floats, features: Ints, rows: Rows, tally: Floats, policy: Policy
    ) -> None:
        self.x, self.features, self.rows, self.tally, self.policy = x, features, rows, tally, policy
        self.z, self.scales = _standardised(x, rows.weight)
        self.bits_per_term = math.log2(len(features))

    def best(self, max_terms: int, to_beat: float) -> Oblique | None:
        """Return the best test, if it gains more bits than `to_beat`."""
        rough = max(self._directions(max_terms), key=lambda found: found.bits, default=None)
        # Fitting the weights closely takes longer, and cannot be expected to double the gain.
        if rough is None or rough.bits < to_beat / 2:
            return None
        best = max(self._refined(rough), key=lambda test: test.bits, default=None)
        return best if best is not None and best.bits > to_beat else None

    def _refined(self, rough: _Direction) -> Iterator[Oblique]:
        """The discriminant, its closer fit, and that less its weakest terms while it gains.

        A column may have been chosen only to make up for the discriminant's poor weights.
        """
        yield from self._rounded(rough.columns, rough.weights)
        columns, last = rough.columns, -math.inf
        while len(columns) > 1:
            weights = logistic_weights(self.z[:, columns], rough.side, self.rows.weight)
            tests = list(self._rounded(columns, weights))
            if (bits := max((test.bits for test in tests), default=last)) <= last:
                return
            yield from tests
            columns, last = np.delete(columns, np.abs(weights).argmin()).tolist(), bits

    def _directions(self, max_terms: int) -> Iterator[_Direction]:
        step = math.ceil(len(self.z) / MAX_ROWS_TO_CHOOSE)
        for side in self._sides():
            found = stepwise(self.z[::step], side[::step], self.rows.weight[::step], max_terms)
            for columns, weights in found:
                sums = self.z[:, columns] @ weights
                sums[np.isnan(self.x[:, columns]).any(axis=1)] = np.nan
                bits = self._best_cut(sums)[0] - (len(columns) - 1) * self.bits_per_term
                yield _Direction(bits, columns, weights, side)

    def _sides(self) -> Iterator[Floats]:
        weights, labels = self.tally[:-1], self.rows.target.astype(np.intp)
        commonest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        for label in commonest[: MAX_CLASSES_TRIED if len(commonest) > 2 else 1]:
            yield 1.0 * (labels == label)
        if len(commonest) > 3:
            # The classes on either side of the line along which their means lie farthest apart.
            members = labels == commonest[:, np.newaxis]
            means = (members * self.rows.weight) @ self.z / np.sqrt(weights[commonest, np.newaxis])
            along = np.linalg.eigh(means @ means.T)[1][:, -1]
            yield 1.0 * members[along > 0].any(axis=0)

    def _rounded(self, chosen: list[int], weights: Floats) -> Iterator[Oblique]:
        """The sum in the columns' own units, the weightiest first and times 1, to more digits."""
        order = np.argsort(-np.abs(weights), kind="stable")
        columns = np.array(chosen)[order]
        with np.errstate(all="ignore"):
            own = weights[order] / self.scales[columns]
            own /= own[0]
        if not (np.isfinite(own).all() and own.all()):
            return
        last = -math.inf
        for digits in range(1, MAX_DIGITS + 1):
            rounded = tuple(float(f"{weight:.{digits}g}") for weight in own)
            sums = WeightedSum(tuple(columns.tolist()), rounded).compute(self.x)[:, 0]
            gain, cut = self._best_cut(sums)
            if digits > 2 and abs(gain - last) < 1:
                return
            # A term's price covers the first two digits, and one digit wins only a tie.
            bits = gain - (len(own) - 1) * (self.bits_per_term + max(digits - 2, 0) * math.log2(10))
            yield Oblique(bits, WeightedSum(tuple(self.features[columns].tolist()), rounded), cut)
            last = gain

    def _best_cut(self, sums: Floats) -> tuple[float, float]:
        """Return the bits gained by the best cut, judged as any number's is, and the cut."""
        order = np.argsort(sums)
        rising = sums[order]
        ranks = np.zeros(len(sums), dtype=np.int64)
        with np.errstate(over="ignore"):
            gaps = np.diff(rising)
        np.cumsum(gaps > 10.0**-SAME_DIGITS * np.abs(rising[1:]), out=ranks[1:])
        ranks[np.isnan(rising)] = MISSING_RANK
        places, one = np.arange(len(sums), dtype=np.int32), np.zeros(1, dtype=np.int32)
        data = Data(sums[np.newaxis], one, one > 0, one, len(self.tally) - 1)
        rows = self.rows._replace(row=places, lines=ranks << RANK_SHIFT | order)
        split, _ = best_split(data, self.policy, rows, self.tally)
        if split.test == LEAF:
            return -math.inf, 0.0
        above = int(np.searchsorted(rising, split.threshold, side="right"))
        return split.gain * self.tally[-1], _roundest(rising[above - 1], rising[above])


def _standardised(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the cells in standard deviations from the mean, and those deviations."""
    known = ~np.isnan(x)
    cells = np.where(known, x, 0)
    # Divided first, or squares could overflow.
    largest = np.maximum(np.abs(cells).max(axis=0), 1e-300)
    cells /= largest
    cells -= weights @ cells / np.maximum(weights @ known, 1e-300)
    cells *= known
    deviations = np.sqrt(weights @ cells**2 / weights.sum())
    deviations[deviations < 10.0**-SAME_DIGITS] = np.inf
    return cells / deviations, deviations * largest


def _roundest(low: float, high: float) -> float:
    """The number of fewest digits in the middle half of a gap, where rounding cannot reach."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    candidates = (0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 18)))
    return next(cut for cut in candidates if abs(cut - middle) <= reach)
