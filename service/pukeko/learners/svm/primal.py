"""A linear SVM for large tables, solved in the primal in time linear in the rows.

The objective is the dual solver's, but for a slight rounding of the hinge's corner, which lets
L-BFGS minimise it (Chapelle, 2007).
"""

from itertools import combinations
from typing import Any

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding import Encoding
from pukeko.features.encoding_fit import present_classes, training_matrix
from pukeko.learners.svm.calibration import calibrated, even_quotas, sample_by_class
from pukeko.models.svm.kernels import SvmKernel
from pukeko.models.svm.machine import SupportVectorMachine
from pukeko.notices import warn
from pukeko.table import Table

# Half the width of the rounded corner. Each solution warm-starts the next.
ROUNDINGS = (0.5, 0.02)
TOLERANCE = 1e-6
MAX_STEPS = 5000
CALIBRATION_ROWS = 5000
# With this many rows for each weight, training rows score much as new ones do.
AMPLE_ROWS_PER_WEIGHT = 100


def fit_primal(
    table: Table, encoding: Encoding, c: float, iterations: int, rng: np.random.Generator
) -> SupportVectorMachine:
    present, labels = present_classes(table)
    matrix, classes = training_matrix(encoding, table), len(present)
    costs, steps = c * table.weights, min(iterations, MAX_STEPS)
    planes = _planes(matrix, labels, costs, classes, steps)

    quotas = np.minimum(even_quotas(CALIBRATION_ROWS, classes), np.bincount(labels) // 5 + 1)
    sample, sample_weights = sample_by_class(labels, table.weights, quotas, rng)
    held_out_planes = planes
    if len(table) < AMPLE_ROWS_PER_WEIGHT * encoding.width * (classes - 1):
        costs[sample] = 0
        held_out_planes = _planes(matrix, labels, costs, classes, steps)
    machine = SupportVectorMachine(
        table.schema,
        encoding,
        present,
        SvmKernel("linear"),
        support_vectors=table.x[:0].copy(),
        sides=labels[:0].copy(),
        alphas=np.empty((0, classes)),
        weights=planes[:-1],
        biases=planes[-1],
        slopes=np.ones(planes.shape[1]),
    )
    decisions = np.ascontiguousarray(matrix[sample] @ held_out_planes[:-1] + held_out_planes[-1])
    return calibrated(machine, decisions, labels[sample], sample_weights)


def _planes(matrix: Any, labels: Ints, costs: Floats, classes: int, steps: int) -> Floats:
    """(width + 1, pairs) the weights of each pair of classes, then its bias."""
    of_class = [np.flatnonzero(labels == side) for side in range(classes)]
    planes = []
    for low, high in combinations(range(classes), 2):
        rows = np.concatenate([of_class[low], of_class[high]]) if classes > 2 else slice(None)
        signs = np.where(labels[rows] == high, 1.0, -1.0)
        planes.append(_plane(matrix[rows] if classes > 2 else matrix, signs, costs[rows], steps))
    return np.column_stack(planes)


def _plane(matrix: Any, signs: Floats, costs: Floats, steps: int) -> Floats:
    from scipy.optimize import minimize

    transposed, signed_costs = matrix.T, signs * costs

    def objective(plane: Floats, rounding: float) -> tuple[float, Floats]:
        weights = plane[:-1]
        shortfall = 1 + rounding - signs * (matrix @ weights + plane[-1])
        slope = np.clip(shortfall / (2 * rounding), 0, 1)
        loss = costs @ (slope * (shortfall - rounding * slope))
        pulls = signed_costs * slope
        return weights @ weights / 2 + loss, np.append(weights - transposed @ pulls, -pulls.sum())

    plane: Floats = np.zeros(matrix.shape[1] + 1)
    options = {"maxiter": steps, "ftol": TOLERANCE, "gtol": 0}
    for rounding in ROUNDINGS:
        found = minimize(objective, plane, rounding, "L-BFGS-B", jac=True, options=options)
        plane = found.x
    if found.nit >= steps:
        warn("not_converged", f"The linear SVM had not settled after {steps:,} steps. Lower 'c'.")
    return plane
