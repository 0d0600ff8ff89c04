"""Round numbers that stand in for cells, where the cells themselves must not be given away."""

import math

import numpy as np

from pukeko.arrays import Floats

MAX_ROUND_NUMBER = 1e300


def round_range(known: Floats) -> tuple[float, float]:
    """Return round numbers just outside the least and the greatest value."""
    low, high = float(known.min()), float(known.max())
    step = _power_below(high - low or abs(high)) / 2
    return _finite(step * np.floor(low / step)), _finite(step * np.ceil(high / step))


def round_middle(middle: float, known: Floats) -> float:
    """Round to the second digit of the interquartile range, which outliers cannot stretch."""
    low, high = np.quantile(known, [0.25, 0.75], method="nearest") if len(known) else (0, 0)
    step = _power_below(float(high) - float(low) or abs(middle)) / 10
    return _finite(step * np.round(middle / step))


def round_between(low: float, high: float) -> float:
    """Return a number of few digits from `low` to `high`."""
    step = _power_below(high - low)
    return _finite(step * round((low / 2 + high / 2) / step, 0)) if high > low else low


def _power_below(size: float) -> float:
    return 10.0 ** math.floor(math.log10(min(max(size, 1e-300), MAX_ROUND_NUMBER)))


def _finite(number: float) -> float:
    """Clip to a finite range, and drop the stray digits that multiplying by a step leaves."""
    return float(f"{min(max(number, -MAX_ROUND_NUMBER), MAX_ROUND_NUMBER):.15g}")
