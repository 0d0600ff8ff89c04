"""Splits keep groups together, and test on later rows than they learn from."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pukeko.table import Column, Schema, Table
from pukeko.table.folds import fold_rows, holdout_rows, time_cuts

TARGET = Column("y", "nominal", ("a", "b"))


def table_of(y, groups=None, times=None):
    y = np.array(y, dtype=np.float64)
    return Table(
        Schema((), TARGET),
        np.empty((len(y), 0)),
        y,
        np.ones(len(y)),
        groups=None if groups is None else np.array(groups, dtype=np.int32),
        times=None if times is None else np.array(times, dtype=np.float64),
    )


def every_split(table):
    rng = np.random.default_rng(0)
    return [*fold_rows(table, 4, rng), holdout_rows(table, 0.3, rng)]


rows = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 8)), min_size=4, max_size=40).filter(
    lambda rows: len({code for _, code in rows}) > 1
)


@given(rows)
def test_no_group_is_on_both_sides(rows):
    table = table_of([y for y, _ in rows], groups=[group for _, group in rows])
    for train, test in every_split(table):
        assert len(train) and len(test) and sorted([*train, *test]) == list(range(len(table)))
        assert not set(table.groups[train]) & set(table.groups[test])


@given(rows)
def test_test_rows_come_later(rows):
    table = table_of([y for y, _ in rows], times=[time for _, time in rows])
    for train, test in every_split(table):
        assert train.tolist() == np.flatnonzero(table.times < table.times[test].min()).tolist()
    tested = np.concatenate([test for _, test in every_split(table)[:-1]])
    assert len(set(tested)) == len(tested)


@pytest.mark.parametrize("span", [3, 30, 300])
def test_groups_and_times_hold_together(span):
    rng = np.random.default_rng(span)
    groups = rng.integers(60, size=600)
    table = table_of(groups % 2, groups, 5 * groups + rng.integers(span, size=600))
    for train, test in every_split(table):
        assert table.times[train].max() < table.times[test].min()
        assert not set(table.groups[train]) & set(table.groups[test])
        assert len(train) >= 40 and len(test) >= 30


def test_stretches_are_even_unless_moments_are_not():
    assert time_cuts(np.arange(12.0), 3) == [3, 6, 9]
    assert time_cuts(np.array([0.0] * 20 + [1, 2, 3]), 5) == [1, 2, 3]


def test_a_grouped_holdout_has_its_share_of_each_class():
    groups = np.arange(1000) // 5
    table = table_of(groups < 20, groups)
    for seed in range(5):
        _, test = holdout_rows(table, 0.3, np.random.default_rng(seed))
        assert len(test) == 300 and abs(table.y[test].sum() - 30) <= 5
