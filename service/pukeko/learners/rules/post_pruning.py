"""Making finished rules shorter."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.features.class_cuts import TIE
from pukeko.kernels import kernel
from pukeko.learners.rules.assembly import Rule, before_default, ordered_rules
from pukeko.learners.trees.confidence import Confidence, estimated_errors
from pukeko.models.rules.condition import Condition, merged
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Table

# In place of a confidence factor: accuracy is taken as it is observed.
AS_OBSERVED = Confidence(0.0, 0.0)
# Neighbouring leaves of a tree share all but their last conditions.
_CONDITIONS_REMEMBERED = 64


class Pruner:
    """Judges rules by their accuracy on `table`, or by a lower confidence limit on it."""

    def __init__(self, table: Table, confidence: Confidence = AS_OBSERVED) -> None:
        self.table, self.confidence = table, confidence
        self._fails: Callable[[Condition], Bools] = lru_cache(_CONDITIONS_REMEMBERED)(
            lambda condition: ~condition.met_by(table.columns)
        )

    def prune(self, rule: Rule) -> tuple[Rule, float]:
        """Drop conditions while accuracy does not fall. Return the rule and its accuracy.

        Each step drops the one whose removal gives the best accuracy. The last one always stays.
        """
        table, fails = self.table, np.array([self._fails(c) for c in rule.conditions])
        stays, accuracy = _prune(fails, table.labels, table.weights, rule.label, self.confidence)
        kept = [condition for condition, stay in zip(rule.conditions, stays, strict=True) if stay]
        return Rule(kept, rule.label), accuracy


def pruned_list(rules: Iterable[Rule], pruner: Pruner, table: Table) -> RuleList:
    """Shorten each rule, and list those that are of use, the most accurate first."""
    distinct = {
        (frozenset(merged(rule.conditions)), rule.label): (accuracy, rule)
        for rule, accuracy in map(pruner.prune, rules)
    }
    ranked = [rule for _, rule in sorted(distinct.values(), key=lambda scored: -scored[0])]
    return ordered_rules(table, *before_default(table, _useful(ranked, table)))


def _useful(rules: list[Rule], table: Table) -> list[Rule]:
    """Shortened rules overlap. Keep those that are mostly right on the rows that reach them."""
    uncovered = np.ones(len(table), dtype=np.bool_)
    kept = []
    for rule in rules:
        rows = np.flatnonzero(uncovered & rule.covers(table))
        signed = np.where(table.labels[rows] == rule.label, 1, -1) @ table.weights[rows]
        if signed > 0:
            kept.append(rule)
            uncovered[rows] = False
    return kept


@kernel
def _prune(
    fails: Bools, labels: Ints, weights: Floats, label: int, confidence: Confidence
) -> tuple[Bools, float]:
    """Which conditions stay, and the accuracy then. `fails` is (conditions, rows).

    A row's blame is the sum of the numbers, from 1, of the conditions that it fails. Where it fails
    only one, that names the condition whose removal would cover it.
    """
    conditions, rows = fails.shape
    failures, blame = np.zeros(rows, dtype=np.int32), np.zeros(rows, dtype=np.int32)
    for at in range(conditions):
        for row in range(rows):
            failures[row] += fails[at, row]
            blame[row] += fails[at, row] * (at + 1)
    stays, left = np.ones(conditions, dtype=np.bool_), conditions
    while True:
        right, covered = np.zeros(conditions + 1), np.zeros(conditions + 1)
        for row in range(rows):
            if failures[row] <= 1:
                covered[blame[row]] += weights[row]
                right[blame[row]] += weights[row] * (labels[row] == label)
        accuracy = _accuracy(right[0], covered[0], confidence)
        dropped, best = 0, -1.0
        for at in range(conditions):
            without = _accuracy(right[0] + right[at + 1], covered[0] + covered[at + 1], confidence)
            if stays[at] and without > best + TIE:
                dropped, best = at, without
        if left == 1 or best < accuracy - TIE:
            return stays, accuracy
        stays[dropped], left = False, left - 1
        for row in range(rows):
            failures[row] -= fails[dropped, row]
            blame[row] -= fails[dropped, row] * (dropped + 1)


@kernel
def _accuracy(right: float, covered: float, confidence: Confidence) -> float:
    errors = max(covered - right, 0.0)
    if confidence.factor:
        errors = estimated_errors(covered, errors, confidence)
    return 1 - errors / covered if covered else 0.0
