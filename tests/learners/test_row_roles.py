"""No learner is fooled, inside its fit, by repeated customers or by a drifting target."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from pukeko.learners import algorithms, parse_learner
from pukeko.table import Column, Schema, Table
from tests.compatibility.freeze import SMALL

SCHEMA = Schema(tuple(map(Column, "abc")), Column("y", "nominal", ("no", "yes")))


def visits(seed, customers=150, copies=8):
    """Near copies of each customer, whose class depends on `a` alone."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(customers, 3))
    y = 1.0 * (1.5 * x[:, 0] + rng.normal(scale=1.7, size=customers) > 0)
    groups = np.repeat(np.arange(customers, dtype=np.int32), copies)
    x = x[groups] + rng.normal(scale=0.01, size=(len(groups), 3))
    return Table(SCHEMA, x, y[groups], np.ones(len(groups)), groups=groups)


def fit(learner, table):
    return parse_learner(learner).fit(table, np.random.default_rng(1))


@pytest.mark.parametrize(
    "learner",
    [
        {"algorithm": "tuned", "base": {"algorithm": "knn"}, "space": {"k": [1, 200]}},
        {"algorithm": "calibrated", "base": {"algorithm": "random_forest", "trees": 20}},
        {
            "algorithm": "stacking",
            "members": [{"algorithm": "logistic"}, {"algorithm": "knn", "k": 1}],
        },
        {"algorithm": "svm", "gamma": 30},
        {"algorithm": "kernel_density"},
        {"algorithm": "discretized", "method": "equal_width", "base": {"algorithm": "calibrated"}},
    ],
    ids=lambda learner: learner["algorithm"],
)
def test_probabilities_hold_for_new_customers(learner):
    table, new = visits(1), visits(2, customers=1000, copies=1)
    grouped, mixed = (
        log_loss(new.y, fit(learner, own).predict(new.x).clip(1e-6, 1)[:, 1])
        for own in (table, replace(table, groups=None))
    )
    assert grouped < 0.72 and grouped < mixed - 0.03


@pytest.mark.parametrize(
    "learner",
    [
        {"algorithm": "cart"},
        {"algorithm": "c45", "pruning": "reduced_error"},
        {"algorithm": "ripper"},
    ],
    ids=lambda learner: learner["algorithm"],
)
def test_pruning_takes_away_what_only_fits_known_customers(learner):
    grouped, mixed = (
        sum(
            next(iter(fit(learner, replace(visits(seed), **roles)).size().values()))
            for seed in range(3)
        )
        for roles in ({}, {"groups": None})
    )
    assert grouped < mixed * 0.6


@pytest.mark.parametrize(
    "learner",
    [
        {"algorithm": "gradient_boosting", "early_stopping": True},
        {"algorithm": "mlp", "hidden": [30], "solver": "adam", "validation": 0.3, "epochs": 300},
    ],
    ids=lambda learner: learner["algorithm"],
)
def test_early_stopping_stops_before_customers_are_learnt_by_heart(learner):
    table = visits(1)
    grouped, mixed = (
        log_loss(table.y, fit(learner, own).predict(table.x)[:, 1])
        for own in (table, replace(table, groups=None))
    )
    assert grouped > mixed + 0.02


@pytest.mark.parametrize("algorithm", ["random_forest", "bagging"])
def test_the_out_of_bag_score_is_that_of_new_customers(algorithm):
    learner = {"algorithm": algorithm, "trees" if algorithm == "random_forest" else "rounds": 25}
    table, new = visits(1), visits(2, customers=1000, copies=1)
    model = fit(learner, table)
    actual = np.mean(model.predict(new.x).argmax(axis=1) == new.y)
    assert model.out_of_bag.value == pytest.approx(actual, abs=0.1)
    assert fit(learner, replace(table, times=1.0 * table.groups)).out_of_bag is None


def test_tuning_in_time_prefers_what_lasts():
    """Neighbours in time share their noise, which a deep tree can look up by `b`, the clock."""
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=1200), np.arange(1200.0), rng.normal(size=1200)])
    y = 1.0 * (x[:, 0] + np.repeat(rng.normal(scale=1.5, size=40), 30) > 0)
    table = Table(SCHEMA, x, y, np.ones(1200), times=x[:, 1])
    base = {"algorithm": "tree", "criterion": "gain", "pruning": "none"}
    learner = {"algorithm": "tuned", "base": base, "space": {"max_depth": [1, 20]}}
    assert fit(learner, table).size()["leaves"] == 2
    assert fit(learner, replace(table, times=None)).size()["leaves"] > 2


@pytest.mark.parametrize("algorithm", [name for name in algorithms() if name != "auto"])
def test_every_learner_copes_with_few_groups_and_moments(algorithm):
    table = visits(1, customers=5, copies=6)
    for groups, times in [(table.groups // 3, None), (table.groups * 0, table.x[:, 0] > 0)]:
        own = replace(table, groups=groups, times=None if times is None else 1.0 * times)
        outputs = fit({"algorithm": algorithm, **SMALL.get(algorithm, {})}, own).predict(table.x)
        assert outputs.sum(axis=1) == pytest.approx(1)
