"""Search for one good rule, by specialising the empty rule or generalising from one row."""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.features.class_cuts import TIE
from pukeko.learners.rules.items import Items
from pukeko.learners.rules.quality import Quality
from pukeko.models.rules.condition import Condition
from pukeko.table.folds import rows_where

MAX_CONDITIONS = 64


class Tests:
    """All candidate conditions, as ranges of items: a category, or the bins on a side of a cut.

    first, last, column: (tests,).
    """

    def __init__(self, items: Items) -> None:
        self.items = items
        categories = np.flatnonzero(~items.is_bin & ~items.is_missing)
        same_column = items.column_of[1:] == items.column_of[:-1]
        below_cut = np.flatnonzero(items.is_bin[:-1] & items.is_bin[1:] & same_column)
        column = items.column_of[below_cut]
        top = items.starts[column + 1] - 1
        first = np.concatenate([categories, items.starts[column], below_cut + 1])
        last = np.concatenate([categories, below_cut, top - items.is_missing[top]])
        by_column = np.argsort(items.column_of[first], kind="stable")
        self.first, self.last = first[by_column], last[by_column]
        self.column = items.column_of[self.first]

    def tally(self, rows: Ints) -> Floats:
        """Return the weight of the rows that pass each test, as (tests, classes)."""
        counts = self.items.tally(rows)
        running = counts.cumsum(axis=0)
        return np.asarray(running[self.last] - running[self.first] + counts[self.first])

    def passes(self, rows: Ints, tests: Ints | int) -> Bools:
        """Return which rows pass: (rows,) for one test, or (rows, tests) for several."""
        places = rows if isinstance(tests, int) else rows[:, np.newaxis]
        codes = self.items.codes[places, self.column[tests]]
        return np.asarray((codes >= self.first[tests]) & (codes <= self.last[tests]))

    def condition(self, test: int) -> Condition:
        return self.items.condition(range(self.first[test], self.last[test] + 1))


class Search(NamedTuple):
    """A search on `rows` for one rule that covers at least `min_rows` weight of class `label`."""

    tests: Tests
    rows: Ints
    label: int
    quality: Quality
    beam: int
    min_rows: float

    def specialise(self) -> tuple[int, ...]:
        """Add conditions while quality rises. The best rule that cannot be improved wins."""
        beam: list[tuple[tuple[int, ...], Ints, Floats]] = [((), self.rows, self.quality.whole)]
        finished: list[tuple[float, tuple[int, ...]]] = []
        while beam:
            children: dict[frozenset[int], tuple[float, tuple[int, ...], Ints, Floats]] = {}
            for rule, rows, counts in beam:
                tallies = self.tests.tally(rows)
                scores, better = self._improvements(tallies, counts)
                if not len(better) or len(rule) == MAX_CONDITIONS:
                    finished.append((float(self.quality.of(counts, self.label)), rule))
                    continue
                for test in better[: self.beam].tolist():
                    child = (-scores[test], (*rule, test), rows, tallies[test])
                    children.setdefault(frozenset(child[1]), child)
            best = sorted(children.values(), key=lambda child: child[0])[: self.beam]
            beam = [
                (rule, rows[self.tests.passes(rows, rule[-1])], counts)
                for _, rule, rows, counts in best
            ]
        return max(finished, key=lambda scored: scored[0])[1]

    def generalise(self, rng: np.random.Generator) -> tuple[int, ...]:
        """Start from `beam` rows of the class; drop conditions while quality does not fall."""
        table = self.tests.items.table
        positives = self.rows[table.labels[self.rows] == self.label]
        seeds = rng.choice(positives, min(self.beam, len(positives)), replace=False)
        purity = Quality("m_estimate", self.quality.whole)
        scores = purity.of(self.tests.tally(self.rows), self.label)
        ranked = np.argsort(-scores, kind="stable").astype(np.int32)
        found = [self._loosened(self._description(seed, ranked)) for seed in seeds]
        return max(found, key=lambda scored: scored[0])[1]

    def _improvements(self, tallies: Floats, counts: Floats) -> tuple[Floats, Ints]:
        """The quality of the rule with each test added, and the tests worth adding, best first.

        Among many classes, a rule that is mostly wrong can have the best likelihood ratio. Such a
        rule is of no use, so it takes a test that makes it more accurate even at a loss.
        """
        scores = self.quality.of(tallies, self.label, counts)
        is_better = tallies[:, self.label] >= self.min_rows * (1 - TIE)
        is_better &= self._accuracy(tallies) > self._accuracy(counts) + TIE
        if self._accuracy(counts) > 1 / 2:
            is_better &= scores > self.quality.of(counts, self.label, counts) + TIE
        better = rows_where(is_better)
        return scores, better[np.argsort(-scores[better], kind="stable")]

    def _accuracy(self, counts: Floats) -> Floats:
        return np.asarray(counts[..., self.label] / np.maximum(counts.sum(axis=-1), 1e-300))

    def _description(self, row: np.int32, ranked: Ints) -> Ints:
        """The purest tests that the row passes, at most one on each side of a feature."""
        tests = self.tests
        passed: Ints = ranked[tests.passes(np.array([row]), ranked)[0]]
        is_upper = tests.first[passed] > tests.items.starts[tests.column[passed]]
        firsts = np.unique(2 * tests.column[passed] + is_upper, return_index=True)[1]
        return passed.take(np.sort(firsts)[:MAX_CONDITIONS])

    def _loosened(self, rule: Ints) -> tuple[float, tuple[int, ...]]:
        items, rows = self.tests.items, self.rows
        labels, weights = items.table.labels[rows], items.table.weights[rows]
        signed = np.where(labels == self.label, weights, -weights)
        fails = ~self.tests.passes(rows, rule)
        failures = fails.sum(axis=1)
        while True:
            counts = items.class_weights(rows[failures == 0])
            score = float(self.quality.of(counts, self.label))
            is_small = counts[self.label] < self.min_rows * (1 - TIE)
            if len(rule) <= 1:
                break
            near = np.flatnonzero(failures == 1)
            widened = np.tile(counts, (len(rule), 1))
            np.add.at(widened, (fails[near].argmax(axis=1), labels[near]), weights[near])
            scores = self.quality.of(widened, self.label)
            if not is_small:
                scores[self._accuracy(widened) <= 1 / 2] = -np.inf
            if scores.max() < score - TIE and not is_small:
                break
            # At first no single drop lets in another row: head for the nearest of the class.
            pull = (signed * 0.5**failures) @ fails
            drop = int(np.where(scores >= scores.max() - TIE, pull, -np.inf).argmax())
            failures -= fails[:, drop]
            rule, fails = np.delete(rule, drop), np.delete(fails, drop, axis=1)
        return (-np.inf, ()) if is_small else (score, tuple(rule.tolist()))
