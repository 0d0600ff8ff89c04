from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Ints
from pukeko.learners import Learner
from pukeko.learners.rules.assembly import MaxRules, MinRows, before_default, ordered_rules, up_to
from pukeko.learners.rules.evolution import Evolution, Winner
from pukeko.learners.rules.items import Discretizer, Items
from pukeko.learners.rules.quality import ImaginaryRows, Measure, Quality
from pukeko.learners.wrappers.discretized import Bins, fit_discretizer
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Table
from pukeko.table.folds import rows_where


class GeneticRules(Learner):
    """Evolves each rule by selection, crossover and mutation, then sets its rows aside.

    A rule is a string of bits, one for each value that it allows, as in GABIL (De Jong, Spears
    and Gordon, 1993).

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(GeneticRules()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["genetic_rules"] = "genetic_rules"
    population: int = Field(default=60, ge=4, le=1000, description="Rules in a generation.")
    generations: int = Field(default=25, ge=1, le=1000, description="Generations for each rule.")
    crossover: float = Field(
        default=0.7, ge=0, le=1, description="The chance that a child mixes two parents."
    )
    mutation: float = Field(
        default=0.6,
        ge=0,
        le=1,
        description="The chance that a child has a bit flipped, or a condition added or dropped.",
    )
    quality: Measure = "m_estimate"
    m: ImaginaryRows = 20
    window: int = Field(
        default=2000,
        ge=10,
        le=1_000_000_000,
        description="Each rule evolves on a sample of at most this many uncovered rows.",
    )
    min_rows: MinRows = 2
    max_rules: MaxRules = 100
    discretizer: Discretizer = "mdl"
    bins: Bins = 10

    family = "rules"
    search_space = {"m": [5, 20, 50], "min_rows": [2, 5]}

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        items = Items(table, fit_discretizer(table, self.discretizer, self.bins))
        winners = up_to(self.max_rules, self._winners(items, rng))
        rules, default = before_default(table, [winner.rule for winner in winners])
        del winners[len(rules) :]
        progress = tuple(f"{fitness[0]:.3g} → {fitness[-1]:.3g}" for _, fitness in winners)
        return replace(
            ordered_rules(table, rules, default),
            findings={"fitness_by_generation": [winner.fitness for winner in winners]},
            notes={"fitness": progress},
        )

    def _winners(self, items: Items, rng: np.random.Generator) -> Iterator[Winner]:
        table = items.table
        uncovered = np.ones(len(table), dtype=np.bool_)
        while len(items):
            rows = rows_where(uncovered)
            if np.count_nonzero(items.class_weights(rows)) < 2:
                return
            sample = self._sample(rows, rng)
            quality = Quality(self.quality, items.class_weights(sample), self.m)
            evolution = Evolution(items, sample, quality, self.crossover, self.mutation, rng)
            winner = evolution.run(self.population, self.generations)
            covered = uncovered & winner.rule.covers(table)
            right = items.class_weights(rows_where(covered))[winner.rule.label]
            if right < self.min_rows or covered.sum() == len(rows):
                return
            uncovered &= ~covered
            yield winner

    def _sample(self, rows: Ints, rng: np.random.Generator) -> Ints:
        if len(rows) <= self.window:
            return rows
        return np.sort(rng.choice(rows, self.window, replace=False))
