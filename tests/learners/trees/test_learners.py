from contextvars import copy_context
from dataclasses import replace
from itertools import product
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pukeko.errors import InvalidInput
from pukeko.kernels import thread_budget
from pukeko.learners.trees import sharing
from pukeko.learners.trees.chaid import MAX_VALUES
from pukeko.learners.trees.parameters import CRITERIA, SPLITS, Pruning
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import collect_notices
from pukeko.table.samples import mixed_table
from tests.data import example_table, fit
from tests.learners.trees.tables import (
    accuracy,
    branches,
    counted_table,
    noisy_numbers,
    root,
    table_of,
)

PRUNINGS = get_args(get_args(Pruning)[0])
ENDS_ALIKE = [[30, 0], [0, 30], [0, 30], [20, 0]]


def test_id3_grows_the_worked_tree():
    assert fit(example_table("body_image"), "id3").text(View()).splitlines()[3:8] == [
        "food_habit = no_red_meat: dissatisfied (1.0)",
        "food_habit = no_restriction",
        "|   fitness_program = no: dissatisfied (2.0)",
        "|   fitness_program = yes: satisfied (2.0)",
        "food_habit = vegetarian: satisfied (3.0)",
    ]


def test_id3_learns_xor_although_no_first_split_gains():
    table = example_table("xor")
    assert accuracy(fit(table, "id3"), table) == 1


@pytest.mark.parametrize(
    ("parameters", "classes", "theirs"),
    [
        ({"algorithm": "id3"}, 2, DecisionTreeClassifier(criterion="entropy")),
        ({"algorithm": "id3"}, 4, DecisionTreeClassifier(criterion="entropy")),
        ({"algorithm": "cart", "pruning": "none"}, 2, DecisionTreeClassifier()),
        ({"algorithm": "cart", "pruning": "none"}, 4, DecisionTreeClassifier()),
        ({"algorithm": "cart", "pruning": "none"}, 0, DecisionTreeRegressor()),
    ],
)
def test_grows_the_same_tree_as_scikit_learn(parameters, classes, theirs):
    table, fresh = noisy_numbers(1000, classes), noisy_numbers(500, classes, seed=1).x
    ours = fit(table, **parameters, max_depth=4, min_leaf=30)
    theirs.set_params(max_depth=4, min_weight_fraction_leaf=30 / table.weights.sum())
    theirs.fit(table.x, table.y, table.weights)
    expected = theirs.predict_proba(fresh) if classes else theirs.predict(fresh)[:, np.newaxis]
    assert_allclose(ours.predict(fresh), expected, atol=1e-12)
    if parameters["algorithm"] == "cart":
        assert_allclose(ours.importance() / ours.importance().sum(), theirs.feature_importances_)


@pytest.mark.parametrize("algorithm", ["c45", "id3", "chaid", "stump", "tree"])
def test_a_weight_of_two_is_the_row_twice(algorithm):
    table, counts = mixed_table(), np.arange(120) % 3 + 1
    weighted = fit(table.reweighted(counts * 1.0), algorithm)
    repeated = fit(table.take(np.repeat(np.arange(120), counts)), algorithm)
    assert_allclose(weighted.predict(table.x), repeated.predict(table.x), atol=1e-9)


def test_cart_splits_values_into_two_sets_but_keeps_an_order():
    assert branches(root(fit(counted_table(ENDS_ALIKE), "cart"))) == [
        "x in {v1, v2}",
        "x in {v0, v3}",
    ]
    ordinal = counted_table(ENDS_ALIKE, ordered=True)
    assert branches(root(fit(ordinal, "cart"))) == ["x = v0", "x in {v1, v2, v3}"]
    assert fit(ordinal, "tree", splits="binary").size()["leaves"] == 3
    assert fit(ordinal, "tree", splits="binary", keep_order=False).size()["leaves"] == 2


def test_threads_do_not_change_a_cross_validated_tree():
    def archive(threads):
        thread_budget.set(threads)
        return dump_model(fit(noisy_numbers(3000, classes=2), "cart"))

    assert copy_context().run(archive, 1) == copy_context().run(archive, 3)


@pytest.mark.parametrize(
    ("learner", "task"),
    [
        ({"algorithm": "c45"}, "classification"),
        ({"algorithm": "c45", "splits": "binary", "max_depth": 4}, "classification"),
        ({"algorithm": "c50"}, "classification"),
        ({"algorithm": "cart"}, "regression"),
    ],
)
def test_a_tree_grown_and_pruned_in_pieces_is_the_same_tree(learner, task, monkeypatch):
    rng, table = np.random.default_rng(0), mixed_table(task)
    table = table.sample(rng.integers(len(table), size=2000))
    noisy = np.where(rng.random(2000) < 0.3, rng.permutation(table.y), table.y)
    jitter = (table.schema.levels == 0) * rng.random(table.x.shape)
    table = replace(table, x=table.x + jitter, y=noisy)

    def model(threads):
        thread_budget.set(threads)
        return fit(replace(table), **learner)

    whole = copy_context().run(model, 1)
    monkeypatch.setattr(sharing, "MIN_ROWS_TO_SHARE", 0)
    alone, shared = (copy_context().run(model, threads) for threads in (1, 3))
    assert dump_model(alone) == dump_model(shared)
    assert load_model(dump_model(shared)).text(View()) == whole.text(View())
    assert whole.size()["nodes"] > 10


def test_a_regression_tree_is_blind_to_the_scale_of_its_target():
    table = noisy_numbers(400, classes=0)
    plain = fit(table, "cart").predict(table.x)
    for scale, shift in ((1e-12, 0), (1e15, 0), (1, 1e9)):
        moved = fit(replace(table, y=table.y * scale + shift), "cart").predict(table.x)
        assert_allclose((moved - shift) / scale, plain, atol=1e-4)


def test_a_stump_has_one_test_and_finds_a_side_for_missing_values():
    assert fit(mixed_table(), "stump").size() == {"leaves": 2, "nodes": 3, "depth": 1}
    model = fit(table_of([1, 2, 3, 4, np.nan], [1, 0, 0, 0, 1]), "stump")
    assert branches(root(model)) == ["x0 <= 1.5 or missing", "x0 > 1.5"]


def test_chaid_merges_values_that_behave_alike():
    counts = [[40, 10], [10, 40], [25, 25], [41, 9], [11, 39]]
    merged = ["x in {v0, v3}", "x in {v1, v4}", "x = v2"]
    assert branches(root(fit(counted_table(counts), "chaid"))) == merged
    assert len(branches(root(fit(counted_table(counts, ordered=True), "chaid")))) == 5


@pytest.mark.parametrize(("ordered", "ways"), [(False, 7), (True, 3)])
def test_chaid_multiplies_p_by_the_ways_to_form_its_groups(ordered, ways):
    table = counted_table([[14, 6], [14, 6], [8, 12], [8, 12]], ordered)
    adjusted = ways * stats.chi2_contingency([[28, 12], [16, 24]], correction=False).pvalue
    leaves = [
        fit(table, "chaid", significance=adjusted * by).size()["leaves"] for by in (0.99, 1.01)
    ]
    assert leaves == [1, 2]


def test_chaid_cuts_a_number_into_several_bands_at_once():
    x = np.arange(100)
    model = fit(table_of(x, (x >= 30) & (x < 70)), "chaid")
    assert branches(root(model)) == ["x0 <= 29.5", "x0 in (29.5, 69.5]", "x0 > 69.5"]
    assert model.predict(np.array([[29.5], [30], [69.5], [70]]))[:, 1].tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(("ordered", "pooled"), [(False, "the rarest"), (True, "neighbours")])
def test_chaid_says_when_it_pools_values(ordered, pooled):
    def notices_for(values):
        table = counted_table([[8, 0]] * (values // 2) + [[0, 8]] * (values // 2), ordered)
        with collect_notices() as notices:
            assert accuracy(fit(table, "chaid"), table) > 0.95
        return notices

    assert not notices_for(MAX_VALUES)
    (notice,) = notices_for(MAX_VALUES + 2)
    assert (notice.code, notice.column) == ("values_pooled", "x") and pooled in notice.message


@pytest.mark.parametrize(("criterion", "splits"), list(product(CRITERIA, SPLITS)))
def test_every_combination_learns(criterion, splits):
    table = mixed_table(rows=400)
    train, test = table.take(np.arange(200)), table.take(np.arange(200, 400))
    sizes = {}
    for pruning in PRUNINGS:
        model = fit(train, "tree", criterion=criterion, splits=splits, pruning=pruning)
        assert accuracy(load_model(dump_model(model)), test) > 0.75
        assert splits == "multiway" or model.nodes.branches.max() == 2
        sizes[pruning] = model.size()["leaves"]
    assert sizes["mdl"] <= sizes["optimistic"] <= sizes["none"]
    assert sizes["pessimistic"] <= sizes["optimistic"]


@pytest.mark.parametrize("pruning", PRUNINGS)
def test_regression_is_pruned_or_plainly_refused(pruning):
    table = mixed_table("regression")
    if pruning in ("confidence", "pessimistic", "mdl"):
        with pytest.raises(InvalidInput, match="Set pruning to one of"):
            fit(table, "tree", pruning=pruning)
    else:
        errors = fit(table, "tree", pruning=pruning).predict(table.x)[:, 0] - table.y
        assert errors.var() < table.y.var() / 4


@pytest.mark.parametrize(
    ("parameter", "splits", "stops"),
    [("max_depth", 1, 0), ("min_split", 20, 21), ("min_leaf", 10, 11), ("min_gain", 0.18, 0.181)],
)
def test_pre_pruning_stops_at_its_threshold(parameter, splits, stops):
    def leaves(value):
        table, limit = counted_table([[8, 2], [2, 8]]), {parameter: value}
        return fit(table, "tree", criterion="gini", pruning="none", **limit).size()["leaves"]

    assert (leaves(splits), leaves(stops)) == (2, 1)


def test_a_chain_of_thousands_of_tests_is_grown_pruned_and_shown():
    table = table_of(np.arange(1500), np.arange(1500) % 2, weights=np.full(1500, 50))
    model = fit(table, "tree", criterion="gini", subtree_raising=True)
    assert model.size()["depth"] == 1499 and accuracy(model, table) == 1
    assert model.structure(View())["subtrees"] and "not shown" in model.text(View())
    assert "more tests" in model.explain(table.x[-1])["text"]
