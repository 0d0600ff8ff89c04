import math

import numpy as np
import pytest

from pukeko.learners.rules.quality import Quality
from pukeko.learners.rules.ripper.description_length import exception_bits, rule_bits
from pukeko.learners.rules.ripper.growth import grow_rule
from pukeko.learners.rules.ripper.ripper import ClassSearch, Ripper
from pukeko.table import Column
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.rules.tables import (
    PLANTED_RULES,
    accuracy,
    default_of,
    planted,
    rules_of,
    table_of,
)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_it_finds_the_planted_rules_and_no_others(noise):
    model = fit(planted(1000, noise), "ripper")
    assert (set(rules_of(model)), default_of(model)) == (PLANTED_RULES, "no")


def test_it_finds_them_in_a_long_table_too():
    assert set(rules_of(fit(planted(24_000, 0.1), "ripper", optimizations=1))) == PLANTED_RULES


def test_a_few_rows_of_a_long_table_grow_the_rule_that_they_would_alone():
    table = mixed_table(rows=12_000)
    signed = np.where(table.y == 1, 1.0, -1.0) * (np.arange(12_000) % 40 == 0)
    alone = grow_rule(table.take(np.flatnonzero(signed)), signed[signed != 0], 2.0)
    assert len(alone) > 1 and np.array_equal(grow_rule(table, signed, 2.0), alone)


def test_noise_alone_seldom_gives_a_rule():
    cells = np.random.default_rng(0).random((10, 3, 500))
    models = [fit(table_of(y < 0.2, x=x, z=z), "ripper") for y, x, z in cells]
    assert sum(len(rules_of(model)) for model in models) <= 3


def test_classes_come_rarest_first_and_the_commonest_is_the_default():
    y = np.repeat([0, 1, 2, 3], [30, 60, 10, 20])
    model = fit(table_of(y, Column("y", "nominal", tuple("abcd")), x=y), "ripper")
    assert ([label for _, label in rules_of(model)], default_of(model)) == (["c", "d", "a"], "b")


def conditions_on_offer(table, covered):
    for feature, cells in enumerate(table.columns):
        for value in np.unique(cells[covered & ~np.isnan(cells)]):
            if table.schema.levels[feature]:
                yield cells == value
            elif (cells[covered] > value).any():
                yield from (cells <= value, cells > value)


@pytest.mark.parametrize("label", range(3))
def test_a_rule_grows_by_the_best_foil_gain_until_it_is_pure(label):
    table = mixed_table()
    weights = np.random.default_rng(label).uniform(0.5, 2, len(table))
    sides = np.array([table.y == label, table.y != label]) * weights
    quality, covered = Quality("foil_gain", sides.sum(axis=1)), np.ones(len(table), dtype=bool)
    for feature, low, high in grow_rule(table, sides[0] - sides[1], 0.1):
        options = np.array([sides @ (covered & met) for met in conditions_on_offer(table, covered)])
        parent, cells = sides @ covered, table.columns[int(feature)]
        covered &= (low < cells) & (cells <= high)
        best = quality.of(options, 0, parent).max()
        assert quality.of(sides @ covered, 0, parent) == pytest.approx(best)
    assert sides[0] @ covered > 0 == sides[1] @ covered


def test_the_bits_of_a_rule_and_of_its_mistakes():
    # Four conditions of sixteen: 2 + 2 bits for the length, and 16 choices at one in four. Halved.
    assert rule_bits(4, 16) == pytest.approx((4 + 4 * 2 + 12 * math.log2(4 / 3)) / 2)
    assert exception_bits(right=20, wrong=0, positives=20, total=63) == 6
    # Of 8 covered rows 4 are wrong, at a bit a row; 6 errors are expected among the other 24.
    uncovered = 4 * math.log2(24 / 6) + 20 * math.log2(24 / 18)
    assert exception_bits(4, 4, 8, 32) == pytest.approx(math.log2(33) + 8 + uncovered)


def test_optimisation_replaces_a_narrow_rule_and_revises_a_wide_one():
    search = ClassSearch(Ripper(), planted(), 1, 49, np.random.default_rng(1))
    a_is_1, b_is_2, x_high, z_low = [0, 0, 1], [1, 1, 2], [3, 7.5, np.inf], [4, -np.inf, 4.5]
    for tests in ([x_high, z_low], [b_is_2]):
        search.rules.append(search.rule_of(np.array(tests, dtype=float)))
        search.times_covered[search.rules[-1].rows] += 1
    search.optimize()
    assert [rule.tests.tolist() for rule in search.rules] == [[x_high], [b_is_2, a_is_1]]


def test_optimisation_makes_a_hard_concept_more_accurate():
    cells = np.random.default_rng(0).normal(size=(5, 6000))
    y = cells[0] * np.sign(cells[1]) + cells[2] + np.abs(cells[3]) + cells[4] > 1
    table = table_of(y, **dict(zip("abcd", cells, strict=False)))
    train, test = table.take(np.arange(2000)), table.take(np.arange(2000, 6000))
    rough, good = (
        np.mean([accuracy(fit(train, "ripper", seed, optimizations=n), test) for seed in range(4)])
        for n in (0, 4)
    )
    assert good > rough + 0.01


def test_min_rows_keeps_out_small_rules():
    assert ("a = 1 and b = 2", "yes") not in rules_of(fit(planted(), "ripper", min_rows=60))
