"""Searching for a network's edges. Each search adds to, or changes, the `parents` it is given."""

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.learners.bayes.families import Families, Score
from pukeko.models.networks.graph import with_ancestors

# A gain below this share of the score is rounding, as between an edge and its reverse.
NO_GAIN = 1e-10
STEPS_PER_NODE = 20


def add_tree(families: Families, parents: list[list[int]], nodes: Ints) -> None:
    """Add Friedman's TAN edges: Prim's spanning tree of most mutual information given the class.

    An edge is penalised for its parameters. Otherwise a column of many values, which seems to
    predict everything, becomes every node's parent and leaves their tables empty.
    """
    given = [families.target]
    newest, waiting = nodes[:1], nodes[1:]
    gains, sources = np.full(len(waiting), -np.inf), np.zeros(len(waiting), dtype=np.int32)
    while len(waiting):
        source = int(newest[0])
        offered = families.scores(source, given, waiting, "aic")
        offered -= families.score(source, given, "aic")
        better = offered > gains
        gains[better], sources[better] = offered[better], source
        best = gains.argmax()
        newest = waiting[best : best + 1]
        if gains[best] > -np.inf:
            parents[newest[0]].append(int(sources[best]))
        waiting, gains, sources = (np.delete(own, best) for own in (waiting, gains, sources))


def add_by_k2(
    families: Families, parents: list[list[int]], nodes: Ints, score: Score, most: int
) -> None:
    """Run K2 (Cooper and Herskovits): add the best earlier node as a parent while that gains."""
    for place, child in enumerate(nodes.tolist()):
        own, earlier = parents[child], nodes[:place]
        current = families.score(child, own, score)
        while len(own) < most and len(earlier):
            scores = families.scores(child, own, earlier, score)
            if scores.max() - current <= NO_GAIN * abs(current):
                break
            own.append(int(earlier[scores.argmax()]))
            current, earlier = scores.max(), np.delete(earlier, scores.argmax())


def climb(
    families: Families, parents: list[list[int]], nodes: Ints, score: Score, most: int
) -> None:
    """Add, remove or reverse whichever edge among `nodes` gains most, until none gains."""
    places = {node: place for place, node in enumerate(nodes.tolist())}
    # All are [child, parent]. `gains` is for adding an absent edge, or removing a present one.
    gains = np.empty((len(nodes), len(nodes)))
    present = np.zeros(gains.shape, dtype=np.bool_)

    def rescore(place: int) -> None:
        child = int(nodes[place])
        own = parents[child]
        scores = np.full(len(nodes), -np.inf)
        if len(own) < most:
            scores = families.scores(child, own, nodes, score)
        for parent in places.keys() & own:
            others = [other for other in own if other != parent]
            scores[places[parent]] = families.score(child, others, score)
        scores[place] = -np.inf
        gains[place] = scores - families.score(child, own, score)

    def toggle(child: int, parent: int) -> None:
        own = parents[nodes[child]]
        (own.remove if present[child, parent] else own.append)(int(nodes[parent]))
        present[child, parent] ^= True
        rescore(child)

    for place in range(len(nodes)):
        rescore(place)
    min_gain = NO_GAIN * max(abs(families.score(node, parents[node], score)) for node in places)
    for _ in range(STEPS_PER_NODE * len(nodes)):
        # Adding an edge whose opposite is present stands for reversing that one.
        moves: Floats = np.where(present.T, gains + gains.T, gains)
        if not (move := _best_move(moves, min_gain, parents, nodes)):
            return
        child, parent = move
        if present[parent, child]:
            toggle(parent, child)
        toggle(child, parent)


def _best_move(
    moves: Floats, min_gain: float, parents: list[list[int]], nodes: Ints
) -> tuple[int, int] | None:
    """The best [child, parent] that makes no cycle."""
    best_by_child = moves.max(axis=1)
    while best_by_child.max() > min_gain:
        child = int(best_by_child.argmax())
        parent = int(moves[child].argmax())
        head, tail = int(nodes[child]), int(nodes[parent])
        above = [other for other in parents[tail] if other != head]
        if tail in parents[head] or head not in with_ancestors(parents, above):
            return child, parent
        moves[child, parent] = -np.inf
        best_by_child[child] = moves[child].max()
    return None
