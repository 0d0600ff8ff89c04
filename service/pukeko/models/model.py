"""What every model can do, and the base class of the built-in forms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.stored import Stored, StoredSchema

Json = dict[str, Any]


@dataclass(frozen=True)
class View:
    """How much of a large model to show.

    depth: the levels of a tree, or None for the form's own choice.
    member: one member of an ensemble, counted from 0, or None for an overview.
    node: the node of a tree to start from, where 0 is the root.
    """

    depth: int | None = None
    member: int | None = None
    node: int = 0


@dataclass(frozen=True, eq=False)
class Model(Stored, ABC):
    """A fitted model: immutable data that predicts. A plug-in's form subclasses this.

    Rows arrive coded by `schema`, with an unseen category as missing. A row's answer never
    depends on the rows beside it.
    """

    schema: StoredSchema

    @abstractmethod
    def predict(self, x: Floats) -> Floats:
        """(rows, features) to (rows, schema.outputs): probabilities, or the predicted number."""

    def choose(self, probabilities: Floats) -> Ints:
        """(rows,) the class to answer for each row of `predict`; the first wins a tie."""
        chosen: Ints = probabilities.argmax(axis=1).astype(np.int32)
        return chosen

    def explain(self, row: Floats) -> Json:
        """Why one row gets its answer: a sentence under "text", and the data behind it."""
        return dict(_explain().explanation(self, row, self._own_label(row), shows_rows=True))

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        """What speaks for one answer to a row: a sentence under "text", and the data behind it.

        label: the code of the class answered, or 0 for a number. A threshold, costs or a wrapper
            can make it another than the model's own choice.
        shows_rows: false if the caller may not learn of single training rows.

        This default serves a plug-in that writes only `explain`. That speaks of the model's own
        choice and may show anything, so it is passed on only where both are in order.
        """
        has_own = shows_rows and type(self).explain is not Model.explain
        own_label = self._own_label(row)
        if has_own and label == own_label:
            return self.explain(row)
        reasons: Json = {"text": plain_answer(self, row, label)}
        if has_own:
            reasons["own_answer"] = self.explain(row) | {"label": self.schema.classes[own_label]}
        return reasons

    @abstractmethod
    def structure(self, view: View) -> Json:
        """What was learnt, in the data's own words. "form" says which shape the rest has."""

    @abstractmethod
    def text(self, view: View) -> str:
        """What was learnt, for a terminal."""

    @abstractmethod
    def size(self) -> dict[str, int]:
        """Counts of what a reader must take in, the most telling first: leaves, rules, weights."""

    @abstractmethod
    def importance(self) -> Floats:
        """(features,) each one's weight in the model: zero or more, on any scale."""

    def dot(self, view: View) -> str:
        """What was learnt, as a Graphviz drawing."""
        return str(_explain().dot.text_panel(self.text(view)))

    def sql(self) -> str:
        """An SQL expression over the feature columns that gives the model's answer."""
        raise InvalidInput("unsupported_format", "This model cannot be written as SQL.")

    def _own_label(self, row: Floats) -> int:
        return int(self.choose(self.predict(row[np.newaxis]))[0]) if self.schema.classes else 0


@dataclass(frozen=True, eq=False)
class Form(Model, ABC):
    """A built-in form. It holds data and predicts; `explain` and `export` read it from outside.

    These methods let a plug-in, or an estimator's user, treat it as any other `Model`.
    """

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        return dict(_explain().reasons(self, row, label, shows_rows))

    def structure(self, view: View) -> Json:
        return dict(_explain().structure(self, view))

    def text(self, view: View) -> str:
        return str(_explain().as_text(self, view))

    def dot(self, view: View) -> str:
        return str(_explain().as_dot(self, view))

    def importance(self) -> Floats:
        return np.asarray(_explain().importance(self))

    def sql(self) -> str:
        return str(import_module("pukeko.export.formats").write_sql(self))


def plain_answer(model: Model, row: Floats, label: int) -> str:
    """Return the answer in a sentence, for a form that has no more to say of it."""
    output, target = model.predict(row[np.newaxis])[0, label], model.schema.target
    if target.values:
        return f"{target.values[label]} has a probability of {output:.3f}."
    return f"{target.name} is put at {target.rough_label(output)}."


def _explain() -> ModuleType:
    """It imports every form, so it is itself imported at first use."""
    return import_module("pukeko.explain")
