"""Passes of rows through a network, a row at a time (Rumelhart, Hinton and Williams, 1986).

All weights live in one matrix with a line for each sending node and a column for each unit of
the next layer. Layer l's senders start at line `starts[l]`, and its biases follow them.

Inputs are sparse: a nominal feature sets one column, so a step costs no more for many values.
"""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import borrowing_kernel, kernel

SIGMOID, TANH, RELU, IDENTITY, THRESHOLD, SOFTMAX = range(6)
# Keeps fading momentum from turning subnormal, which some processors take very slowly.
_TRACE = 1e-100


class Shape(NamedTuple):
    """sizes: the inputs, then each layer's units. hidden, output: their activations."""

    sizes: Ints
    starts: Ints
    hidden: int
    output: int
    slope: float


class Rows(NamedTuple):
    """columns, values: (rows, features).

    targets: (rows,) the place of the output that should be 1, or a lone output's value.
    """

    columns: Ints
    values: Floats
    targets: Floats

    def take(self, order: Ints) -> "Rows":
        """Copying the rows into their order costs less than hopping about among them."""
        return Rows(self.columns.take(order, 0), self.values.take(order, 0), self.targets[order])


class _Nodes(NamedTuple):
    """The state of one pass, with a line for the inputs and one for each layer.

    senders: how many nodes of each layer send to the next; the last of them is the bias.
    lines, outputs: each sender's line of weights, and what it sends.
    """

    senders: Ints
    lines: Ints
    outputs: Floats
    deltas: Floats


@kernel
def mean_error(shape: Shape, weights: Floats, rows: Rows) -> float:
    """The sum of (t - o)^2 over the outputs, averaged over the rows."""
    nodes, count = _nodes(shape, rows), len(rows.targets)
    total = 0.0
    for row in range(count):
        total += _forward(shape, weights, rows, row, nodes)
    return total / count


@kernel
def backprop_epoch(
    shape: Shape,
    weights: Floats,
    changes: Floats,
    rows: Rows,
    rate: float,
    momentum: float,
) -> float:
    """After each row, change = rate * delta * sender's output + momentum * previous change.

    While an input is 0 its weights only coast, so that is made up in one move when it next is not.
    """
    sizes = shape.sizes
    nodes, count = _nodes(shape, rows), len(rows.targets)
    fading = np.ones(count + 1)
    for idle in range(count):
        fading[idle + 1] = fading[idle] * momentum if fading[idle] > _TRACE else 0.0
    settled = np.zeros(sizes[0], dtype=np.int64)
    total = 0.0
    for row in range(count):
        for feature in range(rows.columns.shape[1]):
            line = rows.columns[row, feature]
            if settled[line] < row:
                _coast(weights, changes, line, sizes[1], fading[row - settled[line]], momentum)
            settled[line] = row + 1
        total += _forward(shape, weights, rows, row, nodes)
        _backward(shape, weights, nodes)
        for layer in range(len(sizes) - 1):
            _step(weights, changes, nodes, layer, sizes[layer + 1], rate, momentum)
    for line in range(sizes[0]):
        faded = fading[count - settled[line]]
        _coast(weights, changes, np.int32(line), sizes[1], faded, momentum)
    return total / count


@borrowing_kernel
def _step(
    weights: Floats,
    changes: Floats,
    nodes: _Nodes,
    layer: int,
    units: int,
    rate: float,
    momentum: float,
) -> None:
    """Change the weights that leave one layer."""
    deltas = nodes.deltas[layer + 1]
    for sender in range(nodes.senders[layer]):
        line, push = np.uint32(nodes.lines[layer, sender]), rate * nodes.outputs[layer, sender]
        its_weights, its_changes = weights[line], changes[line]
        for unit in range(units):
            change = push * deltas[unit] + _TRACE + momentum * its_changes[unit]
            its_changes[unit] = change
            its_weights[unit] += change


@borrowing_kernel
def _coast(
    weights: Floats, changes: Floats, line: np.int32, units: int, faded: float, momentum: float
) -> None:
    """Take the n steps of momentum alone after which `faded` = momentum^n of a change is left."""
    travel = momentum * (1 - faded) / (1 - momentum)
    for unit in range(units):
        weights[line, unit] += travel * changes[line, unit]
        changes[line, unit] *= faded


@kernel
def _nodes(shape: Shape, rows: Rows) -> _Nodes:
    layers = len(shape.sizes)
    senders = np.empty(layers, dtype=np.int32)
    widest = 0
    for layer in range(layers):
        senders[layer] = 1 + (shape.sizes[layer] if layer else rows.columns.shape[1])
        widest = max(widest, senders[layer])
    lines = np.empty((layers, widest), dtype=np.int32)
    for layer in range(layers - 1):
        for sender in range(senders[layer]):
            lines[layer, sender] = shape.starts[layer] + sender
        lines[layer, senders[layer] - 1] = shape.starts[layer + 1] - 1
    return _Nodes(senders, lines, np.ones((layers, widest)), np.ones((layers, widest)))


@borrowing_kernel
def _forward(shape: Shape, weights: Floats, rows: Rows, row: int, nodes: _Nodes) -> float:
    """Set every output, and the last layer's deltas. Returns the sum of (t - o)^2."""
    senders, lines, outputs, deltas = nodes
    for feature in range(rows.columns.shape[1]):
        lines[0, feature] = rows.columns[row, feature]
        outputs[0, feature] = rows.values[row, feature]
    last = len(shape.sizes) - 1
    for layer in range(last):
        units = shape.sizes[layer + 1]
        for unit in range(units):
            outputs[layer + 1, unit] = 0.0
        for sender in range(senders[layer]):
            line, signal = lines[layer, sender], outputs[layer, sender]
            for unit in range(units):
                outputs[layer + 1, unit] += signal * weights[line, unit]
        activation = shape.output if layer + 1 == last else shape.hidden
        _activate(outputs[layer + 1, :units], activation, shape.slope)
    target, error = rows.targets[row], 0.0
    for unit in range(shape.sizes[last]):
        wanted = target if shape.sizes[last] == 1 else 1.0 * (unit == target)
        miss = wanted - outputs[last, unit]
        deltas[last, unit] = miss * gain(outputs[last, unit], shape.output, shape.slope)
        error += miss * miss
    return error


@borrowing_kernel
def _activate(nets: Floats, activation: int, slope: float) -> None:
    if activation == SOFTMAX:
        top, total = -np.inf, 0.0
        for net in nets:
            top = max(top, net)
        for unit in range(len(nets)):
            nets[unit] = np.exp(nets[unit] - top)
            total += nets[unit]
        for unit in range(len(nets)):
            nets[unit] /= total
    for unit in range(len(nets)):
        if activation == SIGMOID:
            nets[unit] = 1 / (1 + np.exp(-slope * nets[unit]))
        elif activation == TANH:
            nets[unit] = 2 / (1 + np.exp(-2 * nets[unit])) - 1
        elif activation == RELU:
            nets[unit] = max(nets[unit], 0.0)
        elif activation == THRESHOLD:
            nets[unit] = nets[unit] > 0


@borrowing_kernel
def gain(output: float, activation: int, slope: float) -> float:
    """The activation's derivative, from its output.

    It is 1 for a softmax, where the cross-entropy cancels it, and in the perceptron's rule.
    """
    if activation == SIGMOID:
        return slope * output * (1 - output)
    if activation == TANH:
        return 1 - output * output
    return 0.0 if activation == RELU and output <= 0 else 1.0


@borrowing_kernel
def _backward(shape: Shape, weights: Floats, nodes: _Nodes) -> None:
    """Pass the deltas back to the hidden units, before any weight changes."""
    _, lines, outputs, deltas = nodes
    for layer in range(len(shape.sizes) - 2, 0, -1):
        for sender in range(shape.sizes[layer]):
            blame = 0.0
            for unit in range(shape.sizes[layer + 1]):
                blame += weights[lines[layer, sender], unit] * deltas[layer + 1, unit]
            deltas[layer, sender] = blame * gain(outputs[layer, sender], shape.hidden, shape.slope)
