"""The model that gives every row the same answer."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats
from pukeko.models import Form
from pukeko.stored import FloatVector, require


@dataclass(frozen=True, eq=False)
class Constant(Form):
    """output: (schema.outputs,) the class probabilities, or the number."""

    form = "constant"

    output: FloatVector

    def predict(self, x: Floats) -> Floats:
        return np.tile(self.output, (len(x), 1))

    def size(self) -> dict[str, int]:
        return {"rules": 1}

    def check(self) -> None:
        require(len(self.output) == self.schema.outputs, "there is one output per class")
        require(np.isfinite(self.output).all(), "outputs are finite")
