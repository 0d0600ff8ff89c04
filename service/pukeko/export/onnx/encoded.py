"""The forms that compute on imputed, scaled and one-hot columns, in a graph."""

from functools import singledispatch

import numpy as np

from pukeko.arrays import Ints
from pukeko.export.onnx.rows import Rows
from pukeko.export.onnx.steps import encoded
from pukeko.export.onnx.tensors import (
    Tensor,
    apply,
    concat,
    constant,
    in_batches,
    log_sigmoid,
    softmax,
    where,
)
from pukeko.export.refusals import unknown_part
from pukeko.features.encoding import NO_COLUMN
from pukeko.models.embedding_network import EmbeddingNetwork
from pukeko.models.encoded import EncodedModel
from pukeko.models.linear.logistic import LogisticModel
from pukeko.models.linear.polynomial import Polynomial
from pukeko.models.neural import NeuralNetwork
from pukeko.models.svm.kernels import spline_diagonal
from pukeko.models.svm.machine import MAX_DECISION, SupportVectorMachine


def encoded_outputs(model: EncodedModel, rows: Rows) -> Tensor:
    def outputs(x: Tensor) -> Tensor:
        own = scores(model, encoded(model.encoding, x))
        classes = len(model.schema.classes)
        return among_all(softmax(own), model.present, classes) if classes else own

    width = model.encoding.width
    is_spline = isinstance(model, SupportVectorMachine) and model.kernel.name == "spline"
    cells_per_row = model.cells_per_row * (width if is_spline else 1) + width
    return in_batches(rows.matrix(), outputs, model.schema.outputs, cells_per_row)


def among_all(shares: Tensor, present: Ints, classes: int) -> Tensor:
    """Return (rows, classes) from (rows, present), with 0 for the classes that are not."""
    if len(present) == classes:
        return shares
    places = np.full(classes, len(present))
    places[present] = np.arange(len(present))
    return _with_column(shares, 0).take(places, axis=1)


@singledispatch
def scores(model: EncodedModel, x: Tensor) -> Tensor:
    """Return `model.scores(x)`."""
    raise unknown_part(model)


@scores.register
def _logistic(model: LogisticModel, x: Tensor) -> Tensor:
    return x @ model.weights + model.biases


@scores.register
def _polynomial(model: Polynomial, x: Tensor) -> Tensor:
    if not len(model.terms):
        return constant(model.intercept).expand(x.length(), 1)
    terms = np.where(model.terms == NO_COLUMN, model.encoding.width, model.terms)
    products = _with_column(x, 1).take(terms, axis=1).reduce("Prod")
    return _in_target_units(products @ model.weights[:, np.newaxis], model.intercept, model.unit)


@scores.register
def _network(model: NeuralNetwork, x: Tensor) -> Tensor:
    for layer in model.layers[:-1]:
        x = x @ layer[:-1] + layer[-1]
        match model.activation:
            case "sigmoid":
                x = log_sigmoid(x * model.slope).exp()
            case "tanh":
                x = apply("Tanh", x)
            case "relu":
                x = x.at_least(0)
    nets: Tensor = x @ model.layers[-1][:-1] + model.layers[-1][-1]
    if model.output == "identity":
        return _in_target_units(nets, model.centre, model.unit)
    if model.output == "sigmoid":
        return log_sigmoid(nets * model.slope)
    return nets * model.unit if model.output == "threshold" else nets


@scores.register
def _embedding_network(model: EmbeddingNetwork, x: Tensor) -> Tensor:
    low, slope, mean, gain = model.ramps
    ramps = (((x.take(model.columns, axis=1) - low) * slope).clip(0, 1) - mean) * gain
    # The model rounds its inputs to single precision, and stores its weights in it.
    signals = ramps.astype(np.float32).astype(float)
    for depth, layer in enumerate(model.layers):
        weights, biases = (constant(own).astype(float) for own in (layer[:, :-1], layer[:, -1:]))
        signals = apply("MatMul", signals.at_least(0) if depth else signals, weights) + biases
    own = signals.sum(0) / len(model.layers[0])
    return own if model.schema.classes else _in_target_units(own, model.centre, model.unit)


@scores.register
def _machine(model: SupportVectorMachine, x: Tensor) -> Tensor:
    classes = len(model.present)
    lows, highs = np.triu_indices(classes, 1)
    if len(model.weights):
        decisions = x @ model.weights + model.biases
    elif len(model.sides):
        gram = _gram(model, x)
        # What each class's vectors pull against each other class, as (rows, classes * classes).
        pulls = concat(
            (
                gram.take(own, axis=1) @ model.alphas[own]
                if len(own := np.flatnonzero(model.sides == side))
                else constant(0.0).expand(x.length(), classes)
                for side in range(classes)
            ),
            axis=1,
        )
        ahead, behind = highs * classes + lows, lows * classes + highs
        decisions = pulls.take(ahead, axis=1) - pulls.take(behind, axis=1) + model.biases
        decisions = where(apply("Abs", decisions) < MAX_DECISION, decisions, 0)
    else:
        decisions = constant(model.biases).expand(x.length(), len(model.biases))
    odds = decisions * model.slopes
    # Each class's log-odds against each, with 0 against itself.
    places = np.full((classes, classes), 2 * len(lows))
    places[highs, lows], places[lows, highs] = np.arange(2 * len(lows)).reshape(2, -1)
    return _with_column(concat([odds, -odds], axis=1), 0).take(places, axis=1).min()


def _gram(model: SupportVectorMachine, x: Tensor) -> Tensor:
    kernel, vectors = model.kernel, model.encoded_vectors
    if kernel.name == "spline":
        a, b = x.clip(0, 1).unsqueeze(1), constant(vectors.clip(0, 1))
        least = a.at_most(b)
        factors = a * b * (least + 1) + least.square() * (least / 3 - (a + b) / 2) + 1
        if kernel.normalized:
            own = apply("Sqrt", a.square() * (a / 3 + 1) + 1)
            factors = factors / own * spline_diagonal(vectors.clip(0, 1)) ** -0.5
        return factors.reduce("Prod")
    products = x @ vectors.T
    distances = (products * -2 + x.square().sum(1, keep=True) + model.norms).at_least(0)
    match kernel.name:
        case "rbf":
            return (distances * -kernel.gamma).exp()
        case "multiquadric":
            return -apply("Sqrt", distances + kernel.coef0**2)
        case "sigmoid":
            return apply("Tanh", products * kernel.gamma + kernel.coef0)
        case "polynomial":
            return apply("Pow", products * kernel.gamma + kernel.coef0, x.like(kernel.degree))
    return products


def _with_column(matrix: Tensor, cell: float) -> Tensor:
    return concat([matrix, matrix.like(cell).expand(matrix.length(), 1)], axis=1)


def _in_target_units(standardized: Tensor, centre: float, unit: float) -> Tensor:
    limit = 1e307 / max(abs(unit), 1)
    return standardized.clip(-limit, limit) * unit + centre
