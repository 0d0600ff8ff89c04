"""A tree with soft thresholds in a graph, which works out the row's share at every node."""

import numpy as np

from pukeko.export.onnx.rows import Rows
from pukeko.export.onnx.tensors import Tensor, constant, in_batches, where
from pukeko.export.refusals import unknown_part
from pukeko.models.trees.nodes import AT_MOST, LEAF, Nodes, parents
from pukeko.models.trees.soft import SoftTree
from pukeko.models.trees.walk import branch_taken
from pukeko.table import Schema


def soft_tree_outputs(model: SoftTree, rows: Rows) -> Tensor:
    nodes, outputs = model.tree.smoothed_nodes, model.schema.outputs
    if np.isin(nodes.feature[~np.isin(nodes.test, (LEAF, AT_MOST))], model.schema.numeric).any():
        raise unknown_part(model)  # No learner makes a soft tree with other tests of numbers.
    if len(nodes.test) == 1:
        return rows.repeated(nodes.value[0].clip(max=1))
    parent, leaves = parents(nodes), np.flatnonzero(nodes.test == LEAF)
    tested, places = np.unique(nodes.feature[parent], return_inverse=True)

    def shares_of_leaves(x: Tensor) -> Tensor:
        shares, above = _shares_from_parents(model, x.take(places, axis=1)), parent
        # Each step doubles the length of the paths whose shares have been multiplied.
        while above.any():
            shares, above = shares * shares.take(above, axis=1), above[above]
        return (shares.take(leaves, axis=1) @ nodes.value[leaves]).at_most(1)

    return in_batches(rows.matrix(tested.tolist()), shares_of_leaves, outputs, len(parent))


def _shares_from_parents(model: SoftTree, cells: Tensor) -> Tensor:
    """cells: (rows, nodes) the value that each node's parent tests. The root gets 1."""
    nodes = model.tree.nodes
    parent = parents(nodes)
    branch = np.arange(len(parent)) - nodes.first_child[parent]
    is_cut = constant(nodes.test[parent] == AT_MOST)

    low, middle, high = model.bands[parent].T
    reach = where(cells < middle, middle / 2 - low / 2, high / 2 - middle / 2)
    within = where(reach > 0, 0.5 - (cells / 2 - middle / 2) / reach / 2, 0.5)
    below = where(cells <= low, 1, where(cells >= high, 0, within))

    starts, takes = _takes(nodes, model.schema)
    codes = where(is_cut | cells.is_nan(), 0, cells).astype(np.int64)
    known = where(
        is_cut, where(constant(branch == 0), below, 1 - below), constant(takes).take(codes + starts)
    )
    return where(constant(branch < 0), 1, where(cells.is_nan(), nodes.share, known))


def _takes(nodes: Nodes, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
    """Return where each node's run starts, and runs of whether each category leads to it."""
    starts: list[int] = []
    takes: list[bool] = []
    for node, at in enumerate(parents(nodes).tolist()):
        starts.append(len(takes))
        test = nodes.threshold[at], nodes.offset[at], nodes.branches[at], nodes.routes, nodes.cuts
        for code in range(max(schema.levels[nodes.feature[at]], 1)):
            taken = branch_taken(nodes.test[at], float(code), *test)
            takes.append(nodes.first_child[at] + taken == node)
    return np.array(starts, np.int64), np.array(takes, np.float64)
