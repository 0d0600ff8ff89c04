"""What is chosen in the Train form is what is used, and stays for as long as it applies."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.console.test_training import body_of, trained, unfold
from tests.serving import answer

COLUMNS = {
    "order_id": lambda at: at + 1,
    "customer": lambda at: f"c{at % 20}",
    "day": lambda at: f"2024-{at // 5 + 1:02}-10",
    "plan": lambda at: ("basic", "plus", "pro")[at % 3],
    "spend": lambda at: at * 7 % 31 + 0.5,
    "coupon": lambda at: "AB"[at % 5 % 2],
    "churned": lambda at: ("no", "yes")[at * 7 % 31 > 15],
}


def orders(*without):
    columns = {name: cell for name, cell in COLUMNS.items() if name not in without}
    rows = ([str(cell(at)) for cell in columns.values()] for at in range(60))
    return "\n".join(map(",".join, [columns, *rows]))


@pytest.fixture(scope="module")
def shop(api):
    return api.upload(orders("coupon"), name="shop")


def sent(console):
    console.settle()
    return body_of(console.curl_commands()[0])


def remarks(console):
    console.settle()
    return console.card("What to predict").locator(".notice li").all_inner_texts()


def test_choices_outlast_another_dataset_a_numeric_target_and_back(console, api, shop):
    copy = answer(api.post(f"/v1/datasets/{shop['id']}/retype", json={"merge_case": False}), 201)
    narrow = api.upload(orders("plan", "customer"))
    console.visit(f"/train?dataset={shop['id']}")
    console.field("Algorithm").select_option("naive_bayes")
    unfold(console)
    console.field("Smoothing").fill("3")
    console.field("Target").select_option("plan")
    console.field("Class of interest").select_option("pro")
    console.field("Group").select_option("customer")
    console.field("day").uncheck()
    console.field("Method").select_option("holdout")
    chosen = sent(console) | {"dataset": copy["id"]}
    assert (chosen["ignore"], chosen["positive"]) == (["order_id", "day"], "pro")

    console.field("Dataset").select_option(narrow["id"])
    assert remarks(console) == [
        "This dataset has no column “plan”, so the target is “churned”.",
        "This dataset has no column “customer”, so no column is the group.",
    ]
    console.field("Dataset").select_option(copy["id"])
    assert (sent(console), remarks(console)) == (chosen, [])

    console.field("Target").select_option("spend")
    expect(console.card("How to learn")).to_contain_text("cannot predict a number, so cart stands")
    console.field("Algorithm").select_option("linear_regression")
    console.field("Target").select_option("plan")
    assert sent(console) == chosen

    trained(console, api)
    console.page.go_back()
    expect(console.field("Smoothing")).to_have_value("3")
    assert sent(console) == chosen


def test_choices_outlast_leaving_to_correct_the_dataset(console, shop):
    console.visit(f"/train?dataset={shop['id']}")
    console.field("Target").select_option("plan")
    console.visit(f"/datasets/{shop['id']}")
    console.field("Type of day").select_option("nominal")
    console.press("Make a corrected copy")
    expect(console.main).to_contain_text("Made from another dataset")
    console.follow("Train a model")
    expect(console.field("Target")).to_have_value("plan")
    console.press("Start afresh")
    expect(console.field("Target")).to_have_value("churned")


def test_an_id_is_marked_and_used_once_it_is_ticked_with_a_group_and_a_time(console, api, shop):
    console.visit(f"/datasets/{shop['id']}")
    marked = console.main.locator(".tile").filter(has_text="Looks like an id")
    expect(marked.locator("h2")).to_have_text(["order_id"])
    console.follow("Train a model")
    console.main.get_by_text("Columns to learn from (4 of 5)").click()
    console.field("order_id").check()
    console.field("Group").select_option("customer")
    console.field("Time").select_option("The order of the file")
    assert sent(console)["time"] is True
    console.field("Time").select_option("day")
    model = trained(console, api)
    assert [each["name"] for each in model["features"]] == ["order_id", "day", "plan", "spend"]
    assert (model["group"], model["time"]) == ("customer", "day")


def test_train_another_keeps_every_setting_and_shows_each_difference(console, api):
    old, new = api.upload(orders("coupon"), name="May"), api.upload(orders("day"), name="June")
    protocol = {"method": "holdout", "test": 0.25, "repeats": 2}
    settings = {"group": "customer", "seed": 5, "evaluation": protocol}
    learner = {"algorithm": "c45", "min_leaf": 4}
    model = api.train(old, learner, ignore=["plan"], **settings)
    expected = settings | {"learner": learner, "ignore": ["order_id", "plan"]}
    expected |= {"target": "churned", "positive": "yes"}
    columns = ["New, and learnt from: “coupon”.", "Not in this dataset: “day”."]

    console.visit(f"/train?from={model['id']}")
    assert (sent(console), remarks(console)) == (expected | {"dataset": old["id"]}, [])
    console.field("Dataset").select_option(new["id"])
    assert sent(console) == expected | {"dataset": new["id"]}
    console.field("Seed").fill("6")
    seed = "Seed: 6, in place of 5."
    assert remarks(console) == ["Dataset: “June”, in place of “May”.", *columns, seed]

    api.delete(f"/v1/datasets/{old['id']}")
    console.visit(f"/train?from={model['id']}")
    expect(console.field("Dataset")).to_have_value("")
    expect(console.main).to_contain_text("The dataset that the model learnt from is no longer here")
    console.field("Dataset").select_option(new["id"])
    assert (sent(console), remarks(console)[1:]) == (expected | {"dataset": new["id"]}, columns)


def test_the_experiment_form_keeps_its_choices_and_goes_by_its_targets(console, shop):
    console.visit(
        "/experiments/new?choices=" + quote(json.dumps({"datasets": [{"dataset": shop["id"]}]}))
    )
    console.field("Target of shop").select_option("spend")
    console.field("Time of shop").select_option("day")
    console.field("Learner 2").select_option("embedding_mlp")
    unfold(console)
    console.press("Remove Hidden, layer 2")
    console.page.reload()
    body = sent(console)
    roles = {"target": "spend", "task": "regression", "time": "day", "ignore": ["order_id"]}
    assert body["datasets"] == [{"dataset": shop["id"], **roles}]
    assert body["learners"][:2] == [
        {"algorithm": "cart"},
        {"algorithm": "embedding_mlp", "hidden": [128]},
    ]


def test_an_address_with_broken_choices_still_gives_a_form(console, shop):
    inner = {"algorithm": "tuned", "base": 7, "space": {"min_leaf": "x", "gone": []}, "folds": []}
    for choices in (
        {"target": 1, "skip": "plan", "tasks": [["spend"]], "evaluation": [], "datasets": [{}]},
        {"learners": [{"algorithm": "voting", "members": [None, inner], "weights": 3}]},
        {"learners": [{"algorithm": "gone"}], "evaluation": {"method": "holdout", "test": {}}},
    ):
        for form in "/train", "/experiments/new":
            console.visit(f"{form}?dataset={shop['id']}&choices={quote(json.dumps(choices))}")
            expect(console.main.get_by_role("heading", name="How to test")).to_be_visible()
            expect(console.main.get_by_role("alert")).to_have_count(0)
