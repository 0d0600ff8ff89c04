"""The weighted rows at a node, and the branch that each takes.

Numeric columns are sorted once. Each node inherits its rows in every column's order, and numbers
them afresh, so that the work on a small node stays within a small piece of memory.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.trees.sharing import Sharing
from pukeko.models.trees.nodes import EQUALS, ROUTED
from pukeko.table import Table

Entries = NDArray[np.int64]
# Kernels pass constants and narrow integers as np.int64, or numba would compile a callee for each.
Whole = int | np.int64

# A "line" is a sorted column, with entries rank << RANK_SHIFT | place. Equal values share a rank.
RANK_SHIFT = 32
MISSING_RANK = 2**31 - 1

# In place of a branch: the row goes down all of them.
SHARED = -1

# The scratch tallies: of the rows that a cut divides, of those that lack the value, of those on
# its left and on the left of the best so far, and each output's scale in `cuts._bound_gains`.
WHOLE, LACKING, LEFT, BEST_LEFT, SCALE = range(5)


class Data(NamedTuple):
    """The training data that all nodes of a tree share.

    columns: (features, rows of the table).
    levels, ordered: (features,) as in the schema.
    line: (features,) which of a node's sorted lines belongs to a numeric feature.
    classes: 0 for regression.
    """

    columns: Floats
    levels: Ints
    ordered: Bools
    line: Ints
    classes: int


class Rows(NamedTuple):
    """The rows at one node. A row's place is its position in `row`, `weight` and `target`.

    row: its number in the table.
    lines: (numeric features * rows,) each feature's entries by rising value, missing last.
        Empty if no threshold will be searched for.
    copies: the factor by which copying SHARED rows has multiplied the rows since the root.
    """

    row: Ints
    weight: Floats
    target: Floats
    lines: Entries
    copies: float


class Scratch(NamedTuple):
    """Working space, so that trying a feature allocates nothing.

    floats, ints: as long as the rows, or as the values of any feature.
    running: (2, rows) each of two classes' weight up to each entry of a line.
    tallies: (5, outputs + 1).
    """

    floats: Floats
    ints: Ints
    running: Floats
    tallies: Floats


def data_of(table: Table) -> Data:
    schema = table.schema
    ordered = np.array([column.ordered for column in schema.features], dtype=np.bool_)
    line = (np.cumsum(schema.levels == 0) - 1).astype(np.int32)
    return Data(table.columns, schema.levels, ordered, line, len(schema.classes))


def rows_of(table: Table, sort: bool = True) -> Rows:
    numeric = table.schema.numeric[: None if sort else 0]
    lines = np.empty((len(numeric), len(table)), dtype=np.int64)
    columns, order = table.columns, table.order if sort else np.empty((0, 0), dtype=np.int32)

    def fill(line: int) -> None:
        _fill_line(columns[numeric[line]], order[line], lines[line])

    with Sharing.over(len(table)) as sharing:
        sharing.crew.run(fill, len(numeric))
    return Rows(np.arange(len(table), dtype=np.int32), table.weights, table.y, lines.ravel(), 1.0)


@borrowing_kernel
def _fill_line(column: Floats, order: Ints, entries: Entries) -> None:
    rank, previous = -1, math.nan
    for position, row in enumerate(order):
        value = column[np.uint32(row)]
        rank, previous = rank + (value != previous), value
        entries[position] = (MISSING_RANK if math.isnan(value) else rank) << RANK_SHIFT | row


@kernel
def tally_of(rows: Rows, classes: int) -> Floats:
    tally = np.zeros(max(classes, 1) + 1)
    write_tally(rows.weight, rows.target, classes, tally)
    return tally


@borrowing_kernel
def write_tally(weight: Floats, target: Floats, classes: int, tally: Floats) -> None:
    """`tally` must come with zeros."""
    total, products, rest = 0.0, 0.0, 0.0
    for place in range(len(weight)):
        total += weight[place]
        if classes > 2:
            tally[np.uint32(target[place])] += weight[place]
        else:
            products += weight[place] * target[place]
            rest += weight[place] * (1 - target[place])
    if classes == 2:
        tally[0], tally[1] = rest, products
    elif classes < 2:
        tally[0] = total if classes else products
    tally[-1] = total


@borrowing_kernel
def write_branches(
    row: Ints,
    column: Floats,
    test: Whole,
    threshold: float,
    routes: Ints,
    missing: Whole,
    branch: Ints,
) -> None:
    """Write each row's `branch` under a test, and `missing` for one that lacks the value."""
    # Above the threshold, or for EQUALS below it too, lies the second branch.
    floor = threshold if test == EQUALS else -math.inf
    for place in range(len(row)):
        cell = column[np.uint32(row[place])]
        if math.isnan(cell):
            branch[place] = missing
        elif test == ROUTED:
            branch[place] = routes[np.uint32(cell)]
        else:
            branch[place] = (cell > threshold) | (cell < floor)


@kernel
def assign(
    rows: Rows,
    column: Floats,
    test: Whole,
    threshold: float,
    routes: Ints,
    branches: Whole,
    missing: Whole,
) -> tuple[Ints, Floats]:
    """Return each row's branch under a test, and each branch's share of the assigned rows.

    missing: the branch of rows that lack the value, or SHARED.
    """
    row, weight = rows.row, rows.weight
    branch, shares = np.empty(len(row), np.int32), np.zeros(branches)
    write_branches(row, column, test, threshold, routes, missing, branch)
    if missing != SHARED:
        shares[missing] = 1.0
        return branch, shares
    left, right = 0.0, 0.0
    for place in range(len(row)):
        if branches == 2:
            # Of -1, 0 and 1, these pick out 0 and 1. A comparison would become a jump.
            left += weight[place] * (1 - abs(branch[place]))
            right += weight[place] * ((branch[place] + 1) >> 1)
        elif branch[place] != SHARED:
            shares[np.uint32(branch[place])] += weight[place]
    if branches == 2:
        shares[0], shares[1] = left, right
    total = 0.0
    for share in shares:
        total += share
    for taken in range(branches):
        shares[taken] = shares[taken] / total if total > 0 else 1 / branches
    return branch, shares
