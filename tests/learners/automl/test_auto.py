from contextvars import copy_context
from functools import partial

import numpy as np
import pytest

from pukeko.kernels import thread_budget
from pukeko.learners import bagged
from pukeko.learners.automl import auto, search, trials
from pukeko.learners.automl.blending import blend_weights, held_out_choice
from pukeko.learners.automl.portfolio import Candidate
from pukeko.learners.bagged import Folds
from pukeko.learners.boosting.gradient_boosting import GradientBoosting
from pukeko.learners.boosting.rounds import Boosting
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.learners.spaces import AutoEntry
from pukeko.learners.trees.stump import Stump
from pukeko.metrics.rows import PredictedRows
from pukeko.models import View
from pukeko.notices import collect_notices
from pukeko.table.prepared import prepare_data
from tests.data import fit
from tests.evaluation.made import codes, dataset, noisy_line
from tests.features.tables import halves, orders, table_from
from tests.learners.trees.tables import accuracy, noisy_numbers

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
    assert blend_weights(answers, np.array([4000, 5000, 0])).tolist()[1] == 0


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
    for module in (auto, trials, search, bagged):
        monkeypatch.setattr(module, "clock", watch)
    monkeypatch.setattr(auto, "candidates_for", lambda table, readable: portfolio)
    return watch


@pytest.mark.parametrize("seconds", [1, 5, 20])
@pytest.mark.parametrize("rows", [800, 5000, 60_000])
def test_it_keeps_its_budget(stopwatch, rows, seconds):
    model = fit(prepare_data(noisy_line(rows)).table, "auto", seconds=seconds)
    assert 0 < stopwatch.now <= 1.05 * seconds
    assert board(model)[0]["learner"]["algorithm"] == "stump"


def test_a_sample_is_owned_up_to(stopwatch):
    with collect_notices() as notices:
        best = board(fit(prepare_data(noisy_line(100_000)).table, "auto", seconds=5))[0]
    rows = int(best["note"].split()[-2].replace(",", ""))
    assert 3000 < rows < 50_000
    assert codes(notices) == ["budget_too_small"]


def test_the_clock_stops_a_booster(stopwatch, monkeypatch):
    advance = Boosting.advance

    def slow(self, allowed, split):
        stopwatch.now += 0.1
        return advance(self, allowed, split)

    monkeypatch.setattr(Boosting, "advance", slow)
    folds = Folds.cross(noisy_numbers(2000, classes=2), np.random.default_rng(0))
    bag = GradientBoosting(learning_rate=0.02).bag(folds, np.random.default_rng(0), deadline=2.2)
    assert (bag.steps, bag.is_cut_short) == (4, True) and stopwatch.now <= 2.2


def test_the_reported_score_is_not_lifted_by_choosing():
    rng = np.random.default_rng(0)
    table = noisy_numbers(100, classes=2)
    folds, chosen, reported = Folds.cross(table, rng), [], []
    for _ in range(10):
        guesses = list(rng.dirichlet([1, 1], size=(60, 100)))
        weights = blend_weights([folds.predicted(own) for own in guesses])
        chosen.append(folds.predicted(np.tensordot(weights, guesses, 1)).scores()["accuracy"])
        reported.append(held_out_choice(folds, guesses, blend_weights).scores()["accuracy"])
    assert np.mean(chosen) > 0.6 and np.mean(reported) == pytest.approx(0.5, abs=0.05)


@pytest.fixture(scope="module")
def split():
    return tuple(halves(table_from(orders(800))))


def test_on_two_threads_it_tries_every_family_and_its_score_holds_on_new_rows(split):
    context = copy_context()
    context.run(thread_budget.set, 2)
    model = context.run(fit, split[0], "auto", seconds=UNHURRIED)
    tried = {entry["learner"]["algorithm"] for entry in board(model) if entry["score"]}
    assert tried >= {"gradient_boosting", "embedding_mlp", "extra_trees", "logistic", "svm"}
    reported = model.structure(View())["scores"]["accuracy"]
    assert 0.75 < reported == pytest.approx(accuracy(model, split[1]), abs=0.06)


@pytest.mark.parametrize("goal", ["fast", "readable"])
def test_one_model_is_kept_and_its_cost_is_said(split, goal):
    with collect_notices() as notices:
        model = fit(split[0], "auto", seconds=UNHURRIED, goal=goal)
    shown = model.structure(View())
    assert (
        len(shown["chosen"]) == 1
        and model.size().get("networks", 1) == 1
        and "members" not in model.size()
    )
    assert codes(notices) == ["single_model"] and accuracy(model, split[1]) > 0.7
    for scores in (shown["scores"], shown["blend_scores"]):
        assert f"{scores['log_loss']:.4g}" in notices[0].message
    if goal == "readable":
        assert "refund" in model.text(View()) and next(iter(model.size().values())) <= 32
