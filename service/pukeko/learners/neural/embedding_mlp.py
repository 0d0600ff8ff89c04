from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from pukeko.errors import TooLarge
from pukeko.features.encoding_fit import encoded_width
from pukeko.learners.bagged import MAX_ROWS_FOR_FOLDS, MIN_ROWS_TO_STOP, Folds, Stepwise
from pukeko.learners.neural.embedding_training import MAX_INPUTS, NetworkTraining, Settings
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.spaces import AutoEntry
from pukeko.models import Model
from pukeko.table import Table
from pukeko.table.folds import RowSplit

STEPS_WITHOUT_STOPPING = 20
MAX_WEIGHTS = 5_000_000


class EmbeddingMlp(Stepwise):
    """A neural network for tables, which sees each number as ramps between its quantiles.

    Gorishniy et al., "On Embeddings for Numerical Features" (2022), with the learnt input scales
    of RealMLP (Holzmüller et al., 2024). It averages one network for each of five folds, and the
    folds' test rows choose when to stop.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(EmbeddingMlp(hidden=(16,))).fit(*load_iris(return_X_y=True))
    >>> model.predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["embedding_mlp"] = "embedding_mlp"
    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=1024)], ...], Field(max_length=4)] = (
        Field(
            default=(128, 64),
            description="The units in each hidden layer. With [], each feature adds a curve of "
            "its own to the answer.",
        )
    )
    bins: int = Field(default=8, ge=0, le=64, description="How many ramps each number makes.")
    learning_rate: float = Field(default=0.006, ge=1e-6, le=0.1, description="The size of a step.")
    dropout: float = Field(
        default=0.15, ge=0, le=0.9, description="The share of hidden units left out at each step."
    )
    decay: float = Field(
        default=1.0, ge=0, le=5, description="How fast weights shrink, against `learning_rate`."
    )
    epochs: int = Field(
        default=200,
        ge=1,
        le=10_000,
        description="The most passes. A pass is about all the rows, from 512 to 8,192 of them.",
    )

    family = "neural"
    tasks = ("classification", "regression")
    search_space = {"hidden": [[], [128, 64]], "decay": [0.1, 1, 3]}
    auto_entries = (
        AutoEntry({}, order=40, share=6, is_fast=True),
        AutoEntry({"bins": 0, "hidden": [128, 128], "decay": 0.3}, order=65, share=3),
        AutoEntry({"hidden": [], "learning_rate": 0.01, "decay": 0.1}, order=80, is_fast=True),
    )

    def check(self, table: Table) -> None:
        sizes = [encoded_width(table, dense=True) + MAX_INPUTS, *self.hidden, table.schema.outputs]
        if (weights := int(np.dot(sizes[:-1], sizes[1:]))) > MAX_WEIGHTS:
            raise TooLarge(
                "too_many_weights",
                f"Each network would have about {weights:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Use smaller layers in 'hidden', or fewer features.",
            )

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        self.check(table)
        if np.ptp(table.y) == 0:
            return ZeroR().fit(table, rng)
        folds = (Folds.cross if len(table) <= MAX_ROWS_FOR_FOLDS else Folds.holdout)(table, rng)
        if folds.splits and len(table) >= MIN_ROWS_TO_STOP:
            return self.bag(folds, rng).model
        short = self.model_copy(update={"epochs": min(self.epochs, STEPS_WITHOUT_STOPPING)})
        return short.on_all_rows(table, rng, None)

    def start(
        self, table: Table, splits: Sequence[RowSplit], rng: np.random.Generator
    ) -> NetworkTraining:
        settings = Settings(
            self.hidden, self.bins, self.learning_rate, self.dropout, self.decay, self.epochs
        )
        return NetworkTraining(table, splits, settings, rng)
