"""Grow just enough of a C4.5 tree to find one leaf that pruning will keep.

A path is an array (tests, 4) of feature, low, high and share. A cell passes a test if
low < cell <= high, and a missing one passes by that share.
"""

import math
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.learners.trees.confidence import SLACK, Confidence, leaf_errors
from pukeko.learners.trees.impurity import entropy
from pukeko.learners.trees.policy import TIE, Policy
from pukeko.learners.trees.rows import SHARED, Data, Entries, Rows, assign, tally_of
from pukeko.learners.trees.splits import Split, best_split
from pukeko.models.trees.nodes import AT_MOST, LEAF


class _Fork(NamedTuple):
    """A node that has been split.

    shares: (branches,). tallies: (branches, classes + 1).
    entropies: (branches,) of each that is still to be visited, and infinite for the others.
    """

    split: Split
    shares: Floats
    tallies: Floats
    entropies: Floats
    is_worth_keeping: bool


@kernel
def best_leaf(
    data: Data, policy: Policy, confidence: Confidence, rows: Rows
) -> tuple[Floats, Floats]:
    """Return the path and tally of the largest leaf. The path is empty if that is the root.

    The purest branch is expanded first, and all work stops at the first subtree that pruning
    keeps. So each branch already visited is a leaf, unless it leads to the next fork.
    """
    root = tally_of(rows, data.classes)
    split, routes = best_split(data, policy, rows, root)
    if split.test == LEAF:
        return np.empty((0, 4)), root
    fork, branch = _fork(data, confidence, rows, root, split, routes)
    # `divided` holds the rows of only those forks that have a branch left to visit.
    forks, way, divided = [fork], [0], [(rows, branch)]
    while forks:
        fork = forks[-1]
        taken = way[-1] = _purest(fork.entropies)
        if taken < 0:
            if fork.is_worth_keeping:
                return _largest_leaf(forks, way)
            forks.pop()
            way.pop()
            continue
        fork.entropies[taken], tally = math.inf, fork.tallies[taken]
        rows, branch = divided.pop() if _purest(fork.entropies) < 0 else divided[-1]
        if not _may_split(tally, policy):
            continue
        rows = pick(rows, _branch_weights(rows.weight, branch, taken, fork.shares[taken]))
        split, routes = best_split(data, policy, rows, tally)
        if split.test != LEAF:
            fork, branch = _fork(data, confidence, rows, tally, split, routes)
            forks.append(fork)
            way.append(0)
            divided.append((rows, branch))
    return np.empty((0, 4)), root


@kernel
def shares_down(path: Floats, columns: Floats, rows: Ints) -> Floats:
    """Return how much of each row goes down `path`."""
    shares = np.ones(len(rows))
    for test in range(len(path)):
        cells, low, high = columns[int(path[test, 0])], path[test, 1], path[test, 2]
        for place in range(len(rows)):
            cell = cells[np.uint32(rows[place])]
            shares[place] *= path[test, 3] if math.isnan(cell) else (low < cell) & (cell <= high)
    return shares


@kernel
def _fork(
    data: Data, confidence: Confidence, rows: Rows, tally: Floats, split: Split, routes: Ints
) -> tuple[_Fork, Ints]:
    """The fork, judged as if its branches were leaves, and the branch of each row."""
    column, classes = data.columns[split.feature], data.classes
    branch, shares = assign(
        rows, column, split.test, split.threshold, routes, split.branches, split.missing
    )
    tallies, shared = np.zeros((len(shares), classes + 1)), np.zeros(classes)
    for place, taken in enumerate(branch):
        if taken == SHARED:
            shared[int(rows.target[place])] += rows.weight[place]
        else:
            tallies[taken, int(rows.target[place])] += rows.weight[place]
    entropies, errors = np.empty(len(shares)), 0.0
    for taken, share in enumerate(shares):
        entropies[taken] = math.inf
        if share > 0:
            for label in range(classes):
                tallies[taken, label] += share * shared[label]
                tallies[taken, classes] += tallies[taken, label]
            entropies[taken] = entropy(tallies[taken, :classes])
            errors += leaf_errors(tallies[taken], confidence)
    is_worth_keeping = leaf_errors(tally, confidence) > errors + SLACK
    return _Fork(split, shares, tallies, entropies, is_worth_keeping), branch


@kernel
def _purest(entropies: Floats) -> int:
    """The branch to visit next, or -1."""
    purest, least = -1, math.inf
    for taken in range(len(entropies)):
        if entropies[taken] < least:
            purest, least = taken, entropies[taken]
    return purest


@kernel
def _may_split(tally: Floats, policy: Policy) -> bool:
    """Return whether a node may split, from its tally alone, which saves selecting its rows."""
    present = 0
    for weight in tally[:-1]:
        present += weight > 0
    return present > 1 and tally[-1] >= 2 * policy.min_leaf * (1 - TIE)


@kernel
def _largest_leaf(forks: list[_Fork], way: list[int]) -> tuple[Floats, Floats]:
    """way: the branch of each fork that leads to the next. The shallowest leaf wins a tie."""
    depth, last, largest = 0, 0, 0.0
    for level, fork in enumerate(forks):
        for taken in range(len(fork.shares)):
            is_leaf = fork.entropies[taken] == math.inf and taken != way[level]
            if is_leaf and fork.tallies[taken, -1] > largest:
                depth, last, largest = level, taken, fork.tallies[taken, -1]
    path = np.empty((depth + 1, 4))
    for level in range(depth + 1):
        fork = forks[level]
        taken = last if level == depth else way[level]
        low, high = taken - 1.0, float(taken)
        if fork.split.test == AT_MOST:
            cut = fork.split.threshold
            low, high = (cut, math.inf) if taken else (-math.inf, cut)
        path[level, 0], path[level, 1], path[level, 2] = fork.split.feature, low, high
        path[level, 3] = fork.shares[taken]
    return path, forks[depth].tallies[last]


@kernel
def _branch_weights(weight: Floats, branch: Ints, taken: int, share: float) -> Floats:
    weights = np.empty(len(weight))
    for place in range(len(weight)):
        part = (branch[place] == taken) + (branch[place] == SHARED) * share
        weights[place] = weight[place] * part
    return weights


@kernel
def pick(rows: Rows, weight: Floats) -> Rows:
    """The rows whose new weight is above zero.

    Few branches are ever expanded, so each is picked out alone, which needs no jumps: several
    times faster than partitioning the rows into all branches.
    """
    count, size = len(weight), 0
    # Every candidate is written and only some are kept, so each array has a spare place.
    old_place, new_place = np.empty(count + 1, np.int32), np.empty(count, np.int32)
    for place in range(count):
        old_place[size], new_place[place] = place, size if weight[place] > 0 else -1
        size += weight[place] > 0
    row, new_weight, target = np.empty(size, np.int32), np.empty(size), np.empty(size)
    for place in range(size):
        old = np.uint32(old_place[place])
        row[place], new_weight[place], target[place] = rows.row[old], weight[old], rows.target[old]
    lines: Entries = np.empty(len(rows.lines) // count * size + 1, np.int64)
    filled = 0
    for entry in rows.lines:
        moved = new_place[np.uint32(entry)]
        lines[np.uint64(filled)] = entry - np.int64(np.uint32(entry)) + moved
        filled += moved >= 0
    return Rows(row, new_weight, target, lines[:filled], 1.0)
