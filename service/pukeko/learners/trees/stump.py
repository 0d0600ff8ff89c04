from typing import Literal

import numpy as np

from pukeko.learners import Learner
from pukeko.learners.trees import parameters
from pukeko.learners.trees.policy import Policy
from pukeko.learners.trees.recipe import Recipe
from pukeko.models.trees import Tree
from pukeko.table import Table


class Stump(Learner):
    """A tree of one test: a baseline, and the usual weak learner for boosting.

    In a two-way split, rows that lack the value go to the side that suits them.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Stump()).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 2, 'nodes': 3, 'depth': 1}
    """

    algorithm: Literal["stump"] = "stump"
    criterion: parameters.Criterion = "gain"
    splits: parameters.Splits = "binary"

    family = "trees"
    tasks = ("classification", "regression")
    search_space = {"splits": ["binary", "multiway"]}

    def fit(self, table: Table, rng: np.random.Generator) -> Tree:
        policy = Policy(
            parameters.CRITERIA[self.criterion],
            parameters.SPLITS[self.splits],
            # Boosting makes some rows very light, and any of them may stand alone.
            min_leaf=max(float(table.weights.min()), 1e-9 * float(table.weights.sum())),
            max_depth=1,
            route_missing=True,
        )
        return Tree(table.schema, Recipe(policy).build(table, rng), "Decision stump")
