"""A fully connected neural network."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.special import expit, log_expit

from pukeko.arrays import Floats
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.models.linear.polynomial import in_target_units
from pukeko.models.model import Json
from pukeko.stored import FloatMatrix, FloatVector, require

Activation = Literal["sigmoid", "tanh", "relu", "identity", "threshold"]
Output = Literal["sigmoid", "softmax", "identity", "threshold"]

MAX_HIDDEN_LAYERS = 4
STEEPEST = 1e15


@dataclass(frozen=True, eq=False)
class TrainingCurve:
    """Squared errors, summed over the outputs and averaged over the rows.

    training: (epochs,) as each epoch met the rows.
    validation: (epochs,) of the held-out rows after each epoch, or empty.
    generations: the best individual's in each generation of a genetic start, or empty.
    kept_epoch: whose weights the model has, counted from 1.
    """

    training: FloatVector
    validation: FloatVector
    generations: FloatVector
    kept_epoch: int

    def to_json(self) -> Json:
        return {
            "training": self.training.tolist(),
            "validation": self.validation.tolist() or None,
            "generations": self.generations.tolist() or None,
            "kept_epoch": self.kept_epoch,
        }


@dataclass(frozen=True, eq=False)
class NeuralNetwork(EncodedModel):
    """layers: for each, (senders + 1, units): the weights, with the biases in the last row.

    slope: k in the sigmoid 1 / (1 + exp(-k net)).
    centre, unit: a number is `centre + unit * net`. For threshold units, which give no
        probabilities of their own, `unit` turns nets into log-odds.
    """

    form = "layers"

    layers: tuple[FloatMatrix, ...]
    activation: Activation
    output: Output
    slope: float
    centre: float
    unit: float
    curve: TrainingCurve

    @property
    def cells_per_row(self) -> int:
        return sum(self.sizes[1:])

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then of the units in each layer."""
        return [self.encoding.width, *(layer.shape[1] for layer in self.layers)]

    def scores(self, encoded: Floats) -> Floats:
        for layer in self.layers[:-1]:
            encoded = self._activated(encoded @ layer[:-1] + layer[-1])
        nets = encoded @ self.layers[-1][:-1] + self.layers[-1][-1]
        if self.output == "identity":
            return in_target_units(nets, self.centre, self.unit)
        # Sigmoid outputs become probabilities by being divided by their sum.
        scores: Floats = log_expit(self.slope * nets) if self.output == "sigmoid" else nets
        return scores * self.unit if self.output == "threshold" else scores

    def size(self) -> dict[str, int]:
        weights = sum(layer.size for layer in self.layers)
        return {"weights": weights, "hidden_units": sum(self.sizes[1:-1])}

    def check(self) -> None:
        super().check()
        require(1 <= len(self.layers) <= MAX_HIDDEN_LAYERS + 1, "the depth is in range")
        for layer, (senders, units) in zip(self.layers, pairwise(self.sizes), strict=True):
            require_weights(layer, senders + 1, max(units, 1))
        require(self.sizes[-1] == len(self.labels), "there is an output for each class")
        require((self.output == "identity") != bool(self.schema.classes), "outputs suit the task")
        require(0 < self.slope <= STEEPEST, "the slope is positive")
        require(self.output != "threshold" or 0 < self.unit <= STEEPEST, "the unit is positive")
        curve = self.curve
        for numbers in (curve.training, curve.validation, curve.generations):
            require(np.isfinite(numbers).all(), "errors are finite")
        require(len(curve.validation) in (0, len(curve.training)), "curves are as long")
        require(np.isfinite([self.centre, self.unit]).all(), "the target's scale is finite")

    def _activated(self, nets: Floats) -> Floats:
        match self.activation:
            case "sigmoid":
                expit(self.slope * nets, out=nets)
            case "tanh":
                np.tanh(nets, out=nets)
            case "relu":
                np.maximum(nets, 0, out=nets)
        return nets
