"""C4.5's pruning: by an upper confidence limit on each leaf's errors (Quinlan 1993, ch. 4)."""

import math
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.trees.descent import descend
from pukeko.learners.trees.rows import (
    Data,
    Rows,
    data_of,
    rows_of,
    tally_of,
)
from pukeko.learners.trees.sharing import Sharing
from pukeko.models.trees.nodes import LEAF, Nodes, cut_back
from pukeko.table import Table

# The simpler tree wins unless it is expected to make this many more errors.
SLACK = 0.1
# Trying to raise a branch sends rows all the way down it, which on a long chain of nodes would
# take time with the cube of its length.
MAX_RAISED_HEIGHT = 64

# A node, and the rows that reach it.
Place = tuple[int, Rows]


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
    may_raise = _heights(nodes.first_child, nodes.branches) <= (MAX_RAISED_HEIGHT if raising else 0)
    as_leaf, as_subtree = np.zeros((2, len(may_raise)))
    work = _Work(pruned, data_of(table), Confidence.of(factor), may_raise, as_leaf, as_subtree)
    rows = rows_of(table, sort=False)
    _count(work, 0, 0, tally_of(rows, work.data.classes))
    with Sharing.over(len(table)) as sharing:
        if pruned.test[0] != LEAF:
            _prune_apart(work, (0, rows), sharing)
    return cut_back(pruned, pruned.test == LEAF, table.schema)


class _Work(NamedTuple):
    """By node: whether a branch may be raised into it, and its errors as a leaf and as it is."""

    nodes: Nodes
    data: Data
    confidence: Confidence
    may_raise: Bools
    as_leaf: Floats
    as_subtree: Floats


def _prune_apart(work: _Work, place: Place, sharing: Sharing) -> None:
    """As `_prune`, but each child of a large node is a piece of its own."""
    node, rows = place
    if not sharing.is_large(len(rows.row)):
        return _prune(work, node, rows)
    while True:
        sharing.map(partial(_prune_apart, work), _pass_down(work, node, rows))
        largest, as_branch = _add_up_children(work, node), math.inf
        if work.may_raise[node] and work.nodes.test[largest] != LEAF:
            limit = work.as_subtree[node] + SLACK
            as_branch = _errors_apart(work, limit, (largest, rows), sharing)
        if not _settle(work, node, largest, as_branch):
            return None


def _errors_apart(work: _Work, limit: float, place: Place, sharing: Sharing) -> float:
    """As `_errors_below`, likewise."""
    is_large = sharing.is_large(len(place[1].row))
    errors, waiting = _errors_below(work, *place, -1.0 if is_large else limit)
    if is_large:
        return errors + sum(sharing.map(partial(_errors_apart, work, limit), waiting))
    return math.inf if waiting else errors


@kernel
def _prune(work: _Work, top: int, rows: Rows) -> None:
    """Bottom-up, keep each subtree, make it a leaf, or replace it with its largest branch."""
    no_rows = Rows(np.empty(0, np.int32), np.empty(0), np.empty(0), rows.lines, 1.0)
    # Each test is visited twice: to pass its rows down, and to be pruned after its children.
    waiting = [(top, rows, False)]
    while waiting:
        node, rows, revisit = waiting.pop()
        if not revisit:
            waiting.append((node, rows if work.may_raise[node] else no_rows, True))
            for child, part in _pass_down(work, node, rows):
                waiting.append((child, part, False))
            continue
        largest, as_branch = _add_up_children(work, node), math.inf
        if len(rows.row) and work.nodes.test[largest] != LEAF:
            errors, unfinished = _errors_below(work, largest, rows, work.as_subtree[node] + SLACK)
            as_branch = math.inf if unfinished else errors
        if _settle(work, node, largest, as_branch):
            waiting.append((node, rows, False))


@borrowing_kernel
def _count(work: _Work, node: int, parent: int, tally: Floats) -> None:
    """Give a node the weight, the class shares and the errors of the rows that now reach it."""
    value, weight = work.nodes.value, tally[-1]
    for output in range(len(tally) - 1):
        value[node, output] = tally[output] / weight if weight else value[parent, output]
    work.nodes.weight[node] = weight
    work.as_leaf[node] = work.as_subtree[node] = leaf_errors(tally, work.confidence)


@kernel
def _pass_down(work: _Work, node: int, rows: Rows) -> list[Place]:
    """Count a node's children, and return those that are tests."""
    inner, first = [(node, rows)][:0], work.nodes.first_child[node]
    tallies = descend(work.nodes, node, work.data, rows, inner)
    _count_children(work, node, first, tallies)
    return inner


@borrowing_kernel
def _count_children(work: _Work, node: int, first: int, tallies: Floats) -> None:
    for taken in range(len(tallies)):
        _count(work, first + taken, node, tallies[taken, :-1])
        work.nodes.share[first + taken] = tallies[taken, -1]


@borrowing_kernel
def _add_up_children(work: _Work, node: int) -> int:
    """Write the errors of a node's subtree, and return its largest child."""
    weight, first = work.nodes.weight, work.nodes.first_child[node]
    largest, work.as_subtree[node] = first, 0.0
    for child in range(first, first + work.nodes.branches[node]):
        work.as_subtree[node] += work.as_subtree[child]
        largest = child if weight[child] >= weight[largest] - 1e-9 else largest
    return int(largest)


@kernel
def _errors_below(work: _Work, top: int, rows: Rows, limit: float) -> tuple[float, list[Place]]:
    """Add up a subtree's errors if these rows came to it, until they pass the limit.

    Returns them, and the tests that were not reached.
    """
    errors, waiting = 0.0, [(top, rows)]
    while True:
        node, rows = waiting.pop()
        if len(rows.row):
            tallies = descend(work.nodes, node, work.data, rows, waiting)
            errors += _leaves_errors(work, node, tallies)
        if not waiting or errors > limit:
            return errors, waiting


@borrowing_kernel
def _leaves_errors(work: _Work, node: int, tallies: Floats) -> float:
    errors, first = 0.0, work.nodes.first_child[node]
    for taken in range(len(tallies)):
        if work.nodes.test[first + taken] == LEAF:
            errors += leaf_errors(tallies[taken, :-1], work.confidence)
    return errors


@borrowing_kernel
def _settle(work: _Work, node: int, largest: int, as_branch: float) -> bool:
    """Keep the best of the three. Return whether that is the branch, which is then pruned anew."""
    nodes, as_leaf, as_subtree = work.nodes, work.as_leaf[node], work.as_subtree[node]
    if as_leaf <= min(as_subtree, as_branch) + SLACK:
        nodes.test[node], work.as_subtree[node] = LEAF, as_leaf
        return False
    if as_branch > as_subtree + SLACK:
        return False
    for array in (nodes.test, nodes.feature, nodes.offset, nodes.first_child, nodes.branches):
        array[node] = array[largest]
    nodes.threshold[node], nodes.branches[largest] = nodes.threshold[largest], 0
    return True


@kernel
def _heights(first_child: Ints, branches: Ints) -> Ints:
    heights = np.zeros(len(branches), np.int32)
    for node in range(len(branches) - 1, -1, -1):
        for child in range(first_child[node], first_child[node] + branches[node]):
            heights[node] = max(heights[node], heights[child] + 1)
    return heights
