"""A decision tree whose cuts are bands, within which a row goes partly down each branch."""

import math
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats
from pukeko.kernels import borrowing_kernel
from pukeko.models import Form
from pukeko.models.trees.nodes import AT_MOST, LEAF, Nodes
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import Visits, branch_taken
from pukeko.stored import FloatMatrix, Nested, require, require_dates

LOW, MIDDLE, HIGH = range(3)


@dataclass(frozen=True, eq=False)
class SoftTree(Form):
    """It is neither a `Tree` nor a wrapper, since what holds of `tree` need not hold of it.

    bands: (nodes, 3) for each cut of a number, the values at which all, half and none of a row
        takes the first branch. The share falls in a straight line from each to the next.
    """

    form = "soft_tree"

    tree: Nested[Tree]
    bands: FloatMatrix

    def predict(self, x: Floats) -> Floats:
        nodes, sums = self.tree.smoothed_nodes, np.zeros((len(x), self.schema.outputs))
        _add_leaves(nodes, self.bands, np.ascontiguousarray(x), Visits.with_room_for(nodes), sums)
        return sums.clip(max=1)

    def nodes_reached(self, row: Floats) -> Visits:
        """Return every node that some of the row reaches, each after its parent."""
        visits = Visits.with_room_for(self.tree.nodes)
        count = _visit(self.tree.nodes, self.bands, np.array(row, dtype=np.float64), visits)
        return Visits(visits.node[:count], visits.parent[:count], visits.share[:count])

    def size(self) -> dict[str, int]:
        return self.tree.size()

    def check(self) -> None:
        nodes, bands = self.tree.nodes, self.bands
        require(self.tree.schema == self.schema, "the tree takes the same columns")
        require(bool(self.schema.classes), "the target has classes")
        require(bands.shape == (len(nodes.test), 3), "each node has a band")
        require(np.isfinite(bands).all() and (bands[:, 1:] >= bands[:, :-1]).all(), "bands rise")
        for end in (LOW, HIGH):
            require_dates(self.schema.features, nodes.feature, bands[:, end])


@borrowing_kernel
def _share_below(cell: float, low: float, middle: float, high: float) -> float:
    if cell <= low or cell >= high:
        return 1.0 if cell <= low else 0.0
    # Halved first, since the difference of two finite numbers can overflow.
    reach = middle / 2 - low / 2 if cell < middle else high / 2 - middle / 2
    return 0.5 - (cell / 2 - middle / 2) / reach / 2 if reach else 0.5


@borrowing_kernel
def _visit(nodes: Nodes, bands: Floats, row: Floats, visits: Visits) -> int:
    visits.node[0], visits.parent[0], visits.share[0] = 0, 0, 1.0
    done, count = 0, 1
    while done < count:
        node, share = visits.node[done], visits.share[done]
        done += 1
        kind, cell, branches = nodes.test[node], row[nodes.feature[node]], nodes.branches[node]
        for taken in range(branches):
            child = nodes.first_child[node] + taken
            if math.isnan(cell):
                part = nodes.share[child]
            elif kind == AT_MOST:
                part = _share_below(cell, bands[node, LOW], bands[node, MIDDLE], bands[node, HIGH])
                part = 1 - part if taken else part
            else:
                cut, offset = nodes.threshold[node], nodes.offset[node]
                branch = branch_taken(kind, cell, cut, offset, branches, nodes.routes, nodes.cuts)
                part = 1.0 * (taken == branch)
            if part > 0:
                visits.node[count], visits.parent[count] = child, node
                visits.share[count] = share * part
                count += 1
    return count


@borrowing_kernel
def _add_leaves(nodes: Nodes, bands: Floats, x: Floats, visits: Visits, sums: Floats) -> None:
    for row in range(len(x)):
        for at in range(_visit(nodes, bands, x[row], visits)):
            node = visits.node[at]
            if nodes.test[node] == LEAF:
                for output in range(sums.shape[1]):
                    sums[row, output] += visits.share[at] * nodes.value[node, output]
