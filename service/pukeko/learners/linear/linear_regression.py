import math
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.errors import TooLarge, listed
from pukeko.explain.encoded.linear import product_names
from pukeko.features.encoding import BATCH_CELLS, NO_COLUMN, Encoding
from pukeko.features.encoding_fit import (
    encoded_width,
    fit_encoding,
    present_classes,
    standardized_target,
)
from pukeko.learners import Learner
from pukeko.learners.spaces import AutoEntry
from pukeko.models.linear.polynomial import HIGHEST_DEGREE, Polynomial, products
from pukeko.notices import warn
from pukeko.table import Table

MAX_TERMS = 100_000
MAX_TRIANGLE_CELLS = 25_000_000
MAX_WORK = 5e12
# A direction this much weaker than the strongest is rounding error.
RANK_TOLERANCE = 1e-10


class LinearRegression(Learner):
    """Least squares: simple, multiple or polynomial, with coefficients in the data's own units.

    The rows are reduced to a triangle by QR, a batch at a time, and that is solved by SVD. Where
    terms depend on each other it gives the smallest standardised coefficients that fit best.

    >>> from pukeko.estimator import Regressor
    >>> from sklearn.datasets import load_diabetes
    >>> Regressor(LinearRegression(ridge=1)).fit(*load_diabetes(return_X_y=True)).model_.size()
    {'weights': 11}
    """

    algorithm: Literal["linear_regression"] = "linear_regression"
    degree: int = Field(
        default=1, ge=1, le=HIGHEST_DEGREE, description="The highest power of a numeric feature."
    )
    interactions: bool = Field(
        default=True,
        description="Above degree 1, also use products of different numeric features.",
    )
    ridge: float = Field(
        default=0.0,
        ge=0,
        le=1e12,
        description="A penalty on the squared coefficients of the standardised terms.",
    )

    family = "linear"
    tasks = ("regression",)
    search_space = {"ridge": [0, 0.1, 1, 10, 100], "degree": [1, 2]}
    auto_entries = (
        AutoEntry({"ridge": 1}, order=10, is_fast=True, is_readable=True),
        AutoEntry({}, order=48, is_fast=True),
    )

    def check(self, table: Table) -> None:
        numbers = len(table.schema.numeric)
        powers = numbers * self.degree
        if self.interactions:
            powers = math.comb(numbers + self.degree, self.degree) - 1
        terms = encoded_width(table) - numbers + powers
        cells = terms * min(terms, len(table))
        if terms > MAX_TERMS or cells > MAX_TRIANGLE_CELLS or cells * len(table) > MAX_WORK:
            raise TooLarge(
                "too_many_terms",
                f"A regression of degree {self.degree} on these features has {terms:,} terms, too "
                f"many to solve on {len(table):,} rows. Lower 'degree', set 'interactions' to "
                "false, or use fewer features.",
            )

    def fit(self, table: Table, rng: np.random.Generator) -> Polynomial:
        self.check(table)
        encoding = fit_encoding(table)
        terms = self._terms(encoding)
        y, centre, unit = standardized_target(table)
        triangle = _triangle(table, encoding, terms, y)
        # The first column was all ones: its row holds the means, and the rest is centred.
        means, design, target = (
            triangle[0, 1:] / triangle[0, 0],
            triangle[1:, 1:-1],
            triangle[1:, -1],
        )
        deviations = np.linalg.norm(design, axis=0)
        varies = deviations > RANK_TOLERANCE * np.abs(means[:-1])
        gains = varies / np.where(varies, deviations, 1)
        solution, basis = _solve(design * gains, target, self.ridge / table.weights.sum())
        weights = solution * gains
        if len(basis) < len(terms):
            _report_deficiency(product_names(encoding, table.schema.features, terms), basis)
        spread = target @ target
        return Polynomial(
            table.schema,
            encoding,
            present_classes(table)[0],
            terms,
            weights,
            intercept=centre + unit * float(means[-1] - means[:-1] @ weights),
            unit=unit,
            deviations=deviations,
            influence=_influence(encoding, terms, design * weights),
            rank=len(basis) + 1,
            r2=float(1 - np.square(target - design @ weights).sum() / spread) if spread else None,
        )

    def _terms(self, encoding: Encoding) -> Ints:
        """Every column but the commonest value of each nominal feature, then the products."""
        starts = encoding.starts.tolist()
        references = {
            starts[feature] + int(encoding.means[starts[feature] : starts[feature + 1]].argmax())
            for feature in np.flatnonzero(encoding.levels)
        }
        terms: list[tuple[int, ...]] = [(c,) for c in range(encoding.width) if c not in references]
        numbers = [starts[feature] for feature in np.flatnonzero(encoding.levels == 0)]
        for power in range(2, self.degree + 1):
            if self.interactions:
                terms += combinations_with_replacement(numbers, power)
            else:
                terms += [(column,) * power for column in numbers]
        padded = [term + (NO_COLUMN,) * (self.degree - len(term)) for term in terms]
        return np.array(padded, dtype=np.int32).reshape(-1, self.degree)


def _triangle(table: Table, encoding: Encoding, terms: Ints, y: Floats) -> Floats:
    """R of the QR decomposition of [1, terms, y], with rows weighted by their shares."""
    roots = np.sqrt(table.weights / table.weights.sum())[:, np.newaxis]
    triangle = np.empty((0, len(terms) + 2))
    step = max(BATCH_CELLS // (encoding.width + len(terms)), 2 * len(terms), 1)
    for start in range(0, len(table), step):
        rows = slice(start, start + step)
        values = products(encoding.transform(table.x[rows]), terms)
        batch = np.column_stack([np.ones(len(values)), values, y[rows]]) * roots[rows]
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, batch]), mode="r"))
    return triangle


def _solve(design: Floats, target: Floats, ridge: float) -> tuple[Floats, Floats]:
    """The least solution, and (rank, terms) a basis of the directions that the rows pin down."""
    left, strengths, right = np.linalg.svd(design, full_matrices=False)
    rank = np.count_nonzero(strengths > RANK_TOLERANCE * strengths.max(initial=0))
    shrunk = strengths[:rank] / (strengths[:rank] ** 2 + ridge)
    return (target @ left[:, :rank] * shrunk) @ right[:rank], right[:rank]


def _report_deficiency(names: list[str], basis: Floats) -> None:
    loose = np.flatnonzero(np.square(basis).sum(axis=0) < 1 - 1e-8)
    warn(
        "rank_deficient",
        f"The regression is rank-deficient: rank {len(basis) + 1} for {len(names) + 1} "
        f"coefficients. The rows do not settle those of {listed(names[term] for term in loose)}, "
        "which are constant or follow from each other, so the smallest that fit are given. "
        "Leave some out, or add rows.",
    )


def _influence(encoding: Encoding, terms: Ints, contributions: Floats) -> Floats:
    owners = np.where(terms == NO_COLUMN, -1, encoding.origins[terms])
    return np.array(
        [
            np.linalg.norm(contributions[:, (owners == feature).any(axis=1)].sum(axis=1))
            for feature in range(len(encoding.levels))
        ]
    )
