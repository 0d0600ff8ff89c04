from contextvars import copy_context
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from pukeko.kernels import thread_budget
from pukeko.learners.boosting import growth, rounds
from pukeko.learners.boosting.bins import MAX_BINS
from pukeko.learners.boosting.gradient_boosting import GradientBoosting
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import collect_notices
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.trees.tables import accuracy, counted_table, noisy_numbers, table_of

PLAIN = {"feature_share": 1, "row_share": 1, "l2": 1, "min_leaf": 20, "max_leaves": 8, "rounds": 8}


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_it_grows_the_trees_that_scikit_learn_does(classes):
    table = noisy_numbers(600, classes)
    x = table.x.round(1)
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    theirs = kind(max_iter=8, l2_regularization=1, max_leaf_nodes=8).fit(x, table.y, table.weights)
    ours = load_model(dump_model(fit(replace(table, x=x), "gradient_boosting", **PLAIN)))
    expected = theirs.predict_proba(x) if classes else theirs.predict(x)[:, None]
    assert_allclose(ours.predict(x), expected, atol=1e-3)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_stored_trees_answer_as_the_binned_ones_did(classes):
    table = mixed_table("classification" if classes else "regression", 900, classes or 3)
    table.x[600::5, 1] = 3  # A category that no training row has.
    rows = np.arange(900, dtype=np.int32)
    training = GradientBoosting().start(table, [(rows[:600], rows[600:])], np.random.default_rng(0))
    outputs = [training.advance(np.inf, 0) for _ in range(3)]
    training.keep()
    training.advance(np.inf, 0)
    model = load_model(dump_model(training.model()))
    assert_allclose(model.predict(table.x[600:]), outputs[-1], atol=1e-10)


def test_one_round_by_hand():
    x = np.arange(100)
    settings = PLAIN | {"rounds": 1, "l2": 0, "learning_rate": 0.5}
    model = fit(table_of(x, 10.0 * (x >= 30), classes=0), "gradient_boosting", **settings)
    assert model.nodes.weight[:3].tolist() == [100, 30, 70]
    assert_allclose(model.predict(np.array([[29.4], [29.6]])), [[3.5], [8.5]], atol=1e-3)


def test_a_set_of_categories_is_one_split():
    table = counted_table([[20, 0], [0, 20]] * 6)
    model = fit(table, "gradient_boosting", **PLAIN | {"rounds": 1, "max_leaves": 2})
    assert accuracy(model, table) == 1


def on_threads(threads, table, **settings):
    context = copy_context()
    context.run(thread_budget.set, threads)
    return context.run(fit, table, "gradient_boosting", **settings)


def test_threads_do_not_change_the_model():
    table = noisy_numbers(3000, classes=2)
    assert dump_model(on_threads(2, table)) == dump_model(on_threads(1, table))


@pytest.fixture(params=[100, 10**9], ids=["shards", "one shard"])
def as_if_large(request, monkeypatch):
    def enlarge():
        monkeypatch.setattr(rounds, "MIN_CELLS_TO_SHARE", 0)
        monkeypatch.setattr(growth, "MIN_ROWS_TO_SHARD", request.param)
        monkeypatch.setattr(growth, "ROWS_IN_A_SHARD", 700)

    return enlarge


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_threads_that_share_one_booster_do_not_change_it(as_if_large, classes):
    as_if_large()
    table, settings = noisy_numbers(3001, classes=classes), {"rounds": 12, "early_stopping": True}
    models = {dump_model(on_threads(threads, table, **settings)) for threads in (1, 2, 5)}
    assert len(models) == 1


@pytest.mark.parametrize("limit", [{"max_depth": 4, "max_leaves": 64}, {"max_leaves": 2}])
def test_waves_and_shards_grow_the_trees_that_single_leaves_do(as_if_large, limit):
    table, settings = noisy_numbers(3001, classes=3), PLAIN | {"rounds": 4} | limit
    expected = on_threads(1, table, **settings).predict(table.x)
    as_if_large()
    assert_allclose(on_threads(2, table, **settings).predict(table.x), expected, atol=1e-9)


def test_waves_stop_at_the_most_leaves(as_if_large):
    as_if_large()
    model = on_threads(2, noisy_numbers(3001, classes=2), rounds=3, max_leaves=23)
    assert np.diff(model.roots).tolist() == [45, 45]


@pytest.mark.parametrize("ordered", [False, True])
def test_more_values_than_bins(ordered):
    half = MAX_BINS // 2 + 20
    table = counted_table([[20, 0]] * half + [[0, 20]] * half, ordered)
    with collect_notices() as notices:
        assert accuracy(fit(table, "gradient_boosting", rounds=10), table) > 0.99
    assert [notice.code for notice in notices] == ([] if ordered else ["values_pooled"])


def test_early_stopping_ends_the_fitting_of_noise():
    table = noisy_numbers(500, classes=2)
    noise = replace(table, y=np.random.default_rng(0).permutation(table.y))
    assert fit(noise, "gradient_boosting").structure(View())["rounds"] <= 5 * 20
    assert fit(table, "gradient_boosting").structure(View())["rounds"] > 5 * 40
    stopped = fit(noise, "gradient_boosting", rounds=300, early_stopping=True)
    assert stopped.structure(View())["rounds"] <= 30


def test_a_very_rare_class_does_not_derail_the_others():
    x = np.random.default_rng(0).normal(size=(4000, 4))
    y = (x[:, 0] > 1.4) + 1 * (x[:, 0] > 1.9)
    y[x[:, 1].argsort()[:4:2]] = 3
    table = table_of(x, y, classes=4)
    assert accuracy(fit(table, "gradient_boosting", rounds=40), table) > 0.995


def test_contributions_add_up_to_the_log_odds():
    table = mixed_table()
    model = fit(table, "gradient_boosting", rounds=5)
    for row, output in zip(table.x[:30], model.predict(table.x), strict=False):
        explanation, (second, first) = model.explain(row), np.sort(output)[-2:]
        moved = sum(part["contribution"] for part in explanation["contributions"])
        assert explanation["baseline"] + moved == pytest.approx(np.log(first / second))
