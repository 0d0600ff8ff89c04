"""A model behind the preprocessing that was fitted with it."""

from dataclasses import dataclass

from pukeko.arrays import Floats
from pukeko.features.step import Step
from pukeko.models.wrappers.wrapped import Wrapped
from pukeko.stored import Nested, require
from pukeko.table import Schema


@dataclass(frozen=True, eq=False)
class Pipeline(Wrapped):
    """`inner` was fitted on `step.apply(table)`. For several steps, nest pipelines."""

    form = "pipeline"

    step: Nested[Step]

    def predict(self, x: Floats) -> Floats:
        return self.inner.predict(self.step.transform(x))

    def size(self) -> dict[str, int]:
        return self.inner.size() | self.step.size()

    def check(self) -> None:
        produced = Schema(self.step.output_features(self.schema.features), self.schema.target)
        require(self.inner.schema == produced, "the inner model takes what the step gives")
