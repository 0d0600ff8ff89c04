from collections.abc import Iterator
from typing import Literal

import numpy as np

from pukeko.learners import Learner
from pukeko.learners.rules.assembly import Rule, conditions_from, ordered_rules
from pukeko.learners.rules.partial_tree import best_leaf, uncovered
from pukeko.learners.trees import parameters
from pukeko.learners.trees.c45 import c45_policy
from pukeko.learners.trees.confidence import Confidence
from pukeko.learners.trees.grower import values_at_or_below
from pukeko.learners.trees.rows import data_of, rows_of
from pukeko.models.rules.condition import Condition
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Table


class Part(Learner):
    """A list of rules, each the largest leaf of a partial C4.5 tree on the rows still uncovered.

    Frank and Witten, "Generating accurate rule sets without global optimization", 1998.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Part()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 3, 'conditions': 3}
    """

    algorithm: Literal["part"] = "part"
    confidence: parameters.ConfidenceFactor = 0.25
    min_leaf: parameters.MinLeaf = 2.0

    family = "rules"
    search_space = parameters.PRUNING_SPACE

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        *rules, default = self._rules(table)
        return ordered_rules(table, _with_cuts_at_values(rules, table), default.label)

    def _rules(self, table: Table) -> Iterator[Rule]:
        """Yield the rules in order. The last is the default and has no conditions."""
        data, rows = data_of(table), rows_of(table)
        policy, confidence = c45_policy(self.min_leaf), Confidence.of(self.confidence)
        while True:
            path, tally = best_leaf(data, policy, confidence, rows)
            yield Rule(conditions_from(table, path), int(tally[:-1].argmax()))
            if not len(path):
                return
            rows = uncovered(rows, path, table.columns, table.weights)


def _with_cuts_at_values(rules: list[Rule], table: Table) -> list[Rule]:
    cuts: dict[int, set[float]] = {}
    for condition in (c for rule in rules for c in rule.conditions if not c.values):
        cuts.setdefault(condition.feature, set()).update({condition.low, condition.high})
    lowered: dict[tuple[int, float], float] = {}
    for feature, bounds in cuts.items():
        finite = sorted(bounds - {-np.inf, np.inf})
        values = values_at_or_below(table, feature, np.array(finite)).tolist()
        lowered |= {(feature, cut): value for cut, value in zip(finite, values, strict=True)}

    def moved(c: Condition) -> Condition:
        low, high = (lowered.get((c.feature, cut), cut) for cut in (c.low, c.high))
        return c._replace(low=low, high=high)

    return [Rule([moved(c) for c in rule.conditions], rule.label) for rule in rules]
