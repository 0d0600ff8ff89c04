from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError
from scipy.special import expit, softmax

from pukeko.errors import InvalidInput, TooLarge
from pukeko.learners import parse_learner
from pukeko.learners.checks import CHECKS
from pukeko.learners.neural.adam import MAX_BLOCK_ROWS, MAX_DENSE_INPUTS, Adam
from pukeko.learners.neural.genetic import crossover
from pukeko.learners.neural.network import layers_of, random_weights, shape_of
from pukeko.learners.neural.passes import Rows, backprop_epoch, mean_error
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import collect_notices
from tests.data import example_table, fit, public_file, public_table
from tests.learners.clouds import accuracy, clouds, numeric_table

WORKED = shape_of([3, 2, 1], "sigmoid", "sigmoid")
ACTIVATIONS = {
    "sigmoid": lambda net: expit(2 * net),
    "tanh": np.tanh,
    "relu": lambda net: np.maximum(net, 0),
    "identity": lambda net: net,
}


def dense_rows(x, targets):
    x = np.array(x, dtype=np.float64)
    columns = np.tile(np.arange(x.shape[1], dtype=np.int32), (len(x), 1))
    return Rows(columns, x, np.array(targets, dtype=np.float64))


def worked_weights(genes):
    """From w14, w24, w34, w15, w25, w35, w46, w56; the biases are 0."""
    weights = np.zeros((7, 2))
    hidden, output = layers_of(WORKED, weights)
    hidden[:3], output[:2, 0] = np.reshape(genes[:6], (2, 3)).T, genes[6:]
    return weights


WORKED_ROW = dense_rows([[1, 0.5, 0.1]], [0.6])


def test_the_worked_backpropagation_step():
    weights = worked_weights([1.2, 0.7, 0.9, -0.4, 0.6, 1.1, 0.8, 0.5])
    error = backprop_epoch(WORKED, weights, np.zeros_like(weights), WORKED_ROW, 0.3, 0.0)
    hidden, output = layers_of(WORKED, weights)
    assert 0.6 + error**0.5 == pytest.approx(0.7153, abs=5e-5)
    # A bias sends 1, so its change shows the unit's delta.
    deltas = np.append(hidden[-1], output[-1]) / 0.3
    assert_allclose(deltas, [-0.002556, -0.002935, -0.023481], atol=5e-7)
    assert_allclose(
        np.append(hidden[:3].T, output[:2]),
        [1.19923, 0.69962, 0.89992, -0.40088, 0.59956, 1.09991, 0.7941, 0.49646],
        atol=5e-6,
    )


def test_the_worked_crossover():
    first, second = np.full(8, 0.1), np.full(8, 0.9)
    child = crossover(first, second, np.array([0, 0, 1, 1, 0, 0, 1, 1], dtype=bool))
    errors = [mean_error(WORKED, worked_weights(g), WORKED_ROW) for g in (first, second, child)]
    assert_allclose(errors, [0.0053, 0.0444, 0.0257], atol=5e-5)


def slopes(shape, weights, activation, output, x, label):
    """Of the loss on one row, by central differences through a plain forward pass."""

    def loss(weights):
        *hidden, last = layers_of(shape, weights)
        signal = x
        for layer in hidden:
            signal = ACTIVATIONS[activation](signal @ layer[:-1] + layer[-1])
        net = signal @ last[:-1] + last[-1]
        if output == "softmax":
            return -np.log(softmax(net)[label])
        return np.square(np.eye(len(net))[label] - expit(2 * net)).sum() / 2

    nudges = 1e-6 * np.eye(weights.size).reshape(-1, *weights.shape)
    rises = [loss(weights + nudge) - loss(weights - nudge) for nudge in nudges]
    return np.reshape(rises, weights.shape) / 2e-6


@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_momentum_on_sparse_rows_is_plain_gradient_descent(activation, output):
    rng = np.random.default_rng(0)
    shape = shape_of([4, 3, 4, 3], activation, output, slope=2)
    # A number, and a nominal feature of three values.
    columns = np.array([[0, value] for value in (1, 2, 2, 3, 2, 1, 2)], dtype=np.int32)
    values = np.column_stack([rng.normal(size=7), np.ones(7)])
    labels = rng.integers(3, size=7)
    start = random_weights(shape, 2, rng)
    for layer in layers_of(shape, start):
        layer[-1] = 0.1

    expected, change = start.copy(), 0
    for own, cells, label in zip(columns, values, labels, strict=True):
        x = np.bincount(own, cells, 4)
        change = 0.7 * change - 0.1 * slopes(shape, expected, activation, output, x, label)
        expected += change
    rows = Rows(columns, values, labels.astype(np.float64))
    backprop_epoch(shape, start, np.zeros_like(start), rows, 0.1, 0.7)
    assert_allclose(start, expected, atol=1e-7)


@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("inputs", [4, 2 * MAX_DENSE_INPUTS + 2], ids=["dense", "sparse"])
def test_adam_follows_its_paper(inputs, activation, output):
    rng = np.random.default_rng(0)
    shape, labels = shape_of([inputs, 3, 2, 3], activation, output, 2), [0, 1, 2, 0, 1]
    columns = np.array([[0, 1], [0, 2], [0, inputs - 1], [0, 1], [0, 2]], np.int32)
    rows, x = Rows(columns, rng.normal(size=(5, 2)), np.array(labels, float)), np.zeros((5, inputs))
    np.put_along_axis(x, columns, rows.values, axis=1)
    weights = random_weights(shape, 2, rng)
    for layer in layers_of(shape, weights):
        layer[-1] = 0.1  # Else a net could be just 0, where relu has no slope.
    expected, mean, square = weights.copy(), 0, 0
    for step, batch in enumerate([[0, 1], [2, 3], [4]] * 2, 1):
        slope = np.mean(
            [slopes(shape, expected, activation, output, x[r], labels[r]) for r in batch], 0
        )
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        rate = 0.01 * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        expected -= rate * mean / (np.sqrt(square) + 1e-8)
    adam = Adam(shape, batch=2)
    for _ in range(2):
        adam.epoch(weights, rows, 0.01)
    assert_allclose(weights, expected, atol=1e-4)


def test_a_batch_of_several_blocks_steps_as_its_mean_does():
    rng, shape = np.random.default_rng(0), shape_of([3, 4, 2], "tanh", "softmax")
    few, start = dense_rows(rng.normal(size=(3, 3)) * 9, [0, 1, 1]), random_weights(shape, 3, rng)
    many = few.take(np.repeat(np.arange(3), MAX_BLOCK_ROWS - 1))
    ends = []
    for rows in (few, many):
        adam, weights = Adam(shape, batch=1000), start.copy()
        errors = [adam.epoch(weights, rows, 0.01) for _ in range(3)]
        assert errors[0] == pytest.approx(mean_error(shape, start, few), rel=1e-5)
        ends.append(weights)
    assert_allclose(*ends, atol=1e-5)


def test_adam_takes_numbers_whose_squares_pass_single_precision():
    table = clouds(apart=8)
    huge = numeric_table(table.x * 1e13, table.y, classes=3)
    model = fit(huge, "mlp", solver="adam", activation="relu", scaling="none")
    assert accuracy(model, huge) > 0.95


@pytest.mark.parametrize("solver", ["backprop", "adam", "genetic"])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
def test_a_hidden_layer_learns_xor(activation, solver):
    table = example_table("xor")
    assert accuracy(fit(table, "mlp", activation=activation, solver=solver), table) == 1


def test_decay_shrinks_the_weights():
    loose, tight = (fit(clouds(), "mlp", decay=decay, epochs=50) for decay in (0, 5))
    assert np.square(tight.layers[0][:-1]).sum() < np.square(loose.layers[0][:-1]).sum() / 2


def test_a_perceptron_stops_once_it_separates_and_cannot_learn_xor():
    table, xor = clouds(apart=10), example_table("xor")
    model = fit(table, "mlp", activation="threshold", epochs=100)
    assert accuracy(model, table) == 1
    assert model.curve.training[-1] == 0 and len(model.curve.training) < 100
    assert accuracy(fit(xor, "mlp", activation="threshold"), xor) < 1


@pytest.mark.parametrize("solver", ["backprop", "adam"])
def test_regression_follows_a_curve_in_the_targets_own_units(solver):
    x = np.linspace(-3, 3, 300)
    y = 5000 + 100 * np.sin(x)
    table = numeric_table(x, y)
    assert np.std(fit(table, "mlp", solver=solver).predict(table.x)[:, 0] - y) < 10


def test_early_stopping_keeps_the_epoch_that_did_best_on_held_out_rows():
    settings = {"validation": 0.3, "patience": 5, "schedule": "constant", "decay": 0}
    table = clouds(features=30)
    model = fit(table, "mlp", epochs=1000, **settings)
    curve = model.curve
    assert curve.kept_epoch == curve.validation.argmin() + 1 == len(curve.training) - 5
    shorter = fit(table, "mlp", epochs=curve.kept_epoch, **settings)
    assert_allclose(model.predict(table.x), shorter.predict(table.x))


def test_genetic_search_alone_learns_and_its_best_never_worsens():
    table = clouds(apart=4)
    model = fit(table, "mlp", solver="genetic", hidden=[4], epochs=0)
    assert (np.diff(model.curve.generations) <= 0).all()
    assert accuracy(model, table) > 0.9


def test_the_structure_is_enough_to_compute_the_answer():
    table = clouds()
    model = fit(table, "mlp", hidden=[5, 3], activation="tanh", epochs=5)
    structure = model.structure(View())
    signal = [
        i["factor"] * x + i["offset"] for i, x in zip(structure["inputs"], table.x[0], strict=True)
    ]
    for layer in structure["layers"]:
        activation = {"tanh": np.tanh, "softmax": softmax}[layer["activation"]]
        signal = activation(np.dot(layer["weights"], signal) + layer["biases"])
    assert_allclose(signal, model.predict(table.x)[0])


def test_a_rate_that_runs_away_is_lowered_with_a_warning():
    x = np.linspace(-3, 3, 100)
    with collect_notices() as notices:
        model = fit(numeric_table(x, 2 * x), "mlp", activation="identity", learning_rate=10)
    assert [notice.code for notice in notices] == ["learning_rate_lowered"]
    assert model.predict(np.array([[1.0]]))[0, 0] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    "rest", [{}, {"loss": "squared", "scaling": "unit", "schedule": "constant", "decay": 0}]
)
def test_wekas_settings_learn_iris(rest):
    table, folds = public_table("iris"), np.loadtxt(public_file("folds/iris.txt"))
    settings = {"hidden": [3], "learning_rate": 0.3, "momentum": 0.2, "epochs": 500} | rest
    right = 0
    for fold in np.unique(folds):
        training, test = (table.take(np.flatnonzero(p)) for p in (folds != fold, folds == fold))
        right += round(accuracy(fit(training, "mlp", **settings), test) * len(test))
    assert right >= 0.96 * len(table)


def test_what_cannot_be_trained_is_refused():
    with pytest.raises(ValidationError, match="perceptron has no hidden layer"):
        parse_learner({"algorithm": "mlp", "activation": "threshold", "hidden": [2]})
    with pytest.raises(TooLarge, match="smaller layers"):
        fit(clouds(), "mlp", hidden=[4096] * 4)


def test_an_archive_whose_layers_do_not_meet_is_refused():
    model = fit(clouds(), "mlp", epochs=1)
    with pytest.raises(InvalidInput, match="weights have the shape"):
        load_model(dump_model(replace(model, layers=(model.layers[0], model.layers[1][1:]))))


@pytest.mark.parametrize(
    "parameters",
    [
        {"solver": "adam", "activation": "relu", "hidden": [8, 4]},
        {"solver": "genetic", "generations": 3, "population": 5},
        {"loss": "squared", "validation": 0.2, "activation": "tanh"},
        {"activation": "threshold"},
    ],
    ids=str,
)
def test_contract(parameters):
    learner = parse_learner({"algorithm": "mlp", "epochs": 20, **parameters})
    for task in learner.supported_tasks():
        for check in CHECKS:
            check(learner, task)
