from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.features.derived.fit import Style
from pukeko.learners import Learner
from pukeko.learners.bayes.estimates import gaussian_densities, kernel_densities, value_tables
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.wrappers.discretized import fit_discretizer
from pukeko.models import Model
from pukeko.models.bayes.naive import NaiveTables
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.table import Table


class NaiveBayes(Learner):
    """Bayes' rule, taking the features to be independent within each class.

    John and Langley, "Estimating continuous distributions in Bayesian classifiers", 1995.
    Missing values are skipped, in training and in prediction.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(NaiveBayes()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["naive_bayes"] = "naive_bayes"
    numeric: Literal["gaussian", "kernel", "discretize"] = Field(
        default="gaussian",
        description="A numeric feature's shape in each class: a normal curve, a kernel density, "
        "or bins cut by entropy.",
    )
    smoothing: float | None = Field(
        default=1.0,
        ge=0,
        le=1e6,
        description="The m-estimate's k: made-up rows that a nominal feature's values share "
        "equally in each class. `null` adds one row for each value.",
    )

    family = "bayes"
    search_space = {"numeric": ["gaussian", "kernel", "discretize"], "smoothing": [0.1, 1, 5]}
    auto_entries = (AutoEntry({"numeric": "kernel"}, order=94, share=0, max_rows=5000),)

    def feature_style(self) -> Style:
        return "independent"

    def reads_by_column(self) -> bool:
        return self.numeric != "discretize"

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        if self.numeric != "discretize":
            return self._fit_tables(table)
        step = fit_discretizer(table)
        return Pipeline(table.schema, self._fit_tables(step.apply(table)), step)

    def _fit_tables(self, table: Table) -> NaiveTables:
        estimate = kernel_densities if self.numeric == "kernel" else gaussian_densities
        priors = table.class_weights / table.class_weights.sum()
        return NaiveTables(
            table.schema, priors, value_tables(table, self.smoothing), estimate(table)
        )
