from typing import Literal

import numpy as np

from pukeko.learners import Learner
from pukeko.models.constant import Constant
from pukeko.table import Table


class ZeroR(Learner):
    """Answers the commonest class, or the mean: the baseline that any model must beat."""

    algorithm: Literal["zero_r"] = "zero_r"

    family = "rules"
    tasks = ("classification", "regression")
    search_space = {}

    def fit(self, table: Table, rng: np.random.Generator) -> Constant:
        if table.schema.task == "regression":
            return Constant(table.schema, np.array([np.average(table.y, weights=table.weights)]))
        return Constant(table.schema, table.class_weights / table.class_weights.sum())
