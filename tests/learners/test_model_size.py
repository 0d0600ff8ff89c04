"""The size that is foretold for an ensemble, against the size that it turns out to have."""

from dataclasses import replace

import numpy as np
import pytest

from pukeko.errors import TooLarge
from pukeko.learners import model_size, parse_learner
from pukeko.learners.memory import loaded_for, memory_limit
from pukeko.models.archive import dump_model
from tests.data import fit
from tests.learners.trees.tables import noisy_numbers

FOREST = {"algorithm": "random_forest", "trees": 8}


def foretold(table, learner):
    return sum(part.at(len(table)) for part in model_size.growths(parse_learner(learner), table))


@pytest.mark.parametrize(
    ("classes", "learner"),
    [
        (2, FOREST),
        (0, FOREST | {"min_leaf": 5}),
        (3, FOREST | {"algorithm": "extra_trees"}),
        (2, {"algorithm": "voting", "members": [FOREST, FOREST, {"algorithm": "naive_bayes"}]}),
        (2, {"algorithm": "adaboost", "rounds": 6}),
        (2, {"algorithm": "bagging", "base": {"algorithm": "knn"}, "out_of_bag": False}),
    ],
)
def test_a_tenth_of_the_rows_foretell_the_size(classes, learner, monkeypatch):
    monkeypatch.setattr(model_size, "MIN_ROWS_OF_ALL_MEMBERS", 0)
    monkeypatch.setattr(model_size, "TRIAL_ROWS", 4000)
    table = noisy_numbers(40_000, classes)
    actual = len(dump_model(fit(table, **learner)))
    assert foretold(table, learner) == pytest.approx(actual, rel=0.3)


def test_a_forest_is_refused_for_noise_and_not_for_rows():
    noisy, forest = noisy_numbers(200_000, 2), parse_learner({"algorithm": "random_forest"})
    clean = replace(noisy, y=1.0 * (noisy.x[:, 0] > np.median(noisy.x[:, 0])))
    before = memory_limit.set(600e6)
    try:
        assert loaded_for(forest, clean) is clean
        with pytest.raises(TooLarge, match="smaller ensemble"):
            loaded_for(forest, noisy)
    finally:
        memory_limit.reset(before)
