"""Training by Adam (Kingma and Ba, 2015), a block of rows at a time, in single precision.

A block's signals are one matrix, with a line for each node as in `passes.py`, and then one for each
output. It has a column for each row, so a layer is one matrix product, and every loop runs along
the rows.
"""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints, Singles
from pukeko.kernels import borrowing_kernel, kernel
from pukeko.learners.neural.network import layers_of
from pukeko.learners.neural.passes import (
    RELU,
    SIGMOID,
    SOFTMAX,
    TANH,
    THRESHOLD,
    Rows,
    Shape,
    gain,
)

MEAN_MEMORY, SQUARE_MEMORY, FLOOR = 0.9, 0.999, 1e-8
# A larger batch is added up from blocks, which stay in the processor's cache.
MAX_BLOCK_ROWS = 128
# With more inputs to a feature, nearly all are 0, and visiting the others beats a matrix product.
MAX_DENSE_INPUTS = 16

_ONE, _TWO = np.float32(1), np.float32(2)
# Keeps fading means from turning subnormal, which some processors take very slowly.
_TRACE = np.float32(1e-30)
# Its square is still finite.
_STEEPEST = np.float32(1e18)
# Past this net, a sigmoid is 1 in single precision.
_SATURATED = np.float32(20)


class _State(NamedTuple):
    """Each has the layers' (senders + 1, units) matrices, one after another, from `offsets`."""

    offsets: Ints
    weights: Singles
    slopes: Singles
    means: Singles
    squares: Singles


class Adam:
    def __init__(self, shape: Shape, batch: int) -> None:
        self._shape, self._batch, self._steps = shape, batch, 0
        offsets = np.cumsum([0, *(shape.sizes[:-1] + 1) * shape.sizes[1:]], dtype=np.int32)
        self._state = _State(offsets, *np.zeros((4, offsets[-1]), np.float32))

    def epoch(self, weights: Floats, rows: Rows, rate: float) -> float:
        """Change `weights`, and return the mean squared error as the rows were met."""
        layers = layers_of(self._shape, weights)
        own = np.split(self._state.weights, self._state.offsets[1:-1])
        for layer, singles in zip(layers, own, strict=True):
            singles[:] = layer.ravel()
        error = _epoch(self._shape, self._state, rows, rate, self._batch, self._steps)
        self._steps += -(-len(rows.targets) // self._batch)
        for layer, singles in zip(layers, own, strict=True):
            layer[:] = singles.reshape(layer.shape)
        return error


@kernel
def _epoch(shape: Shape, state: _State, rows: Rows, rate: float, batch: int, steps: int) -> float:
    count, error = len(rows.targets), 0.0
    lines = shape.starts[-1] + shape.sizes[-1]
    signals = np.ones((lines, min(batch, count, MAX_BLOCK_ROWS)), np.float32)
    deltas, added = np.zeros_like(signals), np.zeros_like(state.slopes)
    for first in range(0, count, batch):
        end = min(first + batch, count)
        for start in range(first, end, signals.shape[1]):
            stop = min(start + signals.shape[1], end)
            block = Rows(
                rows.columns[start:stop], rows.values[start:stop], rows.targets[start:stop]
            )
            _forward(shape, state, block, signals)
            error += _compare(shape, block.targets, signals, deltas)
            _backward(shape, state, block, signals, deltas, added)
        steps += 1
        stride = rate * np.sqrt(1 - SQUARE_MEMORY**steps) / (1 - MEAN_MEMORY**steps)
        _step(state, np.float32(stride), np.float32(1 / (end - first)))
    return error / count


@kernel
def _forward(shape: Shape, state: _State, block: Rows, signals: Singles) -> None:
    starts, last = shape.starts, len(shape.sizes) - 2
    for layer in range(last + 1):
        weights = _matrix(shape, state.offsets, state.weights, layer)
        senders = signals[starts[layer] : starts[layer + 1]]
        nets = signals[starts[layer + 1] : starts[layer + 1] + weights.shape[1]]
        if layer == 0 and _is_sparse(shape, block):
            _sum_sparsely(block, weights, nets)
        else:
            if layer == 0:
                _spread(block, senders[:-1])
            np.dot(weights.T, senders, nets)
        _activate(nets, shape.output if layer == last else shape.hidden, np.float32(shape.slope))


@borrowing_kernel
def _compare(shape: Shape, targets: Floats, signals: Singles, deltas: Singles) -> float:
    """Set the outputs' deltas, and return the sum of (t - o)^2. Spare columns get deltas of 0."""
    first, units, error = shape.starts[-1], shape.sizes[-1], 0.0
    for unit in range(units):
        outputs, own = signals[first + unit], deltas[first + unit]
        for row in range(len(targets)):
            output = np.float64(outputs[row])
            miss = (targets[row] if units == 1 else 1.0 * (unit == targets[row])) - output
            own[row] = miss * gain(output, shape.output, shape.slope)
            error += miss * miss
        for row in range(len(targets), len(own)):
            own[row] = 0
    return error


@kernel
def _backward(
    shape: Shape, state: _State, block: Rows, signals: Singles, deltas: Singles, added: Singles
) -> None:
    """Add the block's pull on each weight to `state.slopes`."""
    starts = shape.starts
    for layer in range(len(shape.sizes) - 2, -1, -1):
        pulls = _matrix(shape, state.offsets, added, layer)
        senders = signals[starts[layer] : starts[layer + 1]]
        own = deltas[starts[layer + 1] : starts[layer + 1] + pulls.shape[1]]
        if layer == 0 and _is_sparse(shape, block):
            _pull_sparsely(block, own, pulls)
        else:
            np.dot(senders, own.T, pulls)
        if layer:
            blames = deltas[starts[layer] : starts[layer + 1] - 1]
            np.dot(_matrix(shape, state.offsets, state.weights, layer)[:-1], own, blames)
            _scale_by_gains(blames.ravel(), senders.ravel(), shape.hidden, shape.slope)
    for at in range(len(added)):
        state.slopes[at] += added[at]


@borrowing_kernel
def _step(state: _State, stride: np.float32, share: np.float32) -> None:
    _, weights, slopes, means, squares = state
    for at in range(len(weights)):
        slope = min(max(slopes[at] * share, -_STEEPEST), _STEEPEST)
        mean = means[at] + np.float32(1 - MEAN_MEMORY) * (slope - means[at]) + _TRACE
        square = squares[at] + np.float32(1 - SQUARE_MEMORY) * (slope * slope - squares[at])
        weights[at] += stride * mean / (np.sqrt(square) + np.float32(FLOOR))
        slopes[at], means[at], squares[at] = 0, mean, square + _TRACE


@kernel
def _matrix(shape: Shape, offsets: Ints, numbers: Singles, layer: int) -> Singles:
    own = numbers[offsets[layer] : offsets[layer + 1]]
    return own.reshape(shape.sizes[layer] + 1, shape.sizes[layer + 1])


@borrowing_kernel
def _is_sparse(shape: Shape, block: Rows) -> bool:
    return bool(shape.sizes[0] > MAX_DENSE_INPUTS * block.columns.shape[1])


@kernel
def _spread(block: Rows, inputs: Singles) -> None:
    inputs.ravel()[:] = 0
    for row in range(len(block.columns)):
        for feature in range(block.columns.shape[1]):
            inputs[np.uint32(block.columns[row, feature]), row] = block.values[row, feature]


@borrowing_kernel
def _sum_sparsely(block: Rows, weights: Singles, nets: Singles) -> None:
    for row in range(len(block.columns)):
        for unit in range(len(nets)):
            nets[unit, row] = weights[-1, unit]
        for feature in range(block.columns.shape[1]):
            line, value = weights[block.columns[row, feature]], block.values[row, feature]
            for unit in range(len(nets)):
                nets[unit, row] += np.float32(value) * line[unit]


@kernel
def _pull_sparsely(block: Rows, deltas: Singles, pulls: Singles) -> None:
    pulls.ravel()[:] = 0
    for row in range(len(block.columns)):
        for unit in range(len(deltas)):
            pulls[-1, unit] += deltas[unit, row]
        for feature in range(block.columns.shape[1]):
            line, value = pulls[block.columns[row, feature]], block.values[row, feature]
            for unit in range(len(deltas)):
                line[unit] += np.float32(value) * deltas[unit, row]


@kernel
def _activate(nets: Singles, activation: int, slope: np.float32) -> None:
    flat = nets.ravel()
    if activation == SIGMOID:
        for at in range(len(flat)):
            flat[at] = _ONE / (_TWO + _expm1(-slope * flat[at]))
    elif activation == TANH:
        for at in range(len(flat)):
            grown = _expm1(_TWO * flat[at])
            flat[at] = grown / (_TWO + grown)
    elif activation == RELU:
        for at in range(len(flat)):
            flat[at] = max(flat[at], np.float32(0))
    elif activation == THRESHOLD:
        for at in range(len(flat)):
            flat[at] = flat[at] > 0
    elif activation == SOFTMAX:
        _softmax(nets)


@kernel
def _softmax(nets: Singles) -> None:
    tops, totals = nets[0].copy(), np.zeros(nets.shape[1], np.float32)
    for unit in range(len(nets)):
        for row in range(len(tops)):
            tops[row] = max(tops[row], nets[unit, row])
    for unit in range(len(nets)):
        for row in range(len(tops)):
            nets[unit, row] = _ONE / (_ONE + _expm1(tops[row] - nets[unit, row]))
            totals[row] += nets[unit, row]
    for unit in range(len(nets)):
        for row in range(len(tops)):
            nets[unit, row] /= totals[row]


@borrowing_kernel
def _scale_by_gains(blames: Singles, outputs: Singles, activation: int, slope: float) -> None:
    for at in range(len(blames)):
        blames[at] *= np.float32(gain(np.float64(outputs[at]), activation, slope))


@borrowing_kernel
def _expm1(x: np.float32) -> np.float32:
    """exp(x) - 1 by arithmetic alone, so that a loop over it is vectorised, as a call would not be.

    It is Taylor's series for x / 32, doubled five times by exp(2y) - 1 = e (e + 2).
    """
    y = min(max(x, -_SATURATED), _SATURATED) * np.float32(1 / 32)
    e = np.float32(1 / 24) + y * (np.float32(1 / 120) + y * np.float32(1 / 720))
    e = y + y * y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * e))
    for _ in range(5):
        e *= e + _TWO
    return e
