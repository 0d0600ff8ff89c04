"""The games of ensembles and wrappers, made of the games of the models inside them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.explain.shapley.games import (
    CELL_COST,
    Computed,
    Game,
    Games,
    Players,
    Softmax,
    Sum,
    games,
    games_by_predicting,
    in_play_in_any,
    size_cost,
)
from pukeko.explain.shapley.trees import vote_games
from pukeko.features.derived.categories import CategoryScores
from pukeko.features.derived.dates import DateGap
from pukeko.features.derived.step import Derived
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee
from pukeko.models.ensembles.output_codes import OutputCodes
from pukeko.models.ensembles.stack import Stack
from pukeko.models.trees.tree import Tree
from pukeko.models.wrappers.calibrated import Calibrated
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.searched import Searched
from pukeko.table import Schema


@games.register
def _inner_games(model: LeastCost | Searched, players: Players) -> Games:
    return games(model.inner, players)


@games.register
def _pipeline_games(model: Pipeline, players: Players) -> Games:
    if _mixes_columns(model):
        return games_by_predicting(model, players, size_cost(model))
    return _behind_step(model, players, games)


def _mixes_columns(model: Pipeline) -> bool:
    """Two columns have an equal part in their gap or their pairing. In a mixture they may not."""
    if isinstance(model.step, Derived):
        joint = (deriver for deriver in model.step.derivers if len(deriver.sources) > 1)
        return not all(isinstance(deriver, DateGap | CategoryScores) for deriver in joint)
    return any(len(own) > 1 for own in model.step.sources(model.schema.features))


def _behind_step(
    model: Pipeline, players: Players, prepare: Callable[[Model, Players], Games]
) -> Games:
    inner = prepare(model.inner, players.behind(model.step.sources(model.schema.features)))
    return lambda row: inner(model.step.transform(row[np.newaxis])[0])


@games.register
def _calibrated_games(model: Calibrated, players: Players) -> Games:
    cost = 20 * CELL_COST * model.schema.outputs
    return _around([model.inner], players, lambda inner: replace(model, inner=inner[0]), cost)


@games.register
def _ensemble_games(model: Stack | OutputCodes, players: Players) -> Games:
    cost = 5.0 * CELL_COST * len(model.members) * model.schema.outputs
    cost += size_cost(model.combiner) if isinstance(model, Stack) else 0
    return _around(model.members, players, lambda members: replace(model, members=members), cost)


@games.register
def _committee_games(model: Committee, players: Players) -> Games:
    is_hard = model.votes == "hard" and model.schema.classes
    members = [(_vote_games if is_hard else games)(member, players) for member in model.members]

    def game(row: Floats) -> Game:
        own = [member(row) for member in members]
        if model.link == "mean" or not model.schema.classes:
            return Sum(own, model.weights / model.weights.sum())
        ranking = np.argsort(-model.predict(row[np.newaxis])[0], kind="stable")
        return Softmax(Sum(own, model.weights), ranking.astype(np.int32))

    return game


def _vote_games(model: Model, players: Players) -> Games:
    """The games of a member that gives all to the class that it chooses."""
    if isinstance(model, Tree):
        return vote_games(model, players)
    if isinstance(model, Pipeline) and not _mixes_columns(model):
        return _behind_step(model, players, _vote_games)
    return _around(
        [model], players, lambda own: Committee(model.schema, own, np.ones(1), "hard"), 0
    )


def _around(
    inner: Sequence[Model],
    players: Players,
    rebuilt: Callable[[tuple[Model, ...]], Model],
    cost: float,
) -> Games:
    """Let a form's own `predict` combine the games of its inner models.

    It only hands the rows on to those, so with stand-ins for them it takes coalitions instead.
    """
    inner_games = [games(model, players) for model in inner]

    def game(row: Floats) -> Game:
        own = [each(row) for each in inner_games]
        stand_ins = (_StandIn(m.schema, m.choose, g) for m, g in zip(inner, own, strict=True))
        outer = rebuilt(cast(tuple[Model, ...], tuple(stand_ins)))
        total = cost + sum(each.cost() for each in own)
        return Computed(
            lambda known: outer.predict(cast(Floats, known)), in_play_in_any(own), total
        )

    return game


@dataclass(frozen=True)
class _StandIn:
    """As much of a `Model` as an ensemble uses."""

    schema: Schema
    choose: Callable[[Floats], Ints]
    game: Game

    def predict(self, known: Bools) -> Floats:
        return self.game.answers(known)
