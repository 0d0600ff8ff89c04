from typing import Literal

import numpy as np

from pukeko.learners import Learner
from pukeko.models.constant import Constant
from pukeko.table import Table


class ZeroR(Learner):
    """Answers the commonest class, or the mean: the baseline that any model must beat.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(ZeroR()).fit(*load_iris(return_X_y=True))
    >>> model.predict_proba([[6.5, 3, 5.5, 2]]).round(2)
    array([[0.33, 0.33, 0.33]])
    """

    algorithm: Literal["zero_r"] = "zero_r"

    family = "rules"
    tasks = ("classification", "regression")
    search_space = {}

    def feature_style(self) -> None:
        return None

    def fit(self, table: Table, rng: np.random.Generator) -> Constant:
        if table.schema.task == "regression":
            return Constant(table.schema, np.array([np.average(table.y, weights=table.weights)]))
        return Constant(table.schema, table.class_weights / table.class_weights.sum())
