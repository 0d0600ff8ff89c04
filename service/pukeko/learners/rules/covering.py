import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Bools
from pukeko.features.discretizers import find_cuts, sorted_columns
from pukeko.learners import Learner
from pukeko.learners.rules.assembly import (
    MaxRules,
    MinRows,
    Rule,
    Votes,
    ordered_rules,
    rarest_first,
    up_to,
    voting_rules,
)
from pukeko.learners.rules.beam_search import Search, Tests
from pukeko.learners.rules.items import Items
from pukeko.learners.rules.post_pruning import Pruner
from pukeko.learners.rules.quality import ImaginaryRows, Measure, Quality
from pukeko.learners.wrappers.discretized import step_from_cuts
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Table
from pukeko.table.folds import holdout_rows, rows_where

# A rule may cut a number at this many quantiles, and wherever the entropy discretiser does.
QUANTILES = 64


class _Found(NamedTuple):
    rule: Rule
    covers: Bools
    quality: float


class Covering(Learner):
    """Learns one rule, sets aside the rows it covers, and repeats while the rules pay their way.

    The family of CN2 (Clark and Niblett, 1989) and AQ, with every choice open.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Covering()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 4, 'conditions': 3}
    """

    algorithm: Literal["covering"] = "covering"
    quality: Measure = "foil_gain"
    m: ImaginaryRows = None
    beam: int = Field(
        default=3, ge=1, le=100, description="How many rules are pursued at once; 1 is greedy."
    )
    growth: Literal["general_to_specific", "specific_to_general"] = Field(
        default="general_to_specific",
        description="Add conditions to the empty rule, or remove them from one row's description.",
    )
    ordered: bool = Field(
        default=True, description="The first rule that matches decides. Otherwise matches vote."
    )
    order_by: Literal["class", "quality"] = Field(
        default="class",
        description="For ordered rules: finish each class in turn, rarest first, or always take "
        "the best rule of any class next.",
    )
    votes: Votes = Field(default="accuracy", description="What an unordered rule's vote weighs.")
    pruning: Literal["reduced_error", "none"] = Field(
        default="reduced_error",
        description="Whether a third of the rows is held out from each rule, to shorten it on.",
    )
    min_rows: MinRows = 2
    max_rules: MaxRules = 500

    family = "rules"
    search_space = {"quality": ["m_estimate", "laplace"], "beam": [1, 3], "min_rows": [2, 5, 10]}

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        cuts = [
            np.union1d(find_cuts(cells, "equal_depth", QUANTILES), find_cuts(cells, "mdl"))
            for cells in sorted_columns(table)
        ]
        tests = Tests(Items(table, step_from_cuts(table.schema, cuts)))
        rules = up_to(self.max_rules, self._rules(tests, rng))
        default = rarest_first(table)[-1]
        if self.ordered:
            return ordered_rules(table, rules, default)
        return voting_rules(table, rules, default, self.votes)

    def _rules(self, tests: Tests, rng: np.random.Generator) -> Iterator[Rule]:
        table = tests.items.table
        labels = rarest_first(table)[: -1 if self.ordered else None]
        together = self.ordered and self.order_by == "quality"
        uncovered = np.ones(len(table), dtype=np.bool_)
        for rivals in [labels] if together else [[label] for label in labels]:
            if not self.ordered:
                uncovered[:] = True
            while offers := {
                label: found
                for label in rivals
                if (found := self._one_rule(tests, uncovered, label, rng))
            }:
                best = max(offers.values(), key=lambda found: found.quality)
                uncovered &= ~best.covers
                rivals = list(offers)
                yield best.rule

    def _one_rule(
        self, tests: Tests, uncovered: Bools, label: int, rng: np.random.Generator
    ) -> _Found | None:
        """The next rule for a class, unless it would make the description longer."""
        items, table, rows = tests.items, tests.items.table, rows_where(uncovered)
        whole = items.class_weights(rows)
        if not whole[label]:
            return None
        growing, held_out = rows, rows[:0]
        if self.pruning == "reduced_error":
            parts = holdout_rows(table.without_features().sample(rows), 1 / 3, rng)
            growing, held_out = (rows[part] for part in parts)
        quality = Quality(self.quality, items.class_weights(growing), self.m)
        if not quality.whole[label]:
            return None
        search = Search(tests, growing, label, quality, self.beam, self.min_rows)
        chosen = (
            search.specialise() if self.growth == "general_to_specific" else search.generalise(rng)
        )
        if not chosen:
            return None
        rule = Rule([tests.condition(test) for test in chosen], label)
        if len(held_out):
            pruned, accuracy = Pruner(table.take(held_out)).prune(rule)
            rule = pruned if accuracy else rule
        covers = uncovered & rule.covers(table)
        counts = items.class_weights(rows_where(covers))
        corrected = counts[label] - (counts.sum() - counts[label])
        if added_bits(table, len(rule.conditions), -corrected) >= 0:
            return None
        return _Found(rule, covers, float(Quality(self.quality, whole, self.m).of(counts, label)))


def added_bits(table: Table, conditions: int, errors: float) -> float:
    """Return the description length added by a rule that makes `errors` more errors."""
    return (
        conditions * math.log2(len(table.schema.features))
        + math.log2(len(table.schema.classes))
        + errors * math.log2(max(table.class_weights.sum(), 2))
    )
