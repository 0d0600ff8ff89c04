import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from pukeko.arrays import Floats
from pukeko.learners import Learner
from pukeko.learners.rules.assembly import Rule, conditions_from, ordered_rules
from pukeko.learners.rules.partial_tree import best_leaf, pick, shares_down
from pukeko.learners.trees import parameters
from pukeko.learners.trees.c45 import c45_policy
from pukeko.learners.trees.confidence import Confidence
from pukeko.learners.trees.grower import values_at_or_below
from pukeko.learners.trees.rows import Rows, data_of, rows_of
from pukeko.models.rules.condition import Condition
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Table

# A row with missing values is covered piece by piece, and is gone when this little is left.
MIN_WEIGHT_SHARE = 1e-6
MAX_ROWS_ALWAYS_FROM_ROOT = 10_000
MIN_ROWS_TO_NARROW = 1000
# The tests above a branch are chosen again once rules have covered this much of it.
STALE_SHARE = 0.2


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
        data, uncovered = data_of(table), _Uncovered(table)
        policy, confidence = c45_policy(self.min_leaf), Confidence.of(self.confidence)
        branches = [_Branch(np.empty((0, 4)), rows_of(table), -math.inf)]
        while branches:
            branch = branches.pop()
            rows = uncovered.down(branch.path, branch.rows)
            if rows.weight.sum() <= branch.stale_at:
                continue
            tests, tally = best_leaf(data, policy, confidence, rows)
            path = np.vstack([branch.path, tests])
            if len(tests) or not len(path):
                yield Rule(conditions_from(table, path), int(tally[:-1].argmax()))
            if len(tests):
                branches.append(branch._replace(rows=rows))
                if len(table) > MAX_ROWS_ALWAYS_FROM_ROOT:
                    branches += uncovered.branches_along(path, branches[-1])
                uncovered.cover(path, branches[-1].rows)


class _Branch(NamedTuple):
    """The way to a node, from which trees are grown until its rows weigh only `stale_at`.

    Starting each tree from the root takes time with rows times rules. But a small rule hardly
    changes the tests far above it, so in a long table those are kept for a while.
    """

    path: Floats
    rows: Rows
    stale_at: float


class _Uncovered:
    """The weight of each row that no rule has taken yet."""

    def __init__(self, table: Table) -> None:
        self.table, self.weights = table, table.weights.copy()

    def down(self, path: Floats, rows: Rows) -> Rows:
        """Return what is left of `rows` and goes down `path`."""
        return pick(rows, self.weights[rows.row] * shares_down(path, self.table.columns, rows.row))

    def cover(self, path: Floats, rows: Rows) -> None:
        """rows: all that may go down `path`."""
        left = self.weights[rows.row] * (1 - shares_down(path, self.table.columns, rows.row))
        self.weights[rows.row] = left * (left > MIN_WEIGHT_SHARE * self.table.weights[rows.row])

    def branches_along(self, path: Floats, above: _Branch) -> list[_Branch]:
        """Return the branches from `above` to a leaf, each with at most half the last's rows."""
        found, rows = [], above.rows
        reaching = rows.row
        for depth in range(len(above.path) + 1, len(path)):
            if len(rows.row) <= MIN_ROWS_TO_NARROW:
                break
            test = path[depth - 1 : depth]
            reaching = reaching[shares_down(test, self.table.columns, reaching) > 0]
            if 2 * len(reaching) <= len(rows.row):
                rows = self.down(path[:depth], rows)
                found.append(_Branch(path[:depth], rows, (1 - STALE_SHARE) * rows.weight.sum()))
        return found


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
