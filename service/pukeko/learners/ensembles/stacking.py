from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from pukeko.learners import AnyLearner, Learner
from pukeko.learners.ensembles.voting import DEFAULT_MEMBERS, REGRESSION_MEMBERS, Members
from pukeko.learners.fitting import check_learner
from pukeko.learners.folds import fit_weighted, out_of_fold
from pukeko.learners.linear.linear_regression import LinearRegression
from pukeko.learners.linear.logistic import Logistic
from pukeko.models import Model
from pukeko.models.ensembles.stack import Stack, stacked_outputs, stacked_schema
from pukeko.table import Table
from pukeko.table.folds import fold_rows


class Stacking(Learner):
    """Different learners, and a last one that learns how far to trust each.

    Wolpert, "Stacked generalization", 1992. The combiner learns from answers for rows that the
    members had not seen, so that a member gains nothing by remembering its rows.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Stacking(folds=3)).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["stacking"] = "stacking"
    members: Members = DEFAULT_MEMBERS
    combiner: AnyLearner | None = Field(
        default=None,
        description="The learner that sees the members' answers. Default: `logistic`, or "
        "`linear_regression` for a number.",
    )
    folds: int = Field(
        default=5, ge=2, le=100, description="The folds that give the combiner its rows."
    )

    family = "ensembles"
    tasks = ("classification", "regression")
    regression_defaults: ClassVar = {"members": REGRESSION_MEMBERS}
    search_space = {}

    def feature_style(self) -> None:
        return None

    def fit(self, table: Table, rng: np.random.Generator) -> Stack:
        members = self._fit_members(table, rng)
        rows, outputs = out_of_fold(
            table,
            fold_rows(table, self.folds, rng),
            lambda training, x: stacked_outputs(self._fit_members(training, rng), x),
        )
        if len(table) == 1:
            rows, outputs = np.zeros(1, np.int32), stacked_outputs(members, table.x)
        schema = stacked_schema(table.schema, len(members))
        combiner = self.combiner or (Logistic() if schema.classes else LinearRegression())
        stacked = table.without_features().sample(rows).with_features(schema, outputs)
        return Stack(table.schema, members, fit_weighted(combiner, stacked, rng))

    def check(self, table: Table) -> None:
        """The combiner never sees this table's columns."""
        for member in self.members:
            check_learner(member, table)

    def fits(self) -> int:
        members = sum(member.fits() for member in self.members)
        return (self.folds + 1) * members + (self.combiner.fits() if self.combiner else 1)

    def _fit_members(self, table: Table, rng: np.random.Generator) -> tuple[Model, ...]:
        return tuple(fit_weighted(member, table, rng) for member in self.members)
