"""Post-pruning: bottom-up, a subtree becomes a leaf if that costs no more."""

import math
from collections.abc import Callable
from itertools import islice

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import kernel, map_on_threads
from pukeko.learners.trees.grower import MIN_CELLS_FOR_THREADS
from pukeko.models.trees.nodes import Nodes, cut_back, parents, sum_above
from pukeko.models.trees.walk import Visits, visit
from pukeko.table import Schema, Table
from pukeko.table.folds import RowSplit, fold_rows

PESSIMISTIC_PRICE = 0.5
# Cross-validation chooses among this many prices per leaf, evenly spaced in their logarithm.
PRICES = 60
# It skips the remaining folds once this many rows have been held out: they would add little.
ENOUGH_HELD_OUT = 10_000
# Of the range in which a price is sought by bisection.
HALVINGS = 30


def training_loss(nodes: Nodes, schema: Schema) -> Floats:
    """Return each node's errors as a leaf; in regression, its squared error minus its leaves'."""
    if schema.classes:
        errors: Floats = nodes.weight * (1 - nodes.value.max(axis=1))
        return errors
    parent = parents(nodes)
    shifts = nodes.weight * (nodes.value[:, 0] - nodes.value[parent, 0]) ** 2
    falls = np.bincount(parent, shifts, len(parent))
    never_cut = np.where(nodes.test, np.inf, 0)
    return _cheapest(nodes.first_child, nodes.branches, never_cut, falls.astype(np.float64))[1]


def prune(nodes: Nodes, schema: Schema, as_leaf: Floats, per_test: float = 0.0) -> Nodes:
    """Return the subtree of lowest cost, given each node's cost as a leaf."""
    tests = np.full(len(as_leaf), per_test)
    return cut_back(nodes, _cheapest(nodes.first_child, nodes.branches, as_leaf, tests)[0], schema)


def prune_by_errors(nodes: Nodes, schema: Schema, per_leaf: float) -> Nodes:
    """Prune with a penalty per leaf: 0 is optimistic, 0.5 pessimistic, any cost-complexity."""
    return prune(nodes, schema, training_loss(nodes, schema) + per_leaf)


def prune_within_standard_error(nodes: Nodes, schema: Schema) -> Nodes:
    """Prune at the highest price per leaf that adds at most a standard error to the errors."""
    loss = training_loss(nodes, schema)
    errors = loss[nodes.branches == 0].sum()
    limit = errors + math.sqrt(max(errors * (1 - errors / nodes.weight[0]), 0))
    price, _ = _turning_price(nodes, loss, lambda leaves: loss[leaves].sum() > limit)
    return prune_by_errors(nodes, schema, price)


def prune_to_size(nodes: Nodes, schema: Schema, max_leaves: int) -> Nodes:
    """Prune at the lowest price per leaf that leaves no more than `max_leaves`."""
    if np.count_nonzero(nodes.branches == 0) <= max_leaves:
        return nodes
    loss = training_loss(nodes, schema)
    _, price = _turning_price(nodes, loss, lambda leaves: leaves.sum() <= max_leaves)
    return prune_by_errors(nodes, schema, price)


def _turning_price(
    nodes: Nodes, loss: Floats, is_reached: Callable[[Bools], bool | np.bool_]
) -> tuple[float, float]:
    """Bisect for the prices just below and above that at which the leaves left meet a test."""
    low, high = 0.0, 2 * float(loss[0])
    for _ in range(HALVINGS):
        price = (low + high) / 2
        low, high = (low, price) if is_reached(_leaves_at(nodes, loss + price)) else (price, high)
    return low, high


def description_bits(schema: Schema, rows: float) -> tuple[float, float, float]:
    """Return the bits needed to encode a test, a leaf and an error."""
    return math.log2(len(schema.features)), math.log2(schema.outputs), math.log2(max(rows, 2))


def prune_by_description_length(nodes: Nodes, schema: Schema) -> Nodes:
    per_test, per_leaf, per_error = description_bits(schema, nodes.weight[0])
    return prune(nodes, schema, per_leaf + per_error * training_loss(nodes, schema), per_test)


def prune_by_held_out(nodes: Nodes, held_out: Table) -> Nodes:
    return prune(nodes, held_out.schema, held_out_loss(nodes, held_out))


def held_out_loss(nodes: Nodes, table: Table) -> Floats:
    """Return each node's errors (or squared error) as a leaf, on the rows that reach it."""
    classifies = bool(table.schema.classes)
    answers = nodes.value.argmax(axis=1).astype(np.float64) if classifies else nodes.value.ravel()
    return _losses(
        nodes, answers, table.x, table.y, table.weights, classifies, Visits.with_room_for(nodes)
    )


def grow_at_best_price(
    table: Table,
    grow: Callable[[Table], Nodes],
    folds: int,
    spread: float,
    rng: np.random.Generator,
) -> Nodes:
    """Grow a tree and prune it by cost-complexity, with the price per leaf cross-validated.

    It takes the highest price within `spread` standard errors of the best (Breiman et al. 1984).
    """
    schema, needed = table.schema, math.ceil(ENOUGH_HELD_OUT * folds / table.units)
    parts = list(islice(fold_rows(table, folds, rng), needed))
    table.order  # noqa: B018  Sorted here once, and not by each thread.

    def grown(part: RowSplit | None) -> tuple[Nodes, Floats]:
        """A fold's tree is tested at once, while the larger tree of all rows is still growing."""
        if part is None:
            return grow(table), np.empty(0)
        tree = grow(table.take(part[0]))
        return tree, held_out_loss(tree, table.sample(part[1]))

    threads = 2 if table.x.size >= MIN_CELLS_FOR_THREADS else 1
    (nodes, _), *trees = map_on_threads(grown, [None, *parts], threads)
    root_loss = training_loss(nodes, schema)[0]
    if root_loss <= 0 or not trees:
        return prune_by_errors(nodes, schema, 0.0)
    # At the lowest, a leaf pays for itself by correcting a small part of one average row.
    prices = np.geomspace(root_loss / len(table) / 10, root_loss, PRICES)
    losses, weight, rows = np.zeros(PRICES), 0.0, 0
    for (tree, test_loss), (_, held) in zip(trees, parts, strict=True):
        held_out, own_loss = table.without_features().sample(held), training_loss(tree, schema)
        for number, price in enumerate(prices * tree.weight[0] / nodes.weight[0]):
            losses[number] += test_loss[_leaves_at(tree, own_loss + price)].sum()
        weight, rows = weight + held_out.weights.sum(), rows + held_out.units
    best = losses.min() / weight
    # The variance of one row's loss: Bernoulli, or that of a squared normal error.
    variance = max(best * (1 - best), 0) if schema.classes else 2 * best**2
    limit = (best + spread * math.sqrt(variance / rows)) * (1 + 1e-9)
    return prune_by_errors(nodes, schema, prices[losses / weight <= limit].max())


def _leaves_at(nodes: Nodes, as_leaf: Floats) -> Bools:
    stops = _cheapest(nodes.first_child, nodes.branches, as_leaf, np.zeros(len(as_leaf)))[0]
    leaves: Bools = stops & (sum_above(nodes.first_child, nodes.branches, stops.astype("i4")) == 0)
    return leaves


@kernel
def _cheapest(
    first_child: Ints, branches: Ints, as_leaf: Floats, as_test: Floats
) -> tuple[Bools, Floats]:
    """Return, for each node, whether it is best made a leaf, and its lowest cost."""
    is_leaf, cost = np.empty(len(branches), np.bool_), np.empty(len(branches))
    for node in range(len(branches) - 1, -1, -1):
        as_subtree = as_test[node]
        for child in range(first_child[node], first_child[node] + branches[node]):
            as_subtree += cost[child]
        is_leaf[node] = branches[node] == 0 or as_leaf[node] <= as_subtree * (1 + 1e-9)
        cost[node] = as_leaf[node] if is_leaf[node] else as_subtree
    return is_leaf, cost


@kernel
def _losses(
    nodes: Nodes,
    answers: Floats,
    x: Floats,
    y: Floats,
    weights: Floats,
    classifies: bool,
    visits: Visits,
) -> Floats:
    losses, root = np.zeros(len(answers)), np.zeros(1, np.int32)
    for row in range(len(y)):
        for at in range(visit(nodes, root, x[row], visits)):
            miss = answers[visits.node[at]] - y[row]
            loss = 1.0 * (miss != 0) if classifies else miss * miss
            losses[visits.node[at]] += weights[row] * visits.share[at] * loss
    return losses
