from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.features.derived.fit import Style
from pukeko.learners.bagged import MAX_ROWS_FOR_FOLDS, MIN_ROWS_TO_STOP, Folds, Stepwise
from pukeko.learners.boosting.rounds import Boosting, Schedule
from pukeko.learners.boosting.splits import Limits
from pukeko.learners.learner import TREES_PER_FIT
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.trees.policy import depth_limit
from pukeko.models import Model
from pukeko.table import Table
from pukeko.table.folds import RowSplit

MAX_ROUNDS, PLAIN_ROUNDS = 2000, 100
USUAL_RATE = 0.1
# With no `rounds`, the rate follows the rows times the trees in a round.
SIZES, RATES = (20_000, 40_000, 100_000, 1_000_000), (0.06, 0.1, 0.1, 0.25)
# With fewer rows, a held-out tenth is too noisy to stop by and too dear to spare.
MIN_ROWS_FOR_HOLDOUT = 10_000
# Beyond this, five boosters take long and gain little over one.
MAX_CELLS_FOR_FOLDS = 5_000_000
MIN_ROWS_TO_SAMPLE = 100


class GradientBoosting(Stepwise):
    """A sum of small trees, each fitted to what those before it got wrong.

    Friedman, "Greedy Function Approximation" (2001), on binned features. By default it averages
    one booster for each of five folds, and the folds' test rows choose the number of rounds.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(GradientBoosting(rounds=20)).fit(*load_iris(return_X_y=True))
    >>> model.predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["gradient_boosting"] = "gradient_boosting"
    rounds: int | None = Field(
        default=None,
        ge=1,
        le=10_000,
        description="How many trees to add; with over two classes, how many for each class. "
        f"Null lets held-out rows choose, up to {MAX_ROUNDS:,}.",
    )
    learning_rate: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description=f"The part of each tree's correction that is kept. Null is {USUAL_RATE} with "
        f"`rounds`, and otherwise grows with the table from {RATES[0]} to {RATES[-1]}.",
    )
    max_leaves: int | None = Field(
        default=None,
        ge=2,
        le=1024,
        description="The most leaves of a tree. Null is 16 up to 20,000 rows, and grows to 64.",
    )
    max_depth: int | None = Field(
        default=None, ge=1, le=100, description="The most levels of a tree; null for no limit."
    )
    min_leaf: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000,
        description="The fewest rows in a leaf. Null is a fortieth of the rows, from 1 to 10.",
    )
    l2: float = Field(
        default=2.0,
        ge=0,
        le=1e9,
        description="The penalty on the squares of leaves' values. Near 0, a rare class can make "
        "them run away.",
    )
    feature_share: float = Field(
        default=0.5, gt=0, le=1, description="The share of the features that compete at a node."
    )
    row_share: float = Field(
        default=0.8,
        gt=0,
        le=1,
        description="The share of the rows that each round learns from, on a table of "
        f"{MIN_ROWS_TO_SAMPLE} rows or more.",
    )
    random_cuts: bool = Field(
        default=False,
        description="Offer one cut of each number, drawn at random, which makes a smoother model.",
    )
    early_stopping: bool | None = Field(
        default=None,
        description="Stop once held-out rows no longer gain. With `rounds` given, they are a tenth "
        f"of the rows, and null stops only above {MIN_ROWS_FOR_HOLDOUT:,} rows. With neither, "
        f"there are {PLAIN_ROUNDS} rounds.",
    )

    family = "ensembles"
    tasks = ("classification", "regression")
    search_space = {"max_leaves": [4, 16, 48], "feature_share": [0.2, 0.5, 1.0]}
    auto_entries = (
        AutoEntry({}, order=30, share=6, is_fast=True),
        AutoEntry({"max_leaves": 10, "feature_share": 0.4, "random_cuts": True}, order=60, share=3),
        AutoEntry(
            {"max_leaves": 40, "feature_share": 0.9, "min_leaf": 3, "l2": 1}, order=70, share=3
        ),
    )

    def feature_style(self) -> Style:
        return "all"

    def reads_by_column(self) -> bool:
        return True

    def fits(self) -> int:
        return -(-(self.rounds or PLAIN_ROUNDS) // TREES_PER_FIT)

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        stops = self.early_stopping
        if stops is None:
            stops = self.rounds is None or len(table) > MIN_ROWS_FOR_HOLDOUT
        if stops:
            work = table.x.size * max(table.schema.outputs - 1, 1)
            is_small = len(table) <= MAX_ROWS_FOR_FOLDS and work <= MAX_CELLS_FOR_FOLDS
            folds = (Folds.cross if is_small and self.rounds is None else Folds.holdout)(table, rng)
            if folds.splits and len(table) >= MIN_ROWS_TO_STOP:
                return self.bag(folds, rng).model
        plain = self.model_copy(update={"rounds": self.rounds or PLAIN_ROUNDS})
        return plain.on_all_rows(table, rng, None)

    def start(self, table: Table, splits: Sequence[RowSplit], rng: np.random.Generator) -> Boosting:
        rows = len(table)
        leaves = self.max_leaves or int(np.clip(16 * (rows / 20_000) ** 0.4, 16, 64))
        min_leaf = self.min_leaf or min(max(rows // 40, 1), 10)
        limits = Limits(
            max_leaves=min(leaves, max(rows // min_leaf, 2)),
            max_depth=depth_limit(self.max_depth),
            min_leaf=float(min_leaf),
            l2=self.l2,
            feature_share=self.feature_share,
            random_cuts=self.random_cuts,
        )
        trees_a_round = table.schema.outputs if table.schema.outputs > 2 else 1
        # Long steps cost a large table little accuracy, and spare it most of its rounds.
        by_size = np.interp(np.log(rows * trees_a_round), np.log(SIZES), RATES)
        schedule = Schedule(
            rounds=self.rounds or MAX_ROUNDS,
            rate=self.learning_rate or (USUAL_RATE if self.rounds else float(by_size)),
            may_hurry=self.learning_rate is None,
            row_share=self.row_share if rows >= MIN_ROWS_TO_SAMPLE else 1.0,
        )
        return Boosting(table, splits, limits, schedule, rng)
