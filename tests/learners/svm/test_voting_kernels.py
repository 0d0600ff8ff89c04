"""The manual's recipe for a vote among kernels."""

import json
import re

import numpy as np
from numpy.testing import assert_allclose

from tests.data import ROOT, fit
from tests.learners.clouds import accuracy, numeric_table

MANUAL = (ROOT / "docs" / "svm-and-neural.md").read_text(encoding="utf-8")
RECIPE = json.loads(re.search(r'\{"algorithm": "voting".*?\]\}', MANUAL, re.DOTALL)[0])


def test_the_vote_is_the_mean_of_its_kernels_and_does_well_where_one_of_them_cannot():
    x = np.random.default_rng(0).normal(size=(700, 3))
    table = numeric_table(x, np.linalg.norm(x[:, :2], axis=1) > 1.2, classes=2)
    train, test = table.take(np.arange(200)), table.take(np.arange(200, 700))
    vote, alone = fit(train, **RECIPE), [fit(train, **member) for member in RECIPE["members"]]
    assert len({member["kernel"] for member in RECIPE["members"]}) == len(alone) > 2
    assert_allclose(vote.predict(test.x), np.mean([m.predict(test.x) for m in alone], axis=0))
    worst, *_, best = sorted(accuracy(member, test) for member in alone)
    assert worst + 0.2 < best - 0.03 < accuracy(vote, test)
