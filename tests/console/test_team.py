"""Projects and keys, on a server that has them."""

import pytest
from playwright.sync_api import expect

from tests.serving import LOANS, Server, answer

ADMIN = "a-key-of-twenty-letters"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('team')}/pukeko.db"
    server = Server(database, workers=1, admin_key=ADMIN)
    server.api.headers["Authorization"] = f"Bearer {ADMIN}"
    yield server
    server.kill()


def test_a_project_is_made_worked_in_given_a_key_and_deleted(browse, server, axe):
    console, api = browse(server), server.api
    console.expected_failures = (404, 409)  # The list may ask of a project just as it goes.
    console.sign_in(ADMIN, "/projects")
    console.press("New project")
    console.field("Name").fill("marketing")
    console.field("Most megabytes stored").fill("2.5")
    assert console.barriers(axe) == []
    console.press("Make it", console.dialog)
    controls = console.main.get_by_role("group", name="marketing")
    console.press("Work here", controls)
    assert api.read("/v1/projects/marketing")["max_bytes"] == 2_500_000

    console.drop("leads.csv", LOANS.read_text())
    dataset = f"/v1/datasets/{console.arrive('ds')}"
    assert api.get(dataset).status_code == 404
    console.page.get_by_role("link", name="marketing").click()
    console.follow("Keys")
    console.field("Name").fill("ana")
    console.field("Expires").select_option("30")
    console.press("Make a key")
    hers = {"Authorization": f"Bearer {console.main.locator('.finding pre').inner_text()}"}
    key = answer(api.get("/v1/caller", headers=hers))["key"]
    assert (key["scope"], key["project"], bool(key["expires_at"])) == ("read", "marketing", True)
    for theme in ("dark", "light"):
        console.page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        assert console.barriers(axe) == []

    console.press("Revoke ana")
    console.press("Revoke", console.dialog)
    expect(console.main.locator("tr", has_text="ana")).to_contain_text("Revoked")
    assert api.get(dataset, headers=hers).status_code == 401
    console.follow("Changes")
    changes = [[cell.strip() for cell in row[:2]] for row in console.rows("Changes")]
    assert ["Dataset created", "leads.csv"] in changes and ["Key revoked", "ana"] in changes

    console.follow("Projects")
    console.press("Work here")
    console.page.get_by_role("link", name="Team").click()
    console.press("Delete", controls)
    console.press("Delete", console.dialog)
    console.dialog.get_by_role("checkbox").check()
    console.press("Delete", console.dialog)
    expect(controls).to_have_count(0)


def test_a_read_key_is_offered_nothing_that_changes_a_model_or_an_alias(browse, server):
    api = server.api
    model = api.train(api.upload(), evaluation={"method": "holdout"})
    for note in ("first", "second"):
        answer(api.put("/v1/aliases/late", json={"model": model["id"], "note": note}))
    console = browse(server)
    console.sign_in(answer(api.post("/v1/keys", json={"scope": "read"}), 201)["key"])
    offered = set()
    for address in (
        *(f"/models/{model['id']}/{tab}" for tab in ("summary", "results", "score")),
        *("/aliases", "/aliases/late", "/aliases/late/history", "/aliases/late/call", "/promote"),
        *(f"/datasets/{model['dataset']}/split", "/sweeps", "/sweeps/new", "/projects", "/keys"),
    ):
        console.visit(address)
        controls = console.main.locator("button, .button, .tabs a").filter(visible=True)
        offered |= set(controls.all_text_contents())
    tabs = {"Summary", "Results", "Slices", "Curves", "Costs", "Effects", "Structure", "Try a row"}
    tabs |= {"Export", "Monitor", "History", "Call it", "Projects", "Changes", "Predict a dataset"}
    tabs |= {"Columns", "Rows", "Relevance", "Models", "Drift"}
    looks = {"Compare", "Say what mistakes cost", "Try a few rows", "Watch it", "Refresh", "Copy"}
    assert {text for text in offered - tabs if not text.isdigit()} == looks
