from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, TooLarge
from pukeko.features.encoding_fit import (
    Scaling,
    encoded_width,
    fit_encoding,
    present_classes,
    standardized_target,
)
from pukeko.learners import Learner
from pukeko.learners.neural.genetic import evolve
from pukeko.learners.neural.network import layers_of, random_weights, rows_by_weight, shape_of
from pukeko.learners.neural.passes import Rows, Shape, mean_error
from pukeko.learners.neural.training import Lessons, Regimen, train
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.temperature import fit_score_scale
from pukeko.models import Model
from pukeko.models.neural import MAX_HIDDEN_LAYERS, Activation, NeuralNetwork, Output, TrainingCurve
from pukeko.notices import warn
from pukeko.table import Table
from pukeko.table.folds import holdout_rows

USUAL_HIDDEN_UNITS = 32
USUAL_STEPS = 200_000
MIN_USUAL_EPOCHS, MAX_USUAL_EPOCHS = 10, 200
# A table as small as XOR needs this many steps, and a lighter penalty, to be learnt at all.
MIN_USUAL_STEPS = 6000
USUAL_DECAY_PER_ROW, MAX_USUAL_DECAY = 0.001, 0.5
RETRIES = 8
SAMPLED_ROWS = 2000
MAX_NUMBERS_HELD = 100_000_000

Sizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(max_length=MAX_HIDDEN_LAYERS)
]
SizesOrSize = Annotated[
    Sizes,
    BeforeValidator(
        lambda sizes: [sizes] if isinstance(sizes, int) else sizes, json_schema_input_type=Sizes
    ),
]


class Mlp(Learner):
    """A neural network: fully connected layers, trained by backpropagation or Adam.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Mlp(hidden=(4,))).fit(*load_iris(return_X_y=True)).model_.size()
    {'weights': 35, 'hidden_units': 4}
    """

    algorithm: Literal["mlp"] = "mlp"
    hidden: SizesOrSize | None = Field(
        default=None,
        description="The units in each hidden layer, such as [32, 16]; [] for none. "
        f"Default: [{USUAL_HIDDEN_UNITS}], or none with threshold units.",
    )
    activation: Activation = Field(
        default="sigmoid",
        description="Of the hidden units. `threshold` makes a perceptron, which has none.",
    )
    slope: float = Field(
        default=1.0, ge=0.001, le=1000, description="k in the sigmoid 1 / (1 + exp(-k net))."
    )
    loss: Literal["squared", "cross_entropy"] = Field(
        default="cross_entropy",
        description="For classes: `squared` error on sigmoid outputs, or `cross_entropy` on a "
        "softmax. A number always has squared error on a linear output.",
    )
    solver: Literal["backprop", "adam", "genetic"] = Field(
        default="backprop",
        description="`backprop` steps after each row, with momentum; `adam` after each batch. "
        "`genetic` evolves starting weights, which backpropagation then refines.",
    )
    learning_rate: float | None = Field(
        default=None,
        ge=1e-9,
        le=10,
        description="The size of a step. Default: one that suits the solver and the activations.",
    )
    momentum: float = Field(
        default=0.2, ge=0, le=0.999, description="The share of a change that is made again."
    )
    schedule: Literal["linear", "constant"] = Field(
        default="linear", description="Whether the learning rate falls evenly towards 0."
    )
    epochs: int | None = Field(
        default=None,
        ge=0,
        le=100_000,
        description=f"Passes over the rows. Default: enough for {USUAL_STEPS:,} rows in all, "
        f"from {MIN_USUAL_EPOCHS} to {MAX_USUAL_EPOCHS}; more for a handful of rows.",
    )
    decay: float | None = Field(
        default=None,
        ge=0,
        le=1000,
        description="A penalty on half the sum of squared weights, against the loss of all rows. "
        f"Default: {USUAL_DECAY_PER_ROW} for each row, up to {MAX_USUAL_DECAY}, with "
        "cross-entropy; a fifth of that with squared error, whose slopes are gentler.",
    )
    batch: int = Field(default=32, ge=1, le=1_000_000, description="Rows in each step of Adam.")
    validation: float = Field(
        default=0.0,
        ge=0,
        le=0.5,
        description="The share of rows held out for early stopping; 0 for none.",
    )
    patience: int = Field(
        default=20,
        ge=1,
        le=100_000,
        description="Stop after this many epochs that do no better on the held-out rows.",
    )
    population: int = Field(default=30, ge=2, le=1000, description="Genetic: how many networks.")
    generations: int = Field(default=50, ge=0, le=10_000, description="Genetic: how many rounds.")
    mutation: float = Field(
        default=0.5, ge=0, le=1, description="Genetic: the chance that a child mutates."
    )
    scaling: Scaling = "standard"

    family = "neural"
    tasks = ("classification", "regression")
    search_space = {"hidden": [None, [8], [32]], "decay": [0.01, 0.1, 1]}
    kernel_settings = ({"solver": "adam", "validation": 0.2, "epochs": 2},)

    @model_validator(mode="after")
    def _is_trainable(self) -> Self:
        if self.activation == "threshold" and self.hidden:
            raise ValueError(
                "Threshold units have no slope to pass errors back along, so a perceptron has no "
                "hidden layer. Leave 'hidden' out, or choose another activation."
            )
        if self.epochs == 0 and self.solver != "genetic":
            raise ValueError("With 0 epochs only the genetic solver learns anything.")
        return self

    def supported_tasks(self) -> tuple[Literal["classification", "regression"], ...]:
        return ("classification",) if self.activation == "threshold" else self.tasks

    def check(self, table: Table) -> None:
        sizes = [encoded_width(table), *self._hidden(), table.schema.outputs]
        copies = 2 * self.population if self.solver == "genetic" else 6
        if (held := sum(sizes[:-1]) * max(sizes[1:]) * copies) > MAX_NUMBERS_HELD:
            raise TooLarge(
                "too_many_weights",
                f"Training a {'-'.join(map(str, sizes))} network would hold {held:,} numbers, and "
                f"the limit is {MAX_NUMBERS_HELD:,}. Use smaller layers in 'hidden'"
                + (", or a smaller 'population'." if self.solver == "genetic" else "."),
            )

    def fit(self, table: Table, rng: np.random.Generator) -> Model:
        self.check(table)
        present, labels = present_classes(table)
        if len(present) == 1:
            return ZeroR().fit(table, rng)
        encoding = fit_encoding(table, self.scaling)
        targets, centre, unit = labels.astype(np.float64), 0.0, 1.0
        if table.schema.task == "regression":
            targets, centre, unit = standardized_target(table)
        output = self._output(table)
        sizes = [encoding.width, *self._hidden(), max(len(present), 1)]
        shape = shape_of(sizes, self.activation, output, self.slope)
        lessons = self._lessons(table, Rows(*encoding.entries(table.x), targets), rng)

        start, generations = self._start(shape, lessons, rng)
        weights, curve = self._train(shape, start, lessons, self._regimen(table, output), rng)
        model = NeuralNetwork(
            table.schema,
            encoding,
            present,
            layers=tuple(layer.copy() for layer in layers_of(shape, weights)),
            activation=self.activation,
            output=output,
            slope=self.slope,
            centre=centre,
            unit=unit,
            curve=replace(curve, generations=generations),
        )
        if output != "threshold":
            return model
        sample = rng.permutation(len(table))[:SAMPLED_ROWS]
        nets = encoding.in_batches(table.x[sample], model.scores)
        return replace(model, unit=fit_score_scale(nets, labels[sample], table.weights[sample]))

    def _hidden(self) -> tuple[int, ...]:
        usual = () if self.activation == "threshold" else (USUAL_HIDDEN_UNITS,)
        return usual if self.hidden is None else self.hidden

    def _output(self, table: Table) -> Output:
        if table.schema.task == "regression":
            return "identity"
        if self.activation == "threshold":
            return "threshold"
        return "sigmoid" if self.loss == "squared" else "softmax"

    def _lessons(self, table: Table, rows: Rows, rng: np.random.Generator) -> Lessons:
        training, held = np.arange(len(table), dtype=np.int32), np.empty(0, dtype=np.int32)
        if self.validation * len(table) >= 1:
            training, held = holdout_rows(table, self.validation, rng)
        if len(held):
            held = rows_by_weight(held, table.weights[held], rng)
        return Lessons(rows, training, table.weights[training], rows.take(held))

    def _start(
        self, shape: Shape, lessons: Lessons, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        features = lessons.rows.columns.shape[1]
        if self.solver != "genetic":
            return random_weights(shape, features, rng), np.empty(0)
        sample = lessons.draw(rng, SAMPLED_ROWS)
        return evolve(
            [random_weights(shape, features, rng) for _ in range(self.population)],
            lambda weights: mean_error(shape, weights, sample),
            self.generations,
            self.mutation,
            rng,
        )

    def _regimen(self, table: Table, output: Output) -> Regimen:
        epochs = np.clip(USUAL_STEPS // len(table), MIN_USUAL_EPOCHS, MAX_USUAL_EPOCHS)
        epochs = max(epochs, MIN_USUAL_STEPS // max(len(table), 4))
        decay = min(USUAL_DECAY_PER_ROW * len(table), MAX_USUAL_DECAY)
        decay *= {"softmax": 1, "sigmoid": 0.2, "identity": 0.2, "threshold": 0}[output]
        adam = self.solver == "adam"
        return Regimen(
            epochs=int(epochs) if self.epochs is None else self.epochs,
            rate=self.learning_rate or self._usual_rate(output),
            momentum=0.0 if adam else self.momentum,
            batch=self.batch if adam else None,
            annealed=self.schedule == "linear",
            decay=decay if self.decay is None else self.decay,
            patience=self.patience,
        )

    def _usual_rate(self, output: Output) -> float:
        """Sigmoids damp a step, so that they need a longer one; momentum lengthens it."""
        if self.solver == "adam":
            return 0.01
        rate = {"sigmoid": 0.375, "softmax": 0.125, "threshold": 0.125, "identity": 0.025}[output]
        damped = self.activation in ("sigmoid", "threshold") and self._hidden()
        return rate * (1 if damped or output == "threshold" else 0.2) * (1 - self.momentum)

    def _train(
        self,
        shape: Shape,
        start: Floats,
        lessons: Lessons,
        regimen: Regimen,
        rng: np.random.Generator,
    ) -> tuple[Floats, TrainingCurve]:
        for retry in range(RETRIES):
            rate = regimen.rate / 4**retry
            if trained := train(shape, start, lessons, replace(regimen, rate=rate), rng):
                if retry and self.learning_rate:
                    warn(
                        "learning_rate_lowered",
                        f"The weights ran away at a learning rate of {regimen.rate:g}, so the "
                        f"network was trained at {rate:.3g}.",
                    )
                return trained
        raise InvalidInput(
            "diverged",
            f"The network's weights ran away even at a learning rate of {rate:.3g}. "
            "Lower 'learning_rate', or set 'scaling' to standard.",
        )
