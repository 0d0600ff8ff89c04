import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy

from pukeko.errors import InvalidInput
from pukeko.evaluation.running import evaluate
from pukeko.learners import parse_learner
from pukeko.learners.checks import CHECKS
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.notices import collect_notices
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.rules.tables import planted, rules_of
from tests.learners.trees.tables import (
    accuracy,
    branches,
    counted_table,
    noisy_numbers,
    root,
    table_of,
)

NOISY, FRESH = noisy_numbers(600, 2), noisy_numbers(3000, 2, seed=1)


def groups_of(counts, ordered=False):
    model = fit(counted_table(counts, ordered), "c50", global_pruning=False, confidence=0.5)
    return model, branches(root(model))


def test_values_that_behave_alike_share_a_branch_and_the_others_keep_their_own():
    counts = [[30, 1, 0], [0, 30, 1], [29, 0, 1], [1, 0, 30], [1, 28, 0], [0, 0, 0]]
    assert groups_of(counts)[1] == ["x in {v0, v2, v5}", "x in {v1, v4}", "x = v3"]
    assert len(branches(root(fit(counted_table(counts), "c50", subsets=False)))) == 6


def test_an_ordinal_feature_groups_only_neighbours():
    counts = [[30, 0], [30, 1], [0, 30], [0, 0], [30, 0]]
    assert groups_of(counts)[1] == ["x in {v0, v1, v3, v4}", "x = v2"]
    assert groups_of(counts, True)[1] == ["x in {v0, v1}", "x in {v2, v3}", "x = v4"]


def test_hundreds_of_values_fall_into_their_classes():
    model, found = groups_of(6 * np.eye(3, dtype=int)[np.arange(300) % 3])
    assert (len(found), model.size()["leaves"]) == (3, 3)


@pytest.mark.parametrize("seed", range(4))
def test_the_grouping_is_the_best_by_gain_ratio_on_the_way_of_least_loss(seed):
    rng = np.random.default_rng(seed)
    kinds = rng.dirichlet(np.full(4, 0.3), size=4)
    counts = np.array([rng.multinomial(40, kinds[kind]) for kind in rng.integers(4, size=9)])

    def gain(groups):
        tallies = [counts[list(group)].sum(axis=0) for group in groups]
        return 360 * entropy(counts.sum(0), base=2) - sum(
            t.sum() * entropy(t, base=2) for t in tallies
        )

    def ratio(groups):
        bits = (9 - len(groups)) * math.log2(len(groups))
        return (gain(groups) - bits) / entropy(list(map(len, groups)))

    way = [{frozenset([value]) for value in range(9)}]
    while len(last := way[-1]) > 2:
        way.append(max((last - {a, b} | {a | b} for a, b in combinations(last, 2)), key=gain))
    best = max((groups for groups in way if gain(groups) >= gain(way[0]) / 2), key=ratio)
    routes = groups_of(counts)[0].nodes.routes[:9]
    assert {frozenset(np.flatnonzero(routes == branch).tolist()) for branch in routes} == best


def test_global_pruning_drops_leaves_for_at_most_one_standard_error():
    table = replace(noisy_numbers(3000, 2), weights=np.ones(3000))
    whole, pruned = (fit(table, "c50", global_pruning=on) for on in (False, True))
    before, after = (3000 * (1 - accuracy(model, table)) for model in (whole, pruned))
    assert pruned.size()["leaves"] < whole.size()["leaves"]
    assert before < after <= before + math.sqrt(before * (1 - before / 3000))


def test_its_rules_are_the_planted_ones_and_vote_by_laplace_accuracy():
    model = fit(planted(1000, noise=0.05), "c50", rules=True)
    assert {rule for rule in rules_of(model) if rule[1] == "yes"} == {
        ("a = 1 and b = 2", "yes"),
        ("x > 7", "yes"),
    }
    for rule in model.structure(View())["rules"]:
        right = rule["distribution"][rule["label"]]
        assert rule["vote"] == pytest.approx((right + 1) / (rule["rows"] + 2))


def test_rules_are_fewer_than_leaves_and_as_accurate():
    tree, rules = fit(NOISY, "c50"), fit(NOISY, "c50", rules=True)
    assert rules.size()["rules"] < 0.8 * tree.size()["leaves"]
    assert accuracy(rules, FRESH) > accuracy(tree, FRESH) - 0.01


def test_the_second_trial_finds_the_wrong_rows_midway_to_half_of_the_weight():
    model = fit(NOISY, "c50", trials=2)
    first, second = (m.predict(NOISY.x).argmax(axis=1) != NOISY.y for m in model.members)
    error = np.average(first, weights=NOISY.weights)
    share = (error + 0.5) / 2
    weights = NOISY.weights * np.where(first, share / error, (1 - share) / (1 - error))
    assert_allclose(model.errors, [error, np.average(second, weights=weights)])


@pytest.mark.parametrize("rules", [False, True])
def test_boosting_gains_accuracy(rules):
    one, ten = (fit(NOISY, "c50", trials=trials, rules=rules) for trials in (1, 10))
    assert accuracy(ten, FRESH) > accuracy(one, FRESH) + 0.01
    assert rules or max(m.size()["leaves"] for m in ten.members) == one.size()["leaves"]


@pytest.mark.parametrize(
    ("table", "reason"),
    [(planted(), "no training error"), (counted_table([[90, 10], [40, 60]]), "than a guess")],
)
def test_boosting_stops_when_nothing_is_left_to_learn(table, reason):
    with collect_notices() as notices:
        members = fit(table, "c50", trials=10).members
    assert len(members) < 5 and all(member.size()["leaves"] > 1 for member in members)
    assert [notice.code for notice in notices] == ["boosting_stopped"]
    assert reason in notices[0].message


def test_winnowing_leaves_out_idle_features_and_keeps_the_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 30))
    table = table_of(x, ((x[:, 3] > 0) & (x[:, 7] > -0.5)) ^ (rng.random(400) < 0.1))
    with collect_notices() as notices:
        plain, winnowed = (fit(table, "c50", winnow=on) for on in (False, True))
    used = set(np.flatnonzero(winnowed.importance()))
    assert {3, 7} <= used and len(used) < np.count_nonzero(plain.importance()) / 2
    assert winnowed.schema == table.schema
    assert [notice.code for notice in notices] == ["features_winnowed"]


def step_at_ten():
    return fit(table_of(np.arange(1, 21), np.arange(1, 21) > 10), "c50", soft_thresholds=True)


def test_a_row_near_a_soft_cut_goes_partly_down_each_branch():
    """No error is made, so the band ends at the first row on each side. Leaves give 11 in 12."""
    model, x = step_at_ten(), np.array([[9], [10], [10.25], [10.5], [11], [np.nan]])
    above = np.array([0, 0, 0.25, 0.5, 1, 0.5])
    assert_allclose(model.predict(x)[:, 1], (1 + 10 * above) / 12)
    assert "x0 <= 10.5 (soft from 10 to 11): c0" in model.text(View())
    explanation = model.explain(x[2])
    assert (explanation["share"], explanation["path"][0]["soft"]) == (0.75, [10, 11])
    assert "lies near a cut of x0" in explanation["text"]
    with pytest.raises(InvalidInput):
        model.sql()


def test_a_soft_band_ends_where_moving_the_cut_would_add_a_standard_error():
    rng = np.random.default_rng(0)
    x = np.arange(300.0)
    y = x + rng.normal(scale=40, size=300) > 150
    model = fit(table_of(x, y), "c50", soft_thresholds=True, max_depth=1)
    errors = np.array([np.sum((x > cut) != y) for cut in x])
    cut = int(model.tree.nodes.threshold[0])
    limit = errors[cut] + math.sqrt((errors[cut] + 0.5) * (299.5 - errors[cut]) / 300)
    costly = np.flatnonzero(errors > limit)
    low, high = costly[costly < cut].max() + 1, costly[costly > cut].min()
    assert model.bands[0].tolist() == [low, cut + 0.5, high] and high - low > 10


def test_with_bands_of_no_width_a_soft_tree_is_its_tree():
    table = mixed_table(rows=300)
    model = fit(table, "c50", soft_thresholds=True, min_leaf=1)
    hard = replace(model, bands=np.repeat(model.tree.nodes.threshold[:, np.newaxis], 3, axis=1))
    assert_allclose(hard.predict(table.x), model.tree.predict(table.x))


@pytest.mark.parametrize("spoil", [lambda b: b[:-1], lambda b: b[:, ::-1], lambda b: b * np.nan])
def test_unsound_bands_are_refused_on_loading(spoil):
    model = step_at_ten()
    with pytest.raises(InvalidInput, match="damaged"):
        load_model(dump_model(replace(model, bands=spoil(model.bands))))


@pytest.mark.parametrize("shape", [{}, {"rules": True}, {"trials": 5}])
@pytest.mark.parametrize("matrix", [[[0, 1], [8, 0]], [[0, 1, 1], [1, 0, 1], [1, 12, 0]]])
def test_costs_make_the_answers_cheaper(matrix, shape):
    table = noisy_numbers(4000, len(matrix))
    costs = {f"c{i}": {f"c{j}": cost for j, cost in enumerate(own)} for i, own in enumerate(matrix)}
    plain, thrifty = (
        np.array(matrix)[table.labels, model.choose(model.predict(table.x))][600:].mean()
        for given in (None, costs)
        for model in [fit(table.take(np.arange(600)), "c50", costs=given, **shape)]
    )
    assert thrifty < 0.9 * plain


def test_an_evaluation_knows_the_costs():
    learner = parse_learner({"algorithm": "c50", "costs": {"c0": {"c1": 1}, "c1": {"c0": 4}}})
    assert evaluate(learner, noisy_numbers(60, 2)).costs.tolist() == [[0, 1], [4, 0]]


def test_rules_have_no_soft_thresholds():
    with pytest.raises(ValueError, match="Only a tree"):
        parse_learner({"algorithm": "c50", "rules": True, "soft_thresholds": True})


@pytest.mark.parametrize("shape", ["rules", "soft_thresholds"])
def test_every_option_keeps_the_contract(shape):
    for check in CHECKS:
        learner = parse_learner({"algorithm": "c50", shape: True, "winnow": True, "trials": 2})
        check(learner, "classification")
