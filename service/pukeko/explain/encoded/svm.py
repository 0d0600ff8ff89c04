"""Explaining a support vector machine."""

from dataclasses import asdict

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain import dot
from pukeko.explain.encoded.effects import encoded_reasons, mean_effects
from pukeko.explain.encoded.equations import Equations, linear_equations
from pukeko.explain.generic import as_dot, as_text, importance, reasons, structure
from pukeko.explain.records import Explanation, SupportVector
from pukeko.explain.text import as_lines
from pukeko.models import Json, View
from pukeko.models.svm.machine import MAX_DECISION, SupportVectorMachine

MAX_VECTORS_SHOWN = 1000
MAX_VECTORS_IN_TEXT = 50
MAX_CELLS_IN_TEXT = 8
VECTORS_EXPLAINED = 5
ROWS_FOR_IMPORTANCE = 50
WORK_FOR_IMPORTANCE = 2.5e8


@reasons.register
def _reasons(model: SupportVectorMachine, row: Floats, label: int, shows_rows: bool) -> Explanation:
    found = encoded_reasons(model, row, label, shows_rows)
    if label not in model.present:
        return found
    own, rival = map(model.labels.index, (model.schema.classes[label], found["against"]))
    encoded = model.encoding.transform(row[np.newaxis])
    pair = model.pairs.index((min(own, rival), max(own, rival)))
    decision = model.decisions(encoded)[0, pair] * (1 if own > rival else -1)
    place = "inside" if abs(decision) < 1 else "outside"
    found["text"] += f" The row is {place} the margin, at {decision:.3g}."
    found["margin"] = float(decision)
    if shows_rows:
        found["support_vectors"] = _strongest_vectors(model, encoded, own, rival)
    return found


@structure.register
def _structure(model: SupportVectorMachine, view: View) -> Json:
    labels = model.labels
    counts = _counts(model)
    described: Json = {
        "form": model.form,
        "kernel": asdict(model.kernel) | {"formula": model.kernel.formula()},
        "classes": labels,
        "machines": [
            {
                "negative": labels[low],
                "positive": labels[high],
                "bias": float(model.biases[pair]),
                "slope": float(model.slopes[pair]),
                "support_vectors": int(counts[low, high]),
            }
            for pair, (low, high) in enumerate(model.pairs)
        ],
        "support_vector_count": len(model.sides),
        "support_vectors": [_vector(model, v) for v in _heaviest(model, MAX_VECTORS_SHOWN)],
    }
    if len(model.weights):
        described["equations"] = _equations(model).to_json()
    return described


@as_text.register
def _text(model: SupportVectorMachine, view: View) -> str:
    heading = f"Support vector machine with k(x, z) = {model.kernel.formula()}\n\n"
    if len(model.weights):
        return heading + _equations(model).text()
    counts = _counts(model)
    lines = [
        f"{title}: {counts[pair]} support vectors, bias {bias:.6g}"
        for title, pair, bias in zip(_titles(model), model.pairs, model.biases, strict=True)
    ]
    lines += ["", f"{'alpha':>10}  support vector"]
    for vector in _heaviest(model, MAX_VECTORS_IN_TEXT):
        cells = zip(model.schema.features, model.support_vectors[vector], strict=True)
        words = [f"{column.name} = {column.short_label(cell)}" for column, cell in cells]
        row = ", ".join(words[:MAX_CELLS_IN_TEXT]) + ", …" * (len(words) > MAX_CELLS_IN_TEXT)
        label = model.schema.classes[model.support_classes[vector]]
        lines.append(f"{model.alphas[vector].max():10.4g}  {label}: {row}")
    if len(model.sides) > MAX_VECTORS_IN_TEXT:
        lines.append(f"… and {len(model.sides) - MAX_VECTORS_IN_TEXT:,} more")
    return heading + as_lines(*lines)


@as_dot.register
def _dot(model: SupportVectorMachine, view: View) -> str:
    return _equations(model).dot() if len(model.weights) else dot.text_panel(as_text(model, view))


@importance.register
def _importance(model: SupportVectorMachine) -> Floats:
    """For a curved boundary: how far each feature moves the scores of some support vectors."""
    if len(model.weights):
        return model.encoding.spread(model.weights)
    work = len(model.sides) * model.encoding.width + 1
    rows = np.clip(WORK_FOR_IMPORTANCE // work, 2, ROWS_FOR_IMPORTANCE)
    return mean_effects(model, model.encoded_vectors[:: int(len(model.sides) // rows) + 1])


def _titles(model: SupportVectorMachine) -> list[str]:
    labels = model.labels
    return [f"f for {labels[high]} against {labels[low]}" for low, high in model.pairs]


def _counts(model: SupportVectorMachine) -> Ints:
    """(present, present) the support vectors of each pair."""
    counts = np.zeros((len(model.present),) * 2, dtype=np.int32)
    np.add.at(counts, model.sides, model.alphas > 0)
    return counts + counts.T


def _heaviest(model: SupportVectorMachine, most: int) -> list[int]:
    return [int(v) for v in np.argsort(-model.alphas.sum(axis=1), kind="stable")[:most]]


def _strongest_vectors(
    model: SupportVectorMachine, encoded: Floats, own: int, rival: int
) -> list[SupportVector]:
    """The support vectors that weigh most in a row's decision. A positive pull is for `own`."""
    similarity = model.kernel.gram(encoded, model.encoded_vectors, model.norms)[0]
    signed = model.alphas[:, rival] * (model.sides == own)
    signed -= model.alphas[:, own] * (model.sides == rival)
    pulls = signed * np.clip(similarity, -MAX_DECISION, MAX_DECISION)
    strongest = np.argsort(-np.abs(pulls), kind="stable")[:VECTORS_EXPLAINED]
    return [_vector(model, v) | {"pull": float(pulls[v])} for v in strongest if signed[v]]


def _vector(model: SupportVectorMachine, vector: int) -> SupportVector:
    cells = zip(model.schema.features, model.support_vectors[vector].tolist(), strict=True)
    alphas, labels = model.alphas[vector], model.labels
    return {
        "label": labels[model.sides[vector]],
        "alpha": float(alphas.max()),
        "alphas": {labels[rival]: float(alphas[rival]) for rival in np.flatnonzero(alphas)},
        "row": {column.name: column.to_json(cell) for column, cell in cells},
    }


def _equations(model: SupportVectorMachine) -> Equations:
    features = model.schema.features
    return linear_equations(_titles(model), model.encoding, features, model.weights, model.biases)
