from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.naive_bayes import CategoricalNB

from pukeko.learners import parse_learner
from pukeko.learners.checks import CHECKS
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.table import Column, Schema, Table
from pukeko.table.samples import mixed_table
from tests.data import example_table, fit

NO_YES_YES_NO = np.array([0.0, 1, 1, 0])


def numeric_table(values, labels, classes=2):
    x = np.array(values, dtype=float).reshape(len(labels), -1)
    features = tuple(Column(f"x{number}") for number in range(x.shape[1]))
    schema = Schema(features, Column("y", "nominal", tuple("abc"[:classes])))
    return Table(schema, x, np.array(labels, dtype=float), np.ones(len(x)))


def test_scores_are_the_prior_times_each_likelihood():
    explanation = fit(example_table("promotion"), "naive_bayes", smoothing=0).explain(NO_YES_YES_NO)
    scores = [
        prior * np.prod([item["likelihoods"][label] for item in explanation["evidence"]])
        for label, prior in explanation["priors"].items()
    ]
    assert np.round(scores, 6).tolist() == [0.028125, 0.006944]
    assert explanation["text"].startswith("female has a probability of 0.802")
    against = [own["feature"] for own in explanation["contributions"] if own["contribution"] < 0]
    assert against == ["health"]


@pytest.mark.parametrize(
    ("smoothing", "finance", "female"),
    [(0, 0, 0.802), (1, 0, 0.7309), (2, 0, 0.6781), (None, 0, 0.6781), (0, np.nan, 0.4737)],
)
def test_worked_posteriors(smoothing, finance, female):
    model = fit(example_table("promotion"), "naive_bayes", smoothing=smoothing)
    assert model.predict(np.array([[finance, 1.0, 1, 0]]))[0, 0].round(4) == female


def test_worked_normal_densities():
    model = fit(example_table("loan", features=("income",)), "naive_bayes")
    (income,) = model.structure(View())["features"]
    assert income["mean"] == pytest.approx({"no": 110, "yes": 90})
    assert income["sd"] == pytest.approx({"no": 54.5436, "yes": 5}, abs=5e-5)
    likelihoods = model.explain(np.array([120.0]))["evidence"][0]["likelihoods"]
    assert [f"{density:.4g}" for density in likelihoods.values()] == ["0.007192", "1.215e-09"]


def test_agrees_with_scikit_learn_on_weighted_nominal_rows():
    rng = np.random.default_rng(0)
    x, y, weights = rng.integers(4, size=(200, 3)), rng.integers(3, size=200), rng.random(200) + 0.1
    features = tuple(Column(name, "nominal", tuple("pqrs")) for name in "uvw")
    table = Table(Schema(features, Column("y", "nominal", tuple("abc"))), x * 1.0, y * 1.0, weights)
    theirs = CategoricalNB().fit(x, y, sample_weight=weights).predict_proba(x)
    assert_allclose(fit(table, "naive_bayes", smoothing=None).predict(table.x), theirs)


def test_a_weight_of_two_is_the_row_twice():
    table = mixed_table()
    counts = np.random.default_rng(0).integers(1, 4, len(table))
    repeated = table.take(np.repeat(np.arange(len(table)), counts))
    assert_allclose(
        fit(table.reweighted(counts * 1.0), "naive_bayes").predict(table.x),
        fit(repeated, "naive_bayes").predict(table.x),
    )


def test_a_class_with_one_value_gets_a_sixth_of_the_mean_gap():
    model = fit(numeric_table([0, 0, 0, 3, 12], [0, 0, 0, 1, 1]), "naive_bayes")
    assert model.structure(View())["features"][0]["sd"]["a"] == pytest.approx(1)


def test_a_row_impossible_in_every_class_gets_the_priors():
    table = mixed_table().take(np.arange(50))
    model, row = fit(table, "naive_bayes", smoothing=0), np.array([0, 3, 150, 0, 0, np.nan])
    assert_allclose(model.predict(row[np.newaxis])[0], table.class_weights / 50)
    assert "impossible" in model.explain(row)["text"]


def test_a_far_value_in_a_constant_column_drowns_nothing():
    model = fit(numeric_table([[0, 5], [1, 5], [2, 5], [4, 5]], [0, 0, 1, 1]), "naive_bayes")
    near, far = model.predict(np.array([[1.5, 5], [1.5, 1e12]]))
    assert_allclose(far, near)


@pytest.mark.parametrize("numeric", ["gaussian", "kernel"])
@pytest.mark.parametrize("unit", [1e-200, 1e300])
def test_the_unit_of_measure_does_not_matter(numeric, unit):
    table = numeric_table([-3, -1, 0, 1, 2, 7], [0, 0, 1, 0, 1, 1])
    scaled = replace(table, x=table.x * unit)
    model = load_model(dump_model(fit(scaled, "naive_bayes", numeric=numeric)))
    expected = fit(table, "naive_bayes", numeric=numeric)
    assert_allclose(model.predict(scaled.x), expected.predict(table.x))
    assert_allclose(model.importance(), expected.importance())


def test_kernels_sum_to_the_plain_estimate_from_far_fewer_curves():
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(-3, 1, 2000), rng.normal(3, 1, 2000)])
    model = fit(numeric_table(values, [0] * 4000), "naive_bayes", numeric="kernel")
    width = np.ptp(values) / np.sqrt(4000)
    for value in (-3.0, -1.0, 2.5):
        density = model.explain(np.array([value]))["evidence"][0]["likelihoods"]["a"]
        assert density == pytest.approx(norm.pdf(value, values, width).mean(), rel=0.01)
    assert model.size()["parameters"] < 300


def test_kernels_and_bins_see_two_humps_that_one_curve_cannot():
    rng = np.random.default_rng(0)
    humps = rng.choice([-2, 0, 2], 600, p=[0.125, 0.75, 0.125])
    values = np.concatenate([humps, rng.choice([-1, 1], 600)]) + rng.normal(0, 0.1, 1200)
    table = numeric_table(values, [0] * 600 + [1] * 600)
    accuracy = {
        numeric: np.mean(
            fit(table, "naive_bayes", numeric=numeric).predict(table.x).argmax(1) == table.y
        )
        for numeric in ("gaussian", "kernel", "discretize")
    }
    assert accuracy["gaussian"] < 0.9 and min(accuracy["kernel"], accuracy["discretize"]) > 0.99


def test_importance_finds_the_telling_feature():
    assert fit(mixed_table(), "naive_bayes").importance().argmax() == 0


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("numeric", ["kernel", "discretize"])
def test_contract(numeric, check):
    learner = parse_learner({"algorithm": "naive_bayes", "numeric": numeric, "smoothing": 0})
    check(learner, "classification")
