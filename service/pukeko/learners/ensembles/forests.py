"""Forests of trees grown on random rows and features."""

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
from pukeko.learners.ensembles.random_trees.grower import grow
from pukeko.learners.ensembles.random_trees.ranks import Ranks
from pukeko.learners.ensembles.random_trees.splits import Settings
from pukeko.learners.ensembles.random_trees.unseen import add_votes, answers_for
from pukeko.learners.learner import TREES_PER_FIT
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.trees import parameters
from pukeko.learners.trees.grower import MIN_CELLS_FOR_THREADS
from pukeko.learners.trees.policy import depth_limit
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.leaves import LeafValues
from pukeko.models.trees.nodes import Nodes, joined
from pukeko.table import Table
from pukeko.table.folds import bootstrap_counts, rows_where

# A thread holds about so many bytes for each row, and all of them together stay within the second.
BYTES_FOR_A_ROW, THREADS_MEMORY = 200, 1 << 30
# With more classes, only the leaves hold shares, and only of the classes that they have.
MAX_CLASSES_IN_FULL = 4
# The classes' shares get one vote, or less where that would outweigh what a few trees say.
TREES_FOR_A_PRIOR_VOTE = 100

_BOOTSTRAP = (
    "Grow each tree on rows drawn with replacement, and score the forest on those left out."
)


class _Member(NamedTuple):
    nodes: Nodes
    leaves: LeafValues | None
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
        schema, settings, ranks = table.schema, self._settings(table), Ranks.of(table)
        is_sparse = len(schema.classes) > MAX_CLASSES_IN_FULL

        def grow_member(own_rng: np.random.Generator) -> _Member:
            weights = self._sample(table, own_rng)
            seed = int(own_rng.integers(2**32))
            nodes, leaves, falls = grow(ranks, settings, table.y, weights, seed)
            left_out = rows_where(weights == 0)
            unseen = answers_for(left_out, table.x, ranks, nodes, leaves, schema.outputs)
            if is_sparse:
                return _Member(nodes, leaves, falls, *unseen)
            return _Member(leaves.filled_into(nodes, schema.outputs), None, falls, *unseen)

        trees, leaves, falls = [], [], np.zeros(len(schema.features))
        totals, votes = np.zeros((len(table), schema.outputs)), np.zeros(len(table))
        is_large = table.x.size >= MIN_CELLS_FOR_THREADS
        threads = THREADS_MEMORY // (BYTES_FOR_A_ROW * len(table)) if is_large else 1
        for member in map_on_threads(grow_member, rng.spawn(self.trees), threads):
            trees.append(member.nodes)
            leaves += [member.leaves] if member.leaves else []
            falls += member.falls
            add_votes(member.unseen, member.unseen_outputs, totals, votes)
        out_of_bag = score_out_of_bag(table, totals, votes)
        values = LeafValues.joined(leaves) if is_sparse else None
        prior = self._prior(table) if schema.classes else None
        return Forest(schema, *joined(trees), falls, self.title, out_of_bag, values, prior)

    def _prior(self, table: Table) -> Floats:
        votes = min(self.trees / TREES_FOR_A_PRIOR_VOTE, 1)
        return table.class_weights * float(votes / table.class_weights.sum())

    def _settings(self, table: Table) -> Settings:
        features, classes = len(table.schema.features), len(table.schema.classes)
        return Settings(
            classes=classes,
            by_entropy=bool(classes) and self.criterion == "gain",
            min_leaf=float(self.min_leaf),
            max_depth=depth_limit(self.max_depth),
            tried=self.max_features or math.ceil(features**0.5 if classes else features / 2),
            random_cuts=self.random_cuts,
            one_value=self.splits == "one_value",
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
