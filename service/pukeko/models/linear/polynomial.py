"""A number predicted by a polynomial in the features, most often of the first degree."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding import NO_COLUMN
from pukeko.kernels import kernel
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.stored import FloatVector, IntMatrix, require

HIGHEST_DEGREE = 10


@dataclass(frozen=True, eq=False)
class Polynomial(EncodedModel):
    """The answer is `intercept + unit * (products(encoded, terms) @ weights)`.

    terms: (terms, degree) the encoded columns that each term multiplies, then `NO_COLUMN`.
    weights, deviations: (terms,); the latter of each term over the training rows.
    influence: (features,) the deviation of the sum of the terms that each takes part in.
    rank: how many of the terms and the intercept the training rows could tell apart.
    """

    form = "linear_regression"

    terms: IntMatrix
    weights: FloatVector
    intercept: float
    unit: float
    deviations: FloatVector
    influence: FloatVector
    rank: int
    r2: float | None

    @property
    def cells_per_row(self) -> int:
        return len(self.terms)

    def scores(self, encoded: Floats) -> Floats:
        sums = products(encoded, self.terms) @ self.weights
        return in_target_units(sums[:, np.newaxis], self.intercept, self.unit)

    def size(self) -> dict[str, int]:
        return {"weights": len(self.terms) + 1}

    def check(self) -> None:
        super().check()
        require(not self.schema.classes, "the target is a number")
        require(1 <= self.terms.shape[1] <= HIGHEST_DEGREE, "the degree is in range")
        in_range = (self.terms >= NO_COLUMN) & (self.terms < self.encoding.width)
        require(in_range.all(), "terms name columns")
        require_weights(self.weights, len(self.terms))
        require(self.deviations.shape == self.weights.shape, "each term has a deviation")
        require_weights(self.influence, len(self.schema.features))
        require((self.influence >= 0).all(), "no influence is negative")
        require(np.isfinite([self.intercept, self.unit, self.r2 or 0]).all(), "numbers are finite")


def in_target_units(standardized: Floats, centre: float, unit: float) -> Floats:
    """Kept well inside the range of a float, so that differences of answers are finite too."""
    limit = 1e307 / max(abs(unit), 1)
    return centre + unit * np.minimum(np.maximum(standardized, -limit), limit)


@kernel
def products(encoded: Floats, terms: Ints) -> Floats:
    """(rows, terms) the value of each term."""
    values = np.ones((len(encoded), len(terms)))
    for row in range(len(encoded)):
        for term in range(len(terms)):
            for place in range(terms.shape[1]):
                if terms[term, place] != NO_COLUMN:
                    values[row, term] *= encoded[row, terms[term, place]]
    return values
