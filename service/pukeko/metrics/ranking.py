"""Ranking rows by score: the counts at each threshold, from which ROC, lift and AUC come."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats, Ints
from pukeko.metrics.measures import mean_of_defined, ratio
from pukeko.metrics.rows import PredictedRows

MAX_POINTS = 1000


@dataclass(frozen=True, eq=False)
class ThresholdCounts:
    """Counts at each distinct score, descending, after a first entry that selects no row.

    true_positives, false_positives: the weight of such rows that score at least `thresholds`.
    order: the predictions by descending score. ends: how many of them reach each threshold.
    """

    thresholds: Floats
    true_positives: Floats
    false_positives: Floats
    order: NDArray[np.intp]
    ends: NDArray[np.intp]

    @property
    def positives(self) -> float:
        return float(self.true_positives[-1])

    @property
    def negatives(self) -> float:
        return float(self.false_positives[-1])

    @cached_property
    def auc(self) -> float:
        area = (
            np.diff(self.false_positives) @ (self.true_positives[1:] + self.true_positives[:-1]) / 2
        )
        return float(np.minimum(ratio(area, self.positives * self.negatives), 1))


def count_by_threshold(rows: PredictedRows, positive: int) -> ThresholdCounts:
    negated = -rows.outputs[:, positive]
    order = np.argsort(negated)
    negated = negated[order]
    ends = np.flatnonzero(np.concatenate([[True], negated[1:] != negated[:-1], [True]]))
    # Reordering dominates the time, so both classes' weights share one signed array.
    signed = np.where(rows.codes == positive, rows.pooled_weight, -rows.pooled_weight)[order]
    true_positives, false_positives = (
        np.concatenate([[0.0], np.cumsum(np.maximum(side, 0))])[ends] for side in (signed, -signed)
    )
    return ThresholdCounts(
        np.concatenate([[np.inf], -negated[ends[:-1]]]),
        true_positives,
        false_positives,
        order,
        ends,
    )


@dataclass(frozen=True, eq=False)
class Auc:
    """The one-vs-rest AUC of each class (`by_class`), and their mean by support (`weighted`).

    influence: (predictions,) what each adds to `weighted`, to first order (DeLong et al., 1988).
    """

    by_class: Floats
    weighted: float
    influence: Floats


def auc_of(rows: PredictedRows, with_influence: bool = False) -> Auc:
    support = np.bincount(rows.codes, rows.pooled_weight, len(rows.classes))
    by_class = np.full(len(support), np.nan)
    influence = np.zeros(len(rows) if with_influence else 0)
    present = np.flatnonzero(support).tolist()
    for code in present if len(present) > 1 else ():
        counts = count_by_threshold(rows, code)
        by_class[code] = counts.auc
        if with_influence:
            influence += support[code] / support.sum() * _influence(rows, code, counts)
    return Auc(by_class, float(mean_of_defined(by_class, support)), influence)


def auc_by_part(rows: PredictedRows, part: Ints, parts: int) -> Floats:
    """Return each part's weighted AUC, (parts,), in one sort. `part` must be non-decreasing."""
    by_class, support = np.zeros((2, parts, len(rows.classes)))
    for code in np.flatnonzero(np.bincount(rows.codes)).tolist():
        order = np.argsort(-rows.outputs[:, code])
        order = order[np.argsort(part[order].astype(np.int16), kind="stable")]
        scores, weight = rows.outputs[order, code], rows.weight[order]
        # `part` needs no reordering: the predictions are still sorted by it.
        changes = (scores[1:] != scores[:-1]) | (part[1:] != part[:-1])
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        is_positive, owner = rows.codes[order] == code, part[starts]
        true_positives, false_positives = (
            np.add.reduceat(weight * side, starts) for side in (is_positive, ~is_positive)
        )
        positives, negatives = (
            np.bincount(owner, side, parts) for side in (true_positives, false_positives)
        )
        above = (
            np.cumsum(true_positives)
            - true_positives / 2
            - (np.cumsum(positives) - positives)[owner]
        )
        by_class[:, code] = ratio(
            np.bincount(owner, false_positives * above, parts), positives * negatives
        )
        support[:, code] = positives
    return mean_of_defined(by_class.clip(0, 1), support)


def _influence(rows: PredictedRows, positive: int, counts: ThresholdCounts) -> Floats:
    beats = 1 - (counts.false_positives[1:] + counts.false_positives[:-1]) / (2 * counts.negatives)
    beaten_by = (counts.true_positives[1:] + counts.true_positives[:-1]) / (2 * counts.positives)
    sizes = np.diff(counts.ends)
    influence = np.empty(len(rows))
    influence[counts.order] = np.where(
        (rows.codes == positive)[counts.order],
        np.repeat((beats - counts.auc) / counts.positives, sizes),
        np.repeat((beaten_by - counts.auc) / counts.negatives, sizes),
    )
    return influence * rows.pooled_weight


def thinned(*axes: NDArray[Any], most: int = MAX_POINTS) -> NDArray[np.intp]:
    """Return the indices of a curve's points to draw: its ends, and even steps along it."""
    if len(axes[0]) <= most:
        return np.arange(len(axes[0]))
    steps = sum(np.abs(np.diff(axis)) / (np.ptp(axis) or 1) for axis in axes)
    travelled = np.concatenate([[0.0], np.cumsum(steps)])
    # Both ends of a long step are kept, or the curve would cut its corner.
    after = np.searchsorted(travelled, np.linspace(0, travelled[-1], most // 2)[1:-1])
    return np.unique(np.concatenate([[0, len(travelled) - 1], np.maximum(after - 1, 0), after]))
