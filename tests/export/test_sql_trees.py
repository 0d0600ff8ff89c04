"""A single tree's SQL, run by each database."""

from dataclasses import replace

import numpy as np
import pytest

from pukeko.table import Column
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.export.rows import AWKWARD
from tests.learners.trees.tables import counted_table, table_of


@pytest.fixture
def run(database):
    return database.predict_cells


def labels(model, x):
    return [model.schema.classes[code] for code in model.choose(model.predict(x))]


def test_weighted_sums_with_long_names_give_the_models_answers(run):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3)).round(1)
    names = ["a" * 62, "Sum_1", 'it\'s "odd"']
    y = np.abs(3 * x[:, 0] + x[:, 1] * np.sign(x[:, 0]) - x[:, 2]) > 2
    model = fit(table_of(x, y, [Column(name) for name in names]), "oblique_tree")
    x[rng.random(x.shape) < 0.05] = np.nan
    assert len(model.step.derivers) > 1 and run(model, x) == labels(model, x)


def rows_with_gaps():
    x = mixed_table(rows=300).x
    x[::7, 1] = 3
    x[::10, 0] = np.nan
    return x


@pytest.mark.parametrize(
    "learner",
    [
        {"algorithm": "c45", "pruning": "none", "min_leaf": 0.5},
        {"algorithm": "c45", "splits": "binary", "pruning": "none", "laplace": True},
        {"algorithm": "cart", "pruning": "none"},
        {"algorithm": "chaid", "significance": 1},
        {"algorithm": "tree", "max_depth": 0},
    ],
)
def test_same_labels_whatever_the_names(run, learner):
    table = replace(mixed_table(rows=400), schema=AWKWARD)
    table.y[::4] = np.arange(100) % 3
    model, x = fit(table, **learner), rows_with_gaps()
    assert run(model, x) == labels(model, x)


def test_same_numbers(run):
    model, x = fit(mixed_table("regression"), "cart", pruning="none"), rows_with_gaps()
    assert list(map(float, run(model, x))) == pytest.approx(model.predict(x)[:, 0], rel=1e-13)


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (Column("x"), 0.1 * np.arange(1, 5)),
        (Column("x"), 1 + 1e-12 * np.arange(4)),
        (Column("x"), -1e25 * np.arange(4)),
        (Column("x", "date"), 86_400.0 * np.arange(4)),
        (Column("x", "date"), 43_200.0 * np.arange(4)),
        (Column("x", "date"), 1.7e9 + np.arange(4)),
    ],
)
def test_a_value_on_the_cut_falls_on_the_same_side(run, algorithm, column, cells):
    table = table_of(np.repeat(cells, 20), np.repeat([0, 1, 0, 1], 20), [column])
    model = fit(table, algorithm, pruning="none")
    assert run(model, cells[:, np.newaxis]) == ["c0", "c1", "c0", "c1"]


def test_null_is_shared_among_the_branches_though_the_heaviest_disagrees(run):
    model = fit(counted_table([[4, 0], [0, 5], [4, 0]]), "c45")
    assert run(model, np.array([[np.nan], [1]])) == ["c0", "c1"]


@pytest.mark.parametrize("y", [[1, 0, 0, 0, 1], [0, 0, 0, 0, 1]])
def test_null_follows_a_side_that_was_learnt_for_it(run, y):
    table = table_of([1, 2, 3, 4, np.nan], y)
    assert run(fit(table, "stump"), table.x) == [f"c{code}" for code in y]


def test_a_tree_deeper_than_a_database_can_nest(run):
    table = table_of(np.arange(1200), np.arange(1200) % 2)
    model = fit(table, "cart", pruning="none", min_leaf=1)
    assert model.size()["depth"] > 1000
    assert run(model, table.x[::7]) == labels(model, table.x[::7])
