"""The rows behind a confusion cell, and behind a scored dataset's refusals."""

from urllib.parse import unquote

import pytest

from tests.serving import LOANS, answer, problem


@pytest.mark.parametrize(
    "options",
    [
        {"evaluation": {"method": "cross_validation", "folds": 3, "repeats": 3}},
        {"evaluation": {"method": "bootstrap", "rounds": 4}},
        {"evaluation": {"method": "holdout"}, "weight": "age"},
    ],
    ids=["repeats", "bootstrap", "weights"],
)
def test_the_rows_of_a_cell_add_up_to_its_figure(api, loans, options):
    route = f"/v1/evaluations/{api.train(loans, **options)['evaluation']}"
    confusion, items, query = api.read(f"{route}/confusion"), [], {"limit": 7}
    while query.get("after", "") is not None:
        page = api.read(f"{route}/cell", actual="yes", predicted="no", **query)
        items, query["after"] = items + page["items"], page["next"]
    figure = confusion["matrix"][confusion["classes"].index("yes")][0]
    assert sum(item["counts_as"] for item in items) == pytest.approx(figure) == page["total"]

    wrong = api.read(f"{route}/predictions", wrong=True, limit=1000)["items"]
    missed = [each["row"] for each in wrong if each["actual"] == "yes"]
    expected = [(row, missed.count(row)) for row in sorted(set(missed))]
    assert [(item["row"], item["times"]) for item in items] == expected
    assert page["rows"] == len(expected)


def test_an_empty_cell_has_no_rows_and_an_unknown_class_no_cell(api, loans):
    route = f"/v1/evaluations/{api.train(loans, 'zero_r')['evaluation']}/cell"
    empty = api.read(route, actual="no", predicted="yes")
    assert empty == {"total": 0, "rows": 0, "items": [], "next": None}
    assert "'maybe'" in problem(api.get(route, params={"actual": "no", "predicted": "maybe"}), 422)


def test_costs_never_choose_a_class_that_only_the_test_set_has(api, tree):
    extra = api.upload(LOANS.read_text().replace(",yes\n", ",pending\n", 5))
    test = api.finish(f"/v1/models/{tree['id']}/evaluate", {"dataset": extra["id"]})
    prices = {"no": 50, "yes": 50, "pending": 1}
    costs = {actual: prices | {actual: 0} for actual in prices}
    view = answer(api.post(f"/v1/evaluations/{test['id']}/cost", json={"costs": costs}))
    assert view["classes"][-1] == "pending"
    assert view["expected_cost"]["matrix"] == view["matrix"]


def test_a_scored_dataset_lists_its_refused_rows_and_downloads_by_its_own_name(api, tree):
    ages = [*range(20, 60), "old", 33, "young"]
    dataset = api.upload("age,housing\n" + "".join(f"{age},own\n" for age in ages), name="new.csv")
    body = {"dataset": dataset["id"], "on_error": "row"}
    scored = api.finish(f"/v1/models/{tree['id']}/score", body)
    route = f"/v1/datasets/{scored['id']}"
    first = api.read(f"{route}/rows", filled="error", limit=1)
    second = api.read(f"{route}/rows", filled="error", after=first["next"])
    assert (first["rows"], second["rows"], second["next"]) == ([40], [42], None)
    assert "'young'" in second["items"][0]["error"]
    disposition = api.get(f"{route}/export").headers["Content-Disposition"]
    assert unquote(disposition).endswith("''new (scored).csv")
