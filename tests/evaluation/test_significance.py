"""A small, seeded part of the simulation in `bench.significance`."""

import pytest

from bench.rivals import Source
from bench.significance import (
    C45,
    METRICS,
    NAIVE_BAYES,
    PROTOCOLS,
    equal_rivals,
    power,
    share_significant,
)

UNBALANCED = Source(200, 0.7, share=0.15)


@pytest.mark.parametrize(
    ("protocol", "learner", "source", "tables"),
    [
        ("10 folds, 3 repeats", C45, Source(100, 0), 10),
        ("30 folds", {"algorithm": "one_r"}, Source(100, 0.7), 3),
        ("5 folds", {"algorithm": "linear_regression"}, Source(100, 0.5, share=None), 8),
        ("grouped folds", NAIVE_BAYES, Source(100, 0.7), 10),
        ("holdout", C45, UNBALANCED, 10),
        ("3 holdouts", C45, Source(100, 0.7), 8),
        ("test set", NAIVE_BAYES, Source(100, 0.7), 15),
    ],
)
def test_equal_learners_differ_no_more_than_one_time_in_twenty(protocol, learner, source, tables):
    rivals = equal_rivals(learner, source, PROTOCOLS[protocol][0], tables)
    rates = [share_significant(rivals, metric) for metric in METRICS[rivals[0][0].task]]
    # So few tables measure one rate only roughly.
    assert sum(rates) / len(rates) <= 0.05 and max(rates) <= 0.07


@pytest.mark.parametrize("protocol", ["10 folds", "holdout", "bootstrap", "test set"])
def test_a_better_learner_is_often_found_out(protocol):
    assert power(PROTOCOLS[protocol][0], tables=10) >= 0.2
