"""The costs that a model was built to keep low, by which it should then be judged."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.learners import Learner
from pukeko.learners.trees.c50.c50 import C50
from pukeko.learners.wrappers.cost_sensitive import CostSensitive
from pukeko.learners.wrappers.multiclass import Decomposition
from pukeko.models import Model
from pukeko.models.ensembles.stack import Stack
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.models.wrappers.wrapped import unwrap


def own_costs(model: Model, learner: Learner | None, class_weights: Floats) -> Floats | None:
    """Return the (actual, predicted) costs that a model minimises, or None if it has none.

    A model that learnt from reweighted rows keeps no costs, so its learner is checked too.
    class_weights: those of the training rows.
    """
    costs = _decided_by(model)
    if costs is not None or learner is None:
        return costs
    return _asked_for(learner, model.schema.classes, class_weights)


def _decided_by(model: Model) -> Floats | None:
    for layer in unwrap(model):
        if isinstance(layer, LeastCost):
            return layer.costs
    return _decided_by(layer.combiner) if isinstance(layer, Stack) else None


def _asked_for(learner: Learner, classes: tuple[str, ...], class_weights: Floats) -> Floats | None:
    """The costs of the outermost `cost_sensitive`, or those on which all inner learners agree."""
    if isinstance(learner, CostSensitive):
        return learner.matrix(classes, class_weights)
    if isinstance(learner, C50):
        return learner.matrix(classes)
    if isinstance(learner, Decomposition):
        # Its base's costs are for two-class subproblems, whose classes are not the table's.
        return None
    # The combiner makes the final prediction, so its members' costs do not count.
    combiner = getattr(learner, "combiner", None)
    deciders = [combiner] if isinstance(combiner, Learner) else learner.inner_learners()
    found = [_asked_for(inner, classes, class_weights) for inner in deciders]
    if not found or (first := found[0]) is None:
        return None
    return first if all(own is not None and np.array_equal(own, first) for own in found) else None
