"""The Shapley values of any game: from every coalition if they are few, and else by sampling.

A sample is a random order of the players, and its reverse. Each player is credited with the change
that it makes on joining those before it (Mitchell et al., 2022). Every sample adds up to the whole,
and one is already exact where players act alone or in pairs.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from pukeko.arrays import Bools, Floats

# Sampling goes on until the error is this share of the largest value.
TOLERANCE = 0.05
CONFIDENCE = 0.95
MAX_PLAYERS_ENUMERATED = 12
MIN_SAMPLES, USUAL_SAMPLES, MAX_SAMPLES = 8, 16, 1024
MIN_STEPS = 4
# Budgets for one row, in the nanoseconds of `Game.cost`: to enumerate what could be sampled, to
# reach the tolerance, to give each player a step of its own, and for one call of the game.
ENUMERATING, REFINING, MOST_WORK, ONE_BATCH = 2e7, 1e8, 2e9, 2e7


class Solution(NamedTuple):
    """values: (columns,) which add up from `baseline` to the answer.

    error: with 95% confidence, no value is further than this from the exact one. None if exact.
    """

    baseline: float
    values: Floats
    error: float | None = None


class Problem(NamedTuple):
    """answers: (coalitions, players) to (coalitions,). whole: the answer with all players known.

    by_column: (..., players) to (..., columns), as the values are to be reported.
    """

    answers: Callable[[Bools], Floats]
    whole: float
    in_play: Bools
    cost: float
    by_column: Callable[[Floats], Floats]

    def answers_among_those_in_play(self, known: Bools) -> Floats:
        step, found = max(int(ONE_BATCH / self.cost), 16), []
        for start in range(0, len(known), step):
            batch = known[start : start + step]
            full = np.ones((len(batch), len(self.in_play)), dtype=np.bool_)
            full[:, self.in_play] = batch
            found.append(self.answers(full))
        return np.concatenate(found)

    def reported(self, values: Floats) -> Floats:
        """(..., players in play) to (..., columns)."""
        full = np.zeros((*values.shape[:-1], len(self.in_play)))
        full[..., self.in_play] = values
        return self.by_column(full)


def solve(problem: Problem) -> Solution:
    players = int(problem.in_play.sum())
    if not players:
        return Solution(problem.whole, problem.reported(np.zeros(0)))
    if players <= MAX_PLAYERS_ENUMERATED:
        least_sampled = 2 * MIN_SAMPLES * _steps(players, problem.cost)
        if 2**players <= max(ENUMERATING / problem.cost, least_sampled):
            return _enumerated(problem, players)
    return _sampled(problem, players)


def _enumerated(problem: Problem, players: int) -> Solution:
    known, weights = _coalitions(players)
    answers = np.append(problem.answers_among_those_in_play(known[:-1]), problem.whole)
    return Solution(float(answers[0]), problem.reported((answers - answers[0]) @ weights))


@cache
def _coalitions(players: int) -> tuple[Bools, Floats]:
    """Return every coalition, from none to all, and what its answer counts for in each value."""
    known = (np.arange(2**players)[:, np.newaxis] >> np.arange(players) & 1).astype(np.bool_)
    # The chance that a player comes just after a given set of so many others.
    chances = np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)])
    others = known.sum(axis=1, keepdims=True) - known
    return known, np.where(known, 1, -1) * chances[others]


def _sampled(problem: Problem, players: int) -> Solution:
    # The seed is fixed, so that a row gets the same values however it is sent.
    rng, steps = np.random.default_rng(0), _steps(players, problem.cost)
    baseline = float(problem.answers_among_those_in_play(np.zeros((1, players), np.bool_))[0])
    affordable = min(REFINING / (2 * steps * problem.cost), MAX_SAMPLES)
    more = USUAL_SAMPLES if affordable >= USUAL_SAMPLES else MIN_SAMPLES
    samples: list[Floats] = []
    while True:
        samples.append(problem.reported(_credits(problem, baseline, players, steps, more, rng)))
        drawn = np.concatenate(samples)
        values, more = (drawn / len(drawn)).sum(axis=0), len(drawn)
        error = _error(drawn - values, players)
        if error <= TOLERANCE * np.abs(values).max() or 2 * more > affordable:
            return Solution(baseline, values, error)


def _steps(players: int, cost: float) -> int:
    """Return in how many steps the players of a sample join: one at a time, if there is time."""
    return min(players, max(int(MOST_WORK / (2 * MIN_SAMPLES * cost)), MIN_STEPS))


def _credits(
    problem: Problem,
    baseline: float,
    players: int,
    steps: int,
    samples: int,
    rng: np.random.Generator,
) -> Floats:
    """Return (samples, players) each one's credit in some random orders and their reverses."""
    order = np.arange(players) * steps // players
    joins = rng.permuted(np.tile(order, (samples, 1)), axis=1)
    known = (joins[:, np.newaxis] < np.arange(1, steps)[:, np.newaxis]).reshape(-1, players)
    onward, back = (
        problem.answers_among_those_in_play(own).reshape(samples, -1) for own in (known, ~known)
    )
    changes = np.diff(onward, prepend=baseline, append=problem.whole) / 2
    changes -= np.diff(back, prepend=problem.whole, append=baseline) / 2
    if steps == players:
        return np.take_along_axis(changes, joins, axis=1)
    # Players that join together each get the step's change, less what its others are worth on
    # average. That is unbiased for players that act alone, and the chance in it shows in the error.
    sizes, mean = np.bincount(order), (problem.whole - baseline) / players
    excess = (changes - sizes * mean) * (players - 1) / (players - sizes)
    credits = np.take_along_axis(excess, joins, axis=1)
    credits += mean - credits.mean(axis=1, keepdims=True)
    return credits


def _error(deviations: Floats, players: int) -> float:
    """Return a bound for all the means at once, by Student's t and Bonferroni's correction."""
    samples = len(deviations)
    widest = np.hypot.reduce(deviations / math.sqrt(samples * (samples - 1)), axis=0).max()
    return float(widest * stdtrit(samples - 1, 1 - (1 - CONFIDENCE) / (2 * players)))
