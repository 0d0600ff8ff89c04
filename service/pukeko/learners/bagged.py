"""A learner fitted once on each fold: the folds' models answer together, and each fold is tested.

A `Stepwise` learner trains all its folds side by side, and stops when their loss stops falling.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from time import perf_counter as clock
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.derived.fit import FOLDS
from pukeko.kernels import map_on_threads
from pukeko.learners.learner import Learner
from pukeko.metrics.rows import PredictedRows
from pukeko.models import Model
from pukeko.table import Table
from pukeko.table.folds import (
    RowSplit,
    assign_folds,
    describe_folds,
    fold_rows,
    holdout_rows,
    rows_where,
)

# A `Stepwise` learner makes folds up to the first size, and holds no rows out below the second.
MAX_ROWS_FOR_FOLDS, MIN_ROWS_TO_STOP = 50_000, 30
MAX_ROWS_HELD_OUT = 20_000
LEAST_PROBABILITY = 1e-6
# A fall in loss counts as progress if it is this share of the first step's loss.
TOLERANCE = 2e-4
# Below this, threads cost more than they save.
MIN_CELLS_FOR_THREADS = 10_000


@dataclass(frozen=True, eq=False)
class Folds:
    """Some splits of a table. No row is tested twice."""

    table: Table
    splits: Sequence[RowSplit]

    @classmethod
    def cross(cls, table: Table, rng: np.random.Generator) -> "Folds":
        return cls(table, list(fold_rows(table, FOLDS, rng)))

    @classmethod
    def holdout(cls, table: Table, rng: np.random.Generator, share: float = 0.1) -> "Folds":
        share = min(share, MAX_ROWS_HELD_OUT / len(table))
        if not table.splits or table.times is not None:
            train, test = holdout_rows(table.without_features(), share, rng)
        else:
            # Within one of the folds in which features were cross-fitted, as `fold_rows` keeps to.
            fold = table.splits[0][1]
            own = table.without_features().sample(fold)
            test = fold[holdout_rows(own, min(share * len(table) / len(fold), 0.99), rng)[1]]
            train = rows_where(~np.isin(np.arange(len(table)), test))
        return cls(table, [(train, test)] if len(train) and len(test) else [])

    @cached_property
    def tested(self) -> Table:
        """The test rows of each split in turn, without their features."""
        return self.table.without_features().sample(np.concatenate([t for _, t in self.splits]))

    @cached_property
    def parts(self) -> Ints:
        """(tested,) the split of each row. A lone split is cut into parts."""
        if len(self.splits) == 1:
            return assign_folds(self.tested, FOLDS, np.random.default_rng(0))
        sizes = [len(test) for _, test in self.splits]
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def describe(self) -> str:
        if len(self.splits) == 1:
            return f"a holdout of {len(self.tested):,} rows"
        return describe_folds(self.table, len(self.splits))

    def losses(self, outputs: Floats) -> Floats:
        """Return (tested,) each row's log loss or squared error, times its share of the weight."""
        tested = self.tested
        if tested.schema.classes:
            given = outputs[np.arange(len(tested)), tested.labels]
            losses = -np.log(np.maximum(given, LEAST_PROBABILITY))
        else:
            losses = np.square((outputs[:, 0] - tested.y) / (np.ptp(tested.y) or 1))
        weighted: Floats = losses * tested.weights / tested.weights.sum()
        return weighted

    def predicted(self, outputs: Floats) -> PredictedRows:
        tested, labels = self.tested, outputs.argmax(axis=1).astype(np.int32)
        classes = tested.schema.classes
        return PredictedRows(
            classes=classes,
            actual=tested.y,
            outputs=outputs,
            label=labels,
            weight=tested.weights,
            unit=tested.group_codes,
        )


class Bag(NamedTuple):
    """outputs: (tested, outputs) from models that did not learn or stop by the row's own part.

    steps: how many a `Stepwise` learner took. is_cut_short: whether time ended it.
    """

    model: Model
    outputs: Floats
    steps: int = 0
    is_cut_short: bool = False


class Training(ABC):
    """One model for each of some splits, as they learn.

    patience: how many steps without progress end it. A long training waits a tenth longer.
    """

    max_steps: int
    patience: int

    @abstractmethod
    def advance(self, steps_allowed: float, split: int) -> Floats:
        """Take one step, and return the outputs for the split's test rows.

        Each split may have a thread. steps_allowed: about how many there is time for in all.
        """

    @abstractmethod
    def keep(self) -> None:
        """Remember the models as they are now."""

    @abstractmethod
    def model(self) -> Model:
        """Return the mean of the models that were last kept."""


class Stepwise(Learner, ABC):
    """A learner that improves step by step, so that held-out rows or the clock can stop it."""

    @abstractmethod
    def start(self, table: Table, splits: Sequence[RowSplit], rng: np.random.Generator) -> Training:
        """Return untrained models."""

    def bag(self, folds: Folds, rng: np.random.Generator, deadline: float = math.inf) -> Bag:
        """Train on each split for as many steps as serve the test rows best."""
        table = folds.table
        if table.times is None:
            return _stop_early(self.start(table, folds.splits, rng), folds, deadline)
        # No fold learns from the latest rows, which matter most, so the folds only count steps.
        halfway = clock() + (deadline - clock()) * (0.6 if len(folds.splits) > 1 else 0.45)
        bag = _stop_early(self.start(table, folds.splits, rng), folds, halfway)
        return bag._replace(model=self.on_all_rows(table, rng, bag, deadline))

    def on_all_rows(
        self, table: Table, rng: np.random.Generator, like: Bag | None, deadline: float = math.inf
    ) -> Model:
        """Train one model for the steps that a bag took, or else for all its steps."""
        rows = np.arange(len(table), dtype=np.int32)
        training = self.start(table, [(rows, rows[:0])], rng)
        steps = like.steps if like else training.max_steps
        for _ in range(steps):
            training.advance(steps if like and like.is_cut_short else math.inf, 0)
            if clock() > deadline:
                break
        training.keep()
        return training.model()


def _stop_early(training: Training, folds: Folds, deadline: float) -> Bag:
    parts, splits, started = folds.parts, range(len(folds.splits)), clock()
    threads = len(splits) if folds.table.x.size >= MIN_CELLS_FOR_THREADS else 1
    kept = np.empty((len(parts), folds.table.schema.outputs))
    # The least loss so far of all parts but each one, and then of all.
    least = np.full(parts.max() + 2, np.inf)
    best = progress = step = 0
    allowed, bar, margin = math.inf, math.inf, 0.0
    while step < min(training.max_steps, progress + training.patience + progress // 10):
        if step and (allowed := step * (deadline - started) / (clock() - started)) < step + 1:
            return Bag(training.model(), kept, best, is_cut_short=step - progress < 2)
        advance = partial(training.advance, allowed)
        outputs = np.concatenate(list(map_on_threads(advance, splits, threads)))
        step += 1
        by_part = np.bincount(parts, np.nan_to_num(folds.losses(outputs), nan=1e100))
        losses = by_part.sum() - np.append(by_part, 0)
        is_better, least = losses < least, np.minimum(losses, least)
        kept[is_better[parts]] = outputs[is_better[parts]]
        if is_better[-1]:
            best = step
            training.keep()
        margin = margin or TOLERANCE * losses[-1]
        if losses[-1] < bar:
            progress, bar = step, losses[-1] - margin
    return Bag(training.model(), kept, best)
