"""Evolving one rule. A genome has a bit for each item, set if the rule allows that value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import kernel
from pukeko.learners.rules.assembly import Rule
from pukeko.learners.rules.items import Items
from pukeko.learners.rules.quality import Quality

_TOURNAMENT = 3
_MAX_FIRST_CONDITIONS = 3


class Winner(NamedTuple):
    """The evolved rule, and the best fitness of each generation, including the random first."""

    rule: Rule
    fitness: list[float]


@dataclass(frozen=True, eq=False)
class Evolution:
    """A genetic search on the uncovered `rows`. `crossover`, `mutation`: chances per child."""

    items: Items
    rows: Ints
    quality: Quality
    crossover: float
    mutation: float
    rng: np.random.Generator

    def run(self, size: int, generations: int) -> Winner:
        genomes = np.ones((size, len(self.items)), dtype=np.bool_)
        seeds = self.rng.choice(self.rows, size)
        for conditions in range(_MAX_FIRST_CONDITIONS):
            chosen = np.arange(size) % _MAX_FIRST_CONDITIONS >= conditions
            self._narrow_to(genomes, chosen, seeds)
        history = []
        for generation in range(generations + 1):
            fitness, labels = self._judge(genomes)
            # Of equally fit rules, the one with fewer conditions ranks higher.
            ranking = np.lexsort((self._tested(genomes).sum(axis=1), -fitness))
            history.append(float(fitness[ranking[0]]))
            if generation < generations:
                genomes = self._offspring(genomes[ranking])
        return Winner(self._rule(genomes[ranking[0]], int(labels[ranking[0]])), history)

    def _judge(self, genomes: Bools) -> tuple[Floats, Ints]:
        """The fitness of each, and its class: the commonest among the rows it covers."""
        table = self.items.table
        counts = np.zeros((len(genomes), len(table.schema.classes)))
        tested = self._tested(genomes)
        _tally(self.items.codes, table.labels, table.weights, self.rows, genomes, tested, counts)
        labels, fitness = counts.argmax(axis=1).astype(np.int32), np.zeros(len(genomes))
        for label in np.unique(labels).tolist():
            fitness[labels == label] = self.quality.of(counts[labels == label], label)
        return np.where(counts.any(axis=1), fitness, 0.0), labels

    def _offspring(self, ranked: Bools) -> Bools:
        """The next generation. The best lives on unchanged, so the best fitness never falls."""
        rng, size, column_of = self.rng, len(ranked), self.items.column_of
        mothers, fathers = ranked[rng.integers(size, size=(2, size, _TOURNAMENT)).min(axis=2)]
        from_father = rng.random((size, len(self.items.features))) < 0.5
        from_father &= rng.random((size, 1)) < self.crossover
        children = np.where(from_father[:, column_of], fathers, mothers)

        kind = np.where(rng.random(size) < self.mutation, rng.integers(3, size=size), -1)
        # Most bits belong to features that a rule ignores, so flips aim at those it tests.
        columns = (self._tested(children) + rng.random(from_father.shape)).argmax(axis=1)
        bits = rng.integers(self.items.starts[columns], self.items.starts[columns + 1])
        children[np.arange(size), bits] ^= kind == 0
        children |= (kind == 1)[:, np.newaxis] & (column_of == columns[:, np.newaxis])
        self._narrow_to(children, kind == 2, rng.choice(self.rows, size))
        self._close_gaps(children)
        children[0] = ranked[0]
        return np.ascontiguousarray(children)

    def _narrow_to(self, genomes: Bools, chosen: Bools, seeds: Ints) -> None:
        """Make one feature allow a seed row's category, or the bins on one side of its bin."""
        items, size = self.items, len(genomes)
        columns = self.rng.integers(len(items.features), size=size)
        own = items.codes[seeds, columns][:, np.newaxis]
        side = self.rng.choice([-1, 1], (size, 1)) * (np.arange(len(items)) - own)
        allowed = (side == 0) | ((side > 0) & items.is_bin & items.is_bin[own])
        changed = chosen[:, np.newaxis] & (items.column_of == columns[:, np.newaxis])
        genomes[changed] = allowed[changed]

    def _close_gaps(self, genomes: Bools) -> None:
        """Allow the bins between allowed bins, so that a number's condition is one interval."""
        items = self.items
        so_far = np.zeros((len(genomes), len(items) + 1), dtype=np.int32)
        np.cumsum(genomes & items.is_bin, axis=1, out=so_far[:, 1:])
        has_lower = so_far[:, 1:] > so_far[:, items.starts[items.column_of]]
        has_higher = so_far[:, :-1] < so_far[:, items.starts[items.column_of + 1]]
        genomes |= has_lower & has_higher

    def _tested(self, genomes: Bools) -> Bools:
        """(genomes, columns) where some value is not allowed."""
        return np.ascontiguousarray(
            np.logical_or.reduceat(~genomes, self.items.starts[:-1], axis=1)
        )

    def _rule(self, genome: Bools, label: int) -> Rule:
        columns = np.flatnonzero(self._tested(genome[np.newaxis])[0])
        allowed = [np.flatnonzero(genome & (self.items.column_of == c)).tolist() for c in columns]
        return Rule([self.items.condition(items) for items in allowed], label)


@kernel
def _tally(
    codes: Ints,
    labels: Ints,
    weights: Floats,
    rows: Ints,
    genomes: Bools,
    tested: Bools,
    counts: Floats,
) -> None:
    covered = np.empty(len(rows), dtype=np.int32)
    for genome in range(len(genomes)):
        source, size = rows, len(rows)
        for column in range(codes.shape[1]):
            if tested[genome, column]:
                kept = 0
                for row in source[:size]:
                    covered[kept] = row
                    kept += genomes[genome, codes[row, column]]
                source, size = covered, kept
        for row in source[:size]:
            counts[genome, labels[row]] += weights[row]
