from contextvars import copy_context
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import Field, ValidationError
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from pukeko.errors import InvalidInput
from pukeko.features.selection import Selection
from pukeko.kernels import thread_budget
from pukeko.learners import Learner, parse_learner
from pukeko.learners.bayes.naive_bayes import NaiveBayes
from pukeko.learners.checks import CHECKS
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.models.constant import Constant
from pukeko.models.ensembles.committee import Committee
from pukeko.notices import collect_notices
from pukeko.table import Column, Schema, Table
from pukeko.table.folds import draw_counts
from pukeko.table.samples import mixed_table
from tests.data import example_table, fit

NEAREST = {"algorithm": "knn", "k": 1}
BAYES = {"algorithm": "naive_bayes"}
GINI_STUMP = {
    "algorithm": "tree",
    "criterion": "gini",
    "max_depth": 1,
    "pruning": "none",
    "min_leaf": 1e-6,
}
LEAST_ERROR_STUMP = {**GINI_STUMP, "criterion": "error"}


class Watched(Learner):
    """Keeps each table that it is given."""

    inner: Learner
    tables: list = Field(default_factory=list)

    def fit(self, table, rng):
        self.tables.append(table)
        return self.inner.fit(table, rng)


class Unweighted(Watched):
    takes_weights = False


def accuracy(model, table):
    return np.mean(model.choose(model.predict(table.x)) == table.y)


def committee_of(outputs, weights, **options):
    schema = mixed_table(classes=2).schema
    members = tuple(Constant(schema, np.array([1 - output, output])) for output in outputs)
    return Committee(schema, members, np.array(weights, dtype=float), **options)


def test_a_sample_of_ten_holds_the_worked_share_of_the_rows():
    rng = np.random.default_rng(0)
    held = np.mean([draw_counts(10, 1.0, rng) > 0 for _ in range(10_000)])
    assert held == pytest.approx(0.6513, abs=0.003)


def test_three_independent_voters_err_less_than_one():
    error = 0
    for wrong in product([0, 1], repeat=3):
        committee = committee_of(wrong, [1, 1, 1], votes="hard")
        chance = np.prod(np.where(wrong, 0.3, 0.7))
        error += chance * committee.choose(committee.predict(np.zeros((1, 6))))[0]
    assert error == pytest.approx(0.216)


@pytest.mark.parametrize(("votes", "share"), [("soft", 0.65), ("hard", 0.5)])
def test_votes_are_weighted(votes, share):
    committee = committee_of([0.4, 0.4, 0.9], [1, 1, 2], votes=votes)
    assert committee.predict(np.zeros((1, 6)))[0, 1] == pytest.approx(share)
    listed = [(vote["label"], vote["weight"]) for vote in committee.explain(np.zeros(6))["votes"]]
    assert listed == [("class 0", 1), ("class 0", 1), ("class 1", 2)]


def test_one_member_can_be_viewed():
    model = fit(mixed_table(), "bagging", rounds=3)
    assert model.text(View(member=2)) == model.members[2].text(View())
    assert model.structure(View(member=2))["form"] == model.members[2].structure(View())["form"]
    with pytest.raises(InvalidInput, match="from 0 to 2"):
        model.dot(View(member=3))


@pytest.mark.parametrize("weights", [[1], [0, 0], [1, -1], [1, np.inf]])
def test_an_archive_with_unusable_votes_is_refused(weights):
    with pytest.raises(InvalidInput, match="damaged"):
        load_model(dump_model(committee_of([0.1, 0.2], weights)))


def test_out_of_bag_is_not_fooled_by_a_member_that_remembers():
    table = mixed_table(rows=400, classes=2)
    noise = replace(table, y=np.random.default_rng(0).permutation(table.y))
    model = fit(noise, "bagging", base=NEAREST, rounds=25)
    assert accuracy(model, noise) > 0.95
    estimate = model.structure(View())["out_of_bag"]
    assert estimate == {"metric": "accuracy", "value": pytest.approx(0.5, abs=0.08), "rows": 400}
    assert fit(noise, "bagging", base=NEAREST, out_of_bag=False).out_of_bag is None


def test_out_of_bag_error_of_the_mean_is_the_deviation():
    table = mixed_table("regression")
    model = fit(table, "bagging", base={"algorithm": "zero_r"}, rounds=40)
    assert model.out_of_bag.value == pytest.approx(table.y.std(), rel=0.02)


@pytest.mark.parametrize("algorithm", ["bagging", "random_subspace"])
def test_threads_change_neither_the_model_nor_its_warnings(algorithm):
    def outcome(threads):
        thread_budget.set(threads)
        with collect_notices() as notices:
            model = fit(mixed_table(), algorithm, base={"algorithm": "knn", "k": 500})
        return dump_model(model), notices

    alone, together = (copy_context().run(outcome, threads) for threads in (1, 3))
    assert alone == together and alone[1]


def test_worked_boosting_rounds():
    table, base = (
        example_table("stumps"),
        Watched(algorithm="", inner=parse_learner(LEAST_ERROR_STUMP)),
    )
    model = fit(table, "adaboost", base=base, rounds=3)
    members = model.structure(View())["members"]
    assert [round(member["error"], 4) for member in members] == [0.3, 0.2143, 0.1818]
    assert [round(member["weight"], 4) for member in members] == [0.8473, 1.2993, 1.5041]
    assert sorted((base.tables[1].weights / 10).round(4)) == [0.0714] * 7 + [0.1667] * 3
    assert accuracy(model, table) == 1


def test_samme_agrees_with_scikit_learn_and_takes_over_where_m1_stops():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 5
    x = rng.normal(size=(300, 5)) + 2.5 * np.eye(5)[y]
    schema = Schema(tuple(map(Column, "uvwxz")), Column("y", "nominal", tuple("abcde")))
    table = Table(schema, x, y * 1.0, np.ones(300))
    theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=8).fit(x, y)
    for variant in ("samme", "auto"):
        ours = fit(table, "adaboost", base=GINI_STUMP, rounds=8, variant=variant)
        assert_allclose(ours.weights, theirs.estimator_weights_)
        assert_array_equal(ours.predict(x).argmax(axis=1), theirs.predict(x))
    with collect_notices() as notices:
        assert len(fit(table, "adaboost", base=GINI_STUMP, variant="m1").members) == 1
    assert "too often wrong" in notices[0].message


def test_a_perfect_first_member_stands_alone():
    table = example_table("stumps")
    with collect_notices() as notices:
        model = fit(table, "adaboost", base=NEAREST)
    assert len(model.members) == 1 and accuracy(model, table) == 1
    assert "no training error" in notices[0].message


@pytest.mark.parametrize("algorithm", ["adaboost", "bagging", "random_subspace"])
def test_a_base_that_takes_no_weights_gets_rows_drawn_by_weight(algorithm):
    table, base = mixed_table(classes=2), Unweighted(algorithm="", inner=NaiveBayes())
    fit(table.reweighted(np.where(table.y, 9.0, 1)), algorithm, base=base)
    assert len(base.tables) > 1 and all((seen.weights == 1).all() for seen in base.tables)
    assert base.tables[0].y.mean() > 0.8


def test_each_subspace_member_sees_its_own_features():
    model = fit(mixed_table(), "random_subspace", subspace=0.34, base=BAYES)
    seen = {member.inner.schema.features for member in model.members}
    assert len(seen) > 3 and {len(features) for features in seen} == {2}


def test_a_subspace_shares_the_right_lines_of_the_sort():
    narrowed = Selection(np.array([1, 2, 5], dtype=np.int32)).apply(mixed_table())
    afresh = Table(narrowed.schema, narrowed.x, narrowed.y, narrowed.weights)
    assert_array_equal(narrowed.order, afresh.order)


def test_voting_averages_its_members():
    table = mixed_table()
    model = fit(table, "voting", members=[BAYES, NEAREST], weights=[3, 1])
    bayes, nearest = fit(table, **BAYES).predict(table.x), fit(table, **NEAREST).predict(table.x)
    assert_allclose(model.predict(table.x), 0.75 * bayes + 0.25 * nearest)


@pytest.mark.parametrize("weights", [[1], [0, 0]])
def test_voting_refuses_weights_that_do_not_fit(weights):
    with pytest.raises(ValidationError, match="'weights'"):
        parse_learner({"algorithm": "voting", "members": [BAYES, BAYES], "weights": weights})


def test_stacking_does_not_trust_a_member_that_only_remembers():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 20))
    schema = Schema(tuple(Column(f"x{i}") for i in range(20)), Column("y", "nominal", ("a", "b")))
    table = Table(schema, x, (x[:, 0] + rng.normal(size=600) > 0) * 1.0, np.ones(600))
    members = fit(table, "stacking", members=[NEAREST, BAYES]).structure(View())["members"]
    assert members[1]["weight"] > 3 * members[0]["weight"]


@pytest.mark.parametrize(
    "algorithm", ["bagging", "adaboost", "random_subspace", "voting", "stacking"]
)
def test_fits_counts_the_models_that_are_trained(algorithm):
    watched = Watched(algorithm="", inner=NaiveBayes())
    parameters = {
        "voting": {"members": [watched] * 3},
        "stacking": {"members": [watched] * 2, "combiner": watched, "folds": 4},
    }.get(algorithm, {"base": watched, "rounds": 3})
    learner = parse_learner({"algorithm": algorithm, **parameters})
    learner.fit(mixed_table(classes=2), np.random.default_rng(0))
    assert learner.fits() == len(watched.tables)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    ("parameters", "task"),
    [
        ({"algorithm": "bagging", "base": NEAREST, "rounds": 2}, "regression"),
        ({"algorithm": "random_subspace", "base": NEAREST, "rounds": 2}, "regression"),
        ({"algorithm": "stacking", "members": [NEAREST] * 2, "folds": 2}, "regression"),
        ({"algorithm": "adaboost", "base": BAYES, "resample": True}, "classification"),
    ],
)
def test_contract(parameters, task, check):
    check(parse_learner(parameters), task)
