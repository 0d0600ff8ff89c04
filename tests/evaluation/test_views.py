from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from pukeko.errors import InvalidInput
from pukeko.evaluation.views import curves
from pukeko.evaluation.views.costs import cost_view
from pukeko.evaluation.views.predictions import prediction_page
from pukeko.evaluation.views.residuals import residuals
from pukeko.metrics.decisions import decision_rule
from tests.evaluation.made import (
    confusion_example,
    estimated,
    generated,
    held_out,
    matrix_example,
    noisy_line,
    scores,
)

DEAR_MISSES = {"b": {"a": 3}, "a": {"b": 1}}


def two_classes(actual, p):
    return held_out(actual, np.column_stack([1 - np.array(p), p]))


def columns(points, *names):
    return np.array([[getattr(point, name) for name in names] for point in points], dtype=float).T


def test_worked_roc():
    view = curves.roc(scores())
    fpr, tpr = columns(view.points, "fpr", "tpr")
    assert (fpr, tpr) == (approx([0, 0, 0, 0.5, 1]), approx([0, 1 / 3, 2 / 3, 1, 1]))
    assert [point.threshold for point in view.points] == [None, 0.9, 0.8, 0.6, 0.3]
    assert view.auc == approx(0.9167, abs=5e-5)


def test_labels_alone_give_one_roc_point():
    _, middle, _ = curves.roc(confusion_example("confusion2")).points
    assert (middle.fpr, middle.tpr) == approx((0.2, 0.6))


def test_worked_lift():
    sampled, found = columns(curves.lift(scores()).points, "sampled", "positives")
    assert (sampled, found) == (approx([0, 0.2, 0.4, 0.8, 1]), approx([0, 1, 2, 3, 3]))
    assert curves.lift(confusion_example("mailing")).lift == approx(1.5)


def test_a_bin_that_ends_among_tied_rows_takes_its_share_of_them():
    assert [p.positives for p in curves.lift(scores(), bins=5).points] == [0, 1, 2, 2.5, 3, 3]


def test_curves_agree_with_scikit_learn():
    held = generated(0, classes=3, weighted=True)
    y, p, by = held.codes == 2, held.outputs[:, 2], {"sample_weight": held.weight}
    fpr, tpr, _ = sk.roc_curve(y, p, drop_intermediate=False, **by)
    np.testing.assert_allclose(columns(curves.roc(held, "c").points, "fpr", "tpr"), [fpr, tpr])
    view = curves.precision_recall(held, "c")
    expected = np.array(sk.precision_recall_curve(y, p, **by)[:2])[:, -2::-1]
    np.testing.assert_allclose(columns(view.points, "precision", "recall"), expected)
    assert view.average_precision == approx(sk.average_precision_score(y, p, **by), abs=1e-9)
    matrix = sk.confusion_matrix(held.codes, held.label, **by)
    np.testing.assert_allclose(curves.confusion(held).matrix, matrix)


def test_calibration_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    p = rng.random(500)
    y = (rng.random(500) < p**2).astype(int)
    points = curves.calibration(two_classes(y, p), bins=7).points
    expected = calibration_curve(y, p, n_bins=7)
    np.testing.assert_allclose(columns(points, "observed", "predicted"), expected)


def test_long_curves_are_thinned_and_their_areas_exact():
    rng = np.random.default_rng(0)
    p = rng.random(50_000)
    y = (rng.random(50_000) < p).astype(int)
    held = two_classes(y, p)
    roc, cost = curves.roc(held), cost_view(held, DEAR_MISSES)
    assert roc.auc == approx(sk.roc_auc_score(y, p), abs=1e-9)
    assert sk.auc(*columns(roc.points, "fpr", "tpr")) == approx(roc.auc, abs=1e-4)
    assert min(point.total for point in cost.curve) == cost.best_threshold.total
    for view in (roc, cost, curves.lift(held), curves.precision_recall(held)):
        assert len(view.model_dump_json()) < 200_000


def test_a_class_with_no_rows_has_no_area():
    held = generated(0, classes=3, absent=1)
    assert curves.roc(held, "c").auc is None
    assert curves.precision_recall(held, "c").average_precision is None
    assert curves.lift(held, "c").lift is None


def test_worked_cost():
    view = cost_view(confusion_example("confusion4"), matrix_example("cost4"))
    assert (view.total, view.mean, view.best_threshold) == (38, approx(0.19), None)


def test_worked_least_expected_cost():
    decide = decision_rule(("a", "b"), costs=DEAR_MISSES)
    assert decide(np.array([[0.7, 0.3], [0.749, 0.251], [0.75, 0.25]])).tolist() == [1, 1, 0]


def test_utilities_are_costs_turned_over():
    held = generated(1)
    cost = cost_view(held, DEAR_MISSES)
    utility = cost_view(held, utilities={"b": {"a": -3}, "a": {"b": -1}})
    assert (utility.kind, utility.total) == ("utility", -cost.total)
    assert utility.expected_cost.matrix == cost.expected_cost.matrix
    assert utility.best_threshold.threshold == cost.best_threshold.threshold


@pytest.mark.parametrize("miss", [0, 0.5, 3, 1000])
def test_no_cut_is_cheaper_than_the_best_and_predict_decides_alike(miss):
    held = generated(2, weighted=True)
    costs = np.array([[0, 1], [miss, 0]])
    best = cost_view(held, {"a": {"b": 1}, "b": {"a": miss}}).best_threshold
    every_cut = (held.outputs[:, 1] >= cut for cut in [*held.outputs[:, 1], 2])
    cheapest = min(held.weight @ costs[held.codes, said.astype(int)] for said in every_cut)
    assert best.total == approx(cheapest)
    labels = decision_rule(held.classes, threshold={"b": best.threshold})(held.outputs)
    np.testing.assert_allclose(held.confusion_matrix(labels), best.matrix)


@pytest.mark.parametrize("copies", [1, 4])
def test_on_noise_the_best_threshold_saves_nothing_on_other_rows(copies):
    found, even = [], {"a": {"b": 1}, "b": {"a": 1}}
    for rng in map(np.random.default_rng, range(60)):
        y, p, unit = (
            np.tile(own, copies)
            for own in (rng.integers(2, size=60), rng.random(60), np.arange(60))
        )
        found.append(cost_view(replace(two_classes(y, p), unit=unit), even).best_threshold)
    assert np.mean([best.mean for best in found]) < 0.44
    assert np.mean([best.held_out_mean for best in found]) == approx(0.5, abs=0.03)


def test_worked_held_out_threshold():
    # Each row is a fold. Without it, the yes at 0.6 falls below the cut, and the no at 0.7 above.
    held = two_classes([0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.6, 0.7, 0.9, 0.9])
    best = cost_view(held, DEAR_MISSES).best_threshold
    assert (best.total, best.held_out_total, best.held_out_mean) == approx((1, 4, 4 / 6))
    gains = cost_view(held, utilities={"b": {"a": -3}, "a": {"b": -1}}).best_threshold
    assert gains.held_out_mean == approx(-4 / 6)
    one_group = replace(held, unit=0 * held.unit)
    assert cost_view(one_group, DEAR_MISSES).best_threshold.held_out_mean is None


def test_never_answering_yes_can_be_best_though_the_model_is_certain():
    held = two_classes([0, 0, 1], [1.0, 0.2, 0.1])
    best = cost_view(held, {"a": {"b": 9}, "b": {"a": 1}}).best_threshold
    assert not decision_rule(held.classes, threshold={"b": best.threshold})(held.outputs).any()


def test_thresholds_among_many_classes():
    decide = decision_rule(("a", "b", "c"), threshold={"a": 0.9, "c": 0.2})
    rows = np.array([[0.7, 0.1, 0.2], [0.8, 0.1, 0.1], [0.95, 0.05, 0]])
    assert decide(rows).tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("costs", "words"),
    [
        ({"a": {"b": 1}, "b": {"z": 1}}, "no class 'z'. Choose from 'a'"),
        ({"a": {"b": 1}}, "predicting 'a' when the class is 'b'"),
        (None, "either 'costs' or 'utilities'"),
    ],
)
def test_a_faulty_matrix_is_refused(costs, words):
    with pytest.raises(InvalidInput, match=words):
        cost_view(generated(0), costs)


def test_matrices_and_costs_are_averaged_over_repeats():
    held = estimated(noisy_line(), "zero_r", folds=3, repeats=7)
    (no, _), (yes, _) = curves.confusion(held).matrix
    assert no + yes == 100
    assert cost_view(held, {"yes": {"no": 2}, "no": {"yes": 1}}).total == 2 * yes


def test_pages_of_errors_hold_each_once_in_order():
    held, after, found = estimated(noisy_line(), "c45", folds=3, repeats=2), -1, []
    while after is not None:
        page = prediction_page(held, 7, int(after), wrong=True)
        after, found = page.next, found + page.items
    places = [(item.repeat, item.row) for item in found]
    assert places == sorted(set(places))
    assert len(found) == (held.label != held.codes).sum()
    assert all(item.label != item.actual for item in found)


def test_residuals_count_every_row_and_keep_the_worst():
    rng = np.random.default_rng(0)
    predicted, errors = rng.normal(size=(2, 5000))
    errors[1234] = 40
    view = residuals(held_out(predicted + errors, predicted))
    assert (view.mean, view.sd) == approx((errors.mean(), errors.std()))
    assert sum(bar.rows for bar in view.histogram) == 5000
    assert len(view.points) <= 1000
    assert {point.row: point.residual for point in view.points}[1234] == approx(40)


@pytest.mark.parametrize("error", [0, 0.1])
def test_residuals_that_are_all_alike(error):
    actual = np.arange(5.0)
    assert sum(bar.rows for bar in residuals(held_out(actual, actual - error)).histogram) == 5
