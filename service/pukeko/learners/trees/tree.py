from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from pukeko.errors import InvalidInput, quoted
from pukeko.learners import Learner
from pukeko.learners.trees import parameters
from pukeko.learners.trees.policy import Policy, depth_limit
from pukeko.learners.trees.recipe import Recipe
from pukeko.models.trees import Tree
from pukeko.table import Table, Task

_REGRESSION_PRUNING = ("reduced_error", "cost_complexity", "optimistic", "none")


class CustomTree(Learner):
    """A tree built to order: any criterion, kind of split, stopping rule and pruning.

    It keeps to the textbook definitions, and cuts numeric features midway between two values.
    For regression, the default pruning is `cost_complexity`.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(CustomTree(criterion="gini")).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 7, 'nodes': 13, 'depth': 5}
    """

    algorithm: Literal["tree"] = "tree"
    criterion: parameters.Criterion = "gain_ratio"
    splits: parameters.Splits = "multiway"
    keep_order: bool = Field(
        default=True, description="A two-way split of an ordinal feature keeps its values in order."
    )
    max_depth: parameters.MaxDepth = None
    min_leaf: parameters.MinLeaf = 1.0
    min_split: float = Field(
        default=2.0, ge=0, le=1e9, description="The rows, by weight, that a node needs to be split."
    )
    min_gain: float = Field(
        default=0.0,
        ge=0,
        le=1e30,
        description="The least fall in entropy (bits), Gini impurity, error rate or variance for "
        "which a node is split. For chi-square, the least statistic per row.",
    )
    significance: float = Field(
        default=1.0, gt=0, le=1, description="For chi-square: the greatest p-value of a split."
    )
    pruning: parameters.Pruning = "confidence"
    confidence: parameters.ConfidenceFactor = 0.25
    subtree_raising: parameters.SubtreeRaising = False
    held_out_folds: parameters.HeldOutFolds = 3
    complexity: parameters.Complexity = None
    folds: parameters.PriceFolds = 5
    standard_errors: parameters.StandardErrors = 0.0
    laplace: parameters.Laplace = False

    family = "trees"
    tasks = ("classification", "regression")
    regression_defaults: ClassVar = {"pruning": "cost_complexity"}
    search_space = {"criterion": ["gain_ratio", "gain", "gini"], **parameters.PRUNING_SPACE}

    def supported_tasks(self) -> tuple[Task, ...]:
        return self.tasks if self.pruning in _REGRESSION_PRUNING else ("classification",)

    def check(self, table: Table) -> None:
        if table.schema.task not in self.supported_tasks():
            raise InvalidInput(
                "unsupported_task",
                f"Pruning {quoted(self.pruning)} counts wrong labels, and the target "
                f"{quoted(table.schema.target.name)} is a number. "
                f"Set pruning to one of {', '.join(_REGRESSION_PRUNING)}.",
            )

    def fit(self, table: Table, rng: np.random.Generator) -> Tree:
        self.check(table)
        policy = Policy(
            parameters.CRITERIA[self.criterion],
            parameters.SPLITS[self.splits],
            self.min_leaf,
            self.min_split,
            self.min_gain,
            depth_limit(self.max_depth),
            max_p=self.significance,
            keep_order=self.keep_order,
        )
        recipe = Recipe(
            policy,
            self.pruning,
            self.confidence,
            self.subtree_raising,
            self.held_out_folds,
            self.complexity,
            self.folds,
            self.standard_errors,
        )
        title = "Unpruned tree" if self.pruning == "none" else "Pruned tree"
        laplace = self.laplace and bool(table.schema.classes)
        return Tree(table.schema, recipe.build(table, rng), title, laplace)
