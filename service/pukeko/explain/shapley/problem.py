"""A game as its solvers see it: one number for each coalition of the players in play."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from pukeko.arrays import Bools, Floats

CONFIDENCE = 0.95
# In the nanoseconds of `Game.cost`. It bounds the memory of a call too.
ONE_BATCH = 2e7


class Solution(NamedTuple):
    """values: (columns,) which add up from `baseline` to the answer.

    error: with 95% confidence, no value is further than this from the exact one. None if exact.
    """

    baseline: float
    values: Floats
    error: float | None = None


class Problem(NamedTuple):
    """play: (coalitions, all players) to (coalitions,). whole: the answer with all of them known.

    by_column: (..., all players) to (..., columns), as the values are to be reported.
    """

    play: Callable[[Bools], Floats]
    whole: float
    in_play: Bools
    cost: float
    by_column: Callable[[Floats], Floats]

    @property
    def players(self) -> int:
        return int(self.in_play.sum())

    def answers(self, known: Bools) -> Floats:
        """(coalitions, players in play) to (coalitions,)."""
        step, found = max(int(ONE_BATCH / self.cost), 16), []
        for start in range(0, len(known), step):
            batch = known[start : start + step]
            full = np.ones((len(batch), len(self.in_play)), dtype=np.bool_)
            full[:, self.in_play] = batch
            found.append(self.play(full))
        return np.concatenate(found)

    def baseline(self) -> float:
        return float(self.answers(np.zeros((1, self.players), dtype=np.bool_))[0])

    def reported(self, values: Floats) -> Floats:
        """(..., players in play) to (..., columns)."""
        full = np.zeros((*values.shape[:-1], len(self.in_play)))
        full[..., self.in_play] = values
        return self.by_column(full)

    def error(self, influences: Floats, freedom: int) -> float:
        """Return a bound for all the values at once, by Student's t and Bonferroni's correction.

        influences: (samples, players in play) whose squares sum to each value's variance.
        """
        own = self.reported(influences)
        # Scaled first, since the squares of large answers overflow.
        unit = float(np.abs(own).max()) or 1.0
        widest = unit * np.linalg.norm(own / unit, axis=0).max()
        return float(widest * stdtrit(freedom, 1 - (1 - CONFIDENCE) / (2 * self.players)))
