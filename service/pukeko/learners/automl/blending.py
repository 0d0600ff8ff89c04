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
# Each member costs time on every prediction, and slight ones add little.
MAX_MEMBERS, MIN_WEIGHT = 6, 0.1
# This keeps one row under two milliseconds in a server. It is counted, and not timed, so that the
# same trials give the same blend.
MAX_ROW_COST = 6500
_COSTS = {
    "trees": 1,
    "leaves": 1 / 150,
    "weights": 1 / 300,
    "support_vectors": 0.3,
    "members": 60,
    "networks": 60,
}

# From the trials' predictions for the same rows to a weight for each.
Chooser = Callable[[Sequence[PredictedRows]], Floats]


def row_cost(model: Model) -> float:
    """Return about how long a model takes over one row, in the time of one boosted tree."""
    return sum(_COSTS.get(part, 0) * count for part, count in model.size().items())


def blend_weights(predictions: Sequence[PredictedRows], costs: Floats | None = None) -> Floats:
    """Return the weights with the least squared error, shrunk to even ones if rows are few.

    Members are added greedily, and one may be added again (Caruana et al., 2004).
    costs: each one's `row_cost`. Those that earn it least go, until the blend is quick enough.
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
            losses = 2 * products @ counts + products.diagonal()
            counts[np.where(allowed, losses, np.inf).argmin()] += 1
        return counts / BLEND_STEPS

    weights = greedy(np.ones(len(predictions)))
    weights[np.lexsort((products.diagonal(), -weights))[MAX_MEMBERS:]] = 0
    weights = greedy(weights * (weights >= min(MIN_WEIGHT, weights.max())))
    if costs is None:
        return weights
    leader = weights.argmax()
    while costs @ (weights > 0) > max(MAX_ROW_COST, 1.3 * costs[leader]):
        worth = np.where(weights > 0, weights / (costs + 1), np.inf)
        worth[leader] = np.inf
        weights[worth.argmin()] = 0
        weights = greedy(weights)
    return weights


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
