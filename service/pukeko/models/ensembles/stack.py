"""Several models, and one more that answers from what they say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.models.ensembles.committee import Ensemble
from pukeko.models.model import Model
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

    def check(self) -> None:
        super().check()
        require(
            self.combiner.schema == stacked_schema(self.schema, len(self.members)),
            "the combiner takes what the members give",
        )
