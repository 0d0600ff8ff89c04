"""Many classes from a two-class learner: one against the rest, and one against one."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Literal, cast

import numpy as np
from pydantic import Field

from pukeko.arrays import Ints
from pukeko.errors import TooLarge
from pukeko.features.derived.fit import Style
from pukeko.features.encoding_fit import present_classes
from pukeko.learners import AnyLearner, Learner
from pukeko.learners.folds import fit_weighted
from pukeko.learners.registry import MAX_FITS
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.models import Model
from pukeko.models.ensembles.output_codes import OutputCodes, Scheme
from pukeko.table import Column, Schema, Table

# The class count that `fits` assumes, since it is called before there is a table.
USUAL_CLASSES = 5
MAX_MEMBERS = 5000
MAX_CLASSES_NAMED = 4


class Decomposition(Learner):
    base: AnyLearner = Field(
        default={"algorithm": "logistic"},
        validate_default=True,
        description="The learner of each two-class problem.",
    )

    family = "wrappers"
    search_space = {}

    def feature_style(self) -> Style:
        return self.base.feature_style() or "selected"

    @abstractmethod
    def members(self, classes: int) -> int:
        """Return the number of two-class problems."""

    @abstractmethod
    def code_matrix(self, classes: list[str], rng: np.random.Generator) -> Ints:
        """Return the (classes, members) code matrix, as in `OutputCodes.codes`."""

    def fits(self) -> int:
        return self.members(USUAL_CLASSES) * self.base.fits()

    def check(self, table: Table) -> None:
        present, labels = present_classes(table)
        members = self.members(len(present))
        if members > MAX_MEMBERS or members * self.base.fits() > MAX_FITS:
            raise TooLarge(
                "too_many_classes",
                f"With {len(present)} classes, {self.algorithm} would train "
                f"{members * self.base.fits():,} models for {members:,} two-class problems; the "
                f"limits are {MAX_FITS:,} and {MAX_MEMBERS:,}. Use ecoc, or a simpler 'base'.",
            )
        if len(present) > 1:
            classes = [table.schema.classes[code] for code in present]
            codes = self.code_matrix(classes, np.random.default_rng(0))
            largest = (np.bincount(labels) @ np.abs(codes)).argmax()
            self.base.check(_binary_table(table, classes, labels, codes[:, largest]))

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        present, labels = present_classes(table)
        if len(present) == 1:
            return ZeroR().fit(table, rng)
        classes = [table.schema.classes[code] for code in present]
        codes = self.code_matrix(classes, rng)
        members = tuple(
            fit_weighted(self.base, _binary_table(table, classes, labels, column), rng)
            for column in codes.T
        )
        return OutputCodes(table.schema, members, cast(Scheme, self.algorithm), present, codes)


class OneVsRest(Decomposition):
    """A model for each class against all others; the surest of those that say yes wins.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(OneVsRest()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["one_vs_rest"] = "one_vs_rest"

    def members(self, classes: int) -> int:
        return classes

    def code_matrix(self, classes: list[str], rng: np.random.Generator) -> Ints:
        return 2 * np.eye(len(classes), dtype=np.int32) - 1


class OneVsOne(Decomposition):
    """A model for each pair of classes, on their rows alone; the class with most wins is chosen.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(OneVsOne()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["one_vs_one"] = "one_vs_one"

    def members(self, classes: int) -> int:
        return classes * (classes - 1) // 2

    def code_matrix(self, classes: list[str], rng: np.random.Generator) -> Ints:
        first, second = np.triu_indices(len(classes), 1)
        identity = np.eye(len(classes), dtype=np.int32)
        return np.ascontiguousarray(identity[:, second] - identity[:, first])


def _binary_table(table: Table, classes: list[str], labels: Ints, column: Ints) -> Table:
    """Return the two-class table for one column of the code matrix."""
    first, second = (_side(compress(classes, column == sign)) for sign in (-1, 1))
    if np.count_nonzero(column > 0) == 1 < np.count_nonzero(column < 0) or first == second:
        first = f"not {second}"
    schema = Schema(
        table.schema.features, Column(table.schema.target.name, "nominal", (first, second))
    )
    sides = column[labels]
    # Derived from `table` in this way, the subproblems share its sorted columns.
    rows = table.reweighted(table.weights * (sides != 0))
    return replace(rows, schema=schema, y=(sides[sides != 0] > 0).astype(np.float64))


def _side(classes: Iterable[str]) -> str:
    names = list(classes)
    if len(names) > MAX_CLASSES_NAMED:
        names[MAX_CLASSES_NAMED - 1 :] = [f"{len(names) - MAX_CLASSES_NAMED + 1} more"]
    return " or ".join(names)
