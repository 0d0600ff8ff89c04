"""Users' text stays text, and every view suits a keyboard, a phone and the dark."""

import csv
import io
import json
import re
import subprocess

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.serving import PATIENCE, Api, answer

MARKUP = '<img src=x onerror="alert(1)">'
COLUMN, TARGET = f"it's {MARKUP}", "</svg><script>alert(2)</script> 結果"
YES, NO = '<b>"да"</b> & $(co)', "__proto__"
LEFT, RIGHT = "<i>שמאל</i>", "constructor"


@pytest.fixture(scope="module")
def project(shared_server):
    """The API in a project of its own, so that no other test's work is in the lists."""
    answer(shared_server.api.post("/v1/projects", json={"name": "tour"}), 201)
    options = {"headers": {"Pukeko-Project": "tour"}, "timeout": PATIENCE + 10, "trust_env": False}
    with Api(base_url=shared_server.url, **options) as api:
        yield api
    shared_server.api.delete("/v1/projects/tour?cascade=true").raise_for_status()


@pytest.fixture
def tourist(browse, shared_server, project):
    console = browse(shared_server)
    console.visit("/projects")
    console.press("Work here", console.main.get_by_role("group", name="tour", exact=True))
    expect(console.main.locator("h1")).to_have_text("Datasets")
    return console


@pytest.fixture(scope="module")
def awkward(project):
    """The address of every view of a table whose names and labels look like code."""
    api = project
    text = io.StringIO()
    rows = [
        [(LEFT, RIGHT)[at % 2], at % 7, at * at % 11, (YES, NO)[at % 2 if at % 9 else 0]]
        for at in range(60)
    ]
    csv.writer(text).writerows([[COLUMN, "__proto__", "x" * 150, TARGET], *rows])
    dataset = api.upload(text.getvalue(), name=MARKUP)
    tree, network = (
        api.train(dataset, algorithm, name=f"{algorithm} {MARKUP} {'y' * 90}", positive=YES)["id"]
        for algorithm in ("c45", "bayes_net")
    )
    learners = [{"algorithm": "c45"}, {"algorithm": "zero_r"}]
    plan = {"datasets": [dataset["id"]], "learners": learners, "name": MARKUP}
    sweep = {"dataset": dataset["id"], "learner": learners[0], "name": MARKUP}
    sweep |= {"parameter": "min_leaf", "values": [2, 9], "protocol": {"method": "holdout"}}
    alias = f"alias-{'x' * 60}"
    live = {"model": tree, "threshold": {YES: 0.4}, "log": True, "key": COLUMN, "note": MARKUP}
    answer(api.put(f"/v1/aliases/{alias}", json=live))
    unread = text.getvalue() + f"{LEFT},{MARKUP.replace(chr(34), '')},1,{NO}\n"
    scoring = {"dataset": api.upload(unread, name=MARKUP)["id"], "on_error": "row", "reasons": 1}
    scored = api.finish(f"/v1/models/{alias}/score", scoring)
    outcomes = [{"key": LEFT, "actual": YES}, {"key": RIGHT, "actual": NO}]
    answer(api.post(f"/v1/aliases/{alias}/outcomes", json={"outcomes": outcomes}))
    of_dataset = ("columns", "rows", "relevance", "models", "split")
    of_model = ("summary", "slices", "curves", "costs", "effects", "structure", "predict", "score")
    of_alias = ("monitor", "history", "call", "score", "outcomes", "retrain", "log")
    return {
        **{name: f"/{name}" for name in ("datasets", "models", "aliases", "experiments", "sweeps")},
        **{name: f"/{name}" for name in ("jobs", "projects", "keys", "changes")},
        **{f"dataset's {tab}": f"/datasets/{dataset['id']}/{tab}" for tab in of_dataset},
        "answers": f"/datasets/{scored['id']}",
        "train": f"/train?dataset={dataset['id']}",
        "results": f"/models/{tree}/results?cell=0,0",
        **{tab: f"/models/{tree}/{tab}" for tab in of_model},
        "export": f"/models/{tree}/export?threshold=0.4",
        "drift": f"/models/{tree}/drift?dataset={dataset['id']}",
        "evidence": f"/models/{network}/evidence",
        "evaluation": f"/evaluations/{api.read(f'/v1/models/{network}')['evaluation']}",
        "compare": f"/compare?models={tree},{network}",
        "promote": f"/promote?alias={alias}",
        **{f"alias's {tab}": f"/aliases/{alias}/{tab}" for tab in of_alias},
        "new experiment": "/experiments/new",
        "experiment": f"/experiments/{api.finish('/v1/experiments', plan)['id']}",
        "new sweep": f"/sweeps/new?from={tree}",
        "sweep": f"/sweeps/{api.finish('/v1/sweeps', sweep)['id']}",
    }


@pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
def test_every_view_keeps_text_as_text_fits_a_phone_and_has_no_barrier(
    request, browser, tourist, awkward
):
    """The audit takes most of the time, so it runs only in the browser that `--browser` names."""
    is_audited = browser.browser_type.name == request.config.getoption("browser")
    axe = request.getfixturevalue("axe") if is_audited else None
    console, faults = tourist, []
    console.page.set_viewport_size(PHONE)
    for name, address in awkward.items():
        console.visit(address)
        assert name in WITHOUT_USERS_TEXT or MARKUP in console.main.text_content(), name
        assert console.main.locator(NOT_TEXT).count() == 0, name
        assert console.curl_commands(), name
        found = console.main.evaluate(UNNAMED_CONTROLS) + console.main.evaluate(CUT_OFF)
        found += re.findall(RAW_ID, console.main.evaluate(PROSE))
        if axe:
            found += console.barriers(axe)
            console.page.set_viewport_size(DESKTOP)
            console.page.evaluate(SET_THEME, "dark")
            found += console.barriers(axe)
            console.page.evaluate(SET_THEME, "light")
            console.page.set_viewport_size(PHONE)
        faults += [f"{name}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)


PHONE, DESKTOP = {"width": 375, "height": 700}, {"width": 1200, "height": 800}
WITHOUT_USERS_TEXT = ("projects", "keys")
NOT_TEXT = "b, i, script, img:not(.picture), .error[role=alert]"
RAW_ID = r"\b[a-z]+_[0-9a-f]{20}\b"
SET_THEME = "theme => document.documentElement.dataset.theme = theme"
PROSE = """main => [...main.querySelectorAll("h1, h2, p, a, td:not(.datum)")]
    .map((each) => each.innerText).join(" ")"""

# Wide tables may scroll, but not one whose last column is the verdict.
CUT_OFF = """main => {
    const width = document.documentElement.clientWidth;
    const judged = "h1, .verdict *, .message, .message *, .card, [aria-label=Pairs] td";
    const cut = [...main.querySelectorAll(judged)].filter((each) =>
        each.getBoundingClientRect().right > width
        || (each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1));
    if (document.documentElement.scrollWidth > width) cut.push(document.documentElement);
    return cut.map((each) => `cut off: ${each.outerHTML.slice(0, 150)}`);
}"""

UNNAMED_CONTROLS = """main => [...main.querySelectorAll("a, button, select, input:not([hidden])")]
    .filter((each) => !(each.ariaLabel || each.labels?.length || each.matches("a, button")
        && each.textContent))
    .map((each) => each.outerHTML)"""


def test_pictures_and_commands_keep_text_as_text(tourist, awkward):
    console = tourist
    console.visit(awkward["structure"])
    assert {COLUMN, YES, NO, f"= {LEFT}"} <= set(console.drawn_words())

    console.visit(awkward["compare"])
    expect(console.card("Comparison").locator("svg")).to_contain_text(f"c45 {MARKUP}")
    console.card("Comparison").locator(".mark-rect path").first.hover()
    expect(console.page.locator(".tooltip")).to_contain_text(MARKUP)

    console.visit(awkward["predict"])
    expect(console.main.locator(".verdict")).to_have_text(TARGET + YES)
    command = console.curl_commands()[-1]
    output = subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout
    result = json.loads(output)
    assert (result["predictions"][0]["label"], result["warnings"]) == (YES, [])


def test_pictures_follow_the_theme(browse, shared_server, tree):
    console = browse(shared_server, color_scheme="dark")
    if console.is_firefox:
        # Its driver adds a style for each screenshot, and cannot pretend that the system is dark.
        console.expected_errors = ("blocked an inline style",)
        console.visit("/jobs")
        console.page.get_by_role("button", name="Dark theme").click()

    def lightness():
        """Of the picture's ground, and of the ink that differs most from it."""
        shot = Image.open(io.BytesIO(console.main.locator(".picture").first.screenshot()))
        shades = shot.convert("L").getcolors()
        _, ground = max(shades)
        return ground, max((shade for _, shade in shades), key=lambda shade: abs(shade - ground))

    for tab in ("structure", "curves"):
        console.visit(f"/models/{tree['id']}/{tab}")
        ground, ink = lightness()
        assert ground < 50 and ink > 180, tab

    console.page.get_by_role("button", name="Dark theme").click()
    console.page.reload()
    console.settle()
    ground, ink = lightness()
    assert ground > 240 and ink < 80


def test_the_keyboard_alone_trains_a_model(console, loans):
    def enter_on(target):
        target.wait_for()
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                return console.page.keyboard.press("Enter")
            console.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    console.visit(f"/datasets/{loans['id']}")
    enter_on(console.page.get_by_role("button", name="Skip to the content"))
    expect(console.main.locator("h1")).to_be_focused()
    enter_on(console.main.get_by_role("link", name="Train a model"))
    expect(console.field("Algorithm")).to_be_visible()
    enter_on(console.main.get_by_role("button", name="Train"))
    tab = console.main.get_by_role("link", name="Costs")
    enter_on(tab)
    expect(console.stat("Threshold")).to_be_visible()
    expect(tab).to_be_focused()
