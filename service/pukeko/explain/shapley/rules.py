"""The games of a list of rules, in which a withheld condition is met as often as in training."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.explain.shapley.games import CELL_COST, Computed, Game, Games, Players, games
from pukeko.models.rules.premises import Premises
from pukeko.models.rules.rule_list import RuleList


@games.register
def _rule_games(model: RuleList, players: Players) -> Games:
    premises = model.premises
    conditions, lengths = len(premises.features), np.diff(premises.starts)
    # Each condition as a rule of its own, and a default.
    singly = replace(premises, starts=np.arange(conditions + 2, dtype=np.int32).clip(0, conditions))
    # Only whole rules were counted, so a rule's conditions are taken to be equally selective.
    chances = np.repeat(_firing_rates(model) ** (1 / np.maximum(lengths, 1)), lengths)
    owners = players.by_feature[premises.features]
    cost = 2 * CELL_COST * (conditions + len(premises))

    def game(row: Floats) -> Game:
        met = singly.firing(row, ordered=False)[:-1]
        partly = _PartlyKnown(premises.starts, owners, met, chances)
        # Its `predict` only hands the rows to the premises, so it takes coalitions in their place.
        rules = replace(model, premises=cast(Premises, partly))
        in_play = players.marked(premises.features)
        return Computed(lambda known: rules.predict(cast(Floats, known)), in_play, cost)

    return game


def _firing_rates(model: RuleList) -> Floats:
    """Return (rules,) how often each fired for the training rows that it was tried on."""
    fired = model.counts.sum(axis=1)
    tried = np.cumsum(fired[::-1])[::-1] if model.votes is None else model.counts_alone[-1].sum()
    rates: Floats = np.minimum(fired / np.where(tried > 0, tried, 1), 1)
    return rates


@dataclass(frozen=True)
class _PartlyKnown:
    """Stands in for `Premises`. All but `starts` are by condition.

    owners: the player tested. met: how far the row meets it. chances: how far an unknown row does.
    """

    starts: Ints
    owners: Ints
    met: Floats
    chances: Floats

    def blend(self, known: Bools, outputs: Floats, ordered: bool) -> Floats:
        degrees = np.where(known.take(self.owners, axis=1), self.met, self.chances)
        shares, tests = np.ones((len(known), len(outputs))), np.diff(self.starts) > 0
        if tests.any():
            shares[:, tests] = np.multiply.reduceat(degrees, self.starts[:-1][tests], axis=1)
        if ordered:
            shares[:, 1:] *= np.cumprod(1 - shares[:, :-1], axis=1)
        return shares @ outputs
