"""Kernels check no bounds, so an archive's arrays must be proved sound before they are used."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pukeko.errors import InvalidInput
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.models.trees import Nodes, walk
from pukeko.models.trees.nodes import AT_MOST, BANDED, EQUALS, LEAF, ROUTED
from pukeko.table.samples import mixed_table
from tests.data import fit

LEARNERS = {
    "multiway": {"algorithm": "c45", "pruning": "none"},
    "one_value": {"algorithm": "c45", "splits": "binary", "pruning": "none"},
    "bands": {"algorithm": "chaid", "significance": 1, "max_depth": 2},
    "forest": {"algorithm": "random_forest", "trees": 3, "max_depth": 3},
    "booster": {"algorithm": "gradient_boosting", "rounds": 2, "max_leaves": 5},
}
WHOLE_NUMBERS = [-(2**31), -1, 0, 1, 2, 3, 5, 1000, 2**31 - 1]
FRACTIONS = [np.nan, np.inf, -np.inf, -1, 0, 0.5, 2, 1e299, -1e299, 1e308]


@cache
def sound(kind):
    return fit(mixed_table(), **LEARNERS[kind])


def with_array(model, name, array):
    if name in Nodes._fields:
        return replace(model, nodes=model.nodes._replace(**{name: array}))
    return replace(model, **{name: array})


def array_of(model, name):
    return getattr(model.nodes if name in Nodes._fields else model, name).copy()


def assert_refused(model):
    with pytest.raises(InvalidInput, match="damaged"):
        load_model(dump_model(model))


@pytest.mark.parametrize(
    ("kind", "test", "name", "value"),
    [
        ("multiway", AT_MOST, "first_child", 0),
        ("multiway", AT_MOST, "first_child", 2**31 - 1),
        ("multiway", AT_MOST, "branches", 3),
        ("multiway", AT_MOST, "feature", -1),
        ("multiway", AT_MOST, "feature", 1),
        ("multiway", AT_MOST, "threshold", np.nan),
        ("multiway", AT_MOST, "test", 5),
        ("multiway", LEAF, "feature", 6),
        ("multiway", LEAF, "share", 2),
        ("multiway", LEAF, "value", 1),
        ("multiway", LEAF, "weight", -1),
        ("multiway", ROUTED, "offset", 2**31 - 1),
        ("multiway", ROUTED, "feature", 0),
        ("one_value", EQUALS, "threshold", 4),
        ("one_value", EQUALS, "threshold", 0.5),
        ("bands", BANDED, "offset", -1),
    ],
)
def test_a_node_that_makes_no_sense_is_refused(kind, test, name, value):
    model = sound(kind)
    array = array_of(model, name)
    array[np.flatnonzero(model.nodes.test == test)[0]] = value
    assert_refused(with_array(model, name, array))


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("multiway", "routes", lambda routes: routes + 4),
        ("multiway", "routes", lambda routes: routes[:-1]),
        ("multiway", "share", lambda share: share[:-1]),
        ("multiway", "value", lambda value: value[:, :2]),
        ("multiway", "feature", lambda feature: feature.astype(np.int64)),
        ("bands", "cuts", lambda cuts: cuts[::-1]),
        ("forest", "roots", lambda roots: roots[::-1]),
        ("forest", "roots", lambda roots: roots[:0]),
        ("booster", "slots", lambda slots: slots + 1),
        ("booster", "baseline", lambda baseline: baseline - np.inf),
    ],
)
def test_an_array_that_does_not_fit_is_refused(kind, name, change):
    model = sound(kind)
    assert_refused(with_array(model, name, change(array_of(model, name))))


@pytest.mark.parametrize("kind", LEARNERS)
def test_whatever_is_let_in_stays_within_its_arrays_and_can_be_shown(kind, monkeypatch):
    # As plain Python, the kernels raise where they would have read past an array.
    for name in ("_add_leaves", "_descend"):
        monkeypatch.setattr(walk, name, getattr(walk, name).py_func)
    model, rng = sound(kind), np.random.default_rng(0)
    x = np.vstack([mixed_table().x[:8], np.full(6, np.nan)])
    names = [name for name in Nodes._fields if array_of(model, name).size]
    names += [name for name in ("roots", "slots", "baseline", "prior") if name in vars(model)]
    verdicts = set()
    for name in names * 15:
        array = array_of(model, name)
        choices = WHOLE_NUMBERS if array.dtype == np.int32 else FRACTIONS
        array.flat[rng.integers(array.size)] = rng.choice(choices)
        try:
            loaded = load_model(dump_model(with_array(model, name, array)))
        except InvalidInput:
            verdicts.add("refused")
            continue
        verdicts.add("let in")
        view = View(member=0 if hasattr(model, "roots") else None)
        shown = [loaded.structure(view), loaded.explain(x[0]), loaded.explain(x[-1])]
        json.dumps([*shown, loaded.importance().tolist()], allow_nan=False)
        assert loaded.text(view) and loaded.dot(view)
        assert np.allclose(loaded.predict(x).sum(axis=1), 1)
    assert verdicts == {"refused", "let in"}
