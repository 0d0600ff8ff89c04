"""A key is offered only what it may do, and is changed or given up without loss."""

import re

import pytest
from playwright.sync_api import expect

from tests.serving import Server, answer

ADMIN_KEY = "a-key-of-twenty-letters"
CHANGES = r"^(Delete|Rename|Cancel|Run|Import|Train.*|New .*|Choose a file|Find the best.*)$"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """With no workers, so that its work stays queued."""
    database = f"sqlite:///{tmp_path_factory.mktemp('keys')}/pukeko.db"
    server = Server(database, workers=0, admin_key=ADMIN_KEY)
    server.api.headers["Authorization"] = f"Bearer {ADMIN_KEY}"
    server.dataset = server.api.upload()
    yield server
    server.kill()


def key_to(server, scope):
    return answer(server.api.post("/v1/keys", json={"scope": scope, "name": scope}), 201)["key"]


def signed_in(browse, server, key):
    console = browse(server)
    console.expected_failures = (401,)
    console.page.goto(f"{server.url}/#/jobs")
    enter(console, key)
    console.settle()
    return console


def enter(console, key):
    console.dialog.locator("input").fill(key)
    console.press("Use this key", console.dialog)


def test_a_key_that_may_only_read_is_offered_no_change(browse, locked):
    model, dataset = locked.api.queue(locked.dataset), locked.dataset["id"]
    plan = {"datasets": [dataset], "learners": [{"algorithm": "c45"}]}
    experiment = answer(locked.api.post("/v1/experiments", json=plan), 202)
    addresses = [
        *("/datasets", f"/datasets/{dataset}", f"/datasets/{dataset}/models", "/models", "/jobs"),
        *(f"/models/{model['id']}", "/train", "/experiments", "/experiments/new"),
        f"/experiments/{experiment['id']}",
    ]
    console = signed_in(browse, locked, key_to(locked, "read"))
    offers = console.main.locator("button, .button").filter(has_text=re.compile(CHANGES))
    for address in addresses:
        console.visit(address)
        assert offers.all_inner_texts() == [], address
        expect(console.main.locator(".error, .tile select")).to_have_count(0)

    console.press("Key", console.page)
    expect(console.dialog).to_contain_text("You are using read. It may look")
    enter(console, ADMIN_KEY)
    expect(offers).to_have_text(["Rename", "Delete", "Cancel"])


def test_a_key_that_is_revoked_gives_way_to_another_and_to_what_that_may_do(browse, locked):
    made = answer(locked.api.post("/v1/keys", json={"scope": "write"}), 201)
    console = signed_in(browse, locked, made["key"])
    console.visit("/datasets")
    expect(console.main.locator(".drop-zone")).to_be_visible()
    locked.api.delete(f"/v1/keys/{made['id']}")
    expect(console.dialog).to_contain_text("has been revoked")
    enter(console, key_to(locked, "read"))
    expect(console.main.locator(".drop-zone")).to_have_count(0)
    expect(console.main).to_contain_text("loans.csv")


def test_a_wrong_key_costs_neither_the_good_one_nor_a_forms_choices(browse, locked):
    console = signed_in(browse, locked, ADMIN_KEY)
    console.visit("/train")
    console.field("Target").select_option("housing")
    console.press("Key", console.page)
    for key, complaint in ("slip", "unknown"), (key_to(locked, "predict"), "may only predict"):
        enter(console, key)
        expect(console.dialog.get_by_role("alert")).to_contain_text(complaint)
    console.page.reload()
    expect(console.field("Target")).to_have_value("housing")

    console.press("Key", console.page)
    with console.page.expect_response("**/v1/datasets/ds_*"):
        enter(console, key_to(locked, "write"))
    console.settle()
    expect(console.field("Target")).to_have_value("housing")

    console.press("Key", console.page)
    console.press("Sign out", console.dialog)
    expect(console.dialog).to_contain_text("This server needs a key")
    assert console.page.evaluate("sessionStorage.length") == 0
    expect(console.main).not_to_contain_text("loans.csv")
