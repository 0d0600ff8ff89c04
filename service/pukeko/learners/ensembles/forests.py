"""Forests on the one tree grower."""

import math
from abc import ABC
from functools import partial
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.features.derived.fit import Style
from pukeko.kernels import map_on_threads
from pukeko.learners import Learner
from pukeko.learners.ensembles.bagging import score_out_of_bag
from pukeko.learners.learner import TREES_PER_FIT
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.trees import parameters
from pukeko.learners.trees.grower import MIN_CELLS_FOR_THREADS, grow_from
from pukeko.learners.trees.impurity import GINI
from pukeko.learners.trees.partition import reweighted
from pukeko.learners.trees.policy import Policy, depth_limit
from pukeko.learners.trees.rows import data_of, rows_of
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.nodes import Nodes, impurity_falls, joined
from pukeko.models.trees.walk import Walker
from pukeko.table import Table
from pukeko.table.folds import bootstrap_counts, rows_where

# Each thread holds a few copies of the rows; all of them together stay within this many bytes.
THREADS_MEMORY = 1 << 30

_BOOTSTRAP = (
    "Grow each tree on rows drawn with replacement, and score the forest on those left out."
)


class _Member(NamedTuple):
    nodes: Nodes
    falls: Floats
    unseen: Ints
    unseen_outputs: Floats


class Forests(Learner, ABC):
    trees: int = Field(default=100, ge=1, le=5000, description="How many trees to grow.")
    max_features: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000,
        description="How many features, drawn at random, compete at each node. Null is the square "
        "root of their number, or for regression half of them, rounded up.",
    )
    criterion: Literal["gini", "gain"] = Field(
        default="gini",
        description="Gini gain or information gain. Regression takes the least squared error.",
    )
    splits: Literal["binary", "one_value"] = Field(
        default="binary",
        description="On a nominal feature: two sets of values, or one value against the rest.",
    )
    min_leaf: parameters.MinLeaf = 1.0
    max_depth: parameters.MaxDepth = None
    bootstrap: bool = Field(default=True, description=_BOOTSTRAP)

    family = "ensembles"
    tasks = ("classification", "regression")
    title: ClassVar[str]
    random_cuts: ClassVar[bool]
    search_space = {"min_leaf": [1, 3, 10], "max_features": [None, 2, 8, 32]}

    def feature_style(self) -> Style:
        return "all"

    def fits(self) -> int:
        return math.ceil(self.trees / TREES_PER_FIT)

    def fit(self, table: Table, rng: np.random.Generator) -> Forest:
        schema, policy = table.schema, self._policy(table)
        data, rows = data_of(table), rows_of(table, sort=not self.random_cuts)

        def grow_member(own_rng: np.random.Generator) -> _Member:
            weights = self._sample(table, own_rng)
            seed = int(own_rng.integers(2**32))
            nodes = grow_from(data, reweighted(rows, weights), policy, seed)
            unseen = rows_where(weights == 0)
            outputs = Walker.of_tree(nodes).sums(table.x.take(unseen, axis=0), schema.outputs)
            return _Member(nodes, impurity_falls(nodes, len(schema.features)), unseen, outputs)

        trees, falls = [], np.zeros(len(schema.features))
        totals, votes = np.zeros((len(table), schema.outputs)), np.zeros(len(table))
        is_large = table.x.size >= MIN_CELLS_FOR_THREADS
        threads = THREADS_MEMORY // (2 * rows.lines.nbytes + 100 * len(table)) if is_large else 1
        for member in map_on_threads(grow_member, rng.spawn(self.trees), threads):
            trees.append(member.nodes)
            falls += member.falls
            totals[member.unseen] += member.unseen_outputs
            votes[member.unseen] += 1
        out_of_bag = score_out_of_bag(table, totals, votes)
        return Forest(schema, *joined(trees), falls, self.title, out_of_bag)

    def _policy(self, table: Table) -> Policy:
        features, classifies = len(table.schema.features), bool(table.schema.classes)
        return Policy(
            parameters.CRITERIA[self.criterion] if classifies else GINI,
            parameters.SPLITS[self.splits],
            self.min_leaf,
            max_depth=depth_limit(self.max_depth),
            tried=self.max_features or math.ceil(features**0.5 if classifies else features / 2),
            random_cuts=self.random_cuts,
            route_missing=True,
        )

    def _sample(self, table: Table, rng: np.random.Generator) -> Floats:
        """(rows,) the weights that one tree sees."""
        if not self.bootstrap:
            return table.weights
        return table.weights * bootstrap_counts(table, 1.0, rng)


def _auto_entries(order: int) -> tuple[AutoEntry, ...]:
    """Each fold gets a forest. On a large table, leaves of one row would make them huge."""
    entry = partial(AutoEntry, order=order, share=2, effort="trees")
    return entry({"trees": 30}, max_rows=5000), entry({"trees": 30, "min_leaf": 8}, min_rows=5001)


class RandomForest(Forests):
    """The mean of many unpruned trees, each on a sample of the rows and of the features.

    Breiman, "Random Forests" (2001).

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(RandomForest(trees=10)).fit(*load_iris(return_X_y=True))
    >>> model.predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["random_forest"] = "random_forest"

    title = "Random forest"
    random_cuts = False
    auto_entries = _auto_entries(order=45)


class ExtraTrees(Forests):
    """A forest whose splits are drawn at random, the best of a few being kept.

    Geurts, Ernst and Wehenkel, "Extremely Randomized Trees" (2006).

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(ExtraTrees(trees=10)).fit(*load_iris(return_X_y=True))
    >>> model.predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["extra_trees"] = "extra_trees"
    bootstrap: bool = Field(default=False, description=_BOOTSTRAP)

    title = "Extra trees"
    random_cuts = True
    auto_entries = _auto_entries(order=55)
