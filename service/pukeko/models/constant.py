"""The model that gives every row the same answer."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.model import Json, Model, View
from pukeko.models.sql.values import sql_answer
from pukeko.models.text import as_lines
from pukeko.stored import FloatVector, require


@dataclass(frozen=True, eq=False)
class Constant(Model):
    """output: (schema.outputs,) the class probabilities, or the number."""

    form = "constant"

    output: FloatVector

    def predict(self, x: Floats) -> Floats:
        return np.tile(self.output, (len(x), 1))

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        if label != self.output.argmax():
            name, chance = self.schema.classes[label], self.output[label]
            return {"text": f"The model gives {name} a probability of {chance:.3f} for every row."}
        return {"text": f"The model answers {self._answer()} for every row."}

    def structure(self, view: View) -> Json:
        if not self.schema.classes:
            return {"form": self.form, "value": float(self.output[0])}
        probabilities = dict(zip(self.schema.classes, self.output.tolist(), strict=True))
        return {"form": self.form, "label": self._answer(), "probabilities": probabilities}

    def text(self, view: View) -> str:
        return as_lines(f"Always {self.schema.target.name} = {self._answer()}")

    def size(self) -> dict[str, int]:
        return {"rules": 1}

    def importance(self) -> Floats:
        return np.zeros(len(self.schema.features))

    def sql(self) -> str:
        return sql_answer(self.schema, self.output)

    def check(self) -> None:
        require(len(self.output) == self.schema.outputs, "there is one output per class")
        require(np.isfinite(self.output).all(), "outputs are finite")

    def _answer(self) -> str:
        cell = self.output.argmax() if self.schema.classes else self.output[0]
        return self.schema.target.short_label(float(cell))
