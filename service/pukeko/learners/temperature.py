"""Temperature scaling: turning scores into probabilities without changing which class leads."""

import numpy as np
from scipy.special import softmax

from pukeko.arrays import Floats, Ints

# Of the typical gap between a row's highest and lowest score, in log-odds.
MIN_SCALE, MAX_SCALE = 0.1, 1000.0


def fit_score_scale(scores: Floats, labels: Ints, weights: Floats) -> float:
    """Return the positive factor at which `softmax(factor * scores)` has the least log loss.

    As in Platt (1999), targets stop short of 1, so that separable rows get a finite factor.
    """
    from scipy.optimize import brentq

    rows, classes = scores.shape
    shares = weights / weights.sum()
    gap = max(float(np.median(np.ptp(scores, axis=1))), 1e-12)
    scores = scores / gap
    doubt = classes / (classes - 1) / (rows + 2)
    wanted = (1 - doubt) * scores[np.arange(rows), labels] + doubt * scores.mean(axis=1)

    def slope(log_factor: float) -> float:
        expected = np.vecdot(softmax(np.exp(log_factor) * scores, axis=1), scores)
        return float(shares @ (expected - wanted))

    low, high = np.log([MIN_SCALE, MAX_SCALE])
    if slope(low) >= 0:
        return MIN_SCALE / gap
    if slope(high) <= 0:
        return MAX_SCALE / gap
    return float(np.exp(brentq(slope, low, high, xtol=1e-3)) / gap)
