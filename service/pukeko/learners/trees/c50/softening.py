"""Finding how far each cut of a tree could move at little cost (Quinlan 1993, chapter 8)."""

import math

import numpy as np

from pukeko.arrays import Floats
from pukeko.learners.trees.descent import divide
from pukeko.learners.trees.rows import Rows, rows_of
from pukeko.models.trees import Tree
from pukeko.models.trees.nodes import AT_MOST, LEAF, children
from pukeko.models.trees.soft import SoftTree
from pukeko.models.trees.walk import Walker
from pukeko.table import Table


def softened(tree: Tree, table: Table) -> SoftTree:
    """Give each cut the band in which moving it adds less than a standard error to its errors."""
    nodes, walker = tree.nodes, Walker.of_tree(tree.smoothed_nodes)
    bands = np.zeros((len(nodes.test), 3))
    waiting = [(0, rows_of(table, sort=False))]
    while waiting:
        node, rows = waiting.pop()
        if nodes.test[node] == AT_MOST:
            bands[node] = _band(walker, node, rows, table)
        if nodes.test[node] != LEAF:
            parts, _ = divide(nodes, node, table.columns, rows)
            waiting += zip(children(nodes, node), parts, strict=True)
    return SoftTree(table.schema, tree, bands)


def _band(walker: Walker, node: int, rows: Rows, table: Table) -> tuple[float, float, float]:
    nodes = walker.nodes
    column, cut = table.columns[nodes.feature[node]], float(nodes.threshold[node])
    known = ~np.isnan(column[rows.row])
    row, weight = rows.row[known], rows.weight[known]
    values, place = np.unique(column[row], return_inverse=True)
    below = int(np.searchsorted(values, cut, side="right"))
    if not 0 < below < len(values):
        return cut, cut, cut

    def errors_under(child: int) -> Floats:
        subtree = walker._replace(roots=np.array([child], dtype=np.int32))
        answers = subtree.sums(table.x[row], table.schema.outputs).argmax(axis=1)
        return np.bincount(place, weight * (answers != table.labels[row])).astype(np.float64)

    left, right = map(errors_under, children(nodes, node))
    errors, total = left[:below].sum() + right[below:].sum(), weight.sum()
    allowed = math.sqrt(max((errors + 0.5) * (total - errors - 0.5), 0) / total)
    low = _farthest(values[:below][::-1], (right - left)[:below][::-1], allowed)
    high = _farthest(values[below:], (left - right)[below:], allowed)
    return low, values[below - 1] / 2 + values[below] / 2, high


def _farthest(values: Floats, added_errors: Floats, allowed: float) -> float:
    """Going outward from the cut, the first value that it costs too much to pass, or the last."""
    too_costly = added_errors.cumsum() > allowed
    return float(values[too_costly.argmax() if too_costly.any() else -1])
