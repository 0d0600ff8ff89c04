"""Leaves' values without their zeros. Of many classes, a leaf of a forest holds one or a few."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models.trees.nodes import LEAF, Nodes, spans
from pukeko.stored import FloatVector, IntVector, Stored, require, require_spans


@dataclass(frozen=True, eq=False)
class LeafValues(Stored):
    """It stands in for `Nodes.value`, which then has no columns.

    starts: (nodes + 1,) a node's entries lie from its start up to the next's. Inner ones have none.
    outputs, amounts: (entries,) which output each is for, and its value.
    """

    form = "leaf_values"

    starts: IntVector
    outputs: IntVector
    amounts: FloatVector

    @classmethod
    def joined(cls, trees: list["LeafValues"]) -> "LeafValues":
        sizes = np.concatenate([[0], *(np.diff(tree.starts) for tree in trees)])
        return cls(
            np.cumsum(sizes, dtype=np.int32),
            np.concatenate([tree.outputs for tree in trees]),
            np.concatenate([tree.amounts for tree in trees]),
        )

    @property
    def arrays(self) -> tuple[Ints, Ints, Floats]:
        """As kernels take them."""
        return self.starts, self.outputs, self.amounts

    def between(self, start: int, stop: int) -> "LeafValues":
        """Those of a run of nodes, such as one tree."""
        entries = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - entries.start
        return LeafValues(starts, self.outputs[entries], self.amounts[entries])

    def lines(self, leaves: Ints, outputs: int) -> Floats:
        """Return (leaves, outputs) the values of some leaves in full."""
        sizes = self.starts[leaves + 1] - self.starts[leaves]
        entries, lines = spans(self.starts[leaves], sizes), np.zeros((len(leaves), outputs))
        owners = np.repeat(np.arange(len(leaves)), sizes)
        np.add.at(lines, (owners, self.outputs[entries]), self.amounts[entries])
        return lines

    def representatives(self, leaves: Ints) -> Ints:
        """Return, for each leaf, one with the same values: those of one class alone share one."""
        first = self.starts[leaves]
        is_alone = (self.starts[leaves + 1] - first == 1) & (self.amounts[first] == 1)
        kinds = np.where(is_alone, self.outputs[first], ~leaves)
        _, earliest, kind = np.unique(kinds, return_index=True, return_inverse=True)
        return leaves[earliest[kind]]

    def column(self, output: int) -> Floats:
        """Return (nodes, 1) each leaf's value for one output."""
        entries, column = np.flatnonzero(self.outputs == output), np.zeros(len(self.starts) - 1)
        owners = np.searchsorted(self.starts, entries, side="right") - 1
        np.add.at(column, owners, self.amounts[entries])
        return column[:, np.newaxis]

    def filled_into(self, nodes: Nodes, outputs: int) -> Nodes:
        """Return the nodes with values of their own. An inner node's is the mean of its leaves'."""
        value = _in_full(*self.arrays, nodes.first_child, nodes.branches, nodes.weight, outputs)
        return nodes._replace(value=value)

    def check(self) -> None:
        require_spans(self.starts, len(self.outputs))
        require(len(self.amounts) == len(self.outputs), "each entry has an amount")

    def check_class_shares(self, nodes: Nodes, classes: int) -> None:
        sizes, is_leaf = np.diff(self.starts), nodes.test == LEAF
        require(np.array_equal(sizes > 0, is_leaf), "leaves, and only they, have values")
        require(((self.outputs >= 0) & (self.outputs < classes)).all(), "classes exist")
        require(((self.amounts >= 0) & (self.amounts <= 2)).all(), "values are class shares")
        totals = np.add.reduceat(self.amounts, self.starts[:-1][is_leaf])
        require(np.allclose(totals, 1, rtol=0, atol=1e-6), "class shares sum to 1")


# For trees whose nodes hold their own values.
NO_LEAF_VALUES = LeafValues(np.zeros(1, np.int32), np.empty(0, np.int32), np.empty(0))


@kernel
def _in_full(
    starts: Ints,
    outputs: Ints,
    amounts: Floats,
    first_child: Ints,
    branches: Ints,
    weight: Floats,
    width: int,
) -> Floats:
    value = np.zeros((len(branches), width))
    for node in range(len(branches) - 1, -1, -1):
        for entry in range(starts[node], starts[node + 1]):
            value[node, outputs[entry]] += amounts[entry]
        below, total = range(first_child[node], first_child[node] + branches[node]), 0.0
        for child in below:
            total += weight[child]
        for child in below:
            part = weight[child] / total if total > 0 else 1 / branches[node]
            for output in range(width):
                value[node, output] += part * value[child, output]
    return value
