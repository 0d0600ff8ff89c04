"""The mean of many trees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats
from pukeko.models.ensembles.committee import OutOfBag
from pukeko.models.trees.checks import check_class_shares, check_nodes
from pukeko.models.trees.ensemble import TreeEnsemble
from pukeko.models.trees.nodes import one_tree
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import Walker
from pukeko.stored import FloatVector, require


@dataclass(frozen=True, eq=False)
class Forest(TreeEnsemble):
    """falls: (features,) the fall in impurity that the tests on each bring, over all trees."""

    form = "forest"

    falls: FloatVector
    title: str = "Forest"
    out_of_bag: OutOfBag | None = None

    def predict(self, x: Floats) -> Floats:
        sums = self._walker.sums(x, self.schema.outputs)
        # Dividing by their own total keeps rounding from lifting a probability above 1.
        sums /= sums.sum(axis=1, keepdims=True) if self.schema.classes else len(self.roots)
        return sums

    def check(self) -> None:
        super().check()
        check_nodes(self.nodes, self.roots, self.schema, self.schema.outputs)
        if self.schema.classes:
            check_class_shares(self.nodes)
        require(len(self.falls) == len(self.schema.features), "each feature has an importance")
        require(np.isfinite(self.falls.sum()) and (self.falls >= 0).all(), "none is negative")

    def tree(self, member: int) -> Tree:
        nodes = one_tree(self.nodes, self.roots, member)
        return Tree(self.schema, nodes, f"{self.title}, tree {member}")

    @cached_property
    def _walker(self) -> Walker:
        return Walker.over(self.nodes, self.roots)
