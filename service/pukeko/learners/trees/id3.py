from typing import Literal

import numpy as np

from pukeko.learners import Learner
from pukeko.learners.trees import parameters
from pukeko.learners.trees.grower import grow
from pukeko.learners.trees.impurity import GAIN
from pukeko.learners.trees.policy import MULTIWAY, Policy, depth_limit
from pukeko.models.trees import Tree
from pukeko.table import Table


class Id3(Learner):
    """An unpruned tree by information gain, with a branch for each value.

    Quinlan, "Induction of Decision Trees" (1986). A numeric feature is cut in two.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Id3(max_depth=2)).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 3, 'nodes': 5, 'depth': 2}
    """

    algorithm: Literal["id3"] = "id3"
    min_leaf: parameters.MinLeaf = 1.0
    max_depth: parameters.MaxDepth = None

    family = "trees"
    search_space = {"min_leaf": [1, 2, 5, 15], "max_depth": [None, 3, 6]}

    def fit(self, table: Table, rng: np.random.Generator) -> Tree:
        policy = Policy(GAIN, MULTIWAY, self.min_leaf, max_depth=depth_limit(self.max_depth))
        return Tree(table.schema, grow(table, policy), "ID3 tree")
