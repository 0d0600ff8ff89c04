"""TreeSHAP, against brute force and against the shap package."""

from dataclasses import replace

import numpy as np
import pytest

from bench.reasons import numeric_table, shap_explainer
from pukeko.explain.shapley.games import Players, games
from pukeko.models.trees.nodes import AT_MOST, BANDED, EQUALS, ROUTED
from pukeko.table.samples import business_table, mixed_table
from tests.data import fit
from tests.models.shapley.brute_force import explained, shapley, tree_answer

FEATURES = range(6)


def rows_with_gaps(table):
    x = table.x[:3].copy()
    x[1, 0], x[2, 1:4] = np.nan, np.nan
    return x


def assert_is_shapley(model, row, label, answer):
    why, found = explained(model, row, label)
    baseline, values = shapley(answer, FEATURES)
    assert why["method"] == "exact" and values.any()
    np.testing.assert_allclose([why["baseline"], *found], [baseline, *values], atol=1e-12)


@pytest.mark.parametrize(
    ("task", "learner", "kinds"),
    [
        ("classification", {"algorithm": "c45", "laplace": True}, {AT_MOST, ROUTED}),
        ("classification", {"algorithm": "chaid"}, {BANDED}),
        ("classification", {"algorithm": "tree", "splits": "one_value"}, {EQUALS}),
        ("regression", {"algorithm": "cart", "pruning": "none", "min_leaf": 3}, {AT_MOST}),
    ],
)
def test_a_tree_gives_exact_values_with_every_kind_of_test_and_missing_cells(task, learner, kinds):
    table = mixed_table(task, rows=200)
    tree, label = fit(table, **learner), table.schema.outputs - 1
    assert kinds <= set(tree.nodes.test.tolist())
    for row in rows_with_gaps(table):
        assert_is_shapley(tree, row, label, lambda s, row=row: tree_answer(tree, row, s)[label])


@pytest.mark.parametrize("classes", [2, 3])
def test_a_forest_gives_the_mean_of_its_trees(classes):
    table = mixed_table(rows=60, classes=classes)
    forest = fit(table, "random_forest", trees=3)
    trees, row = [*map(forest.tree, range(3))], rows_with_gaps(table)[1]
    prior = table.class_weights[0] / table.weights.sum()

    def answer(known):
        return (100 * np.mean([tree_answer(tree, row, known)[0] for tree in trees]) + prior) / 101

    assert_is_shapley(forest, row, 0, answer)


def test_a_booster_gives_the_log_odds_against_the_likeliest_other_class():
    table = mixed_table()
    booster, row = fit(table, "gradient_boosting", rounds=3), rows_with_gaps(table)[1]
    rival, label = np.argsort(booster.predict(row[np.newaxis])[0])[-2:].tolist()
    trees = [*map(booster.tree, range(len(booster.roots)))]

    def log_odds(known):
        sums = np.bincount(booster.slots, [tree_answer(tree, row, known)[0] for tree in trees], 3)
        return (sums + booster.baseline)[label] - (sums + booster.baseline)[rival]

    assert_is_shapley(booster, row, label, log_odds)
    assert explained(booster, row, label)[0]["against"] == f"class {rival}"


def test_boosted_votes_give_exact_log_odds():
    table = mixed_table(classes=2)
    model = fit(table, "adaboost", rounds=4)
    row = next(row for row in table.x if not np.isnan(row).any())
    voters = [
        replace(tree, nodes=tree.nodes._replace(value=np.eye(2)[tree.nodes.value.argmax(axis=1)]))
        for tree in model.members
    ]
    assert_is_shapley(
        model, row, 1, lambda s: model.weights @ [tree_answer(t, row, s) for t in voters] @ [-1, 1]
    )


@pytest.mark.parametrize("algorithm", ["c45", "chaid", "adaboost"])
def test_the_answers_of_coalitions_have_those_same_values(algorithm):
    """Other forms build on these answers. Missing cells split a boosted tree's vote."""
    table = mixed_table(classes=2)
    model = fit(table, algorithm)
    for row in rows_with_gaps(table):
        game = games(model, Players.of_columns(6))(row)

        def answer(known, game=game):
            no, yes = game.answers(np.isin(FEATURES, [*known])[np.newaxis])[0]
            return np.log(yes / no) if algorithm == "adaboost" else yes

        assert_is_shapley(model, row, 1, answer)


def test_the_features_of_one_column_are_known_together_and_a_gap_is_shared():
    table = business_table("regression")
    table = replace(table, y=table.y + np.nan_to_num(table.x[:, 3] - table.x[:, 2]) / 200_000)
    model = fit(table, "cart", pruning="none", min_leaf=5)
    sources = model.step.sources(table.schema.features)
    tested = set(model.inner.nodes.feature[model.inner.nodes.branches > 0].tolist())
    assert (2, 3) in {sources[at] for at in tested}
    assert len({sources[at] for at in tested}) < len(tested)
    players = sorted(set(sources))
    for row in table.x[:3]:
        (cells,) = model.step.transform(row[np.newaxis])

        def answer(known, cells=cells):
            features = {at for at, own in enumerate(sources) if own in known}
            return tree_answer(model.inner, cells, features)[0]

        expected = np.zeros(4)
        for columns, value in zip(players, shapley(answer, players)[1], strict=True):
            expected[list(columns)] += value / len(columns)
        np.testing.assert_allclose(explained(model, row)[1], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("task", "learner"),
    [
        ("regression", {"algorithm": "random_forest", "trees": 5}),
        ("classification", {"algorithm": "extra_trees", "trees": 5}),
        ("classification", {"algorithm": "gradient_boosting", "rounds": 20}),
    ],
)
def test_the_shap_package_agrees_on_deep_trees(task, learner):
    table = numeric_table(1500, 25, task)
    model, x = fit(table, **learner), table.x[:10]
    ours = [explained(model, row, table.schema.outputs - 1)[1] for row in x]
    np.testing.assert_allclose(ours, shap_explainer(model).shap_values(x), atol=1e-10)
