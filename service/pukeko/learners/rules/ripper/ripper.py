from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Bools, Floats, Ints
from pukeko.learners import Learner
from pukeko.learners.rules.assembly import (
    MinRows,
    Rule,
    conditions_from,
    ordered_rules,
    rarest_first,
)
from pukeko.learners.rules.ripper.description_length import exception_bits, rule_bits
from pukeko.learners.rules.ripper.growth import conditions_met, grow_rule
from pukeko.learners.spaces import AutoEntry
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Table
from pukeko.table.folds import holdout_rows, rows_where

# Rules are added until the description is this much longer than the shortest so far.
SURPLUS_BITS = 64
LEAST_SAVING_BITS = 1
# The paper prunes a new rule by its plain accuracy, which rewards a lucky handful of held-out rows
# and so ends the list early on noisy data. This many rows of the prior temper it.
IMAGINARY_ROWS = 5
# With this many rows on each side, a plain draw is as even as a stratified one, and far quicker.
EVEN_BY_CHANCE = 5000


class Ripper(Learner):
    """A short list of rules, each grown, pruned and later reconsidered (RIPPER).

    Classes are learnt rarest first, and the commonest is the default. Cohen, "Fast effective
    rule induction", 1995.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Ripper()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 4, 'conditions': 3}
    """

    algorithm: Literal["ripper"] = "ripper"
    optimizations: int = Field(
        default=6,
        ge=0,
        le=20,
        description="The most passes in which each rule competes with a replacement and a "
        "revision. They end with the first that saves next to nothing.",
    )
    folds: int = Field(
        default=3, ge=2, le=20, description="One row in this many is held out to prune a rule."
    )
    min_rows: MinRows = 2

    family = "rules"
    search_space = {"min_rows": [1, 2, 5, 10], "folds": [3, 5]}
    auto_entries = (AutoEntry({}, order=50, growth=1.5, is_blended=False, is_readable=True),)

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        rarer = rarest_first(table)[:-1]
        possible = _possible_conditions(table)
        rules = []
        remaining = table
        for label in rarer:
            if not remaining.class_weights[label]:
                continue
            search = ClassSearch(self, remaining, label, possible, rng)
            bits = search.cover_the_rest()
            for _ in range(self.optimizations):
                search.optimize()
                before, bits = bits, search.cover_the_rest()
                if bits > before - LEAST_SAVING_BITS:
                    break
            rules += [Rule(conditions_from(table, rule.tests), label) for rule in search.rules]
            if search.times_covered.all():
                break
            if search.rules and label != rarer[-1]:
                remaining = remaining.take(rows_where(search.times_covered == 0))
        return ordered_rules(table, rules)


def _possible_conditions(table: Table) -> float:
    possible = int(table.schema.levels.sum())
    for feature, order in zip(table.schema.numeric, table.order, strict=True):
        values = table.columns[feature].take(order)
        possible += 2 * (int(np.count_nonzero(values[1:] > values[:-1])) + 1)
    return possible


class _Rule(NamedTuple):
    """rows: all that it covers. sides: (2, rows) the weight of each as right and as wrong."""

    tests: Floats
    bits: float
    rows: Ints
    sides: Floats


class ClassSearch:
    """The rules for one class against the rest, as they are added, revised and deleted."""

    def __init__(
        self, ripper: Ripper, table: Table, label: int, possible: float, rng: np.random.Generator
    ) -> None:
        self.ripper, self.table, self.possible, self.rng = ripper, table, possible, rng
        self.is_positive = table.labels == label
        self.signed = np.where(self.is_positive, table.weights, -table.weights)
        self.sides = np.maximum([self.signed, -self.signed], 0)
        self.positives, self.total = float(table.class_weights[label]), float(table.weights.sum())
        self.all_rows = np.arange(len(table), dtype=np.int32)
        # Splits are stratified by this class against the rest.
        self.sides_only = replace(table.without_features(), y=1.0 * self.is_positive)
        self.rules: list[_Rule] = []
        self.times_covered = np.zeros(len(table), dtype=np.int32)

    def cover_the_rest(self) -> float:
        """Add rules for uncovered positives, delete unhelpful ones, and return the total bits."""
        prior = self.positives / self.total
        shortest = self._bits(self.rules, self._covered_weights(self.times_covered))
        while (self.is_positive & (free := self.times_covered == 0)).any():
            growing, held_out = self._split(free)
            tests = grow_rule(self.table, growing, float(self.ripper.min_rows))
            right, wrong = self._prefix_weights(tests, held_out)
            accuracy = (right + IMAGINARY_ROWS * prior) / (right + wrong + IMAGINARY_ROWS)
            rule = self.rule_of(_cut_at_best(tests, accuracy))
            gained, lost = rule.sides @ free[rule.rows]
            if not len(tests) or gained <= lost:
                break
            self.rules.append(rule)
            self.times_covered[rule.rows] += 1
            bits = self._bits(self.rules, self._covered_weights(self.times_covered))
            if bits > shortest + SURPLUS_BITS:
                break
            shortest = min(shortest, bits)
        self.rules, bits = self._compress(self.rules, self.times_covered, first=0)
        return bits

    def optimize(self) -> None:
        """Replace each rule with the best of itself, a new rule and an extension of it."""
        reached = np.ones(len(self.table), dtype=np.bool_)
        for position, old in enumerate(self.rules):
            self.times_covered[old.rows] -= 1
            growing, held_out = self._split(reached)
            # Rows that other rules cover do not depend on this one, so pruning ignores them.
            held_out = held_out[self.times_covered[held_out] == 0]
            under_old = np.zeros(len(growing))
            under_old[old.rows] = growing[old.rows]
            min_rows = float(self.ripper.min_rows)
            revision = np.vstack([old.tests, grow_rule(self.table, under_old, min_rows)])
            variants = [old]
            for tests in (revision, grow_rule(self.table, growing, min_rows)):
                right, wrong = self._prefix_weights(tests, held_out)
                tests = _cut_at_best(tests, right - wrong)
                if len(tests) and not np.array_equal(tests, old.tests):
                    variants.append(self.rule_of(tests))
            best = old
            if len(variants) > 1:
                best = min(variants, key=lambda variant: self._bits_with(position, variant))
            self.rules[position] = best
            self.times_covered[best.rows] += 1
            reached[best.rows] = False

    def _split(self, available: Bools) -> tuple[Floats, Ints]:
        """Signed weights to grow on, and the rows to prune on, stratified."""
        rows = rows_where(available)
        positives = np.count_nonzero(self.is_positive & available)
        if min(positives, len(rows) - positives) > EVEN_BY_CHANCE and not self.table.has_row_roles:
            is_held = self.rng.random(len(available)) < 1 / self.ripper.folds
            return self.signed * (available & ~is_held), rows_where(available & is_held)
        kept, held_out = holdout_rows(self.sides_only.sample(rows), 1 / self.ripper.folds, self.rng)
        # Rounding must not take more than their share from the last few positives.
        spared = held_out[self.is_positive[rows[held_out]]][positives // self.ripper.folds :]
        kept, held_out = np.append(kept, spared), held_out[~np.isin(held_out, spared)]
        growing = np.zeros(len(available))
        growing[rows[kept]] = self.signed[rows[kept]]
        return growing, rows[held_out]

    def _prefix_weights(self, tests: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Return the covered positive and negative weight for each prefix of the rule."""
        met = conditions_met(self.table.columns, tests, rows)
        rows, met = rows[met > 0], met[met > 0]
        right, wrong = (
            np.bincount(met, side[rows], len(tests) + 1)[:0:-1].cumsum(dtype=np.float64)[::-1]
            for side in self.sides
        )
        return right, wrong

    def rule_of(self, tests: Floats) -> _Rule:
        rows = rows_where(conditions_met(self.table.columns, tests, self.all_rows) == len(tests))
        bits = rule_bits(len(tests), self.possible)
        return _Rule(tests, bits, rows, self.sides.take(rows, axis=1))

    def _covered_weights(self, times_covered: Ints) -> Floats:
        return self.sides @ (times_covered > 0)

    def _bits(self, rules: list[_Rule], covered: Floats) -> float:
        right, wrong = covered.tolist()
        exceptions = exception_bits(right, wrong, self.positives, self.total)
        return exceptions + sum(rule.bits for rule in rules)

    def _bits_with(self, position: int, variant: _Rule) -> float:
        times_covered = self.times_covered.copy()
        times_covered[variant.rows] += 1
        rules = [*self.rules[:position], variant, *self.rules[position + 1 :]]
        return self._compress(rules, times_covered, first=position)[1]

    def _compress(
        self, rules: list[_Rule], times_covered: Ints, first: int
    ) -> tuple[list[_Rule], float]:
        """From the last rule back to `first`, delete each that lengthens the description.

        Returns the rules left and their bits, and keeps `times_covered` in step.
        """
        rules = list(rules)
        covered = self._covered_weights(times_covered)
        exceptions = self._bits([], covered)
        for position in range(len(rules) - 1, first - 1, -1):
            rule = rules[position]
            own = rule.sides @ (times_covered[rule.rows] == 1)
            without = self._bits([], covered - own)
            if without <= exceptions + rule.bits or own[0] <= own[1]:
                del rules[position]
                times_covered[rule.rows] -= 1
                covered, exceptions = covered - own, without
        return rules, self._bits(rules, covered)


def _cut_at_best(tests: Floats, worth: Floats) -> Floats:
    """Return the shortest prefix of the rule that has the highest `worth`."""
    return tests[: worth.argmax() + 1] if len(tests) else tests
