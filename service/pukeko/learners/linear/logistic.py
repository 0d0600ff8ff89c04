import warnings
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.errors import TooLarge
from pukeko.features.encoding_fit import (
    encoded_width,
    fit_encoding,
    present_classes,
    training_matrix,
)
from pukeko.learners import Learner
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.spaces import AutoEntry
from pukeko.models import Model
from pukeko.models.linear.logistic import LogisticModel
from pukeko.notices import warn
from pukeko.table import Table

# The solver keeps about 25 copies of the weights.
MAX_WEIGHTS = 10_000_000


class Logistic(Learner):
    """Logistic regression: each class's log-odds are a weighted sum of the features.

    Multinomial, with a ridge penalty on the weights of the standardised features (le Cessie and
    van Houwelingen, 1992). scikit-learn's L-BFGS finds them.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Logistic(c=10)).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["logistic"] = "logistic"
    c: float = Field(
        default=1.0,
        ge=1e-9,
        le=1e12,
        description="The inverse of the ridge penalty: a larger one follows the rows closer.",
    )
    iterations: int = Field(
        default=500, ge=1, le=100_000, description="The most steps that the solver may take."
    )
    tolerance: float = Field(
        default=1e-4,
        ge=1e-12,
        le=1,
        description="The solver stops once no slope of the mean loss is steeper than this.",
    )

    family = "linear"
    search_space = {"c": [0.003, 0.03, 0.1, 0.3, 1, 3, 30, 1000]}
    auto_entries = (
        AutoEntry({"c": 0.1}, order=20, overhead=300, is_fast=True),
        AutoEntry({"c": 3}, order=48, overhead=300, is_fast=True, is_readable=True),
    )

    def check(self, table: Table) -> None:
        weights = encoded_width(table) * np.count_nonzero(table.class_weights)
        if weights > MAX_WEIGHTS:
            raise TooLarge(
                "too_many_weights",
                f"These features and classes need {weights:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Ignore the columns with the most values, or use naive_bayes.",
            )

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        present, labels = present_classes(table)
        if len(present) == 1:
            return ZeroR().fit(table, rng)
        encoding = fit_encoding(table)
        solver = LogisticRegression(C=self.c, max_iter=self.iterations, tol=self.tolerance)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # Raised where most classes have a single row, which a small fold may well be like.
            warnings.filterwarnings("ignore", "The number of unique classes")
            solver.fit(training_matrix(encoding, table), labels, table.weights)
        if solver.n_iter_.max() >= self.iterations:
            warn(
                "not_converged",
                f"Logistic regression had not settled after {self.iterations} steps. "
                "Raise 'iterations', or lower 'c'.",
            )
        weights, biases = solver.coef_.T, solver.intercept_
        if len(present) == 2:
            weights, biases = weights * [0, 1], biases * [0, 1]
        return LogisticModel(table.schema, encoding, present, np.ascontiguousarray(weights), biases)
