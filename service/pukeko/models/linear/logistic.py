"""Class probabilities whose logarithms are weighted sums."""

from dataclasses import dataclass

from pukeko.arrays import Floats
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.stored import FloatMatrix, FloatVector


@dataclass(frozen=True, eq=False)
class LogisticModel(EncodedModel):
    """weights: (width, present classes). biases: (present classes,)."""

    form = "logistic"

    weights: FloatMatrix
    biases: FloatVector

    def scores(self, encoded: Floats) -> Floats:
        return encoded @ self.weights + self.biases

    def size(self) -> dict[str, int]:
        sums = len(self.present) if len(self.present) > 2 else 1
        return {"weights": (self.encoding.width + 1) * sums}

    def check(self) -> None:
        super().check()
        require_weights(self.weights, self.encoding.width, len(self.present))
        require_weights(self.biases, len(self.present))
