from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression

from pukeko.errors import InvalidInput
from pukeko.learners.trees.oblique.directions import logistic_weights, stepwise
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.table import Column
from tests.data import fit
from tests.learners.trees.tables import accuracy, branches, nominal, root, table_of

NAMES = ["income", "debt", "age", "height"]


def diagonal(rows=600, seed=0):
    """The class is whether income - 4 × debt > 10,000. The other two columns are idle."""
    x = (np.random.default_rng(seed).random((rows, 4)) * [80_000, 15_000, 60, 2]).round(2)
    return table_of(x, x[:, 0] - 4 * x[:, 1] > 10_000, [Column(name) for name in NAMES])


@pytest.mark.parametrize("seed", range(4))
def test_a_diagonal_takes_one_node_on_just_its_columns(seed):
    model = fit(diagonal(seed=seed), "oblique_tree")
    assert model.size() == {"leaves": 2, "nodes": 3, "depth": 1, "terms": 2}
    assert accuracy(model, diagonal(3000, seed=9)) > 0.99
    assert model.importance()[2:].tolist() == [0, 0]


def test_the_printed_test_is_the_one_that_is_made():
    table = diagonal()
    model = fit(table, "oblique_tree")
    test = branches(root(model))[1]
    assert test.startswith("income - 4 × debt > ") and test in model.text(View())
    assert "income - 4 × debt" in model.dot(View())
    x = diagonal(3000, seed=1).x
    assert np.array_equal(
        x[:, 0] - 4 * x[:, 1] > float(test.split()[-1]), model.predict(x)[:, 1] > 0.5
    )
    (step,) = model.explain(np.array([50_000, 2000, 30, 1.8]))["path"]
    assert (step["text"], step["columns"], step["observed"]) == (test, ["income", "debt"], 42_000)


@pytest.mark.parametrize("unit", [1e-150, 1e-6, 1e150])
def test_units_do_not_matter(unit):
    table = diagonal()
    scaled = replace(table, x=table.x * [unit, 1, 1, 1])
    model = fit(scaled, "oblique_tree")
    assert model.size()["leaves"] == 2 and accuracy(model, scaled) == 1


def test_a_straight_boundary_gets_a_plain_tree():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 6))
    model = fit(table_of(x, (x[:, 2] > 0.3) ^ (rng.random(600) < 0.1)), "oblique_tree")
    assert (model.form, model.size()["leaves"]) == ("tree", 2)


def test_a_sum_has_no_more_terms_than_allowed():
    x = np.random.default_rng(0).normal(size=(600, 6))
    table = table_of(x, x[:, :5].sum(axis=1) > 0)
    assert fit(table, "oblique_tree").step.derivers[0].weights == pytest.approx([1] * 5, abs=0.1)
    assert {len(own.weights) for own in fit(table, "oblique_tree", max_terms=2).step.derivers} == {
        2
    }
    assert fit(table, "oblique_tree", max_terms=2, max_depth=1).size()["depth"] == 1


def test_sums_mix_with_categories_and_part_many_classes():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(4, size=3000), rng.normal(size=(3000, 3))])
    y = np.where(x[:, 0] < 2, x[:, 1] > x[:, 2], 2 + (x[:, 2] + x[:, 3] > 0))
    table = table_of(x, y, [nominal("kind", 4), *map(Column, "abc")])
    model = fit(table.take(np.arange(600)), "oblique_tree")
    assert model.size()["leaves"] == 4 and accuracy(model, table) > 0.98


def test_a_row_that_lacks_a_term_goes_down_both_branches():
    table = diagonal()
    table.x[::20, 1] = np.nan
    model = fit(table, "oblique_tree", max_depth=1)
    assert model.size()["terms"] == 2
    assert model.predict(table.x[:1])[0, 1] == pytest.approx(table.y.mean(), abs=0.02)


def test_each_step_adds_the_column_that_least_squares_would():
    rng = np.random.default_rng(0)
    z, weights = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6)), rng.uniform(1, 3, 200)
    z -= np.average(z, axis=0, weights=weights)
    side = 1.0 * (z @ rng.normal(size=6) + rng.normal(size=200) > 0)

    def fitted(columns):
        return LinearRegression().fit(z[:, columns], side, weights)

    steps = list(stepwise(z, side, weights, 4))
    for (*earlier, last), slopes in steps:
        tried = {c: [*earlier, c] for c in range(6) if c not in earlier}
        scores = {c: fitted(own).score(z[:, own], side, weights) for c, own in tried.items()}
        assert last == max(scores, key=scores.get)
        assert_allclose(slopes, fitted(tried[last]).coef_)
    assert len(steps) == 3
    side[::5] = 1 - side[::5]
    expected = LogisticRegression(C=1e6, tol=1e-8).fit(z[:, :3], side, weights).coef_[0]
    assert_allclose(logistic_weights(z[:, :3], side, weights), expected, atol=0.01)


@pytest.mark.parametrize(
    "change", [{"weights": (1.0,)}, {"weights": (1.0, np.inf)}, {"sources": (0, 4)}]
)
def test_an_unsound_sum_is_refused_on_loading(change):
    model = fit(diagonal(), "oblique_tree")
    step = replace(model.step, derivers=(replace(model.step.derivers[0], **change),))
    with pytest.raises(InvalidInput, match="damaged"):
        load_model(dump_model(replace(model, step=step)))
