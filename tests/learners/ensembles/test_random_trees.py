"""The forests' own grower, against a search of every split."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import entr

from pukeko.learners.ensembles.random_trees.grower import grow
from pukeko.learners.ensembles.random_trees.ranks import Ranks
from pukeko.learners.ensembles.random_trees.splits import Settings
from pukeko.learners.ensembles.random_trees.unseen import answers_for
from pukeko.models.trees import Tree
from pukeko.models.trees.nodes import depths, impurity_falls
from pukeko.table import Column
from tests.data import fit
from tests.learners.trees.tables import accuracy, noisy_numbers, nominal, table_of

SEEDS = st.integers(0, 10**6)
WHOLE = {"trees": 1, "bootstrap": False}


def impurity(table, rows, criterion):
    """Times the rows' weight."""
    y, weights = table.y[rows], table.weights[rows]
    if not table.schema.classes:
        return weights @ (y - np.average(y, weights=weights)) ** 2
    shares = np.bincount(y.astype(int), weights) / weights.sum()
    return weights.sum() * (entr(shares).sum() if criterion == "gain" else 1 - shares @ shares)


def left_sides(kind, x):
    values = np.unique(x[~np.isnan(x)])
    if kind == "one_value":
        sides = [x == value for value in values]
    elif kind == "sets":
        sizes = range(1, len(values) + 1)
        sides = [np.isin(x, own) for size in sizes for own in combinations(values, size)]
    else:
        sides = [x <= value for value in values]
    return sides + [side | np.isnan(x) for side in sides]


@pytest.mark.parametrize("kind", ["number", "ordinal", "sets", "one_value"])
@settings(max_examples=40, deadline=None)
@given(SEEDS, st.sampled_from([0, 2, 3, 7]), st.sampled_from(["gini", "gain"]), st.booleans())
def test_no_split_beats_the_one_found(kind, seed, classes, criterion, has_least_leaf):
    rng, rows = np.random.default_rng(seed), 50
    # The best set is sure to be found only for two classes or a number, and with any leaf allowed.
    classes, least = (min(classes, 2), 1) if kind == "sets" else (classes, 1 + 9 * has_least_leaf)
    x = rng.normal(size=rows).round(2) if kind == "number" else rng.integers(5, size=rows) * 1.0
    x[rng.random(rows) < rng.choice([0, 0.2])] = np.nan
    y = rng.integers(classes, size=rows) if classes else rng.normal(size=rows)
    features = None if kind == "number" else [nominal("x", 6, ordered=kind == "ordinal")]
    table = table_of(x, y, features, classes, rng.uniform(1, 2, rows))
    best = min(
        impurity(table, left, criterion) + impurity(table, ~left, criterion)
        for left in left_sides(kind, x)
        if min(table.weights @ left, table.weights @ ~left) >= least
    )
    options = {"splits": "one_value" if kind == "one_value" else "binary", "criterion": criterion}
    forest = fit(table, "random_forest", **WHOLE | options, max_depth=1, min_leaf=least)
    answers = forest.predict(table.x)
    left = (answers == answers[0]).all(axis=1)
    found = impurity(table, left, criterion) + impurity(table, ~left, criterion)
    assert found == pytest.approx(best)


def every_kind(rows, classes, rng):
    features = [Column("x"), nominal("few", 4), nominal("many", 900), nominal("step", 9, True)]
    x = np.column_stack([rng.normal(size=rows), *(rng.integers(n, size=rows) for n in (4, 80, 9))])
    y = x[:, 0] + x[:, 1] % 2 + 2 * (x[:, 2] % 2) + (x[:, 3] > 4)
    x[rng.random(x.shape) < 0.05] = np.nan
    y = np.floor(y) % classes if classes else y
    return table_of(x, y, features, classes, rng.uniform(1, 2, rows))


@pytest.mark.parametrize("classes", [0, 2, 6])
@pytest.mark.parametrize("random_cuts", [False, True])
@pytest.mark.parametrize("one_value", [False, True])
def test_a_tree_tells_the_truth_of_its_rows_and_of_those_left_out(classes, random_cuts, one_value):
    rng = np.random.default_rng(classes)
    table, outputs = every_kind(1500, classes, rng), max(classes, 1)
    ranks, weights = Ranks.of(table), table.weights * (rng.random(len(table)) < 0.6)
    options = Settings(classes, False, 3.0, 99, 2, random_cuts, one_value)
    nodes, leaves, falls = grow(ranks, options, table.y, weights, seed=1)
    tree = Tree(table.schema, leaves.filled_into(nodes, outputs))
    tree.check()

    # With a leaf's number for its value, the tree says where each row ends.
    names = replace(
        tree, nodes=tree.nodes._replace(value=np.arange(len(nodes.test))[:, None] * 1.0)
    )
    ends = names.predict(table.x[weights > 0])[:, 0].astype(int)
    truth = np.eye(classes)[table.labels] if classes else table.y[:, None]
    for leaf in np.flatnonzero(nodes.branches == 0):
        own = np.flatnonzero(weights)[ends == leaf]
        assert weights[own].sum() == pytest.approx(nodes.weight[leaf]) and nodes.weight[leaf] >= 3
        assert_allclose(tree.nodes.value[leaf], np.average(truth[own], 0, weights[own]))
    expected = impurity_falls(tree.nodes, 4)
    assert_allclose(falls / falls.sum(), expected / expected.sum())

    left_out = np.flatnonzero(weights == 0).astype(np.int32)
    rows, answers = answers_for(left_out, table.x, ranks, nodes, leaves, outputs)
    assert sorted(rows) == left_out.tolist()
    assert_allclose(answers, tree.predict(table.x[rows]))


@pytest.mark.parametrize("last", [999, 12_345, 70_000])
def test_a_sharp_boundary_among_many_values_takes_one_cut(last):
    x = np.random.default_rng(0).permutation(100_000)
    forest = fit(table_of(x, x > last), "random_forest", **WHOLE)
    assert forest.nodes.threshold.tolist() == [last + 0.5, 0, 0]


@pytest.mark.parametrize("classes", [2, 3])
def test_entropy_in_large_buckets_is_that_of_the_shared_grower(classes):
    table = noisy_numbers(1000, classes)
    table = replace(table, x=(3 * table.x).round())
    forest = fit(table, "random_forest", **WHOLE, max_features=4, criterion="gain", max_depth=3)
    tree = fit(table, "tree", criterion="gain", pruning="none", min_leaf=1, max_depth=3)
    assert_allclose(forest.tree(0).predict(table.x), tree.predict(table.x))


def with_shops(effect, seed):
    rng, effects = np.random.default_rng(seed), np.random.default_rng(0).normal(size=1000)
    x, shop = rng.normal(size=8000), rng.integers(1000, size=8000)
    y = x + effect * effects[shop] + rng.normal(0, 0.3, 8000) > 0
    return table_of(np.column_stack([x, shop]), y, [Column("x"), nominal("shop", 1000)])


@pytest.mark.parametrize(("effect", "least"), [(0, 0.86), (3, 0.85)])
def test_many_categories_are_used_if_they_tell_and_keep_trees_shallow(effect, least):
    forest = fit(with_shops(effect, seed=1), "random_forest", trees=10)
    assert accuracy(forest, with_shops(effect, seed=2)) > least
    assert depths(forest.nodes).max() < 80


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_a_target_changes_no_tree(scale):
    table = every_kind(300, 0, np.random.default_rng(0))
    plain = fit(table, "random_forest", trees=3, min_leaf=5).predict(table.x)
    scaled = fit(replace(table, y=table.y * scale), "random_forest", trees=3, min_leaf=5)
    assert_allclose(scaled.predict(table.x) / scale, plain)
