"""A network in training: its layout, and its weights at the start and at the end."""

from itertools import pairwise

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.learners.neural import passes
from pukeko.learners.neural.passes import Shape
from pukeko.models.neural import Activation, Output

_CODES = {
    "sigmoid": passes.SIGMOID,
    "tanh": passes.TANH,
    "relu": passes.RELU,
    "identity": passes.IDENTITY,
    "threshold": passes.THRESHOLD,
    "softmax": passes.SOFTMAX,
}


def shape_of(sizes: list[int], hidden: Activation, output: Output, slope: float = 1.0) -> Shape:
    starts = np.cumsum([0, *(senders + 1 for senders in sizes[:-1])], dtype=np.int32)
    return Shape(np.array(sizes, np.int32), starts, _CODES[hidden], _CODES[output], float(slope))


def layers_of(shape: Shape, weights: Floats) -> list[Floats]:
    """For each layer, a view of its weights with the biases in the last row."""
    spans = zip(pairwise(shape.starts), shape.sizes[1:], strict=True)
    return [weights[start:end, :units] for (start, end), units in spans]


def random_weights(shape: Shape, features: int, rng: np.random.Generator) -> Floats:
    """Glorot and Bengio (2010). A feature is one input, however many columns it has."""
    weights = np.zeros((shape.starts[-1], shape.sizes[1:].max()))
    for layer, senders in zip(
        layers_of(shape, weights), [features, *shape.sizes[1:-1]], strict=True
    ):
        reach = np.sqrt(6 / (senders + layer.shape[1]))
        layer[:-1] = rng.uniform(-reach, reach, layer[:-1].shape)
    return weights


def rows_by_weight(rows: Ints, weights: Floats, rng: np.random.Generator) -> Ints:
    """As many rows, shuffled, each as often as its weight deserves: once, if weights are equal.

    Drawing keeps every step the same size, where a step scaled by a large weight would overshoot.
    """
    if np.ptp(weights) > 0:
        edges = np.cumsum(weights / weights.mean())[:-1]
        rows = rows[np.searchsorted(edges, np.arange(len(rows)) + rng.random(), side="right")]
    return rng.permutation(rows)
