"""Sending rows down trees."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel, map_on_threads
from pukeko.models.trees.leaves import NO_LEAF_VALUES, LeafValues
from pukeko.models.trees.nodes import AT_MOST, BANDED, EQUALS, LEAF, ROUTED, Nodes, sum_above

# Rows go through one tree at a time in blocks, so that both stay in the processor's cache.
BLOCK = 16_384
# So many walks advance in turn, which lets the processor overlap their waits for memory.
LANES = 16

# By kind of test, all bits set or none.
_KINDS = np.arange(BANDED + 1)
_MOVES = -1 * ((_KINDS != LEAF) & (_KINDS != BANDED))
_IS_ROUTED = -1 * (_KINDS == ROUTED)
_IS_EQUALS = -1 * (_KINDS == EQUALS)

# All that a walk asks of most nodes, side by side, so that each costs one read from memory.
# operand: the threshold, or a ROUTED test's offset. test: the feature, above the kind's bits.
_STEP = np.dtype([("operand", np.float64), ("first_child", np.int32), ("test", np.uint32)])
_KIND_BITS, _KIND_MASK = 3, 7
Steps = NDArray[np.void]


class Visits(NamedTuple):
    """The nodes that a row reaches, their parents, and the share of the row that reaches each.

    A missing value shares the row among a node's children. A root is its own parent.
    """

    node: Ints
    parent: Ints
    share: Floats

    @classmethod
    def with_room_for(cls, nodes: Nodes) -> "Visits":
        size = len(nodes.test)
        return cls(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))


class Walker(NamedTuple):
    """Trees ready to predict.

    slots: (trees,) the first output to which each tree adds its values.
    room: the most branches that can wait their turn while a row with missing values descends.
    leaves: their values, if the nodes hold none.
    """

    nodes: Nodes
    steps: Steps
    roots: Ints
    slots: Ints
    room: int
    leaves: LeafValues

    @classmethod
    def over(
        cls, nodes: Nodes, roots: Ints, slots: Ints | None = None, leaves: LeafValues | None = None
    ) -> "Walker":
        room = int(sum_above(nodes.first_child, nodes.branches, nodes.branches).max()) + 1
        if not len(nodes.routes):
            # `_descend` reads a route at every test, needed or not.
            nodes = nodes._replace(routes=np.zeros(1, dtype=np.int32))
        slots = np.zeros_like(roots) if slots is None else slots
        steps = np.empty(len(nodes.test), _STEP)
        steps["operand"] = np.where(nodes.test == ROUTED, nodes.offset, nodes.threshold)
        steps["first_child"], steps["test"] = (
            nodes.first_child,
            nodes.feature << _KIND_BITS | nodes.test,
        )
        return cls(nodes, steps, roots, slots, room, leaves or NO_LEAF_VALUES)

    @classmethod
    def of_tree(cls, nodes: Nodes, leaves: LeafValues | None = None) -> "Walker":
        return cls.over(nodes, np.zeros(1, dtype=np.int32), leaves=leaves)

    def sums(self, x: Floats, outputs: int) -> Floats:
        """(rows, outputs) the values of the leaves that each row reaches, added up."""
        x, sums = np.ascontiguousarray(x), np.zeros((len(x), outputs))
        nodes = self.nodes
        rare = nodes.offset, nodes.branches, nodes.share, nodes.routes, nodes.cuts
        values = nodes.value, *self.leaves.arrays
        trees = (self.steps, *rare, *values, self.roots, self.slots, self.room)
        if len(x) <= BLOCK:
            _add_leaves(*trees, x, sums)
            return sums
        blocks = [slice(start, start + BLOCK) for start in range(0, len(x), BLOCK)]
        list(
            map_on_threads(
                lambda rows: _add_leaves(*trees, x[rows], sums[rows]), blocks, len(blocks)
            )
        )
        return sums


def nodes_reached(nodes: Nodes, roots: Ints, row: Floats) -> Visits:
    """Return every node that one row reaches from `roots`, each after its parent."""
    visits = Visits.with_room_for(nodes)
    count = visit(nodes, roots, np.ascontiguousarray(row, dtype=np.float64), visits)
    return Visits(visits.node[:count], visits.parent[:count], visits.share[:count])


@borrowing_kernel
def branch_taken(
    kind: int, cell: float, threshold: float, offset: int, branches: int, routes: Ints, cuts: Floats
) -> int:
    """The branch of a node's test that a known cell takes."""
    if kind == AT_MOST:
        return int(cell > threshold)
    if kind == EQUALS:
        return int(cell != threshold)
    if kind == ROUTED:
        return int(routes[offset + int(cell)])
    below = 0
    for cut in range(offset, offset + branches - 1):
        below += cell > cuts[cut]
    return below


@borrowing_kernel
def visit(nodes: Nodes, roots: Ints, row: Floats, visits: Visits) -> int:
    """Fill `visits` as `nodes_reached` returns them, and return how many there are."""
    for at in range(len(roots)):
        visits.node[at], visits.parent[at], visits.share[at] = roots[at], roots[at], 1.0
    done, count = 0, len(roots)
    while done < count:
        node, share = visits.node[done], visits.share[done]
        done += 1
        kind, cell = nodes.test[node], row[nodes.feature[node]]
        first, taken = np.int64(nodes.first_child[node]), np.int64(nodes.branches[node])
        if kind != LEAF and not math.isnan(cell):
            cut, offset, branches = nodes.threshold[node], nodes.offset[node], nodes.branches[node]
            first += branch_taken(kind, cell, cut, offset, branches, nodes.routes, nodes.cuts)
            taken = np.int64(1)
        for child in range(first, first + taken):
            part = share * nodes.share[child] if taken > 1 else share
            if part > 0:
                visits.node[count], visits.parent[count], visits.share[count] = child, node, part
                count += 1
    return count


@kernel
def _add_leaves(
    steps: Steps,
    offset: Ints,
    branches: Ints,
    share: Floats,
    routes: Ints,
    cuts: Floats,
    value: Floats,
    starts: Ints,
    outputs: Ints,
    amounts: Floats,
    roots: Ints,
    slots: Ints,
    room: int,
    x: Floats,
    sums: Floats,
) -> None:
    lane_tree, lane_row = np.empty(LANES, np.uint32), np.empty(LANES, np.uint32)
    lane_node = np.empty(LANES, np.uint32)
    waiting_node, waiting_part = np.empty(room, np.int32), np.empty(room)
    next_tree, next_row = 0, 0
    while next_tree < len(roots) and len(x):
        lanes = 0
        while lanes < LANES and next_tree < len(roots):
            lane_tree[lanes], lane_row[lanes] = next_tree, next_row
            lane_node[lanes] = roots[next_tree]
            lanes, next_row = lanes + 1, next_row + 1
            if next_row == len(x):
                next_tree, next_row = next_tree + 1, 0
        _descend(steps, routes, x, lanes, lane_row, lane_node)

        # Each walk is finished alone, from wherever its lane stopped.
        for lane in range(lanes):
            row, node, slot = lane_row[lane], lane_node[lane], slots[lane_tree[lane]]
            part, waiting = 1.0, 0
            while True:
                step = steps[node]
                kind, cell = (
                    step["test"] & _KIND_MASK,
                    x[row, np.uint32(step["test"] >> _KIND_BITS)],
                )
                first = step["first_child"]
                if kind == LEAF:
                    for output in range(value.shape[1]):
                        sums[row, np.uint32(slot + output)] += part * value[node, output]
                    if value.shape[1] == 0:
                        for entry in range(starts[node], starts[node + 1]):
                            sums[row, np.uint32(outputs[entry])] += part * amounts[entry]
                elif math.isnan(cell):
                    for child in range(first, first + branches[node]):
                        if share[child] > 0:
                            waiting_node[waiting], waiting_part[waiting] = (
                                child,
                                part * share[child],
                            )
                            waiting += 1
                else:
                    cut = step["operand"]
                    branch = branch_taken(
                        kind, cell, cut, offset[node], branches[node], routes, cuts
                    )
                    node = np.uint32(first + branch)
                    continue
                if waiting == 0:
                    break
                waiting -= 1
                node, part = np.uint32(waiting_node[waiting]), waiting_part[waiting]


@kernel
def _descend(
    steps: Steps,
    routes: Ints,
    x: Floats,
    lanes: int,
    lane_row: NDArray[np.uint32],
    lane_node: NDArray[np.uint32],
) -> None:
    """Move the lanes down until most have met a leaf, a missing value or a BANDED test.

    It chooses by arithmetic, since the processor cannot foresee which way a row will go.
    """
    moving = lanes
    while 4 * moving > lanes:
        moving = 0
        for lane in range(lanes):
            node = lane_node[lane]
            step = steps[node]
            kind, operand = np.uint32(step["test"] & _KIND_MASK), step["operand"]
            cell = x[lane_row[lane], np.uint32(step["test"] >> _KIND_BITS)]
            moves, is_routed = _MOVES[kind] & -np.int64(cell == cell), _IS_ROUTED[kind]
            place = operand + cell
            code = np.int64(place if abs(place) < 2.0**62 else 0.0)
            route = routes[np.uint32(code & is_routed)] & is_routed
            above, below = cell > operand, cell < operand
            side = (above & ~is_routed) | (below & _IS_EQUALS[kind])
            lane_node[lane] = node + ((step["first_child"] + route + side - node) & moves)
            moving -= moves
