"""The sum of many trees, each of which corrects those before it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.trees.checks import check_nodes
from pukeko.models.trees.ensemble import TreeEnsemble
from pukeko.models.trees.nodes import one_tree
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import Walker
from pukeko.stored import FloatVector, IntVector, require
from pukeko.table import Column, Schema


@dataclass(frozen=True, eq=False)
class Booster(TreeEnsemble):
    """Each tree adds one number to one score. Probabilities are the softmax of the scores.

    slots: (trees,) the output to whose score each tree adds.
    baseline: (outputs,) the scores before any tree; minus infinity for a class never seen.
    gains: (features,) the fall in loss that the tests on each bring.
    """

    form = "boosted_trees"

    slots: IntVector
    baseline: FloatVector
    gains: FloatVector

    def predict(self, x: Floats) -> Floats:
        scores = self._walker.sums(x, self.schema.outputs)
        scores += self.baseline
        return outputs_of(scores, self.schema)

    @property
    def rounds(self) -> int:
        return int(np.bincount(self.slots).max())

    def check(self) -> None:
        super().check()
        check_nodes(self.nodes, self.roots, self.schema, outputs=1)
        outputs, finite = self.schema.outputs, np.abs(self.baseline) < 1e300
        require(len(self.slots) == len(self.roots), "each tree has a slot")
        require(((self.slots >= 0) & (self.slots < outputs)).all(), "slots are outputs")
        require(len(self.baseline) == outputs, "each output has a baseline")
        require(finite.any() and np.isneginf(self.baseline[~finite]).all(), "baselines are numbers")
        require(len(self.gains) == len(self.schema.features), "each feature has a gain")
        require(np.isfinite(self.gains.sum()) and (self.gains >= 0).all(), "no gain is negative")

    def tree(self, member: int) -> Tree:
        target, title = self.schema.target, f"Gradient boosting, tree {member}"
        if self.schema.classes:
            title += f", which adds to the score of {target.values[self.slots[member]]}"
        schema = Schema(self.schema.features, Column(target.name))
        return Tree(schema, one_tree(self.nodes, self.roots, member), title)

    @cached_property
    def _walker(self) -> Walker:
        return Walker.over(self.nodes, self.roots, self.slots)


def outputs_of(scores: Floats, schema: Schema) -> Floats:
    """Return the probabilities that (rows, outputs) scores stand for. A number is its score."""
    if schema.classes:
        # By hand, since scipy's softmax costs more than walking a hundred trees for one row.
        scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        scores /= scores.sum(axis=1, keepdims=True)
    return scores
