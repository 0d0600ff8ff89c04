"""Exact TreeSHAP for trees, forests and boosters.

A test on a withheld column sends the row down every branch, in the shares of the training rows
(Lundberg et al., 2020). So a leaf counts for a product, with a factor for each player on its path:
`met` if the player is known, and `cover` if it is not. A player's Shapley value in that product is

    (met - cover) * the integral, for t from 0 to 1, of the others' (1 - t) * cover + t * met.

The integrand is a polynomial, which Gauss-Legendre quadrature takes exactly. One walk then serves
all the leaves of a tree, as in Linear TreeSHAP (Yu et al., 2022).
"""

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain.shapley.games import Additive, Game, Games, Players, Softmax, games
from pukeko.kernels import kernel
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.nodes import LEAF, Nodes, depths, parents
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import _branch

# A branch that takes less than this, of the row and of the training rows, is passed over.
NEGLIGIBLE = 1e-200


@games.register
def _mean_games(model: Tree | Forest, players: Players) -> Games:
    if isinstance(model, Tree):
        nodes, roots = model.smoothed_nodes, np.zeros(1, dtype=np.int32)
    else:
        nodes, roots = model.nodes, model.roots
    trees, outputs = _Trees.of(nodes, players), model.schema.outputs

    def game(row: Floats) -> Game:
        @cache
        def second() -> Floats:
            return trees.terms(roots, 1, row) / len(roots)

        def terms(output: int) -> Floats:
            if outputs != 2:
                return trees.terms(roots, output, row) / len(roots)
            return second() if output else np.append(1 - second()[0], -second()[1:])

        return Additive(terms, outputs)

    return game


@games.register
def _booster_games(model: Booster, players: Players) -> Games:
    trees, outputs = _Trees.of(model.nodes, players), model.schema.outputs
    roots = [model.roots[model.slots == output] for output in range(outputs)]
    seen = np.flatnonzero(np.isfinite(model.baseline)).astype(np.int32)

    def terms(row: Floats, output: int) -> Floats:
        sums = trees.terms(roots[output], 0, row)
        sums[0] += model.baseline[output]
        return sums

    def game(row: Floats) -> Game:
        scores = Additive(partial(terms, row), outputs)
        if not model.schema.classes:
            return scores
        if len(seen) <= 2:
            return Softmax(scores, seen)
        probabilities = model.predict(row[np.newaxis])[0]
        return Softmax(scores, seen[np.lexsort((-model.baseline[seen], -probabilities[seen]))])

    return game


class _Trees(NamedTuple):
    """covers: (nodes,) each one's share of the training rows that its parent passed on.

    points, weights: of the quadrature, from 0 to 1. depth: the most tests on a path.
    """

    nodes: Nodes
    players: Players
    covers: Floats
    points: Floats
    weights: Floats
    depth: int

    @classmethod
    def of(cls, nodes: Nodes, players: Players) -> "_Trees":
        parent, levels = parents(nodes), depths(nodes)
        totals = np.bincount(parent, nodes.weight * (levels > 0), len(parent))[parent]
        covers = np.divide(nodes.weight, totals, out=nodes.share.copy(), where=totals > 0)
        depth = int(levels.max())
        # With n players on a path the degree is n - 1, and k points are exact up to 2k - 1.
        most_players = min(depth, len(set(players.sources)))
        return cls(nodes, players, covers, *_quadrature(max((most_players + 1) // 2, 1)), depth)

    def terms(self, roots: Ints, output: int, row: Floats) -> Floats:
        """Return (1 + players,) the baseline and the Shapley values of some trees' sum."""
        terms = np.zeros(1 + len(self.players))
        if not len(roots):
            return terms
        terms[0] = _add_shapley_values(
            self.nodes,
            self.covers,
            self.depth,
            roots,
            output,
            self.players.by_feature,
            np.array(row, dtype=np.float64),
            self.points,
            self.weights,
            terms[1:],
        )
        return terms


@cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


@kernel
def _add_shapley_values(
    nodes: Nodes,
    covers: Floats,
    depth: int,
    roots: Ints,
    output: int,
    player_of: Ints,
    row: Floats,
    points: Floats,
    weights: Floats,
    values: Floats,
) -> float:
    """Add to the players' `values`, and return the baseline.

    The arrays follow the path from the root, by level. Most speak of the player that was tested on
    the way into a level, over all its tests so far. Level 0 stands for one that is yet untested.

    taken: the branch that a known cell takes. reach: the share of the training rows that came here.
    latest: (players,) the level of each one's last test. earlier: that of the test before it.
    inverse, slope: at each point, 1 and `met - cover`, over the player's factor.
    product: of all the players' factors. below: the sum over the leaves, ready to be integrated.
    """
    test, feature, threshold, offset, first_child, branches, share, _, value, routes, cuts = nodes
    levels, count = depth + 1, np.uint32(len(points))
    # Indices are unsigned, which spares numba a check for negative ones at every use.
    path, taken, next_branch, earlier = np.zeros((4, levels), np.uint32)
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
            player, cell = np.uint32(player_of[tested]), row[tested]
            if branch == 0 and not math.isnan(cell):
                kind, cut, start = test[node], threshold[node], offset[node]
                taken[level] = _branch(kind, cell, cut, start, branches[node], routes, cuts)
            part = share[child] if math.isnan(cell) else 1.0 * (branch == taken[level])
            before = latest[player]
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
