"""C4.5's pruning: by an upper confidence limit on each leaf's errors (Quinlan 1993, ch. 4)."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.trees.partition import partition
from pukeko.learners.trees.rows import SHARED, Data, Rows, Whole, assign, data_of, rows_of, tally_of
from pukeko.models.trees.nodes import LEAF, Nodes, cut_back
from pukeko.table import Table

# The simpler tree wins unless it is expected to make this many more errors.
SLACK = 0.1
# Trying to raise a branch sends rows all the way down it, which on a long chain of nodes would
# take time with the cube of its length.
MAX_RAISED_HEIGHT = 64


class Confidence(NamedTuple):
    """A confidence factor, and the z-score whose upper tail has that probability."""

    factor: float
    z: float

    @classmethod
    def of(cls, factor: float) -> "Confidence":
        return cls(float(factor), -NormalDist().inv_cdf(factor))


@borrowing_kernel
def estimated_errors(rows: float, errors: float, confidence: Confidence) -> float:
    """Return the errors to expect of a leaf that gets `errors` of its training `rows` wrong."""
    if rows <= 0:
        return 0.0
    z = confidence.z
    rate = (max(errors, 1.0) + 0.5) / rows
    limit = rows
    if rate < 1:
        margin = z * math.sqrt(rate * (1 - rate) / rows + z * z / (4 * rows * rows))
        limit *= (rate + z * z / (2 * rows) + margin) / (1 + z * z / rows)
    if errors >= 1:
        return limit
    # The normal approximation fails below one error: interpolate from the exact limit for none.
    no_error_limit: float = rows * (1 - confidence.factor ** (1 / rows))
    return no_error_limit + errors * (max(limit, 1.0) - no_error_limit)


@borrowing_kernel
def leaf_errors(tally: Floats, confidence: Confidence) -> float:
    """Return `estimated_errors` for a leaf with this tally."""
    right = 0.0
    for output in range(len(tally) - 1):
        right = max(right, tally[output])
    return estimated_errors(tally[-1], tally[-1] - right, confidence)


def prune_by_confidence(nodes: Nodes, table: Table, factor: float, raising: bool) -> Nodes:
    """Return a pruned copy of `nodes`, which must have been grown on `table`."""
    pruned = Nodes._make(array.copy() for array in nodes)
    tallest = MAX_RAISED_HEIGHT if raising else 0
    _prune(pruned, data_of(table), rows_of(table, sort=False), Confidence.of(factor), tallest)
    return cut_back(pruned, pruned.test == LEAF, table.schema)


@kernel
def _prune(nodes: Nodes, data: Data, rows: Rows, confidence: Confidence, tallest: int) -> None:
    """Bottom-up, keep each subtree, make it a leaf, or replace it with its largest branch."""
    test, first_child, branches = nodes.test, nodes.first_child, nodes.branches
    as_leaf, as_subtree = np.zeros(len(test)), np.zeros(len(test))
    heights = _heights(first_child, branches)
    no_rows = Rows(np.empty(0, np.int32), np.empty(0), np.empty(0), rows.lines, 1.0)
    # Each node is visited twice: to pass its rows down, and to be pruned after its children.
    waiting = [(0, 0, rows, False)]
    while waiting:
        node, parent, rows, revisit = waiting.pop()
        first = first_child[node]
        if not revisit:
            tally = tally_of(rows, data.classes)
            weight = nodes.weight[node] = tally[-1]
            for output in range(data.classes):
                inherited = nodes.value[parent, output]
                nodes.value[node, output] = tally[output] / weight if weight else inherited
            as_leaf[node] = as_subtree[node] = leaf_errors(tally, confidence)
            if test[node] != LEAF:
                waiting.append((node, parent, rows if heights[node] <= tallest else no_rows, True))
                parts, shares = divide(nodes, node, data.columns, rows)
                for taken in range(len(parts)):
                    nodes.share[first + taken] = shares[taken]
                    waiting.append((first + taken, node, parts[taken], False))
            continue

        largest: Whole = np.int64(first)
        as_subtree[node] = 0.0
        for child in range(first, first + branches[node]):
            as_subtree[node] += as_subtree[child]
            largest = child if nodes.weight[child] >= nodes.weight[largest] - 1e-9 else largest
        as_branch = math.inf
        if len(rows.row) and test[largest] != LEAF:
            as_branch, below = 0.0, [(largest, rows)]
            while below and as_branch <= as_subtree[node] + SLACK:
                lower, part = below.pop()
                if test[lower] == LEAF:
                    as_branch += leaf_errors(tally_of(part, data.classes), confidence)
                else:
                    parts, _ = divide(nodes, lower, data.columns, part)
                    for taken in range(len(parts)):
                        below.append((first_child[lower] + taken, parts[taken]))
            if below:
                as_branch = math.inf
        if as_leaf[node] <= min(as_subtree[node], as_branch) + SLACK:
            test[node], as_subtree[node] = LEAF, as_leaf[node]
        elif as_branch <= as_subtree[node] + SLACK:
            test[node], nodes.feature[node] = test[largest], nodes.feature[largest]
            nodes.threshold[node] = nodes.threshold[largest]
            nodes.offset[node] = nodes.offset[largest]
            first_child[node], branches[node] = first_child[largest], branches[largest]
            branches[largest] = 0
            waiting.append((node, parent, rows, False))


@kernel
def _heights(first_child: Ints, branches: Ints) -> Ints:
    heights = np.zeros(len(branches), np.int32)
    for node in range(len(branches) - 1, -1, -1):
        for child in range(first_child[node], first_child[node] + branches[node]):
            heights[node] = max(heights[node], heights[child] + 1)
    return heights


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
