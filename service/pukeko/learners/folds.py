"""Judging a learner inside `fit`, on rows held out from the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.learners import Learner
from pukeko.learners.ensembles.rounds import fit_weighted
from pukeko.learners.parameters import describe
from pukeko.models.wrappers.searched import Trial
from pukeko.notices import collect_notices
from pukeko.table import Table

ClassMetric = Literal["accuracy", "balanced_accuracy", "macro_f1", "auc", "log_loss", "brier"]
NumberMetric = Literal["rmse", "mae"]
Splits = Sequence[tuple[Ints, Ints]]

_MORE_IS_BETTER = ("accuracy", "balanced_accuracy", "macro_f1", "auc")


@dataclass(frozen=True, eq=False)
class Answers:
    """A learner's outputs and labels for the rows of `tested`, none of which it had seen."""

    tested: Table
    outputs: Floats
    labels: Ints

    @cached_property
    def errors(self) -> Floats:
        """(rows, outputs) the outputs less the truth."""
        tested = self.tested
        if not tested.schema.classes:
            return self.outputs - tested.y[:, np.newaxis]
        errors = self.outputs.copy()
        errors[np.arange(len(tested)), tested.labels] -= 1
        return errors

    @cached_property
    def squared_error(self) -> float:
        return self._mean((self.errors**2).sum(axis=1))

    def score(self, metric: ClassMetric | NumberMetric) -> float:
        tested = self.tested
        match metric:
            case "rmse":
                return float(np.sqrt(self.squared_error))
            case "mae":
                return self._mean(np.abs(self.errors[:, 0]))
            case "brier":
                return self.squared_error / (2 if tested.schema.outputs == 2 else 1)
            case "log_loss":
                right = self.outputs[np.arange(len(tested)), tested.labels]
                return self._mean(-np.log(np.maximum(right, np.finfo(np.float64).eps)))
            case "accuracy":
                return self._mean(1.0 * (self.labels == tested.labels))
            case "auc":
                return self._auc()
        support, right = tested.class_weights, tested.weights * (self.labels == tested.labels)
        hits = np.bincount(self.labels, right, len(support))
        if metric == "macro_f1":
            support = (support + np.bincount(self.labels, tested.weights, len(support))) / 2
        return float(np.mean(hits[support > 0] / support[support > 0]))

    def standing(self, metric: ClassMetric | NumberMetric) -> tuple[float, float]:
        """Less is better. Counts of errors often tie, and then the probabilities decide."""
        score = float(f"{self.score(metric):.12g}")
        return -score if metric in _MORE_IS_BETTER else score, self.squared_error

    def is_as_accurate_as(self, best: "Answers") -> bool:
        """Whether it falls short on the same rows by no more than two standard errors."""
        tested = self.tested
        gaps = 1.0 * (best.labels == tested.labels) - (self.labels == tested.labels)
        shares, gap = tested.weights / tested.weights.sum(), self._mean(gaps)
        return bool(
            gap <= 2 * np.hypot.reduce(np.bincount(tested.group_codes, shares * (gaps - gap)))
        )

    def _mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.tested.weights))

    def _auc(self) -> float:
        from sklearn.metrics import roc_auc_score

        tested = self.tested
        if len(present := np.flatnonzero(tested.class_weights)) < 2:
            return 0.5
        areas = [
            roc_auc_score(
                tested.labels == code, self.outputs[:, code], sample_weight=tested.weights
            )
            for code in present
        ]
        return float(np.average(areas, weights=tested.class_weights[present]))


def out_of_fold(learner: Learner, table: Table, folds: Splits, seed: int) -> Answers:
    """`folds` test no row twice. Their models are dropped, and their warnings with them."""
    outputs, labels = np.empty((len(table), table.schema.outputs)), np.zeros(len(table), np.int32)
    with collect_notices():
        for number, (train, test) in enumerate(folds):
            model = fit_weighted(learner, table.take(train), np.random.default_rng([seed, number]))
            outputs[test] = model.predict(table.x[test])
            labels[test] = model.choose(outputs[test])
    tested = np.sort(np.concatenate([test for _, test in folds]))
    return Answers(table.without_features().sample(tested), outputs[tested], labels[tested])


def usual_metric(table: Table) -> ClassMetric | NumberMetric:
    return "accuracy" if table.schema.classes else "rmse"


def trial_of(
    learner: Learner, score: float | None = None, weight: float = 0.0, note: str | None = None
) -> Trial:
    return Trial(describe(learner), learner.model_dump(mode="json"), score, weight, note)


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
