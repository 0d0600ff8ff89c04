"""A fully connected neural network."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.special import expit, log_expit

from pukeko.arrays import Floats
from pukeko.models import dot
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.models.equations import WEIGHT_LEGEND, caption_statement, weight_style
from pukeko.models.linear.polynomial import in_target_units
from pukeko.models.model import Json, View
from pukeko.models.text import aligned
from pukeko.stored import FloatMatrix, FloatVector, require

Activation = Literal["sigmoid", "tanh", "relu", "identity", "threshold"]
Output = Literal["sigmoid", "softmax", "identity", "threshold"]

MAX_HIDDEN_LAYERS = 4
STEEPEST = 1e15
MAX_WEIGHTS_SHOWN = 100_000
MAX_UNITS_IN_TEXT = 12
MAX_UNITS_DRAWN = 14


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
class Layers(EncodedModel):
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

    def structure(self, view: View) -> Json:
        names = self._names()
        shown = self.size()["weights"] <= MAX_WEIGHTS_SHOWN
        factors, offsets = self.encoding.own_units()
        return {
            "form": self.form,
            "sizes": self.sizes,
            "slope": self.slope,
            "inputs": [
                {"name": name, "factor": float(factor), "offset": float(offset)}
                for name, factor, offset in zip(names[0], factors, offsets, strict=True)
            ],
            "layers": [
                {
                    "units": units,
                    "activation": self.output if layer is self.layers[-1] else self.activation,
                    "weights": layer[:-1].T.tolist() if shown else None,
                    "biases": layer[-1].tolist(),
                }
                for units, layer in zip(names[1:], self.layers, strict=True)
            ],
            "target": None if self.schema.classes else {"centre": self.centre, "unit": self.unit},
            "training_curve": self.curve.to_json(),
        }

    def text(self, view: View) -> str:
        blocks = [f"{self._heading()}\nThe weights apply to scaled inputs.\n"]
        if epochs := len(self.curve.training):
            blocks[0] += (
                f"Epoch {self.curve.kept_epoch} of {epochs} was kept. The squared error went from "
                f"{self.curve.training[0]:.4g} to {self.curve.training[-1]:.4g} a row.\n"
            )
        for (senders, units), layer in zip(pairwise(self._names()), self.layers, strict=True):
            rows = [
                [sender, *(f"{weight:.4f}" for weight in weights[:MAX_UNITS_IN_TEXT])]
                for sender, weights in zip([*senders, "bias"], layer, strict=True)
            ]
            blocks.append(aligned([["from \\ to", *units[:MAX_UNITS_IN_TEXT]], *rows]))
            if len(units) > MAX_UNITS_IN_TEXT:
                blocks[-1] += f"… and {len(units) - MAX_UNITS_IN_TEXT} more units\n"
        return "\n".join(blocks)

    def dot(self, view: View) -> str:
        names, reaches = self._names(), self._reaches()
        reaches[0] = reaches[0] * self.encoding.deviations
        drawn = [np.sort(np.argsort(-own, kind="stable")[:MAX_UNITS_DRAWN]) for own in reaches]
        statements = ["graph [ranksep=1.8, nodesep=0.15, splines=line]", "edge [arrowhead=none]"]
        for depth, units in enumerate(drawn):
            look = {0: "", len(self.layers): ', fillcolor="#e3ecf7"'}.get(depth, ", shape=ellipse")
            statements += [
                f"n{depth}_{u} [label={dot.label(names[depth][u])}{look}]" for u in units
            ]
        for depth, layer in enumerate(self.layers):
            heaviest = np.abs(layer[np.ix_(drawn[depth], drawn[depth + 1])]).max()
            statements += [
                f"n{depth}_{a}:e -> n{depth + 1}_{b}:w [{weight_style(layer[a, b], heaviest)}]"
                for a in drawn[depth]
                for b in drawn[depth + 1]
            ]
        caption = [self._heading(), WEIGHT_LEGEND]
        if max(self.sizes) > MAX_UNITS_DRAWN:
            caption.append(f"Only the {MAX_UNITS_DRAWN} strongest units of a layer are drawn.")
        return dot.digraph([*statements, caption_statement(*caption)], "LR")

    def size(self) -> dict[str, int]:
        weights = sum(layer.size for layer in self.layers)
        return {"weights": weights, "hidden_units": sum(self.sizes[1:-1])}

    def importance(self) -> Floats:
        """How far each feature moves the first layer, each unit counting by its onward weights."""
        return self.encoding.spread(self.layers[0][:-1] * self._reaches()[1])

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

    def _names(self) -> list[list[str]]:
        hidden = [
            [f"h{depth}.{unit}" for unit in range(1, units + 1)]
            for depth, units in enumerate(self.sizes[1:-1], 1)
        ]
        return [self.encoding.names(self.schema.features), *hidden, self.labels]

    def _reaches(self) -> list[Floats]:
        """For the inputs and each layer, the root sum of squares of each unit's paths onwards."""
        reaches = [np.ones(self.sizes[-1])]
        for layer in reversed(self.layers):
            reaches.insert(0, np.linalg.norm(layer[:-1] * reaches[0], axis=1))
        return reaches

    def _heading(self) -> str:
        hidden = f"{self.activation} hidden units and " * (len(self.layers) > 1)
        return f"Network {'-'.join(map(str, self.sizes))}, with {hidden}{self.output} outputs"
