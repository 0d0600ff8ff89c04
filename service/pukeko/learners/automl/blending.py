"""Choosing among `auto`'s trials by their out-of-fold predictions, and scoring that choice."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from pukeko.arrays import Floats
from pukeko.learners.bagged import Folds
from pukeko.metrics.rows import PredictedRows
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee

BLEND_STEPS = 20
# Each member costs time on every prediction, and those beyond the first few add little.
MAX_MEMBERS = 6

# From the trials' predictions for the same rows to a weight for each.
Chooser = Callable[[Sequence[PredictedRows]], Floats]


def blend_weights(predictions: Sequence[PredictedRows]) -> Floats:
    """Return the weights with the least squared error, shrunk to even ones if rows are few.

    Members are added greedily, and one may be added again (Caruana et al., 2004).
    """
    tested = predictions[0]
    roots = np.sqrt(tested.weight / tested.weight.sum())[:, np.newaxis]
    errors = np.array([(each.errors() * roots).ravel() for each in predictions])
    errors /= np.abs(errors).max() or 1
    products = errors @ errors.T
    products += np.eye(len(predictions)) * products.diagonal().min() / math.sqrt(len(tested))

    def greedy(allowed: Floats) -> Floats:
        counts = np.zeros(len(predictions))
        for _ in range(BLEND_STEPS):
            costs = 2 * products @ counts + products.diagonal()
            counts[np.where(allowed, costs, np.inf).argmin()] += 1
        return counts / BLEND_STEPS

    weights = greedy(np.ones(len(predictions)))
    weights[np.lexsort((products.diagonal(), -weights))[MAX_MEMBERS:]] = 0
    return greedy(weights)


def held_out_choice(
    folds: Folds, outputs: Sequence[Floats], choose: Chooser
) -> PredictedRows | None:
    """Return predictions in which each part's rows get the weights that the other parts chose."""
    parts, blended = folds.parts, np.empty_like(outputs[0])
    if parts.max() == 0:
        return None
    predictions = [folds.predicted(own) for own in outputs]
    for part in np.unique(parts):
        weights = choose([own.take(parts != part) for own in predictions])
        blended[parts == part] = np.tensordot(weights, [own[parts == part] for own in outputs], 1)
    return folds.predicted(blended)


def average(models: Sequence[Model], weights: Floats) -> Model:
    return models[0] if len(models) == 1 else Committee(models[0].schema, tuple(models), weights)
