from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pukeko.arrays import Floats
from pukeko.learners import Learner
from pukeko.learners.trees import parameters
from pukeko.learners.trees.c45 import c45_policy
from pukeko.learners.trees.c50.boosting import boost
from pukeko.learners.trees.c50.rules import rules_from
from pukeko.learners.trees.c50.softening import softened
from pukeko.learners.trees.c50.winnowing import winnowed
from pukeko.learners.trees.policy import GROUPED, MULTIWAY, depth_limit
from pukeko.learners.trees.pruning import prune_within_standard_error
from pukeko.learners.trees.recipe import Recipe
from pukeko.learners.wrappers.cost_sensitive import excess_costs, weighted_by_costs
from pukeko.metrics.decisions import Costs, cost_matrix
from pukeko.models import Model
from pukeko.models.trees import Tree
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.table import Table


class C50(Learner):
    """C4.5's successor: smaller trees that group values, or rules that vote, with boosting.

    Quinlan's C5.0, after his "C4.5: Programs for Machine Learning" (1993) and chapter 14 of Kuhn
    and Johnson, "Applied Predictive Modeling" (2013).

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(C50()).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 4, 'nodes': 7, 'depth': 3}
    """

    algorithm: Literal["c50"] = "c50"
    trials: int = Field(
        default=1,
        ge=1,
        le=100,
        description="The most trees or rule sets to boost. Each attends to the rows that the last "
        "got wrong.",
    )
    rules: bool = Field(
        default=False, description="Turn the tree into fewer and shorter rules, which vote."
    )
    subsets: bool = Field(
        default=True, description="Values of a nominal feature that behave alike share a branch."
    )
    winnow: bool = Field(
        default=False, description="First drop the features that do not help on held-out rows."
    )
    soft_thresholds: bool = Field(
        default=False,
        description="A number near a cut goes partly down each branch. Not with `rules`.",
    )
    costs: Costs | None = Field(
        default=None,
        description="`{actual: {predicted: cost}}`, with a cost for every error. Default: all "
        "errors cost the same.",
    )
    global_pruning: bool = Field(
        default=True,
        description="After pruning by confidence, drop the weakest subtrees while the training "
        "errors rise by no more than one standard error.",
    )
    confidence: parameters.ConfidenceFactor = 0.25
    min_leaf: parameters.MinLeaf = 2.0
    max_depth: parameters.MaxDepth = None

    family = "trees"
    search_space = {"winnow": [False, True], **parameters.PRUNING_SPACE}
    kernel_settings = ({"rules": True}, {"soft_thresholds": True})

    @model_validator(mode="after")
    def _rules_are_crisp(self) -> Self:
        if self.rules and self.soft_thresholds:
            raise ValueError(
                "Only a tree has soft thresholds. Leave out 'soft_thresholds' or 'rules'."
            )
        return self

    def fits(self) -> int:
        return self.trials + 2 * self.winnow

    def check(self, table: Table) -> None:
        self.matrix(table.schema.classes)

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        costs = self.matrix(table.schema.classes)
        by_weights = costs is not None and _depend_on_actual_class_alone(costs)
        if costs is not None and by_weights:
            table = weighted_by_costs(table, costs)
        grow = partial(self._grow, rng)
        if self.winnow:
            table = winnowed(table, grow, rng)
        if self.trials == 1:
            model = self._finish(grow(table), table)
        else:
            model = boost(table, grow, self._finish, self.trials)
        return model if costs is None or by_weights else LeastCost(table.schema, model, costs)

    def matrix(self, classes: tuple[str, ...]) -> Floats | None:
        """Return the (actual, predicted) cost matrix, if there are costs."""
        return None if self.costs is None else cost_matrix(classes, self.costs)

    def _finish(self, tree: Tree, table: Table) -> Model:
        if self.rules:
            return rules_from(tree, table, self.confidence)
        return softened(tree, table) if self.soft_thresholds else tree

    def _grow(
        self, rng: np.random.Generator, table: Table, min_leaf: float = 0.0, trust: float = 1.0
    ) -> Tree:
        policy = c45_policy(max(min_leaf, self.min_leaf))._replace(
            nominal=GROUPED if self.subsets else MULTIWAY, max_depth=depth_limit(self.max_depth)
        )
        recipe = Recipe(policy, "confidence", trust * self.confidence, subtree_raising=True)
        nodes = recipe.build(table, rng)
        # Rules are shortened and chosen anyway, and gain from having more to choose from.
        if self.global_pruning and not self.rules:
            nodes = prune_within_standard_error(nodes, table.schema)
        return Tree(table.schema, nodes, "C5.0 tree", laplace=True)


def _depend_on_actual_class_alone(costs: Floats) -> bool:
    """If so, as always with two classes, weighing rows by class gives the least-cost answers."""
    errors = (costs - np.diag(costs)[:, np.newaxis])[~np.eye(len(costs), dtype=np.bool_)]
    by_class = errors.reshape(len(costs), -1)
    return bool(excess_costs(costs).all() and (by_class == by_class[:, :1]).all())
