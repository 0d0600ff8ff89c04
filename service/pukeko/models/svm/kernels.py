"""The similarity functions of a support vector machine."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.stored import Stored, require

KernelName = Literal["linear", "polynomial", "rbf", "spline", "sigmoid", "multiquadric"]
HIGHEST_DEGREE = 10
STRIP_ROWS, STRIP_CELLS = 64, 2**14


@dataclass(frozen=True)
class SvmKernel(Stored):
    """A kernel k(x, z). A `normalized` spline is divided by sqrt(k(x, x) k(z, z))."""

    form = "svm_kernel"

    name: KernelName
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0
    normalized: bool = False

    def gram(self, x: Floats, z: Floats, z_norms: Floats | None = None) -> Floats:
        """Return the (x rows, z rows) kernel matrix. `z_norms` is a cached `squared_norms(z)`.

        The multiquadric comes negated, since only then is the machine's problem convex.
        """
        if self.name == "spline":
            return self._spline(x, z)
        values = x @ z.T
        if self._is_radial:
            values *= -2
            values += squared_norms(x)[:, np.newaxis]
            values += squared_norms(z) if z_norms is None else z_norms
            np.maximum(values, 0, out=values)
        return self._shaped(values)

    def matrix(self, x: Floats) -> Floats:
        """Return `gram(x, x)`, computed in strips small enough to stay in the CPU cache."""
        values, norms = np.empty((len(x), len(x))), squared_norms(x)
        for start in range(0, len(x), STRIP_ROWS):
            strip = slice(start, start + STRIP_ROWS)
            values[strip, start:] = own = self.gram(x[strip], x[start:], norms[start:])
            values[start:, strip] = own.T
        return values

    def without_each_feature(self, row: Floats, usual: Floats, z: Floats, starts: Ints) -> Floats:
        """Return the (features, z rows) kernel matrix of copies of a row, in linear time.

        In copy i, feature i has its `usual` values. starts: (features + 1,) their first columns.
        """
        join = np.multiply if self.name == "spline" else np.add

        def by_feature(x: Floats, strip: Floats) -> Floats:
            terms = self._terms(x, strip)
            return terms if len(x) < len(starts) else join.reduceat(terms, starts[:-1], axis=1)

        values = np.empty((len(starts) - 1, len(z)))
        step = max(STRIP_CELLS // len(row), 1)
        for start in range(0, len(z), step):
            strip = z[start : start + step]
            own, joined = by_feature(row, strip), by_feature(usual, strip)
            # Those before it and those after. To take a huge term from the whole would leave noise.
            join(joined[:, 1:], join.accumulate(own[:, :-1], axis=1), out=joined[:, 1:])
            join(
                joined[:, :-1], join.accumulate(own[:, :0:-1], axis=1)[:, ::-1], out=joined[:, :-1]
            )
            values[:, start : start + step] = self._shaped(joined).T
        return values

    def diagonal(self, x: Floats) -> Floats:
        """Return k(x, x) for each row."""
        if self.name == "spline":
            return np.ones(len(x)) if self.normalized else spline_diagonal(x).prod(axis=1)
        return self._shaped(np.zeros(len(x)) if self._is_radial else squared_norms(x))

    @property
    def _is_radial(self) -> bool:
        return self.name in ("rbf", "multiquadric")

    def _terms(self, row: Floats, z: Floats) -> Floats:
        """Return what each cell of z adds to a dot product or a distance, or a spline's factor."""
        if self.name != "spline":
            return np.square(z - row) if self._is_radial else z * row
        row, z = np.clip(row, 0, 1), np.clip(z, 0, 1)
        factors = _spline_factors(row, z)
        if self.normalized:
            factors /= np.sqrt(spline_diagonal(row) * spline_diagonal(z))
        return factors

    def _shaped(self, values: Floats) -> Floats:
        """Dot products, or squared distances, to kernel values; in place, as they may be many."""
        match self.name:
            case "rbf":
                values *= -self.gamma
                np.exp(values, out=values)
            case "multiquadric":
                values += self.coef0**2
                np.negative(np.sqrt(values, out=values), out=values)
            case "polynomial" | "sigmoid":
                values *= self.gamma
                values += self.coef0
                if self.name == "sigmoid":
                    return np.tanh(values, out=values)
                with np.errstate(over="ignore"):
                    values **= self.degree
        return values

    def formula(self) -> str:
        inner = f"{self.gamma:.4g} x·z {'-' if self.coef0 < 0 else '+'} {abs(self.coef0):.4g}"
        return {
            "linear": "x·z",
            "polynomial": f"({inner})^{self.degree}",
            "rbf": f"exp(-{self.gamma:.4g} |x-z|²)",
            "spline": "the product of linear splines" + ", normalised" * self.normalized,
            "sigmoid": f"tanh({inner})",
            "multiquadric": f"-sqrt(|x-z|² + {self.coef0**2:.4g})",
        }[self.name]

    def check(self) -> None:
        require(1 <= self.degree <= HIGHEST_DEGREE, "the degree is in range")
        require(0 < self.gamma < 1e100 and abs(self.coef0) < 1e100, "constants are finite")

    def _spline(self, x: Floats, z: Floats) -> Floats:
        x, z = np.clip(x, 0, 1), np.ascontiguousarray(np.clip(z, 0, 1).T)
        x_gains, z_gains = (
            spline_diagonal(side) ** -0.5 if self.normalized else np.ones_like(side)
            for side in (x, z)
        )
        return _spline_products(x, x_gains, z, z_gains)


def squared_norms(x: Floats) -> Floats:
    norms: Floats = np.vecdot(x, x)
    return norms


def spline_diagonal(x: Floats) -> Floats:
    """Return each cell's factor in the spline kernel's k(x, x)."""
    return 1 + x * x * (1 + x / 3)


@kernel
def _spline_products(x: Floats, x_gains: Floats, z: Floats, z_gains: Floats) -> Floats:
    """x is (rows, width) and z is (width, rows), so that the inner loop runs along memory."""
    values = np.ones((len(x), z.shape[1]))
    for row in range(len(x)):
        for column in range(len(z)):
            a, gain = x[row, column], x_gains[row, column]
            for other in range(z.shape[1]):
                factor = _spline_factor(a, z[column, other])
                values[row, other] *= factor * gain * z_gains[column, other]
    return values


@kernel
def _spline_factors(row: Floats, z: Floats) -> Floats:
    factors = np.empty(z.shape)
    for other in range(len(z)):
        for column in range(len(row)):
            factors[other, column] = _spline_factor(row[column], z[other, column])
    return factors


@borrowing_kernel
def _spline_factor(a: float, b: float) -> float:
    m = min(a, b)
    return 1 + a * b * (1 + m) + m * m * (m * (1 / 3) - (a + b) / 2)
