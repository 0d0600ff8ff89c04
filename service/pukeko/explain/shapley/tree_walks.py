"""The loops over trees: exact Shapley values (TreeSHAP), and the answers of coalitions.

A test on a withheld column sends the row down every branch, in the shares of the training rows
(Lundberg et al., 2020). So a leaf counts for a product, with a factor for each player on its path:
`met` if the player is known, and `cover` if it is not. A player's Shapley value in that product is

    (met - cover) * the integral, for t from 0 to 1, of the others' (1 - t) * cover + t * met.

The integrand is a polynomial, which Gauss-Legendre quadrature takes exactly. One walk then serves
all the leaves of a tree, as in Linear TreeSHAP (Yu et al., 2022).
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.models.trees.leaves import NO_LEAF_VALUES, LeafValues
from pukeko.models.trees.nodes import LEAF, Nodes, depths, parents
from pukeko.models.trees.walk import branch_taken

# A branch that takes less than this, of the row and of the training rows, is passed over.
NEGLIGIBLE = 1e-200
# So many coalitions go down the trees together, which keeps their shares in the processor's cache.
COALITIONS_AT_ONCE = 256


class CoveredTrees(NamedTuple):
    """covers: (nodes,) each one's share of the training rows that its parent passed on.

    depth: the most tests on a path. player_of: (features,) the player behind each.
    points, weights: of the quadrature, from 0 to 1.
    leaves: their values, if the nodes hold none. outputs: how many numbers a leaf answers.
    """

    nodes: Nodes
    covers: Floats
    depth: int
    player_of: Ints
    points: Floats
    weights: Floats
    leaves: LeafValues
    outputs: int

    @classmethod
    def of(
        cls, nodes: Nodes, player_of: Ints, outputs: int, leaves: LeafValues | None
    ) -> "CoveredTrees":
        parent, levels = parents(nodes), depths(nodes)
        totals = np.bincount(parent, nodes.weight * (levels > 0), len(parent))[parent]
        covers = np.divide(nodes.weight, totals, out=nodes.share.copy(), where=totals > 0)
        depth = int(levels.max())
        # With n players on a path the degree is n - 1, and k points are exact up to 2k - 1.
        most_players = min(depth, len(np.unique(player_of)))
        points = _quadrature(max((most_players + 1) // 2, 1))
        return cls(nodes, covers, depth, player_of, *points, leaves or NO_LEAF_VALUES, outputs)

    def terms(self, roots: Ints, output: int, row: Floats, players: int) -> Floats:
        """Return (1 + players,) the baseline and the Shapley values of some trees' sum."""
        terms, nodes = np.zeros(1 + players), self.nodes
        if not nodes.value.size:
            nodes, output = nodes._replace(value=self.leaves.column(output)), 0
        if len(roots):
            trees = nodes, *self[1:6], roots
            terms[0] = _add_shapley_values(*trees, output, np.array(row), terms[1:])
        return terms

    def sums(self, roots: Ints, row: Floats, known: Bools) -> Floats:
        """Return (coalitions, outputs) some trees' sum, for `known` (coalitions, players)."""
        found, trees = [], (*self[:4], *self.leaves.arrays, roots)
        for start in range(0, len(known), COALITIONS_AT_ONCE):
            by_player = known[start : start + COALITIONS_AT_ONCE].T.astype(np.float64, order="C")
            found.append(np.zeros((self.outputs, by_player.shape[1])))
            _add_coalition_sums(*trees, np.array(row), by_player, found[-1])
        return np.hstack(found).T


@cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


@borrowing_kernel
def _part_taken(nodes: Nodes, node: int, branch: int, cell: float) -> float:
    """How much of a row goes down a branch. A missing value is shared out as in predicting."""
    if math.isnan(cell):
        return float(nodes.share[np.uint32(nodes.first_child[node] + branch)])
    kind, cut, offset = nodes.test[node], nodes.threshold[node], nodes.offset[node]
    taken = branch_taken(kind, cell, cut, offset, nodes.branches[node], nodes.routes, nodes.cuts)
    return 1.0 if branch == taken else 0.0


@kernel
def _add_shapley_values(
    nodes: Nodes,
    covers: Floats,
    depth: int,
    player_of: Ints,
    points: Floats,
    weights: Floats,
    roots: Ints,
    output: int,
    row: Floats,
    values: Floats,
) -> float:
    """Add to the players' `values`, and return the baseline.

    The arrays follow the path from the root, by level. Most speak of the player that was tested on
    the way into a level, over all its tests so far. Level 0 stands for one that is yet untested.

    reach: the share of the training rows that came here.
    latest: (players,) the level of each one's last test. earlier: that of the test before it.
    inverse, slope: at each point, 1 and `met - cover`, over the player's factor.
    product: of all the players' factors. below: the sum over the leaves, ready to be integrated.
    """
    test, feature, _, _, first_child, branches, _, _, value, _, _ = nodes
    levels, count = depth + 1, np.uint32(len(points))
    # Indices are unsigned, which spares numba a check for negative ones at every use.
    path, next_branch, earlier = np.zeros((3, levels), np.uint32)
    latest = np.zeros(len(values), np.uint32)
    met, cover, reach = np.ones((3, levels))
    inverse, product = np.ones((2, levels, count))
    slope, below = np.zeros((2, levels, count))
    baseline = 0.0
    for root in roots:
        if test[root] == LEAF:
            baseline += value[root, output]
        level, path[0], next_branch[0] = np.uint32(0), root, 0
        while level > 0 or next_branch[0] < branches[root]:
            node, branch = path[level], next_branch[level]
            if branch == branches[node]:
                # All below is done. For those leaves, this test's slope replaces the earlier one's.
                above, before, gain = np.uint32(level - 1), earlier[level], 0.0
                for at in range(count):
                    gain += below[level, at] * (slope[level, at] - slope[before, at])
                    below[above, at] += below[level, at]
                player = np.uint32(player_of[np.uint32(feature[path[above]])])
                values[player] += gain
                latest[player], level = before, above
                continue

            next_branch[level] += 1
            child, tested = np.uint32(first_child[node] + branch), np.uint32(feature[node])
            player = np.uint32(player_of[tested])
            part, before = _part_taken(nodes, node, branch, row[tested]), latest[player]
            own_met, own_cover = met[before] * part, cover[before] * covers[child]
            if own_met + own_cover < NEGLIGIBLE:
                continue

            lead = own_met - own_cover
            if test[child] == LEAF:
                answer, gain = value[child, np.uint32(output)], 0.0
                for at in range(count):
                    others = answer * weights[at] * product[level, at] * inverse[before, at]
                    factor = own_cover + points[at] * lead
                    gain += others * (lead - factor * slope[before, at])
                    below[level, at] += others * factor
                values[player] += gain
                baseline += reach[level] * covers[child] * answer
                continue

            above, level = level, np.uint32(level + 1)
            path[level], next_branch[level] = child, 0
            earlier[level], latest[player] = before, level
            met[level], cover[level] = own_met, own_cover
            reach[level] = reach[above] * covers[child]
            for at in range(count):
                factor = own_cover + points[at] * lead
                product[level, at] = product[above, at] * inverse[before, at] * factor
                inverse[level, at] = reciprocal = 1 / factor
                slope[level, at], below[level, at] = lead * reciprocal, 0.0
    return baseline


@kernel
def _add_coalition_sums(
    nodes: Nodes,
    covers: Floats,
    depth: int,
    player_of: Ints,
    starts: Ints,
    outputs: Ints,
    amounts: Floats,
    roots: Ints,
    row: Floats,
    known: Floats,
    sums: Floats,
) -> None:
    """known: (players, coalitions) 1 or 0. sums: (outputs, coalitions).

    reach: for each level of the path from the root, the share of each coalition that is there.
    """
    test, feature, _, _, first_child, branches, _, _, value, _, _ = nodes
    coalitions = np.uint32(known.shape[1])
    path, next_branch = np.zeros((2, depth + 1), np.uint32)
    reach = np.ones((depth + 1, coalitions))
    for root in roots:
        level, path[0], next_branch[0] = np.uint32(0), root, 0
        while True:
            node, branch = path[level], next_branch[level]
            if test[node] == LEAF:
                for output in range(value.shape[1]):
                    answer = value[node, output]
                    for at in range(coalitions):
                        sums[output, at] += answer * reach[level, at]
                if value.shape[1] == 0:
                    for entry in range(starts[node], starts[node + 1]):
                        own, answer = np.uint32(outputs[entry]), amounts[entry]
                        for at in range(coalitions):
                            sums[own, at] += answer * reach[level, at]
            if branch == branches[node]:
                if level == 0:
                    break
                level = np.uint32(level - 1)
                continue
            next_branch[level] += 1
            child, tested = np.uint32(first_child[node] + branch), np.uint32(feature[node])
            met, cover = _part_taken(nodes, node, branch, row[tested]), covers[child]
            above, level, player = level, np.uint32(level + 1), np.uint32(player_of[tested])
            path[level], next_branch[level] = child, 0
            for at in range(coalitions):
                reach[level, at] = reach[above, at] * (met if known[player, at] else cover)
