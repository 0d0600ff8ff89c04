from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t, ttest_ind
from sklearn.metrics import log_loss, roc_auc_score

from bench.slices import CASES, PLANTED, finds, made_up
from pukeko.evaluation.summary import summarize
from pukeko.evaluation.views.slices import MAX_VALUES_LISTED, slices
from pukeko.table import Column, Dataset
from tests.evaluation.made import dataset, estimated, generated, held_out, noisy_line, right_where


def test_each_slice_has_the_metrics_of_its_own_rows():
    held, rng = generated(0, rows=300, weighted=True), np.random.default_rng(0)
    shops = rng.choice(np.array(["north", "south", None]), 300)
    items = slices(held, dataset(shop=shops), "shop").items
    assert [item.value for item in items] == ["north", "south", None]
    for item in items:
        own = shops == item.value
        truth, chances, weights = held.codes[own], held.outputs[own, 1], held.weight[own]
        assert item.rows == own.sum()
        assert (item.metrics["auc"], item.metrics["log_loss"]) == pytest.approx(
            [score(truth, chances, sample_weight=weights) for score in (roc_auc_score, log_loss)]
        )


@pytest.mark.parametrize(
    ("method", "settings"),
    [("cross_validation", {"folds": 3, "repeats": 2}), ("bootstrap", {"rounds": 5})],
)
def test_a_slice_of_all_rows_is_the_evaluation(method, settings):
    held = estimated(noisy_line(), "stump", method, **settings)
    (whole,), summary = slices(held, dataset(all=["yes"] * 100), "all").items, summarize(held)
    assert whole.rows == summary.rows and whole.metrics == pytest.approx(summary.metrics)
    assert whole.intervals["accuracy"] == pytest.approx(summary.intervals["accuracy"])


def test_slices_of_one_row_each_are_measured_under_repeated_holdouts():
    held = estimated(noisy_line(200), "stump", "holdout", repeats=3)
    found = slices(held, dataset(id=[f"r{row}" for row in range(200)]), "id")
    assert [item.rows for item in found.items] == [1] * MAX_VALUES_LISTED
    assert found.omitted == len(set(held.row.tolist())) - MAX_VALUES_LISTED


def test_numbers_and_dates_are_banded_and_few_values_are_not():
    held, days = right_where(np.arange(400) >= 100), 86_400.0 * np.arange(400) + 3600
    columns = Column("amount"), Column("day", "date"), Column("stars"), Column("mostly")
    cells = np.arange(400.0), days, np.arange(400.0) % 3, np.arange(400.0).clip(max=20)
    data = Dataset(columns, cells)
    items = slices(held, data, "amount").items
    bands = pd.cut(cells[0], [-np.inf, *(item.at_most for item in items[:-1]), np.inf])
    assert [item.rows for item in items] == bands.value_counts().tolist() == [100] * 4
    assert [item.metrics["accuracy"] for item in items] == [0, 1, 1, 1]
    assert (items[1].value, items[1].above, items[-1].at_most) == ("(99, 199]", 99, None)
    assert slices(held, data, "day", bins=2).items[0].value == "(-inf, 1970-07-19]"
    assert [item.value for item in slices(held, data, "stars").items] == [0, 1, 2]
    assert [item.rows for item in slices(held, data, "mostly").items] == [20, 380]


def test_repeated_text_is_searched_and_the_target_is_not():
    held, half = right_where(np.arange(200) >= 100), 1.0 * (np.arange(200) >= 100)
    data = Dataset((Column("note", "text", ("a", "b")), Column("actual")), (half, half))
    assert [(item.column, item.value) for item in slices(held, data, None).items] == [("note", "a")]
    assert len(slices(held, data, "actual").items) == 2


@pytest.mark.parametrize("name", ["rare errors", "mostly wrong", "200 groups", "heavy tails"])
def test_false_finds_hold_to_5_percent_and_a_bad_segment_is_found(name):
    assert np.mean([bool(own) for own in finds(CASES[name], False, trials=40)]) <= 0.05
    assert np.mean([PLANTED in own for own in finds(CASES[name], True, trials=10)]) >= 0.7


def test_the_p_value_is_welchs_times_the_slices_tested_however_many_repeats_there_are():
    rng, rows = np.random.default_rng(0), np.arange(900, dtype=np.int32)
    shop = rows % 3
    misses = rng.exponential(np.where(shop == 0, 1.4, 1))
    once = held_out(np.zeros(900), misses)
    twice = held_out(np.zeros(1800), np.tile(misses, 2), folds=2)
    twice = replace(twice, row=np.tile(rows, 2), unit=np.tile(rows, 2))
    welch = ttest_ind(misses[shop == 0], misses[shop > 0], equal_var=False).statistic
    for held in (once, twice):
        (item,) = slices(held, dataset(shop=shop), None).items
        assert item.value == 0 and item.p_value == pytest.approx(3 * t.sf(welch, 299), rel=0.02)


def test_rows_of_a_group_taken_as_independent_would_give_false_finds():
    rng = np.random.default_rng(0)
    trials = [made_up(CASES["40 groups"], False, rng) for _ in range(5)]
    assert all(slices(replace(held, unit=held.row), data, None).items for held, data in trials)
