"""Cutting the rows at each distinct score: what ROC, lift and costs are all read from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats
from pukeko.evaluation.held_out import HeldOut
from pukeko.metrics.measures import mean_of_defined, ratio

MAX_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Cuts:
    """A line for each distinct score, falling, after a first line that takes no row.

    hits, alarms: the weight of the positive and the other rows that score at least `thresholds`.
    order: the predictions by falling score. ends: (cuts,) how many of them each cut takes.
    """

    thresholds: Floats
    hits: Floats
    alarms: Floats
    order: NDArray[np.intp]
    ends: NDArray[np.intp]

    @property
    def positives(self) -> float:
        return float(self.hits[-1])

    @property
    def negatives(self) -> float:
        return float(self.alarms[-1])

    @cached_property
    def auc(self) -> float:
        area = np.diff(self.alarms) @ (self.hits[1:] + self.hits[:-1]) / 2
        return float(np.minimum(ratio(area, self.positives * self.negatives), 1))


def cut(held: HeldOut, positive: int) -> Cuts:
    falling = -held.outputs[:, positive]
    order = np.argsort(falling)
    falling = falling[order]
    ends = np.flatnonzero(np.concatenate([[True], falling[1:] != falling[:-1], [True]]))
    # One signed array goes through the shuffle in memory, which is where the time goes.
    signed = np.where(held.codes == positive, held.pooled_weight, -held.pooled_weight)[order]
    hits, alarms = (
        np.concatenate([[0.0], np.cumsum(np.maximum(side, 0))])[ends] for side in (signed, -signed)
    )
    return Cuts(np.concatenate([[np.inf], -falling[ends[:-1]]]), hits, alarms, order, ends)


@dataclass(frozen=True, eq=False)
class Areas:
    """by_class: (classes,) the AUC of each against the rest. weighted: their mean by size.

    influence: (predictions,) what each adds to `weighted`, to first order (DeLong et al., 1988).
    """

    by_class: Floats
    weighted: float
    influence: Floats


def areas(held: HeldOut, with_influence: bool = False) -> Areas:
    support = np.bincount(held.codes, held.pooled_weight, len(held.classes))
    by_class = np.full(len(support), np.nan)
    influence = np.zeros(len(held) if with_influence else 0)
    present = np.flatnonzero(support).tolist()
    for code in present if len(present) > 1 else ():
        cuts = cut(held, code)
        by_class[code] = cuts.auc
        if with_influence:
            influence += support[code] / support.sum() * _influence(held, code, cuts)
    return Areas(by_class, float(mean_of_defined(by_class, support)), influence)


def areas_by_split(held: HeldOut) -> Floats:
    """(splits,) the weighted AUC of each split alone, in one sort for all of them."""
    splits = len(held.splits)
    by_class, support = np.zeros((2, splits, len(held.classes)))
    for code in np.flatnonzero(np.bincount(held.codes)).tolist():
        order = np.argsort(-held.outputs[:, code])
        order = order[np.argsort(held.split[order].astype(np.int16), kind="stable")]
        scores, weight = held.outputs[order, code], held.weight[order]
        # The predictions were in the order of their splits before, and still are.
        changes = (scores[1:] != scores[:-1]) | (held.split[1:] != held.split[:-1])
        starts = np.flatnonzero(np.concatenate([[True], changes]))
        is_positive, split = held.codes[order] == code, held.split[starts]
        hits, alarms = (
            np.add.reduceat(weight * side, starts) for side in (is_positive, ~is_positive)
        )
        positives, negatives = (np.bincount(split, side, splits) for side in (hits, alarms))
        above = np.cumsum(hits) - hits / 2 - (np.cumsum(positives) - positives)[split]
        by_class[:, code] = ratio(np.bincount(split, alarms * above, splits), positives * negatives)
        support[:, code] = positives
    return mean_of_defined(by_class.clip(0, 1), support)


def _influence(held: HeldOut, positive: int, cuts: Cuts) -> Floats:
    beats = 1 - (cuts.alarms[1:] + cuts.alarms[:-1]) / (2 * cuts.negatives)
    beaten_by = (cuts.hits[1:] + cuts.hits[:-1]) / (2 * cuts.positives)
    sizes = np.diff(cuts.ends)
    influence = np.empty(len(held))
    influence[cuts.order] = np.where(
        (held.codes == positive)[cuts.order],
        np.repeat((beats - cuts.auc) / cuts.positives, sizes),
        np.repeat((beaten_by - cuts.auc) / cuts.negatives, sizes),
    )
    return influence * held.pooled_weight


def thinned(*axes: NDArray[Any], most: int = MAX_POINTS) -> NDArray[np.intp]:
    """The points to show of a curve: its ends, and others at even steps along its length."""
    if len(axes[0]) <= most:
        return np.arange(len(axes[0]))
    steps = sum(np.abs(np.diff(axis)) / (np.ptp(axis) or 1) for axis in axes)
    travelled = np.concatenate([[0.0], np.cumsum(steps)])
    # Both ends of a long step are kept, or the curve would cut its corner.
    after = np.searchsorted(travelled, np.linspace(0, travelled[-1], most // 2)[1:-1])
    return np.unique(np.concatenate([[0, len(travelled) - 1], np.maximum(after - 1, 0), after]))
