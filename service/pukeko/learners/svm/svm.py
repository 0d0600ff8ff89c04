from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pukeko.errors import TooLarge
from pukeko.features.encoding import Encoding
from pukeko.features.encoding_fit import Scaling, encoded_width, fit_encoding
from pukeko.learners import Learner
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.svm.calibration import calibrated_by_folds
from pukeko.learners.svm.dual import LIBSVM_KERNELS, fit_dual
from pukeko.learners.svm.primal import fit_primal
from pukeko.models import Model
from pukeko.models.svm.kernels import HIGHEST_DEGREE, KernelName, SvmKernel, spline_diagonal
from pukeko.models.svm.machine import SupportVectorMachine
from pukeko.notices import warn
from pukeko.table import Table

MAX_ROWS_FOR_LINEAR_DUAL = 2000
MAX_ROWS_FOR_MATRIX = 16_000  # 2 GB
MAX_WORK = 2e12
# What a kernel value costs beside its dot product, in columns.
KERNEL_OVERHEAD = 100
MAX_CLASSES = 200
MAX_WEIGHTS = 20_000_000
MAX_RAW_SPLINE = 1e4


class Svm(Learner):
    """A soft-margin support vector machine with six kernels and calibrated probabilities.

    After Cortes and Vapnik (1995), with a machine for each pair of classes.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> model = Classifier(Svm(kernel="linear")).fit(*load_iris(return_X_y=True))
    >>> model.predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["svm"] = "svm"
    kernel: KernelName = Field(default="rbf", description="How alike two rows count.")
    c: float = Field(
        default=4.0,
        ge=1e-9,
        le=1e9,
        description="The cost of a row inside the margin: a larger value follows the rows closer.",
    )
    gamma: float | None = Field(
        default=None,
        ge=1e-12,
        le=1e9,
        description="The factor in the rbf, polynomial and sigmoid kernels. "
        "Default: 1 over the total variance of the scaled features, a nominal one counting 1.",
    )
    degree: int = Field(
        default=3, ge=1, le=HIGHEST_DEGREE, description="The power of the polynomial kernel."
    )
    coef0: float | None = Field(
        default=None,
        ge=-1e6,
        le=1e6,
        description="The constant in the polynomial, multiquadric and sigmoid kernels. "
        "Default: 1, or -1 for the sigmoid.",
    )
    scaling: Scaling = "standard"
    solver: Literal["auto", "dual", "primal"] = Field(
        default="auto",
        description="`dual` finds support vectors. `primal` finds only the weights of a linear "
        "kernel, and scales to millions of rows; `auto` takes it for that kernel above "
        f"{MAX_ROWS_FOR_LINEAR_DUAL:,} rows.",
    )
    iterations: int = Field(
        default=1_000_000,
        ge=1,
        le=100_000_000,
        description="The most steps that the solver may take for a pair of classes.",
    )

    family = "svm"
    search_space = {"c": [0.1, 0.5, 2, 10, 50], "gamma": [None, 0.003, 0.03, 0.3]}
    auto_entries = (
        AutoEntry({}, order=50, share=2, growth=2, overhead=300, max_rows=5000),
        AutoEntry({"c": 30}, order=58, share=2, growth=2, overhead=300, max_rows=5000),
    )
    kernel_settings = ({"kernel": "spline"},)

    @model_validator(mode="after")
    def _primal_is_linear(self) -> Self:
        if self.solver == "primal" and self.kernel != "linear":
            raise ValueError("The primal solver takes only the linear kernel.")
        return self

    def check(self, table: Table) -> None:
        rows, classes = len(table), np.count_nonzero(table.class_weights)
        primal = self._is_primal(table)
        width = encoded_width(table, dense=not primal)
        weights = width * classes * (classes - 1) // 2 if self.kernel == "linear" else 0
        if classes > MAX_CLASSES or weights > MAX_WEIGHTS:
            raise TooLarge(
                "too_many_classes",
                f"An SVM has a machine for each pair of classes, and {classes} classes on "
                f"{width:,} columns make too many. Use one_vs_rest with svm as its base.",
            )
        advice = "Use the linear kernel with the primal solver, fewer rows, or gradient_boosting."
        if self.kernel not in LIBSVM_KERNELS and rows > MAX_ROWS_FOR_MATRIX:
            raise TooLarge(
                "kernel_matrix_too_large",
                f"The {self.kernel} kernel's matrix for {rows:,} rows would take "
                f"{8 * rows**2 / 1e9:,.1f} GB of memory; the limit is {MAX_ROWS_FOR_MATRIX:,} "
                f"rows. {advice}",
            )
        max_rows = int((MAX_WORK / (width + KERNEL_OVERHEAD)) ** 0.5)
        if not primal and rows > max_rows:
            raise TooLarge(
                "kernel_matrix_too_large",
                f"The {self.kernel} kernel compares every pair of rows, and {rows:,} rows would "
                f"take too long; with these features the limit is {max_rows:,}. {advice}",
            )

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        self.check(table)
        if np.count_nonzero(table.class_weights) == 1:
            return ZeroR().fit(table, rng)
        machine = self._machine(table, rng)
        return (
            calibrated_by_folds(machine, table, self._machine, rng)
            if table.has_row_roles
            else machine
        )

    def _machine(self, table: Table, rng: np.random.Generator) -> SupportVectorMachine:
        if self._is_primal(table):
            return fit_primal(
                table, fit_encoding(table, self.scaling), self.c, self.iterations, rng
            )
        # A spline is defined only from 0 up.
        scaling = "unit" if self.kernel == "spline" else self.scaling
        encoding = fit_encoding(table, scaling, dense=True)
        kernel = self._kernel(table, encoding)
        return fit_dual(table, encoding, kernel, self.c, self.iterations, rng)

    def _is_primal(self, table: Table) -> bool:
        if self.solver == "auto":
            return self.kernel == "linear" and len(table) > MAX_ROWS_FOR_LINEAR_DUAL
        return self.solver == "primal"

    def _kernel(self, table: Table, encoding: Encoding) -> SvmKernel:
        variances = encoding.by_feature(np.square(encoding.deviations))
        variance = float(np.where(encoding.levels > 0, variances > 0, variances).sum())
        usual_coef0 = -1.0 if self.kernel == "sigmoid" else 1.0
        return SvmKernel(
            self.kernel,
            gamma=self.gamma or (1 / variance if variance > 1e-50 else 1.0),
            degree=self.degree,
            coef0=usual_coef0 if self.coef0 is None else self.coef0,
            normalized=self.kernel == "spline" and _spline_explodes(table, encoding),
        )


def _spline_explodes(table: Table, encoding: Encoding) -> bool:
    """Whether the product over the features grows past what the solver can work with."""
    _, values = encoding.entries(table.x)
    explodes = np.log(spline_diagonal(values)).sum(axis=1).max() > np.log(MAX_RAW_SPLINE)
    if explodes:
        warn(
            "spline_normalized",
            f"The spline kernel multiplies over all {values.shape[1]} features, which makes it "
            "huge, so it was normalised to k(x, x) = 1. It suits a few numeric features best.",
        )
    return bool(explodes)
