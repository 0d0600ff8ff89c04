"""Any trees as two-way tests of one kind, which is all that an export then has to walk."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.export.refusals import CannotHold
from pukeko.models.trees.leaves import LeafValues
from pukeko.models.trees.nodes import AT_MOST, BANDED, EQUALS, LEAF, ROUTED, Nodes, children
from pukeko.table import Schema

NOT_ROUTED = -1


class Forks(NamedTuple):
    """A fork sends a row to its second side if its key is above `cut`, and else to its first.

    The key is the cell, or for a category routes[offset + cell]. A place is a fork's number or,
    if negative, ~ a line of `values`.

    features: the positions, among the model's, of the features that are tested.
    feature, cut, offset: (forks,); `feature` counts within `features`.
    sides: (forks, 2) places. shares: (forks, 2) how much of a row that lacks the cell goes there.
    values: (lines, outputs) what a leaf adds to the sums, from its `slots` (lines,) on.
    """

    roots: Ints
    features: Ints
    feature: Ints
    cut: Floats
    offset: Ints
    sides: Ints
    shares: Floats
    routes: Ints
    values: Floats
    slots: Ints

    @property
    def dividing(self) -> Ints:
        """Those of `features`, counted within it, whose absence can send a row both ways."""
        return np.unique(self.feature[self.shares.all(axis=1)])

    def levels(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield the forks at each depth, and the tree that each belongs to."""
        places, trees = self.roots, np.arange(len(self.roots), dtype=np.int32)
        while (is_fork := places >= 0).any():
            yield places[is_fork], trees[is_fork]
            places, trees = self.sides[places[is_fork]].ravel(), np.repeat(trees[is_fork], 2)

    def sums_of_bare_trees(self, outputs: int) -> Floats:
        """Return what trees add up to where each is only a leaf."""
        sums, width = np.zeros(outputs), self.values.shape[1]
        for line in ~self.roots:
            sums[self.slots[line] : self.slots[line] + width] += self.values[line]
        return sums

    def second_codes(self, fork: int, schema: Schema) -> Ints:
        """Return the categories that a routed fork sends to its second side."""
        levels = schema.levels[self.features[self.feature[fork]]]
        keys = self.routes[self.offset[fork] : self.offset[fork] + levels]
        return np.flatnonzero(keys > self.cut[fork]).astype(np.int32)


def forks_of(
    nodes: Nodes,
    schema: Schema,
    roots: Ints,
    slots: Ints | None = None,
    values: LeafValues | None = None,
) -> Forks:
    """slots: (trees,) the first output to which each tree adds, if not the very first.

    values: the leaves', if the nodes hold none.
    """
    if not np.isin(nodes.test, (LEAF, AT_MOST, EQUALS, ROUTED, BANDED)).all():
        raise CannotHold("this kind of test in a tree", "Or train another learner.")
    is_leaf = nodes.test == LEAF
    inner = np.flatnonzero(~is_leaf)
    if values:
        alike = values.representatives(np.flatnonzero(is_leaf).astype(np.int32))
        kept, of_leaves = np.unique(alike, return_inverse=True)
        leaves, lines = _distinct(np.pad(values.lines(kept, schema.outputs), ((0, 0), (1, 0))))
        lines = lines[of_leaves]
    else:
        tree_slots = np.zeros_like(roots) if slots is None else slots
        leaf_slots = np.repeat(tree_slots, np.diff(roots, append=len(is_leaf)))[is_leaf]
        leaves, lines = _distinct(np.column_stack([leaf_slots, nodes.value[is_leaf]]))
    places = np.empty(len(is_leaf), dtype=np.int32)
    places[inner], places[is_leaf] = np.arange(len(inner)), ~lines

    pairs = nodes.first_child[inner, np.newaxis] + np.arange(2)
    sides, shares = places[pairs], nodes.share[pairs]
    cut = np.where(nodes.test[inner] == AT_MOST, nodes.threshold[inner], 0.0)
    added: list[tuple[int, float, list[int], list[float]]] = []

    def halved(node: int, below: range) -> tuple[float, list[int], list[float]]:
        """The cut, sides and shares of a fork that tells some of a node's children apart."""
        own_sides, own_shares, middle = [], [], len(below) // 2
        for half in (below[:middle], below[middle:]):
            if len(half) > 1:
                added.append((node, *halved(node, half)))
            own_sides.append(len(inner) + len(added) - 1 if len(half) > 1 else places[half[0]])
            # A child keeps its whole share, so that the products are the model's to the last bit.
            own = nodes.share[half.start : half.stop]
            own_shares.append(own[0] if len(half) == 1 else float(own.any()))
        branch = below[middle - 1] - nodes.first_child[node]
        is_banded = nodes.test[node] == BANDED
        own_cut = nodes.cuts[nodes.offset[node] + branch] if is_banded else branch
        return own_cut, own_sides, own_shares

    for node in np.flatnonzero((nodes.branches > 2) | (nodes.test == BANDED)).tolist():
        fork = places[node]
        cut[fork], sides[fork], shares[fork] = halved(node, children(nodes, node))
    if added:
        inner, cut, sides, shares = (
            np.concatenate([old, np.array(new, dtype=old.dtype)])
            for old, new in zip((inner, cut, sides, shares), zip(*added, strict=True), strict=True)
        )
    features, feature = np.unique(nodes.feature[inner], return_inverse=True)
    routes, offsets = _with_equals_routed(nodes, schema)
    return Forks(
        roots=places[roots],
        features=features,
        feature=feature.astype(np.int32),
        cut=cut,
        offset=offsets[inner],
        sides=sides,
        shares=shares,
        routes=routes,
        values=leaves[:, 1:],
        slots=leaves[:, 0].astype(np.int32),
    )


def _with_equals_routed(nodes: Nodes, schema: Schema) -> tuple[Ints, Ints]:
    """Return the routes and each node's offset. Tests for one value share a run with a lone 0."""
    offsets = np.where(nodes.test == ROUTED, nodes.offset, NOT_ROUTED).astype(np.int32)
    if not (equals := nodes.test == EQUALS).any():
        return nodes.routes, offsets
    most = int(schema.levels[nodes.feature[equals]].max())
    offsets[equals] = len(nodes.routes) + most - nodes.threshold[equals]
    return np.concatenate([nodes.routes, np.arange(-most, most) != 0], dtype=np.int32), offsets


def _distinct(lines: Floats) -> tuple[Floats, Ints]:
    """As `np.unique` by lines, which takes several times as long."""
    order = np.lexsort(lines.T)
    ordered = lines[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    places = np.empty(len(lines), dtype=np.int32)
    places[order] = np.cumsum(is_new) - 1
    return ordered[is_new], places
