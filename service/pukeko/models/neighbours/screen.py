"""Fast lower bounds on squared Euclidean distances, for tables too wide for a k-d tree.

|q - t|² is |q|² + |t|² - 2 q·t, so one matrix product in single precision covers a whole batch.
It only rules rows out, and is lowered by its worst rounding error, so the search stays exact.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pukeko.arrays import Floats

Singles = NDArray[np.float32]

MIN_NUMBERS = 16
UNDERFLOW = 1e-30


def build_screen(offsets: Floats) -> Singles:
    """Build the matrix for `floors` from (rows, numeric features) centred values; NaN: missing."""
    rows, numbers = offsets.shape
    screen = np.ones((rows, numbers + 2), dtype=np.float32)
    known = screen[:, :numbers]
    known[:] = offsets
    known[np.isnan(known)] = 0
    screen[:, numbers] = _lowered_squares(known)
    return screen


def floors(screen: Singles, offsets: Floats) -> Singles:
    """Return (queries, rows) lower bounds for centred queries, in which NaN omits a feature."""
    left_out = np.isnan(offsets)
    known = np.where(left_out, 0, offsets).astype(np.float32)
    terms: list[ArrayLike] = [-2 * known, np.ones(len(known)), _lowered_squares(known) - UNDERFLOW]
    least = np.column_stack(terms).astype(np.float32) @ screen.T
    if len(lacking := np.flatnonzero(left_out.any(axis=0))):
        least -= left_out[:, lacking].astype(np.float32) @ np.square(screen[:, lacking]).T
    return least


def _lowered_squares(known: Singles) -> Singles:
    rounding = 4 * (known.shape[1] + 8) * np.finfo(np.float32).eps
    shaded: Singles = np.einsum("ij,ij->i", known, known) * (1 - rounding)
    return shaded
