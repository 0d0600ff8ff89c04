"""Keys, empty and error states, and renaming, exporting and deleting."""

import re
import subprocess
import sys
from graphlib import TopologicalSorter

from playwright.sync_api import expect

from tests.serving import ROOT, environment


def choose_file(console, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    console.main.locator("[type=file]").set_input_files(file)


def test_a_new_server_is_empty_and_asks_for_its_key(serve, browse, tmp_path):
    database = f"sqlite:///{tmp_path}/locked.db"
    command = [sys.executable, "-m", "pukeko", "keys", "create", "--scope", "write"]
    key = subprocess.check_output(command, env=environment(database=database), text=True).strip()
    server = serve(database, workers=1)
    console = browse(server)
    console.expected_failures = (401,)
    console.page.goto(f"{server.url}/#/models")
    console.field("Key").fill("guess")
    console.field("Key").press("Enter")
    expect(console.dialog).to_contain_text("This key is unknown")
    console.field("Key").fill(f" {key} ")
    console.field("Key").press("Enter")
    expect(console.main).to_contain_text("No models yet")
    for address, advice in [
        ("/train", "There is nothing to learn from yet"),
        ("/experiments", "No experiments yet"),
        ("/compare", "Nothing to compare yet"),
        ("/jobs", "No jobs yet"),
    ]:
        console.visit(address)
        expect(console.main).to_contain_text(advice)

    console.visit("/")
    console.main.get_by_role("button", name="Wetland birds").click()
    console.follow("Train a model")
    console.press("Train")
    console.follow("Structure")
    assert "pūkeko" in console.drawn_words()
    assert any(request.url.endswith("/events") for request in console.requests)
    assert all("Bearer $PUKEKO_KEY" in command for command in console.curl_commands())
    assert not any(key in request.url for request in console.requests)
    assert key not in console.page.content()


def test_refusals_are_told_in_the_servers_words(console, api):
    console.expected_failures = (404, 422)
    console.visit("/")
    choose_file(console, "empty.csv", "")
    refusal = api.post("/v1/datasets", files={"file": ("empty.csv", b"")}).json()["detail"]
    expect(console.main.get_by_role("alert")).to_have_text(refusal)

    console.visit("/models/mod_gone")
    expect(console.main.get_by_role("alert")).to_contain_text("This model is not here")
    console.visit("/nowhere")
    expect(console.main).to_contain_text("No view has this address")


def test_reading_options_reach_the_server_and_warnings_show(console, api):
    console.visit("/")
    console.main.get_by_text("Reading options").click()
    console.field("Words for a missing value").fill("lost")
    choose_file(console, "towns.csv", "size;town\n1,5;Napier\nlost;napier\n2,5;Napier\n4;Gore\n")
    dataset = api.read(f"/v1/datasets/{console.arrive('ds')}")
    expect(console.card("size")).to_contain_text("1 missing")
    expect(console.main).to_contain_text("split at semicolons, decimal commas")
    (warning,) = dataset["warnings"]
    option = "The reading option “Yes, YES and yes: Three categories”"
    shown = warning["message"].replace("?merge_case=false", option)
    expect(console.main.locator(".warning li")).to_have_text([shown])


def test_an_export_that_holds_rows_is_saved_only_after_a_warning(console, api, loans):
    model, saved = api.train(loans, "knn", evaluation=None), []
    console.page.on("download", lambda download: saved.append(download))
    console.visit(f"/models/{model['id']}/export")
    warning = console.dialog.filter(has_text="holds the training rows")
    for choice in ("Cancel", "Download anyway"):
        console.press("Download for pukeko")
        expect(warning).to_be_visible()
        assert saved == []
        (console.press if choice == "Cancel" else console.saved_by)(choice, warning)
        expect(console.dialog).to_have_count(0)


def test_a_model_is_renamed_exported_tested_and_deleted(console, api):
    console.expected_failures = (409,)
    dataset = api.upload()
    model = api.train(dataset)
    route = f"/v1/models/{model['id']}"
    console.visit(f"/models/{model['id']}")

    console.press("Rename")
    console.field("Name").fill("Prêts")
    console.field("Tags").fill("live, audited")
    console.press("Save", console.dialog)
    expect(console.main.locator("h1")).to_have_text("Prêts")
    assert set(api.read(route)["tags"]) == {"live", "audited"}

    console.follow("Export")
    sql = api.get(f"{route}/export?format=sql&dialect=postgres").content
    assert console.saved_by("Download for SQL") == ("Prêts.sql", sql)

    console.follow("Results")
    console.press("Test on a dataset")
    console.field("Dataset").select_option(dataset["id"])
    console.press("Test", console.dialog)
    expect(console.card("How well it does")).to_contain_text("A test on other rows")

    console.follow("Prêts")
    expect(console.main.locator("h1")).to_have_text("Prêts")
    console.press("Delete")
    console.press("Delete", console.dialog)
    console.field("Delete it anyway").check()
    assert api.get(route).status_code == 200
    console.press("Delete", console.dialog)
    expect(console.page).to_have_url(re.compile("#/models$"))
    assert api.get(route).status_code == 404


def test_the_page_is_served_with_a_strict_policy(api):
    for path in ("/", "/console/main.js", "/console/vega.js"):
        response = api.get(path)
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert path == "/" or "javascript" in response.headers["content-type"]
    again = api.get("/console/vega.js", headers={"If-None-Match": response.headers["etag"]})
    assert again.status_code == 304


def test_the_modules_import_one_way():
    folder = ROOT / "service" / "pukeko" / "console"
    imports = {
        path: {
            (path.parent / name).resolve()
            for name in re.findall(r' from "(\..*)";', path.read_text("utf-8"))
        }
        for path in folder.rglob("*.js")
    }
    TopologicalSorter(imports).prepare()  # It raises if there is a circle.
    for layer, allowed in ("lib", {"lib"}), ("components", {"lib", "components"}):
        reached = {each for path in folder.glob(f"{layer}/*.js") for each in imports[path]}
        assert {path.parent.name for path in reached} == allowed
