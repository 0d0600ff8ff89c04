"""Sending rows down a tree that is already grown, a node at a time."""

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.trees.partition import is_too_many, partition
from pukeko.learners.trees.rows import SHARED, Data, Rows, Whole, assign, tally_of, write_branches
from pukeko.models.trees.nodes import LEAF, Nodes

# Up to this many, a pass over the rows for each child beats dealing them out to all.
MAX_CHILDREN_PICKED = 4


@kernel
def divide(nodes: Nodes, node: Whole, columns: Floats, rows: Rows) -> tuple[list[Rows], Floats]:
    """Return the rows that take each branch of a node, and each branch's share of them."""
    branch, shares = assign(
        rows,
        columns[nodes.feature[node]],
        np.int64(nodes.test[node]),
        nodes.threshold[node],
        nodes.routes[nodes.offset[node] :],
        np.int64(nodes.branches[node]),
        np.int64(SHARED),
    )
    return partition(rows, branch, shares), shares


@kernel
def descend(
    nodes: Nodes, node: Whole, data: Data, rows: Rows, inner: list[tuple[int, Rows]]
) -> Floats:
    """As `divide`, for classes, but a child that is a leaf is only counted.

    Adds each other child to `inner`, with its rows. Returns (branches, classes + 2) every child's
    tally and then its share.
    """
    count, first, branches = len(rows.row), nodes.first_child[node], nodes.branches[node]
    branch, tallies = np.empty(count, np.int32), np.zeros((branches + 1, data.classes + 2))
    column, routes = data.columns[nodes.feature[node]], nodes.routes[nodes.offset[node] :]
    test, threshold = np.int64(nodes.test[node]), nodes.threshold[node]
    write_branches(rows.row, column, test, threshold, routes, np.int64(branches), branch)
    size = _tally_branches(branch, rows, tallies)

    tests = 0
    for child in range(first, first + branches):
        tests += nodes.test[child] != LEAF
    if tests > MAX_CHILDREN_PICKED or is_too_many(count, size, rows.copies):
        for taken, part in enumerate(divide(nodes, node, data.columns, rows)[0]):
            for output, weight in enumerate(tally_of(part, data.classes)):
                tallies[taken, output] = weight
            if nodes.test[first + taken] != LEAF:
                inner.append((first + taken, part))
        return tallies[:branches]

    copies = rows.copies * size / max(count, 1)
    for taken in range(branches):
        if nodes.test[first + taken] != LEAF:
            inner.append((first + taken, _pick(rows, branch, taken, tallies, copies)))
    return tallies[:branches]


@borrowing_kernel
def _tally_branches(branch: Ints, rows: Rows, tallies: Floats) -> int:
    """Fill `tallies`, whose last line is for shared rows. Return how many rows result."""
    weight, target = rows.weight, rows.target
    branches, total, shared = len(tallies) - 1, tallies.shape[1] - 2, 0
    for place in range(len(branch)):
        tallies[np.uint32(branch[place]), np.uint32(np.int32(target[place]))] += weight[place]
        shared += branch[place] == branches
    known, sharing = 0.0, 0
    for taken in range(branches + 1):
        for output in range(total):
            tallies[taken, total] += tallies[taken, output]
        known += tallies[taken, total] if taken < branches else 0.0
    for taken in range(branches):
        share = tallies[taken, -1] = tallies[taken, total] / known if known > 0 else 1 / branches
        sharing += share > 0
        for output in range(total + 1):
            tallies[taken, output] += share * tallies[branches, output]
    return len(branch) + shared * (sharing - 1)


@kernel
def _pick(rows: Rows, branch: Ints, taken: int, tallies: Floats, copies: float) -> Rows:
    """Return the rows of one branch, with its share of those that lack the value."""
    lacking, share, end = len(tallies) - 1, tallies[taken, -1], np.uint64(0)
    shared, places = lacking if share > 0 else taken, np.empty(len(branch) + 1, np.uint32)
    for place in range(len(branch)):
        places[end] = place
        end += np.uint64((branch[place] == taken) | (branch[place] == shared))
    row, weight, target = np.empty(end, np.int32), np.empty(end), np.empty(end)
    for at in range(len(row)):
        old = places[at]
        row[at], target[at] = rows.row[old], rows.target[old]
        weight[at] = rows.weight[old] * (share if branch[old] == lacking else 1.0)
    return Rows(row, weight, target, rows.lines, copies)
