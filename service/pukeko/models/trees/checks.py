"""What an imported tree must prove before a kernel walks it or a reader is shown it."""

import numpy as np

from pukeko.arrays import Ints
from pukeko.models.trees.nodes import AT_MOST, BANDED, BY_NODE, EQUALS, LEAF, ROUTED, Nodes, spans
from pukeko.stored import require
from pukeko.table.cells.dates import EARLIEST, LATEST
from pukeko.table.schema import Schema


def check_nodes(nodes: Nodes, roots: Ints, schema: Schema, outputs: int) -> None:
    count = len(nodes.test)
    require(all(len(getattr(nodes, name)) == count for name in BY_NODE), "arrays are by node")
    require(nodes.value.shape[1] == outputs, "nodes have one value per output")
    for amounts in (nodes.share, nodes.weight):
        require(((amounts >= 0) & (amounts < 1e200)).all(), "weights are finite, and zero or more")
    require((np.abs(nodes.value) < 1e300).all(), "values are finite")
    _check_links(nodes, roots)
    _check_tests(nodes, schema)
    _check_cuts(nodes, schema)


def _check_links(nodes: Nodes, roots: Ints) -> None:
    count = len(nodes.test)
    require(len(roots) > 0 and roots[0] == 0, "the first node is a root")
    sizes = np.diff(roots.astype(np.int64), append=count)
    require((sizes > 0).all(), "roots rise")
    inner = np.flatnonzero(nodes.test != LEAF)
    first, branches = nodes.first_child[inner], nodes.branches[inner]
    require(np.count_nonzero(nodes.branches) == len(inner), "leaves have no branches")
    require((branches >= 2).all() and branches.sum() == count - len(roots), "branches add up")
    require(not nodes.first_child[nodes.test == LEAF].any(), "leaves have no children")
    end = (roots + sizes)[np.searchsorted(roots, inner, side="right") - 1]
    require(((first > inner) & (first <= end - branches)).all(), "children follow their parent")
    below = spans(first, branches)
    has_parent = np.zeros(count, dtype=np.bool_)
    has_parent[below] = True
    require(has_parent.sum() == len(below), "no node has two parents")
    totals = np.add.reduceat(nodes.share[below], np.cumsum(branches) - branches)
    require(np.allclose(totals, 1, rtol=0, atol=1e-9), "shares sum to 1")


def _check_tests(nodes: Nodes, schema: Schema) -> None:
    test, threshold = nodes.test, nodes.threshold
    require(((test >= LEAF) & (test <= BANDED)).all(), "tests are of known kinds")
    require(((nodes.feature >= 0) & (nodes.feature < len(schema.features))).all(), "features exist")
    levels = schema.levels[nodes.feature]
    require((nodes.branches[(test == AT_MOST) | (test == EQUALS)] == 2).all(), "tests are two-way")
    require((levels[(test == AT_MOST) | (test == BANDED)] == 0).all(), "cuts are on numbers")
    equals = test == EQUALS
    is_code = (threshold >= 0) & (threshold < levels) & (threshold == np.floor(threshold))
    require(is_code[equals].all(), "categories exist")
    for kind, pool, lengths in (
        (ROUTED, nodes.routes, levels),
        (BANDED, nodes.cuts, nodes.branches - 1),
    ):
        offset, length = nodes.offset[test == kind], lengths[test == kind]
        inside = (length > 0) & (offset >= 0) & (offset <= len(pool) - length)
        require(inside.all() and length.sum() <= len(pool), "routes and cuts are in range")
    routed = test == ROUTED
    routes = nodes.routes[spans(nodes.offset[routed], levels[routed])]
    limits = np.repeat(nodes.branches[routed], levels[routed])
    require(((routes >= 0) & (routes < limits)).all(), "routes lead to branches")


def _check_cuts(nodes: Nodes, schema: Schema) -> None:
    require((nodes.threshold > -np.inf).all() and np.isfinite(nodes.cuts).all(), "cuts are numbers")
    banded = nodes.test == BANDED
    later_cuts = spans(nodes.offset[banded] + 1, nodes.branches[banded] - 2)
    require((nodes.cuts[later_cuts] > nodes.cuts[later_cuts - 1]).all(), "cuts rise")
    on_date = np.array([column.type == "date" for column in schema.features])[nodes.feature]
    banded &= on_date
    seconds = np.append(
        nodes.threshold[on_date & (nodes.test == AT_MOST) & (nodes.threshold < np.inf)],
        nodes.cuts[spans(nodes.offset[banded], nodes.branches[banded] - 1)],
    )
    require(((seconds >= EARLIEST) & (seconds <= LATEST)).all(), "dates are in the calendar")


def check_class_shares(nodes: Nodes) -> None:
    sum_to_one = np.allclose(nodes.value.sum(axis=1), 1, rtol=0, atol=1e-6)
    require(sum_to_one and (nodes.value >= 0).all(), "class shares sum to 1")
