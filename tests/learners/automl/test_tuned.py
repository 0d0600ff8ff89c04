from functools import partial

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics import (
    accuracy_score,
    balanced_accuracy_score,
    f1_score,
    log_loss,
    roc_auc_score,
)

from pukeko.evaluation.protocols import CrossValidation
from pukeko.evaluation.running import evaluate
from pukeko.evaluation.summary import metrics_of
from pukeko.learners import algorithms, parse_learner
from pukeko.learners.automl.ranking import rank_key
from pukeko.learners.automl.tuned import default_space
from pukeko.learners.parameters import with_parameters
from pukeko.models import View
from pukeko.table.prepared import prepare_data
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.evaluation.made import dataset, generated, noisy_line

KNN = {"algorithm": "knn"}
TABLE = prepare_data(noisy_line(300)).table


def board(table=TABLE, **settings):
    return fit(table, "tuned", **settings).structure(View())["leaderboard"]


def test_the_best_setting_is_fitted_on_all_rows():
    model = fit(TABLE, "tuned", base=KNN, space={"k": [1, 25, 240]})
    best, *others = model.structure(View())["leaderboard"]
    assert (best["name"], best["weight"]) == ("knn(k=25)", 1)
    assert all(trial["score"] < best["score"] for trial in others)
    assert np.array_equal(model.predict(TABLE.x), fit(TABLE, "knn", k=25).predict(TABLE.x))


def test_regression_takes_the_least_error():
    x = np.linspace(-2, 2, 60)
    table = prepare_data(dataset(x=x, y=x**2 + np.sin(50 * x) / 10)).table
    best, _ = board(table, base={"algorithm": "linear_regression"}, space={"degree": [1, 2]})
    assert best["learner"]["degree"] == 2 and best["score"] < 0.1


def test_a_random_search_draws_distinct_settings_in_range():
    space = {"k": {"low": 1, "high": 100, "log": True, "integer": True}}
    drawn = [t["learner"]["k"] for t in board(base=KNN, space=space, search="random", trials=8)]
    assert len(set(drawn)) == 8 and all(1 <= k <= 100 for k in drawn)


def test_a_path_reaches_an_inner_learner():
    trials = board(base={"algorithm": "bagging", "rounds": 2}, space={"base.min_leaf": [3, 9]})
    assert {trial["learner"]["base"]["min_leaf"] for trial in trials} == {3, 9}


def test_the_built_in_space_leaves_chosen_parameters_alone():
    trials = board(base={"algorithm": "c45", "min_leaf": 7})
    assert len(trials) > 1 and {trial["learner"]["min_leaf"] for trial in trials} == {7}


@pytest.mark.parametrize("name", algorithms())
def test_every_built_in_value_is_one_that_the_learner_takes(name):
    learner = algorithms()[name]()
    for parameter, values in default_space(learner).items():
        made = {with_parameters(learner, {parameter: value}) for value in values}
        assert len(made) == len(values) > 1


def test_a_setting_that_does_not_suit_the_table_is_noted():
    space = {"base": [{"algorithm": "c45"}, {"algorithm": "cart"}]}
    base = {"algorithm": "bagging", "rounds": 2, "base": {"algorithm": "cart"}}
    best, refused = board(mixed_table("regression"), base=base, space=space)
    assert best["score"] > 0 and "cannot do regression" in refused["note"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"space": {"min_laef": [1]}}, "Did you mean 'min_leaf'"),
        ({"space": {"confidence": [0.1, 7]}}, "cannot take confidence"),
        ({"space": {"min_leaf": {"low": 5, "high": 1}}}, "'low' must be below"),
        ({"space": dict.fromkeys("abcd", [0] * 9), "search": "grid"}, "6,561 settings"),
    ],
)
def test_a_faulty_space_is_refused(settings, words):
    with pytest.raises(ValidationError, match=words):
        parse_learner({"algorithm": "tuned", **settings})


@pytest.mark.parametrize(
    ("metric", "scoring", "sign"),
    [
        ("accuracy", accuracy_score, -1),
        ("balanced_accuracy", balanced_accuracy_score, -1),
        ("macro_f1", partial(f1_score, average="macro"), -1),
        ("auc", partial(roc_auc_score, average="weighted", multi_class="ovr"), -1),
        ("log_loss", log_loss, 1),
    ],
)
def test_a_search_ranks_by_scikit_learns_measures(metric, scoring, sign):
    held = generated(0, classes=3, weighted=True)
    given = held.outputs if metric in ("auc", "log_loss") else held.label
    expected = scoring(held.codes, given, sample_weight=held.weight)
    assert rank_key(held, metric)[0] == pytest.approx(sign * expected)


@pytest.mark.parametrize(
    "learner",
    [
        {"algorithm": "tuned", "base": KNN, "trials": 8},
        {"algorithm": "discretized", "method": "chi_merge", "base": {"algorithm": "naive_bayes"}},
        {"algorithm": "auto", "seconds": 3600},
    ],
    ids=lambda learner: learner["algorithm"],
)
def test_shuffled_labels_score_at_chance(learner):
    """Wide noise, in which a search or a cut that saw the test rows would find a pattern."""
    rng = np.random.default_rng(0)
    noise = {f"x{n}": rng.normal(size=140) for n in range(25)}
    table = prepare_data(dataset(**noise, y=rng.permutation(140) % 2)).table
    held = evaluate(parse_learner(learner), table, CrossValidation(folds=3))
    assert 0.33 < metrics_of(held)["accuracy"] < 0.61
