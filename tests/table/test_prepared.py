"""The defaults of training: which column is what."""

import numpy as np
import pytest

from pukeko.errors import InvalidInput
from pukeko.table.prepared import Roles, prepare_data
from tests.io.reading import read, warnings

ROWS = 40
SIZE = [round(1.7 * row % 9, 1) for row in range(ROWS)]
SCATTERED = [row * 7919 % 100_003 for row in range(60)]
LATE = ["no", "no", "no", "yes"] * 10


def dataset(**columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return read("".join(",".join(map(str, line)) + "\n" for line in lines), header=1).dataset


def posed(values, tasks=("classification", "regression"), **roles):
    """The target's values are repeated to fill the rows."""
    return prepare_data(dataset(size=SIZE, y=(values * ROWS)[:ROWS]), Roles(**roles), tasks)


def features(prepared):
    return [feature.name for feature in prepared.table.schema.features]


def test_the_target_is_the_last_column_with_no_other_role():
    data = dataset(size=SIZE, late=LATE, fold=[1, 2] * 20, heft=[2] * ROWS)
    prepared = prepare_data(data, Roles(weight="heft"), reserved=["fold"])
    assert (prepared.table.schema.target.name, features(prepared)) == ("late", ["size"])
    assert prepared.table.weights.tolist() == [2] * ROWS


def test_features_and_ignore_choose_the_columns():
    data = dataset(a=SIZE, b=SIZE, c=SIZE, late=LATE)
    assert features(prepare_data(data, Roles(features=("c", "a")))) == ["c", "a"]
    assert features(prepare_data(data, Roles(ignore=("b",)))) == ["a", "c"]
    assert features(prepare_data(data, Roles(target="b"))) == ["a", "c", "late"]


@pytest.mark.parametrize(
    ("target", "classes"),
    [
        (["+", "-"], ("+", "-")),
        ([0, 1], ("0", "1")),
        ([1.0, 0.0], ("0", "1")),
        ([10, 2, 1], ("1", "2", "10")),
        (["v10", "v2"], ("v2", "v10")),
        (list(range(20)), tuple(map(str, range(20)))),
        (list(range(21)), ()),
        ([0.5, 1], ()),
    ],
)
def test_the_target_decides_the_task(target, classes):
    assert posed(target).table.schema.classes == classes


def test_whole_numbers_that_hardly_recur_are_amounts():
    assert prepare_data(dataset(size=SIZE[:5], y=[3, 9, 4, 4, 7])).table.schema.task == "regression"


def test_a_date_is_a_target_only_on_request():
    days = [f"2024-03-{day:02}" for day in range(1, 31)]
    with pytest.raises(InvalidInput, match="is a date"):
        posed(days)
    assert len(posed(days, task="classification").table.schema.classes) == 30


@pytest.mark.parametrize(("order", "task"), [("random", "classification"), ("kept", "regression")])
@pytest.mark.parametrize(("first", "step"), [(1, 1), (2, 1), (101, 1), (10, 10)])
@pytest.mark.parametrize("seed", range(5))
def test_many_whole_numbers_are_classes_if_neighbours_are_no_more_alike(
    order, task, first, step, seed
):
    rng = np.random.default_rng(seed)
    y = rng.integers(1, 27, 600)
    rising = np.linspace(0, 3, 27)
    means = [rng.permutation(rising) if order == "random" else rising for _ in range(3)]
    columns = {f"x{n}": (own[y] + rng.normal(size=600)).round(2) for n, own in enumerate(means)}
    prepared = prepare_data(dataset(**columns, y=first + step * (y - 1)))
    assert prepared.table.schema.task == task and list(warnings(prepared)) == ["guessed_task"]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        *((name, "regression") for name in ("amount_paid", "days_valid", "uric_acid", "max_bid")),
        *((name, "regression") for name in ("students_per_class", "SizeOfCluster")),
        *((name, "classification") for name in ("covertype", "ShopID", "classid", "price_class")),
    ],
)
def test_a_name_makes_classes_only_by_its_own_words(name, task):
    x = np.random.default_rng(1).uniform(-2, 2, 400).round(2)
    prepared = prepare_data(dataset(x=x, **{name: np.round(8 * x + 50)}))
    assert prepared.table.schema.task == task


def test_uneven_numbers_are_amounts_and_warned_of_only_in_doubt():
    rng = np.random.default_rng(1)
    kinds = rng.integers(0, 26, 600)
    coded = prepare_data(dataset(x=rng.permutation(26)[kinds], y=100 + kinds**2))
    assert coded.table.schema.task == "regression" and list(warnings(coded)) == ["guessed_task"]
    x = rng.normal(30, 6, 600).round()
    measured = prepare_data(dataset(x=x, y=x**2))
    assert measured.table.schema.task == "regression" and not measured.notices


def test_the_learner_or_the_user_can_decide_the_task():
    assert posed([0, 1], ["regression"]).table.schema.task == "regression"
    assert posed([0, 1], task="regression").table.schema.task == "regression"
    assert posed([0.5, 1], ["classification"]).table.schema.classes == ("0.5", "1")


def test_a_target_of_very_many_classes_gets_a_warning():
    amounts = [row * 1.5 for row in range(30)]
    assert "regression" in warnings(posed(amounts, ["classification"]))["many_classes"]
    assert "30 classes" in warnings(posed([f"n{n}" for n in amounts]))["many_classes"]
    assert not posed(amounts).notices and not posed(amounts[:20], ["classification"]).notices


@pytest.mark.parametrize(
    ("target", "positive"),
    [
        (["Yes", "Yes", "No"], "Yes"),
        ([1, 1, 0], "1"),
        (["+", "+", "-"], "+"),
        (["ok", "ok", "fraud"], "fraud"),
        (["b", "a"], "b"),
        (["a", "b", "c"], None),
    ],
)
def test_positive_reads_as_a_yes_or_is_rarer_or_last(target, positive):
    assert posed(target).positive == positive


def test_positive_can_be_named_as_json_has_it():
    assert posed([0, 1], positive=0).positive == "0"
    assert posed(["true", "false"], positive=False).positive == "false"


def test_rows_with_no_target_are_left_out():
    prepared = posed(["a", "b", "", "a"])
    (notice,) = prepared.notices
    assert (notice.code, notice.rows[:2], len(prepared.table)) == ("missing_target", (2, 6), 30)
    assert prepared.rows[:3].tolist() == [0, 1, 3]


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("ticket", range(1, 61), "id_like_column"),
        ("ticket", [*range(500, 530), *range(533, 563)], "id_like_column"),
        ("customerId", range(0, 6000, 100), "id_like_column"),
        ("note", [f"note {row}" for row in range(60)], "id_like_column"),
        ("paid", range(0, 6000, 100), None),
        ("depth", [row + 0.5 for row in range(60)], None),
        ("shop_id", [1, 2, 3] * 20, None),
        ("ticket", range(19), None),
        ("year", range(1990, 2020), None),
        ("period", range(1990, 2020), None),
        ("case_id", range(1990, 2020), "id_like_column"),
        ("tag", [f"K-{1000 + row}" for row in range(40)], "id_like_column"),
        *(
            (name, SCATTERED, "id_like_column")
            for name in (
                *("customer", "OrderNo", "customerid", "CUSTOMERID", "userid", "PassengerNo"),
                *("productid", "Invoice #", "bank_account", "referred_by_user_id", "skuID"),
            )
        ),
        *(
            (name, SCATTERED, None)
            for name in (
                *("customers", "revenue_per_user", "amountPerOrder", "cost per patient", "PAID"),
                *("days_since_last_order", "avg_session", "clicks_per_user_id", "lipid", "casino"),
            )
        ),
        ("age", range(18, 66), None),
        ("age", range(60), None),
        ("Alter", range(18, 66), None),
        ("offset", range(-30, 30), None),
        ("entry", range(60), "id_like_column"),
        ("entry", range(5001, 5061), "id_like_column"),
    ],
)
def test_ids_are_left_out_unless_named(name, values, code):
    rows = len(values)
    data = dataset(**{name: values}, size=(SIZE * 2)[:rows], late=(LATE * 2)[:rows])
    prepared = prepare_data(data)
    assert [(n.code, n.column) for n in prepared.notices] == [(code, name)] * bool(code)
    assert (name in features(prepared)) == (code is None)
    assert features(prepare_data(data, Roles(features=(name,)))) == [name]


@pytest.mark.parametrize(
    ("target", "roles", "cause"),
    [
        (["a"], {}, "only one class, 'a'"),
        ([""], {}, "No row has both a value of 'y'"),
        (LATE, {"target": "sise"}, "Did you mean 'size'"),
        (LATE, {"ignore": ("z",)}, "no column 'z'"),
        (LATE, {"ignore": ("size",)}, "No column is left"),
        (LATE, {"features": ("y",)}, "cannot be a feature"),
        (LATE, {"task": "regression"}, "numeric target"),
        (LATE, {"positive": "yess"}, "Did you mean 'yes'"),
        (LATE, {"weight": "y", "target": "size"}, "must be numeric"),
        ([1, -1], {"weight": "y", "target": "size"}, "holds -1 in row 1"),
        ([1, 2], {"weight": "y", "target": "y"}, "cannot be the target"),
    ],
)
def test_what_cannot_be_learnt_is_refused(target, roles, cause):
    with pytest.raises(InvalidInput, match=cause):
        posed(target, **roles)
