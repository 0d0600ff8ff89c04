"""Sampled values keep to their stated error, and to a budget."""

import numpy as np
import pytest

from pukeko.errors import TooLarge
from pukeko.explain.shapley.problem import Problem
from pukeko.explain.shapley.solving import MOST_WORK, solve
from pukeko.serving import predictor
from pukeko.table.samples import mixed_table
from tests.data import fit


def alliances(players, cost, rng, largest=5):
    """Return a game in which some sets each win a prize when all their members are known.

    Also its exact values, which are the prizes shared evenly, and a list of the coalitions' counts.
    """
    members = np.zeros((2 * players, players), dtype=bool)
    for line in members:
        line[rng.choice(players, rng.integers(1, largest + 1), replace=False)] = True
    prizes, sizes, asked = rng.standard_t(3, len(members)), members.sum(axis=1), []

    def play(known):
        asked.append(len(known))
        return (known @ members.T.astype(np.float32) == sizes) @ prizes + 7

    problem = Problem(play, prizes.sum() + 7, np.ones(players, dtype=bool), cost, lambda own: own)
    return problem, (prizes / sizes) @ members, asked


@pytest.mark.parametrize(
    ("players", "cost"),
    [(14, 1e6), (40, 1e5), (14, 8.5e6), (40, 2e7)],
    ids=["one round", "several rounds", "orders", "orders in groups"],
)
def test_the_stated_error_holds_and_is_not_far_too_wide(players, cost):
    rng, shares = np.random.default_rng(0), []
    for _ in range(60):
        problem, exact, asked = alliances(players, cost, rng)
        baseline, values, error = solve(problem)
        assert (baseline, baseline + values.sum()) == pytest.approx((7, problem.whole))
        assert sum(asked) * cost <= 1.01 * MOST_WORK
        shares.append(np.abs(values - exact).max() / error)
    assert np.mean(np.array(shares) > 1) <= 0.05 and np.median(shares) > 0.2


def test_a_cheap_game_is_sampled_until_the_error_is_a_twentieth_of_the_largest_value():
    problem, exact, _ = alliances(20, 1e3, np.random.default_rng(0))
    _, values, error = solve(problem)
    assert np.abs(values - exact).max() < error <= 0.05 * np.abs(values).max()


@pytest.mark.parametrize(("players", "largest"), [(10, 5), (30, 2), (501, 2)])
def test_few_players_and_players_that_act_in_pairs_get_exact_values(players, largest):
    problem, exact, _ = alliances(
        players, 1e4 if players < 500 else 2e5, np.random.default_rng(0), largest
    )
    np.testing.assert_allclose(solve(problem).values, exact, atol=1e-9)


def test_a_call_that_would_explain_for_too_long_is_refused(monkeypatch):
    table, options = mixed_table(), predictor.PredictOptions(explain=True)
    tree = predictor.Predictor(fit(table, "c45"))
    monkeypatch.setattr(predictor, "SECONDS_TO_FIND_PACE", 0)
    monkeypatch.setattr(predictor, "MAX_SECONDS_EXPLAINING", 0)
    assert tree.predict(table.x[:1], options).explanations
    with pytest.raises(TooLarge, match="score it with 'reasons'"):
        tree.predict(table.x, options)
