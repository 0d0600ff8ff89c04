"""A tree's answers for the training rows that it did not learn from."""

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import borrowing_kernel, inlined_kernel, kernel
from pukeko.learners.ensembles.random_trees.ranks import MISSING, Ranks
from pukeko.models.trees.leaves import LeafValues
from pukeko.models.trees.nodes import AT_MOST, EQUALS, LEAF, Nodes
from pukeko.models.trees.walk import Walker


def answers_for(
    rows: Ints, x: Floats, ranks: Ranks, nodes: Nodes, leaves: LeafValues, outputs: int
) -> tuple[Ints, Floats]:
    """Return the rows in another order, and (rows, outputs) what the tree answers for each.

    They go down together, a node at a time, which is quicker than a walk for each.
    """
    rows, answers = rows.copy(), np.zeros((len(rows), outputs))
    is_divided = _send_down(rows, ranks, nodes, *leaves.arrays, answers)
    if len(divided := np.flatnonzero(is_divided)):
        answers[divided] = Walker.of_tree(nodes, leaves).sums(x[rows[divided]], outputs)
    return rows, answers


@borrowing_kernel
def add_votes(rows: Ints, answers: Floats, totals: Floats, votes: Floats) -> None:
    for place, row in enumerate(rows):
        votes[row] += 1
        for output in range(answers.shape[1]):
            totals[row, output] += answers[place, output]


@kernel
def _send_down(
    rows: Ints,
    ranks: Ranks,
    nodes: Nodes,
    starts: Ints,
    outputs: Ints,
    amounts: Floats,
    answers: Floats,
) -> Bools:
    """Order the rows by leaf and fill their answers. Return which a missing value divides."""
    spans, spare = np.empty((len(nodes.test), 2), np.uint32), np.empty_like(rows)
    spans[0, 0], spans[0, 1] = 0, len(rows)
    sides, is_divided = np.zeros((2, ranks.cells.shape[1]), np.bool_)
    for node in range(len(nodes.test)):
        (start, end), first = spans[node], nodes.first_child[node]
        if nodes.test[node] == LEAF:
            for entry in range(starts[node], starts[node + 1]):
                for place in range(start, end):
                    answers[place, np.uint32(outputs[entry])] = amounts[entry]
            continue
        own, middle = rows[start:end], np.int64(start)
        if start < end:
            middle += _partition(own, spare, sides, ranks, nodes, node, is_divided)
        spans[first, 0], spans[first, 1] = start, middle
        spans[first + 1, 0], spans[first + 1, 1] = middle, end
    return is_divided[rows]


@inlined_kernel
def _partition(
    rows: Ints, spare: Ints, sides: Bools, ranks: Ranks, nodes: Nodes, node: int, is_divided: Bools
) -> int:
    """Move the rows that go left to the front, and return how many they are."""
    test, feature, threshold = nodes.test[node], nodes.feature[node], nodes.threshold[node]
    cells, values = ranks.cells[feature], ranks.values[ranks.starts[feature] :]
    routes, right_share = (
        nodes.routes[nodes.offset[node] :],
        nodes.share[nodes.first_child[node] + 1],
    )
    # A loop that looks up where to write, and then writes there, is slower than these two.
    for place in range(len(rows)):
        cell = np.uint32(cells[np.uint32(rows[place])])
        if cell == MISSING:
            sides[place] = right_share == 1
            is_divided[rows[place]] |= 0 < right_share < 1
        elif test == AT_MOST:
            sides[place] = values[cell] > threshold
        else:
            sides[place] = cell != threshold if test == EQUALS else routes[cell] == 1
    left, right = np.uint64(0), np.uint64(0)
    for place in range(len(rows)):
        side = np.uint64(sides[place])
        rows[left] = spare[right] = rows[place]
        left, right = left + np.uint64(1) - side, right + side
    for place in range(right):
        rows[left + np.uint64(place)] = spare[place]
    return int(np.int64(left))
