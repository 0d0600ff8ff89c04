import numpy as np
import pytest
from pytest import approx

from pukeko.errors import InvalidInput
from pukeko.evaluation.outside import evaluate_model
from pukeko.evaluation.summary import metrics_of, summarize
from pukeko.evaluation.training import training_facts
from pukeko.evaluation.views.curves import confusion
from pukeko.table.prepared import prepare_data
from tests.data import fit
from tests.evaluation.made import codes, dataset, judged


def test_a_test_set_is_matched_by_name_and_may_bring_a_new_class():
    table = prepare_data(
        dataset(size=["big", "small", "small"] * 4, y=["ox", "cat", "cat"] * 4)
    ).table
    test = dataset(y=["ox", "ox", "bee", None], size=["big", "small", "small", "big"])
    held = evaluate_model(fit(table, "c45"), test, facts=training_facts(table))
    assert held.classes == ("cat", "ox", "bee")
    assert confusion(held).matrix == [[0, 0, 0], [1, 1, 0], [1, 0, 0]]
    assert "unseen_class" in codes(held.notices)
    assert summarize(held).baseline.label == "cat"


def test_labels_that_only_one_column_holds():
    held = judged(dataset(actual=["b", "c", "c"], said=["a", "c", "b"]), predicted="said")
    assert held.classes == ("a", "b", "c")
    assert confusion(held).matrix == [[0, 0, 0], [1, 0, 0], [0, 1, 1]]


def test_whole_numbers_are_classes_unless_the_task_says_otherwise():
    data = dataset(actual=[0, 1, 1, 0], said=[0, 1, 0, 0])
    held = judged(data, predicted="said")
    assert (held.classes, held.positive) == (("0", "1"), "1")
    assert metrics_of(judged(data, predicted="said", task="regression"))["rmse"] == 0.5


def test_the_given_label_outranks_the_probabilities():
    data = dataset(actual=["no", "yes"], said=["no", "yes"], p=[0.1, 0.3])
    assert metrics_of(judged(data, probabilities={"yes": "p"}))["accuracy"] == 0.5
    assert metrics_of(judged(data, probabilities={"yes": "p"}, predicted="said"))["accuracy"] == 1


def test_a_weight_counts_as_so_many_rows():
    data = dataset(actual=["a", "b", "b"], p=[0.6, 0.7, 0.2], n=[3, 1, 2])
    weighted = judged(data, probabilities={"b": "p"}, weight="n")
    repeated = judged(data.take(np.array([0, 0, 0, 1, 2, 2])), probabilities={"b": "p"})
    assert metrics_of(weighted) == approx(metrics_of(repeated))


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"probabilities": {"yes": "percent"}}, "'percent' holds '80' in row 0"),
        ({"probabilities": {"yes": "p", "no": "p"}}, "add up to 1.6"),
        ({"probabilities": {"yess": "p"}}, "Did you mean 'yes'"),
        ({"probabilities": {"yes": "gappy"}}, "'gappy' is missing in row 1"),
        ({"predicted": "p"}, "none of which is among the classes"),
        ({"predicted": "actual", "task": "regression"}, "needs numeric"),
        ({"predicted": "actual", "positive": "maybe"}, "no class 'maybe'"),
    ],
)
def test_faulty_predictions_are_refused(columns, words):
    data = dataset(actual=["yes", "no"], p=[0.8, 0.1], percent=[80, 10], gappy=[0.5, None])
    with pytest.raises(InvalidInput, match=words):
        judged(data, **columns)
