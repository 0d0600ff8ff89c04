"""The loop over epochs, with its schedule and early stopping."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.learners.neural.adam import Adam
from pukeko.learners.neural.network import rows_by_weight
from pukeko.learners.neural.passes import THRESHOLD, Rows, Shape, backprop_epoch, mean_error
from pukeko.models.neural import TrainingCurve

# Far past any useful weight, and far short of overflow.
RUNAWAY_WEIGHT = 1e9


@dataclass(frozen=True)
class Regimen:
    """batch: the rows in one step of Adam, or None for backpropagation with momentum."""

    epochs: int
    rate: float
    momentum: float
    batch: int | None
    annealed: bool
    decay: float
    patience: int


@dataclass(frozen=True)
class Lessons:
    """training: the places in `rows` to learn from. held_out: already drawn by weight."""

    rows: Rows
    training: Ints
    training_weights: Floats
    held_out: Rows

    def draw(self, rng: np.random.Generator, most: int | None = None) -> Rows:
        return self.rows.take(rows_by_weight(self.training, self.training_weights, rng)[:most])


def train(
    shape: Shape, start: Floats, lessons: Lessons, regimen: Regimen, rng: np.random.Generator
) -> tuple[Floats, TrainingCurve] | None:
    """The weights to keep and how they came about, or None if they ran away."""
    weights, kept, kept_epoch = start.copy(), start, 0
    changes = np.zeros(weights.shape)
    adam = None if regimen.batch is None else Adam(shape, regimen.batch)
    decaying = np.ones((len(weights), 1))
    decaying[shape.starts[1:] - 1] = 0
    training: list[float] = []
    validation: list[float] = []
    for epoch in range(regimen.epochs):
        rate = regimen.rate * (1 - epoch / regimen.epochs if regimen.annealed else 1)
        rows = lessons.draw(rng)
        # The penalty's pull over a whole epoch, taken at once.
        weights *= np.exp(-rate * regimen.decay / (1 - regimen.momentum) * decaying)
        if adam is None:
            error = backprop_epoch(shape, weights, changes, rows, rate, regimen.momentum)
        else:
            error = adam.epoch(weights, rows, rate)
        if not (np.isfinite(error) and np.abs(weights).max() < RUNAWAY_WEIGHT):
            return None
        training.append(error)
        if len(lessons.held_out.targets):
            validation.append(mean_error(shape, weights, lessons.held_out))
        if not validation:
            kept, kept_epoch = weights, epoch + 1
        elif not epoch or validation[-1] < validation[kept_epoch - 1]:
            kept, kept_epoch = weights.copy(), epoch + 1
        # A perceptron that makes no mistake changes no more.
        if epoch + 1 - kept_epoch >= regimen.patience or (shape.output == THRESHOLD and not error):
            break
    return kept, TrainingCurve(np.array(training), np.array(validation), np.empty(0), kept_epoch)
