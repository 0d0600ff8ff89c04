"""The tree-growing loop that all tree learners share."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.trees.partition import Block, part_of, partition_block
from pukeko.learners.trees.policy import Policy
from pukeko.learners.trees.rows import (
    Data,
    Rows,
    assign,
    data_of,
    rows_of,
    tally_of,
    write_tally,
)
from pukeko.learners.trees.sharing import Sharing
from pukeko.learners.trees.splits import best_split, can_split, is_perfect
from pukeko.models.trees.nodes import LEAF, ROUTED, Nodes
from pukeko.table import Table

# While it grows, a tree is one matrix with these columns, in the order of `Nodes`.
TEST, FEATURE, THRESHOLD, OFFSET, FIRST_CHILD, BRANCHES, SHARE, WEIGHT, VALUE = range(9)
# Below this many cells, a tree is grown before a thread could be of help.
MIN_CELLS_FOR_THREADS = 10_000


def grow(table: Table, policy: Policy) -> Nodes:
    return grow_from(data_of(table), rows_of(table), policy)


def grow_from(data: Data, rows: Rows, policy: Policy) -> Nodes:
    """Grow a tree on prepared data."""
    count, handed = len(rows.row), [rows]
    del rows
    with Sharing.over(count) as sharing:
        records, routes = _grow_apart(data, handed.pop, policy, sharing)
    whole_numbers = (TEST, FEATURE, OFFSET, FIRST_CHILD, BRANCHES)
    by_node = [
        records[:, column].astype(np.int32 if column in whole_numbers else np.float64)
        for column in range(VALUE)
    ]
    return Nodes._make([*by_node, records[:, VALUE:].copy(), routes, np.empty(0)])


def _grow_apart(
    data: Data, take_rows: Callable[[], Rows], policy: Policy, sharing: Sharing
) -> tuple[Floats, Ints]:
    """Split a large node alone, and grow the subtree of each child as a piece of its own.

    Rows are taken and not passed, so that no caller holds on to them once they are split.
    """
    rows = take_rows()
    records, routes, waiting = _grow(data, rows, policy, sharing.is_large(len(rows.row)))
    children = {node: part for node, _, part, _ in waiting}
    nodes, policy = list(children), policy._replace(max_depth=policy.max_depth - 1)
    del rows, waiting
    subtrees = sharing.map(
        lambda node, below: _grow_apart(data, partial(children.pop, node), policy, below), nodes
    )
    all_records, all_routes = [records], [routes]
    size, routes_size = len(records), len(routes)
    for node, (own, own_routes) in zip(nodes, subtrees, strict=True):
        own[:, FIRST_CHILD] += (size - 1) * (own[:, TEST] != LEAF)
        own[:, OFFSET] += routes_size * (own[:, TEST] == ROUTED)
        records[node, :SHARE] = own[0, :SHARE]
        all_records.append(own[1:])
        all_routes.append(own_routes)
        size, routes_size = size + len(own) - 1, routes_size + len(own_routes)
    return np.concatenate(all_records), np.concatenate(all_routes)


def with_cuts_at_values(nodes: Nodes, table: Table) -> Nodes:
    """Return the tree with each threshold lowered to a value in the table, as C4.5 does."""
    threshold = nodes.threshold.copy()
    numeric = (nodes.test != LEAF) & (table.schema.levels[nodes.feature] == 0)
    for feature in np.unique(nodes.feature[numeric]):
        chosen = numeric & (nodes.feature == feature)
        threshold[chosen] = values_at_or_below(table, feature, threshold[chosen])
    return nodes._replace(threshold=threshold)


def values_at_or_below(table: Table, feature: int, cuts: Floats) -> Floats:
    """Return, for each cut, the feature's greatest value that does not exceed it."""
    column = table.columns[feature]
    order = table.order[np.searchsorted(table.schema.numeric, feature)]
    lowered: Floats = column[order[np.searchsorted(column, cuts, side="right", sorter=order) - 1]]
    return lowered


@kernel
def _grow(
    data: Data, rows: Rows, policy: Policy, is_once: bool
) -> tuple[Floats, Ints, list[tuple[int, int, Rows, Floats]]]:
    """Return the records, the routes and, if it splits only once, the nodes that still wait."""
    tally = tally_of(rows, data.classes)
    outputs = len(tally) - 1
    records, size = np.zeros((64, VALUE + outputs)), 1
    routes, routes_size = np.zeros(64, np.int32), 0
    records[0, SHARE], records[0, WEIGHT] = 1.0, tally[outputs]
    for output in range(outputs):
        records[0, VALUE + output] = tally[output] / tally[outputs]

    waiting = [(0, 0, rows, tally)]
    if policy.max_depth == 0:
        waiting.pop()
    while waiting and not (is_once and size > 1):
        node, depth, rows, tally = waiting.pop()
        split, split_routes = best_split(data, policy, rows, tally)
        if split.test == LEAF:
            continue
        if size + split.branches > len(records):
            old_records, records = records, np.zeros((2 * size + split.branches, VALUE + outputs))
            for old in range(size):
                for column in range(VALUE + outputs):
                    records[old, column] = old_records[old, column]
        records[node, TEST], records[node, FEATURE] = split.test, split.feature
        records[node, THRESHOLD] = split.threshold
        records[node, FIRST_CHILD], records[node, BRANCHES] = size, split.branches
        if split.test == ROUTED:
            if routes_size + len(split_routes) > len(routes):
                old_routes, routes = routes, np.zeros(2 * routes_size + len(split_routes), np.int32)
                for old in range(routes_size):
                    routes[old] = old_routes[old]
            records[node, OFFSET] = routes_size
            for route in split_routes:
                routes[routes_size] = route
                routes_size += 1

        cells = data.columns[split.feature]
        branch, shares = assign(
            rows, cells, split.test, split.threshold, split_routes, split.branches, split.missing
        )
        is_last = depth + 1 == policy.max_depth or is_perfect(policy.criterion, split.gain, tally)
        if is_last:
            rows = Rows(rows.row, rows.weight, rows.target, rows.lines[:0], rows.copies)
        block = partition_block(rows, branch, shares)
        tallies = np.zeros((split.branches, outputs + 1))
        _describe_children(records, node, size, block, shares, data.classes, tallies)
        # Siblings share one block of memory, which is freed when the last is split. With the
        # largest last, few blocks are alive at once, however deep the tree.
        largest = int(block.sizes.argmax())
        for turn in range(0 if is_last else split.branches):
            taken = (largest + turn) % split.branches
            start, count = block.starts[taken], block.sizes[taken]
            if can_split(policy, block.rows.target[start : start + count], tallies[taken, -1]):
                waiting.append((size + taken, depth + 1, part_of(block, taken), tallies[taken]))
        size += split.branches
    return records[:size], routes[:routes_size], waiting


@borrowing_kernel
def _describe_children(
    records: Floats,
    node: int,
    first: int,
    block: Block,
    shares: Floats,
    classes: int,
    tallies: Floats,
) -> None:
    """Write the children's `tallies`, and their shares, weights and values."""
    for taken in range(len(shares)):
        own = slice(block.starts[taken], block.starts[taken] + block.sizes[taken])
        child, tally = records[first + taken], tallies[taken]
        write_tally(block.rows.weight[own], block.rows.target[own], classes, tally)
        child[SHARE], child[WEIGHT] = shares[taken], tally[-1]
        for output in range(len(tally) - 1):
            inherited = records[node, VALUE + output]
            child[VALUE + output] = tally[output] / tally[-1] if tally[-1] else inherited
