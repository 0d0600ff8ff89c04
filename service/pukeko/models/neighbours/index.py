"""Exact search for the nearest rows, in a k-d tree over numbers and nominal codes alike.

Codes that differ are at least 1 apart, so capping a nominal gap at 1 makes it a mismatch, and a
box of codes bounds it as a box of numbers does. A leaf holds its rows column by column, to be
scanned with vector instructions: where the boxes rule out nothing, this is a fast plain scan.

The kernels work in "costs": distances, squared if Euclidean.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models.neighbours.screen import MIN_NUMBERS, Singles, build_screen, floors
from pukeko.models.neighbours.space import Space

EUCLIDEAN, MANHATTAN, CHEBYSHEV = range(3)
_METRICS = {"euclidean": EUCLIDEAN, "manhattan": MANHATTAN, "chebyshev": CHEBYSHEV}

# 0.3 - 0.2 and 0.2 - 0.1 differ in their last digits, and are a tie all the same.
TIE = 1e-9
DEEPEST = 48
PAIRS_PER_BATCH = 1 << 16
FLOORS_PER_BATCH = 1 << 22
# Measuring the distance to one row alone takes about as long as this many in a scan.
LONE_ROW = 16


class Index(NamedTuple):
    """caps, means, deviations: (features,). rows: (rows,) the training rows in leaf order.

    firsts, ends: (nodes,) a node's stretch of `rows`. children: (nodes,) the first of two, or 0.
    lows, highs: (nodes, features) its box, in which a missing number stands at the mean.
    cells: (rows * features,) each leaf in turn, as (features, its rows).
    screen: for the rows in leaf order, or empty where it would not pay.
    """

    metric: int
    caps: Floats
    means: Floats
    deviations: Floats
    rows: Ints
    firsts: Ints
    ends: Ints
    children: Ints
    lows: Floats
    highs: Floats
    cells: Floats
    screen: Singles


class Found(NamedTuple):
    """The neighbours of a run of queries, in no order. Each query has at least one.

    starts: (queries,) the offset of each query's neighbours in the other, (pairs,), arrays.
    owners: the query, counted from the run's first. rows: the training row.
    """

    starts: Ints
    owners: Ints
    rows: Ints
    distances: Floats


def build_index(space: Space, x: Floats, levels: Ints) -> Index:
    points = space.points(x)
    rows, features = points.shape
    leaf_rows = min(max(6 * features, 32), 1024)
    max_nodes = 8 * rows // leaf_rows + 1
    firsts, ends, children = np.zeros((3, max_nodes), dtype=np.int32)
    lows, highs = np.empty((2, max_nodes, features))
    index = Index(
        _METRICS[space.distance],
        np.where(space.nominal, 1.0, np.inf),
        space.means,
        space.deviations,
        np.arange(rows, dtype=np.int32),
        firsts,
        ends,
        children,
        lows,
        highs,
        np.empty(points.size),
        np.empty((0, 0), dtype=np.float32),
    )
    # An even split of a nominal feature is worth a mismatch, however many values it has.
    worth = np.where(space.nominal, 4 / np.maximum(levels, 1.0) ** 2, 1)
    _grow(index, points, worth, leaf_rows)
    numeric = ~space.nominal
    if index.metric != EUCLIDEAN or numeric.sum() < MIN_NUMBERS:
        return index
    offsets = points[np.ix_(index.rows, numeric)]
    offsets -= space.means[numeric]
    return index._replace(screen=build_screen(offsets))


def search(
    index: Index, queries: Floats, k: int, slack: float = 0.0, left_out: Ints | None = None
) -> Iterator[Found]:
    """Yield, in batches, all rows whose cost is at most `slack` above the k-th nearest's.

    left_out: (queries,) a training row that each must not find. Another must remain.
    """
    total = len(index.rows)
    k = min(k, total - (left_out is not None))
    if left_out is None:
        left_out = np.full(len(queries), -1, dtype=np.int32)
    if not len(index.screen):
        yield from _runs(
            index, queries, left_out, k, slack, np.empty((len(queries), 0), np.float32)
        )
        return
    step = max(FLOORS_PER_BATCH // total, 16)
    for start in range(0, len(queries), step):
        batch = slice(start, start + step)
        least = floors(index.screen, (queries[batch] - index.means)[:, np.isinf(index.caps)])
        yield from _runs(index, queries[batch], left_out[batch], k, slack, least)


def _runs(
    index: Index, queries: Floats, left_out: Ints, k: int, slack: float, least: Singles
) -> Iterator[Found]:
    """Yield results in batches of bounded size, since a query may tie with every row."""
    room = len(index.rows) + min(PAIRS_PER_BATCH, len(index.rows) * len(queries))
    while len(queries):
        starts = np.empty(min(len(queries), room), dtype=np.int32)
        found = Found(starts, np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
        done, pairs = _search(index, queries, left_out, k, slack, least, found)
        costs = found.distances[:pairs]
        distances = np.sqrt(costs) if index.metric == EUCLIDEAN else costs
        yield Found(starts[:done], found.owners[:pairs], found.rows[:pairs], distances)
        queries, left_out, least = queries[done:], left_out[done:], least[done:]


@kernel
def _grow(index: Index, points: Floats, worth: Floats, leaf_rows: int) -> None:
    """Split each node at the mean of its most varied feature, level by level."""
    _, _, means, _, rows, firsts, ends, children, lows, highs, cells, _ = index
    features = points.shape[1]
    depths = np.zeros(len(firsts), dtype=np.int32)
    sums, squares = np.empty(features), np.empty(features)
    ends[0] = len(rows)
    node, nodes = 0, 1
    while node < nodes:
        first, size = firsts[node], ends[node] - firsts[node]
        for feature in range(features):
            lows[node, feature], highs[node, feature] = np.inf, -np.inf
            sums[feature] = squares[feature] = 0
        for place in range(first, first + size):
            for feature in range(features):
                cell = points[rows[place], feature]
                cell = means[feature] if np.isnan(cell) else cell
                lows[node, feature] = min(lows[node, feature], cell)
                highs[node, feature] = max(highs[node, feature], cell)
                sums[feature] += cell
                squares[feature] += cell * cell

        chosen, most = 0, 0.0
        for feature in range(features):
            spread = worth[feature] * (squares[feature] - sums[feature] ** 2 / size)
            if spread > most and lows[node, feature] < highs[node, feature]:
                chosen, most = feature, spread
        middle = first
        if size > leaf_rows and depths[node] < DEEPEST and nodes + 2 <= len(firsts):
            for place in range(first, first + size):
                cell = points[rows[place], chosen]
                if (means[chosen] if np.isnan(cell) else cell) <= sums[chosen] / size:
                    rows[middle], rows[place] = rows[place], rows[middle]
                    middle += 1

        if first < middle < first + size:
            children[node] = nodes
            firsts[nodes], ends[nodes] = first, middle
            firsts[nodes + 1], ends[nodes + 1] = middle, first + size
            depths[nodes] = depths[nodes + 1] = depths[node] + 1
            nodes += 2
        else:
            for place in range(size):
                for feature in range(features):
                    cell = points[rows[first + place], feature]
                    cells[first * features + feature * size + place] = cell
        node += 1


@kernel
def _search(
    index: Index,
    queries: Floats,
    left_out: Ints,
    k: int,
    slack: float,
    least: Singles,
    found: Found,
) -> tuple[int, int]:
    """Fill `found` for as many queries as surely fit. Return the counts of queries and pairs."""
    metric, caps, means, deviations, rows, firsts, ends, children, lows, highs, cells, _ = index
    starts, owners, found_rows, found_costs = found
    features = queries.shape[1]
    waiting, bounds = np.empty(DEEPEST + 2, dtype=np.int32), np.empty(DEEPEST + 2)
    nearest, costs, missing_gaps = np.empty(k), np.empty(len(rows)), np.empty(features)
    pairs = 0
    for number in range(len(queries)):
        if pairs + len(rows) > len(owners):
            return number, pairs
        query = queries[number]
        for feature in range(features):
            offset = query[feature] - means[feature]
            missing_gaps[feature] = np.sqrt(offset**2 + deviations[feature] ** 2)
        for place in range(k):
            nearest[place] = np.inf
        reach, candidates = np.inf, pairs
        waiting[0], bounds[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node, child = waiting[depth], children[waiting[depth]]
            if bounds[depth] > reach:
                continue
            if child:
                left = _box_cost(metric, query, caps, lows[child], highs[child])
                right = _box_cost(metric, query, caps, lows[child + 1], highs[child + 1])
                # The nearer child goes on top, since its rows may rule out the other's.
                waiting[depth], bounds[depth] = child + (left <= right), max(left, right)
                waiting[depth + 1], bounds[depth + 1] = child + (left > right), min(left, right)
                depth += 2
                continue
            first, end = firsts[node], ends[node]
            leaf_costs = costs[: end - first]
            leaf_cells = cells[first * features : end * features]
            leaf_floors, unscreened = least[number, first:end], 0
            for place in range(len(leaf_floors)):
                unscreened += leaf_floors[place] <= reach
            if not len(leaf_floors) or unscreened * LONE_ROW > end - first:
                _scan(metric, query, caps, missing_gaps, leaf_cells, end - first, leaf_costs)
            elif not unscreened:
                continue
            else:
                for place in range(len(leaf_floors)):
                    leaf_costs[place] = np.inf
                    if leaf_floors[place] <= reach:
                        own_cells, own_cost = leaf_cells[place:], leaf_costs[place : place + 1]
                        _scan(metric, query, caps, missing_gaps, own_cells, end - first, own_cost)
            for place in range(len(leaf_costs)):
                cost = leaf_costs[place]
                if cost <= reach and rows[first + place] != left_out[number]:
                    found_rows[candidates], found_costs[candidates] = rows[first + place], cost
                    candidates += 1
                    if cost < nearest[0]:
                        _replace_largest(nearest, cost)
                        reach = nearest[0] * (1 + TIE) + slack

        starts[number] = pairs
        for place in range(starts[number], candidates):
            if found_costs[place] <= reach:
                found_rows[pairs], found_costs[pairs] = found_rows[place], found_costs[place]
                owners[pairs] = number
                pairs += 1
    return len(queries), pairs


@kernel
def _box_cost(metric: int, query: Floats, caps: Floats, lows: Floats, highs: Floats) -> float:
    """Return a lower bound on the cost of any row in the box."""
    cost = 0.0
    for feature in range(len(query)):
        gap = max(lows[feature] - query[feature], query[feature] - highs[feature])
        gap = min(gap if gap > 0 else 0.0, caps[feature])  # NaN, for a feature left out, gives 0.
        if metric == CHEBYSHEV:
            cost = max(cost, gap)
        else:
            cost += gap * gap if metric == EUCLIDEAN else gap
    return cost


@kernel
def _scan(
    metric: int,
    query: Floats,
    caps: Floats,
    missing_gaps: Floats,
    cells: Floats,
    stride: int,
    costs: Floats,
) -> None:
    """The cost of the first rows of `cells`, in which features begin `stride` apart."""
    size = len(costs)
    for place in range(size):
        costs[place] = 0
    for feature in range(len(query)):
        value, cap, missing_gap = query[feature], caps[feature], missing_gaps[feature]
        if np.isnan(value):
            continue
        column = cells[feature * stride : feature * stride + size]
        for place in range(size):
            gap = abs(column[place] - value)
            gap = missing_gap if np.isnan(gap) else (gap if gap < cap else cap)
            if metric == CHEBYSHEV:
                costs[place] = gap if gap > costs[place] else costs[place]
            else:
                costs[place] += gap * gap if metric == EUCLIDEAN else gap


@kernel
def _replace_largest(heap: Floats, cost: float) -> None:
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and heap[child + 1] > heap[child]:
            child += 1
        if heap[child] <= cost:
            break
        heap[place], place = heap[child], child
    heap[place] = cost
