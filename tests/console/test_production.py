"""From a messy file to a watched model, and all that an alias's views do."""

import csv
import io
import json
import subprocess
from datetime import datetime

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.console.browsing import percent
from tests.serving import answer


def customers(first, rows, rise=0):
    """Those who pay more leave, but they put up with a `rise` in all prices."""
    rng = np.random.default_rng(first)
    charges, plans = rng.normal(60, 15, rows), rng.choice(["basic", "Basic ", "plus"], rows)
    left = rng.random(rows) < 1 / (1 + np.exp((66 - charges) / 4))
    return [
        (
            f"A-{first + at}",
            f"{charge + rise:.2f} €".replace(".", ","),
            plan,
            "yes" if gone else "no",
        )
        for at, (charge, plan, gone) in enumerate(zip(charges, plans, left, strict=True))
    ]


def table(header, rows):
    return "".join(";".join(row) + "\n" for row in [header.split(), *rows])


def test_from_a_messy_file_to_a_watched_model(console, api):
    known = [(*row, "closed" if row[-1] == "yes" else "open") for row in customers(1000, 400)]
    known[7] = (known[7][0], "n/a", *known[7][2:])
    console.visit("/")
    messy = "Customers of last spring\n\n" + table("order charges plan churn account", known)
    console.drop("customers.csv", messy)
    console.field("Column to predict").select_option("churn")
    console.field("Time to spend").select_option("2")
    console.press("Find the best model")

    # The account's state is only known afterwards.
    leaky = console.arrive("mod")
    expect(console.card("How good it is")).to_contain_text("too good to be true")
    expect(console.main.get_by_role("link", name="Go live")).to_have_count(0)
    console.press("Train without the leak")
    expect(console.card("How good it is")).to_contain_text("better than always answering “no”")
    model = api.read(f"/v1/models/{console.arrive('mod')}")
    assert (model["parent"], model["learner"]["algorithm"]) == (leaky, "auto")
    assert [feature["name"] for feature in model["features"]] == ["charges", "plan"]
    expect(console.card("How good it is")).to_contain_text(percent(model["metrics"]["accuracy"]))
    expect(console.main.locator(".drivers li").first).to_contain_text("charges")
    expect(console.main.locator(".drivers li").first).to_contain_text("The chance of “yes”")

    console.follow("Say what mistakes cost")
    console.field("Threshold").fill("0.3")
    console.follow("Put in production")
    expect(console.field("From a probability of")).to_have_value("0.3")
    console.field("Alias").fill("leavers")
    console.field("Key column").fill("order")
    console.press("Go live")
    console.follow("Predict a file")
    alias = api.read("/v1/aliases/leavers")
    assert (alias["model"], alias["threshold"], alias["log"]) == (model["id"], {"yes": 0.3}, True)

    later = customers(2000, 600, rise=25)
    console.drop("summer.csv", table("order charges plan", [row[:3] for row in later]))
    assert len(console.rows("Answers")) == 50
    console.visit("/aliases/leavers")
    expect(console.main.locator(".finding")).to_contain_text("The change is in “charges”")
    console.follow("Upload outcomes")
    outcomes = [(row[0], row[3]) for row in later] + [("B-1", "no")]
    console.drop("outcomes.csv", table("order churn", outcomes))
    expect(console.main.locator(".finding")).to_contain_text("600 of 601 outcomes stored")
    assert console.rows("Outcomes that were not stored")[0][2] == "B-1"
    console.follow("See how it did")
    measured = api.read("/v1/aliases/leavers/monitor")["measured"]["metrics"]["accuracy"]
    expect(console.stat("Measured accuracy")).to_have_text(percent(measured))
    expect(console.main.locator(".finding")).to_contain_text("worse than it expects")
    expect(console.card("Over time").locator("svg")).to_contain_text("measured")
    today = datetime.fromisoformat(api.read("/v1/aliases/leavers/monitor")["periods"][0]["since"])
    expect(console.card("Over time").locator("svg")).to_contain_text(f"{today:%d %b}")

    console.follow("Retrain it")
    console.press("Retrain")
    expect(console.main.locator(".finding")).to_contain_text("The new model is better")
    console.follow("Put the new model in production")
    console.press("Go live")
    expect(console.main.locator(".finding")).to_contain_text("Version 2 has logged nothing yet")
    moved = api.read("/v1/aliases/leavers")
    assert (moved["threshold"], moved["key"]) == ({"yes": 0.3}, "order")
    assert api.read(f"/v1/models/{moved['model']}")["rows"] == 420

    console.follow("History")
    console.press("Roll back to version 1")
    console.press("Roll back", console.dialog)
    expect(console.main.locator(".facts")).to_contain_text("Version 3")
    assert api.read("/v1/aliases/leavers")["model"] == model["id"]
    api.delete("/v1/aliases/leavers")


@pytest.fixture
def alias(api, tree):
    costs = {"yes": {"no": 5}, "no": {"yes": 1}}
    settings = {"model": tree["id"], "costs": costs, "log": True, "key": "loan"}
    yield answer(api.put("/v1/aliases/lending", json=settings))
    api.delete("/v1/aliases/lending")


def test_a_change_keeps_what_was_not_touched_and_a_breaking_move_is_confirmed(
    console, api, loans, alias
):
    console.expected_failures = (409,)
    console.visit("/aliases/lending")
    console.follow("Change")
    console.field("Log its predictions").uncheck()
    console.press("Go live")
    expect(console.main.locator(".finding")).to_contain_text("This alias logs nothing")
    changed = api.read("/v1/aliases/lending")
    assert {name for name in alias if changed[name] != alias[name]} == {"log", "updated_at"}

    other = api.train(loans, "cart", target="income", evaluation=None, name="Incomes")
    console.visit(f"/promote?model={other['id']}")
    console.field("Alias").fill("lending")
    expect(console.main.get_by_role("status")).to_contain_text("“lending” is live")
    console.press("Go live")
    expect(console.main.get_by_role("alert")).to_contain_text("“Incomes” may break the callers")
    console.field("I confirm: move it anyway").check()
    console.press("Go live")
    expect(console.main.locator(".facts")).to_contain_text("Version 2: Incomes")


def test_the_calls_that_it_shows_work_and_their_rows_can_be_read_and_erased(console, api, alias):
    console.visit("/aliases/lending/call")
    predict, _, outcome = console.main.locator("pre").all_text_contents()
    said, matches = (
        json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)
        for command in (predict, outcome)
    )
    assert (said["alias_version"], said["warnings"], matches["matched"]) == (1, [], 1)
    api.predict({"id": "lending"}, [{"loan": "stays", "age": 30}])

    console.follow("Log")
    console.field("Keys").fill("EXAMPLE\n")
    console.press("Erase…")
    console.press("Erase", console.dialog)
    expect(console.main.locator(".finding")).to_have_text("1 prediction erased")
    console.press("Make a dataset")
    console.rows("Rows")
    exported = api.get(f"/v1/datasets/{console.arrive('ds')}/export").text
    assert [row["loan"] for row in csv.DictReader(io.StringIO(exported))] == ["stays"]


def test_a_dataset_is_held_against_a_models_training_and_its_test(console, api):
    rng = np.random.default_rng(0)

    def flats(name, larger=0, dearer=0):
        sizes, floors = rng.normal(60 + larger, 10, 400), rng.integers(9, size=400)
        rows = np.c_[sizes, floors, 8 * sizes + dearer + rng.normal(0, 20, 400)].round(1)
        return api.upload(table("size floor rent", rows.astype(str)), name=name)

    model = api.train(flats("Flats"), "linear_regression", evaluation={"method": "holdout"})
    larger, dearer = flats("Larger flats", larger=15), flats("Dearer flats", dearer=80)
    console.visit(f"/models/{model['id']}/drift?dataset={larger['id']}")
    expect(console.main.locator(".finding")).to_contain_text("The change is in “size”.")
    report = subprocess.run(["sh", "-c", console.curl_commands()[-1]], capture_output=True).stdout
    distances = [f"{column['distance']:.3f}" for column in json.loads(report)["columns"]]
    assert [row[2].strip() for row in console.rows("Drift")[:2]] == distances

    console.field("Dataset").select_option(dearer["id"])
    expect(console.main.locator(".finding")).to_contain_text("It does worse than in its test")
    console.follow("Train on these rows")
    expect(console.main).to_contain_text("Dataset: “Dearer flats”, in place of “Flats”.")
