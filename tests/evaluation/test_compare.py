from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from pukeko.errors import InvalidInput
from pukeko.evaluation.comparison.compare import compare
from pukeko.evaluation.comparison.entries import Entry
from pukeko.evaluation.comparison.significance import WIDENING, holm
from pukeko.evaluation.summary import metrics_of
from tests.evaluation.made import (
    codes,
    dataset,
    estimated,
    generated,
    held_out,
    noisy_line,
    relabelled,
    right_where,
)


def entries(*results, leaves=None):
    sizes = [{"leaves": n} for n in leaves] if leaves else [{}] * len(results)
    return [Entry("abcdef"[at], held, size=sizes[at]) for at, held in enumerate(results)]


def pair(a, b, *arguments):
    return compare(entries(a, b), *arguments).pairs[0]


def test_one_test_set_gets_mcnemars_test():
    rows = np.arange(100)
    found = pair(right_where(rows >= 5), right_where(rows < 85))
    assert (found.test, found.difference) == ("mcnemar", approx(0.1))
    assert found.p_value == approx(stats.binomtest(5, 20).pvalue)


def test_folds_get_the_corrected_resampled_t_test():
    rng = np.random.default_rng(0)
    a, b = rng.random(200) < 0.85, rng.random(200) < 0.7
    plain = stats.ttest_rel(*(right.reshape(10, -1).mean(axis=1) for right in (a, b)))
    corrected = plain.statistic * (1 / 10 / (1 / 10 + 1 / 9) / WIDENING) ** 0.5
    found = pair(right_where(a, folds=10), right_where(b, folds=10))
    assert found.test == "corrected_resampled_t"
    assert found.p_value == approx(2 * stats.t.sf(abs(corrected), 9))


def test_a_mean_loss_on_one_test_set_gets_the_paired_t_test():
    y, a, b = np.random.default_rng(0).normal(size=(3, 80))
    found = pair(held_out(y, y + a), held_out(y, y + 1.4 * b), "mae")
    assert found.test == "paired_jackknife_t"
    widened = stats.ttest_rel(abs(a), abs(1.4 * b)).statistic / WIDENING**0.5
    assert found.p_value == approx(2 * stats.t.sf(abs(widened), 79))


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


def test_a_result_does_not_differ_from_itself():
    held = generated(0, folds=5)
    assert pair(held, held).p_value == 1


def test_a_holdout_allows_for_the_training_rows_where_a_test_set_need_not():
    a, b = right_where(np.arange(100) >= 5), right_where(np.arange(100) < 85)
    splits = replace(a.splits, training_rows=np.array([200]))
    found = pair(*(replace(own, protocol={"method": "holdout"}, splits=splits) for own in (a, b)))
    assert found.test == "paired_jackknife_t" and found.p_value > 0.05 > pair(a, b).p_value


@pytest.mark.parametrize(
    ("method", "settings", "why"),
    [
        ("leave_one_out", {}, "nearly the same model"),
        ("cross_validation", {"folds": 40}, "nearly the same model"),
        ("training_set", {}, "nothing of new rows"),
    ],
)
def test_no_verdict_is_given_where_no_test_is_sound(method, settings, why):
    results = [estimated(noisy_line(), own, method, **settings) for own in ("one_r", "zero_r")]
    view = compare(entries(*results, leaves=(5, 1)))
    assert (view.pairs[0].test, view.pairs[0].significant) == ("none", False)
    assert (view.recommended.id, view.recommended.beats_baseline) == ("a", None)
    assert why in next(own.message for own in view.warnings if own.code == "weak_evidence")


def test_a_bootstrap_does_not_favour_the_learner_that_memorises():
    learners = ({"algorithm": "knn", "k": 1}, "naive_bayes")
    results = [estimated(noisy_line(300), own, "bootstrap", rounds=10) for own in learners]
    assert metrics_of(results[0])["accuracy"] > metrics_of(results[1])["accuracy"]
    assert compare(entries(*results)).recommended.id == "b"


@pytest.mark.parametrize("metric", ["accuracy", "error_rate", "auc", "mcc", "brier", "cost"])
def test_a_simpler_model_is_recommended_only_when_shown_to_be_nearly_as_good(metric):
    costs = {"a": {"b": 1}, "b": {"a": 3}} if metric == "cost" else None

    def recommended(rows, *errors):
        results = [right_where(np.arange(rows) >= share * rows) for share in errors]
        return compare(entries(*results, leaves=(1, 400, 6)), metric, costs).recommended

    assert recommended(4000, 0.3, 0.2, 0.201).id == "c"
    assert recommended(200, 0.3, 0.2, 0.21).id == "b"


def test_a_gap_that_is_not_significant_is_not_taken_for_none():
    rows = np.arange(100)
    view = compare(entries(right_where(rows >= 24), right_where(rows < 83), leaves=(3, 90)))
    assert not view.pairs[0].significant and view.recommended.id == "b"
    assert view.recommended.margin == approx(0.017) and view.recommended.beats_baseline


def test_of_equal_scores_the_simplest_is_recommended():
    view = compare(entries(generated(0), generated(0), leaves=(400, 6)))
    assert view.recommended.id == "b"
    assert [own.readability for own in view.ranking] == ["high", "low"]


@pytest.mark.parametrize("metric", ["accuracy", "auc", "brier", "rmse", "r2", "correlation"])
def test_it_is_said_when_none_beats_the_baseline(metric):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    numeric = metric in ("rmse", "r2", "correlation")
    for y, beaten in ((noise, False), (noise + 3 * x, True)):
        data = dataset(x=x, y=y if numeric else np.where(y > 0, "yes", "no"))
        results = [estimated(data, {"algorithm": "knn", "k": k}) for k in (5, 15)]
        view = compare(entries(*results), metric)
        assert view.recommended.beats_baseline is beaten
        assert ("no_better_than_baseline" in codes(view.warnings)) != beaten


def test_a_models_name_forges_no_line_of_the_reason():
    rivals = [replace(own, title="x\n\x1b[2J") for own in entries(generated(0), generated(0))]
    assert compare(rivals).recommended.reason.startswith(r"x\n\x1b[2J (a) has")


def test_costs_can_turn_the_ranking_over():
    actual = np.arange(100) < 10
    cautious, bold = (held_out(1 * actual, np.eye(2)[1 * (np.arange(100) < n)]) for n in (2, 30))
    assert compare(entries(cautious, bold)).ranking[0].id == "a"
    view = compare(entries(cautious, bold), costs={"b": {"a": 20}, "a": {"b": 1}})
    assert [(own.id, own.score) for own in view.ranking] == [("b", 0.2), ("a", 1.6)]


def test_classes_in_another_order_are_the_same_classes():
    held = generated(0)
    turned = held_out(1 - held.codes, held.outputs[:, ::-1])
    assert pair(held, relabelled(turned, ("b", "a")), "auc").difference == approx(0)


def test_other_folds_of_the_same_rows_are_compared_unpaired():
    view = compare(entries(*(estimated(noisy_line(), "c45", seed=seed) for seed in (1, 2))))
    assert (view.pairs[0].test, view.pairs[0].significant) == ("unpaired_corrected_t", False)
    assert codes(view.warnings) == ["unpaired_comparison"]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (generated(0, rows=100), "different rows.*'dataset'"),
        (generated(1), "different rows.*'dataset'"),
        (
            replace(generated(0), target="other"),
            "different targets.*only those that predict the same.$",
        ),
        (generated(0, weighted=True), "weigh their test rows differently.*the same weights"),
        (replace(generated(0), protocol={"method": "training_set"}), "only one was estimated"),
    ],
)
def test_unlike_results_are_refused(other, words):
    with pytest.raises(InvalidInput, match=words):
        pair(generated(0), other)
