"""A model behind the preprocessing that was fitted with it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.models.model import Json, Model, View
from pukeko.models.stored import Nested, Stored, require
from pukeko.table import Column, Schema, Table


class Step(Stored, ABC):
    """Fitted preprocessing: a map from rows of some features to rows of others."""

    @abstractmethod
    def output_features(self, features: tuple[Column, ...]) -> tuple[Column, ...]:
        """The columns that come out, named for a reader. Uses `require` on what goes in."""

    @abstractmethod
    def sources(self, features: tuple[Column, ...]) -> Ints:
        """(output features,) the input feature from which each comes."""

    @abstractmethod
    def transform(self, x: Floats) -> Floats:
        """(rows, input features) to (rows, output features)."""

    def sql(self, features: tuple[Column, ...], inner: str) -> str | None:
        """`inner`, an expression over the output columns, as one over `features`, if it can be."""
        return None

    def apply(self, table: Table) -> Table:
        schema = Schema(self.output_features(table.schema.features), table.schema.target)
        return table.with_features(schema, self.transform(table.x))


@dataclass(frozen=True, eq=False)
class Pipeline(Model):
    """`inner` was fitted on `step.apply(table)`. For several steps, nest pipelines."""

    form = "pipeline"

    step: Nested[Step]
    inner: Nested[Model]

    def predict(self, x: Floats) -> Floats:
        return self.inner.predict(self.step.transform(x))

    def choose(self, probabilities: Floats) -> Ints:
        return self.inner.choose(probabilities)

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        return self.inner.reasons_for(self.step.transform(row[np.newaxis])[0], label, shows_rows)

    def structure(self, view: View) -> Json:
        return self.inner.structure(view)

    def text(self, view: View) -> str:
        return self.inner.text(view)

    def dot(self, view: View) -> str:
        return self.inner.dot(view)

    def sql(self) -> str:
        return self.step.sql(self.schema.features, self.inner.sql()) or super().sql()

    def size(self) -> dict[str, int]:
        return self.inner.size()

    def importance(self) -> Floats:
        features = self.schema.features
        totals = np.bincount(self.step.sources(features), self.inner.importance(), len(features))
        return totals.astype(np.float64)

    def check(self) -> None:
        produced = Schema(self.step.output_features(self.schema.features), self.schema.target)
        require(self.inner.schema == produced, "the inner model takes what the step gives")
