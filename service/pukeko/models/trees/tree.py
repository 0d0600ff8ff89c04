"""A single decision or regression tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats
from pukeko.models import Form
from pukeko.models.trees.checks import check_class_shares, check_nodes
from pukeko.models.trees.nodes import LEAF, Nodes, StoredNodes, depths, parents
from pukeko.models.trees.walk import Walker
from pukeko.stored import require


@dataclass(frozen=True, eq=False)
class Tree(Form):
    """laplace: probabilities count one more row of every class in each leaf."""

    form = "tree"

    nodes: StoredNodes
    title: str = "Tree"
    laplace: bool = False

    def predict(self, x: Floats) -> Floats:
        return self._walker.sums(x, self.schema.outputs)

    def size(self) -> dict[str, int]:
        return {
            "leaves": int((self.nodes.test == LEAF).sum()),
            "nodes": len(self.nodes.test),
            "depth": int(depths(self.nodes).max()),
        }

    def check(self) -> None:
        check_nodes(self.nodes, np.zeros(1, dtype=np.int32), self.schema, self.schema.outputs)
        if self.schema.classes:
            check_class_shares(self.nodes)
        require(bool(self.schema.classes) or not self.laplace, "only classes are smoothed")

    @cached_property
    def smoothed_nodes(self) -> Nodes:
        """The nodes with the values that they predict."""
        nodes = self.nodes
        if not self.laplace:
            return nodes
        rows = np.where(nodes.weight > 0, nodes.weight, nodes.weight[parents(nodes)])[:, None]
        return nodes._replace(value=(nodes.value * rows + 1) / (rows + self.schema.outputs))

    @cached_property
    def _walker(self) -> Walker:
        return Walker.of_tree(self.smoothed_nodes)
