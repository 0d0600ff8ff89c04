from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from pukeko.features.selection import Selection
from pukeko.learners.ensembles.rounds import Rounds, VotesParameter
from pukeko.learners.folds import fit_weighted
from pukeko.models.ensembles.committee import Committee
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.table import Table


class RandomSubspace(Rounds):
    """A vote among models that each learnt from a random choice of the features.

    Ho, "The random subspace method for constructing decision forests", 1998. For regression, the
    default base is `cart`.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(RandomSubspace()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["random_subspace"] = "random_subspace"
    subspace: float = Field(
        default=0.5, gt=0, le=1, description="The share of the features that each member sees."
    )
    votes: VotesParameter = "soft"

    tasks = ("classification", "regression")
    regression_defaults: ClassVar = {"base": {"algorithm": "cart"}}
    search_space = {"subspace": [0.3, 0.5, 0.8]}

    def fit(self, table: Table, rng: np.random.Generator) -> Committee:
        features = len(table.schema.features)
        size = max(int(self.subspace * features + 0.5), 1)

        def fit_round(round_rng: np.random.Generator) -> Pipeline:
            kept = np.sort(round_rng.choice(features, size, replace=False))
            step = Selection(kept.astype(np.int32))
            return Pipeline(
                table.schema, fit_weighted(self.base, step.apply(table), round_rng), step
            )

        members = tuple(self._side_by_side(fit_round, table, rng))
        return Committee(table.schema, members, np.ones(self.rounds), self.votes)
