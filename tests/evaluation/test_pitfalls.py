import numpy as np
import pytest

from pukeko.evaluation.entities import repeated_entity
from pukeko.evaluation.outside import evaluate_model
from pukeko.evaluation.pitfalls import duplicates_across_folds, leaks, overlap
from pukeko.evaluation.summary import summarize
from pukeko.evaluation.training import training_facts, training_hashes
from pukeko.io import read_file
from pukeko.table.prepared import Roles, prepare_data
from tests.data import fit, public_file, public_table
from tests.evaluation.made import codes, dataset, estimated, noisy_line

RNG = np.random.default_rng(0)
NOISE, AMOUNT = RNG.normal(size=300), RNG.lognormal(size=300)
LATE = RNG.random(300) < 0.3
OUTCOME = np.where(LATE, "yes", "no")


def warnings_of(data, learner="c45", **settings):
    return summarize(estimated(data, learner, **settings)).warnings


def test_an_honest_result_has_no_warning():
    assert warnings_of(noisy_line(300)) == []


@pytest.mark.parametrize(
    ("leak", "y"),
    [
        (np.where(LATE, "sent", "not sent"), OUTCOME),
        (np.where(LATE ^ (np.arange(300) == 7), "sent", "not sent"), OUTCOME),
        (LATE * AMOUNT, OUTCOME),
        (np.where(LATE, AMOUNT, np.nan), OUTCOME),
        (np.log(AMOUNT), AMOUNT),
    ],
    ids=["a copy", "a copy with a slip", "a fee", "filled in afterwards", "a function of a number"],
)
def test_a_leak_is_named(leak, y):
    found = leaks(prepare_data(dataset(noise=NOISE, leak=leak, y=y)).table)
    assert [(notice.code, notice.column) for notice in found] == [("target_leak", "leak")]


def test_a_file_sorted_by_class_is_no_leak():
    assert leaks(prepare_data(dataset(flag=NOISE > 2, noise=NOISE, y=np.sort(OUTCOME))).table) == []


@pytest.mark.parametrize("name", ["iris", "vote", "mushroom", "hypothyroid", "colon", "cpu"])
def test_a_strong_feature_is_no_leak(name):
    assert leaks(public_table(name)) == []


def test_rows_entered_twice_are_found():
    twice = noisy_line(200, z=NOISE[100:]).take(np.r_[0:200, 0:30])
    (notice,) = (n for n in warnings_of(twice) if n.code == "duplicate_rows")
    assert set(notice.rows) <= set(range(30))


def test_rows_that_must_recur_among_few_values_are_not_called_copies():
    data = dataset(a=NOISE > 0, b=AMOUNT > 1, y=OUTCOME)
    assert "duplicate_rows" not in codes(warnings_of(data))


def test_copies_in_different_groups_are_not_called_copies():
    twice = np.tile(np.arange(150), 2)
    data = dataset(who=np.arange(300) // 2, a=NOISE[twice], b=AMOUNT[twice], y=OUTCOME[twice])
    halves = [np.arange(150), np.arange(150, 300)]
    mixed, grouped = (
        prepare_data(data, Roles(ignore=("who",))),
        prepare_data(data, Roles(group="who")),
    )
    assert codes(duplicates_across_folds(mixed, halves)) == ["duplicate_rows"]
    assert duplicates_across_folds(grouped, halves) == leaks(mixed.table) == []


def test_a_date_that_says_nothing_of_later_rows_is_no_leak():
    def leaking(y, **roles):
        data = dataset(day=np.arange(300) // 2, copy=y, y=y)
        return [notice.column for notice in leaks(prepare_data(data, Roles(**roles)).table)]

    seasons = np.repeat(["no", "yes", "no", "yes"], [100, 80, 70, 50])
    assert leaking(seasons) == ["day", "copy"]
    assert leaking(seasons, time="day") == leaking(np.repeat(OUTCOME[:30], 10)) == ["copy"]


def test_other_students_who_share_values_are_no_overlap():
    rng = np.random.default_rng(0)
    skill = rng.integers(20, size=4000)
    marks = {f"m{n}": 1.0 * skill + (rng.random(4000) < 0.15) for n in range(6)}
    hashes = training_hashes(
        prepare_data(dataset(**marks, y=np.where(skill > 9, "pass", "fail"))).table
    )
    hashes, rows = np.frombuffer(hashes, "<u8"), np.arange(2000)
    assert np.isin(hashes[2000:], hashes[:2000]).mean() > 0.5
    assert overlap(hashes[2000:], rows, hashes[:2000]) == []
    assert codes(overlap(hashes[:1500], rows[:1500], hashes[:2000])) == ["test_overlaps_training"]


def test_a_class_too_rare_for_the_folds_is_named():
    data = dataset(noise=NOISE, y=["odd"] * 4 + [*OUTCOME[4:]])
    (notice,) = (n for n in warnings_of(data) if n.code == "rare_class")
    assert "'odd' has fewer than 10 rows" in notice.message
    assert "rare_class" not in codes(warnings_of(data, folds=4))


@pytest.mark.parametrize(("learner", "y"), [("c45", OUTCOME), ("linear_regression", AMOUNT)])
def test_learning_from_noise_is_no_better_than_the_baseline(learner, y):
    assert "no_better_than_baseline" in codes(warnings_of(dataset(noise=NOISE, y=y), learner))


@pytest.mark.parametrize(("first", "overlaps"), [(150, True), (200, False)])
def test_a_test_set_that_overlaps_the_training_rows(first, overlaps):
    data = noisy_line(300)
    table = prepare_data(data.take(slice(200))).table
    held = evaluate_model(
        fit(table, "c45"),
        data.take(slice(first, None)),
        facts=training_facts(table),
        hashes=training_hashes(table),
    )
    assert codes(held.notices) == ["test_overlaps_training"] * overlaps
    assert all("50 of the 150 test rows" in notice.message for notice in held.notices)


@pytest.mark.parametrize("name", ["autoMpg", "cpu", "vehicle", "credit-g"])
def test_a_measurement_that_recurs_is_no_entity(name):
    data = read_file(public_file(f"uci/{name}.arff")).dataset
    assert repeated_entity(data, prepare_data(data)) is None


@pytest.mark.parametrize(("name", "likeness"), [("no_hint", 1), ("patient", 0)])
def test_an_entity_is_known_by_its_rows_or_by_its_name(name, likeness):
    who = np.arange(300) // 5
    columns = {"a": likeness * NOISE[who] + AMOUNT / 100, "b": likeness * AMOUNT[who] + NOISE / 100}
    data = dataset(**{name: who}, **columns, y=OUTCOME[who])
    assert repeated_entity(data, prepare_data(data)) == name
