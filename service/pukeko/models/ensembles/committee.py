"""Several models that answer together."""

from abc import ABC
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import FiniteFloat
from scipy.special import softmax

from pukeko.arrays import Floats
from pukeko.models import Form
from pukeko.models.model import Model
from pukeko.stored import FloatVector, Nested, require

Votes = Literal["soft", "hard"]


def ballot(member: Model, x: Floats, votes: Votes) -> Floats:
    """(rows, outputs) what a member says; a hard vote gives all to the class that it chooses."""
    output = member.predict(x)
    if votes == "soft" or not member.schema.classes:
        return output
    marked = np.zeros(output.shape)
    marked[np.arange(len(x)), member.choose(output)] = 1
    return marked


@dataclass(frozen=True, eq=False)
class Ensemble(Form, ABC):
    """A model made of several others."""

    members: tuple[Nested[Model], ...]

    def size(self) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for member in self.members:
            for part, count in member.size().items():
                totals[part] = max(totals[part], count) if part == "depth" else totals[part] + count
        return {**totals, "members": len(self.members)}

    def check(self) -> None:
        require(len(self.members) > 0, "an ensemble has members")
        require(
            all(member.schema == self.schema for member in self.members),
            "members take the ensemble's columns",
        )


@dataclass(frozen=True)
class OutOfBag:
    """How the training rows fared with the members that had not seen them."""

    metric: Literal["accuracy", "rmse"]
    value: FiniteFloat
    rows: int


@dataclass(frozen=True, eq=False)
class Committee(Ensemble):
    """The weighted mean of the members' votes.

    weights: (members,) zero or more, on any scale unless `link` is "softmax".
    votes: a member's probabilities, or only its choice. Numbers are averaged either way.
    link: "softmax" reads the totals as logarithms of probabilities, as boosting makes them.
    errors: (members,) each one's weighted training error, where it was boosted.
    """

    form = "committee"

    weights: FloatVector
    votes: Votes = "soft"
    link: Literal["mean", "softmax"] = "mean"
    errors: FloatVector | None = None
    out_of_bag: OutOfBag | None = None

    def predict(self, x: Floats) -> Floats:
        mean = np.zeros((len(x), self.schema.outputs))
        total_weight = self.weights.sum()
        for member, share in zip(self.members, self.weights / total_weight, strict=True):
            mean += share * ballot(member, x, self.votes)
        if not self.schema.classes:
            return mean
        # Shares can sum to a hair over 1.
        output: Floats = (
            softmax(mean * total_weight, axis=1) if self.link == "softmax" else mean.clip(max=1)
        )
        return output

    def check(self) -> None:
        super().check()
        for own in self.member_figures().values():
            require(len(own) == len(self.members), "each member has a weight and an error")
            require((own >= 0).all() and np.isfinite(own.sum()), "weights are zero or more")
        require(self.weights.any(), "some member has a vote")

    def member_figures(self) -> dict[str, Floats]:
        return {"weight": self.weights} | ({} if self.errors is None else {"error": self.errors})
