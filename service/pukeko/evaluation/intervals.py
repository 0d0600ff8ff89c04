"""Confidence intervals for metrics, by the jackknife and Wilson's formula."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from pukeko.arrays import Floats, Ints
from pukeko.evaluation.held_out import HeldOut
from pukeko.metrics.measures import METRICS, Metric, Sums, measures
from pukeko.metrics.ranking import Auc

MAX_BLOCKS = 200
Z = float(ndtri(0.975))

_OVER_CLASSES = ("balanced_accuracy", "macro_precision", "macro_recall", "macro_f1", "auc")


def blocks_of(held: HeldOut) -> tuple[Ints, int]:
    """Return each prediction's jackknife block, and the number of blocks.

    A row's repeats share a block, as do the rows of a group, so neither counts as independent.
    """
    units = np.flatnonzero(np.bincount(held.unit))
    blocks = min(len(units), MAX_BLOCKS)
    block_of_unit = np.zeros(units[-1] + 1, dtype=np.int32)
    block_of_unit[units] = np.random.default_rng(0).permutation(len(units)) % blocks
    return block_of_unit[held.unit], blocks


def without_each_block(sums: NDArray[Any]) -> Floats:
    rest: Floats = sums.sum(axis=0) - sums
    return rest


def jackknife(held: HeldOut, auc: Auc | None) -> Sums:
    """Return each metric with each block left out in turn. `auc` must include its influence."""
    block, blocks = blocks_of(held)
    sums = held.sums_by(block, blocks, held.pooled_weight)
    replicates = measures({name: without_each_block(values) for name, values in sums.items()})
    if auc is not None:
        moved = np.bincount(block, auc.influence, blocks) * blocks / max(blocks - 1, 1)
        replicates["auc"] = auc.weighted - moved
    return replicates


def jackknife_variance(replicates: Floats) -> float:
    known = replicates[np.isfinite(replicates)]
    return float((len(known) - 1) * known.var()) if len(known) > 1 else math.nan


def intervals(
    sample: HeldOut, values: dict[str, float], auc: Auc | None
) -> dict[str, tuple[float, float] | None]:
    """Return 95% intervals around `values`, from the variance in `sample`, a single repeat."""
    replicates = jackknife(sample, auc)
    blocks = len(replicates["mae"])
    units, rows = (_effective_size(by, sample.pooled_weight) for by in (sample.unit, sample.row))
    quantile = float(stdtrit(max(blocks - 1, 1), 0.975))
    found: dict[str, tuple[float, float] | None] = {}
    for name, metric in METRICS[sample.task].items():
        value, variance = values[name], jackknife_variance(replicates[name])
        if name in ("accuracy", "error_rate") and units == rows:
            found[name] = wilson(value, rows)
        elif not math.isfinite(value + variance):
            found[name] = None
        elif math.isfinite(metric.high - metric.low):
            size = units * _class_balance(sample) if name in _OVER_CLASSES else units
            found[name] = _between_bounds(metric, value, variance * (quantile / Z) ** 2, size)
        elif name == "r2":
            low, high = _above_zero(1 - value, quantile * math.sqrt(variance))
            found[name] = 1 - high, 1 - low
        else:
            found[name] = _above_zero(value, quantile * math.sqrt(variance))
    return found


def wilson(share: float, size: float) -> tuple[float, float]:
    pull = Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    half_width = math.sqrt(max(share * (1 - share), 0) * pull + pull**2 / 4) / (1 + pull)
    return max(min(centre - half_width, share), 0.0), min(max(centre + half_width, share), 1.0)


def _between_bounds(
    metric: Metric, value: float, variance: float, size: float
) -> tuple[float, float]:
    """Wilson's interval for the sample size that would give this variance (Korn and Graubard).

    A perfect result has no variance and is still uncertain: it falls back on `size`.
    """
    span = metric.high - metric.low
    share = (value - metric.low) / span
    if variance > 1e-20 and 0 < share < 1:
        size = share * (1 - share) * span**2 / variance
    low, high = (metric.low + span * end for end in wilson(share, size))
    return min(low, value), max(high, value)


def _above_zero(value: float, half_width: float) -> tuple[float, float]:
    """Return an interval that is symmetric on a log scale, since losses are skewed."""
    factor = math.exp(min(half_width / value, 10)) if value > 0 else 1.0
    return value / factor, value * factor


def _effective_size(unit: Ints, weight: Floats) -> float:
    """Return Kish's effective sample size: the equivalent number of equally weighted units."""
    weights = np.bincount(unit, weight)
    shares = weights[weights > 0] / weights.sum()
    return float(1 / (shares @ shares))


def _class_balance(held: HeldOut) -> float:
    """Return the share of the sample size left when classes weigh equally: 1 if balanced."""
    support = np.bincount(held.codes, held.pooled_weight)
    shares = support[support > 0] / support.sum()
    return float(len(shares) ** 2 / (1 / shares).sum())
