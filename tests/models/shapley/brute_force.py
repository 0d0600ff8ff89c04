"""Shapley values and trees' expected answers, straight from their definitions."""

import math
from functools import cache
from itertools import combinations

import numpy as np

from pukeko.explain import Explainer
from pukeko.models.trees.branches import branches_of
from pukeko.models.trees.nodes import children


def shapley(answer, players):
    """Return the answer with none known, and each player's value. `answer` takes a set of them."""
    answer, count = cache(answer), len(players)

    def value(player):
        others = [other for other in players if other != player]
        return sum(
            (answer(frozenset([*known, player])) - answer(frozenset(known)))
            / (count * math.comb(count - 1, size))
            for size in range(count)
            for known in combinations(others, size)
        )

    return answer(frozenset()), np.array([value(player) for player in players])


def tree_answer(tree, row, known, node=0):
    """Return (outputs,) what a tree expects to answer, knowing only the features in `known`."""
    nodes = tree.smoothed_nodes
    if not (below := children(nodes, node)):
        return nodes.value[node]
    cell = row[nodes.feature[node]]
    if nodes.feature[node] not in known:
        shares = nodes.weight[below] / nodes.weight[below].sum()
    elif np.isnan(cell):
        shares = nodes.share[below]
    else:
        shares = [_holds(branch, cell) for branch in branches_of(nodes, node, tree.schema)]
    pairs = zip(shares, below, strict=True)
    return sum(share * tree_answer(tree, row, known, child) for share, child in pairs if share)


def _holds(branch, cell):
    if branch.column.is_coded:
        return (cell in branch.codes) != branch.negated
    return branch.above < cell <= branch.at_most


def explained(model, row, label=0):
    """Return the explanation, and (features,) its contributions in the order of the columns."""
    why = Explainer(model).explain(row, label, True)
    amounts = {own["feature"]: own["contribution"] for own in why["contributions"]}
    return why, np.array([amounts.get(column.name, 0) for column in model.schema.features])
