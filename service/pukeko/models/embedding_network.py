"""The mean of some neural networks that see each number as a set of ramps."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np

from pukeko.arrays import Floats, Ints, Singles
from pukeko.kernels import kernel
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.models.linear.polynomial import in_target_units
from pukeko.stored import FloatMatrix, FloatVector, IntVector, require, stored_array

# The lines of `EmbeddingNetwork.ramps`.
LOW, SLOPE, MEAN, GAIN = range(4)
# For so few rows, reading the weights takes longer than multiplying, so no wider copy is made.
FEW_ROWS = 8

Layer = Annotated[Singles, stored_array(np.float32, 3)]


@dataclass(frozen=True, eq=False)
class EmbeddingNetwork(EncodedModel):
    """An input is `gain * (clip((cell - low) * slope, 0, 1) - mean)`, for one encoded column.

    columns: (inputs,) that column. ramps: (4, inputs) those four numbers.
    layers: for each, (members, senders + 1, units), with the biases last. Hidden units are ReLU.
    centre, unit: a number is `centre + unit * score`.
    influence: (features,) how far the scores of some training rows move when each is at its mean.
    """

    form = "embedding_network"

    columns: IntVector
    ramps: FloatMatrix
    layers: tuple[Layer, ...]
    centre: float
    unit: float
    influence: FloatVector

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then of the units in each layer."""
        return [len(self.columns), *(layer.shape[2] for layer in self.layers)]

    @property
    def cells_per_row(self) -> int:
        return len(self.layers[0]) * sum(self.sizes)

    def scores(self, encoded: Floats) -> Floats:
        # In double precision, or a row's answer would vary with the size of its batch.
        signals = ramp_inputs(encoded, self.columns, self.ramps).astype(np.float64)
        signals = signals[np.newaxis]
        for depth, layer in enumerate(self.layers):
            signals = np.maximum(signals, 0) if depth else signals
            if len(encoded) <= FEW_ROWS:
                signals = _weighted_sums(signals, layer)
            else:
                signals = signals @ layer[:, :-1].astype(np.float64) + layer[:, -1:]
        mean: Floats = signals.sum(axis=0) / len(signals)
        return mean if self.schema.classes else in_target_units(mean, self.centre, self.unit)

    def size(self) -> dict[str, int]:
        members = len(self.layers[0])
        return {
            "weights": sum(layer.size for layer in self.layers),
            "hidden_units": members * sum(self.sizes[1:-1]),
            "networks": members,
        }

    def check(self) -> None:
        super().check()
        require(1 <= len(self.layers) <= 5 and len(self.layers[0]) > 0, "there are layers")
        require(((self.columns >= 0) & (self.columns < self.encoding.width)).all(), "columns exist")
        require_weights(self.ramps, 4, len(self.columns))
        require((np.abs(self.ramps[[MEAN, GAIN]]) < 1e3).all(), "inputs are bounded")
        for layer, (senders, units) in zip(self.layers, pairwise(self.sizes), strict=True):
            require(layer.shape == (len(self.layers[0]), senders + 1, units), "layers fit together")
            require(np.isfinite(layer).all(), "weights are finite")
        require(self.sizes[-1] == len(self.labels), "there is an output for each class")
        require_weights(self.influence, len(self.schema.features))
        require((self.influence >= 0).all(), "no influence is negative")
        require(np.isfinite([self.centre, self.unit]).all(), "the target's scale is finite")


@kernel
def ramp_inputs(encoded: Floats, columns: Ints, ramps: Floats) -> Singles:
    inputs = np.empty((len(encoded), len(columns)), dtype=np.float32)
    for row in range(len(encoded)):
        for at in range(len(columns)):
            rise = (encoded[row, np.uint32(columns[at])] - ramps[LOW, at]) * ramps[SLOPE, at]
            inputs[row, at] = ramps[GAIN, at] * (min(max(rise, 0.0), 1.0) - ramps[MEAN, at])
    return inputs


@kernel
def _weighted_sums(signals: Floats, layer: Singles) -> Floats:
    """(members, rows, units) from (members, rows, senders), or from (1, rows, senders) for all."""
    members, units, (_, rows, senders) = len(layer), layer.shape[2], signals.shape
    sums = np.empty((members, rows, units))
    for member in range(members):
        for row in range(rows):
            for unit in range(units):
                sums[member, row, unit] = layer[member, senders, unit]
            for sender in range(senders):
                signal = signals[min(member, len(signals) - 1), row, sender]
                if signal != 0:
                    for unit in range(units):
                        sums[member, row, unit] += signal * layer[member, sender, unit]
    return sums
