"""Lists keep up with the server, and a long one can be searched, sorted and ticked."""

import pytest
from playwright.sync_api import expect

from tests.serving import answer

# A list asks at once when its tab is looked at again, which spares a test the wait.
LOOK_AGAIN = "document.dispatchEvent(new Event('visibilitychange'))"


def test_models_and_jobs_follow_work_from_its_start_to_its_deletion(
    browse, shared_server, api, loans, tmp_path
):
    consoles = [browse(shared_server) for _ in "12"]
    for console, address in zip(consoles, ["/models/?q=watched", "/jobs?q=watched"], strict=True):
        console.visit(address)
        expect(console.main).to_contain_text("Nothing matches")
    models, jobs = (console.main.get_by_role("row", name="watched") for console in consoles)

    gated = {"algorithm": "unruly", "gate": str(tmp_path / "gate")}
    model = api.queue(loans, gated, name="watched", evaluation={"method": "holdout"})
    for row in models, jobs:
        expect(row).to_contain_text("Running")
        row.get_by_role("link").focus()
    (tmp_path / "gate").touch()
    expect(models).to_contain_text("accuracy")
    expect(jobs).to_contain_text("Succeeded")
    for row in models, jobs:
        assert row.get_by_role("link").evaluate("link => link === document.activeElement")
    api.delete(f"/v1/models/{model['id']}")
    for console, row in zip(consoles, (models, jobs), strict=True):
        console.page.evaluate(LOOK_AGAIN)
        expect(row).to_have_count(0)


def test_a_list_says_when_the_server_is_away_and_recovers_by_itself(console, api):
    console.visit("/datasets")
    console.page.evaluate(
        "() => { window.works = fetch; fetch = () => Promise.reject(new TypeError()); }"
    )
    console.page.evaluate(LOOK_AGAIN)
    expect(console.main.get_by_role("alert")).to_contain_text("The server does not answer")
    api.upload(name="came meanwhile")
    console.page.evaluate("() => { fetch = window.works; }")
    expect(console.main.get_by_role("link", name="came meanwhile")).to_be_visible()
    expect(console.main.get_by_role("alert")).to_have_count(0)


def test_two_of_many_models_are_found_ticked_and_compared(console, api, loans, tree):
    export = api.get(f"/v1/models/{tree['id']}/export").content
    many = [
        answer(api.post("/v1/models/import", content=export, params={"name": f"crowd {at}"}), 201)
        for at in range(21)
    ]
    holdout = {"method": "holdout"}
    strong, weak = (
        api.train(loans, a, name=f"crowd {a}", evaluation=holdout) for a in ("c45", "zero_r")
    )
    console.visit("/models")
    console.field("Search").fill("crowd")
    rows = console.main.locator("tbody tr")
    console.field("Order").select_option("By name")
    expect(rows.locator("a")).to_have_text(sorted(each["name"] for each in (*many, strong, weak)))
    console.field("Order").select_option("Best area under ROC")
    expect(rows).to_have_count(23)
    expect(rows.first).to_contain_text("area under ROC")
    areas = [float(row[3].split()[0]) for row in console.rows("Models")]
    expected = sorted((each["metrics"]["auc"] for each in (*many, strong, weak)), reverse=True)
    assert areas == pytest.approx(expected, abs=5e-4)
    console.field("Compare crowd c45").check()
    compare = console.main.get_by_role("button", name="Compare", exact=True)
    expect(compare).to_be_in_viewport()

    console.field("Search").fill("zero_r crowd")
    expect(rows).to_have_count(1)
    console.field("Compare crowd zero_r").check()
    compare.click()
    assert [row[0].split("\n")[0] for row in console.rows("Ranking")][1] == weak["name"]
    console.page.go_back()
    expect(console.field("Compare crowd zero_r")).to_be_checked()
    expect(console.main).to_contain_text("2 ticked.")

    ids = ",".join(model["id"] for model in many)
    console.visit(f"/models?ticked={ids}")
    expect(console.main).to_contain_text("Untick 1: at most 20 can be compared.")
    expect(compare).to_be_disabled()
    console.visit(f"/compare?models={ids}")
    link = console.main.get_by_role("link", name="Compare the best 20")
    assert link.get_attribute("href").count("mod_") == 20
