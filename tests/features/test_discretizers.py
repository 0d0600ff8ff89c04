from dataclasses import replace
from itertools import pairwise
from typing import get_args

import numpy as np
import pytest
from scipy.stats import chi2, chi2_contingency, entropy

from pukeko.errors import InvalidInput
from pukeko.features import discretizers
from pukeko.features.attribute_scores import score_attributes
from pukeko.features.class_cuts import pair_chi_square
from pukeko.features.discretizers import (
    Method,
    binned_column,
    discretize_dataset,
    find_cuts,
    midpoint,
    sorted_columns,
)
from pukeko.io import read_file
from pukeko.notices import collect_notices
from pukeko.table import Column, Dataset, Schema, Table
from pukeko.table.samples import mixed_table
from tests.data import EXAMPLES, example_table


def cuts_of(table, method, bins=10):
    return find_cuts(next(sorted_columns(table)), method, bins).tolist()


def one_column(values, labels=None):
    y = np.zeros(len(values)) if labels is None else np.array(labels, dtype=float)
    schema = Schema((Column("x"),), Column("y", "nominal", ("a", "b", "c")))
    return Table(schema, np.array(values, dtype=float)[:, None], y, np.ones(len(y)))


def noisy_steps(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(60, size=300)
    labels = np.where(rng.random(300) < 0.25, rng.integers(3, size=300), values // 12 % 3)
    return values, labels


@pytest.mark.parametrize(
    ("method", "bins", "expected"),
    [
        ("equal_width", 4, [100, 140, 180]),
        ("equal_depth", 5, [72.5, 87.5, 97.5, 122.5]),
        ("mdl", 10, []),
        ("chi_merge", 10, [80, 97.5]),
        ("three_four_five", 10, [100, 200]),
    ],
)
def test_loan_income(method, bins, expected):
    assert cuts_of(example_table("loan"), method, bins) == expected


def test_mdl_cuts_the_lower_incomes_alone():
    loan = example_table("loan")
    assert cuts_of(loan.take(np.flatnonzero(loan.x[:, 2] <= 97.5)), "mdl") == [80]


def test_chi_merge_scores_a_pair_by_itself():
    no, yes = np.array([1.0, 0]), np.array([0, 1.0])
    assert (pair_chi_square(no, no), pair_chi_square(no, yes)) == (0, 2)


@pytest.mark.parametrize("seed", range(4))
def test_mdl_agrees_with_the_definition(seed):
    def describe(labels):
        counts = np.bincount(labels)
        return len(labels), entropy(counts, base=2), np.count_nonzero(counts)

    def split(values, labels):
        options = []
        for cut in [(a + b) / 2 for a, b in pairwise(np.unique(values))]:
            parts = map(describe, (labels, labels[values <= cut], labels[values > cut]))
            (n, h, c), (n1, h1, c1), (n2, h2, c2) = parts
            cost = np.log2(n - 1) + np.log2(3**c - 2) - c * h + c1 * h1 + c2 * h2
            options.append((h - (n1 * h1 + n2 * h2) / n, -cut, cost / n))
        gain, cut, cost = max(options, default=(0, 0, 0))
        if gain <= cost:
            return []
        low = values <= -cut
        return [*split(values[low], labels[low]), -cut, *split(values[~low], labels[~low])]

    values, labels = noisy_steps(seed)
    assert cuts_of(one_column(values, labels), "mdl") == split(values, labels) != []


@pytest.mark.parametrize("seed", range(2))
def test_chi_merge_agrees_with_the_definition(seed):
    def score(first, second):
        pair = np.array([first, second])
        return round(chi2_contingency(pair[:, pair.any(axis=0)], correction=False)[0], 9)

    values, labels = (part[:120] for part in noisy_steps(seed))
    distinct = np.unique(values)
    cuts = [(a + b) / 2 for a, b in pairwise(distinct)]
    bins = [np.bincount(labels[values == value], minlength=3) for value in distinct]
    while min(scores := [score(*pair) for pair in pairwise(bins)]) < chi2.ppf(0.95, 2):
        at = np.argmin(scores)
        bins[at : at + 2] = [bins[at] + bins[at + 1]]
        del cuts[at]
    assert cuts_of(one_column(values, labels), "chi_merge") == cuts


def test_mdl_says_when_it_meets_its_bound(monkeypatch):
    stripes = one_column(range(500), np.arange(500) // 50 % 2)
    for most, cuts, expected in ((20, 9, []), (4, 3, ["bin_limit"])):
        monkeypatch.setattr(discretizers, "MAX_BINS", most)
        with collect_notices() as notices:
            assert len(cuts_of(stripes, "mdl")) == cuts
        assert [notice.code for notice in notices] == expected


def test_chi_merge_says_when_it_meets_its_bounds(monkeypatch):
    monkeypatch.setattr(discretizers, "MAX_BINS", 3)
    monkeypatch.setattr(discretizers, "MAX_CHI_MERGE_COUNTS", 100)
    with collect_notices() as notices:
        assert len(cuts_of(one_column(*noisy_steps(0)), "chi_merge")) == 2
    assert [notice.code for notice in notices] == ["chi_merge_coarse_start", "bin_limit"]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 7, [2, 5]),
        (0.1, 0.3, [0.15, 0.2, 0.25]),
        (-351, 4700, [1000, 3000]),
        (0, 1, [0.2, 0.4, 0.6, 0.8]),
        (5, 104, [50, 100, 150]),
    ],
)
def test_three_four_five(low, high, expected):
    assert cuts_of(one_column([low, high]), "three_four_five") == expected


def test_equal_depth_moves_past_equal_values():
    assert cuts_of(one_column([1, 2, 2, 2, 2, 2, 3, 4]), "equal_depth", 4) == [2.5]


@pytest.mark.parametrize("method", get_args(Method))
def test_a_weight_counts_as_repeated_rows(method):
    table = one_column(*noisy_steps(5))
    times = np.random.default_rng(0).integers(1, 5, len(table))
    repeated = table.take(np.repeat(np.arange(len(table)), times))
    assert cuts_of(replace(table, weights=times * 1.0), method) == cuts_of(repeated, method)


@pytest.mark.parametrize("method", get_args(Method))
@pytest.mark.parametrize(
    "values", [[np.nan] * 2, [3, 3], [-1.7e308, 1.7e308], [1, 1 + 2e-16], [1e-9, 2e-9]]
)
def test_extreme_columns_give_finite_cuts_and_distinct_labels(method, values):
    cuts = np.array(cuts_of(one_column(values * 20, [0, 1] * 20), method))
    assert np.isfinite(cuts).all()
    assert len(set(binned_column(Column("x"), cuts).values)) == len(cuts) + 1


def test_midpoints_read_well_and_separate():
    assert midpoint(0.1, 0.2) == 0.15
    assert 1 <= midpoint(1, np.nextafter(1, 2)) < np.nextafter(1, 2)


def test_a_dataset_gets_interval_labels():
    loan = read_file(EXAMPLES / "loan.csv").dataset
    binned, cuts = discretize_dataset(loan, "chi_merge")
    assert cuts == {"income": [80, 97.5]}
    assert binned["income"][0].ordered
    incomes = [row["income"] for row in binned.records()]
    assert incomes[1:5] == ["(97.5, inf)", "(-inf, 80]", "(97.5, inf)", "(80, 97.5]"]


def test_a_cell_on_a_cut_falls_below_it_and_missing_stays_missing():
    dataset = Dataset((Column("x"),), (np.array([0, 1, 2, np.nan]),))
    binned, _ = discretize_dataset(dataset, "equal_width", bins=2)
    assert [row["x"] for row in binned.records()] == ["(-inf, 1]", "(-inf, 1]", "(1, inf)", None]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"columns": ["home_owner"]}, "wrong_type"),
        ({"columns": ["incom"]}, "unknown_column"),
        ({"columns": ["income"], "target": "income"}, "conflicting_roles"),
        ({"target": "income"}, "no_columns"),
        ({"bins": 1}, "bad_bins"),
    ],
)
def test_refusals(options, code):
    with pytest.raises(InvalidInput) as raised:
        discretize_dataset(read_file(EXAMPLES / "loan.csv").dataset, **options)
    assert raised.value.code == code


def test_attribute_scores_of_body_image():
    scores = score_attributes(example_table("body_image"))
    for measure, expected in {
        "gain": [0.0157, 0.2657, 0.4544, 0.3476],
        "gain_ratio": [0.0101, 0.1702, 0.3233, 0.3642],
        "chi_square": [0.1778, 2.3111, 3.7333, 2.88],
        "p_value": [0.9149, 0.3149, 0.1546, 0.0897],
    }.items():
        assert [round(getattr(score, measure), 4) for score in scores] == expected


def test_a_number_is_scored_at_its_best_cut():
    income = score_attributes(example_table("loan"))[2]
    assert (income.cut, round(income.gain, 4), round(income.gini, 4)) == (97.5, 0.2813, 0.12)


def test_missing_values_discount_a_score():
    half_known = one_column([1, 2, np.nan, np.nan], [0, 1, 0, 1])
    assert score_attributes(half_known)[0].gain == 0.5
    assert score_attributes(one_column([np.nan] * 2, [0, 1]))[0].gain_ratio is None


def test_attributes_need_classes():
    with pytest.raises(InvalidInput, match="outcome"):
        score_attributes(mixed_table("regression"))
