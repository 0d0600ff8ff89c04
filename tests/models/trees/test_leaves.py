"""A forest of many classes keeps only its leaves' shares, and must answer as if it kept all."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pukeko.errors import InvalidInput
from pukeko.explain.shapley.tree_walks import CoveredTrees
from pukeko.export.forks import forks_of
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from tests.data import fit
from tests.learners.trees.tables import noisy_numbers

CLASSES = 12
ROWS = np.where(np.eye(6, 4), np.nan, noisy_numbers(6, CLASSES, seed=1).x)


@cache
def sparse_and_full():
    sparse = fit(noisy_numbers(300, CLASSES), "random_forest", trees=4, min_leaf=3)
    full = replace(sparse, nodes=sparse.leaves.filled_into(sparse.nodes, CLASSES), leaves=None)
    return load_model(dump_model(sparse)), load_model(dump_model(full))


def test_its_size_does_not_follow_the_classes():
    forest = fit(noisy_numbers(1000, classes=200), "random_forest", trees=5)
    assert len(dump_model(forest)) < 60 * len(forest.nodes.test)


def test_it_predicts_and_is_shown_alike():
    sparse, full = sparse_and_full()
    assert_array_equal(sparse.predict(ROWS), full.predict(ROWS))
    for view in (View(), View(member=0), View(member=3)):
        assert sparse.structure(view) == full.structure(view)
    assert [sparse.explain(row) for row in ROWS] == [full.explain(row) for row in ROWS]


def test_its_coalitions_answer_alike():
    known, players = np.random.default_rng(0).random((9, 4)) < 0.5, np.arange(4, dtype=np.int32)
    sums = (
        CoveredTrees.of(own.nodes, players, CLASSES, own.leaves).sums(own.roots, ROWS[0], known)
        for own in sparse_and_full()
    )
    assert_allclose(*sums)


def test_it_is_exported_alike():
    one, other = (
        forks_of(own.nodes, own.schema, own.roots, values=own.leaves) for own in sparse_and_full()
    )
    for own, others in zip(one, other, strict=True):
        assert_array_equal(own, others)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("starts", lambda starts: starts[1:]),
        ("starts", lambda starts: np.roll(starts, 1)),
        ("starts", lambda starts: np.append(starts[:1], np.maximum(starts[1:], 1))),
        ("outputs", lambda outputs: outputs + 1),
        ("outputs", lambda outputs: outputs - 1),
        ("amounts", lambda amounts: amounts[:-1]),
        ("amounts", lambda amounts: amounts / 2),
        ("amounts", lambda amounts: amounts * np.nan),
    ],
)
def test_leaves_that_make_no_sense_are_refused(name, change):
    forest = sparse_and_full()[0]
    leaves = replace(forest.leaves, **{name: change(getattr(forest.leaves, name))})
    with pytest.raises(InvalidInput, match="damaged"):
        load_model(dump_model(replace(forest, leaves=leaves)))


def test_values_must_be_in_one_place():
    sparse, full = sparse_and_full()
    for model in (replace(sparse, leaves=None), replace(full, leaves=sparse.leaves)):
        with pytest.raises(InvalidInput, match="damaged"):
            load_model(dump_model(model))
