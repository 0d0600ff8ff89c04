from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pukeko.learners.boosting.from_sklearn import MAX_CATEGORIES, Inputs, lift_booster
from sklearn.ensemble import HistGradientBoostingClassifier

from pukeko.learners.boosting.gradient_boosting import GradientBoosting
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import collect_notices
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.trees.tables import accuracy, counted_table, noisy_numbers, table_of


def trained(table, **parameters):
    inputs = Inputs.of(table)
    learner = GradientBoosting(rounds=8, **parameters)
    return learner.train(table, inputs, np.random.default_rng(0)), inputs


def strange_rows():
    """With a category that no training row has, and more missing values."""
    x = mixed_table(rows=300).x
    x[::5, 1] = 3
    x[np.random.default_rng(1).random(x.shape) < 0.15] = np.nan
    return x


@pytest.mark.parametrize("classes", [2, 4])
def test_it_predicts_as_scikit_learn_does_on_the_raw_table(classes):
    table = mixed_table(rows=400, classes=classes)
    theirs = HistGradientBoostingClassifier(
        max_iter=8, l2_regularization=1, categorical_features=[1]
    )
    theirs.fit(table.x, table.y)
    ours = load_model(dump_model(fit(table, "gradient_boosting", rounds=8)))
    assert_allclose(ours.predict(table.x), theirs.predict_proba(table.x), atol=1e-9)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("early_stopping", [False, True])
def test_lifting_changes_no_answer(classes, early_stopping):
    table = mixed_table("classification" if classes else "regression", 400, classes or 3)
    table = table.reweighted(np.arange(400) % 3 + 0.5)
    fitted, inputs = trained(table, early_stopping=early_stopping)
    ours, x = lift_booster(fitted, inputs, table), strange_rows()
    if classes:
        expected = fitted.predict_proba(inputs.transform(x))
    else:
        expected = inputs.centre + inputs.scale * fitted.predict(inputs.transform(x))[:, None]
    assert_allclose(ours.predict(x), expected, atol=1e-12)


def test_private_counts_and_gains_mean_what_we_take_them_to():
    x = np.arange(100)
    model = fit(table_of(x, 10.0 * (x >= 30), classes=0), "gradient_boosting", rounds=1, l2=0)
    assert model.nodes.weight.tolist() == [100, 30, 70]
    # The fall in squared error, of a target scaled by its mean deviation.
    assert model.importance()[0] == pytest.approx(100 * 21 / 4.2**2, rel=1e-5)


@pytest.mark.parametrize("field", ["value", "num_threshold"])
def test_trees_that_disagree_with_the_public_answers_are_not_used(field, monkeypatch):
    table = noisy_numbers(200, classes=2)
    fitted, inputs = trained(table)
    answers = fitted.predict_proba(table.x[::5])
    monkeypatch.setattr(fitted, "predict_proba", lambda _: answers)
    lift_booster(fitted, inputs, table)
    fitted._predictors[0][0].nodes[field] += 1
    with pytest.raises(RuntimeError, match="release of scikit-learn"):
        lift_booster(fitted, inputs, table)


@pytest.mark.parametrize("ordered", [False, True])
def test_more_values_than_scikit_learn_takes(ordered):
    half = MAX_CATEGORIES // 2 + 20
    table = counted_table([[20, 0]] * half + [[0, 20]] * half, ordered)
    with collect_notices() as notices:
        assert accuracy(fit(table, "gradient_boosting", rounds=10), table) > 0.99
    assert [notice.code for notice in notices] == ([] if ordered else ["values_pooled"])


def test_early_stopping_ends_the_fitting_of_noise():
    table = noisy_numbers(500, classes=2)
    noise = replace(table, y=np.random.default_rng(0).permutation(table.y))
    assert fit(noise, "gradient_boosting", early_stopping=True).structure(View())["rounds"] < 30


def test_a_very_rare_class_does_not_derail_the_others():
    x = np.random.default_rng(0).normal(size=(4000, 4))
    y = (x[:, 0] > 1.4) + 1 * (x[:, 0] > 1.9)
    y[x[:, 1].argsort()[:4:2]] = 3
    table = table_of(x, y, classes=4)
    assert accuracy(fit(table, "gradient_boosting", rounds=40), table) > 0.995


def test_contributions_add_up_to_the_log_odds():
    table = mixed_table()
    model = fit(table, "gradient_boosting", rounds=5)
    for row, output in zip(table.x[:30], model.predict(table.x), strict=False):
        explanation, (second, first) = model.explain(row), np.sort(output)[-2:]
        moved = sum(part["contribution"] for part in explanation["contributions"])
        assert explanation["baseline"] + moved == pytest.approx(np.log(first / second))


def test_early_stopping_holds_out_no_category_whole():
    table = counted_table([[1, 0], [0, 1]] * 30 + [[40, 0], [0, 40]] * 3, False)
    fitted, inputs = trained(table, early_stopping=True)
    expected = fitted.predict_proba(inputs.transform(table.x))
    assert_allclose(lift_booster(fitted, inputs, table).predict(table.x), expected, atol=1e-12)
