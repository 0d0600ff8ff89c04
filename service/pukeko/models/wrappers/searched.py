"""The winner of a search, with the record of all that were tried."""

from dataclasses import dataclass

from pydantic import FiniteFloat, JsonValue

from pukeko.models.wrappers.wrapped import Wrapped


@dataclass(frozen=True)
class LeaderboardEntry:
    """score: on rows held out from the training rows; None where `note` says why there is none.

    weight: its share in the final model. seconds: how long its trial took.
    """

    name: str
    learner: dict[str, JsonValue]
    score: FiniteFloat | None = None
    weight: FiniteFloat = 0.0
    note: str | None = None
    log_loss: FiniteFloat | None = None
    seconds: FiniteFloat | None = None


@dataclass(frozen=True, eq=False)
class Searched(Wrapped):
    """leaderboard: best first. validation: how the scores were got, in words.

    scores: of the whole choice, each row being scored by what other rows chose.
    blend_scores: the same for a blend, where one model was asked for instead.
    """

    form = "search"

    metric: str
    validation: str
    leaderboard: tuple[LeaderboardEntry, ...]
    scores: dict[str, FiniteFloat] | None = None
    blend_scores: dict[str, FiniteFloat] | None = None
