"""The games of the forms that compute on encoded numbers. A withheld feature is at its mean."""

from functools import partial

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.explain.shapley.games import (
    CELL_COST,
    Additive,
    Computed,
    Game,
    Games,
    Players,
    Softmax,
    games,
)
from pukeko.features.encoding import FARTHEST, NO_COLUMN
from pukeko.models.encoded import EncodedModel
from pukeko.models.linear.logistic import LogisticModel
from pukeko.models.linear.polynomial import Polynomial
from pukeko.models.svm.machine import SupportVectorMachine

# A matrix product does about this many multiplications in a nanosecond.
PRODUCTS_AT_ONCE = 8
LARGEST_SUM = 1e300


@games.register
def _encoded_games(model: EncodedModel, players: Players) -> Games:
    encoding, outputs = model.encoding, model.schema.outputs
    places = model.present if model.schema.classes else np.zeros(1, dtype=np.int32)
    owners, cost = players.by_feature[encoding.origins], _cost(model)

    def for_all_outputs(scores: Floats, absent: float) -> Floats:
        spread = np.full((len(scores), outputs), absent)
        spread[:, places] = scores
        return spread

    def answers(encoded: Floats, known: Bools) -> Floats:
        cells = np.where(known.take(owners, axis=1), encoded, encoding.means)
        return for_all_outputs(model.scores(cells), -np.inf)

    def terms(slopes: Floats, encoded: Floats, output: int) -> Floats:
        moves = (encoded - encoding.means) * slopes[:, output]
        return np.append(typical[output], np.bincount(owners, moves, len(players)))

    typical = for_all_outputs(model.scores(encoding.means[np.newaxis]), -np.inf)[0]
    if (slopes := _slopes(model)) is not None:
        slopes = for_all_outputs(slopes, 0.0)
    if isinstance(model, SupportVectorMachine) and slopes is not None:
        # Its own scores put the winner at 0, and these slopes keep the first class there.
        typical -= typical[places[0]]

    def game(row: Floats) -> Game:
        encoded = encoding.transform(row[np.newaxis])
        scores: Game
        if slopes is not None:
            scores = Additive(partial(terms, slopes, encoded[0]), outputs)
        else:
            moved = encoding.origins[encoded[0] != encoding.means]
            scores = Computed(partial(answers, encoded[0]), players.marked(moved), cost)
        if not model.schema.classes:
            return scores
        return Softmax(scores, places[np.argsort(-model.scores(encoded)[0], kind="stable")])

    return game


def _slopes(model: EncodedModel) -> Floats | None:
    """Return (width, scores) what each column adds for each unit, if the model is linear."""
    if isinstance(model, LogisticModel):
        return model.weights
    if isinstance(model, SupportVectorMachine) and len(model.weights) and len(model.present) == 2:
        return np.outer(model.weights, [0, model.slopes[0]])
    if isinstance(model, Polynomial) and model.terms.shape[1] == 1:
        # Beyond this it bends, to keep its answers finite.
        if abs(model.unit) * float(np.abs(model.weights).sum()) * FARTHEST > LARGEST_SUM:
            return None
        used = model.terms[:, 0] != NO_COLUMN
        sums = np.bincount(model.terms[used, 0], model.weights[used], model.encoding.width)
        return np.asarray(model.unit * sums[:, np.newaxis], dtype=np.float64)
    return None


def _cost(model: EncodedModel) -> float:
    size, width = model.size(), model.encoding.width
    products = size.get("weights", size.get("estimator_bytes", 0) or model.cells_per_row * width)
    return CELL_COST * (width + model.cells_per_row) + products / PRODUCTS_AT_ONCE
