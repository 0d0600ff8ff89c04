from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput
from pukeko.learners import AnyLearner, Learner
from pukeko.learners.folds import fit_weighted
from pukeko.learners.linear.logistic import Logistic
from pukeko.metrics.decisions import LARGEST_COST, Costs, cost_matrix
from pukeko.models import Model
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.table import Table


class CostSensitive(Learner):
    """Makes another learner avoid the errors that cost most.

    Elkan, "The foundations of cost-sensitive learning", 2001. With no costs given, it treats all
    classes as equally important, however rare.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(CostSensitive()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["cost_sensitive"] = "cost_sensitive"
    base: AnyLearner = Field(default=Logistic(), description="The learner that gives the odds.")
    costs: Costs | None = Field(
        default=None,
        description="`{actual: {predicted: cost}}`, with a cost for every error. Default: the "
        "rarer the class, the more a miss costs.",
    )
    method: Literal["expected_cost", "reweight"] = Field(
        default="expected_cost",
        description="`expected_cost` trains as usual and answers the class of least expected "
        "cost. `reweight` trains with each class weighted by the cost of missing it, which changes "
        "the tree or the rules themselves.",
    )

    family = "wrappers"
    search_space = {"method": ["expected_cost", "reweight"]}

    def feature_style(self) -> None:
        return None

    def check(self, table: Table) -> None:
        costs = self.matrix(table.schema.classes, table.class_weights)
        if self.method == "reweight" and self.costs is not None and not excess_costs(costs).any():
            raise InvalidInput(
                "bad_costs",
                "No error costs more than the right answer, so there is nothing to weigh the rows "
                "by. Give some error a higher cost.",
            )
        super().check(table)

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        costs = self.matrix(table.schema.classes, table.class_weights)
        if self.method == "expected_cost":
            return LeastCost(table.schema, fit_weighted(self.base, table, rng), costs)
        return fit_weighted(self.base, weighted_by_costs(table, costs), rng)

    def matrix(self, classes: tuple[str, ...], totals: Floats) -> Floats:
        """Return the (actual, predicted) cost matrix, given each class's total weight."""
        if self.costs is not None:
            return cost_matrix(classes, self.costs)
        misses = np.divide(totals.max(), totals, out=np.ones_like(totals), where=totals > 0)
        costs: Floats = np.minimum(misses, LARGEST_COST)[:, np.newaxis] * (1 - np.eye(len(totals)))
        return costs


def weighted_by_costs(table: Table, costs: Floats) -> Table:
    """Return the table with each class weighted by the cost of missing it."""
    weights = table.weights * excess_costs(costs)[table.labels]
    if not weights.any():
        return table
    # The total stays, since leaf sizes and smoothing are counted in rows.
    return table.reweighted(weights * (table.weights.sum() / weights.sum()))


def excess_costs(costs: Floats) -> Floats:
    """(classes,) how much more the errors on each class cost than the right answer."""
    excess: Floats = np.maximum(costs - np.diag(costs)[:, np.newaxis], 0).sum(axis=1)
    return excess
