from functools import partial

import numpy as np
import pytest

from pukeko.learners.automl import auto, search, trials
from pukeko.learners.automl.portfolio import Candidate
from pukeko.learners.automl.search import blend_weights
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.trees.stump import Stump
from pukeko.metrics.rows import PredictedRows
from pukeko.models import View
from pukeko.notices import collect_notices
from pukeko.table.prepared import prepare_data
from tests.data import fit
from tests.evaluation.made import codes, dataset, noisy_line

UNHURRIED = 3600


def board(model):
    return model.structure(View())["leaderboard"]


def test_it_finds_a_pattern_that_no_line_can():
    a, b = np.random.default_rng(0).normal(size=(2, 500))
    table = prepare_data(dataset(a=a, b=b, y=a * b > 0)).table
    model = fit(table.take(np.arange(140)), "auto", seconds=UNHURRIED)
    assert np.mean(model.choose(model.predict(table.x[140:])) == table.y[140:]) > 0.9
    scores = [trial["score"] for trial in board(model)]
    assert scores == sorted(scores, reverse=True)
    assert sum(trial["weight"] for trial in board(model)) == pytest.approx(1)
    assert not any(t["weight"] for t in board(model) if t["learner"]["algorithm"] == "logistic")


def test_without_blending_the_winner_stands_alone():
    x = np.random.default_rng(0).normal(size=100)
    table = prepare_data(dataset(x=x, y=3 * x + 1)).table
    model = fit(table, "auto", seconds=UNHURRIED, blend=False)
    (chosen,) = model.structure(View())["chosen"]
    assert chosen["algorithm"] == "linear_regression"
    assert model.predict(table.x)[:, 0] == pytest.approx(table.y, abs=0.2)


def test_a_blend_takes_those_whose_errors_cancel():
    y, error, noise = np.random.default_rng(0).normal(size=(3, 400))
    rows = partial(PredictedRows, classes=(), actual=y, label=None, weight=np.ones(400), unit=None)
    answers = [rows(outputs=(y + off)[:, None]) for off in (error, -error, 5 * noise)]
    assert blend_weights(answers) == pytest.approx([0.5, 0.5, 0])


class Stopwatch:
    now = 0.0

    def __call__(self):
        return self.now


def timed(stopwatch, seconds_a_row, kind=ZeroR, effort=None):
    """A candidate whose fits take no time but on the stopwatch."""

    class Slow(kind):
        percent: int = 100

        def fit(self, table, rng):
            stopwatch.now += 0.002 + seconds_a_row * len(table) * self.percent / 100
            return super().fit(table, rng)

    return Candidate(Slow, AutoEntry({}, effort=effort))


@pytest.fixture
def stopwatch(monkeypatch):
    """One good learner among useless ones, some of them very slow."""
    watch = Stopwatch()
    portfolio = [
        timed(watch, 1e-5),
        timed(watch, 1e-3, effort="percent"),
        timed(watch, 1e-4, kind=Stump),
        timed(watch, 3e-4),
    ]
    for module in (auto, trials, search):
        monkeypatch.setattr(module, "clock", watch)
    monkeypatch.setattr(search, "candidates_for", lambda table: portfolio)
    return watch


@pytest.mark.parametrize("seconds", [1, 5, 20])
@pytest.mark.parametrize("rows", [800, 5000, 60_000])
def test_it_keeps_its_budget(stopwatch, rows, seconds):
    model = fit(prepare_data(noisy_line(rows)).table, "auto", seconds=seconds)
    assert 0 < stopwatch.now <= 1.05 * seconds
    assert board(model)[0]["learner"]["algorithm"] == "stump"


def test_the_leader_gets_a_third_of_the_time_and_a_sample_is_owned_up_to(stopwatch):
    with collect_notices() as notices:
        best = board(fit(prepare_data(noisy_line(100_000)).table, "auto", seconds=5))[0]
    rows = int(best["note"].split()[-2].replace(",", ""))
    assert rows * 1e-4 > 5 / 3
    assert codes(notices) == ["budget_too_small"]
