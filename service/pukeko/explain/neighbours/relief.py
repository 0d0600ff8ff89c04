"""Which features keep unlike rows apart: Kononenko's ReliefF, 1994, on a sample of the rows."""

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.models.neighbours.space import Space

MAX_ROWS = 1000
MAX_GAPS = 20_000_000
NEIGHBOURS = 10


def relief(space: Space, x: Floats, y: Floats, is_numeric_target: bool) -> Floats:
    """(features,) how much wider its gap is to near rows with another target than to like ones."""
    features = x.shape[1]
    size = min(len(x), MAX_ROWS, max(int(np.sqrt(MAX_GAPS / features)), 50))
    sample = np.linspace(0, len(x) - 1, size).astype(np.intp)
    points, y = space.points(x[sample]), y[sample]
    points = np.where(np.isnan(points), space.means, points)
    caps = np.where(space.nominal, 1, np.inf)

    distances = np.zeros((size, size))
    for column, cap in zip(points.T, caps, strict=True):
        distances += np.minimum(np.abs(column[:, np.newaxis] - column), cap)
    if is_numeric_target:
        y = np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75], method="lower"), y).astype(np.float64)
    alike = y[:, np.newaxis] == y

    def mean_gaps(allowed: Bools) -> Floats:
        nearest = np.argsort(np.where(allowed, distances, np.inf), kind="stable")[:, :NEIGHBOURS]
        rows, ranks = np.nonzero(np.take_along_axis(allowed, nearest, axis=1))
        gaps = np.minimum(np.abs(points[rows] - points[nearest[rows, ranks]]), caps)
        means: Floats = gaps.sum(axis=0) / max(len(rows), 1)
        return means

    return np.maximum(mean_gaps(~alike) - mean_gaps(alike & ~np.eye(size, dtype=np.bool_)), 0)
