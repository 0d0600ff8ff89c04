"""Models that add one thing to another model over the same columns."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.metrics.decisions import LARGEST_COST, cheapest
from pukeko.models.model import Json, Model, View
from pukeko.models.text import aligned
from pukeko.stored import FloatMatrix, Nested, require

MAX_CLASSES_IN_TEXT = 20


@dataclass(frozen=True, eq=False)
class Wrapped(Model):
    """Is `inner` in all that a subclass does not change."""

    inner: Nested[Model]

    def predict(self, x: Floats) -> Floats:
        return self.inner.predict(x)

    def choose(self, probabilities: Floats) -> Ints:
        return self.inner.choose(probabilities)

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        return self.inner.reasons_for(row, label, shows_rows)

    def structure(self, view: View) -> Json:
        return {"form": self.form, "model": self.inner.structure(view)}

    def text(self, view: View) -> str:
        return self.inner.text(view)

    def dot(self, view: View) -> str:
        return self.inner.dot(view)

    def size(self) -> dict[str, int]:
        return self.inner.size()

    def importance(self) -> Floats:
        return self.inner.importance()

    def check(self) -> None:
        require(self.inner.schema == self.schema, "the inner model takes the same columns")


@dataclass(frozen=True, eq=False)
class LeastCost(Wrapped):
    """Keeps the probabilities, and answers the class of least expected cost.

    costs: (actual, predicted).
    """

    form = "least_cost"

    costs: FloatMatrix

    def choose(self, probabilities: Floats) -> Ints:
        return cheapest(probabilities, self.costs)

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        classes, probabilities = self.schema.classes, self.predict(row[np.newaxis])
        expected, likeliest = (probabilities @ self.costs)[0], int(probabilities.argmax())
        cost = (
            "the least expected cost," if label == self._own_label(row) else "an expected cost of"
        )
        text = f"Answering {classes[label]} has {cost} {expected[label]:.4g}"
        if likeliest != label:
            text += f", against {expected[likeliest]:.4g} for the likelier {classes[likeliest]}"
        inner = super().reasons_for(row, label, shows_rows)
        return inner | {
            "text": f"{text}. Before costs: {inner['text']}",
            "expected_costs": dict(zip(classes, expected.tolist(), strict=True)),
        }

    def structure(self, view: View) -> Json:
        classes = self.schema.classes
        costs = {
            actual: dict(zip(classes, line, strict=True))
            for actual, line in zip(classes, self.costs.tolist(), strict=True)
        }
        return super().structure(view) | {"costs": costs}

    def text(self, view: View) -> str:
        classes = self.schema.classes[:MAX_CLASSES_IN_TEXT]
        lines = [
            [actual, *(f"{cost:.4g}" for cost in line[: len(classes)])]
            for actual, line in zip(classes, self.costs, strict=False)
        ]
        table = aligned([["actual \\ predicted", *classes], *lines])
        return f"Answers the class of least expected cost\n\n{table}\n{self.inner.text(view)}"

    def check(self) -> None:
        super().check()
        require(self.costs.shape == (len(self.schema.classes),) * 2, "each pair has a cost")
        require(self.costs.size > 0, "the target has classes")
        require((np.abs(self.costs) <= LARGEST_COST).all(), "costs are finite")
