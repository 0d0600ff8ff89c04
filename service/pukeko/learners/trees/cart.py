from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.learners import Learner
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.trees import parameters
from pukeko.learners.trees.impurity import GINI
from pukeko.learners.trees.policy import SUBSETS, Policy, depth_limit
from pukeko.learners.trees.recipe import Recipe
from pukeko.models.trees import Tree
from pukeko.table import Table


class Cart(Learner):
    """A binary tree by Gini impurity or squared error, pruned by cost and complexity.

    Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees" (1984). A nominal
    feature is split into two sets of values, and an ordinal one keeps its order.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Cart(min_leaf=5)).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 3, 'nodes': 5, 'depth': 2}
    """

    algorithm: Literal["cart"] = "cart"
    pruning: Literal["cost_complexity", "reduced_error", "none"] = Field(
        default="cost_complexity",
        description="Prune by a price per leaf, by a held-out third of the rows, or not at all.",
    )
    complexity: parameters.Complexity = None
    folds: parameters.PriceFolds = 5
    standard_errors: parameters.StandardErrors = 0.0
    min_leaf: parameters.MinLeaf = 2.0
    max_depth: parameters.MaxDepth = None

    family = "trees"
    tasks = ("classification", "regression")
    search_space = {"min_leaf": [1, 2, 5, 15], "standard_errors": [0, 1]}
    auto_entries = (AutoEntry({"max_depth": 4}, order=5, is_blended=False, is_readable=True),)

    def fit(self, table: Table, rng: np.random.Generator) -> Tree:
        recipe = Recipe(
            Policy(GINI, SUBSETS, self.min_leaf, max_depth=depth_limit(self.max_depth)),
            self.pruning,
            complexity=self.complexity,
            folds=self.folds,
            standard_errors=self.standard_errors,
        )
        title = "CART unpruned tree" if self.pruning == "none" else "CART pruned tree"
        return Tree(table.schema, recipe.build(table, rng), title)
