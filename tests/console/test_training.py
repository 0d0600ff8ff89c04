"""The form that is made from the learners' schemas, and the work that it starts."""

import json
import shlex

from playwright.sync_api import expect

EVERY_FORM = """list => [...list.options].map(({ value }) => {
    list.value = value;
    list.dispatchEvent(new Event("change", { bubbles: true }));
    const labels = [...list.form.querySelectorAll("label, legend")].map((l) => l.textContent);
    const command = document.querySelector(".calls pre").textContent;
    return { name: value, labels, command, isValid: list.form.checkValidity() };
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
