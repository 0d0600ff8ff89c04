"""The functions that explain any model. For a plug-in's form, each calls the form's own method."""

from functools import singledispatch
from typing import cast

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain.dot import text_panel
from pukeko.explain.records import Explanation
from pukeko.explain.text import aligned
from pukeko.models import Form, Json, Model, View

MAX_FEATURES_LISTED = 20


@singledispatch
def reasons(model: Model, row: Floats, label: int, shows_rows: bool) -> Explanation:
    """Return a form's own reason for an answer. The arguments are as for `Model.reasons_for`."""
    return cast(Explanation, model.reasons_for(row, label, shows_rows))


@singledispatch
def structure(model: Model, view: View) -> Json:
    """Return what was learnt as JSON. Its "form" says which shape the rest has."""
    return model.structure(view)


@singledispatch
def as_text(model: Model, view: View) -> str:
    """Return what was learnt as text for a terminal."""
    return model.text(view)


@singledispatch
def as_dot(model: Model, view: View) -> str:
    """Return what was learnt as Graphviz source. A form with no drawing shows its text."""
    return text_panel(as_text(model, view)) if isinstance(model, Form) else model.dot(view)


@singledispatch
def importance(model: Model) -> Floats:
    """(features,) each one's weight in the model: zero or more, on any scale."""
    return model.importance()


def importance_shares(model: Model) -> Floats:
    """(features,) the `importance`, scaled to sum to 1 unless it is all zero."""
    weights = importance(model)
    shares: Floats = weights / (weights.sum() or 1)
    return shares


def importance_table(model: Model) -> str:
    """Return the most important features and their shares, for a terminal."""
    shares = importance_shares(model)
    rows = [
        [model.schema.features[feature].name, f"{shares[feature]:.4f}"]
        for feature in np.argsort(-shares, kind="stable")[:MAX_FEATURES_LISTED]
    ]
    return aligned([["feature", "importance"], *rows])


def per_class(model: Model, numbers: Floats | Ints) -> dict[str, float]:
    return dict(zip(model.schema.classes, numbers.tolist(), strict=True))


def never_seen(model: Model, label: int) -> Explanation:
    """The reasons for a class that had no training rows, which costs can still choose."""
    return {"text": f"No training row was {model.schema.classes[label]}, so its probability is 0."}
