from contextvars import copy_context
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from pukeko.kernels import thread_budget
from pukeko.models import View
from pukeko.models.archive import dump_model
from pukeko.models.trees.nodes import one_tree
from pukeko.models.trees.tree import Tree
from pukeko.models.trees.walk import BLOCK
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.trees.tables import accuracy, noisy_numbers, table_of

FORESTS = ["random_forest", "extra_trees"]


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("algorithm", FORESTS)
def test_a_forest_is_the_mean_of_its_trees(algorithm, task):
    table = mixed_table(task)
    forest = fit(table, algorithm, trees=20)
    trees = [Tree(table.schema, one_tree(forest.nodes, forest.roots, n)) for n in range(20)]
    mean = np.mean([tree.predict(table.x) for tree in trees], axis=0)
    if task == "classification":
        mean = (100 * mean + table.class_weights / table.weights.sum()) / 101
    assert_allclose(forest.predict(table.x), mean)


@pytest.mark.parametrize("classes", [2, 6])
def test_no_class_that_occurs_is_called_impossible(classes):
    table = noisy_numbers(300, classes=classes)
    table = replace(table, x=table.x + 100 * table.y[:, np.newaxis])
    answers = fit(table, "random_forest", trees=200).predict(table.x)
    assert_allclose(answers.min(axis=0), table.class_weights / table.weights.sum() / 201)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_forest_with_no_chance_in_it_is_cart_on_few_values(classes):
    table = noisy_numbers(300, classes=classes)
    table = replace(table, x=(8 * table.x).round())
    forest = fit(table, "random_forest", trees=2, bootstrap=False, max_features=4)
    cart = fit(table, "cart", pruning="none", min_leaf=1)
    assert_allclose(forest.tree(1).predict(table.x + 0.7), cart.predict(table.x + 0.7), atol=1e-12)
    assert_allclose(*(own.importance() / own.importance().sum() for own in (forest, cart)))


def test_each_node_draws_its_features():
    table = noisy_numbers(200, classes=2)
    forest = fit(table, "random_forest", trees=400, max_features=1, max_depth=1)
    assert_allclose(np.bincount(forest.nodes.feature[forest.roots]), 100, atol=30)


def test_extra_trees_cut_anywhere_in_the_range():
    x = np.arange(101)
    forest = fit(table_of(x, x > 50), "extra_trees", trees=400, max_depth=1)
    quartiles = np.quantile(forest.nodes.threshold[forest.roots], [0.25, 0.5, 0.75])
    assert_allclose(quartiles, [25, 50, 75], atol=7)


@pytest.mark.parametrize(
    ("algorithm", "theirs"),
    [("random_forest", RandomForestClassifier), ("extra_trees", ExtraTreesClassifier)],
)
def test_probabilities_are_near_those_of_scikit_learn(algorithm, theirs):
    table, x = noisy_numbers(400, classes=2), noisy_numbers(500, classes=2, seed=1).x
    table = table.reweighted(np.ones(400))
    expected = theirs(200, random_state=0).fit(table.x, table.y).predict_proba(x)
    assert np.abs(fit(table, algorithm, trees=200).predict(x) - expected).mean() < 0.04


def test_out_of_bag_foretells_accuracy_on_new_rows():
    table = noisy_numbers(1500, classes=2)
    forest = fit(table, "random_forest", trees=50)
    fresh = accuracy(forest, noisy_numbers(3000, classes=2, seed=1))
    assert accuracy(forest, table) > 0.99
    assert forest.structure(View())["out_of_bag"]["value"] == pytest.approx(fresh, abs=0.03)
    assert fit(table, "extra_trees", trees=2).out_of_bag is None


@pytest.mark.parametrize("algorithm", FORESTS)
def test_being_missing_can_itself_tell_the_class(algorithm):
    y = np.arange(100) % 2
    table = table_of(np.where(y, np.nan, np.arange(100)), y)
    assert accuracy(fit(table, algorithm, trees=10), table) == 1


def test_threads_change_nothing():
    table = noisy_numbers(2 * BLOCK + 1, classes=2)

    def outcome(threads):
        thread_budget.set(threads)
        forest = fit(replace(table), "random_forest", trees=4)
        return dump_model(forest), forest.predict(table.x).tobytes()

    assert copy_context().run(outcome, 1) == copy_context().run(outcome, 3)


def test_a_row_scores_the_same_anywhere_in_a_long_batch():
    table = mixed_table()
    forest, copies = fit(table, "random_forest", trees=5), BLOCK // len(table) + 2
    batch = forest.predict(np.tile(table.x, (copies, 1)))
    assert_array_equal(batch, np.tile(forest.predict(table.x), (copies, 1)))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_contributions_add_up_to_the_answer(task):
    table = mixed_table(task)
    forest = fit(table, "random_forest", trees=15)
    for row, output in zip(table.x[:30], forest.predict(table.x), strict=False):
        explanation = forest.explain(row)
        moved = sum(part["contribution"] for part in explanation["contributions"])
        assert explanation["baseline"] + moved == pytest.approx(output.max())
    assert table.schema.features[forest.importance().argmax()].name == "length"
