"""A row's game: what a model answers for the row when only some of its columns are known."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, singledispatch

import numpy as np
from scipy.special import softmax

from pukeko.arrays import Bools, Floats, Ints
from pukeko.models import Model
from pukeko.table.texts import texts_in, with_texts

# What numpy takes over a cell of a matrix that it builds or scans, in nanoseconds.
CELL_COST = 5


@dataclass(frozen=True, eq=False)
class Players:
    """Who stands behind each feature of a model, however deep it lies inside another.

    Each of the user's columns is a player, and all features derived from it are known or withheld
    together. The features of two columns, such as the gap between dates, are one more player.

    numbers: each player's number, by its columns. The parts of a model share it and add to it.
    sources: for each of this model's features, the columns behind it.
    """

    numbers: dict[tuple[int, ...], int]
    sources: list[tuple[int, ...]]

    @classmethod
    def of_columns(cls, columns: int) -> "Players":
        own: list[tuple[int, ...]] = [(column,) for column in range(columns)]
        return cls(dict(zip(own, range(columns), strict=True)), own)

    def __len__(self) -> int:
        return len(self.numbers)

    def behind(self, inputs: Sequence[tuple[int, ...]]) -> "Players":
        """Return the players of the features that a step makes, each from some of these."""
        sources = [tuple(sorted({c for at in own for c in self.sources[at]})) for own in inputs]
        for columns in sources:
            self.numbers.setdefault(columns, len(self.numbers))
        return Players(self.numbers, sources)

    @cached_property
    def by_feature(self) -> Ints:
        return np.array([self.numbers[columns] for columns in self.sources], dtype=np.int32)

    def marked(self, features: Bools | Ints) -> Bools:
        """Return (players,) true for those behind some features."""
        marks = np.zeros(len(self), dtype=np.bool_)
        marks[self.by_feature[features]] = True
        return marks

    def by_column(self, amounts: Floats, columns: int) -> Floats:
        """(..., players) to (..., columns). Two columns each get half of their joint player."""
        totals = amounts[..., :columns].copy()
        for own, player in self._joint:
            totals[..., own] += amounts[..., [player]] / len(own)
        return totals

    @cached_property
    def _joint(self) -> list[tuple[list[int], int]]:
        return [(list(own), player) for own, player in self.numbers.items() if len(own) > 1]


class Game(ABC):
    @abstractmethod
    def answers(self, known: Bools) -> Floats:
        """(coalitions, players) to (coalitions, outputs). With all known, it is the prediction."""

    @abstractmethod
    def in_play(self) -> Bools:
        """Return (players,) false for those that cannot change the answer."""

    @abstractmethod
    def cost(self) -> float:
        """Return about how many nanoseconds a coalition takes.

        It is reckoned from the model's size. A clock would make a row's reasons vary.
        """

    def simplest(self) -> "Game":
        """Return a game with the same Shapley values, which is `Additive` if they are known."""
        return self


@dataclass(frozen=True, eq=False)
class Computed(Game):
    """A game of which nothing is known but how to compute its answers."""

    compute: Callable[[Bools], Floats]
    players: Bools
    nanoseconds: float

    def answers(self, known: Bools) -> Floats:
        return self.compute(known)

    def in_play(self) -> Bools:
        return self.players

    def cost(self) -> float:
        return self.nanoseconds + CELL_COST * len(self.players)


@dataclass(frozen=True, eq=False)
class Additive(Game):
    """Each known player adds its own term to a baseline, so the terms are the Shapley values.

    terms: gives one output's, (1 + players,) with the baseline first. Most are never asked for.
    """

    terms: Callable[[int], Floats]
    outputs: int

    def answers(self, known: Bools) -> Floats:
        sums: Floats = self._table[0] + known @ self._table[1:]
        return sums

    def in_play(self) -> Bools:
        return np.asarray(self._table[1:].any(axis=1))

    def cost(self) -> float:
        return self._table.size + CELL_COST * self.outputs

    @cached_property
    def _table(self) -> Floats:
        return np.column_stack([self.terms(output) for output in range(self.outputs)])


@dataclass(frozen=True, eq=False)
class Solved(Game):
    """A game whose Shapley values are known. Another that bends its answers still needs those."""

    game: Game
    values: Additive

    def answers(self, known: Bools) -> Floats:
        return self.game.answers(known)

    def in_play(self) -> Bools:
        return self.game.in_play()

    def cost(self) -> float:
        return self.game.cost()

    def simplest(self) -> Game:
        return self.values


@dataclass(frozen=True, eq=False)
class Sum(Game):
    """A weighted sum of games. Its Shapley values are the same sum of theirs."""

    parts: Sequence[Game]
    weights: Floats

    def answers(self, known: Bools) -> Floats:
        return self._weighted(part.answers(known) for part in self.parts)

    def in_play(self) -> Bools:
        return in_play_in_any(self.parts)

    def cost(self) -> float:
        return sum(part.cost() for part in self.parts)

    def simplest(self) -> Game:
        parts = [part.simplest() for part in self.parts]
        solved = [part for part in parts if isinstance(part, Additive)]
        if len(solved) < len(parts):
            return Sum(parts, self.weights)
        return Additive(lambda at: self._weighted(p.terms(at) for p in solved), solved[0].outputs)

    def _weighted(self, arrays: Iterable[Floats]) -> Floats:
        return np.asarray(sum(w * own for w, own in zip(self.weights, arrays, strict=True)))


def in_play_in_any(parts: Sequence[Game]) -> Bools:
    return np.asarray(np.any([part.in_play() for part in parts], axis=0))


@dataclass(frozen=True, eq=False)
class Softmax(Game):
    """Probabilities whose logarithms are `scores`, so that log-odds can be explained.

    ranking: the classes that had training rows; of over two, the likeliest first. The others score
        minus infinity.
    """

    scores: Game
    ranking: Ints

    def rival_of(self, label: int) -> int | None:
        """Return the likeliest other class, or None if the odds against it are not finite."""
        others: list[int] = [code for code in self.ranking.tolist() if code != label]
        return others[0] if 0 < len(others) < len(self.ranking) else None

    def answers(self, known: Bools) -> Floats:
        probabilities: Floats = softmax(self.scores.answers(known), axis=1)
        return probabilities

    def in_play(self) -> Bools:
        return self.scores.in_play()

    def cost(self) -> float:
        return self.scores.cost() + 4 * CELL_COST * len(self.ranking)


# Gives the game of a row, which is coded by the model's schema.
Games = Callable[[Floats], Game]


@singledispatch
def games(model: Model, players: Players) -> Games:
    """Prepare a model's games. A form that has none of its own gets `games_by_predicting`."""
    return games_by_predicting(model, players, size_cost(model))


def games_by_predicting(model: Model, players: Players, nanoseconds: float) -> Games:
    """A withheld cell is missing. It needs only `predict`, so it serves any form."""

    def game(row: Floats) -> Game:
        is_missing = np.isnan(row)

        def answers(known: Bools) -> Floats:
            # An unseen category is a NaN with bits of its own, which it must keep.
            cells = np.where(known.take(players.by_feature, axis=1) | is_missing, row, np.nan)
            return model.predict(with_texts(cells, texts_in(row)))

        return Computed(answers, players.marked(~is_missing), nanoseconds)

    return game


def size_cost(model: Model) -> float:
    """Return a guess at the nanoseconds of one prediction, for a form that may be of any kind."""
    cells = len(model.schema.features) * model.schema.outputs
    return CELL_COST * (cells + sum(model.size().values()))
