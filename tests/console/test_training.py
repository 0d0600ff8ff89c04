"""The form that is made from the learners' schemas, and the work that it starts."""

import json
import re
import shlex
from typing import Any, Literal

from playwright.sync_api import expect
from pydantic import BaseModel

from tests.serving import answer

EVERY_FORM = """list => [...list.options].map(({ value }) => {
    list.value = value;
    list.dispatchEvent(new Event("change", { bubbles: true }));
    const labels = [...list.form.querySelectorAll("label, legend")].map((l) => l.textContent);
    const command = document.querySelector(".calls pre").textContent;
    const { textContent: text } = list.form;
    return { name: value, labels, text, command, isValid: list.form.checkValidity() };
})"""


def body_of(command):
    return json.loads(shlex.split(command)[-1])


def unfold(console):
    console.main.locator("details").evaluate_all("all => all.forEach((each) => each.open = true)")


def test_every_learner_has_a_valid_form_with_all_its_parameters(console, api, loans):
    console.visit(f"/train?dataset={loans['id']}")
    forms = {form["name"]: form for form in console.field("Algorithm").evaluate(EVERY_FORM)}
    listed = api.read("/v1/algorithms")["items"]
    classifiers = [each for each in listed if "classification" in each["tasks"]]
    assert set(forms) == {each["name"] for each in classifiers}
    for algorithm in classifiers:
        form = forms[algorithm["name"]]
        titles = {p.replace("_", " ").capitalize() for p in algorithm["parameters"]["properties"]}
        assert titles <= set(form["labels"]) and form["isValid"], algorithm["name"]
        assert not re.search(r"JSON|\b[Nn]ull\b|[{}]|\[\]", form["text"]), algorithm["name"]
        assert body_of(form["command"])["learner"] == {"algorithm": algorithm["name"]}


def test_learners_nest(console, api, loans):
    console.visit(f"/train?dataset={loans['id']}")
    console.field("Algorithm").select_option("voting")
    console.press("Remove member 3")
    console.field("Member 1").select_option("zero_r")
    console.field("Member 2").select_option("bagging")
    console.field("Base algorithm").select_option("cart")
    unfold(console)
    console.field("Rounds").fill("3")
    console.field("Max depth").fill("2")
    console.field("age").uncheck()
    console.field("Method").select_option("none")

    console.field("Weights").select_option("Your own…")
    console.field("Weights, member 2").fill("-2")
    console.press("Train")
    expect(console.field("Weights, member 2")).to_be_focused()
    console.field("Weights, member 2").fill("2")
    bagging = {"algorithm": "bagging", "rounds": 3, "base": {"algorithm": "cart", "max_depth": 2}}
    members = [{"algorithm": "zero_r"}, bagging]
    learner = {"algorithm": "voting", "members": members, "weights": [1, 2]}
    assert body_of(console.curl_commands()[0])["learner"] == learner

    console.press("Train")
    model = api.ended({"id": console.arrive("mod")})
    assert model["learner"]["members"][1]["base"]["max_depth"] == 2
    assert "age" not in [feature["name"] for feature in model["features"]]
    expect(console.main).to_contain_text("This model has no evaluation of its own")

    console.follow("Train another")
    expect(console.field("Max depth")).to_have_value("2")
    assert body_of(console.curl_commands()[0])["learner"] == learner


def choose_learner(console, dataset, algorithm):
    console.visit(f"/train?dataset={dataset['id']}")
    console.field("Method").select_option("none")
    console.field("Algorithm").select_option(algorithm)
    unfold(console)


def trained(console, api):
    """The model as it was queued."""
    console.press("Train")
    return api.read(f"/v1/models/{console.arrive('mod')}")


def test_layers_are_added_and_removed(console, api, loans):
    choose_learner(console, loans, "mlp")
    console.field("Epochs").fill("1")
    console.field("Hidden").select_option("Your own…")
    for layer, units in (2, "6"), (3, "4"):
        console.press("Add a layer")
        expect(console.field(f"Hidden, layer {layer}")).to_be_focused()
        console.page.keyboard.press("Control+a")
        console.page.keyboard.type(units)
    console.press("Remove Hidden, layer 1")
    assert trained(console, api)["learner"]["hidden"] == [6, 4]


def test_a_space_offers_the_parameters_of_its_base(console, api, loans):
    choose_learner(console, loans, "tuned")
    console.field("Trials").fill("2")
    console.field("Space").select_option("Your own…")
    console.field("Space, parameter 1").select_option("Laplace")
    console.press("Add a parameter")
    console.field("Space, parameter 2").select_option("Min leaf")
    console.field("Min leaf, what to try").select_option("A range")
    console.field("Min leaf, from").fill("2")
    console.field("Min leaf, to").fill("20")
    console.field("Min leaf, spread by ratio").check()

    console.field("Base algorithm").select_option("cart")  # It has a least leaf, but no Laplace.
    console.press("Add a parameter")
    console.field("Space, parameter 2").select_option("Min leaf")
    console.press("Train")
    expect(console.field("Space, parameter 2")).to_be_focused()
    console.field("Space, parameter 2").select_option("Max depth")
    console.press("Add a value")
    console.field("Max depth, value 2").fill("3")
    space = trained(console, api)["learner"]["space"]
    ranged = {"low": 2, "high": 20, "log": True, "integer": False}
    assert space == {"min_leaf": ranged, "max_depth": [None, 3]}


def test_maps_and_edges_are_filled_with_the_datasets_own_names(console, api, loans):
    choose_learner(console, loans, "voting")
    for member, algorithm in enumerate(["cost_sensitive", "ecoc", "bayes_net"], 1):
        console.field(f"Member {member}").select_option(algorithm)
    unfold(console)
    for parameter in "Costs", "Codewords", "Structure":
        console.main.get_by_role("combobox", name=parameter, exact=True).select_option("Your own…")
    console.field("Cost when yes is predicted no").fill("5")
    console.field("Codewords, class 1, bits, such as 011").fill("0")
    console.field("Codewords, class 2, bits, such as 011").fill("1")
    console.field("Structure, edge 1, parent").select_option("late")
    console.field("Structure, edge 1, child").select_option("housing")
    console.page.reload()
    costly, coded, network = trained(console, api)["learner"]["members"]
    assert costly["costs"] == {"no": {"no": 0, "yes": 1}, "yes": {"no": 5, "yes": 0}}
    assert coded["codewords"] == {"no": "0", "yes": "1"}
    assert network["structure"] == [["late", "housing"]]


class Window(BaseModel):
    size: int = 3
    mode: Literal["mean", "last"] = "mean"


class PlugIn(BaseModel):
    window: Window
    windows: list[Window]
    bounds: tuple[float, str]
    rates: dict[str, list[int]]
    anything: dict[str, Any]
    gamma: Literal["scale"] | float
    absent: list[str] | None


ROUND_TRIP = """async ([{ properties, $defs: definitions }, values]) => {
    const { schemaField } = await import("./console/components/schema-field.js");
    return Object.fromEntries(Object.entries(properties).map(([name, schema]) => {
        const { element, value } = schemaField(name, schema, values[name], { definitions });
        document.querySelector("main").append(element);
        return [name, value()];
    }));
}"""


def test_any_shape_that_a_plug_in_declares_gets_controls(console):
    values = {
        "window": {"size": 5, "mode": "last"},
        "windows": [{"size": 1, "mode": "mean"}],
        "bounds": [0.5, "high"],
        "rates": {"a": [1, 2], "b": []},
        "anything": {"n": 2, "word": "2", "flag": False},
        "gamma": 0.1,
        "absent": None,
    }
    console.visit("/compare")
    assert console.page.evaluate(ROUND_TRIP, [PlugIn.model_json_schema(), values]) == values
    typed = console.main.locator("input").evaluate_all("all => all.map(({ value }) => value)")
    assert typed == [
        "5",
        "1",
        "0.5",
        "high",
        "a",
        "1",
        "2",
        "b",
        "n",
        "2",
        "word",
        "2",
        "flag",
        "0.1",
    ]


SHOWN = """learner => Object.fromEntries([...learner.querySelectorAll("label")]
    .filter(({ control }) => control.matches("select") && control.closest(".learner") === learner
        || / algorithm$|^Member /.test(control.labels[0].textContent))
    .map(({ textContent, control }) => [textContent, control.selectedOptions[0].text]))"""


def test_a_search_offers_only_the_metrics_of_its_target(console, loans):
    choose_learner(console, loans, "tuned")
    offered = console.field("Metric").locator("option")
    expect(offered).not_to_contain_text(["rmse"])
    console.field("Base algorithm").select_option("cart")
    console.field("Metric").select_option("auc")
    console.field("Target").select_option("amount")
    expect(offered).to_have_text(["Default", "rmse", "mae"])
    expect(console.card("How to learn")).to_contain_text("metric=auc) cannot predict a number")
    assert body_of(console.curl_commands()[0])["learner"] == {"algorithm": "tuned"}
    console.field("Target").select_option("late")
    expect(console.field("Metric").locator(":checked")).to_have_text("auc")


def test_the_defaults_shown_for_a_number_are_those_that_the_model_gets(console, api, loans):
    console.visit(f"/train?dataset={loans['id']}")
    console.field("Target").select_option("amount")
    console.field("Method").select_option("none")
    for algorithm in api.read("/v1/algorithms")["items"]:
        if not algorithm["regression_defaults"]:
            continue
        console.field("Algorithm").select_option(algorithm["name"])
        shown = console.main.locator(".learner").first.evaluate(SHOWN)
        queued = answer(api.post("/v1/models", json=body_of(console.curl_commands()[0])), 202)
        api.delete(f"/v1/models/{queued['id']}")
        for name in algorithm["regression_defaults"]:
            used = queued["learner"][name]
            if name == "members":
                assert [shown[f"Member {at}"] for at in (1, 2, 3)] == [m["algorithm"] for m in used]
            elif name == "base":
                assert shown["Base algorithm"] == used["algorithm"]
            else:
                assert shown[name.capitalize()] == used


def test_copy_works_at_the_first_click_and_without_the_clipboard_api(console, loans):
    console.visit(f"/train?dataset={loans['id']}")
    console.page.get_by_text("The curl calls behind this view").click()
    name = console.field("Name of the model")
    for typed in "secure", "plain":
        name.fill(typed)
        console.press("Copy", console.page.locator(".calls"))
        expect(console.page.locator(".calls button")).to_have_text("Copied")
        name.fill("")
        name.press("Control+v")
        expect(name).to_have_value(re.compile(f'^curl .*"name":"{typed}"'))
        # As over plain HTTP.
        console.page.evaluate("delete Navigator.prototype.clipboard")


def test_progress_is_live_until_the_work_ends(console, api, loans, tmp_path):
    gate = tmp_path / "gate"
    model = api.queue(loans, {"algorithm": "unruly", "gate": str(gate)})
    console.visit(f"/models/{model['id']}")
    expect(console.main.get_by_role("status")).to_contain_text("0 of 11 steps done")
    gate.touch()
    expect(console.stat("Accuracy")).to_have_text("73.0%")


def test_work_is_cancelled_from_its_view_or_from_the_jobs(console, api, loans, tmp_path):
    stuck = {"algorithm": "unruly", "gate": str(tmp_path / "never")}
    first, second = (api.queue(loans, stuck, name=name) for name in ("stuck", "also stuck"))
    console.visit(f"/models/{first['id']}")
    console.press("Cancel")
    expect(console.main).to_contain_text("This work was cancelled")

    console.visit("/jobs")
    row = console.main.get_by_role("row", name="Train also stuck")
    console.press("Cancel", row)
    expect(row).to_contain_text("Cancelled")
    assert [api.ended(model)["status"] for model in (first, second)] == ["cancelled"] * 2


def test_a_failed_model_says_why(console, api, loans):
    model = api.ended(api.queue(loans, {"algorithm": "unruly", "act": "raise"}))
    console.visit(f"/models/{model['id']}")
    expect(console.main.get_by_role("alert")).to_contain_text(model["error"]["detail"])
