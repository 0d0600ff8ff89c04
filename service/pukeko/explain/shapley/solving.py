"""The Shapley values of any game: from every coalition if they are few, and else by sampling."""

import math
from functools import cache

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.explain.shapley import sampling
from pukeko.explain.shapley.problem import Problem, Solution

ALWAYS_ENUMERATED, MAX_ENUMERATED = 6, 12
MAX_PLAYERS_FITTED = 500
MAX_COALITIONS = 32_768
# Work on one row is counted in the nanoseconds of `Game.cost`.
WORK_TO_ENUMERATE, MOST_WORK = 2e7, 2e9
# Sampling goes on while the error is above a share of the largest value, and its work allows.
WORK_BY_TOLERANCE = {0.05: 1e8, 0.2: 5e8}


def solve(problem: Problem) -> Solution:
    players, cost = problem.players, problem.cost
    if not players:
        return Solution(problem.whole, problem.reported(np.zeros(0)))
    may_enumerate = players <= MAX_ENUMERATED
    if players <= ALWAYS_ENUMERATED or (may_enumerate and 2**players * cost <= WORK_TO_ENUMERATE):
        return _enumerated(problem)

    # The seed is fixed, so that a row gets the same values however it is sent.
    rng, most = np.random.default_rng(0), int(MOST_WORK / cost)
    if players <= MAX_PLAYERS_FITTED and sampling.coalitions_to_fit(players) <= most:
        rounds, cost = sampling.by_regression(problem, rng), cost + players**2 / 8
    else:
        rounds = sampling.by_orders(problem, most, rng)
    while True:
        solution, coalitions = next(rounds)
        if 2 * coalitions > min(_work_deserved(solution) / cost, MAX_COALITIONS):
            return solution
        if may_enumerate and 2 * coalitions >= 2**players:
            return _enumerated(problem)


def _work_deserved(solution: Solution) -> float:
    error, largest = solution.error or 0, np.abs(solution.values).max()
    wanted = (work for share, work in WORK_BY_TOLERANCE.items() if error > share * largest)
    return max(wanted, default=0)


def _enumerated(problem: Problem) -> Solution:
    known, weights = _coalitions(problem.players)
    answers = np.append(problem.answers(known[:-1]), problem.whole)
    return Solution(float(answers[0]), problem.reported((answers - answers[0]) @ weights))


@cache
def _coalitions(players: int) -> tuple[Bools, Floats]:
    """Return every coalition, from none to all, and what its answer counts for in each value."""
    known = (np.arange(2**players)[:, np.newaxis] >> np.arange(players) & 1).astype(np.bool_)
    # The chance that a player comes just after a given set of so many others.
    chances = np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)])
    others = known.sum(axis=1, keepdims=True) - known
    return known, np.where(known, 1, -1) * chances[others]
