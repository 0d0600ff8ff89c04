"""The mean of many trees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel
from pukeko.models.ensembles.committee import OutOfBag
from pukeko.models.trees.checks import check_class_shares, check_nodes
from pukeko.models.trees.ensemble import TreeEnsemble
from pukeko.models.trees.leaves import LeafValues
from pukeko.models.trees.nodes import one_tree
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import Walker
from pukeko.stored import FloatVector, Nested, require


@dataclass(frozen=True, eq=False)
class Forest(TreeEnsemble):
    """falls: (features,) the fall in impurity that the tests on each bring, over all trees.

    leaves: with many classes, the leaves' shares of them. The nodes then hold no values.
    prior: (classes,) votes that are added to the trees' own. Without them, a class that no tree
        happens to name would be called impossible.
    """

    form = "forest"

    falls: FloatVector
    title: str = "Forest"
    out_of_bag: OutOfBag | None = None
    leaves: Nested[LeafValues] | None = None
    prior: FloatVector | None = None

    @property
    def baseline(self) -> Floats:
        """(outputs,) what is added to the trees' answers."""
        return np.zeros(self.schema.outputs) if self.prior is None else self.prior

    def predict(self, x: Floats) -> Floats:
        sums = self._walker.sums(x, self.schema.outputs)
        if not self.schema.classes:
            return sums / len(self.roots)
        _make_shares(sums, self.baseline)
        return sums

    def check(self) -> None:
        super().check()
        check_nodes(self.nodes, self.roots, self.schema, 0 if self.leaves else self.schema.outputs)
        if self.leaves:
            self.leaves.check_class_shares(self.nodes, len(self.schema.classes))
        elif self.schema.classes:
            check_class_shares(self.nodes)
        if self.prior is not None:
            require(len(self.prior) == len(self.schema.classes), "each class has a prior")
            require(((self.prior >= 0) & (self.prior <= 1)).all(), "each is at most one vote")
        require(len(self.falls) == len(self.schema.features), "each feature has an importance")
        require(np.isfinite(self.falls.sum()) and (self.falls >= 0).all(), "none is negative")

    def tree(self, member: int) -> Tree:
        nodes = one_tree(self.nodes, self.roots, member)
        if self.leaves:
            start = int(self.roots[member])
            own = self.leaves.between(start, start + len(nodes.test))
            nodes = own.filled_into(nodes, self.schema.outputs)
        return Tree(self.schema, nodes, f"{self.title}, tree {member}")

    def values_at(self, leaves: Ints) -> Floats:
        """Return (leaves, outputs) what some leaves answer."""
        if self.leaves:
            return self.leaves.lines(leaves, self.schema.outputs)
        return self.nodes.value[leaves]

    @cached_property
    def _walker(self) -> Walker:
        return Walker.over(self.nodes, self.roots, leaves=self.leaves)


@borrowing_kernel
def _make_shares(votes: Floats, prior: Floats) -> None:
    """Dividing by their own total keeps rounding from lifting a probability above 1."""
    for row in range(len(votes)):
        total = 0.0
        for label in range(len(prior)):
            votes[row, label] += prior[label]
            total += votes[row, label]
        for label in range(len(prior)):
            votes[row, label] /= total
