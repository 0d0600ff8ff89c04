"""Counting and scoring a node together with its parents."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models.networks.graph import MAX_PROBABILITIES
from pukeko.table import Table

Score = Literal["k2", "bdeu", "bic", "aic"]

LARGEST_LEARNT_TABLE = 1 << 20
MISSING = -1


class _Scoring(NamedTuple):
    """The Dirichlet marginal likelihood if there is a `prior`, else the penalised likelihood.

    prior: made-up rows in each cell of a table, or in all of them together if `is_shared`.
    """

    prior: float = 0.0
    is_shared: bool = False
    parameter_cost: float = 0.0


class Families:
    """Counts and scores of a node given its parents. Nodes: nominal features, then the target."""

    def __init__(self, table: Table) -> None:
        self.levels = np.append(table.schema.levels, table.schema.outputs).astype(np.int32)
        self.target = len(self.levels) - 1
        self._weights = table.weights
        self._codes = np.empty((len(self.levels), len(table)), dtype=np.int32)
        self._codes[:-1], self._codes[-1] = np.fmax(table.x, MISSING).T, table.labels

        # Scores compare only on the same rows, so the search fills missing values with the mode.
        self._filled = self._codes.copy()
        varies = []
        for codes in self._filled:
            counts = np.bincount(codes - MISSING, self._weights, minlength=2)[1:]
            codes[codes == MISSING] = counts.argmax()
            varies.append(np.count_nonzero(counts) > 1)
        self.varying: Ints = np.flatnonzero(varies).astype(np.int32)
        self._largest = min(LARGEST_LEARNT_TABLE, MAX_PROBABILITIES // (2 * len(self.levels)))
        self._scorings = {
            "k2": _Scoring(prior=1.0),
            "bdeu": _Scoring(prior=1.0, is_shared=True),
            "bic": _Scoring(parameter_cost=math.log(max(self._weights.sum(), 1)) / 2),
            "aic": _Scoring(parameter_cost=1.0),
        }

    def counts(self, child: int, parents: Sequence[int]) -> Floats:
        """Count complete rows, as (combinations of the parents' values, the child's values)."""
        family = [*parents, child]
        cells, size = self._cases(family)
        known = (self._codes[family] != MISSING).all(axis=0)
        counts = np.bincount(cells, self._weights * known, size).astype(np.float64)
        return counts.reshape(-1, self.levels[child])

    def scores(self, child: int, parents: Sequence[int], extras: Ints, score: Score) -> Floats:
        """Return the child's score with each of `extras` added as a parent; itself adds none.

        A table too large to learn scores -inf.
        """
        cases, count = self._cases(parents)
        scoring = self._scorings[score]
        return _scores(
            self._filled,
            self.levels,
            self._weights,
            cases,
            count,
            child,
            extras,
            self._largest,
            scoring,
        )

    def score(self, child: int, parents: Sequence[int], score: Score) -> float:
        return float(self.scores(child, parents, np.array([child], dtype=np.int32), score)[0])

    def _cases(self, nodes: Sequence[int]) -> tuple[Ints, int]:
        """(rows,) a number for each combination of the nodes' values, and how many there are."""
        cases, count = np.zeros(len(self._weights), dtype=np.int32), 1
        for node in nodes:
            cases *= self.levels[node]
            cases += self._filled[node]
            count *= int(self.levels[node])
        return cases, count


@kernel
def _scores(
    codes: Ints,
    levels: Ints,
    weights: Floats,
    cases: Ints,
    case_count: int,
    child: int,
    extras: Ints,
    largest: int,
    scoring: _Scoring,
) -> Floats:
    prior, prior_is_shared, parameter_cost = scoring
    scores = np.full(len(extras), -np.inf)
    values = levels[child]
    for number, extra in enumerate(extras):
        extra_values, step = (1, 0) if extra == child else (levels[extra], 1)
        lines = case_count * extra_values
        if lines * values > largest and extra != child:
            continue
        counts = np.zeros((lines, values))
        for row in range(len(cases)):
            line = cases[row] * extra_values + step * codes[extra, row]
            counts[line, codes[child, row]] += weights[row]

        made_up = prior / (lines * values) if prior_is_shared else prior
        score = -parameter_cost * lines * (values - 1)
        for line in range(lines):
            total = 0.0
            for value in range(values):
                count = counts[line, value]
                total += count
                if count and prior:
                    score += math.lgamma(made_up + count) - math.lgamma(made_up)
                elif count:
                    score += count * math.log(count)
            if total and prior:
                score -= math.lgamma(made_up * values + total) - math.lgamma(made_up * values)
            elif total:
                score -= total * math.log(total)
        scores[number] = score
    return scores
