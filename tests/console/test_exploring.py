"""Looking into a model: its mistakes, slices, effects, branches and exports, and sweeps."""

import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from bench.load import loans_csv
from tests.console.browsing import percent
from tests.serving import LOANS


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"evaluation": {"method": "cross_validation", "folds": 2, "repeats": 3}}, "mean of 3"),
        ({"evaluation": {"method": "bootstrap", "rounds": 3}}, "63.2%"),
        ({"evaluation": {"method": "holdout"}, "weight": "age"}, "as much as its weight"),
    ],
    ids=["repeats", "bootstrap", "weights"],
)
def test_the_rows_of_a_cell_add_up_to_its_figure(console, api, options, reason):
    few = api.upload("".join(LOANS.read_text().splitlines(keepends=True)[:25]))
    console.visit(f"/models/{api.train(few, 'zero_r', **options)['id']}")
    expect(console.card("Confusion matrix")).to_contain_text(reason)
    cell = console.main.get_by_role("button", name="of yes predicted no")
    cell.click()
    rows = console.rows("Rows of the cell")
    place = console.card("Rows of").locator("th").all_text_contents().index("Counts as")
    total = sum(float(row[place]) for row in rows)
    assert total == pytest.approx(float(cell.inner_text()), abs=0.06)
    expect(console.card("Rows of")).to_contain_text(f"add up to the cell's {cell.inner_text()}.")


def test_a_tried_row_says_why_it_contradicts_the_list(console, api, loans):
    # One nearest neighbour is right on every row that it has learnt.
    model = api.train(loans, {"algorithm": "knn", "k": 1}, evaluation={"method": "holdout"})
    console.visit(f"/models/{model['id']}/results?cell=1,0")
    expect(console.card("Rows of")).to_contain_text("may answer otherwise")
    console.follow("Try it")
    expect(console.main.locator(".verdict")).to_have_text("lateyes")
    expect(console.card("The answer")).to_contain_text("In the test this row was called “no”")
    console.press("Clear")
    expect(console.card("The answer")).not_to_contain_text("In the test")


def test_45_classes_have_cells_that_open_and_costs_to_type(console, api):
    kinds = np.arange(900) % 45
    frame = pd.DataFrame(
        {"x": np.where(kinds == 44, 43, kinds), "kind": [f"k{n:02}" for n in kinds]}
    )
    learner = {"algorithm": "cart", "pruning": "none"}
    model = api.train(
        api.upload(frame.to_csv(index=False)), learner, evaluation={"method": "training_set"}
    )
    console.visit(f"/models/{model['id']}")
    console.press("k44 as k43: 20")
    assert console.rows("Rows of the cell")[0][0] == "44"
    console.press("20 of k40 predicted k40")
    expect(console.card("Rows of “k40”")).to_contain_text("20 rows.")

    console.follow("Costs")
    console.field("Cost of missing k44").fill("3")
    expect(console.main.locator("tr", has_text="As the model answers")).to_contain_text("60")


def test_with_too_many_classes_to_draw_a_cell_is_picked_by_name(console, api):
    kinds = np.arange(360) % 120
    frame = pd.DataFrame({"x": np.minimum(kinds, 118), "kind": [f"k{n:03}" for n in kinds]})
    learner, test = {"algorithm": "naive_bayes"}, {"method": "training_set"}
    model = api.train(api.upload(frame.to_csv(index=False)), learner, evaluation=test)
    console.visit(f"/models/{model['id']}?cell=3,7")
    expect(console.card("Rows of “k003” that were called “k007”")).to_contain_text("0 rows.")
    expect(console.field("Predicted")).to_have_value("k007")
    console.field("Actual").select_option("k119")
    console.field("Predicted").select_option("k118")
    console.press("Show the rows")
    assert [row[0] for row in console.rows("Rows of the cell")] == ["119", "239", "359"]


def test_every_branch_of_a_deep_tree_opens(console, api):
    # Classes that take turns are peeled off one at a time.
    text = "x,side\n" + "".join(f"{at // 2}.5,{'ab'[at // 2 % 2]}\n" for at in range(140))
    model = api.train(api.upload(text), {"algorithm": "cart", "pruning": "none"}, evaluation=None)
    console.visit(f"/models/{model['id']}/structure")
    folds, trail = (
        console.main.get_by_role("button", name="Open this branch"),
        console.main.locator(".trail li"),
    )
    while folds.count():
        depth = trail.count()
        folds.click()
        expect(trail).not_to_have_count(depth)
    assert trail.count() > 32 and "2 rows" in console.drawn_words()
    console.page.reload()
    console.press("The whole tree")
    expect(folds).to_have_count(1)


def test_the_summary_slices_and_effects_find_what_was_planted(console, api):
    rng = np.random.default_rng(0)
    size, region = rng.integers(100, size=600), rng.choice(["north", "south", "east"], 600)
    late = np.where(region == "east", rng.random(600) < 0.5, size > 60)
    frame = pd.DataFrame({"size": size, "region": region, "late": np.where(late, "yes", "no")})
    model = api.train(api.upload(frame.to_csv(index=False)), "logistic")
    console.visit(f"/models/{model['id']}/summary")
    expect(console.card("How good it is")).to_contain_text("is worse where region is “east”")
    expect(console.main.locator(".drivers li").first).to_contain_text("“yes” rises from")

    console.follow("See the slices")
    east = api.read(f"/v1/evaluations/{model['evaluation']}/slices")["items"][0]
    shown = console.rows("Worse slices")[0]
    assert shown[:2] == ["region is “east”", str(sum(region == "east"))]
    assert shown[2].startswith(percent(east["metrics"]["accuracy"]))
    console.field("Column").select_option("size")
    expect(console.card("By one column")).to_contain_text("size is at most")

    console.follow("Effects")
    console.field("Class").select_option("no")
    effect = api.read(f"/v1/models/{model['id']}/effect", feature="size", positive="no")
    start = percent(effect["baseline"] + effect["points"][0]["effect"])
    expect(console.card("What one column does")).to_contain_text(f"“no” falls from {start}")
    expect(console.card("Effect of size").locator("svg")).to_contain_text("probability of no")


def test_the_summary_trains_again_with_groups(console, api):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"patient_id": [f"p{n}" for n in range(60)], "height": rng.random(60)})
    visits = people.assign(ill=rng.choice(["yes", "no"], 60)).loc[np.arange(300) % 60]
    dataset, test = api.upload(visits.to_csv(index=False)), {"method": "holdout"}
    first = api.train(dataset, {"algorithm": "knn", "k": 1}, evaluation=test)
    console.visit(f"/models/{first['id']}/summary")
    console.press("Train with groups")
    expect(console.main.locator(".finding")).to_contain_text("not shown to be better")
    grouped = api.read(f"/v1/models/{console.arrive('mod')}")
    assert api.read(f"/v1/evaluations/{grouped['evaluation']}")["protocol"]["group"] == "patient_id"


def test_the_summary_searches_for_longer_when_time_ran_out(console, api):
    many = api.upload(loans_csv(20_000))
    hurried = api.train(many, {"algorithm": "auto", "seconds": 0.1}, evaluation=None)
    console.visit(f"/models/{hurried['id']}/summary")
    console.press("Search for longer")
    expect(console.main.locator("h1")).to_contain_text("for longer")
    longer = api.read(f"/v1/models/{console.arrive('mod')}")
    api.post(f"/v1/jobs/{longer['job']}/cancel")
    assert longer["learner"] == hurried["learner"] | {"seconds": 1}
    assert longer["parent"] == hurried["id"]


def test_a_model_that_knows_nothing_is_not_praised(console, api, loans):
    console.visit(f"/models/{api.train(loans, 'zero_r')['id']}/summary")
    expect(console.main.locator(".finding")).to_contain_text("not shown to be better")
    expect(console.card("What to do next")).to_contain_text("Check the columns")
    expect(console.card("What to do next")).not_to_contain_text("Go live")


def test_exported_sql_runs_and_a_refused_format_says_why(console, api, loans, tree):
    console.expected_failures = (422,)
    console.visit(f"/models/{tree['id']}/export")
    console.field("Database").select_option("sqlite")
    console.field("It gives").select_option("yes")
    _, sql = console.saved_by("Download for SQL")
    database, rows = sqlite3.connect(":memory:"), pd.read_csv(LOANS).head(3)
    rows.to_sql("loans", database)
    chances = [chance for (chance,) in database.execute(f"SELECT {sql.decode()} FROM loans")]
    expected = api.predict(tree, rows.to_dict("records"))["predictions"]
    assert chances == pytest.approx([each["probabilities"]["yes"] for each in expected])

    console.visit(f"/models/{api.train(loans, 'knn', evaluation=None)['id']}/export")
    console.card("SQL").get_by_text("Why not").click()
    expect(console.card("SQL")).to_contain_text(re.compile("Not for this model.*SQL.*onnx"))


def test_a_split_sets_the_latest_rows_aside(console, api, loans):
    console.visit(f"/datasets/{loans['id']}/split")
    console.field("Percent to test on").fill("25")
    console.field("Test rows").select_option("The last in the file")
    console.press("Split")
    assert [row[1:] for row in console.rows("The two parts")] == [
        ["Training", "300"],
        ["Testing", "100"],
    ]
    test = re.search(r"test=(\w+)", console.page.url)[1]
    last = api.read(f"/v1/datasets/{loans['id']}/rows", after=300)["items"]
    assert api.read(f"/v1/datasets/{test}/rows")["items"] == last


def test_a_sweep_starts_from_a_model_and_names_its_best_value(console, api, tree):
    console.visit(f"/models/{tree['id']}")
    console.follow("Sweep a parameter")
    console.field("Parameter").select_option("min_leaf")
    console.field("Min leaf, value 1").fill("150")
    console.field("Method").select_option("holdout")
    console.page.reload()
    console.settle()
    console.press("Run")
    shown = console.rows("Scores")
    sweep = api.read(f"/v1/sweeps/{console.arrive('swp')}")
    assert (sweep["dataset"], sweep["values"]) == (tree["dataset"], [150, 1, 2, 4, 8, 16])
    assert [row[2] for row in shown] == [percent(point["train"]) for point in sweep["points"]]
    expect(console.main.locator(".finding")).to_contain_text(f"The best value is {sweep['best']},")
    console.follow("Sweeps")
    assert console.rows("Sweeps")[0][1] == str(sweep["best"])
