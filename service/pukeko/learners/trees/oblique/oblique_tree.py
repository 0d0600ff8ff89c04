import heapq
import math
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.features.derived.step import Derived
from pukeko.features.derived.sums import WeightedSum
from pukeko.learners import Learner
from pukeko.learners.trees import parameters
from pukeko.learners.trees.c45 import c45_policy
from pukeko.learners.trees.confidence import prune_by_confidence
from pukeko.learners.trees.grower import THRESHOLD, with_cuts_at_values
from pukeko.learners.trees.impurity import GAIN, entropy
from pukeko.learners.trees.oblique.search import Oblique, SumSearch
from pukeko.learners.trees.partition import partition
from pukeko.learners.trees.policy import GROUPED, Policy, depth_limit
from pukeko.learners.trees.pruning import prune_within_standard_error
from pukeko.learners.trees.rows import SHARED, Rows, assign, data_of, rows_of, tally_of
from pukeko.learners.trees.splits import Split, best_split
from pukeko.models import Model
from pukeko.models.trees import Nodes, Tree
from pukeko.models.trees.nodes import AT_MOST, LEAF, ROUTED
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.table import Table
from pukeko.table.folds import rows_where

# Every sum is a column for every row, in training and in predicting. The largest nodes get them.
MAX_SUMS = 100
MAX_NODES_SEARCHED = 1000


class ObliqueTree(Learner):
    """A tree that tests a weighted sum of a few numbers where that beats any single feature.

    After Murthy, Kasif and Salzberg, "A system for induction of oblique decision trees" (1994),
    but with weights from a stepwise discriminant in place of a random search. Other tests are
    those of `c50`, and so is the pruning, but for a lower confidence.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(ObliqueTree()).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 3, 'nodes': 5, 'depth': 2, 'terms': 3}
    """

    algorithm: Literal["oblique_tree"] = "oblique_tree"
    max_terms: int = Field(default=8, ge=2, le=50, description="The most features in one sum.")
    confidence: parameters.ConfidenceFactor = 0.01
    min_leaf: parameters.MinLeaf = 2.0
    max_depth: parameters.MaxDepth = None

    family = "trees"
    search_space = {"max_terms": [2, 4, 8], **parameters.PRUNING_SPACE}

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        policy = c45_policy(self.min_leaf)._replace(
            nominal=GROUPED, max_depth=depth_limit(self.max_depth)
        )
        nodes, sums = _Growth(table, policy, self.max_terms).tree()
        own = np.arange(len(table.schema.features), dtype=np.int32)
        widened = Derived(own, tuple(sums)).apply(table)
        nodes = prune_by_confidence(nodes, widened, self.confidence, raising=True)
        nodes = prune_within_standard_error(nodes, widened.schema)

        # Only the sums that pruning has left are kept.
        tested = np.union1d(own, nodes.feature)
        nodes = nodes._replace(feature=np.searchsorted(tested, nodes.feature).astype(np.int32))
        step = Derived(own, tuple(sums[at - len(own)] for at in tested[len(own) :]))
        schema = replace(table.schema, features=step.output_features(table.schema.features))
        tree = Tree(schema, nodes, "Oblique tree", laplace=True)
        return Pipeline(table.schema, tree, step) if step.derivers else tree


class _Growth:
    """Grows a tree's tests, heaviest node first. Pruning then counts the rows at each node."""

    def __init__(self, table: Table, policy: Policy, max_terms: int) -> None:
        self.table, self.data, self.policy, self.max_terms = (
            table,
            data_of(table),
            policy,
            max_terms,
        )
        self.numbers = rows_where(np.array([c.type == "numeric" for c in table.schema.features]))
        self.sums: list[WeightedSum] = []
        self.searched = 0

    def tree(self) -> tuple[Nodes, list[WeightedSum]]:
        """Return the nodes, and the sums that they test as features after the table's own."""
        # By node: test, feature, threshold, offset, first child and branches.
        tests: list[tuple[float, ...]] = [(0,) * 6]
        routes: list[int] = []
        waiting = [(0.0, 0, 0, rows_of(self.table))]
        while waiting:
            _, node, depth, rows = heapq.heappop(waiting)
            if depth == self.policy.max_depth or not len(rows.row):
                continue
            split, own_routes, cells = self._split(rows)
            if split.test == LEAF:
                continue
            offset = len(routes) if split.test == ROUTED else 0
            tests[node] = (*split[:3], offset, len(tests), split.branches)
            routes += own_routes.tolist() if split.test == ROUTED else []
            branch, shares = assign(
                rows, cells, split.test, split.threshold, own_routes, split.branches, SHARED
            )
            for part in partition(rows, branch, shares):
                heapq.heappush(waiting, (-part.weight.sum(), len(tests), depth + 1, part))
                tests.append((0,) * 6)
        return self._nodes(np.array(tests, dtype=np.float64), routes), self.sums

    def _split(self, rows: Rows) -> tuple[Split, Ints, Floats]:
        """Return the test, its routes, and the cell of each row of the table."""
        tally = tally_of(rows, self.data.classes)
        split, routes = best_split(self.data, self.policy, rows, tally)
        oblique = self._better_sum(rows, tally)
        if oblique is None:
            return split, routes, self.data.columns[split.feature]
        feature = len(self.data.columns) + len(self.sums)
        self.sums.append(oblique.terms)
        split = split._replace(test=AT_MOST, feature=feature, threshold=oblique.cut, branches=2)
        return split, routes, oblique.terms.compute(self.table.x).ravel()

    def _better_sum(self, rows: Rows, tally: Floats) -> Oblique | None:
        has_room = len(self.sums) < MAX_SUMS and self.searched < MAX_NODES_SEARCHED
        if len(self.numbers) < 2 or not has_room:
            return None
        # The split of best gain ratio may not be the one of best gain.
        plain, _ = best_split(self.data, self.policy._replace(criterion=GAIN), rows, tally)
        # Without this margin, chance would often tilt a straight cut.
        to_beat = plain.gain * tally[-1] + math.log2(max(tally[-1], 1))
        if entropy(tally[:-1]) * tally[-1] <= to_beat:
            return None
        self.searched += 1
        x = self.table.x[np.ix_(rows.row, self.numbers)]
        return SumSearch(x, self.numbers, rows, tally, self.policy).best(self.max_terms, to_beat)

    def _nodes(self, tests: Floats, routes: list[int]) -> Nodes:
        whole_numbers = np.delete(tests, THRESHOLD, axis=1).T.astype(np.int32, order="C")
        test, feature, offset, first_child, branches = whole_numbers
        count = len(tests)
        nodes = Nodes(
            test,
            feature,
            tests[:, THRESHOLD].copy(),
            offset,
            first_child,
            branches,
            np.ones(count),
            np.zeros(count),
            np.zeros((count, self.data.classes)),
            np.array(routes, dtype=np.int32),
            np.empty(0),
        )
        # A plain cut moves to a value in the table, and a sum's keeps clear of any.
        is_plain = feature < len(self.data.columns)
        plain = nodes._replace(test=test * is_plain, feature=feature * is_plain)
        return nodes._replace(threshold=with_cuts_at_values(plain, self.table).threshold)
