from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from pukeko.errors import InvalidInput
from pukeko.learners import parse_learner
from pukeko.learners.checks import CHECKS
from pukeko.learners.neighbours.bayes_error import estimate_bayes_error
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import collect_notices
from pukeko.table import Column, Schema, Table
from pukeko.table.samples import mixed_table
from tests.data import example_table, fit
from tests.features.tables import table_from


def numeric_table(x, y, classes=2):
    x = np.array(x, dtype=float).reshape(len(y), -1)
    target = Column("y", "nominal", tuple("abc"[:classes])) if classes else Column("y")
    schema = Schema(tuple(Column(f"x{number}") for number in range(x.shape[1])), target)
    return Table(schema, x, np.array(y, dtype=float), np.ones(len(x)))


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("weighting", ["uniform", "distance"])
@pytest.mark.parametrize("classes", [3, 0])
def test_agrees_with_scikit_learn(distance, weighting, classes):
    rng = np.random.default_rng(0)
    x, y, queries = rng.normal(size=(1500, 4)), rng.integers(3, size=1500), rng.normal(size=(80, 4))
    table = numeric_table(x, y, classes)
    ours = fit(table, "knn", k=7, distance=distance, weighting=weighting, scaling="none")
    peer = KNeighborsClassifier if classes else KNeighborsRegressor
    theirs = peer(7, weights=weighting, metric=distance).fit(x, y)
    expected = theirs.predict_proba(queries) if classes else theirs.predict(queries)[:, np.newaxis]
    assert_allclose(ours.predict(queries), expected, atol=1e-11)


def test_the_index_finds_what_a_plain_scan_finds_among_mixed_and_missing_values():
    everything = mixed_table(rows=2100)
    table, queries = everything.take(np.arange(2000)), everything.x[2000:]
    table.x[::5, 3] = np.nan
    squares = np.zeros((len(queries), len(table)))
    for feature, (known, asked) in enumerate(zip(table.x.T, queries.T[..., None], strict=True)):
        if table.schema.levels[feature]:
            often_missing = np.isnan(known).mean() >= 0.05
            own = np.nan_to_num(known, nan=-1) != np.nan_to_num(asked, nan=-1)
            squares += own * (often_missing | ~np.isnan(asked))
        else:
            own = ((known - asked) / (np.nanmax(known) - np.nanmin(known))) ** 2
            own = np.ma.masked_invalid(own)
            squares += np.where(own.mask, own.mean(axis=1).filled(0)[:, np.newaxis], own.data)
    model = fit(table, "knn", k=9)
    for query, expected in zip(queries, np.sqrt(np.sort(squares))[:, :9], strict=True):
        found = [neighbour["distance"] for neighbour in model.explain(query)["neighbours"]]
        assert_allclose(found[:9], expected, atol=1e-9)


@pytest.mark.parametrize("unit", [1e-25, 1, 1e12])
def test_the_screen_on_a_wide_table_rules_out_no_neighbour(unit):
    rng = np.random.default_rng(0)
    # Tight clusters far apart, where single precision cannot tell a cluster's rows apart.
    x = (rng.normal(size=(200, 24)).repeat(12, axis=0) + 1e-4 * rng.normal(size=(2400, 24))) * unit
    x[rng.random(x.shape) < 0.01] = np.nan
    x = rng.permutation(x)
    table = numeric_table(x[:2200], rng.normal(size=2200), classes=0)
    screened, plain = (fit(table, "knn", k=3, scaling="none") for _ in range(2))
    vars(plain)["index"] = plain.index._replace(screen=np.empty((0, 0), dtype=np.float32))
    assert len(screened.index.screen)
    assert_allclose(screened.predict(x[2200:]), plain.predict(x[2200:]))


def test_the_explanation_lists_the_neighbours_in_the_users_words():
    explanation = fit(example_table("loan"), "knn", k=3).explain(np.array([0.0, 2, 88]))
    nearest = explanation["neighbours"][0]
    assert [neighbour["row"] for neighbour in explanation["neighbours"]] == [9, 7, 2]
    assert nearest["values"] == {"home_owner": "no", "marital_status": "single", "income": 90}
    assert (nearest["label"], nearest["distance"]) == ("yes", pytest.approx(2 / 160))
    assert explanation["text"].startswith("2 of the 3 nearest training rows are yes")


def test_tied_rows_share_the_last_place_in_any_order():
    x, y = np.array([0.2, 0.1, 0.3, 0.3, 0.9]), np.array([0, 0, 1, 1, 1])
    for order in ([0, 1, 2, 3, 4], [3, 4, 2, 1, 0]):
        model = fit(numeric_table(x[order], y[order]), "knn", k=2)
        assert_allclose(model.predict(np.array([[0.2]])), [[2 / 3, 1 / 3]])


def test_rows_that_tie_with_every_row_get_the_class_shares_however_many_there_are():
    table = numeric_table(np.arange(3000), np.arange(3000) % 4 == 0)
    assert_allclose(fit(table, "knn").predict(np.full((100, 1), np.nan)), [[0.75, 0.25]] * 100)


@pytest.mark.parametrize(
    ("weighting", "at", "share"),
    [("distance", 1, 0.75), ("squared_distance", 1, 0.9), ("distance", 0, 1)],
)
def test_nearer_rows_count_for_more(weighting, at, share):
    model = fit(numeric_table([0, 4, 50], [0, 1, 1]), "knn", k=2, weighting=weighting)
    assert model.predict(np.array([[at * 1.0]]))[0, 0] == pytest.approx(share)


def test_a_k_past_the_rows_is_warned_of():
    with collect_notices() as notices:
        model = fit(example_table("loan"), "knn", k=50)
    assert [notice.code for notice in notices] == ["k_covers_all_rows"]
    assert_allclose(model.predict(np.array([[0.0, 0, 90]])), [[0.7, 0.3]])


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_importance_finds_the_telling_feature(task):
    assert fit(mixed_table(task, rows=400), "knn").importance().argmax() == 0


def test_an_archive_with_an_unknown_class_is_refused():
    model = fit(mixed_table(), "knn")
    with pytest.raises(InvalidInput, match="codes are known"):
        load_model(dump_model(replace(model, y=model.y + 1)))


def test_kernel_density_is_bayes_rule_on_normal_kernels():
    rng = np.random.default_rng(0)
    x, y, queries = rng.normal(size=(500, 2)), rng.integers(2, size=500), rng.normal(size=(30, 2))
    model = fit(numeric_table(x, y), "kernel_density", bandwidth=0.2, scaling="none")
    kernels = norm.pdf(queries[:, np.newaxis], x, 0.2).prod(axis=2)
    assert_allclose(model.predict(queries)[:, 1], kernels @ y / kernels.sum(axis=1), atol=1e-6)


def test_a_uniform_kernel_is_the_prior_times_the_share_of_a_class_that_lies_near():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(300, 2)), rng.choice(3, size=300, p=[0.6, 0.3, 0.1])
    queries, weights = rng.uniform(-1, 1, size=(30, 2)), rng.integers(1, 4, size=300) * 1.0
    table = replace(numeric_table(x, y, 3), weights=weights)
    model = fit(table, "kernel_density", kernel="uniform", bandwidth=0.5, scaling="none")
    near = np.linalg.norm(queries[:, np.newaxis] - x, axis=2) <= 0.5
    own = weights * (y == np.arange(3)[:, np.newaxis])
    scores = own.sum(axis=1) / weights.sum() * (near @ own.T / own.sum(axis=1))
    assert_allclose(model.predict(queries), scores / scores.sum(axis=1, keepdims=True))
    explanation, label = model.explain(queries[0]), scores[0].argmax()
    assert explanation["voters"] == near[0].sum()
    assert f"{near[0] @ own[label]:g} of its {own[label].sum():g} " in explanation["text"]


def test_an_empty_neighbourhood_answers_as_the_nearest_row_does():
    table = numeric_table([0, 0.1, 0.2, 5], [0, 0, 0, 1])
    model = fit(table, "kernel_density", kernel="uniform", bandwidth=1, scaling="none")
    assert model.predict(np.array([[9.0], [-9]])).tolist() == [[0, 1], [1, 0]]
    assert "lie within" not in model.explain(np.array([9.0]))["text"]


@pytest.mark.parametrize("kernel", ["gaussian", "uniform"])
def test_kernel_density_narrows_for_a_fine_pattern_and_widens_for_noise(kernel):
    rng = np.random.default_rng(0)
    x = rng.random((800, 2))
    board = (x * 4).astype(int).sum(axis=1) % 2
    fine = fit(numeric_table(x[:600], board[:600]), "kernel_density", kernel=kernel)
    noise = fit(numeric_table(x[:600], rng.integers(2, size=600)), "kernel_density", kernel=kernel)
    assert np.mean(fine.predict(x[600:]).argmax(axis=1) == board[600:]) > 0.85
    assert noise.bandwidth > 3 * fine.bandwidth


def test_the_bounds_hold_the_bayes_error_of_two_normals():
    truth = norm.sf(13.5, 12, 2)
    assert round(truth, 4) == 0.2266
    rng = np.random.default_rng(0)
    y = np.arange(60_000) % 2
    table = numeric_table(rng.normal(12 + 3 * y, 2), y)
    bounds = estimate_bayes_error(table)
    assert 0.17 < bounds.low < truth < bounds.high < 0.33
    assert bounds.rows < len(table)
    below, above = fit(table, "naive_bayes").predict(np.array([[13.45], [13.55]]))[:, 1]
    assert below < 0.5 < above


def test_the_bayes_error_of_classes_apart_is_zero_and_a_number_has_none():
    bounds = estimate_bayes_error(numeric_table([1, 2, 3, 11, 12, 13], [0, 0, 0, 1, 1, 1]))
    assert (bounds.low, bounds.high) == (0, 0)
    with pytest.raises(InvalidInput, match="needs classes"):
        estimate_bayes_error(mixed_table("regression"))


@pytest.mark.parametrize("check", CHECKS)
def test_contract(check):
    parameters = {"distance": "chebyshev", "weighting": "squared_distance", "scaling": "standard"}
    check(parse_learner({"algorithm": "knn", **parameters}), "classification")


def test_a_row_on_the_edge_of_a_neighbourhood_has_a_vote():
    frame = pd.DataFrame({"a": ["p", "q"], "b": ["p", "q"], "c": ["p", "q"], "y": ["no", "yes"]})
    table = table_from(frame, features=("a", "b", "c"))
    model = fit(table, "kernel_density", kernel="uniform", bandwidth=3**0.5)
    assert model.predict(table.x).tolist() == [[0.5, 0.5]] * 2
