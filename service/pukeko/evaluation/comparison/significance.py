"""Whether a difference between two results is more than chance.

The published tests call equal learners different too often, since trees and rules change with
their training rows in ways that no one evaluation shows. So variances are widened here, by
factors for which `bench.significance` checks that the false positive rate stays within LEVEL.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from pukeko.arrays import Floats
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.intervals import jackknife_variance
from pukeko.evaluation.scored import COST_METRICS, Scored
from pukeko.models import Json

LEVEL = 0.05
# Repeats of very few folds still say this much about the variance.
MIN_FREEDOM = 4
# Fewer splits than this say too little about the variance, and are judged by their rows.
MIN_SPLITS = 3
MAX_FOLDS = 30
MIN_MINORITY_UNITS = 3
WIDENING = 1.3
# A tree biased towards one class is so in every fold, which moves the metrics in `BY_CLASS`.
WIDENING_BY_CLASS = 1.8
# In a single split, a tree's probabilities and rare classes vary far more than the test rows show.
WIDENING_BY_ROWS = 2.5

_COUNTS = ("accuracy", "error_rate")
BY_CLASS = (
    *COST_METRICS,
    *("balanced_accuracy", "kappa", "mcc"),
    *("macro_precision", "macro_recall", "macro_f1", "weighted_f1"),
)
_FIXED_MODELS = ("test_set", "predictions")

Test = Literal[
    "corrected_resampled_t", "mcnemar", "paired_jackknife_t", "unpaired_corrected_t", "none"
]


class SplitScores(NamedTuple):
    """A metric's value in each split, or the difference between two learners' values.

    test_ratio: a split's test rows over its training rows, on average.
    """

    values: Floats
    metric: str
    test_ratio: float
    protocol: Json


class Spread(NamedTuple):
    """The variance of an estimate, and its degrees of freedom."""

    variance: float
    freedom: int


@dataclass(frozen=True)
class Difference:
    """One score minus another, and how sure that is.

    estimates: pooled over the rows, and where splits are tested their mean too. The two can
    disagree, and then a claim must hold for both.
    why_untested: the reason that `test` is `none`.
    """

    test: Test
    p_value: float = 1.0
    estimates: tuple[float, ...] = (0.0,)
    spread: Spread | None = None
    why_untested: str | None = None

    def max_size(self, level: float) -> float:
        """Return a one-sided upper bound on the absolute difference, at significance `level`."""
        if self.spread is None or self.spread.freedom < 1:
            return math.inf
        half_width = stdtrit(self.spread.freedom, 1 - level) * math.sqrt(self.spread.variance)
        bound = float(max(map(abs, self.estimates)) + half_width)
        return bound if math.isfinite(bound) else math.inf


def same_splits(a: HeldOut, b: HeldOut) -> bool:
    return np.array_equal(a.row, b.row) and np.array_equal(a.split, b.split)


def difference_test(a: Scored, b: Scored) -> Difference:
    """Run the two-sided test that suits the protocol and metric, or say why none does."""
    if reason := _why_untestable(a) or _why_untestable(b) or _why_both_guess(a, b):
        return Difference("none", why_untested=reason)
    held, pooled = a.held, a.score - b.score
    if not same_splits(held, b.held):
        first, second = _own_spread(a), _own_spread(b)
        both = Spread(first.variance + second.variance, min(first.freedom, second.freedom))
        return _t_test("unpaired_corrected_t", (pooled,), both)
    if len(held.splits) >= MIN_SPLITS:
        return splits_test(pooled, _split_scores(a)._replace(values=a.by_split - b.by_split))
    spread = _spread_of_rows(a, a.replicates - b.replicates)
    plain_rows = np.ptp(held.pooled_weight) == 0 and np.bincount(held.unit).max() == 1
    if a.metric in _COUNTS and plain_rows and held.method in _FIXED_MODELS:
        a_right, b_right = (side.held.label == side.held.codes for side in (a, b))
        p_value = mcnemar(int((a_right & ~b_right).sum()), int((b_right & ~a_right).sum()))
        return Difference("mcnemar", p_value, (pooled,), spread)
    return _t_test("paired_jackknife_t", (pooled,), spread)


def baseline_test(side: Scored) -> Difference:
    """Run a two-sided test of a result against a constant prediction.

    Where there is nothing to learn, no training rows make a better model than others do. So the
    test rows tell the variance, which folds at most double by training on each other.
    """
    if reason := _why_untestable(side):
        return Difference("none", why_untested=reason)
    baseline = side.baseline
    variance = jackknife_variance(side.replicates - baseline.replicates)
    if side.metric in ("mcc", "correlation"):
        # Answers that are nearly all alike hide from the jackknife how a correlation varies.
        variance = max(variance, 1 / np.count_nonzero(np.bincount(side.held.unit)))
    widening = WIDENING * (2 if len(side.held.splits) > 1 else 1)
    spread = Spread(variance * widening, _freedom_of_rows(side))
    return _t_test("paired_jackknife_t", (side.score - baseline.score,), spread)


def splits_test(pooled: float, differences: SplitScores) -> Difference:
    """Run the corrected resampled t-test. `pooled` is the difference over all rows."""
    if reason := _why_splits_fail(differences):
        return Difference("none", why_untested=reason)
    estimates = pooled, float(differences.values[np.isfinite(differences.values)].mean())
    return _t_test("corrected_resampled_t", estimates, _spread_of_splits(differences))


def mcnemar(only_a: int, only_b: int) -> float:
    """Return McNemar's exact p-value, from the counts of rows that only one side gets right."""
    if only_a == only_b:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values adjusted by Holm's method, which bounds the family-wise error rate."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(p_value, 1.0) for p_value in adjusted.tolist()]


def _why_untestable(side: Scored) -> str | None:
    held = side.held
    if held.method == "training_set":
        return "scores on the training rows say nothing of new rows"
    if len(held.splits) >= MIN_SPLITS:
        return _why_splits_fail(_split_scores(side))
    if _needs_rare_classes(side) and held.minority_units < MIN_MINORITY_UNITS:
        return f"fewer than {MIN_MINORITY_UNITS} rows or groups are outside the commonest class"
    return None


def _why_both_guess(a: Scored, b: Scored) -> str | None:
    """Return a reason if both only guess: a metric by class then measures only their class bias."""
    if a.metric not in BY_CLASS or len(a.held.splits) < MIN_SPLITS:
        return None
    for kappa in (a.kappa, b.kappa):
        if kappa.score > 0 and baseline_test(kappa).p_value / 2 < LEVEL:
            return None
    return "neither's labels are clearly better than chance"


def _why_splits_fail(scores: SplitScores) -> str | None:
    if scores.protocol["method"] == "leave_one_out" or scores.test_ratio < 1 / MAX_FOLDS:
        return (
            f"leave-one-out, like any split finer than {MAX_FOLDS} folds, trains nearly the same "
            "model every time, which hides how much a learner varies"
        )
    if np.isfinite(scores.values).sum() < max(MIN_SPLITS, len(scores.values) / 2):
        return "the metric is undefined in too many splits"
    return None


def _test_ratio(held: HeldOut) -> float:
    return len(held) / int(held.splits.training_rows.sum())


def _split_scores(side: Scored) -> SplitScores:
    return SplitScores(side.by_split, side.metric, _test_ratio(side.held), side.held.protocol)


def _own_spread(side: Scored) -> Spread:
    if len(side.held.splits) < MIN_SPLITS:
        return _spread_of_rows(side, side.replicates)
    return _spread_of_splits(_split_scores(side))


def _spread_of_splits(scores: SplitScores) -> Spread:
    """Nadeau and Bengio's (2003) variance, which allows for training sets that overlap.

    Repeats bring no new rows, so they add to neither the sample size nor the degrees of freedom.
    """
    values, metric, test_ratio, protocol = scores
    known = values[np.isfinite(values)]
    passes = max(float(protocol.get("repeats", 1) * protocol.get("test", 1)), 1.0)
    widening = WIDENING_BY_CLASS if metric in BY_CLASS else WIDENING
    # Beyond ten folds the models grow so alike that the folds show ever less of their variance.
    widening *= max(1, 1 / (9 * test_ratio))
    variance = known.var(ddof=1) * (passes / len(known) + test_ratio) * widening
    freedom = max(round(len(known) / passes) - 1, min(len(known) - 1, MIN_FREEDOM))
    return Spread(float(variance), freedom)


def _spread_of_rows(side: Scored, replicates: Floats) -> Spread:
    """The jackknife's variance, widened most where learners are judged and not finished models."""
    widening = WIDENING
    if side.held.method not in _FIXED_MODELS:
        ratio = _test_ratio(side.held)
        if side.metric not in _COUNTS:
            widening = WIDENING_BY_ROWS * max(1, ratio)
        widening *= 1 + ratio
    return Spread(jackknife_variance(replicates) * widening, _freedom_of_rows(side))


def _freedom_of_rows(side: Scored) -> int:
    blocks = len(side.replicates)
    return (min(blocks, side.held.minority_units) if _needs_rare_classes(side) else blocks) - 1


def _needs_rare_classes(side: Scored) -> bool:
    return bool(side.held.classes) and side.metric not in _COUNTS


def _t_test(test: Test, estimates: tuple[float, ...], spread: Spread) -> Difference:
    size = max(min(estimates), -max(estimates), 0)
    if spread.freedom < 1 or size == 0 or not math.isfinite(size + spread.variance):
        p_value = 1.0
    elif math.sqrt(spread.variance) <= 1e-9 * size:
        # Identical differences have no variance, so fall back on a sign test.
        p_value = 0.5**spread.freedom
    else:
        p_value = float(2 * stdtr(spread.freedom, -size / math.sqrt(spread.variance)))
    return Difference(test, p_value, estimates, spread)
