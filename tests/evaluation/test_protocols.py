from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from pukeko.errors import PukekoError
from pukeko.evaluation.protocols import CrossValidation, Holdout, default_protocol
from pukeko.evaluation.running import pool, run_split
from pukeko.evaluation.summary import metrics_of, summarize
from pukeko.learners import parse_learner
from pukeko.table.prepared import prepare_data
from tests.evaluation.made import codes, dataset, estimated, noisy_line, planned

ONE_NEIGHBOUR = {"algorithm": "knn", "k": 1}
class_sizes = st.lists(st.integers(1, 40), min_size=2, max_size=5)


def of_sizes(sizes):
    y = np.repeat(list("abcde"[: len(sizes)]), sizes)
    return dataset(x=np.sin(np.arange(len(y))), y=y)


@given(class_sizes, st.integers(2, 12), st.integers(0, 99))
def test_folds_test_each_row_once_and_share_out_each_class(sizes, folds, seed):
    plan = planned(of_sizes(sizes), "cross_validation", seed, folds=min(folds, sum(sizes)))
    labels, everything = plan.prepared.table.labels, list(range(sum(sizes)))
    assert sorted(np.concatenate([split.test for split in plan])) == everything
    for split in plan:
        assert split.train.tolist() == sorted(set(everything) - set(split.test))
    counts = np.array([np.bincount(labels[split.test], minlength=len(sizes)) for split in plan])
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


@given(class_sizes, st.floats(0.3, 0.7))
def test_a_holdout_takes_its_share_of_each_class(sizes, share):
    plan = planned(of_sizes(sizes), "holdout", test=share)
    tested = plan.prepared.table.labels[plan[0].test]
    assert len(tested) == round(share * sum(sizes))
    assert np.bincount(tested, minlength=len(sizes)) == approx(share * np.array(sizes), abs=1.5)


def test_folds_of_a_number_span_its_range():
    y = np.random.default_rng(0).lognormal(size=200)
    ranks = y.argsort().argsort()
    for split in planned(dataset(x=np.sin(y), y=y), "cross_validation"):
        assert np.bincount(ranks[split.test] // 50).tolist() == [5] * 4


@pytest.mark.parametrize("method", ["cross_validation", "holdout", "bootstrap"])
def test_splits_follow_the_seed_and_not_the_features(method):
    def first(seed, **roles):
        return planned(noisy_line(z=np.sin(range(100))), method, seed, roles)[0].test.tolist()

    assert first(1) == first(1, ignore=["x"]) != first(2)


@pytest.mark.parametrize("method", ["cross_validation", "holdout"])
def test_repeats_split_afresh(method):
    plan = planned(noisy_line(), method, repeats=3)
    assert len({split.test.tobytes() for split in plan}) == len(plan)


@given(st.lists(st.integers(1, 30), min_size=4, max_size=30), st.integers(2, 4))
def test_groups_stay_whole_and_no_fold_is_empty(sizes, folds):
    patient = np.repeat(np.arange(len(sizes)), sizes)
    data = dataset(x=np.sin(patient), patient=patient, y=np.resize(["a", "b", "c"], len(patient)))
    plan = planned(data, "cross_validation", folds=folds, repeats=2, group="patient")
    assert [column.name for column in plan.prepared.table.schema.features] == ["x"]
    for split in plan:
        assert len(split.test) and not set(patient[split.test]) & set(patient[split.train])


def test_groups_unmask_a_model_that_only_knows_the_patients():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 5)
    x = rng.random(100)[patient] + rng.normal(scale=1e-5, size=500)
    data = dataset(x=x, patient=patient, y=rng.choice(["a", "b"], 100)[patient])
    assert metrics_of(estimated(data, ONE_NEIGHBOUR))["accuracy"] > 0.95
    assert metrics_of(estimated(data, ONE_NEIGHBOUR, group="patient"))["accuracy"] < 0.65


def test_an_ordered_holdout_tests_on_the_future():
    day = np.random.default_rng(0).integers(20, size=100)
    data = noisy_line(day=day)
    assert planned(data, "holdout", ordered=True)[0].test.tolist() == list(range(70, 100))
    split = planned(data, "holdout", ordered="day")[0]
    assert day[split.train].max() < day[split.test].min()


def test_leaving_one_out_agrees_with_scikit_learn():
    data = noisy_line(40)
    table = prepare_data(data).table
    expected = cross_val_predict(KNeighborsClassifier(1), table.x, table.y, cv=LeaveOneOut())
    assert estimated(data, ONE_NEIGHBOUR, "leave_one_out").label.tolist() == expected.tolist()


def test_worked_bootstrap():
    plan = planned(noisy_line(300), "bootstrap", rounds=2)
    table, results = plan.prepared.table, []
    for split, accuracy in zip(plan, (0.7, 0.8, 1), strict=True):
        result = run_split(parse_learner({"algorithm": "zero_r"}), table, split, 1)
        test = split.test[:10]
        labels = np.where(np.arange(10) < 10 * accuracy, table.labels[test], 1 - table.labels[test])
        share = split.share * len(split.test) / 10
        results.append(
            replace(result, test=test, labels=labels, outputs=np.eye(2)[labels], share=share)
        )
    assert metrics_of(pool(plan, results))["accuracy"] == approx(0.842)


def test_a_bootstrap_sample_is_as_large_as_the_table_and_leaves_a_row_out():
    plan = planned(of_sizes([1, 1]), "bootstrap", rounds=20)
    for split in list(plan)[:-1]:
        assert split.training_table(plan.prepared.table).weights.sum() == 2
        assert sorted([*split.train, *split.test]) == [0, 1] and len(split.test)


def test_given_folds_keep_their_numbers_past_rows_with_no_target():
    data = dataset(x=[1.5, 2, 3, 4, 5], y=["a", None, "b", "a", "b"], fold=[7, 7, 3, 3, 7])
    by_list = {"assignment": [7, 7, 3, 3, 7], "roles": {"target": "y"}}
    for settings in ({"column": "fold"}, by_list):
        held = estimated(data, "zero_r", "given_folds", **settings)
        assert held.row.tolist() == [2, 3, 0, 4]
        assert [fold.fold for fold in summarize(held).folds] == [3, 7]


def test_the_training_set_is_marked_as_optimistic():
    summary = summarize(estimated(noisy_line(), ONE_NEIGHBOUR, "training_set"))
    assert summary.metrics["accuracy"] == 1
    assert codes(summary.warnings) == ["optimistic_estimate"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [(6, CrossValidation(folds=6)), (50_000, CrossValidation()), (50_001, Holdout())],
)
def test_the_default_protocol_suits_the_size(rows, expected):
    assert default_protocol(prepare_data(of_sizes([3, rows - 3]))) == expected


@pytest.mark.parametrize(
    ("method", "settings", "words"),
    [
        ("cross_validation", {"folds": 101}, "Set 'folds' to 100 or fewer"),
        ("cross_validation", {"group": "shop"}, "10 groups in 'shop', and there are 2"),
        ("cross_validation", {"group": "shp"}, "Did you mean 'shop'"),
        ("holdout", {"test": 0.001}, "none of the 100 rows to test on"),
        ("holdout", {"ordered": "shop"}, "has no order"),
        ("holdout", {"ordered": "gappy"}, "missing in row 99"),
        ("given_folds", {"assignment": [0, 1]}, "one for each row"),
        ("given_folds", {"assignment": [0] * 100}, "in the same fold"),
    ],
)
def test_a_protocol_that_cannot_work_says_why(method, settings, words):
    data = noisy_line(shop=["east", "west"] * 50, gappy=[0.5] * 99 + [None])
    with pytest.raises(PukekoError, match=words):
        planned(data, method, **settings)


def test_too_many_fits_are_refused():
    with pytest.raises(PukekoError, match="would train 10,001 models"):
        planned(noisy_line(10_001), "leave_one_out")
