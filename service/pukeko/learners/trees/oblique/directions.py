"""Finding a few columns, and weights for them, that part two sets of classes.

`z` is (rows, columns), standardised, with 0 for a missing value. `side` is (rows,), 0 or 1.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from pukeko.arrays import Floats

# A column is no use once the others explain all but this share of its variance.
COLLINEAR = 1e-6
NEWTON_STEPS = 25
# In rows. It keeps the weights finite where the sides can be parted without error.
RIDGE = 1e-3


def stepwise(
    z: Floats, side: Floats, weights: Floats, most: int
) -> Iterator[tuple[list[int], Floats]]:
    """Add the column that most improves Fisher's discriminant, up to `most` of them.

    Yields the columns and their weights after each step but the first.
    """
    shares = weights / weights.sum()
    target = shares * (side - shares @ side)
    with_side = target @ z
    # What the chosen columns leave unexplained of each variance, and covariance with `side`.
    variances, left = shares @ (z * z), with_side.copy()
    chosen: list[int] = []
    basis = np.empty((0, z.shape[1]))
    for _ in range(most):
        gains = np.divide(left**2, variances, out=np.zeros(len(left)), where=variances > COLLINEAR)
        if not gains[column := int(gains.argmax())]:
            return
        scale = np.sqrt(variances[column])
        line = ((shares * z[:, column]) @ z - basis[:, column] @ basis) / scale
        left -= line * left[column] / scale
        variances -= line**2
        basis = np.vstack([basis, line])
        chosen = [*chosen, column]
        if len(chosen) > 1:
            root = basis[:, chosen]
            yield chosen, np.linalg.solve(root.T @ root, with_side[chosen])


def logistic_weights(z: Floats, side: Floats, weights: Floats) -> Floats:
    """Return the weights of a logistic regression, which heeds the rows near the boundary."""
    design, signs = np.column_stack([z, np.ones(len(z))]), 2 * side - 1
    ridge = RIDGE * np.eye(design.shape[1])

    def loss(slopes: Floats) -> float:
        misfit = weights @ np.logaddexp(0, -signs * (design @ slopes))
        return float(misfit + RIDGE * slopes @ slopes / 2)

    slopes = np.zeros(design.shape[1])
    current = loss(slopes)
    for _ in range(NEWTON_STEPS):
        p = expit(design @ slopes)
        curvature = design.T @ (design * (weights * p * (1 - p))[:, np.newaxis]) + ridge
        step = np.linalg.lstsq(curvature, (weights * (side - p)) @ design - RIDGE * slopes)[0]
        before, current = current, loss(slopes + step)
        if not current < before:
            break
        slopes += step
        if current > before * 0.999:
            break
    return slopes[:-1]
