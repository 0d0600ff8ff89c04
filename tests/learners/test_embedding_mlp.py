import numpy as np
import pytest
from numpy.testing import assert_allclose

from pukeko.learners.neural.embedding_mlp import EmbeddingMlp
from pukeko.learners.neural.embedding_training import Batch, Network, Settings
from pukeko.models.archive import dump_model, load_model
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.trees.tables import accuracy, table_of


@pytest.mark.parametrize("is_class", [False, True])
def test_its_slopes_are_those_of_the_loss(is_class):
    rng, columns = np.random.default_rng(0), np.array([0, 0, 1], dtype=np.int32)
    network = Network([3, 4, 2], columns, np.zeros(2), rng)
    network.weights[:] = rng.normal(size=len(network.weights))
    inputs, shares = rng.normal(size=(6, 3)), rng.uniform(size=(6, 1))
    wanted, start = np.eye(2)[rng.integers(2, size=6)], network.weights.astype(float)

    def loss(flat):
        first, last = network.layers(flat)
        out = np.maximum(inputs * flat[columns] @ first[:-1] + first[-1], 0) @ last[:-1] + last[-1]
        logs = out - np.logaddexp.reduce(out, axis=1, keepdims=True)
        return (shares * (-wanted * logs if is_class else (out - wanted) ** 2 / 2)).sum()

    batch = Batch(*(own.astype(np.float32) for own in (inputs, wanted, shares)))
    network.learn([batch], Settings((4,), 0, 0.01, 0.0, 0.0, 1), is_class)
    expected = [(loss(start + h) - loss(start - h)) / 2e-6 for h in 1e-6 * np.eye(len(start))]
    assert_allclose(network.slopes, expected, atol=1e-4)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_stored_network_answers_as_the_trained_one_did(task):
    table, rows = mixed_table(task, 300), np.arange(300, dtype=np.int32)
    training = EmbeddingMlp().start(table, [(rows[:200], rows[200:])], np.random.default_rng(0))
    outputs = [training.advance(np.inf, 0) for _ in range(3)]
    training.keep()
    model = load_model(dump_model(training.model()))
    assert_allclose(model.predict(table.x[200:]), outputs[-1], atol=1e-4)


def test_hidden_layers_learn_what_a_sum_of_curves_cannot():
    x = np.random.default_rng(0).normal(size=(900, 3))
    for y, by_curves in ((x[:, 0] * x[:, 1] > 0, False), (abs(x[:, 0]) > 0.7, True)):
        train, test = table_of(x[:600], y[:600]), table_of(x[600:], y[600:])
        assert accuracy(fit(train, "embedding_mlp"), test) > 0.93
        assert (accuracy(fit(train, "embedding_mlp", hidden=[]), test) > 0.9) == by_curves
