from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats
from pukeko.features.derived.fit import Style
from pukeko.features.discretize import Discretize
from pukeko.features.discretizers import MAX_BINS, Method, check_target, find_cuts, sorted_columns
from pukeko.learners import AnyLearner, Learner
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.table import Schema, Table

Bins = Annotated[
    int,
    Field(ge=2, le=MAX_BINS, description="How many bins `equal_width` and `equal_depth` make."),
]


def fit_discretizer(table: Table, method: Method = "mdl", bins: int = 10) -> Discretize:
    check_target(table.schema, method)
    return step_from_cuts(
        table.schema, [find_cuts(cells, method, bins) for cells in sorted_columns(table)]
    )


def step_from_cuts(schema: Schema, cuts: Sequence[Floats]) -> Discretize:
    """Build a `Discretize` step from one array of cuts per feature in `schema.numeric`."""
    starts = np.cumsum([0, *map(len, cuts)], dtype=np.int32)
    return Discretize(schema.numeric, starts, np.concatenate([np.empty(0), *cuts]))


class Discretized(Learner):
    """Cuts every number into bins, then trains another learner on them.

    The cuts are learnt from the training rows alone, and stay with the model. For regression, the
    defaults are `cart` and `equal_depth`.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Discretized()).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 3, 'nodes': 4, 'depth': 1}
    """

    algorithm: Literal["discretized"] = "discretized"
    base: AnyLearner = Field(
        default={"algorithm": "c45"},
        validate_default=True,
        description="The learner that sees the bins.",
    )
    method: Method = Field(
        default="mdl", description="How to cut. `mdl` and `chi_merge` follow the class."
    )
    bins: Bins = 10

    family = "wrappers"
    tasks = ("classification", "regression")
    regression_defaults: ClassVar = {"base": {"algorithm": "cart"}, "method": "equal_depth"}
    search_space = {"method": ["mdl", "equal_depth"]}
    kernel_settings = ({"method": "chi_merge"},)

    def feature_style(self) -> Style:
        return self.base.feature_style() or "selected"

    def check(self, table: Table) -> None:
        check_target(table.schema, self.method)
        super().check(table)

    def fit(self, table: Table, rng: np.random.Generator) -> Pipeline:
        step = fit_discretizer(table, self.method, self.bins)
        return Pipeline(table.schema, self.base.fit(step.apply(table), rng), step)
