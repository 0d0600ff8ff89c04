"""A model behind the preprocessing that was fitted with it."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.step import Step
from pukeko.models.model import Json, Model, View
from pukeko.stored import Nested, require
from pukeko.table import Schema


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
