from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.learners import Learner
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.trees import parameters
from pukeko.learners.trees.impurity import GAIN_RATIO
from pukeko.learners.trees.policy import MULTIWAY, ONE_VALUE, Policy, depth_limit
from pukeko.learners.trees.recipe import Recipe
from pukeko.models.trees import Tree
from pukeko.table import Table


def c45_policy(min_leaf: float = 2.0, binary: bool = False) -> Policy:
    nominal = ONE_VALUE if binary else MULTIWAY
    return Policy(GAIN_RATIO, nominal, float(min_leaf), release_8=True)


class C45(Learner):
    """A decision tree by gain ratio, pruned to what the data supports: C4.5, or Weka's J48.

    Quinlan, "C4.5: Programs for Machine Learning" (1993), with the rules for numeric features of
    release 8, from "Improved Use of Continuous Attributes in C4.5" (1996).

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(C45(min_leaf=5)).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 4, 'nodes': 7, 'depth': 3}
    """

    algorithm: Literal["c45"] = "c45"
    pruning: parameters.Pruning = "confidence"
    confidence: parameters.ConfidenceFactor = 0.25
    min_leaf: parameters.MinLeaf = 2.0
    splits: Literal["multiway", "binary"] = Field(
        default="multiway",
        description="On a nominal feature: a branch for each value, or one value against the rest.",
    )
    subtree_raising: parameters.SubtreeRaising = True
    held_out_folds: parameters.HeldOutFolds = 3
    laplace: parameters.Laplace = False
    max_depth: parameters.MaxDepth = None

    family = "trees"
    search_space = parameters.PRUNING_SPACE
    # It goes first as it loads no library, so a cold worker with little time gets a real model.
    auto_entries = (AutoEntry({}, order=0, share=0.5, is_fast=True, is_readable=True),)

    def fit(self, table: Table, rng: np.random.Generator) -> Tree:
        policy = c45_policy(self.min_leaf, self.splits == "binary")._replace(
            max_depth=depth_limit(self.max_depth)
        )
        recipe = Recipe(
            policy, self.pruning, self.confidence, self.subtree_raising, self.held_out_folds
        )
        title = "C4.5 unpruned tree" if self.pruning == "none" else "C4.5 pruned tree"
        return Tree(table.schema, recipe.build(table, rng), title, self.laplace)
