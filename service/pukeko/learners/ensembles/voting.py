from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pukeko.learners import AnyLearner, Learner
from pukeko.learners.bayes.naive_bayes import NaiveBayes
from pukeko.learners.ensembles.rounds import VotesParameter
from pukeko.learners.folds import fit_weighted
from pukeko.learners.linear.linear_regression import LinearRegression
from pukeko.learners.neighbours.knn import Knn
from pukeko.learners.trees.c45 import C45
from pukeko.learners.trees.cart import Cart
from pukeko.models.ensembles.committee import Committee
from pukeko.table import Table

MAX_MEMBERS = 100
# Three that err in different ways.
DEFAULT_MEMBERS = (C45(), NaiveBayes(numeric="kernel"), Knn())
REGRESSION_MEMBERS = (Cart(), LinearRegression(), Knn())

Members = Annotated[
    tuple[AnyLearner, ...],
    Field(
        min_length=1,
        max_length=MAX_MEMBERS,
        description="The learners to fit on the rows. For regression, the default is `cart`, "
        "`linear_regression` and `knn`.",
    ),
]
VoteWeights = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1e9)], ...], Field(max_length=MAX_MEMBERS)
]


class Voting(Learner):
    """A vote among different learners, each fitted on all the rows.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(Voting(votes="hard")).fit(*load_iris(return_X_y=True))
    >>> model.predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["voting"] = "voting"
    members: Members = DEFAULT_MEMBERS
    weights: VoteWeights | None = Field(
        default=None, description="The weight of each member's vote. Default: all equal."
    )
    votes: VotesParameter = "soft"

    family = "ensembles"
    tasks = ("classification", "regression")
    regression_defaults: ClassVar = {"members": REGRESSION_MEMBERS}
    search_space = {"votes": ["soft", "hard"]}

    def feature_style(self) -> None:
        return None

    @model_validator(mode="after")
    def _weights_match_members(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.members):
            raise ValueError(
                f"'weights' has {len(self.weights)} numbers, and needs one for each of the "
                f"{len(self.members)} members."
            )
        if self.weights is not None and not any(self.weights):
            raise ValueError("'weights' are all 0. Give some member a vote.")
        return self

    def fit(self, table: Table, rng: np.random.Generator) -> Committee:
        members = tuple(
            fit_weighted(learner, table, own_rng)
            for learner, own_rng in zip(self.members, rng.spawn(len(self.members)), strict=True)
        )
        weights = np.array(self.weights or [1.0] * len(members))
        return Committee(table.schema, members, weights, self.votes)
