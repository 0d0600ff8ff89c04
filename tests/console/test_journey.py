"""The console as a user meets it. What it shows is held against what the API says."""

import json
import re
import subprocess

from playwright.sync_api import expect

from tests.console.browsing import percent
from tests.serving import LOANS, answer


def train(console, algorithm=None):
    if algorithm:
        console.field("Algorithm").select_option(algorithm)
    console.press("Train")
    model_id = console.arrive("mod")
    expect(console.card("How well it does")).to_be_visible()
    return model_id


def test_from_upload_to_comparison(console, api):
    console.visit("/")
    console.drop("dropped.csv", LOANS.read_text())
    uploaded = console.arrive("ds")
    expect(console.card("income")).to_contain_text("10 missing (2.5%)")
    expect(console.card("housing")).to_contain_text("own48.3%")

    console.field("Type of missed_payments").select_option("nominal")
    console.press("Make a corrected copy")
    expect(console.card("missed_payments")).to_contain_text("5 values")
    dataset = api.read(f"/v1/datasets/{console.arrive('ds')}")
    assert dataset["source"] == uploaded

    console.follow("Train a model")
    tree = api.read(f"/v1/models/{train(console)}")
    assert (tree["dataset"], tree["learner"]["algorithm"]) == (dataset["id"], "c45")
    expect(console.stat("Accuracy")).to_have_text(percent(tree["metrics"]["accuracy"]))

    console.follow("Structure")
    assert {"missed_payments", "400 rows"} <= set(console.drawn_words())
    console.field("Show as").select_option("text")
    text = api.get(f"/v1/models/{tree['id']}/structure?format=text").text
    expect(console.main.locator("pre")).to_have_text(text)

    console.follow("Curves")
    expect(console.card("ROC curve for yes")).to_contain_text(f"{tree['metrics']['auc']:.3f}")
    expect(console.card("lift for yes").locator("svg .mark-line").first).to_be_visible()
    console.field("Class of interest").select_option("no")
    expect(console.card("ROC curve for no")).to_contain_text("False positive rate")

    console.follow("Train another")
    baseline = train(console, "zero_r")
    console.follow("Compare")
    console.field("Compare c45").check()
    console.field("Compare zero_r").check()
    console.press("Compare")
    expect(console.main.locator(".message.good")).to_contain_text("Recommended: c45")
    assert [row[1] for row in console.rows("Ranking")] == [
        percent(tree["metrics"]["accuracy"]),
        "73.0%",
    ]
    assert console.rows("Pairs")[0][-1] == "Significant"
    assert f"{tree['id']}%2C{baseline}" in console.page.url
    expect(console.card("Comparison").locator("svg")).to_be_visible()


def test_a_cell_of_the_confusion_matrix_opens_its_rows(console, api, loans, tree):
    wrong = api.read(f"/v1/evaluations/{tree['evaluation']}/predictions", wrong=True)["items"]
    missed = [each["row"] for each in wrong if each["actual"] == "yes"]
    records = api.read(f"/v1/datasets/{loans['id']}/rows", limit=400)["items"]

    console.visit(f"/models/{tree['id']}")
    console.press(f"{len(missed)} of yes predicted no")
    console.page.reload()
    console.press("Show more")
    console.settle()
    shown = [(int(row[0]), int(row[3])) for row in console.rows("Rows of the cell")]
    assert shown == [(row, records[row]["age"]) for row in missed[:20]]

    console.follow("Try it")
    expect(console.field("amount")).to_have_value(str(records[missed[0]]["amount"]))


def test_dragging_the_threshold_prices_it(console, api, tree):
    route = f"/v1/evaluations/{tree['evaluation']}"
    costs = {"no": {"yes": 1}, "yes": {"no": 7}}
    best = answer(api.post(f"{route}/cost", json={"costs": costs}))["best_threshold"]
    predictions = api.read(f"{route}/predictions", limit=400)["items"]

    def cost_at(threshold):
        said = ((p["actual"], p["probabilities"]["yes"] >= threshold) for p in predictions)
        return sum(costs[actual].get("yes" if yes else "no", 0) for actual, yes in said)

    console.visit(f"/models/{tree['id']}/costs")
    console.field("Cost when yes is predicted no").fill("7")
    expect(console.stat("Cost")).to_have_text(str(best["total"]))

    slider = console.field("Threshold")
    box = slider.bounding_box()
    start, end = ({"x": share * box["width"], "y": 40} for share in (0.2, 0.8))
    slider.drag_to(slider, source_position=start, target_position=end)
    slider.press("ArrowRight")
    threshold = float(slider.input_value())
    assert 0.79 < threshold < 0.81 and cost_at(threshold) > best["total"]
    expect(console.stat("Cost")).to_have_text(str(cost_at(threshold)))

    expect(console.page).to_have_url(re.compile(f"threshold=.*{threshold}"))
    console.page.reload()
    expect(console.stat("Cost")).to_have_text(str(cost_at(threshold)))

    slider.press("Home")
    expect(console.stat("Cost")).to_have_text("292")
    console.follow("Try a row at this threshold")
    expect(console.main.locator(".verdict")).to_have_text("lateyes")
    console.press("Let the model decide")
    expect(console.main.locator(".verdict")).to_have_text("lateno")


def test_a_row_is_explained_and_its_curl_call_gives_the_same(console, tree):
    console.visit(f"/models/{tree['id']}/predict")
    console.field("missed_payments").fill("3")
    expect(console.main.locator(".verdict")).to_have_text("lateyes")
    expect(console.main.locator(".steps li")).to_have_text(["missed_payments > 1This row: 3"])

    (command,) = [each for each in console.curl_commands() if "/predict" in each]
    output = subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout
    (prediction,) = json.loads(output)["predictions"]
    expect(console.card("The answer")).to_contain_text(prediction["explanation"]["text"])
    expect(console.card("The answer")).to_contain_text("column adds to the probability of yes")


def test_evidence_moves_the_beliefs_of_an_imported_network(console):
    console.expected_failures = (422,)
    console.visit("/models")
    network = """network lawn {}
    variable rain { type discrete [2] { dry, wet }; }
    variable grass { type discrete [3] { brown, green, blue }; }
    probability (rain) { table 0.8, 0.2; }
    probability (grass | rain) { (dry) 0.75, 0.25, 0; (wet) 0, 1, 0; }"""
    file = {"name": "lawn.bif", "mimeType": "text/plain", "buffer": network.encode()}
    console.main.locator("[type=file]").set_input_files(file)
    console.follow("Evidence")
    wet = console.main.get_by_role("button", name="wet")
    expect(wet).to_contain_text("20.0%")

    console.main.get_by_role("button", name="green").click()
    expect(wet).to_contain_text("50.0%")  # 0.2 × 1 against 0.8 × 0.25
    console.page.reload()
    expect(wet).to_contain_text("50.0%")

    console.main.get_by_role("button", name="blue").click()
    expect(console.main.get_by_role("alert")).to_contain_text("impossible")
    console.press("Clear the evidence")
    expect(wet).to_contain_text("20.0%")


def test_a_sample_with_a_number_to_predict(console, api):
    console.visit("/")
    console.main.get_by_role("button", name="Rents").click()
    console.follow("Train a model")
    expect(console.field("Algorithm")).to_have_value("cart")
    expect(console.field("Algorithm").locator("[value=c45]")).to_have_count(0)
    model = api.read(f"/v1/models/{train(console)}")
    expect(console.stat("R squared")).to_have_text(f"{model['metrics']['r2']:.3f}")
    expect(console.card("Residuals of weekly_rent").locator("svg")).to_be_visible()

    console.follow("Try a row")
    console.press("Clear")
    value = api.predict(model, [{"area_m2": None}])["predictions"][0]["value"]
    expect(console.main.locator(".verdict")).to_have_text(f"weekly_rent{value:.4g}")


def test_an_experiment_is_run_and_ranked(console, api):
    for name in ("first trial", "second trial"):
        api.upload(name=name)
    console.visit("/experiments/new")
    for name in ("first trial", "second trial"):
        console.main.get_by_role("checkbox", name=name).check()
    console.field("Target of second trial").select_option("housing")
    console.press("Remove learner 2")
    console.field("Method").select_option("holdout")
    console.press("Run")

    route = f"/v1/experiments/{console.arrive('exp')}"
    shown = [(row[0], row[1]) for row in console.rows("Ranking")]
    ranking = api.read(f"{route}/ranking", metric="overall", scale="places")
    assert shown == [(item["name"], f"{item['z']:.3f}") for item in ranking["items"]]
    assert [each["target"] for each in api.read(route)["datasets"]] == ["housing", "late"]
    expect(console.card("Critical differences").locator("svg")).to_contain_text("zero_r")

    console.card("Each learner on each dataset").get_by_role("link").first.click()
    expect(console.card("How well it does")).to_contain_text("A holdout of 30%")
