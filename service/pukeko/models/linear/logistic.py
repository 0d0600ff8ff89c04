"""Class probabilities whose logarithms are weighted sums."""

from dataclasses import dataclass

from pukeko.arrays import Floats
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.models.equations import Equations, linear_equations
from pukeko.models.model import Json, View
from pukeko.models.text import as_lines
from pukeko.stored import FloatMatrix, FloatVector


@dataclass(frozen=True, eq=False)
class LogisticModel(EncodedModel):
    """weights: (width, present classes). biases: (present classes,)."""

    form = "logistic"

    weights: FloatMatrix
    biases: FloatVector

    def scores(self, encoded: Floats) -> Floats:
        return encoded @ self.weights + self.biases

    def structure(self, view: View) -> Json:
        return {"form": self.form, "classes": self.labels, "equations": self._equations().to_json()}

    def text(self, view: View) -> str:
        note = "\nEach probability is in proportion to exp(score).\n" * (len(self.present) > 2)
        heading = as_lines(f"Logistic regression of {self.schema.target.name}", "")
        return heading + self._equations().text() + note

    def dot(self, view: View) -> str:
        return self._equations().dot()

    def size(self) -> dict[str, int]:
        sums = len(self.present) if len(self.present) > 2 else 1
        return {"weights": (self.encoding.width + 1) * sums}

    def importance(self) -> Floats:
        return self.encoding.spread(self.weights - self.weights.mean(axis=1, keepdims=True))

    def check(self) -> None:
        super().check()
        require_weights(self.weights, self.encoding.width, len(self.present))
        require_weights(self.biases, len(self.present))

    def _equations(self) -> Equations:
        titles = [f"score of {label}" for label in self.labels]
        weights, biases = self.weights, self.biases
        if len(titles) == 2:
            titles = [f"log-odds of {self.labels[1]} against {self.labels[0]}"]
            weights, biases = weights[:, 1:] - weights[:, :1], biases[1:] - biases[:1]
        return linear_equations(titles, self.encoding, self.schema.features, weights, biases)
