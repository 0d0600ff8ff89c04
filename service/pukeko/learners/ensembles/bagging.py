from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.learners.ensembles.rounds import Rounds, VotesParameter
from pukeko.learners.folds import fit_weighted
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee, OutOfBag, ballot
from pukeko.table import Table
from pukeko.table.folds import bootstrap_counts, is_out_of_bag_fair, rows_where


class Bagging(Rounds):
    """A vote among models that each learnt from a bootstrap sample of the rows.

    Breiman, "Bagging predictors", 1996. It steadies an unsteady learner, such as a tree. For
    regression, the default base is `cart`.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Bagging(rounds=5)).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["bagging"] = "bagging"
    sample: float = Field(
        default=1.0, gt=0, le=1, description="The size of each sample, as a share of the rows."
    )
    votes: VotesParameter = "soft"
    out_of_bag: bool = Field(
        default=True, description="Score each row by the members that did not draw it."
    )

    tasks = ("classification", "regression")
    regression_defaults: ClassVar = {"base": {"algorithm": "cart"}}
    search_space = {}

    def fit(self, table: Table, rng: np.random.Generator) -> Committee:
        def fit_round(round_rng: np.random.Generator) -> tuple[Model, Ints, Floats]:
            counts = bootstrap_counts(table, self.sample, round_rng)
            member = fit_weighted(self.base, table.reweighted(table.weights * counts), round_rng)
            unseen = rows_where((counts == 0) & self.out_of_bag)
            return member, unseen, ballot(member, table.x[unseen], self.votes)

        members = []
        unseen_totals = np.zeros((len(table), table.schema.outputs))
        unseen_votes = np.zeros(len(table))
        for member, unseen, ballots in self._side_by_side(fit_round, table, rng):
            members.append(member)
            unseen_totals[unseen] += ballots
            unseen_votes[unseen] += 1
        return Committee(
            table.schema,
            tuple(members),
            np.ones(self.rounds),
            self.votes,
            out_of_bag=score_out_of_bag(table, unseen_totals, unseen_votes),
        )


def score_out_of_bag(table: Table, totals: Floats, votes: Floats) -> OutOfBag | None:
    """totals: (rows, outputs) the sum of the `votes` (rows,) of the members that lacked the row."""
    rows = np.flatnonzero(votes)
    if not len(rows) or not is_out_of_bag_fair(table):
        return None
    weights = table.weights[rows]
    if table.schema.classes:
        right = totals[rows].argmax(axis=1) == table.labels[rows]
        return OutOfBag("accuracy", float(np.average(right, weights=weights)), len(rows))
    errors = totals[rows, 0] / votes[rows] - table.y[rows]
    rmse = np.hypot.reduce(errors * np.sqrt(weights / weights.sum()), initial=0)
    return OutOfBag("rmse", float(rmse), len(rows))
