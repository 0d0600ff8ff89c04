"""Two ways to estimate Shapley values, each in rounds that double the sample.

Both pair a coalition with its complement, which makes them exact where players act alone or in
pairs, and both add up to the whole. Regression has about half the error for the same work. Orders
serve where players are too many for it.
"""

import math
from collections.abc import Iterator

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.shapley.problem import Problem, Solution

FIRST_ORDERS, MIN_STEPS = 8, 4

# After each round: the estimate so far, and how many coalitions it has taken.
Rounds = Iterator[tuple[Solution, int]]


def coalitions_to_fit(players: int) -> int:
    """Return how many the first round of `by_regression` takes."""
    return 8 * players + 128


def by_regression(problem: Problem, rng: np.random.Generator) -> Rounds:
    """KernelSHAP (Lundberg and Lee, 2017): the values are a weighted least-squares fit.

    The coalitions of one player weigh most, so all of those are taken. The others are drawn by
    their weight, which depends on their size.
    """
    players, baseline = problem.players, problem.baseline()
    change, sizes = problem.whole - baseline, np.arange(2, players - 1)
    masses = np.cumsum(1 / (sizes * (players - sizes)))
    known, leads = np.eye(players, dtype=np.bool_), np.empty(0)
    more = coalitions_to_fit(players) // 2 - players
    while True:
        marks = (np.arange(more) + rng.random(more)) / more * masses[-1]
        drawn = np.arange(players) < sizes[np.searchsorted(masses, marks), np.newaxis]
        known = np.vstack([known, rng.permuted(drawn, axis=1)])
        new, more = known[len(leads) :], len(known)
        leads = np.append(leads, problem.answers(new) / 2 - problem.answers(~new) / 2)

        weights = np.full(len(known), masses[-1] / (len(known) - players))
        weights[:players] = 2 / (players * (players - 1))
        # What is fitted is each one's excess over an even share, so that the sum is kept.
        shares, roots = known.mean(axis=1), np.sqrt(weights)
        design = (known - shares[:, np.newaxis]) * roots[:, np.newaxis]
        excess, influences = _fit(design, (leads - (shares - 0.5) * change) * roots)
        sampled = influences[players:]
        error = problem.error(sampled - sampled.mean(axis=0), len(sampled) - players)
        yield Solution(baseline, problem.reported(excess + change / players), error), 2 * more


def _fit(design: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return least-squares coefficients, and how far they would move without each row.

    Each row of `design` sums to 0, and so do the coefficients.
    """
    pulls = design @ np.linalg.inv(design.T @ design + 1 / design.shape[1])
    coefficients, leverages = targets @ pulls, np.einsum("ij,ij->i", pulls, design)
    residuals = (targets - design @ coefficients) / np.maximum(1 - leverages, 0.01)
    return coefficients, pulls * residuals[:, np.newaxis]


def by_orders(problem: Problem, most_coalitions: int, rng: np.random.Generator) -> Rounds:
    """Credit each player with the change that it makes on joining, in random orders.

    Where one at a time would take the first round past `most_coalitions`, they join in groups.
    """
    players, baseline = problem.players, problem.baseline()
    steps = min(players, max(most_coalitions // (2 * FIRST_ORDERS), MIN_STEPS))
    credits: list[Floats] = []
    while True:
        more = len(credits) or FIRST_ORDERS
        credits += [_credits(problem, baseline, steps, rng) for _ in range(more)]
        drawn, count = np.array(credits), len(credits)
        values = (drawn / count).sum(axis=0)
        error = problem.error((drawn - values) / math.sqrt(count * (count - 1)), count - 1)
        yield Solution(baseline, problem.reported(values), error), 2 * steps * count


def _credits(problem: Problem, baseline: float, steps: int, rng: np.random.Generator) -> Floats:
    """Return (players,) each one's mean credit in a random order and in its reverse."""
    players, whole = problem.players, problem.whole
    joins = rng.permutation(np.arange(players) * steps // players)
    known = joins < np.arange(1, steps)[:, np.newaxis]
    changes = np.diff(problem.answers(known), prepend=baseline, append=whole) / 2
    changes -= np.diff(problem.answers(~known), prepend=whole, append=baseline) / 2
    # Players that join together each get the step's change, less what its others are worth on
    # average. That is unbiased for players that act alone, and the chance in it shows in the error.
    sizes, mean = np.bincount(joins), (whole - baseline) / players
    credits: Floats = ((changes - sizes * mean) * (players - 1) / (players - sizes))[joins]
    return credits + (mean - float(credits.mean()))
