"""Exact inference by bucket elimination (Dechter, 1996), in logarithms.

Each row's evidence is substituted first, so only the nodes that it lacks cost anything, and a
complete row is one look-up per node.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import TooLarge
from pukeko.kernels import kernel
from pukeko.models.networks.graph import (
    MAX_CELLS,
    Parents,
    elimination_order,
    parents_first,
    with_ancestors,
)

HIDDEN = -1
TOO_DENSE = -1
_NONE = -1
# No table within `MAX_CELLS` spans more nodes.
_WIDEST = MAX_CELLS.bit_length()
# A bucket takes a step for each of its factors in each cell of their product.
_MAX_STEPS = 8 * MAX_CELLS


class _Tables(NamedTuple):
    """families: for each node its parents and then itself, from its place in `family_starts`.

    logs: each node's table from its place in `table_starts`, with the family's last the fastest.
    """

    levels: Ints
    parents_first: Ints
    family_starts: Ints
    families: Ints
    table_starts: Ints
    logs: Floats


class _Factors(NamedTuple):
    """Factor i is node i's table with the evidence put in; factor nodes + i, its bucket's sum.

    offsets: (factors,) the first cell, among the tables or in `cells`.
    scopes, strides: (factors, widest) its hidden nodes, of which it has `widths`.
    heads: (nodes,) the first factor in each node's bucket; `links` (factors,) gives the next.
    """

    offsets: Ints
    widths: Ints
    scopes: Ints
    strides: Ints
    heads: Ints
    links: Ints
    cells: Floats


class Solver:
    def __init__(self, levels: Sequence[int], parents: Parents, tables: Sequence[Floats]) -> None:
        self._levels, self._parents = levels, parents
        self._families = [(*own, node) for node, own in enumerate(parents)]
        with np.errstate(divide="ignore"):
            self._tables = _Tables(
                np.array(levels, dtype=np.int32),
                np.array(parents_first(parents), dtype=np.int32),
                np.cumsum([0, *map(len, self._families)], dtype=np.int32),
                np.concatenate(self._families, dtype=np.int32),
                np.cumsum([0, *(table.size for table in tables)], dtype=np.int32),
                np.log(np.concatenate([table.ravel() for table in tables])),
            )

    def log_joints(self, evidence: Ints, target: int) -> tuple[Floats, int]:
        """Return log P(value, evidence) as (rows, target values), and the count of cells built.

        evidence: (rows, nodes) codes, or `HIDDEN`. Any on the target itself is ignored.
        """
        logs, cells = self._solve(evidence, target, *self._general_plan)
        for row in np.flatnonzero(cells == TOO_DENSE):
            own = slice(row, row + 1)
            logs[own], cells[own] = self._solve(
                evidence[own], target, *self._own_plan(evidence[row], target)
            )
            if cells[row] == TOO_DENSE:
                raise _too_dense()
        return logs, int(cells.sum())

    @property
    def most_cells(self) -> int:
        """How many cells one row may take, whichever nodes it lacks."""
        return self._general_plan[1]

    @cached_property
    def _general_plan(self) -> tuple[Ints, int]:
        """The elimination order for no evidence. Evidence only makes the same order cheaper."""
        return self._plan(self._families, set(range(len(self._levels))))

    def _own_plan(self, codes: Ints, target: int) -> tuple[Ints, int]:
        observed = set(np.flatnonzero(codes != HIDDEN).tolist()) | {target}
        relevant = with_ancestors(self._parents, observed)
        return self._plan([self._families[node] for node in relevant], relevant - observed)

    def _plan(self, families: Parents, hidden: set[int]) -> tuple[Ints, int]:
        varying = {node for node in hidden if self._levels[node] > 1}
        order, cells = elimination_order(self._levels, families, varying)
        rest = sorted(set(range(len(self._levels))) - varying)
        return np.array(order + rest, dtype=np.int32), cells

    def _solve(self, evidence: Ints, target: int, order: Ints, cells: int) -> tuple[Floats, Ints]:
        nodes, values = len(self._levels), self._levels[target]
        factors = _Factors(
            np.empty(2 * nodes, dtype=np.int32),
            np.empty(2 * nodes, dtype=np.int32),
            np.empty((2 * nodes, _WIDEST), dtype=np.int32),
            np.empty((2 * nodes, _WIDEST), dtype=np.int32),
            np.empty(nodes, dtype=np.int32),
            np.empty(2 * nodes, dtype=np.int32),
            # The target is never summed out, so it may widen every table.
            np.empty(min((cells + 1) * values, MAX_CELLS)),
        )
        return _eliminate(self._tables, factors, evidence, target, order)


def _too_dense() -> TooLarge:
    return TooLarge(
        "network_too_dense",
        "The network is too dense to solve exactly with this evidence, within tables of "
        f"{MAX_CELLS:,} cells. Give values for more nodes, or use fewer edges.",
    )


@kernel
def _eliminate(
    tables: _Tables, factors: _Factors, evidence: Ints, target: int, order: Ints
) -> tuple[Floats, Ints]:
    """The log joints, and (rows,) the cells that each row built, or `TOO_DENSE`."""
    levels, parents_first, family_starts, families, table_starts, _ = tables
    offsets, widths, scopes, strides, heads, links, cells = factors
    nodes = len(levels)
    logs, built = np.empty((len(evidence), levels[target])), np.zeros(len(evidence), np.int32)
    ranks, needed = np.empty(nodes, dtype=np.int32), np.empty(nodes, dtype=np.int32)
    walk = np.empty((2, _WIDEST), dtype=np.int32)
    for rank in range(nodes):
        ranks[order[rank]] = rank
    ranks[target] = nodes

    for row in range(len(evidence)):
        for node in range(nodes):
            heads[node] = _NONE
            needed[node] = evidence[row, node] != HIDDEN or node == target
        # A hidden node with nothing observed below it sums to 1, and is passed over.
        for place in range(nodes - 1, -1, -1):
            node = parents_first[place]
            if not needed[node]:
                continue
            offset, stride, width, bucket = table_starts[node], 1, 0, target
            for member in range(family_starts[node + 1] - 1, family_starts[node] - 1, -1):
                other = families[member]
                needed[other] = 1
                if other == target or (evidence[row, other] == HIDDEN and levels[other] > 1):
                    scopes[node, width], strides[node, width] = other, stride
                    width += 1
                    bucket = other if ranks[other] < ranks[bucket] else bucket
                else:
                    offset += stride * max(evidence[row, other], 0)
                stride *= levels[other]
            offsets[node], widths[node] = offset, width
            links[node], heads[bucket] = heads[bucket], node

        for rank in range(nodes + 1):
            node = order[rank] if rank < nodes else target
            if ranks[node] != rank or heads[node] == _NONE:
                continue
            first = built[row]
            size = _multiply(tables, factors, node, first, walk)
            if size == TOO_DENSE:
                built[row] = TOO_DENSE
                break
            built[row] += size
            if node == target:
                for value in range(size):
                    logs[row, value] = cells[first + value]
                break
            _sum_out(cells[first : first + size], levels[node])
            made, stride, bucket = nodes + node, 1, target
            offsets[made] = first
            widths[made] -= 1
            for axis in range(widths[made]):
                other = scopes[made, axis + 1]
                scopes[made, axis], strides[made, axis] = other, stride
                stride *= levels[other]
                bucket = other if ranks[other] < ranks[bucket] else bucket
            links[made], heads[bucket] = heads[bucket], made
    return logs, built


@kernel
def _multiply(tables: _Tables, factors: _Factors, node: int, first: int, walk: Ints) -> int:
    """Put the product of a node's bucket in `cells` from `first`, and give its size.

    Its scope is left as factor nodes + node's, with the node itself first and fastest.
    """
    levels, logs = tables.levels, tables.logs
    offsets, widths, scopes, strides, heads, links, cells = factors
    made = len(levels) + node
    scopes[made, 0], width, size = node, 1, np.int64(levels[node])
    factor, count = heads[node], 0
    while factor != _NONE:
        count += 1
        for own in range(widths[factor]):
            axis = 0
            while axis < width and scopes[made, axis] != scopes[factor, own]:
                axis += 1
            if axis == width:
                size *= levels[scopes[factor, own]]
                if size > len(cells) or width == _WIDEST:
                    return TOO_DENSE
                scopes[made, width] = scopes[factor, own]
                width += 1
        factor = links[factor]
    if first + size > len(cells) or count * size > _MAX_STEPS:
        return TOO_DENSE
    widths[made] = width

    for cell in range(first, first + size):
        cells[cell] = 0
    factor = heads[node]
    while factor != _NONE:
        # `walk` is an odometer over the product: each axis's count, and its stride in the factor.
        for axis in range(width):
            walk[0, axis] = walk[1, axis] = 0
            for own in range(widths[factor]):
                if scopes[factor, own] == scopes[made, axis]:
                    walk[1, axis] = strides[factor, own]
        source = offsets[factor]
        for cell in range(first, first + size):
            cells[cell] += logs[source] if factor < len(levels) else cells[source]
            for axis in range(width):
                walk[0, axis] += 1
                source += walk[1, axis]
                if walk[0, axis] < levels[scopes[made, axis]]:
                    break
                source -= walk[0, axis] * walk[1, axis]
                walk[0, axis] = 0
        factor = links[factor]
    return int(size)


@kernel
def _sum_out(logs: Floats, values: int) -> None:
    """Sum over the fastest axis, leaving the result at the front."""
    for cell in range(len(logs) // values):
        largest, total = -np.inf, 0.0
        for source in range(cell * values, (cell + 1) * values):
            largest = max(largest, logs[source])
        for source in range(cell * values, (cell + 1) * values):
            total += np.exp(logs[source] - largest)
        logs[cell] = largest + np.log(total) if largest > -np.inf else largest
