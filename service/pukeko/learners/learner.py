"""What every learner is: parameters, and a way from a table to a model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from pukeko.features.derived.fit import Style
from pukeko.learners.spaces import AutoEntry, Space
from pukeko.models import Model
from pukeko.table import Table, Task

# A tree of a forest or a booster is quickly grown, so this many count as one model in `fits`.
TREES_PER_FIT = 10


def _drop_example(schema: dict[str, Any]) -> None:
    """A docstring's Python example is of no use to a caller of the API."""
    if "description" in schema:
        schema["description"] = schema["description"].partition(">>>")[0].rstrip()


class Learner(BaseModel, ABC):
    """An algorithm with its parameters, which are its fields. `fit` returns a separate model.

    A subclass names itself with `algorithm: Literal["name"] = "name"`, and gives every field a
    default, a range and a description: validation, OpenAPI and the docs all read them. The first
    paragraph of its docstring is its summary.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        json_schema_extra=_drop_example,
    )

    algorithm: str

    family: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]] = ("classification",)
    # What regression takes in place of any defaults that can only classify.
    regression_defaults: ClassVar[Mapping[str, object]] = {}
    # Ensembles hand a learner that cannot weigh rows a sample drawn by weight instead.
    takes_weights: ClassVar[bool] = True
    # What `tuned` searches by default. With None, it varies every parameter round its default.
    search_space: ClassVar[Space | None] = None
    # The settings of it that `auto` tries.
    auto_entries: ClassVar[tuple[AutoEntry, ...]] = ()
    # Parameters that reach kernels which its defaults do not, for `pukeko compile`.
    kernel_settings: ClassVar[tuple[Mapping[str, object], ...]] = ()

    @abstractmethod
    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        """Learn a model with the table's schema.

        It leaves the table alone, honours its weights, and draws chance from `rng` only.
        A fold may hold a single row, or a single class.
        """

    def check(self, table: Table) -> None:
        """Raise `InvalidInput` if it is plain, at little cost, that `fit` cannot take the table."""
        from pukeko.learners.fitting import check_learner

        for inner in self.inner_learners():
            check_learner(inner, table)

    def feature_style(self) -> Style | None:
        """Which features `fit` gets in place of text and many categories, and beside dates.

        With None it gets the user's own columns, text included, to pass on to `fit_model`.
        """
        return "readable" if getattr(self, "family", "") in ("trees", "rules") else "selected"

    def reads_by_column(self) -> bool:
        """Whether `fit` reads `table.x` a column at a time, so that it need not be in memory."""
        return False

    def inner_learners(self) -> Iterator["Learner"]:
        """The learners among the parameters, such as a `base` or `members`."""
        for _, value in self:
            for part in value if isinstance(value, tuple | list) else [value]:
                if isinstance(part, Learner):
                    yield part

    def supported_tasks(self) -> tuple[Task, ...]:
        """The class's tasks, narrowed to those that the inner learners can do too."""
        inner_tasks = [inner.supported_tasks() for inner in self.inner_learners()]
        return tuple(task for task in self.tasks if all(task in own for own in inner_tasks))

    def fits(self) -> int:
        """About how many models one `fit` trains. Nesting multiplies them, so they are capped."""
        return sum(inner.fits() for inner in self.inner_learners()) or 1
