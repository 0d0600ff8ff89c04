"""The games of the forms that can do without a feature: it is then left out of the evidence."""

from functools import partial

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.explain.shapley.games import (
    CELL_COST,
    Additive,
    Computed,
    Game,
    Games,
    Players,
    Softmax,
    games,
    games_by_predicting,
    size_cost,
)
from pukeko.models.bayes.naive import NaiveTables
from pukeko.models.constant import Constant
from pukeko.models.neighbours.model import Neighbours
from pukeko.models.networks.graph import parents_first
from pukeko.models.networks.network import Network

# Summing out nodes may build this many cells for each coalition, and no more.
MAX_CELLS_SUMMED = 1_000_000
LOG_SUM_COST = 10


@games.register
def _constant_games(model: Constant, players: Players) -> Games:
    def terms(output: int) -> Floats:
        return np.append(model.output[output], np.zeros(len(players)))

    return lambda row: Additive(terms, model.schema.outputs)


@games.register
def _naive_games(model: NaiveTables, players: Players) -> Games:
    by_predicting = games_by_predicting(model, players, size_cost(model))
    is_possible = model.priors > 0
    log_priors = np.log(model.priors, out=np.full(len(is_possible), -np.inf), where=is_possible)

    def terms(logs: Floats, label: int) -> Floats:
        sums = np.bincount(players.by_feature, logs[:, label], len(players))
        return np.append(log_priors[label], sums)

    def game(row: Floats) -> Game:
        logs = model.log_likelihoods(row)
        if not np.isfinite(logs[:, is_possible]).all():
            return by_predicting(row)  # Infinite odds cannot be added up.
        # Taking off the best keeps one far value from drowning the others in rounding.
        logs = np.where(is_possible, logs - logs[:, is_possible].max(axis=1, keepdims=True), 0)
        ranking = likeliest_first(model, row)[: is_possible.sum()]
        return Softmax(Additive(partial(terms, logs), len(log_priors)), ranking)

    return game


def likeliest_first(model: NaiveTables, row: Floats) -> Ints:
    """Return the classes, with those that had no training rows last."""
    return np.lexsort((model.priors == 0, -model.predict(row[np.newaxis])[0])).astype(np.int32)


@games.register
def _network_games(model: Network, players: Players) -> Games:
    """A withheld node is summed out. Where that is too dense to do, it takes a likely value."""
    looking_up = LOG_SUM_COST * len(model.nodes) * model.schema.outputs
    if (cells := model.solver.most_cells) <= MAX_CELLS_SUMMED:
        return games_by_predicting(model, players, looking_up + LOG_SUM_COST * cells)
    likely = _likely_values(model)[:-1]

    def answers(row: Floats, known: Bools) -> Floats:
        return model.predict(np.where(known.take(players.by_feature, axis=1), row, likely))

    return lambda row: Computed(partial(answers, row), players.marked(row != likely), looking_up)


def _likely_values(model: Network) -> Floats:
    """Return (nodes,) each one's likeliest value, given those of its parents."""
    codes = np.zeros(len(model.nodes))
    for node in parents_first(model.parents):
        line = 0
        for parent in model.parents[node]:
            line = line * len(model.nodes[parent].values) + int(codes[parent])
        codes[node] = model.tables[node][line].argmax()
    return codes


@games.register
def _neighbour_games(model: Neighbours, players: Players) -> Games:
    """A withheld feature is left out of the distances, even where a blank counts as a value."""

    def game(row: Floats) -> Game:
        (query,) = model.space.queries(row[np.newaxis])

        def answers(known: Bools) -> Floats:
            queries = np.where(known.take(players.by_feature, axis=1), query, np.nan)
            return np.concatenate([model.tally(found) for found in model.search(queries)])

        cost = model.x.size / 4 + CELL_COST * len(model.y)
        return Computed(answers, players.marked(~np.isnan(query)), cost)

    return game
