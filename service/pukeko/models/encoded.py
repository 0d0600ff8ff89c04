"""The base of the forms that compute on imputed, scaled and one-hot columns."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding import Encoding
from pukeko.kernels import kernel
from pukeko.models import Form
from pukeko.stored import IntVector, Nested, require

# With encoded numbers bounded too, no sum of products can overflow.
LARGEST_WEIGHT = 1e50


@dataclass(frozen=True, eq=False)
class EncodedModel(Form):
    """present: the codes of the classes that had training rows, rising; empty for regression."""

    encoding: Nested[Encoding]
    present: IntVector

    @abstractmethod
    def scores(self, encoded: Floats) -> Floats:
        """(rows, present) log-probabilities, up to a constant for each row; or (rows, 1) values."""

    def scores_without_each_feature(self, encoded: Floats) -> Floats:
        """(features, scores) of one row, with each feature in turn at its training mean."""
        batches = self.encoding.without_each_feature(encoded, self.cells_per_row)
        return np.concatenate([self.scores(batch) for batch in batches])

    @property
    def cells_per_row(self) -> int:
        """How many numbers `scores` holds for a row on the way, which sets the batch size."""
        return self.schema.outputs

    @property
    def labels(self) -> list[str]:
        """What each score is of: a class, or the target."""
        return [self.schema.classes[code] for code in self.present] or [self.schema.target.name]

    def predict(self, x: Floats) -> Floats:
        scores = self.encoding.in_batches(x, self.scores, self.cells_per_row)
        classes = len(self.schema.classes)
        return probabilities_of(scores, self.present, classes) if classes else scores

    def check(self) -> None:
        self.encoding.require_takes(self.schema.features)
        require_classes(self.present, len(self.schema.classes))


def require_classes(present: Ints, classes: int) -> None:
    require(len(present) >= 2 if classes else not len(present), "two classes or more had rows")
    require(((present >= 0) & (present < classes)).all(), "classes exist")
    require((np.diff(present) > 0).all(), "classes are in order")


def require_weights(weights: Floats, *shape: int) -> None:
    require(weights.shape == shape, f"weights have the shape {shape}")
    require((np.abs(weights) <= LARGEST_WEIGHT).all(), "weights are finite")


@kernel
def probabilities_of(scores: Floats, present: Ints, classes: int) -> Floats:
    """The softmax of each row's scores, with 0 for the classes that are not present."""
    probabilities = np.zeros((len(scores), classes))
    for row in range(len(scores)):
        top, total = -np.inf, 0.0
        for score in scores[row]:
            top = max(top, score)
        for place in range(len(present)):
            probabilities[row, present[place]] = np.exp(scores[row, place] - top)
            total += probabilities[row, present[place]]
        for code in present:
            probabilities[row, code] /= total
    return probabilities
