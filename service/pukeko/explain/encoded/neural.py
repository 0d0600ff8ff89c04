"""Showing a neural network: its weights, as JSON, text and a drawing."""

from itertools import pairwise

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain import dot
from pukeko.explain.encoded.equations import WEIGHT_LEGEND, caption_statement, weight_style
from pukeko.explain.generic import as_dot, as_text, importance, structure
from pukeko.explain.text import aligned
from pukeko.models import Json, View
from pukeko.models.neural import NeuralNetwork

MAX_WEIGHTS_SHOWN = 100_000
MAX_UNITS_IN_TEXT = 12
MAX_UNITS_DRAWN = 14


@structure.register
def _structure(model: NeuralNetwork, view: View) -> Json:
    names = _names(model)
    shown = model.size()["weights"] <= MAX_WEIGHTS_SHOWN
    factors, offsets = model.encoding.own_units()
    return {
        "form": model.form,
        "sizes": model.sizes,
        "slope": model.slope,
        "inputs": [
            {"name": name, "factor": float(factor), "offset": float(offset)}
            for name, factor, offset in zip(names[0], factors, offsets, strict=True)
        ],
        "layers": [
            {
                "units": units,
                "activation": model.output if layer is model.layers[-1] else model.activation,
                "weights": layer[:-1].T.tolist() if shown else None,
                "biases": layer[-1].tolist(),
            }
            for units, layer in zip(names[1:], model.layers, strict=True)
        ],
        "target": None if model.schema.classes else {"centre": model.centre, "unit": model.unit},
        "training_curve": model.curve.to_json(),
    }


@as_text.register
def _text(model: NeuralNetwork, view: View) -> str:
    blocks = [f"{_heading(model)}\nThe weights apply to scaled inputs.\n"]
    if epochs := len(model.curve.training):
        blocks[0] += (
            f"Epoch {model.curve.kept_epoch} of {epochs} was kept. The squared error went from "
            f"{model.curve.training[0]:.4g} to {model.curve.training[-1]:.4g} a row.\n"
        )
    for (senders, units), layer in zip(pairwise(_names(model)), model.layers, strict=True):
        rows = [
            [sender, *(f"{weight:.4f}" for weight in weights[:MAX_UNITS_IN_TEXT])]
            for sender, weights in zip([*senders, "bias"], layer, strict=True)
        ]
        blocks.append(aligned([["from \\ to", *units[:MAX_UNITS_IN_TEXT]], *rows]))
        if len(units) > MAX_UNITS_IN_TEXT:
            blocks[-1] += f"… and {len(units) - MAX_UNITS_IN_TEXT} more units\n"
    return "\n".join(blocks)


@as_dot.register
def _dot(model: NeuralNetwork, view: View) -> str:
    names, reaches = _names(model), _path_weights(model)
    reaches[0] = reaches[0] * model.encoding.deviations
    drawn = [np.sort(np.argsort(-own, kind="stable")[:MAX_UNITS_DRAWN]) for own in reaches]
    statements = ["graph [ranksep=1.8, nodesep=0.15, splines=line]", "edge [arrowhead=none]"]
    for depth, units in enumerate(drawn):
        look = {0: "", len(model.layers): ', fillcolor="#e3ecf7"'}.get(depth, ", shape=ellipse")
        statements += [f"n{depth}_{u} [label={dot.label(names[depth][u])}{look}]" for u in units]
    for depth, layer in enumerate(model.layers):
        heaviest = np.abs(layer[np.ix_(drawn[depth], drawn[depth + 1])]).max()
        statements += [
            f"n{depth}_{a}:e -> n{depth + 1}_{b}:w [{weight_style(layer[a, b], heaviest)}]"
            for a in drawn[depth]
            for b in drawn[depth + 1]
        ]
    caption = [_heading(model), WEIGHT_LEGEND]
    if max(model.sizes) > MAX_UNITS_DRAWN:
        caption.append(f"Only the {MAX_UNITS_DRAWN} strongest units of a layer are drawn.")
    return dot.digraph([*statements, caption_statement(*caption)], "LR")


@importance.register
def _importance(model: NeuralNetwork) -> Floats:
    """How far each feature moves the first layer, each unit counting by its onward weights."""
    return model.encoding.spread(model.layers[0][:-1] * _path_weights(model)[1])


def _names(model: NeuralNetwork) -> list[list[str]]:
    hidden = [
        [f"h{depth}.{unit}" for unit in range(1, units + 1)]
        for depth, units in enumerate(model.sizes[1:-1], 1)
    ]
    return [model.encoding.names(model.schema.features), *hidden, model.labels]


def _path_weights(model: NeuralNetwork) -> list[Floats]:
    """For the inputs and each layer, the root sum of squares of each unit's paths onwards."""
    reaches = [np.ones(model.sizes[-1])]
    for layer in reversed(model.layers):
        reaches.insert(0, np.linalg.norm(layer[:-1] * reaches[0], axis=1))
    return reaches


def _heading(model: NeuralNetwork) -> str:
    hidden = f"{model.activation} hidden units and " * (len(model.layers) > 1)
    return f"Network {'-'.join(map(str, model.sizes))}, with {hidden}{model.output} outputs"
