"""An explanation speaks of the class answered, and shows training rows only where it may."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from pukeko.explain import Explanation
from pukeko.models import View
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.plugins import Model
from pukeko.serving.predictor import PredictOptions, Predictor
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.models.every_form import able_to, fitted

CLASSES = ("class 0", "class 1", "class 2")


def explained(model, x, shows_rows=True, **options):
    options = PredictOptions(explain=True, **options)
    return Predictor(model).predict(x, options, shows_rows).explanations


def figures(explanation):
    """Its signed numbers for the features, by name."""
    lists = (explanation.get(name, ()) for name in ("contributions", "effects", "evidence"))
    return {
        item["feature"]: item.get("contribution", item.get("effect", item.get("log_odds")))
        for items in lists
        for item in items
    }


def places(data, path=""):
    """Each plain value in some JSON, with the names that lead to it."""
    if isinstance(data, dict | list):
        for name, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from places(value, f"{path}/{name}")
    else:
        yield path, data


def marked_table(task):
    """No two rows share a value of `noise`, or a numeric target."""
    return mixed_table(task, rows=60)


@pytest.mark.parametrize("name", able_to("classification"))
def test_the_sentence_is_about_the_class_that_a_threshold_chooses(name):
    model = fitted(name, marked_table, "classification")
    for label in CLASSES:
        for why in explained(model, mixed_table().x[:8], threshold={label: 0}):
            assert why["label"] == why.get("combiner", why)["label"] == label
            assert why.get("against") != label
            assert label in why["text"].partition(" The threshold")[0]


@pytest.mark.parametrize(
    "algorithm",
    ["random_forest", "gradient_boosting", "logistic", "svm", "mlp", "naive_bayes", "bayes_net"],
)
def test_what_counts_for_one_of_two_classes_counts_against_the_other(algorithm):
    table = mixed_table(classes=2)
    model, row = fit(table, algorithm), table.x[0]
    always = [
        LeastCost(table.schema, model, np.array([costs] * 2)) for costs in ([0, 1.0], [1.0, 0])
    ]
    first, second = (figures(wrapper.explain(row)) for wrapper in always)
    assert any(first.values())
    assert first == pytest.approx({feature: -figure for feature, figure in second.items()})


def test_a_leafs_rows_are_counted_for_the_class_answered():
    table = mixed_table(classes=2)
    model = fit(table, "stump")
    for label in table.schema.classes:
        (why,) = explained(model, table.x[:1], threshold={label: 0})
        assert f"{round(why['leaf']['counts'][label], 2):g} were {label}." in why["text"]


@pytest.mark.parametrize("algorithm", ["gradient_boosting", "logistic", "svm", "ecoc"])
def test_a_class_that_had_no_rows_can_be_answered(algorithm):
    table = mixed_table(classes=4)
    model = fit(table.take(np.flatnonzero(table.y != 1)), algorithm)
    (why,) = explained(model, table.x[:1], threshold={"class 1": 0})
    assert why["text"].startswith("No training row was class 1")


@pytest.mark.parametrize(
    ("task", "name"), [(t, name) for t in ("classification", "regression") for name in able_to(t)]
)
def test_no_training_row_shows_without_leave(task, name):
    table, model = marked_table(task), fitted(name, marked_table, task)
    secrets = {*table.x[:, 2], *(table.y if task == "regression" else ())}
    x = mixed_table(task).x[:20]
    x[:, 2] += 0.001
    x[::4, 0] = np.nan
    blank = model.predict(np.full((1, 6), np.nan))[0, 0]
    for why, answer in zip(explained(model, x, shows_rows=False), model.predict(x), strict=True):
        # These are no secrets where they are what the key can get by predicting.
        for name, predicted in (("score", answer[0]), ("baseline", blank)):
            if why[name] == pytest.approx(predicted):
                del why[name]
        assert "nearest is at" not in why["text"]
        for path, value in places(why):
            # A cut may be a value from the data, and predictions alone give it away.
            assert value not in secrets or "/path/" in path, path
            assert not path.endswith(("/row", "/distance", "/voters", "/pull")), path
            assert "/likelihoods/" not in path
            assert not path.endswith("/rows") or value >= 5, path


@dataclass(frozen=True, eq=False)
class Homemade(Model):
    """A form as a plug-in writes it."""

    def predict(self, x):
        return np.tile([0.7, 0.2, 0.1], (len(x), 1))

    def explain(self, row):
        return {"text": "Row 12 was class 0.", "row": 12}

    def size(self):
        return {}

    structure = text = importance = None


def test_a_plugins_own_explanation_is_given_where_it_is_right_and_safe():
    table = mixed_table()
    model, x = Homemade(table.schema), table.x[:1]
    own = {"text": "Row 12 was class 0.", "row": 12, "label": "class 0"}
    (why,) = explained(model, x)
    assert why.items() >= (own | {"baseline": 0.7, "contributions": []}).items()
    (why,) = explained(model, x, threshold={"class 1": 0.1})
    assert why["text"].startswith("class 1 has a probability of 0.200.")
    assert (why["label"], why["own_answer"]) == ("class 1", own)
    assert "12" not in json.dumps(explained(model, x, shows_rows=False))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_explanation_has_only_the_declared_fields(task):
    declared = TypeAdapter(Explanation)
    for name in able_to(task):
        model = fitted(name, marked_table, task)
        for found in explained(model, np.vstack([marked_table(task).x[:3], [[np.nan] * 6]])):
            declared.validate_python(found, extra="forbid")


@pytest.mark.parametrize(
    ("prices", "words"),
    [
        ("281842 281843 281843", "281842.67"),
        ("24 25 25", "24.6667"),
        ("0 0 0.001", "0.000333333"),
    ],
)
def test_an_answer_is_rounded_for_reading(prices, words):
    target = np.array(prices.split(), dtype=float)
    table = replace(mixed_table("regression", rows=3), y=target)
    assert fit(table, "zero_r").text(View()).split()[-1] == words
