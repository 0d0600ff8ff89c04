"""Training an `EmbeddingNetwork` on each fold, by AdamW with dropout and averaged weights."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints, Singles
from pukeko.features.encoding import Encoding
from pukeko.features.encoding_fit import fit_encoding, present_classes, standardized_target
from pukeko.kernels import borrowing_kernel
from pukeko.learners.bagged import Training
from pukeko.models.embedding_network import GAIN, MEAN, EmbeddingNetwork, ramp_inputs
from pukeko.models.encoded import probabilities_of
from pukeko.table import Table
from pukeko.table.folds import RowSplit

MIN_BATCH, MAX_BATCH = 32, 128
MIN_BATCHES_IN_A_STEP, MAX_BATCHES_IN_A_STEP = 16, 64
PATIENCE = 8
# The input scales learn faster than the weights, and so can shut out a useless column early.
SCALE_SPEED, SCALE_DECAY = 6.0, 0.2
# How much of itself each running mean keeps at an update: of slopes, their squares, and weights.
SLOPE_MEMORY, SQUARE_MEMORY, WEIGHT_MEMORY = 0.9, 0.95, 0.99
# Keeps a dead unit's figures from becoming subnormal, which is a hundred times slower.
_TINY = np.float32(1e-20)
MAX_INPUTS = 1000
ROWS_FOR_RAMPS, ROWS_FOR_INFLUENCE = 20_000, 200
# One ramp spans so many deviations either side of the mean, and so is nearly the number itself.
WIDEST_RAMP = 5.0


class Settings(NamedTuple):
    hidden: tuple[int, ...]
    bins: int
    learning_rate: float
    dropout: float
    decay: float
    max_steps: int


def fit_ramps(encoded: Floats, encoding: Encoding, bins: int) -> tuple[Ints, Floats]:
    """Return the `columns` and `ramps` of a network, with ramps between quantiles."""
    is_number = encoding.levels[encoding.origins] == 0
    bins = min(bins, max((MAX_INPUTS - encoding.width) // max(is_number.sum(), 1), 0))
    lines: list[tuple[float, ...]] = []
    for column, cells in enumerate(encoded.T):
        if not is_number[column]:
            lines.append((column, 0, 1, 0, 1))
            continue
        lines.append((column, -WIDEST_RAMP, 0.5 / WIDEST_RAMP, 0, 2 * WIDEST_RAMP))
        knots = np.unique(np.quantile(cells, np.linspace(0, 1, bins + 1), method="nearest"))
        if len(knots) > 2:
            gain = 2 / np.sqrt(len(knots) - 1)
            lines += [(column, a, 1 / max(b - a, 1e-9), 0, gain) for a, b in pairwise(knots)]
    table = np.array(lines, dtype=np.float64).T.copy()
    columns, ramps = table[0].astype(np.int32), table[1:]
    ramps[MEAN] = ramp_inputs(encoded, columns, ramps).mean(axis=0) / ramps[GAIN]
    return columns, ramps


class Batch(NamedTuple):
    inputs: Singles
    wanted: Singles
    weights: Singles


class Network:
    """One fold's weights, flat: a scale for each encoded column, and then the layers."""

    def __init__(
        self, sizes: list[int], columns: Ints, biases: Floats, rng: np.random.Generator
    ) -> None:
        self.sizes, self.columns, self.rng, self.updates = sizes, columns, rng, 0
        self.scales = int(columns.max()) + 1
        count = self.scales + sum((senders + 1) * units for senders, units in pairwise(sizes))
        self.state = np.zeros((5, count), dtype=np.float32)
        self.weights, self.slopes, _, _, self.averaged = self.state
        self.weights[: self.scales] = 1
        *hidden, last = self.layers(self.weights)
        for layer in hidden:
            layer[:-1] = rng.normal(0, 1 / np.sqrt(len(layer)), layer[:-1].shape)
        last[-1] = biases

    def layers(self, flat: Singles) -> list[Singles]:
        shapes = [(senders + 1, units) for senders, units in pairwise(self.sizes)]
        starts = np.cumsum([self.scales, *(rows * units for rows, units in shapes)])
        return [flat[a:b].reshape(s) for (a, b), s in zip(pairwise(starts), shapes, strict=True)]

    def averaged_layers(self) -> list[Singles]:
        """Return the layers of the running mean of the weights, with the scales taken in."""
        layers = self.layers(self.averaged.copy())
        layers[0][:-1] *= self.averaged[self.columns, np.newaxis]
        return layers

    def learn(self, batches: Iterable[Batch], settings: Settings, is_class: bool) -> None:
        """Take one step of Adam for each batch."""
        layers, slopes = self.layers(self.weights), self.layers(self.slopes)
        kept = 1 - settings.dropout
        for inputs, wanted, weights in batches:
            scales = self.weights[self.columns]
            signals = [inputs * scales]
            for layer in layers[:-1]:
                signals.append(signals[-1] @ layer[:-1])
                _activate(signals[-1], layer[-1], kept, int(self.rng.integers(2**32)))
            errors = signals[-1] @ layers[-1][:-1] + layers[-1][-1]
            if is_class:
                errors = np.exp(errors - errors.max(axis=1, keepdims=True))
                errors /= errors.sum(axis=1, keepdims=True)
            errors = (errors - wanted) * weights
            for depth in reversed(range(len(layers))):
                np.matmul(signals[depth].T if depth else inputs.T, errors, out=slopes[depth][:-1])
                errors.sum(axis=0, out=slopes[depth][-1])
                if depth:
                    errors = errors @ layers[depth][:-1].T
                    errors *= (signals[depth] > 0) * np.float32(1 / kept)
            by_input = np.vecdot(slopes[0][:-1], layers[0][:-1])
            self.slopes[: self.scales] = np.bincount(self.columns, by_input)
            slopes[0][:-1] *= scales[:, np.newaxis]
            self.updates += 1
            rate = settings.learning_rate
            _adam(self.state, 0, self.scales, SCALE_SPEED * rate, SCALE_DECAY, self.updates)
            _adam(self.state, self.scales, len(self.weights), rate, settings.decay, self.updates)


@borrowing_kernel
def _activate(nets: Singles, biases: Singles, kept: float, seed: int) -> None:
    """Add the biases, and apply ReLU and dropout, in place."""
    bar, gain = np.uint32(kept * (2**32 - 1)), np.float32(1 / kept)
    for row in range(len(nets)):
        for unit in range(len(biases)):
            # A hash of the place, since drawing a number would cost more than the products do.
            mixed = np.uint32((seed + row * len(biases) + unit) * 0x9E3779B1)
            mixed = np.uint32((mixed ^ (mixed >> 15)) * 0x85EBCA6B)
            signal = max(nets[row, unit] + biases[unit], np.float32(0)) * gain
            nets[row, unit] = signal if mixed <= bar else np.float32(0)


@borrowing_kernel
def _adam(state: Singles, start: int, end: int, rate: float, decay: float, update: int) -> None:
    weights, slopes = state[0, start:end], state[1, start:end]
    means, squares, averaged = state[2, start:end], state[3, start:end], state[4, start:end]
    step = np.float32(rate * np.sqrt(1 - SQUARE_MEMORY**update) / (1 - SLOPE_MEMORY**update))
    shrink, fresh = (
        np.float32(1 - rate * decay),
        np.float32(max(1 - WEIGHT_MEMORY, 2 / (update + 1))),
    )
    for at in range(len(weights)):
        means[at] += np.float32(1 - SLOPE_MEMORY) * (slopes[at] - means[at]) + _TINY
        squares[at] += np.float32(1 - SQUARE_MEMORY) * (slopes[at] ** 2 - squares[at]) + _TINY
        change = step * means[at] / (np.sqrt(squares[at]) + np.float32(1e-7))
        weights[at] = shrink * weights[at] - change
        averaged[at] += fresh * (weights[at] - averaged[at])


def _onwards(nets: Singles, layers: list[Singles]) -> Singles:
    """Return the scores, from the first layer's nets and the layers after it."""
    for layer in layers:
        nets = np.maximum(nets, 0) @ layer[:-1] + layer[-1]
    return nets


class NetworkTraining(Training):
    def __init__(
        self, table: Table, splits: Sequence[RowSplit], settings: Settings, rng: np.random.Generator
    ) -> None:
        self._table, self._splits, self._settings = table, splits, settings
        self._encoding = fit_encoding(table, dense=True)
        sample = table.x[rng.permutation(len(table))[:ROWS_FOR_RAMPS]]
        encoded = self._encoding.transform(sample)
        self._columns, self._ramps = fit_ramps(encoded, self._encoding, settings.bins)
        self._present, self._places = present_classes(table)
        self._y, self._centre, self._unit = standardized_target(table)
        biases = np.log(table.class_weights[self._present]) if len(self._present) else np.zeros(1)
        sizes = [len(self._columns), *settings.hidden, len(biases)]
        self._networks = [
            Network(sizes, self._columns, biases - biases.mean(), own)
            for own in rng.spawn(len(splits))
        ]
        self._kept: list[list[Singles]] = []
        self.max_steps, self.patience = settings.max_steps, PATIENCE

    def advance(self, steps_allowed: float, split: int) -> Floats:
        (train, test), network, table = self._splits[split], self._networks[split], self._table
        size = int(np.clip(len(train) // MIN_BATCHES_IN_A_STEP, MIN_BATCH, MAX_BATCH))
        count = int(np.clip(len(train) // size, MIN_BATCHES_IN_A_STEP, MAX_BATCHES_IN_A_STEP))
        distinct = network.rng.choice(train, min(size * count, len(train)), replace=False)
        inputs = self._inputs(distinct)
        if len(self._present):
            wanted = np.eye(len(self._present), dtype=np.float32)[self._places[distinct]]
        else:
            wanted = self._y[distinct, np.newaxis].astype(np.float32)
        weights = table.weights[distinct, np.newaxis]
        weights = (weights / (weights.mean() * size)).astype(np.float32)
        passes = -(-size * count // len(distinct))
        order = np.concatenate([network.rng.permutation(len(distinct)) for _ in range(passes)])
        chosen = order[: size * count].reshape(count, size)
        batches = (Batch(inputs[rows], wanted[rows], weights[rows]) for rows in chosen)
        network.learn(batches, self._settings, bool(len(self._present)))
        first, *rest = network.averaged_layers()
        scores = _onwards(self._inputs(test) @ first[:-1] + first[-1], rest).astype(np.float64)
        if not len(self._present):
            return self._centre + self._unit * scores
        return probabilities_of(scores, self._present, table.schema.outputs)

    def keep(self) -> None:
        self._kept = [network.averaged_layers() for network in self._networks]

    def model(self) -> EmbeddingNetwork:
        return EmbeddingNetwork(
            self._table.schema,
            self._encoding,
            self._present,
            self._columns,
            self._ramps,
            tuple(np.array(members) for members in zip(*self._kept, strict=True)),
            self._centre,
            self._unit,
            self._influence(),
        )

    def _influence(self) -> Floats:
        (first, *rest), origins = self._kept[0], self._encoding.origins[self._columns]
        inputs = self._inputs(self._splits[0][0][:: len(self._table) // ROWS_FOR_INFLUENCE + 1])
        nets = inputs @ first[:-1] + first[-1]
        scores, offsets = _onwards(nets, rest), inputs - inputs.mean(axis=0)
        ends = np.cumsum(np.bincount(origins, minlength=len(self._table.schema.features)))
        erased = (nets - offsets[:, a:b] @ first[a:b] for a, b in pairwise([0, *ends]))
        moves = [np.abs(_onwards(own, rest) - scores).mean() for own in erased]
        return np.array(moves, dtype=np.float64)

    def _inputs(self, rows: Ints) -> Singles:
        encoded = self._encoding.transform(self._table.x[rows])
        return ramp_inputs(encoded, self._columns, self._ramps)
