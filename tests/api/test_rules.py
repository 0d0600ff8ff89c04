"""Reading a rule model through HTTP."""

from xml.etree import ElementTree

import pytest

from tests.serving import codes

ODD = """<b>&amp; \\N 'x'"""
COLOURS = "\n".join([f"{ODD},n,y", *[f"{ODD},{n},yes\n</td>,{n},no" for n in range(10)]])


@pytest.mark.parametrize("algorithm", ["ripper", "rough_set", "genetic_rules", "fuzzy_rules"])
def test_every_format_shows_the_rule_with_its_figures_and_text_stays_text(api, algorithm):
    route = f"/v1/models/{api.train(api.upload(COLOURS), algorithm, evaluation=None)['id']}"
    rule = api.read(f"{route}/structure")["rules"][0]
    assert (rule["coverage"], rule["accuracy"]) == (0.5, 1)
    condition = rule["conditions"][0]["text"]
    assert condition.startswith(f"{ODD} = ")

    text, dot, svg, png = (
        api.get(f"{route}/structure", params={"format": format})
        for format in ("text", "dot", "svg", "png")
    )
    assert f"IF {condition} THEN" in text.text and "coverage 50.0%, accuracy 100.0%" in text.text
    assert dot.text.startswith("digraph")
    assert {condition, "50.0%", "100.0%"} <= set(ElementTree.fromstring(svg.text).itertext())
    assert png.content.startswith(b"\x89PNG")
    assert api.read(f"{route}/importance")["items"][0] == {"name": ODD, "importance": 1}


def test_a_prediction_names_its_rule_and_the_list_exports_as_sql(api, loans):
    model = api.train(loans, "ripper", evaluation=None)
    rules = api.read(f"/v1/models/{model['id']}/structure")["rules"]
    rows = api.read(f"/v1/datasets/{loans['id']}/rows", limit=100)["items"]
    predictions = api.predict(model, rows, explain=True)["predictions"]
    fired = [prediction["explanation"]["rules"][0] for prediction in predictions]
    assert [rule["label"] for rule in fired] == [prediction["label"] for prediction in predictions]
    assert {1, None} <= {rule["number"] for rule in fired}
    sql = api.get(f"/v1/models/{model['id']}/export", params={"format": "sql"}).text
    assert sql.partition("FROM")[0].count("WHEN") == len(rules) == model["size"]["rules"] - 1


def test_a_bound_that_was_met_is_a_warning_on_the_model(api, loans):
    model = api.train(loans, {"algorithm": "cba", "max_itemsets": 10}, evaluation=None)
    assert "search_limit" in codes(model)
