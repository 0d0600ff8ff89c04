import numpy as np
import pandas as pd
import pytest

from pukeko.models import View
from pukeko.notices import collect_notices
from tests.data import example_table, fit
from tests.learners.rules.tables import accuracy, planted, table_of


def shown(table, **parameters):
    return fit(table, "rough_set", pruning="none", **parameters).structure(View())


def test_body_image_shows_one_of_its_two_reducts():
    model = fit(example_table("body_image"), "rough_set")
    structure = model.structure(View())
    assert (structure["reduct"], structure["dependency"]) == (["food_habit", "fitness_program"], 1)
    assert "Reduct: food_habit, fitness_program" in model.text(View())
    assert {rule["kind"] for rule in structure["rules"]} == {"certain"}


def test_without_fitness_program_it_finds_the_other():
    table = example_table("body_image", ignore=("fitness_program",))
    assert shown(table)["reduct"] == ["weight", "height", "food_habit"]


def test_food_habit_alone_gives_approximations_and_both_kinds_of_rule():
    structure = shown(example_table("body_image", features=("food_habit",)))
    assert structure["approximations"]["satisfied"] == {"lower": 3, "upper": 7}
    assert [(rule["conditions"][0]["text"], rule["kind"]) for rule in structure["rules"]] == [
        ("food_habit = vegetarian", "certain"),
        ("food_habit = no_red_meat", "certain"),
        ("food_habit = no_restriction", "possible"),
    ]


@pytest.mark.parametrize("seed", range(6))
def test_a_reduct_keeps_every_certain_row_and_has_nothing_to_spare(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(2, size=(40, 7)), columns=list("abcdefg"))
    frame = frame.assign(h=frame.a ^ frame.b, i=frame.c & frame.d)
    y = (frame.a & frame.e | frame.d) ^ (rng.random(40) < 0.1)

    def certain_rows(names):
        return (y.groupby([frame[name] for name in names]).transform("nunique") == 1).sum()

    structure = shown(table_of(y, **frame))
    reduct = structure["reduct"]
    assert certain_rows(reduct) == certain_rows(frame) == round(structure["dependency"] * 40)
    assert all(certain_rows(set(reduct) - {name}) < certain_rows(frame) for name in reduct)
    for rule in structure["rules"]:
        assert {condition["feature"] for condition in rule["conditions"]} <= set(reduct)
        assert (rule["kind"] == "certain") == (rule["alone"]["accuracy"] == 1)
    assert structure["default"]["rows"] == 0


def test_certain_rules_decide_the_whole_lower_approximation():
    """The possible rule, a = 0, gives the right class for a = 0 and b = 1 too."""
    counts = {(0, 0, 0): 8, (0, 0, 1): 2, (0, 1, 0): 3, (1, 0, 1): 4, (1, 1, 1): 4}
    a, b, y = np.repeat(list(counts), list(counts.values()), axis=0).T
    rules = shown(table_of(y, a=a, b=b))["rules"]
    assert [(rule["kind"], rule["rows"]) for rule in rules] == [
        ("certain", 8),
        ("certain", 3),
        ("possible", 10),
    ]


def test_a_feature_that_lured_the_greedy_search_is_dropped_again():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 200))
    table = table_of(a ^ b, lure=a ^ b ^ (rng.random(200) < 0.2), a=a, b=b)
    assert shown(table)["reduct"] == ["a", "b"]


def test_pruning_keeps_stray_rows_from_splitting_good_rules():
    rng = np.random.default_rng(0)
    cells = rng.integers(3, size=(8, 1400))
    y = (cells[0] == 1) ^ (rng.random(1400) < 0.1)
    table = table_of(y, **dict(zip("abcdefgh", cells, strict=True)))
    noisy, fresh = table.take(np.arange(400)), table.take(np.arange(400, 1400))
    pruned, whole = (fit(noisy, "rough_set", pruning=way) for way in ("confidence", "none"))
    assert pruned.size()["rules"] < 0.7 * whole.size()["rules"]
    assert accuracy(pruned, fresh) > accuracy(whole, fresh) + 0.02


@pytest.mark.parametrize(
    ("bound", "expected"),
    [({}, []), ({"max_features": 2}, ["search_limit"]), ({"max_rules": 2}, ["rule_limit"])],
)
def test_it_says_when_it_meets_a_bound(bound, expected):
    with collect_notices() as notices:
        structure = shown(planted(), **bound)
    assert [notice.code for notice in notices] == expected
    assert len(structure["reduct"]) == bound.get("max_features", 3)
    assert len(structure["rules"]) <= bound.get("max_rules", 6)
