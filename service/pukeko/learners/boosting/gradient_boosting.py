from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from pukeko.arrays import Bools, Floats
from pukeko.kernels import thread_budget
from pukeko.learners import Learner
from pukeko.learners.boosting.from_sklearn import Inputs, lift_booster
from pukeko.learners.spaces import AutoEntry
from pukeko.models.trees.booster import Booster
from pukeko.table import Table
from pukeko.table.folds import holdout_rows

# With fewer rows, a held-out tenth is too noisy to stop by and too dear to spare.
MIN_ROWS_TO_STOP_EARLY = 10_000
# `auto` turns off early stopping, which would make the time of a fit impossible to estimate.
_auto_entry = partial(AutoEntry, effort="rounds", overhead=6000)


class GradientBoosting(Learner):
    """A sum of small trees, each fitted to what those before it got wrong.

    Friedman, "Greedy Function Approximation" (2001), trained by scikit-learn on binned features.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(GradientBoosting(rounds=20)).fit(*load_iris(return_X_y=True))
    >>> model.predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["gradient_boosting"] = "gradient_boosting"
    rounds: int = Field(
        default=100,
        ge=1,
        le=10_000,
        description="How many trees to add; with over two classes, how many for each class.",
    )
    learning_rate: float = Field(
        default=0.1, gt=0, le=1, description="The part of each tree's correction that is kept."
    )
    max_leaves: int = Field(default=31, ge=2, le=1024, description="The most leaves of a tree.")
    max_depth: int | None = Field(
        default=None, ge=1, le=100, description="The most levels of a tree; null for no limit."
    )
    min_leaf: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000,
        description="The fewest rows in a leaf. Null is a twentieth of the rows, from 1 to 20.",
    )
    l2: float = Field(
        default=1.0,
        ge=0,
        le=1e9,
        description="The penalty on the squares of leaves' values. Near 0, a rare class can make "
        "them run away.",
    )
    feature_share: float = Field(
        default=1.0, gt=0, le=1, description="The share of the features that compete at a node."
    )
    early_stopping: bool | None = Field(
        default=None,
        description="Hold out a tenth of the rows, and stop after ten rounds that do not help "
        f"them. Null does so above {MIN_ROWS_TO_STOP_EARLY:,} rows.",
    )

    family = "ensembles"
    tasks = ("classification", "regression")
    search_space = {"learning_rate": [0.03, 0.1, 0.3], "max_leaves": [4, 12, 31]}
    auto_entries = (
        _auto_entry(
            {"rounds": 200, "early_stopping": False},
            order=40,
            share=0,
            holdout_share=5,
            min_rows=1000,
        ),
        _auto_entry(
            {"max_leaves": 8, "feature_share": 0.5, "early_stopping": False},
            order=96,
            share=3,
            holdout_share=0,
            min_rows=250,
        ),
    )

    def fit(self, table: Table, rng: np.random.Generator) -> Booster:
        inputs = Inputs.of(table)
        return lift_booster(self.train(table, inputs, rng), inputs, table)

    def train(self, table: Table, inputs: Inputs, rng: np.random.Generator) -> Any:
        """scikit-learn's fitted booster, or None where there is nothing to learn."""
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        if not inputs.features or np.ptp(table.y) == 0:
            return None
        x, y = inputs.transform(table.x), inputs.standardised(table.y)
        # Weights of 1 would only turn off its fast paths.
        weights = None if (table.weights == 1).all() else table.weights
        arguments: dict[str, Floats | None] = {"X": x, "y": y, "sample_weight": weights}
        trained, held = self._held_out(table, x[:, inputs.is_categorical], rng)
        if held.any():
            arguments = {
                name + suffix: array[rows]
                for name, array in arguments.items()
                for suffix, rows in (("", trained), ("_val", held))
                if array is not None
            }
        del x
        classifies = bool(table.schema.classes)
        booster = (HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor)(
            learning_rate=self.learning_rate,
            max_iter=self.rounds,
            max_leaf_nodes=self.max_leaves,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_leaf or min(max(len(table) // 20, 1), 20),
            l2_regularization=self.l2,
            max_features=self.feature_share,
            categorical_features=inputs.is_categorical,
            early_stopping=bool(held.any()),
            random_state=int(rng.integers(2**32)),
        )
        with threadpool_limits(thread_budget.get(), "openmp"):
            return booster.fit(**arguments)

    def _held_out(self, table: Table, categories: Floats, rng: np.random.Generator) -> Bools:
        """(2, rows) which are learnt from, and which judge when to stop.

        scikit-learn's own choice fails on a class of one, and knows no groups or times.
        """
        stops = self.early_stopping
        sides = np.zeros((2, len(table)), dtype=np.bool_)
        if not (len(table) > MIN_ROWS_TO_STOP_EARLY if stops is None else stops):
            return sides
        for side, rows in zip(sides, holdout_rows(table, 0.1, rng), strict=True):
            side[rows] = True
        # Training keeps a row of every class, and a known value of every feature. scikit-learn
        # numbers the categories that it trains on, so a gap would shift the rest.
        order = np.argsort(~sides[0], kind="stable")
        needed = [np.isnan(table.x)[order].argmin(axis=0)]
        for codes in (*categories.T, *([table.y] if table.schema.classes else [])):
            needed.append(np.unique(codes[order], return_index=True)[1])
        sides[:, order[np.concatenate(needed)]] = [[True], [False]]
        return sides
