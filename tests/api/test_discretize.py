import numpy as np
import pandas as pd
import pytest

from tests.data import EXAMPLES
from tests.serving import answer, codes, problem


@pytest.fixture(scope="module")
def loan(api):
    return api.upload(EXAMPLES / "loan.csv")


def discretize(api, dataset, **body):
    return api.post(f"/v1/datasets/{dataset['id']}/discretize", json=body)


@pytest.mark.parametrize(
    ("body", "cuts"),
    [
        ({"method": "equal_width", "bins": 4}, [100, 140, 180]),
        ({"method": "equal_depth", "bins": 5}, [72.5, 87.5, 97.5, 122.5]),
        ({"method": "chi_merge", "target": "defaulted"}, [80, 97.5]),
        ({"method": "three_four_five", "columns": ["income"]}, [100, 200]),
    ],
)
def test_a_new_dataset_has_the_bins_and_keeps_the_cuts(api, loan, body, cuts):
    made = answer(discretize(api, loan, **body), 201)
    assert made["cuts"] == api.read(f"/v1/datasets/{made['id']}")["cuts"] == {"income": cuts}
    income = made["columns"][2]
    assert (income["type"], income["ordered"]) == ("nominal", True)
    assert len(income["values"]) == len(cuts) + 1
    assert api.read(f"/v1/datasets/{loan['id']}")["columns"][2]["type"] == "numeric"


def test_a_column_with_no_cut_is_warned_of(api, loan):
    made = answer(discretize(api, loan), 201)
    assert (made["cuts"], codes(made)) == ({"income": []}, ["one_bin"])


def test_dates_are_cut_on_request_and_missing_stays_missing(api):
    dataset = api.upload("day,y\n2024-01-01,a\n2024-01-11,b\n,a\n")
    made = answer(discretize(api, dataset, method="equal_width", bins=2, columns=["day"]), 201)
    assert made["cuts"] == {"day": ["2024-01-06"]}
    rows = api.read(f"/v1/datasets/{made['id']}/rows")["items"]
    assert [row["day"] for row in rows] == ["(-inf, 2024-01-06]", "(2024-01-06, inf)", None]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"method": "magic"}, "equal_width"),
        ({"bins": 1001}, "1000"),
        ({"columns": ["incom"]}, "income"),
        ({"columns": ["home_owner"]}, "is nominal"),
        ({"columns": []}, "no column to cut"),
        ({"target": "nothing"}, "nothing"),
    ],
)
def test_refusals(api, loan, body, words):
    assert words in problem(discretize(api, loan, **body), 422)


def test_attributes_are_scored_and_drawn(api):
    route = f"/v1/datasets/{api.upload(EXAMPLES / 'body_image.csv')['id']}/attributes"
    scores = api.read(route, target="concern")
    assert [round(item["gain"], 4) for item in scores["items"]] == [0.0157, 0.2657, 0.4544, 0.3476]
    assert 0 <= scores["bayes_error"]["low"] <= scores["bayes_error"]["high"] <= 3 / 8
    assert "food_habit" in api.get(route, params={"format": "svg"}).text
    assert "concern" in problem(api.get(route, params={"target": "concerns"}), 422)


def test_attributes_are_scored_against_the_quarters_of_a_number(api):
    rows = (f"{'abcd'[at // 10]},{'xy'[at % 2]},{at + 0.5}" for at in range(40))
    dataset = api.upload("\n".join(["quarter,noise,price", *rows]))
    scores = api.read(f"/v1/datasets/{dataset['id']}/attributes")
    assert scores["bands"] == ["(-inf, 10]", "(10, 20]", "(20, 30]", "(30, inf)"]
    assert [round(item["gain"], 9) for item in scores["items"]] == [2, 0]

    lopsided = api.upload("size,price\nsmall,0.5\n" + "large,9.5\n" * 30)
    assert api.read(f"/v1/datasets/{lopsided['id']}/attributes")["items"][0]["gain"] > 0


def test_a_numeric_target_has_no_classes_to_follow(api, loans):
    assert "is a number" in problem(discretize(api, loans, target="income"), 422)
    body = {"dataset": loans["id"], "target": "income"}
    learner = {"algorithm": "discretized", "base": {"algorithm": "cart"}, "method": "mdl"}
    assert "equal_width" in problem(api.post("/v1/models", json=body | {"learner": learner}), 422)


def test_the_wrapper_takes_numbers_and_reasons_in_bins(api, loan):
    learner = {"algorithm": "discretized", "method": "chi_merge", "base": {"algorithm": "one_r"}}
    model = api.train(loan, learner, evaluation={"method": "leave_one_out"})
    prediction = api.predict(model, [{"income": 88}], explain=True)["predictions"][0]
    assert prediction["label"] == "yes"
    assert "income = (80, 97.5]" in prediction["explanation"]["text"]
    # These cuts part the classes perfectly, so any error shows that each fold found its own.
    assert model["metrics"]["accuracy"] < 1


def test_cuts_that_follow_the_class_do_not_flatter_the_evaluation(api):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.random((150, 10)).round(4)).add_prefix("x")
    source = api.upload(noise.assign(y=rng.choice(["a", "b"], 150)).to_csv(index=False))
    route = f"/v1/datasets/{source['id']}"
    binned = answer(api.post(f"{route}/discretize", json={"method": "chi_merge"}), 201)
    honest = api.train(binned, "naive_bayes")
    api.delete(route, params={"cascade": False}).raise_for_status()
    flattered = api.train(binned, "naive_bayes")
    assert honest["metrics"]["auc"] < 0.65 < 0.8 < flattered["metrics"]["auc"]
    assert "optimistic_estimate" in set(codes(flattered)) - set(codes(honest))
