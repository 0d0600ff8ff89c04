from dataclasses import replace

import numpy as np
import pytest

from pukeko.evaluation.held_out import dump_held_out, load_held_out
from pukeko.evaluation.outside import evaluate_model
from pukeko.evaluation.summary import summarize
from pukeko.evaluation.views.report import report
from pukeko.learners import parse_learner
from pukeko.table.prepared import Roles, prepare_data
from tests.evaluation.made import dataset, estimated, generated, held_out, relabelled

BY_COSTS = {
    "algorithm": "cost_sensitive",
    "base": {"algorithm": "naive_bayes"},
    "costs": {"yes": {"no": 12}, "no": {"yes": 1}},
}
REWEIGHTED = BY_COSTS | {"method": "reweight"}


def rare_yes(signal, seed=0):
    rng = np.random.default_rng(seed)
    yes = rng.random(600) < 0.1
    return dataset(x=signal * yes + rng.normal(size=600), y=np.where(yes, "yes", "no"))


def warned(held, code="no_better_than_baseline"):
    return next((own.message for own in summarize(held).warnings if own.code == code), None)


@pytest.mark.parametrize(
    "learner",
    [
        BY_COSTS,
        REWEIGHTED,
        REWEIGHTED | {"costs": None},
        {"algorithm": "calibrated", "base": BY_COSTS},
        {"algorithm": "bagging", "base": REWEIGHTED},
    ],
)
def test_a_cost_sensitive_model_is_judged_by_its_own_costs(learner):
    useful = load_held_out(dump_held_out(estimated(rare_yes(1.5), learner, folds=3)))
    assert warned(useful) is None and "accuracy" in warned(replace(useful, costs=None))
    assert "own costs" in warned(estimated(rare_yes(0), learner, folds=3))


@pytest.mark.parametrize("settings", [BY_COSTS, REWEIGHTED])
def test_it_is_judged_by_them_on_a_test_set_too(settings):
    learner = parse_learner(settings)
    model = learner.fit(prepare_data(rare_yes(1.5), Roles()).table, np.random.default_rng(0))
    told = learner if settings is REWEIGHTED else None
    assert warned(evaluate_model(model, rare_yes(1.5, seed=1), learner=told)) is None
    assert "own costs" in warned(evaluate_model(model, rare_yes(0, seed=1), learner=told))


def test_the_costs_of_two_class_contests_are_not_the_models():
    learner = {"algorithm": "one_vs_rest", "base": REWEIGHTED | {"costs": None}}
    assert estimated(rare_yes(1.5), learner, folds=2).costs is None


def test_memorising_noise_does_not_beat_the_baseline_in_a_bootstrap():
    data = dataset(x=np.random.default_rng(0).normal(size=200), y=["a", "b"] * 100)
    assert warned(estimated(data, {"algorithm": "knn", "k": 1}, "bootstrap", rounds=10))


def test_an_undefined_headline_metric_gives_its_reason():
    one_class, constant = held_out([0, 0], [[0.9, 0.1], [0.2, 0.8]]), held_out([3, 3], [1, 2])
    assert "no auc, as 'actual' is 'a' in every" in warned(one_class, "undefined_metric")
    assert "no r2, as 'actual' is 3 in every" in warned(constant, "undefined_metric")
    assert warned(generated(0), "undefined_metric") is None


def test_names_forge_no_lines_in_a_report():
    def text(name):
        protocol = {"method": "cross_validation", "folds": 2, "group": name}
        held = relabelled(generated(0, folds=2), (f"{name}1", f"{name}2"))
        held = replace(held, target=name, protocol=protocol)
        return report(summarize(held), held)

    forged = text("a\n=== Summary ===\r\x1b[2J\u2028")
    assert len(forged.splitlines()) == len(text("a").splitlines()) and "\x1b" not in forged
