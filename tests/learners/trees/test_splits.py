from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from pukeko.features.selection import Selection
from pukeko.learners.trees import impurity
from pukeko.learners.trees.impurity import chi_square_log_p, entropy, split_gain
from pukeko.learners.trees.parameters import CRITERIA
from pukeko.learners.trees.partition import ALWAYS_SHARED_ROWS, MAX_COPIES, partition
from pukeko.learners.trees.policy import SUBSETS, Policy
from pukeko.learners.trees.rows import SHARED, data_of, rows_of, tally_of
from pukeko.learners.trees.splits import best_split
from tests.data import example_table, fit
from tests.learners.trees.tables import branches, counted_table, nominal, root, table_of

SEEDS = st.integers(0, 10**6)


def split_and_routes(table, policy):
    data, rows = data_of(table), rows_of(table)
    return best_split(data, policy, rows, tally_of(rows, data.classes))


def split_of(table, policy):
    return split_and_routes(table, policy)[0]


@given(SEEDS, st.integers(2, 5))
def test_the_ceiling_on_information_is_never_below_it(seed, classes):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 10 ** rng.integers(1, 5), (2, classes)) + np.eye(2, classes)
    split = np.column_stack([counts, counts.sum(axis=1)])
    gain = impurity.split_gain(impurity.GAIN, split)
    assert gain - 1e-9 <= impurity.most_information(split)


def by_column(table, criterion):
    columns = np.arange(len(table.schema.features), dtype=np.int32)[:, np.newaxis]
    return [split_of(Selection(one).apply(table), Policy(criterion)) for one in columns]


def textbook_gain(criterion, table, left, right):
    """Per row of the two sides, given as masks."""
    classes = len(table.schema.classes)
    counts = np.array(
        [np.bincount(table.labels, table.weights * s, classes) for s in (left, right)]
    )
    if criterion == "chi_square":
        present = counts[:, counts.any(axis=0)]
        expected = np.outer(present.sum(axis=1), present.sum(axis=0)) / counts.sum()
        return ((present - expected) ** 2 / expected).sum() / counts.sum()
    mixed = {
        "gain": lambda row: special.entr(row / row.sum()).sum() / np.log(2),
        "gini": lambda row: 1 - ((row / row.sum()) ** 2).sum(),
        "error": lambda row: 1 - row.max() / row.sum(),
    }[criterion]
    after = np.average([mixed(row) for row in counts], weights=counts.sum(axis=1))
    return mixed(counts.sum(axis=0)) - after


def test_worked_scores_of_body_image():
    table = example_table("body_image")
    assert round(entropy(table.class_weights), 4) == 0.9544
    gains = [split.gain for split in by_column(table, impurity.GAIN)]
    assert_allclose(gains, [0.0157, 0.2657, 0.4544, 0.3476], atol=5e-5)
    ratios = [split.merit for split in by_column(table, impurity.GAIN_RATIO)]
    assert_allclose(ratios, [0.0101, 0.1702, 0.3233, 0.3642], atol=5e-5)
    tests = by_column(table, impurity.CHI_SQUARE)
    assert_allclose([8 * test.gain for test in tests], [0.1778, 2.3111, 3.7333, 2.88], atol=5e-5)
    p_values = [np.exp(-test.merit) for test in tests]
    assert_allclose(p_values, [0.9149, 0.3149, 0.1546, 0.0897], atol=5e-5)


@pytest.mark.parametrize(
    ("criterion", "feature"),
    [("gain", "food_habit"), ("gain_ratio", "fitness_program"), ("chi_square", "fitness_program")],
)
def test_worked_roots_of_body_image(criterion, feature):
    model = fit(example_table("body_image"), "tree", criterion=criterion, pruning="none")
    assert root(model)["feature"] == feature


def test_worked_cuts():
    income = split_of(example_table("loan", features=["income"]), Policy(impurity.GINI))
    assert (income.threshold, 0.42 - income.gain) == pytest.approx((97.5, 0.3))
    golf = root(fit(example_table("golf"), "stump", criterion="error"))
    assert branches(golf) == ["temperature <= 20", "temperature > 20"]
    assert sum(leaf["errors"] for leaf in golf["children"]) == 1


def test_gain_ratio_passes_over_a_split_of_less_than_average_gain():
    row = np.arange(40)
    sliver, pairs = row < 6, row // 2
    table = table_of(
        np.column_stack([sliver, pairs]), row >= 20, [nominal("a", 2), nominal("b", 20)]
    )
    alone = by_column(table, impurity.GAIN_RATIO)
    assert alone[0].merit > alone[1].merit and alone[0].gain < alone[1].gain
    assert split_of(table, Policy(impurity.GAIN_RATIO)).feature == 1


def test_ties_go_to_the_first_column_and_the_lowest_cut():
    table = table_of([[1, 1], [2, 2], [3, 3], [4, 4]], [0, 1, 1, 0])
    for criterion in ("gain", "gini", "chi_square", "error"):
        split = split_of(table, Policy(CRITERIA[criterion]))
        assert (split.feature, split.threshold) == (0, 1.5)


@pytest.mark.parametrize("criterion", ["gain", "gini", "chi_square", "error"])
@settings(max_examples=30)
@given(SEEDS, st.integers(2, 4), st.sampled_from([1.0, 6.0]), st.booleans())
def test_no_cut_beats_the_one_found(criterion, seed, classes, min_leaf, route_missing):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=30).round(rng.integers(3))
    y = np.digitize(x + rng.normal(size=30), np.linspace(-1, 1, classes - 1))
    x[rng.random(30) < rng.choice([0, 0.2])] = np.nan
    table = table_of(x, y, classes=classes, weights=rng.uniform(1, 2, 30))
    lacking, values = np.isnan(x), np.unique(x[~np.isnan(x)])
    sides = [(x <= low, x >= high) for low, high in pairwise(values)]
    if route_missing:
        sides = [(left | lacking, right) for left, right in sides] + [
            (left, right | lacking) for left, right in [*sides, (~lacking, lacking)]
        ]
    gains = [
        textbook_gain(criterion, table, left, right) * table.weights[left | right].sum()
        for left, right in sides
        if min(table.weights[left].sum(), table.weights[right].sum()) >= min_leaf
    ]
    policy = Policy(CRITERIA[criterion], min_leaf=min_leaf, route_missing=route_missing)
    found = split_of(table, policy).gain * table.weights.sum()
    assert found == pytest.approx(max(gains, default=0), abs=1e-7)


@given(SEEDS, st.integers(2, 4), st.integers(2, 6))
def test_no_subset_beats_the_one_found(seed, classes, values):
    table = counted_table(np.random.default_rng(seed).integers(1, 9, (values, classes)))
    subsets = [set_ for size in range(1, values) for set_ in combinations(range(values), size)]
    sides = [np.isin(table.x[:, 0], subset) for subset in subsets]
    best = max(textbook_gain("gini", table, left, ~left) for left in sides)
    split, routes = split_and_routes(table, Policy(impurity.GINI, SUBSETS))
    chosen = routes[table.x[:, 0].astype(int)] == 0
    assert split.gain == pytest.approx(best)
    assert textbook_gain("gini", table, chosen, ~chosen) == pytest.approx(best)


@pytest.mark.parametrize("degrees", [1, 2, 3, 8, 49])
def test_p_values_agree_with_scipy_and_outlast_it(degrees):
    for statistic in (0.01, 3.0, 70.0, 1300.0):
        expected = stats.chi2.logsf(statistic, degrees)
        assert chi_square_log_p(statistic, degrees) == pytest.approx(expected, abs=1e-9)
    assert -np.inf < chi_square_log_p(2e5, degrees) < chi_square_log_p(1e5, degrees)


def test_empty_branches_and_classes_add_nothing_to_chi_square():
    split = np.array([[6.0, 0, 2, 8], [0, 0, 0, 0], [1, 0, 5, 6]])
    expected = stats.chi2_contingency([[6, 2], [1, 5]], correction=False).statistic
    assert split_gain(impurity.CHI_SQUARE, split) == pytest.approx(expected)
    assert impurity.degrees_of_freedom(split) == 1


@given(SEEDS, st.integers(1, 9))
def test_each_branch_gets_its_rows_in_the_order_of_every_column(seed, count):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random((40, 3)) < 0.1, np.nan, rng.integers(9, size=(40, 3)))
    table = table_of(x, rng.integers(2, size=40), classes=2, weights=rng.uniform(1, 2, 40))
    branch = rng.choice([SHARED, *range(count)], 40).astype(np.int32)
    shares = rng.random(count) * np.isin(np.arange(count), branch)
    for taken, part in enumerate(partition(rows_of(table), branch.copy(), shares)):
        expected = table.weights * ((branch == taken) + (branch == SHARED) * shares[taken])
        assert_array_equal(np.sort(part.row), np.flatnonzero(expected))
        assert_allclose(part.weight, expected[part.row])
        assert_array_equal(part.target, table.y[part.row])
        for feature, line in enumerate(np.split(part.lines, 3)):
            in_order = part.row[line.astype(np.uint32)]
            assert_array_equal(np.sort(in_order), np.sort(part.row))
            assert_array_equal(x[in_order, feature], np.sort(x[part.row, feature]))


def test_sharing_missing_values_cannot_multiply_a_large_table_without_limit():
    rows, count = ALWAYS_SHARED_ROWS, 10 * int(MAX_COPIES)
    branch = np.where(np.arange(rows) < rows / 2, np.arange(rows) % count, SHARED).astype(np.int32)
    table = table_of(np.arange(rows), np.arange(rows) % 2)
    parts = partition(rows_of(table), branch, np.full(count, 1 / count))
    assert sum(len(part.row) for part in parts) == rows
    assert_allclose([part.weight.sum() for part in parts], rows / count, rtol=0.2)
