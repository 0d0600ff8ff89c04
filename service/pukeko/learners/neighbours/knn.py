from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.features.encoding_fit import Scaling, fit_encoding
from pukeko.learners import Learner
from pukeko.learners.spaces import AutoEntry
from pukeko.models.neighbours.model import Neighbours
from pukeko.models.neighbours.space import Distance, Space
from pukeko.notices import warn
from pukeko.table import Column, Schema, Table

# Where fewer rows lack a value, matching only those would ignore nearly all that is known.
OFTEN_MISSING = 0.05


def fit_space(table: Table, scaling: Scaling = "unit", distance: Distance = "euclidean") -> Space:
    schema, nominal = table.schema, table.schema.levels > 0
    as_numbers = Schema(tuple(Column(column.name) for column in schema.features), schema.target)
    scales = fit_encoding(replace(table, schema=as_numbers), scaling)
    missing = np.average(np.isnan(table.x), axis=0, weights=table.weights)
    return Space(
        distance,
        nominal,
        nominal & (missing >= OFTEN_MISSING),
        np.where(nominal, 0, scales.centres),
        np.where(nominal, 1, scales.gains),
        scales.means,
        scales.deviations,
    )


class Knn(Learner):
    """The vote, or the mean, of the k training rows that are most like a row.

    Aha, Kibler and Albert, "Instance-based learning algorithms", 1991. Different nominal values
    are 1 apart. The search is exact.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Knn(k=3)).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["knn"] = "knn"
    k: int = Field(
        default=5,
        ge=1,
        le=10_000,
        description="How many rows vote. Rows tied at the k-th distance share the places left.",
    )
    distance: Distance = Field(
        default="euclidean",
        description="How the features' gaps add up: as squares, plainly, or only the widest.",
    )
    weighting: Literal["uniform", "distance", "squared_distance"] = Field(
        default="uniform",
        description="Votes are equal, or divided by the distance, or by its square.",
    )
    scaling: Scaling = "unit"

    family = "neighbours"
    tasks = ("classification", "regression")
    search_space = {
        "k": [1, 3, 5, 9, 15, 31],
        "weighting": ["uniform", "distance"],
        "distance": ["euclidean", "manhattan"],
    }
    auto_entries = (
        AutoEntry(
            {"weighting": "distance", "distance": "manhattan"},
            order=92,
            share=0.5,
            growth=2,
            max_rows=5000,
        ),
    )

    def fit(self, table: Table, rng: np.random.Generator) -> Neighbours:
        if self.k >= len(table) and self.weighting == "uniform":
            warn(
                "k_covers_all_rows",
                f"k is {self.k} and there are {len(table)} training rows, so every row gets the "
                "same answer. Use a smaller k.",
            )
        space = fit_space(table, self.scaling, self.distance)
        k = min(self.k, len(table))
        return Neighbours(table.schema, table.x, table.y, table.weights, space, k, self.weighting)
