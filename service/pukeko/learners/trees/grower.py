"""The tree-growing loop that all tree learners share."""

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.learners.trees.partition import partition
from pukeko.learners.trees.policy import Policy
from pukeko.learners.trees.rows import Data, Rows, assign, data_of, rows_of, tally_of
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
    records, routes = _grow(data, rows, policy)
    whole_numbers = (TEST, FEATURE, OFFSET, FIRST_CHILD, BRANCHES)
    by_node = [
        records[:, column].astype(np.int32 if column in whole_numbers else np.float64)
        for column in range(VALUE)
    ]
    return Nodes._make([*by_node, records[:, VALUE:].copy(), routes.copy(), np.empty(0)])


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
    values = column.take(order)
    lowered: Floats = values[np.searchsorted(values, cuts, side="right") - 1]
    return lowered


@kernel
def _grow(data: Data, rows: Rows, policy: Policy) -> tuple[Floats, Ints]:
    tally = tally_of(rows, data.classes)
    outputs = len(tally) - 1
    records, size = np.zeros((64, VALUE + outputs)), 1
    routes, routes_size = np.zeros(64, np.int32), 0
    records[0, SHARE], records[0, WEIGHT] = 1.0, tally[outputs]
    for output in range(outputs):
        records[0, VALUE + output] = tally[output] / tally[outputs]

    waiting = [(0, 0, rows, tally)]
    while waiting and policy.max_depth > 0:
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
        parts = partition(rows, branch, shares)
        # Siblings share one block of memory, which is freed when the last is split. With the
        # largest last, few blocks are alive at once, however deep the tree.
        largest = 0
        for taken in range(len(parts)):
            largest = taken if len(parts[taken].row) > len(parts[largest].row) else largest
        for turn in range(len(parts)):
            taken = (largest + turn) % len(parts)
            child, part = size + taken, parts[taken]
            tally = tally_of(part, data.classes)
            weight = tally[outputs]
            records[child, SHARE], records[child, WEIGHT] = shares[taken], weight
            for output in range(outputs):
                inherited = records[node, VALUE + output]
                records[child, VALUE + output] = tally[output] / weight if weight else inherited
            if not is_last and can_split(policy, part.target, weight):
                waiting.append((child, depth + 1, part, tally))
        size += split.branches
    return records[:size], routes[:routes_size]
