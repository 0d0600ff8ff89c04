"""The games of ensembles and wrappers, made of the games of the models inside them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.explain.shapley.games import (
    CELL_COST,
    Additive,
    Computed,
    Game,
    Games,
    Players,
    games,
    games_by_predicting,
    size_cost,
)
from pukeko.features.derived.categories import CategoryScores
from pukeko.features.derived.dates import DateGap
from pukeko.features.derived.step import Derived
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee
from pukeko.models.ensembles.output_codes import OutputCodes
from pukeko.models.ensembles.stack import Stack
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
    step, sources = model.step, model.step.sources(model.schema.features)
    # Two columns have an equal part in their gap or their pairing. In other mixtures they may not.
    if any(len(own) > 1 for own in sources) and not (
        isinstance(step, Derived)
        and all(
            len(deriver.sources) == 1 or isinstance(deriver, DateGap | CategoryScores)
            for deriver in step.derivers
        )
    ):
        return games_by_predicting(model, players, size_cost(model))
    inner = games(model.inner, players.behind(sources))
    return lambda row: inner(step.transform(row[np.newaxis])[0])


@games.register
def _calibrated_games(model: Calibrated, players: Players) -> Games:
    cost = 20 * CELL_COST * model.schema.outputs
    return _around([model.inner], players, lambda inner: replace(model, inner=inner[0]), cost)


@games.register
def _ensemble_games(model: Committee | Stack | OutputCodes, players: Players) -> Games:
    if isinstance(model, Committee) and (
        not model.schema.classes or (model.votes, model.link) == ("soft", "mean")
    ):
        return _mean_games(model, players)
    cost = 5.0 * CELL_COST * len(model.members) * model.schema.outputs
    cost += size_cost(model.combiner) if isinstance(model, Stack) else 0
    return _around(model.members, players, lambda members: replace(model, members=members), cost)


def _mean_games(model: Committee, players: Players) -> Games:
    """The Shapley values of a mean are the mean of its members', so exact ones stay exact."""
    members = [games(member, players) for member in model.members]
    shares = model.weights / model.weights.sum()

    def mean(parts: list[Floats]) -> Floats:
        return np.tensordot(shares, parts, 1)

    def game(row: Floats) -> Game:
        own = [member(row) for member in members]
        exact = [each for each in own if isinstance(each, Additive)]
        if len(exact) < len(own):
            return _joint(lambda known: mean([each.answers(known) for each in own]), own, 0)
        return Additive(lambda at: mean([each.terms(at) for each in exact]), model.schema.outputs)

    return game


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
        return _joint(lambda known: outer.predict(cast(Floats, known)), own, cost)

    return game


def _joint(answers: Callable[[Bools], Floats], parts: list[Game], cost: float) -> Game:
    in_play = np.logical_or.reduce([part.in_play() for part in parts])
    return Computed(answers, in_play, cost + sum(part.cost() for part in parts))


@dataclass(frozen=True)
class _StandIn:
    """As much of a `Model` as an ensemble uses."""

    schema: Schema
    choose: Callable[[Floats], Ints]
    game: Game

    def predict(self, known: Bools) -> Floats:
        outputs = self.game.answers(known)
        if self.schema.classes and isinstance(self.game, Additive):
            # Some of a tree's terms can sum to a little beyond 0 or 1, and a tie must stay a tie.
            return outputs.clip(0, 1).round(12)
        return outputs
