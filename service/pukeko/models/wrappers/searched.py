"""The winner of a search, with the record of all that were tried."""

from dataclasses import asdict, dataclass

from pydantic import FiniteFloat, JsonValue

from pukeko.models.model import Json, View
from pukeko.models.text import aligned, as_lines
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

    def structure(self, view: View) -> Json:
        return super().structure(view) | {
            "metric": self.metric,
            "validation": self.validation,
            "chosen": [trial.learner for trial in self.leaderboard if trial.weight],
            "leaderboard": [asdict(trial) for trial in self.leaderboard],
        }

    def text(self, view: View) -> str:
        lines = [
            [
                trial.name,
                "" if trial.score is None else f"{trial.score:.4f}",
                f"{trial.weight:.2f}" if trial.weight else "",
                trial.note or "",
            ]
            for trial in self.leaderboard
        ]
        heading = as_lines(
            f"Leaderboard, by {self.validation}. The winner's score is optimistic: "
            "trust the model's evaluation."
        )
        table = aligned([["learner", self.metric, "weight"], *lines])
        return f"{heading}\n{table}\n{self.inner.text(view)}"

    def sql(self) -> str:
        return self.inner.sql()
