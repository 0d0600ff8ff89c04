"""The promises that every learner keeps, as checks that a plug-in's tests can run too.

@pytest.mark.parametrize("check", CHECKS)
def test_contract(check):
    check(MyLearner(), "classification")
"""

import json
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from pukeko.arrays import Floats
from pukeko.explain import Explanation, explanation
from pukeko.learners.fitting import check_learner, fit_model
from pukeko.learners.learner import Learner
from pukeko.learners.registry import parse_learner
from pukeko.models import Model, View
from pukeko.models.archive import dump_model, load_model
from pukeko.table import Schema, Table, Task
from pukeko.table.samples import business_table, mixed_table

Check = Callable[[Learner, Task], None]
CHECKS: list[Check] = []


def _promise(check: Check) -> Check:
    CHECKS.append(check)
    return check


def _fit(learner: Learner, table: Table) -> Model:
    check_learner(learner, table)
    model = fit_model(learner, table, np.random.default_rng(1))
    assert model.schema == table.schema, "the model must keep the table's schema"
    return model


def _assert_answers(model: Model, x: Floats) -> None:
    output = model.predict(x)
    assert output.shape == (len(x), model.schema.outputs)
    assert np.isfinite(output).all(), "every output must be a number"
    if model.schema.classes:
        assert (output >= 0).all(), "no probability is negative"
        assert_allclose(output.sum(axis=1), 1, err_msg="probabilities must sum to 1")


def _assert_copes(learner: Learner, table: Table) -> None:
    model = load_model(dump_model(_fit(learner, table)), trusted=True)
    _assert_answers(model, table.x)
    _assert_describes(model, table.x[0])


def _assert_describes(model: Model, row: Floats) -> None:
    why, structure = _explanation_that_adds_up(model, row), model.structure(View())
    json.dumps([why, structure, model.size()], allow_nan=False)
    assert why["text"] and structure["form"] and model.text(View()) and model.size()
    assert model.dot(View()).startswith("digraph")
    importance = model.importance()
    assert importance.shape == (len(model.schema.features),)
    assert np.isfinite(importance).all() and (importance >= 0).all()


def _explanation_that_adds_up(model: Model, row: Floats) -> Explanation:
    classes, outputs = model.schema.classes, model.predict(row[np.newaxis])
    label = int(model.choose(outputs)[0]) if classes else 0
    why = explanation(model, row, label, shows_rows=True)
    terms = [why["baseline"], *(own["contribution"] for own in why["contributions"])]
    total, answer, slack = sum(terms), outputs[0, label], 1e-9 * max(1, *map(abs, terms))
    if why["scale"] == "log_odds":
        # As the class's share of the two, since their ratio may overflow.
        total, answer = expit(total), answer / (answer + outputs[0, classes.index(why["against"])])
    assert abs(total - answer) <= slack, "contributions must add up to the answer"
    return why


@_promise
def parameters_survive_json(learner: Learner, task: Task) -> None:
    assert parse_learner(json.loads(learner.model_dump_json())) == learner


@_promise
def takes_any_mix_of_types(learner: Learner, task: Task) -> None:
    table = mixed_table(task, classes=2)
    schema = table.schema
    for chosen in (schema.numeric, schema.nominal, [0], range(len(schema.features))):
        narrowed = Schema(tuple(schema.features[feature] for feature in chosen), schema.target)
        x = np.ascontiguousarray(table.x[:, list(chosen)])
        _assert_copes(learner, replace(table, schema=narrowed, x=x))


@_promise
def takes_dates_categories_and_text(learner: Learner, task: Task) -> None:
    table = business_table(task, rows=120)
    for rows in (np.arange(120), np.arange(2)):
        _assert_copes(learner, table.take(rows))


@_promise
def takes_constant_and_empty_columns(learner: Learner, task: Task) -> None:
    table = mixed_table(task)
    for useless in ([np.nan, np.nan, 1, 7], [7, 1, np.nan, np.nan, np.nan, np.nan]):
        x = table.x.copy()
        x[:, -len(useless) :] = useless
        _assert_copes(learner, replace(table, x=x))


@_promise
def takes_tiny_folds(learner: Learner, task: Task) -> None:
    table = mixed_table(task)
    for rows in (np.arange(1), np.arange(4), np.flatnonzero(table.y == table.y[0])):
        _assert_copes(learner, table.take(rows))


@_promise
def takes_rare_and_absent_classes(learner: Learner, task: Task) -> None:
    table = mixed_table(task, classes=4)
    kept = table.y >= 2
    kept[np.argmax(table.y == 1)] = True
    _assert_copes(learner, table.take(np.flatnonzero(kept)))


@_promise
def answers_rows_unlike_any_seen(learner: Learner, task: Task) -> None:
    model = _fit(learner, mixed_table(task))
    strange = np.array([[np.nan] * 6, [0, 3, 150, 0, 0, 0], [1e30, 0, -1e30, 2, 1, 4e9]])
    _assert_answers(model, strange)
    _assert_answers(model, strange[:0])
    for row in strange:
        _assert_describes(model, row)


@_promise
def heeds_row_weights(learner: Learner, task: Task) -> None:
    table = mixed_table(task, classes=2)
    # Each row has a copy with the opposite target, so only the weights can settle the matter.
    x, y = np.vstack([table.x, table.x]), np.concatenate([table.y, 1 - table.y])
    high = y > np.median(y)
    means = [
        _fit(learner, Table(table.schema, x, y, np.where(favoured, 1.9, 0.1)))
        .predict(table.x)[:, -1]
        .mean()
        for favoured in (high, ~high)
    ]
    assert means[0] > means[1], "heavier rows must pull the answers their way"


@_promise
def same_seed_gives_same_model(learner: Learner, task: Task) -> None:
    table = mixed_table(task)
    first, second = _fit(learner, table), _fit(learner, mixed_table(task))
    assert_array_equal(first.predict(table.x), second.predict(table.x))


@_promise
def leaves_the_table_alone(learner: Learner, task: Task) -> None:
    table, untouched = mixed_table(task), mixed_table(task)
    _fit(learner, table).predict(table.x)
    for name in ("x", "y", "weights", "columns", "order"):
        assert_array_equal(getattr(table, name), getattr(untouched, name))


@_promise
def saving_changes_no_prediction(learner: Learner, task: Task) -> None:
    table = mixed_table(task)
    model = _fit(learner, table)
    loaded = load_model(dump_model(model), trusted=True)
    assert_array_equal(loaded.predict(table.x), model.predict(table.x))
    assert loaded.text(View()) == model.text(View())


@_promise
def scores_a_row_alike_alone_and_in_a_batch(learner: Learner, task: Task) -> None:
    table = mixed_table(task)
    model = _fit(learner, table)
    alone = np.vstack([model.predict(table.x[row : row + 1]) for row in range(20)])
    assert_allclose(alone, model.predict(table.x)[:20], rtol=1e-9, atol=1e-12)
