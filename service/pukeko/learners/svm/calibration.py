"""Turn an SVM's decision values into probabilities without changing its predictions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit

from pukeko.arrays import Floats, Ints
from pukeko.learners.folds import out_of_fold
from pukeko.learners.temperature import MIN_SCALE, fit_score_scale
from pukeko.models.svm.machine import SupportVectorMachine, worst_pair_log_odds
from pukeko.table import Table
from pukeko.table.folds import fold_rows

MIN_ROWS_PER_CLASS = 20
NEWTON_STEPS = 12
FOLDS = 3
MAX_ROWS_PER_FOLD = 1000


def sample_by_class(
    labels: Ints, weights: Floats, quotas: Ints, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Sample up to a quota of rows per class, with weights scaled up to represent the class."""
    counts = np.bincount(labels)
    taken = np.minimum(counts, quotas)
    shuffled = rng.permutation(len(labels))
    grouped = shuffled[np.argsort(labels[shuffled], kind="stable")]
    starts = np.cumsum(counts) - counts
    rows = np.concatenate([grouped[s : s + n] for s, n in zip(starts, taken, strict=True)])
    return rows.astype(np.int32), weights[rows] * (counts / taken)[labels[rows]]


def even_quotas(rows: int, classes: int) -> Ints:
    return np.full(classes, max(rows // classes, MIN_ROWS_PER_CLASS), dtype=np.int32)


def calibrated(
    machine: SupportVectorMachine, decisions: Floats, labels: Ints, weights: Floats
) -> SupportVectorMachine:
    """Apply Platt scaling with no intercept, to each pair of classes and then to all together.

    decisions: (rows, pairs) for rows that the machine has, in effect, not seen.
    """
    classes = len(machine.present)
    slopes = _slopes(decisions, labels, weights, classes)
    if classes > 2:
        slopes *= fit_score_scale(worst_pair_log_odds(decisions, slopes, classes), labels, weights)
    return replace(machine, slopes=slopes)


def calibrated_by_folds(
    machine: SupportVectorMachine,
    table: Table,
    fit: Callable[[Table, np.random.Generator], SupportVectorMachine],
    rng: np.random.Generator,
) -> SupportVectorMachine:
    """Calibrate on out-of-fold decisions. With groups or times, leave-one-out would leak."""
    splits = (
        (train, rng.permutation(test)[:MAX_ROWS_PER_FOLD])
        for train, test in fold_rows(table, FOLDS, rng)
        if np.array_equal(np.unique(table.labels[train]), machine.present)
    )
    tested, decisions = out_of_fold(
        table, splits, lambda training, x: fit(training, rng).decision_function(x)
    )
    labels = np.searchsorted(machine.present, table.labels[tested]).astype(np.int32)
    if len(np.unique(labels)) < len(machine.present):
        return machine
    return calibrated(machine, decisions, labels, table.weights[tested])


def _slopes(decisions: Floats, labels: Ints, weights: Floats, classes: int) -> Floats:
    """Return a Platt slope for each pair of classes, fitted on the rows of those two."""
    lows, highs = np.triu_indices(classes, 1)
    rows, pairs = np.nonzero((labels[:, np.newaxis] == lows) | (labels[:, np.newaxis] == highs))
    margins = decisions[rows, pairs] * np.where(labels[rows] == highs[pairs], 1, -1)
    sizes = np.bincount(pairs)
    targets, pulls = ((sizes + 1) / (sizes + 2))[pairs], weights[rows] * margins
    slopes = np.zeros(len(lows))
    # The loss is most curved at 0, so Newton's steps from there never overshoot.
    for _ in range(NEWTON_STEPS):
        right = expit(slopes[pairs] * margins)
        curvature = np.bincount(pairs, pulls * margins * right * (1 - right))
        slopes += np.bincount(pairs, pulls * (targets - right)) / (curvature + 1e-20)
    return np.maximum(slopes, MIN_SCALE)
