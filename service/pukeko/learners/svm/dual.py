"""The exact SVM: libsvm solves the dual, and the result becomes a `SupportVectorMachine`."""

import warnings
from typing import Any

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.features.encoding import Encoding
from pukeko.features.encoding_fit import present_classes
from pukeko.learners.svm.calibration import calibrated, even_quotas, sample_by_class
from pukeko.learners.svm.spans import leave_out
from pukeko.models.svm.kernels import SvmKernel
from pukeko.models.svm.machine import SupportVectorMachine
from pukeko.notices import warn
from pukeko.table import Table

LIBSVM_KERNELS = {"linear": "linear", "polynomial": "poly", "rbf": "rbf", "sigmoid": "sigmoid"}
CACHE_MEGABYTES = 400
MAX_ROWS_FOR_OPTIONAL_MATRIX = 11_000  # 1 GB
PILOT_ROWS = 300
MANY_VECTORS = 0.7
CALIBRATION_ROWS = 600
# libsvm caches kernel values in single precision.
LARGEST_KERNEL_VALUE = 1e30


def fit_dual(
    table: Table,
    encoding: Encoding,
    kernel: SvmKernel,
    c: float,
    iterations: int,
    rng: np.random.Generator,
) -> SupportVectorMachine:
    present, labels = present_classes(table)
    encoded = encoding.transform(table.x)
    solver = _solve(encoded, labels, table.weights, kernel, c, iterations)
    support: Ints = solver.support_
    sides = labels[support]
    # libsvm leaves each vector's own class out of its list of rivals.
    alphas = np.zeros((len(support), len(present)))
    alphas[sides[:, np.newaxis] != np.arange(len(present))] = np.abs(solver.dual_coef_.T).ravel()
    # With more than two classes, scikit-learn's f(x) is positive for the earlier one.
    biases = solver.intercept_ * (1 if len(present) == 2 else -1)
    weights = np.empty((0, len(biases)))
    if kernel.name == "linear":
        # (present, present, width) what each class's vectors add against each other one.
        pulls = np.array(
            [alphas[sides == s].T @ encoded[support[sides == s]] for s in range(len(present))]
        )
        lows, highs = np.triu_indices(len(present), 1)
        weights = np.ascontiguousarray((pulls[highs, lows] - pulls[lows, highs]).T)
    machine = SupportVectorMachine(
        table.schema,
        encoding,
        present,
        kernel,
        support_vectors=table.x[support],
        sides=sides,
        alphas=alphas,
        weights=weights,
        biases=biases,
        slopes=np.ones_like(biases),
    )

    quotas = even_quotas(CALIBRATION_ROWS, len(present))
    sample, sample_weights = sample_by_class(labels, table.weights, quotas, rng)
    decisions = machine.decision_function(table.x[sample])
    vector_of_row = np.full(len(table), -1, dtype=np.int32)
    vector_of_row[support] = np.arange(len(support))
    leave_out(decisions, machine, vector_of_row[sample], c * table.weights[support])
    return calibrated(machine, decisions, labels[sample], sample_weights)


def _solve(
    encoded: Floats, labels: Ints, weights: Floats, kernel: SvmKernel, c: float, iterations: int
) -> Any:
    if not np.abs(kernel.diagonal(encoded)).max() < LARGEST_KERNEL_VALUE:
        raise InvalidInput(
            "kernel_overflow",
            f"The kernel {kernel.formula()} gives numbers too large to compute with on these rows. "
            "Lower 'gamma', 'degree' or 'coef0', or set 'scaling' to standard.",
        )
    costs = c * weights
    whole = kernel.name not in LIBSVM_KERNELS or _should_precompute(encoded, labels, costs, kernel)
    solver = _libsvm(encoded, labels, costs, kernel, iterations, whole_matrix=whole)
    if solver.fit_status_:
        warn(
            "not_converged",
            f"The SVM had not settled after {iterations:,} steps. Raise 'iterations' or lower 'c'.",
        )
    return solver


def _should_precompute(encoded: Floats, labels: Ints, costs: Floats, kernel: SvmKernel) -> bool:
    """Return whether to precompute the kernel matrix: matrix products are several times faster.

    libsvm computes only the support vectors' rows, so this pays if a pilot fit finds many of them.
    """
    if len(labels) <= 3 * PILOT_ROWS or len(labels) > MAX_ROWS_FOR_OPTIONAL_MATRIX:
        return len(labels) <= MAX_ROWS_FOR_OPTIONAL_MATRIX
    # Evenly along the sorted labels, from end to end, so that it has two classes at least.
    rows = np.argsort(labels, kind="stable")[np.linspace(0, len(labels) - 1, PILOT_ROWS, dtype=int)]
    pilot = _libsvm(
        encoded[rows], labels[rows], costs[rows], kernel, 10 * PILOT_ROWS, whole_matrix=True
    )
    return len(pilot.support_) > MANY_VECTORS * PILOT_ROWS


def _libsvm(
    encoded: Floats,
    labels: Ints,
    costs: Floats,
    kernel: SvmKernel,
    iterations: int,
    *,
    whole_matrix: bool,
) -> Any:
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    solver = SVC(
        kernel="precomputed" if whole_matrix else LIBSVM_KERNELS[kernel.name],
        gamma=kernel.gamma,
        degree=kernel.degree,
        coef0=kernel.coef0,
        max_iter=iterations,
        cache_size=CACHE_MEGABYTES,
        random_state=0,
    )
    with (
        config_context(assume_finite=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        warnings.filterwarnings("ignore", "The number of unique classes")
        return solver.fit(kernel.matrix(encoded) if whole_matrix else encoded, labels, costs)
