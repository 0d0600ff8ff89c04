"""The flat arrays that hold any tree, or many trees end to end."""

from typing import Annotated, Any, NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import CoreSchema, core_schema

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import kernel
from pukeko.stored import FloatMatrix, FloatVector, IntVector
from pukeko.table import Schema

# The kinds of test, and the branch that each gives a known cell.
LEAF = 0
AT_MOST = 1  # 0 if cell <= threshold, else 1
EQUALS = 2  # 0 if cell == threshold, else 1
ROUTED = 3  # routes[offset + cell]
BANDED = 4  # how many of the branches - 1 cuts from cuts[offset] on lie below the cell


class Nodes(NamedTuple):
    """A node's children are adjacent and come after it. All but the last two are by node.

    feature, first_child, branches: 0 for a leaf.
    share: how much of a row comes here when it lacks the value that the parent tests. Siblings'
        shares sum to 1; a default direction is shares of 1 and 0.
    weight: the training rows that came here.
    value: (nodes, outputs) their class shares or their mean; the parent's where none came.
    """

    test: IntVector
    feature: IntVector
    threshold: FloatVector
    offset: IntVector
    first_child: IntVector
    branches: IntVector
    share: FloatVector
    weight: FloatVector
    value: FloatMatrix
    routes: IntVector
    cuts: FloatVector


BY_NODE = Nodes._fields[:-2]


def _stored_as_tuple(_type: Any, handler: Any) -> CoreSchema:
    arrays = tuple(get_type_hints(Nodes, include_extras=True).values())
    plain = handler(tuple[arrays])  # type: ignore[valid-type]
    return core_schema.no_info_after_validator_function(Nodes._make, plain)


StoredNodes = Annotated[Nodes, GetPydanticSchema(_stored_as_tuple)]


def children(nodes: Nodes, node: int) -> range:
    first = int(nodes.first_child[node])
    return range(first, first + int(nodes.branches[node]))


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Every range(start, start + length), end to end."""
    ends = np.cumsum(lengths)
    positions = np.repeat(starts - (ends - lengths), lengths) + np.arange(lengths.sum())
    return np.asarray(positions, dtype=np.int32)


def parents(nodes: Nodes) -> Ints:
    """(nodes,) each one's parent. A root is its own."""
    parent = np.arange(len(nodes.test), dtype=np.int32)
    parent[spans(nodes.first_child, nodes.branches)] = np.repeat(parent, nodes.branches)
    return parent


@kernel
def sum_above(first_child: Ints, branches: Ints, amounts: Ints) -> Ints:
    """(nodes,) the sum of `amounts` over each one's ancestors."""
    sums = np.zeros(len(branches), np.int32)
    for node in range(len(branches)):
        for child in range(first_child[node], first_child[node] + branches[node]):
            sums[child] = sums[node] + amounts[node]
    return sums


def depths(nodes: Nodes) -> Ints:
    return sum_above(nodes.first_child, nodes.branches, np.ones_like(nodes.branches))


def cut_back(nodes: Nodes, leaves: Bools, schema: Schema) -> Nodes:
    """A single tree with the nodes marked in `leaves` made leaves, and all below them gone."""
    stops = (leaves | (nodes.test == LEAF)).astype(np.int32)
    kept = sum_above(nodes.first_child, nodes.branches, stops) == 0
    kept[1:] &= _reached(nodes)[1:]
    new_number = (np.cumsum(kept) - 1).astype(np.int32)
    small = nodes._replace(**{name: getattr(nodes, name)[kept] for name in BY_NODE})
    small.first_child[:] = new_number[small.first_child]
    for array in small[: BY_NODE.index("share")]:
        array[stops[kept] == 1] = 0
    routed = small.test == ROUTED
    lengths = schema.levels[small.feature[routed]]
    routes = nodes.routes[spans(small.offset[routed], lengths)]
    small.offset[routed] = np.cumsum(lengths) - lengths
    return small._replace(routes=routes)


def _reached(nodes: Nodes) -> Bools:
    """Which nodes descend from node 0. Raising a subtree leaves others adrift."""
    is_first = np.zeros_like(nodes.branches)
    is_first[0] = 1
    reached: Bools = sum_above(nodes.first_child, nodes.branches, is_first) > 0
    return reached


def joined(trees: list[Nodes]) -> tuple[Nodes, Ints]:
    """Many trees end to end, and their roots. It empties `trees` as it goes, to spare memory."""
    starts = np.zeros((len(trees) + 1, 3), dtype=np.int32)
    starts[1:] = np.cumsum([(len(t.test), len(t.routes), len(t.cuts)) for t in trees], axis=0)
    totals = [starts[-1, 0]] * len(BY_NODE) + [starts[-1, 1], starts[-1, 2]]
    examples: tuple[NDArray[Any], ...] = trees[0]
    whole = [
        np.empty((total, *array.shape[1:]), array.dtype)
        for total, array in zip(totals, examples, strict=True)
    ]
    while trees:
        tree = trees.pop()
        root, route, cut = starts[len(trees)]
        moved: tuple[NDArray[Any], ...] = tree._replace(
            first_child=np.where(tree.test == LEAF, 0, tree.first_child + root),
            offset=tree.offset + route * (tree.test == ROUTED) + cut * (tree.test == BANDED),
        )
        places = [root] * len(BY_NODE) + [route, cut]
        for target, start, array in zip(whole, places, moved, strict=True):
            target[start : start + len(array)] = array
    return Nodes._make(whole), starts[:-1, 0].copy()


def one_tree(nodes: Nodes, roots: Ints, member: int) -> Nodes:
    """One of the trees that `joined` put together."""
    start = roots[member]
    stop = roots[member + 1] if member + 1 < len(roots) else len(nodes.test)
    tree = nodes._replace(**{name: getattr(nodes, name)[start:stop] for name in BY_NODE})
    return tree._replace(first_child=np.maximum(tree.first_child - start, 0))


def impurity_falls(nodes: Nodes, features: int) -> Floats:
    """(features,) how far the tests on each lower the Gini impurity or the squared error."""
    parent = parents(nodes)
    scale = max(np.abs(nodes.value).max(), 1.0)
    shift = (nodes.value - nodes.value[parent]) / scale
    falls = nodes.weight * (shift**2).sum(axis=1)
    return np.bincount(nodes.feature[parent], falls, features).astype(np.float64)
