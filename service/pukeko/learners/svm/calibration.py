"""From a machine's duels to probabilities that keep its decisions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit

from pukeko.arrays import Floats, Ints
from pukeko.learners.temperature import FLATTEST, fit_sharpness
from pukeko.models.svm.machine import SupportVectorMachine, worst_defeats
from pukeko.table import Table
from pukeko.table.folds import fold_rows

MIN_ROWS_PER_CLASS = 20
NEWTON_STEPS = 12
FOLDS = 3
MAX_ROWS_PER_FOLD = 1000


def sample_by_class(
    labels: Ints, weights: Floats, quotas: Ints, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Up to its quota of the rows of each class, with weights that stand for the rest too."""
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
    machine: SupportVectorMachine, duels: Floats, labels: Ints, weights: Floats
) -> SupportVectorMachine:
    """Platt's scaling with no offset, for each duel and then for all together.

    duels: (rows, pairs) of rows that the machine has, in effect, not seen.
    """
    classes = len(machine.present)
    slopes = _slopes(duels, labels, weights, classes)
    if classes > 2:
        slopes *= fit_sharpness(worst_defeats(duels, slopes, classes), labels, weights)
    return replace(machine, slopes=slopes)


def calibrated_by_folds(
    machine: SupportVectorMachine,
    table: Table,
    fit: Callable[[Table, np.random.Generator], SupportVectorMachine],
    rng: np.random.Generator,
) -> SupportVectorMachine:
    """Calibrated anew on other machines' answers: leaving out one row is no test among groups."""
    rows, duels = [], []
    for train, test in fold_rows(table, FOLDS, rng):
        part = table.take(train)
        if np.array_equal(np.flatnonzero(part.class_weights), machine.present):
            rows.append(rng.permutation(test)[:MAX_ROWS_PER_FOLD])
            duels.append(fit(part, rng).decision_function(table.x[rows[-1]]))
    tested = np.concatenate(rows or [np.empty(0, np.int32)])
    labels = np.searchsorted(machine.present, table.labels[tested]).astype(np.int32)
    if len(np.unique(labels)) < len(machine.present):
        return machine
    return calibrated(machine, np.vstack(duels), labels, table.weights[tested])


def _slopes(duels: Floats, labels: Ints, weights: Floats, classes: int) -> Floats:
    """(pairs,) each fitted on the rows of its two classes."""
    lows, highs = np.triu_indices(classes, 1)
    rows, pairs = np.nonzero((labels[:, np.newaxis] == lows) | (labels[:, np.newaxis] == highs))
    margins = duels[rows, pairs] * np.where(labels[rows] == highs[pairs], 1, -1)
    sizes = np.bincount(pairs)
    targets, pulls = ((sizes + 1) / (sizes + 2))[pairs], weights[rows] * margins
    slopes = np.zeros(len(lows))
    # The loss is most curved at 0, so Newton's steps from there never overshoot.
    for _ in range(NEWTON_STEPS):
        right = expit(slopes[pairs] * margins)
        curvature = np.bincount(pairs, pulls * margins * right * (1 - right))
        slopes += np.bincount(pairs, pulls * (targets - right)) / (curvature + 1e-20)
    return np.maximum(slopes, FLATTEST)
