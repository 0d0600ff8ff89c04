"""Several models, and one more that answers from what they say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.models.ensembles.committee import Ensemble, answer_of
from pukeko.models.model import Json, Model, View
from pukeko.stored import Nested, require
from pukeko.table import Column, Schema


def stacked_schema(schema: Schema, members: int) -> Schema:
    """The columns of `stacked_outputs`."""
    endings = [f": P({label})" for label in schema.classes[_first_output(schema) :]] or [""]
    names = (f"member {number}{ending}" for number in range(members) for ending in endings)
    return Schema(tuple(map(Column, names)), schema.target)


def stacked_outputs(members: Sequence[Model], x: Floats) -> Floats:
    """(rows, members * their outputs) side by side."""
    first = _first_output(members[0].schema)
    return np.hstack([member.predict(x)[:, first:] for member in members])


def _first_output(schema: Schema) -> int:
    """Of two classes, the second's probability says it all."""
    return int(len(schema.classes) == 2)


@dataclass(frozen=True, eq=False)
class Stack(Ensemble):
    form = "stack"

    combiner: Nested[Model]

    def predict(self, x: Floats) -> Floats:
        return self.combiner.predict(stacked_outputs(self.members, x))

    def choose(self, probabilities: Floats) -> Ints:
        return self.combiner.choose(probabilities)

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        shown = self.schema.target.short_label
        if not (self.schema.classes or shows_rows):
            # One member's number can be a training row's own target, and the combiner quotes them.
            output = self.predict(row[np.newaxis])[0, 0]
            return {"text": f"The members' answers combine to {shown(output)}."}
        votes = [
            {"member": number, **answer_of(member, row)}
            for number, member in enumerate(self.members)
        ]
        answers = ", ".join(
            vote["label"] if self.schema.classes else shown(vote["value"]) for vote in votes
        )
        said = stacked_outputs(self.members, row[np.newaxis])[0]
        combined = self.combiner.explain_answer(said, label, shows_rows)
        text = f"The members say {answers}. {combined['text']}"
        return {"text": text, "votes": votes, "combiner": combined}

    def overview(self) -> Json:
        members = [
            {"member": number, "weight": float(weight), "size": self.members[number].size()}
            for number, weight in enumerate(self._shares())
        ]
        return {"form": self.form, "members": members, "combiner": self.combiner.structure(View())}

    def overview_text(self) -> str:
        members = self._members_table({"weight": self._shares()})
        return (
            f"A stack of {len(self.members)}\n\n{members}\n"
            f"Their answers are combined by:\n\n{self.combiner.text(View())}"
        )

    def importance(self) -> Floats:
        return self._members_importance(self._shares())

    def check(self) -> None:
        super().check()
        require(
            self.combiner.schema == stacked_schema(self.schema, len(self.members)),
            "the combiner takes what the members give",
        )

    def _shares(self) -> Floats:
        """(members,) how much the combiner leans on each."""
        totals: Floats = self.combiner.importance().reshape(len(self.members), -1).sum(axis=1)
        return totals / (totals.sum() or 1.0)
