"""Several models that answer together."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
from pydantic import FiniteFloat
from scipy.special import softmax

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput
from pukeko.models.model import Json, Model, View
from pukeko.models.text import aligned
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


def answer_of(model: Model, row: Floats) -> Json:
    """A model's answer for one row, as explanations give it."""
    output = model.predict(row[np.newaxis])
    classes = model.schema.classes
    if not classes:
        return {"value": float(output[0, 0])}
    probabilities = dict(zip(classes, output[0].tolist(), strict=True))
    return {"label": classes[model.choose(output)[0]], "probabilities": probabilities}


@dataclass(frozen=True, eq=False)
class Ensemble(Model, ABC):
    """A model of models, shown as an overview or one member at a time."""

    members: tuple[Nested[Model], ...]

    @abstractmethod
    def overview(self) -> Json:
        """The `structure` of the whole."""

    @abstractmethod
    def overview_text(self) -> str:
        """The `text` of the whole."""

    def structure(self, view: View) -> Json:
        if view.member is None:
            return self.overview()
        return {**self._member(view.member).structure(View(view.depth)), "member": view.member}

    def text(self, view: View) -> str:
        if view.member is None:
            return self.overview_text()
        return self._member(view.member).text(View(view.depth))

    def dot(self, view: View) -> str:
        if view.member is None:
            return super().dot(view)
        return self._member(view.member).dot(View(view.depth))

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

    def _member(self, number: int) -> Model:
        if not 0 <= number < len(self.members):
            raise InvalidInput(
                "unknown_member",
                f"There is no member {number}. Choose from 0 to {len(self.members) - 1}.",
            )
        return self.members[number]

    def _members_importance(self, weights: Floats) -> Floats:
        """Members measure importance on scales of their own, so each one's is made to sum to 1."""
        total = np.zeros(len(self.schema.features))
        for member, weight in zip(self.members, weights, strict=True):
            own = member.importance()
            total += weight * own / (own.sum() or 1)
        return total

    def _members_table(self, columns: dict[str, Floats]) -> str:
        rows = [["member", *columns, "size"]]
        for number, member in enumerate(self.members):
            size = ", ".join(f"{count} {part}" for part, count in member.size().items())
            rows.append([str(number), *(f"{own[number]:.4f}" for own in columns.values()), size])
        return aligned(rows)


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

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        output, classes = self.predict(row[np.newaxis])[0, label], self.schema.classes
        shown = self.schema.target.short_label
        if not (classes or shows_rows):
            # One member's number can be a training row's own target.
            return {"text": f"The members' weighted mean is {shown(output)}."}
        votes = [
            {"member": number, "weight": float(self.weights[number]), **answer_of(member, row)}
            for number, member in enumerate(self.members)
        ]
        if not classes:
            values = [vote["value"] for vote in votes]
            text = (
                f"The members answer from {shown(min(values))} to {shown(max(values))}, "
                f"and their weighted mean is {shown(output)}."
            )
            return {"text": text, "votes": votes}
        agreeing = np.array([vote["label"] == classes[label] for vote in votes])
        text = (
            f"{agreeing.sum()} of {len(votes)} members say {classes[label]}, with "
            f"{self.weights[agreeing].sum() / self.weights.sum():.0%} of the voting weight. "
            f"Together they give it a probability of {output:.3f}."
        )
        return {"text": text, "votes": votes}

    def overview(self) -> Json:
        columns = self._member_columns()
        members = [
            {
                "member": number,
                **{name: float(own[number]) for name, own in columns.items()},
                "size": member.size(),
            }
            for number, member in enumerate(self.members)
        ]
        return {
            "form": self.form,
            "votes": self.votes,
            "members": members,
            "out_of_bag": asdict(self.out_of_bag) if self.out_of_bag else None,
        }

    def overview_text(self) -> str:
        manner = f"{self.votes} votes" if self.schema.classes else "their weighted mean"
        heading = f"A committee of {len(self.members)}, deciding by {manner}\n"
        if bag := self.out_of_bag:
            heading += f"Out-of-bag {bag.metric}: {bag.value:.4g} on {bag.rows} rows\n"
        return f"{heading}\n{self._members_table(self._member_columns())}"

    def importance(self) -> Floats:
        return self._members_importance(self.weights / self.weights.sum())

    def check(self) -> None:
        super().check()
        for own in self._member_columns().values():
            require(len(own) == len(self.members), "each member has a weight and an error")
            require((own >= 0).all() and np.isfinite(own.sum()), "weights are zero or more")
        require(self.weights.any(), "some member has a vote")

    def _member_columns(self) -> dict[str, Floats]:
        return {"weight": self.weights} | ({} if self.errors is None else {"error": self.errors})
