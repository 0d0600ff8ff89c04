"""A number predicted by a polynomial in the features, most often of the first degree."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding import NO_COLUMN, Encoding
from pukeko.kernels import kernel
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.models.equations import Equations, term_names
from pukeko.models.model import Json, View
from pukeko.models.text import as_lines
from pukeko.stored import FloatVector, IntMatrix, require
from pukeko.table import Column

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

    def structure(self, view: View) -> Json:
        equations = self._equations().to_json()
        return {
            "form": self.form,
            "degree": self.terms.shape[1],
            "intercept": equations[0]["intercept"],
            "coefficients": {term["term"]: term["coefficient"] for term in equations[0]["terms"]},
            "equations": equations,
            "reference": self._references(),
            "rank": self.rank,
            "rank_deficient": self.rank <= len(self.terms),
            "r2": self.r2,
        }

    def text(self, view: View) -> str:
        notes = [f"{condition} is the reference: it adds 0." for condition in self._references()]
        if self.r2 is not None:
            notes.append(f"R² on the training rows: {self.r2:.4f}")
        if self.rank <= len(self.terms):
            notes.append(
                f"Rank-deficient: rank {self.rank} for {len(self.terms) + 1} coefficients, "
                "so others fit as well."
            )
        return self._equations().text() + as_lines("", *notes)

    def dot(self, view: View) -> str:
        return self._equations().dot()

    def size(self) -> dict[str, int]:
        return {"weights": len(self.terms) + 1}

    def importance(self) -> Floats:
        return self.influence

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

    def _references(self) -> list[str]:
        """The values that have no term: the others of their feature are measured from them."""
        names = term_names(self.encoding, self.schema.features)
        return [names[column] for column in np.setdiff1d(np.arange(len(names)), self.terms)]

    def _equations(self) -> Equations:
        factors, offsets = (numbers.tolist() for numbers in self.encoding.own_units())
        terms = [_columns(term) for term in self.terms]
        totals: defaultdict[tuple[int, ...], float] = defaultdict(float)
        for term, weight in zip(terms, self.weights.tolist(), strict=True):
            for columns, share in _multiplied_out(term, factors, offsets).items():
                totals[columns] += self.unit * weight * share
        return Equations(
            self.labels,
            product_names(self.encoding, self.schema.features, self.terms),
            np.array([self.intercept + totals[()]]),
            np.array([totals[term] for term in terms]).reshape(-1, 1),
            (self.unit * self.weights * self.deviations).reshape(-1, 1),
        )


def in_target_units(standardized: Floats, centre: float, unit: float) -> Floats:
    """Kept well inside the range of a float, so that differences of answers are finite too."""
    limit = 1e307 / max(abs(unit), 1)
    return centre + unit * np.minimum(np.maximum(standardized, -limit), limit)


def product_names(encoding: Encoding, features: tuple[Column, ...], terms: Ints) -> list[str]:
    """Such as "age", "age^2" and "age * income"."""
    names = term_names(encoding, features)
    return [
        " * ".join(
            names[column] + f"^{power}" * (power > 1)
            for column, power in Counter(_columns(term)).items()
        )
        for term in terms
    ]


def _columns(term: Ints) -> tuple[int, ...]:
    return tuple(sorted(term[term != NO_COLUMN].tolist()))


def _multiplied_out(
    term: tuple[int, ...], factors: list[float], offsets: list[float]
) -> dict[tuple[int, ...], float]:
    """The product of `factor * x + offset` over a term's columns, as a sum of products of x."""
    expansion: dict[tuple[int, ...], float] = {(): 1.0}
    for column in term:
        longer: defaultdict[tuple[int, ...], float] = defaultdict(float)
        for columns, share in expansion.items():
            longer[(*columns, column)] += share * factors[column]
            longer[columns] += share * offsets[column]
        expansion = longer
    return expansion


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
