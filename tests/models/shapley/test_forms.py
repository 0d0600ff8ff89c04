"""Contributions add up, and are the Shapley values of the game that the manual gives."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from bench.reasons import numeric_table
from pukeko.explain.shapley import evidence
from pukeko.features.derived.step import Derived, Deriver
from pukeko.models.ensembles.committee import Ensemble
from pukeko.models.trees.ensemble import TreeEnsemble
from pukeko.models.trees.nodes import parents
from pukeko.models.trees.tree import Tree
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.wrapped import Wrapped
from pukeko.resources.bundle import read_bundle
from pukeko.serving.predictor import PredictOptions, Predictor
from pukeko.table import Column, Schema, Table
from pukeko.table.samples import business_table, mixed_table
from pukeko.table.texts import Texts, with_only_its_texts, with_texts
from tests.compatibility.freeze import RELEASES
from tests.data import fit
from tests.models.shapley.brute_force import explained, shapley

BOOSTER = {"algorithm": "gradient_boosting", "rounds": 5}
FOREST = {"algorithm": "random_forest", "trees": 3}
LOGISTIC = {"algorithm": "logistic"}
EXPLAIN = PredictOptions(explain=True)


def on_its_scale(why, outputs, label, classes):
    if why["scale"] != "log_odds":
        return outputs[label]
    return np.log(outputs[label] / outputs[classes.index(why["against"])])


def assert_add_up(model, x):
    predicted = Predictor(model).predict(x, EXPLAIN)
    for outputs, label, why in zip(*predicted[:2], predicted.explanations, strict=True):
        answer = on_its_scale(why, outputs, label, model.schema.classes)
        total = why["baseline"] + sum(own["contribution"] for own in why["contributions"])
        assert (total, why["score"]) == pytest.approx((answer, answer))


def sharing_by_weight(model):
    """The same model, but its trees share a missing value as they did the training rows."""
    if isinstance(model, Ensemble):
        return replace(model, members=tuple(map(sharing_by_weight, model.members)))
    if isinstance(model, Wrapped):
        return replace(model, inner=sharing_by_weight(model.inner))
    if not isinstance(model, Tree | TreeEnsemble):
        return model
    weight = model.nodes.weight
    return replace(model, nodes=model.nodes._replace(share=weight / weight[parents(model.nodes)]))


@pytest.mark.parametrize(
    ("task", "learner", "scale"),
    [
        ("classification", LOGISTIC, "log_odds"),
        ("classification", {"algorithm": "svm", "kernel": "linear"}, "log_odds"),
        ("classification", {"algorithm": "svm"}, "log_odds"),
        ("classification", {"algorithm": "naive_bayes"}, "log_odds"),
        ("classification", {"algorithm": "bayes_net"}, "probability"),
        ("classification", {"algorithm": "knn", "k": 5}, "probability"),
        ("classification", {"algorithm": "calibrated", "base": BOOSTER}, "probability"),
        ("classification", {"algorithm": "voting", "members": [BOOSTER, FOREST]}, "probability"),
        ("classification", {"algorithm": "stacking", "members": [FOREST, LOGISTIC]}, "probability"),
        ("classification", {"algorithm": "one_vs_rest", "base": FOREST}, "probability"),
        ("classification", {"algorithm": "random_subspace"}, "probability"),
        ("regression", {"algorithm": "linear_regression"}, "value"),
        ("regression", {"algorithm": "linear_regression", "degree": 3}, "value"),
        ("regression", {"algorithm": "mlp", "epochs": 20}, "value"),
    ],
    ids=str,
)
def test_values_are_those_of_brute_force(task, learner, scale):
    """No training cell is missing here, so a missing one is at the mean or is left out."""
    table = numeric_table(150, 5, task)
    model = fit(table, **learner)
    twin = sharing_by_weight(model)
    for row in table.x[:2]:
        why, found = explained(model, row)

        def answer(known, row=row, why=why):
            (outputs,) = twin.predict(np.where(np.isin(range(5), [*known]), row, np.nan)[None])
            return on_its_scale(why, outputs, 0, table.schema.classes)

        baseline, values = shapley(answer, range(5))
        assert (why["scale"], why["method"], why["sampling_error"]) == (scale, "exact", 0)
        np.testing.assert_allclose([why["baseline"], *found], [baseline, *values], atol=1e-9)


def test_a_rule_that_does_not_fire_is_put_down_to_the_condition_that_fails():
    x = np.array([[a, b, c] for a in (0.0, 1) for b in (0.0, 1) for c in (0.0, 1)] * 20)
    columns = tuple(Column(name, "nominal", ("no", "yes")) for name in "abcy")
    table = Table(Schema(columns[:3], columns[3]), x, x[:, 0] * x[:, 1], np.ones(len(x)))
    model = fit(table, "ripper")
    fires, default = model.predict(np.array([[1.0, 1, 0], [0, 0, 0]]))[:, 0]
    why, found = explained(model, np.array([0.0, 1, 1]))
    # The rule fires for 1/4 of all rows, for none with a = no, and for 1/2 with b = yes.
    assert why["baseline"] == pytest.approx(fires / 4 + default * 3 / 4)
    assert found == pytest.approx((default - fires) * np.array([3 / 8, -1 / 8, 0]))


@pytest.mark.parametrize("algorithm", ["logistic", "knn", "gradient_boosting"])
def test_a_blank_that_speaks_for_a_class_gets_the_credit(algorithm):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200).astype(np.float64)
    x = np.column_stack([np.where(y, np.nan, 0), rng.integers(2, size=200)])
    columns = tuple(Column(name, "nominal", ("no", "yes")) for name in ("reply", "noise", "y"))
    model = fit(Table(Schema(columns[:2], columns[2]), x, y, np.ones(200)), algorithm)
    why, (blank, noise) = explained(model, np.array([np.nan, 1]), label=1)
    assert blank > 5 * abs(noise) and "reply being missing" in why["text"]


def test_infinite_odds_are_explained_as_a_probability():
    x = np.array([[0.0, 0], [0, 1], [1, 1], [1, 0], [1, 0]])
    columns = tuple(Column(name, "nominal", ("no", "yes")) for name in "aby")
    table = Table(Schema(columns[:2], columns[2]), x, np.array([0.0, 0, 0, 1, 1]), np.ones(5))
    model = fit(table, "naive_bayes", smoothing=0)
    whys = Predictor(model).predict(x[[0, 3]], EXPLAIN).explanations
    assert [why["scale"] for why in whys] == ["probability", "log_odds"]
    assert_add_up(model, x)


def test_a_network_too_dense_to_sum_over_is_still_explained(monkeypatch):
    table = mixed_table()
    model = fit(table, "bayes_net")
    summed = explained(model, table.x[0])[0]["baseline"]
    monkeypatch.setattr(evidence, "MAX_CELLS_SUMMED", 0)
    assert explained(model, table.x[0])[0]["baseline"] != pytest.approx(summed)
    assert_add_up(model, table.x[:5])


@dataclass(frozen=True, eq=False)
class Mixture(Deriver):
    def columns(self, sources):
        return [Column("mixture")]

    def compute(self, x):
        return np.nan_to_num(x[:, :2]) @ [[9.0], [1.0]]


def test_an_unknown_mixture_of_columns_is_not_split_evenly():
    table = numeric_table(100, 5, "regression")
    step = Derived(np.zeros(0, np.int32), (Mixture((0, 1)),))
    line = fit(step.apply(replace(table, y=9 * table.x[:, 0] + table.x[:, 1])), "linear_regression")
    _, found = explained(Pipeline(table.schema, line, step), np.ones(5))
    assert found == pytest.approx([9, 1, 0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("path", sorted(RELEASES.glob("*/exports/*.pukeko")), ids=lambda p: p.stem)
def test_models_of_earlier_releases_have_contributions(path):
    model = read_bundle(path.read_bytes())[1]
    width = len(model.schema.features)
    x = np.array([[0.0] * width, [1.0, np.nan] * (width // 2) + [1] * (width % 2)])
    features = enumerate(model.schema.features)
    texts = {at: Texts(["toys, a refund", "fine"]) for at, own in features if own.type == "text"}
    assert_add_up(model, with_texts(x, texts))


@pytest.mark.parametrize("table", [numeric_table(200, 15), business_table()], ids=["wide", "text"])
def test_a_row_has_the_same_reasons_alone_and_among_others(table):
    model = fit(table, "voting", members=[BOOSTER, {"algorithm": "knn"}])
    together = Predictor(model).predict(table.x[:4], EXPLAIN).explanations
    alone = Predictor(model).predict(with_only_its_texts(table.x[3:4]), EXPLAIN).explanations
    assert alone == together[3:] and alone[0]["contributions"]
    assert_add_up(model, table.x[:4])
