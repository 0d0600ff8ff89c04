"""C5.0's boosting, which adds to a wrong row's weight where AdaBoost multiplies it.

So a few mislabelled rows cannot come to hold most of the weight.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.learners.trees.pruning import prune_to_size
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee
from pukeko.models.trees import Tree
from pukeko.notices import warn
from pukeko.table import Table

# With less than this weight of rows wrong, there is nothing left to attend to.
NEGLIGIBLE_ERRORS = 0.1
# For later trees: the least leaf as a share of the first tree's mean, and the `trust`.
MIN_SHARE_OF_LEAF = 0.2
LATER_TRUST = 0.2


class Grow(Protocol):
    def __call__(self, table: Table, min_leaf: float = 0.0, trust: float = 1.0) -> Tree:
        """Grow a tree with at least this `min_leaf`, and `trust` times the usual confidence."""


def boost(
    table: Table, grow: Grow, finish: Callable[[Tree, Table], Model], trials: int
) -> Committee:
    """Return the mean of up to `trials` models. `finish` makes one of a tree and its rows.

    Later trees attend to hard rows, which are often noise. So they are pruned harder, and none has
    more leaves than the first.
    """
    tree, weighted = grow(table), table
    leaves = tree.size()["leaves"]
    min_leaf = MIN_SHARE_OF_LEAF * table.weights.sum() / leaves
    members: list[Model] = []
    errors: list[float] = []
    while True:
        member, weights = finish(tree, weighted), weighted.weights
        wrong = member.choose(member.predict(table.x)) != table.labels
        error = float(weights @ wrong / weights.sum())
        is_useless = error >= 0.5 or len(tree.nodes.test) == 1
        if not (is_useless and members):
            members.append(member)
            errors.append(error)
        if len(members) == trials or is_useless or weights @ wrong < NEGLIGIBLE_ERRORS:
            break
        weighted = table.reweighted(_shifted(weights, wrong, table.weights))
        tree = grow(weighted, min_leaf, LATER_TRUST)
        tree = replace(tree, nodes=prune_to_size(tree.nodes, table.schema, leaves))
    if len(members) < trials:
        reason = "was no better than a guess" if is_useless else "made no training error"
        warn(
            "boosting_stopped",
            f"Boosting stopped with {len(members)} of {trials} trials, since one {reason}.",
        )
    return Committee(table.schema, tuple(members), np.ones(len(members)), errors=np.array(errors))


def _shifted(weights: Floats, wrong: Bools, own_weights: Floats) -> Floats:
    """Move weight to the wrong rows, until they are midway to holding half of it.

    They share it by `own_weights`, so that a row of weight 2 fares as two rows would.
    """
    on_wrong, on_right = weights @ wrong, weights @ ~wrong
    moved = (on_right - on_wrong) / 4
    gained = own_weights * (moved / (own_weights @ wrong))
    return np.where(wrong, weights + gained, weights * (1 - moved / on_right))
