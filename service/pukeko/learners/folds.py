"""Fitting one learner inside another: on weighted rows, and on cross-validation folds."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.learners.fitting import fit_model
from pukeko.learners.learner import Learner
from pukeko.metrics.rows import PredictedRows
from pukeko.models import Model
from pukeko.notices import collect_notices
from pukeko.table import Table
from pukeko.table.folds import RowSplit

Fit = Callable[[Table], Model]


def fit_weighted(learner: Learner, table: Table, rng: np.random.Generator) -> Model:
    """Fit a member, on a sample drawn by weight if it cannot take weights."""
    if learner.takes_weights or np.all(table.weights == 1):
        return fit_model(learner, table, rng)
    return fit_model(learner, resampled(table, rng), rng)


def resampled(table: Table, rng: np.random.Generator) -> Table:
    """As many rows again, drawn by weight with replacement, each with a weight of 1."""
    counts = rng.multinomial(len(table), table.weights / table.weights.sum())
    rows = np.repeat(np.arange(len(table)), counts)
    # Copies of a row are a group, or a split inside the learner would test on what it had learnt.
    return replace(table.sample(rows), weights=np.ones(len(rows)), groups=table.group_codes[rows])


def out_of_fold(
    table: Table, splits: Iterable[RowSplit], answer: Callable[[Table, Floats], Floats]
) -> tuple[Ints, Floats]:
    """Return the rows that `splits` test, in rising order, and an answer for each.

    `answer(training_table, test_x)` gives a line of numbers for each test row. No row may be
    tested twice.
    """
    tested, answers = [np.empty(0, np.int32)], []
    for train, test in splits:
        # A few rows of many are quicker to sort afresh than to pick from the table's order.
        training = table.take(train) if 3 * len(train) >= len(table) else table.sample(train)
        answers.append(answer(training, table.x[test]))
        tested.append(test)
    rows = np.concatenate(tested)
    order = np.argsort(rows)
    return rows[order], np.concatenate(answers or [np.empty((0, 0))])[order]


def cross_validate(fit: Fit, table: Table, splits: Iterable[RowSplit]) -> PredictedRows:
    """Return the out-of-fold predictions of `fit`. The warnings of its fits are dropped."""

    def answer(training: Table, x: Floats) -> Floats:
        model = fit(training)
        outputs = model.predict(x)
        return np.column_stack([model.choose(outputs), outputs])

    with collect_notices():
        rows, answers = out_of_fold(table, splits, answer)
    return PredictedRows(
        classes=table.schema.classes,
        actual=table.y[rows],
        outputs=answers[:, 1:],
        label=answers[:, :1].ravel().astype(np.int32),
        weight=table.weights[rows],
        unit=table.group_codes[rows],
    )


def seeded_fit(learner: Learner, seed: int) -> Fit:
    """Return a `Fit` whose nth call draws from the nth random stream of `seed`."""
    streams = (np.random.default_rng([seed, number]) for number in count())
    return lambda table: fit_weighted(learner, table, next(streams))


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
