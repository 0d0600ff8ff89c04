"""The winner of a search, with the record of all that were tried."""

from dataclasses import dataclass

from pydantic import FiniteFloat, JsonValue

from pukeko.models.wrappers.wrapped import Wrapped


@dataclass(frozen=True)
class LeaderboardEntry:
    """score: on rows held out from the training rows; None where `note` says why there is none.

    weight: its share in the final model.
    """

    name: str
    learner: dict[str, JsonValue]
    score: FiniteFloat | None = None
    weight: FiniteFloat = 0.0
    note: str | None = None


@dataclass(frozen=True, eq=False)
class Searched(Wrapped):
    """leaderboard: best first. validation: how the scores were got, in words."""

    form = "search"

    metric: str
    validation: str
    leaderboard: tuple[LeaderboardEntry, ...]
