from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics as sk

from pukeko.evaluation.held_out import dump_held_out, load_held_out
from pukeko.evaluation.summary import metrics_of, reweighed, summarize
from pukeko.evaluation.views.report import report
from tests.evaluation.made import (
    confusion_example,
    estimated,
    generated,
    held_out,
    noisy_line,
    right_where,
    scores,
)


def exactly(value):
    return approx(value, rel=1e-9, abs=1e-9)


def test_worked_two_classes():
    held = confusion_example("confusion2")
    summary = summarize(held)
    yes = summary.per_class["yes"]
    assert (summary.metrics["accuracy"], summary.metrics["kappa"]) == approx((0.7, 0.4))
    assert (yes.tpr, yes.fpr, yes.tnr, yes.fnr, yes.precision) == approx((0.6, 0.2, 0.8, 0.4, 0.75))
    assert (yes.f, yes.pd) == approx((0.6667, 0.6838), abs=5e-5)
    other = reweighed(summary, held, beta=2, w=0.8).per_class["yes"]
    assert (other.f, other.pd, other.auc) == approx((0.625, 0.6312, yes.auc), abs=5e-5)


def test_worked_three_classes():
    metrics = metrics_of(confusion_example("confusion3"))
    assert (metrics["accuracy"], metrics["kappa"]) == approx((0.72, 0.5478), abs=5e-5)


def test_worked_probability_errors():
    metrics = metrics_of(scores())
    found = [metrics[name] for name in ("mae", "rmse", "rae", "rrse", "auc")]
    assert found == approx([0.32, 0.3633, 0.6588, 0.7404, 0.9167], abs=5e-5)


def test_folds_are_pooled_and_not_averaged():
    summary = summarize(right_where([1, 1, 1, 0, 1, 1, 0, 1, 1, 1], folds=3))
    assert [fold.metrics["accuracy"] for fold in summary.folds] == approx([3 / 4, 2 / 3, 1])
    assert summary.metrics["accuracy"] == approx(0.8)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "absent"), [(2, 0), (3, 0), (3, 1), (6, 2)])
def test_classification_agrees_with_scikit_learn(classes, absent, weighted):
    held = generated(classes, classes, absent=absent, weighted=weighted)
    y, said, p, every = held.codes, held.label, held.outputs, np.arange(classes)
    by = {"sample_weight": held.weight}

    def rates(average, beta=1):
        return sk.precision_recall_fscore_support(
            y, said, beta=beta, labels=every, average=average, zero_division=np.nan, **by
        )

    areas = [sk.roc_auc_score(y == code, p[:, code], **by) for code in range(classes - absent)]
    expected = {
        "accuracy": sk.accuracy_score(y, said, **by),
        "error_rate": sk.zero_one_loss(y, said, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(y, said, **by),
        "kappa": sk.cohen_kappa_score(y, said, **by),
        "mcc": sk.matthews_corrcoef(y, said, **by),
        "macro_precision": rates("macro")[0],
        "macro_recall": rates("macro")[1],
        "macro_f1": rates("macro")[2],
        "weighted_f1": rates("weighted")[2],
        "auc": np.average(areas, weights=np.bincount(y, held.weight)),
        "log_loss": sk.log_loss(y, p, labels=every, **by),
        "brier": sk.brier_score_loss(y, p, labels=every, **by),
        "mae": sk.mean_absolute_error(np.eye(classes)[y], p, **by),
        "rmse": sk.mean_squared_error(np.eye(classes)[y], p, **by) ** 0.5,
    }
    summary = summarize(held)
    assert {name: summary.metrics[name] for name in expected} == exactly(expected)
    per_class = reweighed(summary, held, beta=0.5, w=0.5).per_class.values()
    ours = np.array([[c.precision, c.tpr, c.f, c.support] for c in per_class], dtype=float)
    np.testing.assert_allclose(ours.T, rates(None, beta=0.5), rtol=1e-9)
    assert [c.auc for c in per_class] == [*map(exactly, areas), *[None] * absent]


@pytest.mark.parametrize("offset", [0, 1e9])
def test_regression_agrees_with_scikit_learn(offset):
    rng = np.random.default_rng(0)
    y, weight = offset + rng.normal(scale=50, size=300).round(), rng.uniform(0.1, 5, 300)
    p, by = y + rng.normal(scale=20, size=300), {"sample_weight": weight}
    mean, covariance = np.full(300, np.average(y, weights=weight)), np.cov(y, p, aweights=weight)
    assert metrics_of(held_out(y, p, weight)) == exactly(
        {
            "mae": sk.mean_absolute_error(y, p, **by),
            "rmse": sk.root_mean_squared_error(y, p, **by),
            "rae": sk.mean_absolute_error(y, p, **by) / sk.mean_absolute_error(y, mean, **by),
            "rrse": (1 - sk.r2_score(y, p, **by)) ** 0.5,
            "r2": sk.r2_score(y, p, **by),
            "correlation": covariance[0, 1] / np.sqrt(covariance.diagonal().prod()),
        }
    )


def test_each_folds_auc_agrees_with_scikit_learn():
    held = generated(0, classes=3, weighted=True, folds=4)
    for number, fold in enumerate(summarize(held).folds):
        own = held.split == number
        expected = sk.roc_auc_score(
            held.codes[own],
            held.outputs[own],
            sample_weight=held.weight[own],
            multi_class="ovr",
            average="weighted",
        )
        assert fold.metrics["auc"] == exactly(expected)


def test_undefined_measures_are_null():
    one_class = summarize(held_out([0, 0, 0], [[0.9, 0.1]] * 3))
    assert [one_class.metrics[name] for name in ("auc", "kappa", "mcc")] == [None] * 3
    assert (one_class.per_class["b"].tpr, one_class.per_class["b"].precision) == (None, None)
    constant = summarize(held_out([0.1] * 3, [0.3, 0.2, 0.1]))
    assert [constant.metrics[name] for name in ("r2", "correlation")] == [None] * 2
    assert metrics_of(confusion_example("confusion2"))["log_loss"] is None


def test_the_baseline_is_what_zero_r_scores():
    data = noisy_line()
    baseline, zero_r = summarize(estimated(data, "c45")).baseline, estimated(data, "zero_r")
    assert baseline.label == "no"
    assert baseline.metrics["accuracy"] == approx(metrics_of(zero_r)["accuracy"])
    assert baseline.metrics["brier"] == approx(metrics_of(zero_r)["brier"], abs=0.002)


def test_accuracy_has_wilsons_interval():
    expected = binomtest(70, 100).proportion_ci(method="wilson")
    assert summarize(confusion_example("confusion2")).intervals["accuracy"] == exactly(expected)


@pytest.mark.parametrize("classes", [1, 2, 4], ids=["regression", "two", "four"])
def test_intervals_cover_the_truth_about_95_times_in_100(classes):
    def sample(seed, rows):
        rng = np.random.default_rng(seed)
        if classes == 1:
            y = rng.normal(size=rows)
            return held_out(y, 0.8 * y + rng.normal(scale=0.5, size=rows))
        y = rng.integers(classes, size=rows)
        odds = np.exp(rng.normal(size=(rows, classes)) + 1.5 * np.eye(classes)[y])
        return held_out(y, odds / odds.sum(axis=1, keepdims=True))

    truth = metrics_of(sample(1000, 200_000))
    found = [summarize(sample(seed, 200)).intervals for seed in range(150)]
    for name, value in truth.items():
        covered = np.mean([own[name][0] <= value <= own[name][1] for own in found])
        assert 0.89 <= covered < 1, name


def test_repeats_do_not_narrow_intervals():
    once, often = (
        summarize(estimated(noisy_line(), "naive_bayes", folds=5, repeats=n)) for n in (1, 8)
    )
    assert often.rows == sum(own.support for own in often.per_class.values()) == 100
    for name, ends in once.intervals.items():
        assert np.ptp(often.intervals[name]) == approx(np.ptp(ends), rel=0.2), name


def test_rows_of_one_group_are_not_fresh_evidence():
    held = right_where(np.repeat(np.arange(20) % 4 > 0, 10))
    alone, grouped = (
        np.ptp(summarize(replace(held, unit=unit)).intervals["accuracy"])
        for unit in (held.row, held.row // 10)
    )
    assert grouped > 2.5 * alone


def test_saving_changes_no_figure():
    held = estimated(noisy_line(), "c45", "training_set")
    assert summarize(load_held_out(dump_held_out(held))) == summarize(held)


def test_the_report_reads_as_wekas_does():
    held = confusion_example("confusion2")
    lines = [" ".join(line.split()) for line in report(summarize(held), held, beta=2).splitlines()]
    assert "Correctly Classified Instances 70 70.0000 % 60.4151 % to 78.1051 % 50.0000 %" in lines
    assert "yes 50 0.600 0.200 0.800 0.750 0.625 0.700 0.684" in lines
    assert lines[-3:] == ["a b <-- classified as", "40 10 | a = no", "20 30 | b = yes"]
