"""Explaining the model that gives every row the same answer."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import as_text, importance, per_class, reasons, structure
from pukeko.explain.records import Explanation
from pukeko.explain.text import as_lines
from pukeko.models import Json, View
from pukeko.models.constant import Constant


@reasons.register
def _reasons(model: Constant, row: Floats, label: int, shows_rows: bool) -> Explanation:
    if label != model.output.argmax():
        name, chance = model.schema.classes[label], model.output[label]
        return {"text": f"The model gives {name} a probability of {chance:.3f} for every row."}
    return {"text": f"The model answers {_answer(model)} for every row."}


@structure.register
def _structure(model: Constant, view: View) -> Json:
    if not model.schema.classes:
        return {"form": model.form, "value": float(model.output[0])}
    probabilities = per_class(model, model.output)
    return {"form": model.form, "label": _answer(model), "probabilities": probabilities}


@as_text.register
def _text(model: Constant, view: View) -> str:
    return as_lines(f"Always {model.schema.target.name} = {_answer(model)}")


@importance.register
def _importance(model: Constant) -> Floats:
    return np.zeros(len(model.schema.features))


def _answer(model: Constant) -> str:
    cell = model.output.argmax() if model.schema.classes else model.output[0]
    return model.schema.target.rough_label(float(cell))
