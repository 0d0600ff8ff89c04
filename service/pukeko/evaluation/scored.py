"""An evaluation under one metric: its score, how that varies, and its baseline's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.intervals import blocks_of, jackknife, without_each_block
from pukeko.metrics import measures as m
from pukeko.metrics.decisions import cheapest
from pukeko.metrics.ranking import auc_of

COST_METRICS = {"cost": "mean cost", "expected_cost": "mean cost when deciding by the costs"}
# These are undefined for one constant answer, or moved by how it shifts between folds.
_BY_CHANCE = {"auc": 0.5, "kappa": 0.0, "mcc": 0.0, "correlation": 0.0}


@dataclass(frozen=True, eq=False)
class Scored:
    """An evaluation under one metric.

    costs: (actual, predicted), for the metrics in `COST_METRICS` only.
    """

    held: HeldOut
    metric: str
    costs: Floats | None = None

    @property
    def title(self) -> str:
        return COST_METRICS.get(self.metric, self.metric)

    @property
    def higher_is_better(self) -> bool:
        return self.costs is None and m.METRICS[self.held.task][self.metric].higher_is_better

    @cached_property
    def score(self) -> float:
        if self._row_costs is not None:
            return float(np.average(self._row_costs, weights=self.held.pooled_weight))
        if self.metric == "auc":
            return auc_of(self.held).weighted
        return self.held.scores()[self.metric]

    @property
    def perfect_score(self) -> float:
        held = self.held
        if self.costs is not None:
            return float(np.average(self.costs.min(axis=1)[held.codes], weights=held.pooled_weight))
        metric = m.METRICS[held.task][self.metric]
        return metric.high if metric.higher_is_better else metric.low

    @cached_property
    def by_split(self) -> Floats:
        """The score of each split."""
        held = self.held
        if self._row_costs is not None:
            costs = np.bincount(held.split, held.weight * self._row_costs)
            return m.ratio(costs, np.bincount(held.split, held.weight))
        if self.metric == "auc":
            return held.auc_by_split()
        return m.measures(held.sums_by_split())[self.metric]

    @cached_property
    def replicates(self) -> Floats:
        """The score with each block of rows left out."""
        held = self.held
        if self._row_costs is None:
            auc = auc_of(held, with_influence=True) if self.metric == "auc" else None
            return jackknife(held, auc)[self.metric]
        block, blocks = blocks_of(held)
        costs, weights = (
            without_each_block(np.bincount(block, held.pooled_weight * summed, blocks))
            for summed in (self._row_costs, 1)
        )
        return m.ratio(costs, weights)

    @cached_property
    def kappa(self) -> Scored:
        """The same predicted labels, scored by Cohen's kappa."""
        return Scored(replace(self.held, label=self._labels), "kappa")

    @cached_property
    def baseline(self) -> Scored:
        """The same rows, all given the training rows' mean or commonest class.

        Under costs it is the class that is cheapest to answer always.
        """
        held, prior = self.held, self.held.splits.prior
        if self.metric in _BY_CHANCE:
            return _Chance(held, self.metric)
        if not held.classes:
            return Scored(replace(held, outputs=prior[held.split]), self.metric)
        shares = prior / prior.sum(axis=1, keepdims=True)
        overall = shares.mean(axis=0, keepdims=True)
        answer = overall.argmax() if self.costs is None else cheapest(overall, self.costs)[0]
        constant = replace(held, outputs=shares[held.split], label=np.full_like(held.label, answer))
        return Scored(constant, self.metric if self.costs is None else "cost", self.costs)

    @cached_property
    def _row_costs(self) -> Floats | None:
        return None if self.costs is None else self.costs[self.held.codes, self._labels]

    @cached_property
    def _labels(self) -> Ints:
        if self.costs is not None and self.metric == "expected_cost":
            return cheapest(self.held.outputs, self.costs[:, : self.held.known_classes])
        return self.held.label


class _Chance(Scored):
    """What guessing scores on any rows."""

    @cached_property
    def score(self) -> float:
        return _BY_CHANCE[self.metric]

    @cached_property
    def replicates(self) -> Floats:
        return np.full(blocks_of(self.held)[1], self.score)
