"""Costs and thresholds hold wherever answers are given, and a file's answers can be read."""

import csv
import io

from playwright.sync_api import expect

from tests.console.browsing import percent
from tests.serving import LOANS

# By the likeliest class, this is a "no".
ROW = {"age": 40, "income": 60000, "housing": "own", "amount": 3000, "missed_payments": 0}


def test_costs_are_kept_and_named_on_every_tab_where_they_apply(
    console, browse, shared_server, tree
):
    notice, verdict = console.main.locator(".rule"), console.main.locator(".verdict")
    console.visit(f"/models/{tree['id']}/results")
    expect(notice).to_be_hidden()
    console.follow("Costs")
    console.field("Cost when yes is predicted no").fill("900")
    console.follow("Try a row")  # At once, before the address has caught up.
    expect(verdict).to_have_text("lateyes")
    expect(notice).to_contain_text("a missed “yes” costs 900")

    colleague = browse(shared_server)
    colleague.visit(console.page.url.partition("#")[2])
    expect(colleague.main.locator(".verdict")).to_have_text("lateyes")

    console.page.go_back()
    expect(console.field("Cost when yes is predicted no")).to_have_value("900")
    console.field("Threshold").fill("0.95")
    console.page.go_back()
    expect(notice).to_contain_text("“yes” from a probability of 0.95 up")
    expect(notice).to_contain_text("The figures here are for the model's own choice")
    console.visit("/jobs")
    console.visit(f"/models/{tree['id']}/export")
    expect(notice).to_contain_text("An exported model does not hold it")
    console.press("Let the model decide")
    console.follow("Costs")
    expect(console.field("Cost when yes is predicted no")).to_have_value("900")
    expect(notice).to_contain_text("the model's own choice")


def test_costs_from_a_test_with_an_extra_class_give_an_answer(console, api, tree):
    extra = api.upload(LOANS.read_text().replace(",yes\n", ",pending\n", 5))
    test = api.finish(f"/v1/models/{tree['id']}/evaluate", {"dataset": extra["id"]})
    console.visit(f"/evaluations/{test['id']}/costs")
    expect(console.field("Cost when yes is predicted pending")).to_have_count(0)
    console.field("Cost when yes is predicted no").fill("900")
    console.follow("Try a row with these costs")
    expect(console.main.locator(".verdict")).to_have_text("lateyes")


def test_a_dropped_file_is_answered_by_the_threshold_with_its_bad_rows_marked(console, api, tree):
    console.expected_failures = (422,)
    rows = [ROW | {"missed_payments": at % 4} for at in range(70)]
    rows[1], rows[64] = ROW | {"age": "old"}, ROW | {"amount": "lots"}
    text = "\n".join(",".join(map(str, line)) for line in [ROW, *map(dict.values, rows)])
    options = {"threshold": {"yes": 0.01}, "on_error": "row"}
    expected = api.predict(tree, rows, **options)["predictions"]

    console.visit(f"/models/{tree['id']}/score?threshold=0.01")
    console.drop("unrelated.csv", "colour,size\nred,1\nblue,2\n")
    expect(console.main.get_by_role("alert")).to_be_visible()
    assert api.read("/v1/datasets", name="unrelated.csv")["items"] == []

    console.field("Reasons for each answer").select_option("1")
    console.drop("applicants.csv", text)
    first, second = console.rows("Answers")[:2]
    assert first[1:3] == ["yes", percent(expected[0]["probabilities"]["yes"])]
    assert "Not answered" in second[1] and "'old'" in second[1] and " = " in first[3]
    expect(console.card("Answers")).to_contain_text("“yes” from a probability of 0.01 up")
    expect(console.main.locator(".finding")).to_contain_text("2 of 70 rows")

    name, content = console.saved_by("Download CSV")
    assert name == "applicants (predicted by c45).csv"
    saved = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert [row["label"] for row in saved] == [each.get("label", "") for each in expected]

    console.field("Show only those").check()
    expect(console.main.locator("tbody td:first-child")).to_have_text(["1", "64"])
