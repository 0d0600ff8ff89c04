"""The games of trees, forests and boosters. `tree_walks` says what a withheld column does there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.explain.shapley.games import (
    Additive,
    Computed,
    Game,
    Games,
    Players,
    Softmax,
    Solved,
    Sum,
    games,
)
from pukeko.explain.shapley.tree_walks import CoveredTrees
from pukeko.models.ensembles.committee import ballot
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.leaves import LeafValues
from pukeko.models.trees.nodes import LEAF, Nodes
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import nodes_reached

# In nanoseconds, for one coalition and each number that a node holds.
NODE_COST = 0.4
ONLY_ROOT = np.zeros(1, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class _Prepared:
    trees: CoveredTrees
    players: Players

    @classmethod
    def of(
        cls, nodes: Nodes, players: Players, outputs: int, leaves: LeafValues | None = None
    ) -> "_Prepared":
        return cls(CoveredTrees.of(nodes, players.by_feature, outputs, leaves), players)

    @cached_property
    def _tested(self) -> Bools:
        nodes = self.trees.nodes
        return self.players.marked(nodes.feature[nodes.test != LEAF])

    def terms(self, roots: Ints, output: int, row: Floats) -> Floats:
        return self.trees.terms(roots, output, row, len(self.players))

    def game(self, answers: Callable[[Bools], Floats], values: Additive) -> Game:
        nodes, leaves = self.trees.nodes, self.trees.leaves
        cost = NODE_COST * (nodes.value.size or len(nodes.test) + len(leaves.amounts))
        return Solved(Computed(answers, self._tested, cost), values)


@games.register
def _mean_games(model: Tree | Forest, players: Players) -> Games:
    nodes, roots = (
        (model.smoothed_nodes, ONLY_ROOT) if isinstance(model, Tree) else (model.nodes, model.roots)
    )
    outputs, leaves = model.schema.outputs, None if isinstance(model, Tree) else model.leaves
    prepared = _Prepared.of(nodes, players, outputs, leaves)
    baseline = np.zeros(outputs) if isinstance(model, Tree) else model.baseline
    votes = len(roots) + float(baseline.sum())

    def answers(row: Floats, known: Bools) -> Floats:
        return (prepared.trees.sums(roots, row, known) + baseline) / votes

    def game(row: Floats) -> Game:
        @cache
        def terms(output: int) -> Floats:
            if outputs == 2 and output == 0:  # The other class's walk says it all.
                return np.append(1 - terms(1)[0], -terms(1)[1:])
            totals = prepared.terms(roots, output, row)
            totals[0] += baseline[output]
            return totals / votes

        return prepared.game(partial(answers, row), Additive(terms, outputs))

    return game


def vote_games(model: Tree, players: Players) -> Games:
    """A tree's hard vote is another tree, whose leaves give all to the class that they choose.

    But a row that a missing value shares among leaves still casts one whole vote. The difference
    is put down to those missing values together.
    """
    nodes, outputs = model.smoothed_nodes, model.schema.outputs
    choices = model.choose(nodes.value)[:, np.newaxis] == np.arange(outputs)
    voter = Tree(model.schema, nodes._replace(value=choices.astype(np.float64)))
    leaves_votes = games(voter, players)

    def game(row: Floats) -> Game:
        _, parents, shares = nodes_reached(nodes, ONLY_ROOT, row)
        tested = nodes.feature[parents[shares < 1]]
        if not len(tested):
            return leaves_votes(row)
        x, lacking = row[np.newaxis], players.marked(tested[np.isnan(row[tested])])
        (rest,) = ballot(model, x, "hard") - voter.predict(x)
        together = Solved(
            Computed(lambda known: np.outer(known[:, lacking].all(axis=1), rest), lacking, 0),
            Additive(lambda output: np.append(0, lacking * rest[output] / lacking.sum()), outputs),
        )
        return Sum([leaves_votes(row), together], np.ones(2))

    return game


@games.register
def _booster_games(model: Booster, players: Players) -> Games:
    prepared, outputs = _Prepared.of(model.nodes, players, outputs=1), model.schema.outputs
    roots = [model.roots[model.slots == output] for output in range(outputs)]
    seen = np.flatnonzero(np.isfinite(model.baseline)).astype(np.int32)

    def answers(row: Floats, known: Bools) -> Floats:
        return np.hstack([prepared.trees.sums(own, row, known) for own in roots]) + model.baseline

    def terms(row: Floats, output: int) -> Floats:
        sums = prepared.terms(roots[output], 0, row)
        sums[0] += model.baseline[output]
        return sums

    def game(row: Floats) -> Game:
        scores = prepared.game(partial(answers, row), Additive(partial(terms, row), outputs))
        if not model.schema.classes:
            return scores
        if len(seen) <= 2:
            return Softmax(scores, seen)
        probabilities = model.predict(row[np.newaxis])[0]
        return Softmax(scores, seen[np.lexsort((-model.baseline[seen], -probabilities[seen]))])

    return game
