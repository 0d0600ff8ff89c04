"""The loop that grows one tree of a forest."""

import math
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, inlined_kernel, kernel
from pukeko.learners.ensembles.random_trees.buckets import Rows
from pukeko.learners.ensembles.random_trees.ranks import MISSING, Ranks
from pukeko.learners.ensembles.random_trees.scans import class_impurity
from pukeko.learners.ensembles.random_trees.splits import (
    NO_FEATURE,
    Sample,
    Scratch,
    Settings,
    Split,
    Totals,
    best_split,
    needs_tallies,
)
from pukeko.learners.trees.policy import TIE
from pukeko.learners.trees.rows import SHARED, Whole
from pukeko.models.trees.leaves import LeafValues
from pukeko.models.trees.nodes import AT_MOST, BY_NODE, EQUALS, ROUTED, Nodes

# Some rows' weight and amount.
Sums = tuple[float, float]


class _Growth(NamedTuple):
    """spans: (nodes, 2) each one's stretch of `sample`, which is reordered as the tree grows.

    amounts: (nodes,) their sums of weight times target. falls: as `grow` returns them.
    """

    nodes: Nodes
    spans: Ints
    amounts: Floats
    falls: Floats
    sample: Sample
    spare: Sample


def grow(
    ranks: Ranks, settings: Settings, y: Floats, weights: Floats, seed: int
) -> tuple[Nodes, LeafValues, Floats]:
    """Grow a tree on the rows that have weight. A seed gives one tree on any thread.

    Returns its nodes, which hold no values; its leaves' values; and (features,) how far the tests
    on each lower the Gini impurity, or the squared error of `y` over its greatest size.
    """
    rows = np.flatnonzero(weights > 0)
    # A power of two, by which dividing is exact. It keeps squares from overflowing or vanishing.
    unit = 1.0 if settings.classes else 2.0 ** (math.frexp(np.abs(y).max())[1] - 1)
    weight, target = weights.take(rows), y.take(rows) / unit
    sample = Sample(rows.astype(np.uint32), weight, target)
    room, falls = 2 * len(rows), np.zeros(len(ranks.levels))
    whole, real = np.empty((5, room), dtype=np.int32), np.empty((3, room))
    nodes = Nodes(
        test=whole[0],
        feature=whole[1],
        threshold=real[0],
        offset=whole[2],
        first_child=whole[3],
        branches=whole[4],
        share=real[1],
        weight=real[2],
        value=np.empty((room, 0)),
        routes=np.empty(0, dtype=np.int32),
        cuts=np.empty(0),
    )
    spans, scratch = np.empty((room, 2), np.int32), Scratch.of(ranks, len(rows), settings.classes)
    spare = Sample._make(map(np.empty_like, sample))
    growth = _Growth(nodes, spans, np.empty(room), falls, sample, spare)
    _make_leaf(growth, 0, 0, len(rows), weight.sum(), (weight * target).sum())
    size, routes = _grow(ranks, settings, growth, scratch, seed)
    nodes = nodes._replace(**{name: getattr(nodes, name)[:size].copy() for name in BY_NODE})
    starts, outputs, amounts = _leaf_values(nodes.branches, spans, sample, settings.classes)
    return nodes._replace(routes=routes), LeafValues(starts, outputs, amounts * unit), falls


@kernel
def _grow(
    ranks: Ranks, settings: Settings, growth: _Growth, scratch: Scratch, seed: int
) -> tuple[int, Ints]:
    """Split the root and all below it. Return how many nodes there then are, and their routes."""
    np.random.seed(seed)  # noqa: NPY002
    longest = ranks.levels.max()
    routes, routes_size = np.empty(longest, np.int32), np.int64(0)
    waiting, size = [(np.int64(0), 0)], np.int64(1)
    if settings.max_depth == 0 or not _can_split(settings, growth, np.int64(0)):
        return 1, routes[:0].copy()
    while waiting:
        node, depth = waiting.pop()
        if routes_size + longest > len(routes):
            routes = np.concatenate((routes, routes))
        used = _split(ranks, settings, growth, scratch, node, size, routes, routes_size)
        if used < 0:
            continue
        for child in (size + 1, size):
            if depth + 1 < settings.max_depth and _can_split(settings, growth, child):
                waiting.append((child, depth + 1))
        size, routes_size = size + 2, routes_size + used
    return int(size), routes[:routes_size].copy()


@borrowing_kernel
def _split(
    ranks: Ranks,
    settings: Settings,
    growth: _Growth,
    scratch: Scratch,
    node: Whole,
    first: Whole,
    routes: Ints,
    offset: Whole,
) -> int:
    """Give a node children from `first` on. Return the routes used, or -1 if it stays a leaf."""
    (start, end), (rows, weights, targets) = growth.spans[node], growth.sample
    own, nodes = Sample(rows[start:end], weights[start:end], targets[start:end]), growth.nodes
    weight, amount = nodes.weight[node], growth.amounts[node]
    totals = Totals(weight, amount, _impurity(settings, own, weight, amount, scratch.tallies[0]))
    split = best_split(ranks, settings, own, totals, scratch)
    if split.feature == NO_FEATURE:
        return -1

    lefts, left, right = _partition(own, scratch.buckets[split.line], scratch.sides, growth.spare)
    _make_leaf(growth, first, np.int64(start), start + lefts, *left)
    _make_leaf(growth, first + 1, start + lefts, np.int64(end), *right)
    is_shared, both = split.missing == SHARED, left[0] + right[0]
    nodes.share[first] = left[0] / both if is_shared else 1 - split.missing
    nodes.share[first + 1] = right[0] / both if is_shared else split.missing
    growth.falls[split.feature] += _fall(settings, own, lefts, left, right, scratch.tallies)

    used = 0 if split.is_single else ranks.levels[split.feature]
    nodes.first_child[node], nodes.branches[node] = first, 2
    nodes.offset[node] = offset if used else 0
    own_routes = routes[offset : offset + used]
    _write_test(ranks, split, own.rows[:lefts], own.rows[lefts:], nodes, node, own_routes)
    return used


@inlined_kernel
def _can_split(settings: Settings, growth: _Growth, node: Whole) -> bool:
    if growth.nodes.weight[node] >= 2 * settings.min_leaf * (1 - TIE):
        target = growth.sample.target[growth.spans[node, 0] : growth.spans[node, 1]]
        for place in range(1, len(target)):
            if target[place] != target[0]:
                return True
    return False


@borrowing_kernel
def _impurity(
    settings: Settings, node: Sample, weight: float, amount: float, tally: Floats
) -> float:
    """Return the most that a split could gain, and if need be `tally` the node's classes."""
    if needs_tallies(settings):
        _tally(node, len(node.rows), tally)
        return class_impurity(tally, weight, settings.by_entropy)
    if settings.classes:
        return amount * (weight - amount) / weight
    mean, squares = amount / weight, 0.0
    for place in range(len(node.rows)):
        squares += node.weight[place] * (node.target[place] - mean) ** 2
    return squares


@borrowing_kernel
def _tally(node: Sample, rows: int, tally: Floats) -> None:
    for label in range(len(tally)):
        tally[label] = 0.0
    for place in range(rows):
        tally[np.uint32(node.target[place])] += node.weight[place]


@borrowing_kernel
def _partition(node: Sample, buckets: Ints, sides: Ints, spare: Sample) -> tuple[int, Sums, Sums]:
    """Move the rows that go left to the front. Return how many they are, and each side's sums."""
    rows, weights, targets = node
    lefts, rights = np.uint64(0), np.uint64(0)
    left = left_amount = right = right_amount = 0.0
    for place in range(len(rows)):
        row, weight, target = rows[place], weights[place], targets[place]
        side = sides[np.uint32(buckets[place])]
        # Both are written and one is kept, since a branch here could not be foreseen.
        rows[lefts], weights[lefts], targets[lefts] = row, weight, target
        spare.rows[rights], spare.weight[rights], spare.target[rights] = row, weight, target
        lefts, rights = lefts + np.uint64(1 - side), rights + np.uint64(side)
        on_right = weight * side
        left, left_amount = left + (weight - on_right), left_amount + (weight - on_right) * target
        right, right_amount = right + on_right, right_amount + on_right * target
    for place in range(rights):
        at = lefts + np.uint64(place)
        rows[at], weights[at] = spare.rows[place], spare.weight[place]
        targets[at] = spare.target[place]
    return int(np.int64(lefts)), (left, left_amount), (right, right_amount)


@borrowing_kernel
def _fall(
    settings: Settings, node: Sample, lefts: int, left: Sums, right: Sums, tallies: Floats
) -> float:
    """The fall in Gini impurity or squared error, whichever criterion chose the split."""
    squares = max(settings.classes, 1) * (left[1] / left[0] - right[1] / right[0]) ** 2
    if settings.classes > 2:
        _tally(node, lefts, tallies[1])
        squares = 0.0
        for label in range(settings.classes):
            on_left, on_right = tallies[1, label], tallies[0, label] - tallies[1, label]
            squares += (on_left / left[0] - on_right / right[0]) ** 2
    return squares * left[0] * (right[0] / (left[0] + right[0]))


@inlined_kernel
def _make_leaf(
    growth: _Growth, node: Whole, start: Whole, end: Whole, weight: float, amount: float
) -> None:
    nodes = growth.nodes
    nodes.test[node] = nodes.feature[node] = nodes.offset[node] = 0
    nodes.first_child[node] = nodes.branches[node] = 0
    nodes.threshold[node], nodes.weight[node], nodes.share[node] = 0.0, weight, 1.0
    growth.spans[node, 0], growth.spans[node, 1], growth.amounts[node] = start, end, amount


@inlined_kernel
def _write_test(
    ranks: Ranks, split: Split, left: Rows, right: Rows, nodes: Nodes, node: Whole, routes: Ints
) -> None:
    """Say in the feature's own values what parts the rows of a node's two children."""
    feature, first = split.feature, nodes.first_child[node]
    cells, levels = ranks.cells[feature], ranks.levels[feature]
    nodes.feature[node], nodes.test[node] = feature, ROUTED
    if ranks.is_unordered[feature] and not split.is_single:
        # A category that no row here has goes to the heavier side.
        absent = np.int32(nodes.weight[first + 1] > nodes.weight[first])
        routes[:] = absent
        for row in left if absent else right:
            if cells[row] != MISSING:
                routes[np.uint32(cells[row])] = 1 - absent
        return
    below, above = np.int32(-1), np.int32(MISSING)
    for row in left:
        below = max(below, np.int32(-1) if cells[row] == MISSING else cells[row])
    for row in right:
        above = min(above, cells[row])
    if split.is_single:
        nodes.test[node], nodes.threshold[node] = EQUALS, below
    elif levels:
        for code in range(levels):
            routes[code] = code >= above
    else:
        values = ranks.values[ranks.starts[feature] :]
        nodes.test[node], nodes.threshold[node] = AT_MOST, split.threshold
        if above == MISSING:
            nodes.threshold[node] = math.inf
        elif math.isnan(split.threshold):
            low, high = values[below], values[above]
            middle = low / 2 + high / 2
            nodes.threshold[node] = middle if low <= middle < high else low


@kernel
def _leaf_values(
    branches: Ints, spans: Ints, sample: Sample, classes: int
) -> tuple[Ints, Ints, Floats]:
    """Return the arrays of `LeafValues`: each leaf's class shares, or its mean."""
    starts, size = np.zeros(len(branches) + 1, np.int32), 0
    outputs, amounts = np.empty(len(sample.rows), np.int32), np.empty(len(sample.rows))
    tally = np.zeros(max(classes, 1))
    for node in range(len(branches)):
        weight, first = 0.0, size
        for place in range(spans[node, 0], 0 if branches[node] else spans[node, 1]):
            output = np.int32(sample.target[place] if classes else 0)
            if size == first or (classes and tally[output] == 0):
                outputs[size] = output
                size += 1
            tally[output] += sample.weight[place] * (1.0 if classes else sample.target[place])
            weight += sample.weight[place]
        for at in range(first, size):
            amounts[at], tally[outputs[at]] = tally[outputs[at]] / weight, 0.0
        starts[node + 1] = size
    return starts, outputs[:size].copy(), amounts[:size].copy()
