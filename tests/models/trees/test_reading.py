"""A tree as JSON, text and a drawing, and the reasons that it gives."""

import json
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from numpy.testing import assert_allclose

from pukeko.errors import InvalidInput
from pukeko.explain.trees.outline import DRAWN_NODES, MAX_DRAWN_BRANCHES
from pukeko.models import View
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.trees.tables import counted_table, noisy_numbers, nominal, table_of
from tests.serving import answer

KINDS = [
    {"algorithm": "c45", "pruning": "none"},
    {"algorithm": "c45", "splits": "binary"},
    {"algorithm": "cart", "pruning": "none"},
    {"algorithm": "chaid"},
    {"algorithm": "stump"},
]
HOLDS = {
    "=": lambda cell, test: cell == test["value"],
    "!=": lambda cell, test: cell != test["value"],
    "<=": lambda cell, test: cell <= test["value"],
    ">": lambda cell, test: cell > test["value"],
    "in": lambda cell, test: cell in test["values"],
    "between": lambda cell, test: test["values"][0] < cell <= test["values"][1],
}


def follow(node, record):
    """What a client that has only the JSON would answer."""
    if "children" not in node:
        return np.array(list(node["counts"].values())) / node["rows"]
    cell, answers = record[node["feature"]], 0
    for child in node["children"]:
        test = child["condition"]
        part = child["share"] if cell is None else HOLDS[test["operator"]](cell, test)
        if part:
            answers += part * follow(child if child["rows"] else without_children(node), record)
    return answers


def without_children(node):
    return {"counts": node["counts"], "rows": node["rows"]}


def record_of(row, schema):
    return {c.name: c.to_json(cell) for c, cell in zip(schema.features, row, strict=True)}


@pytest.fixture(scope="module")
def large():
    return fit(noisy_numbers(3000, classes=3), "id3")


@pytest.mark.parametrize("learner", KINDS)
def test_the_json_alone_gives_the_same_answers(learner):
    table = mixed_table(rows=300)
    model, x = fit(table, **learner), mixed_table(rows=200).x
    root = json.loads(json.dumps(model.structure(View())))["root"]
    followed = [follow(root, record_of(row, table.schema)) for row in x]
    assert_allclose(followed, model.predict(x), atol=1e-7)


@pytest.mark.parametrize("learner", KINDS)
def test_an_explanation_is_the_path_that_the_row_takes(learner):
    table = mixed_table(rows=300)
    model = fit(table, **learner)
    for row in table.x[~np.isnan(table.x).any(axis=1)][:40]:
        explanation, record = model.explain(row), record_of(row, table.schema)
        label = table.schema.classes[model.predict(row[np.newaxis]).argmax()]
        assert explanation["text"].startswith(f"{label}, because {explanation['path'][0]['text']}")
        assert explanation["leaf"]["label"] == label and not explanation["other_paths"]
        for step in explanation["path"]:
            assert step["observed"] == record[step["feature"]]
            assert HOLDS[step["operator"]](step["observed"], step)


def test_an_explanation_says_when_a_missing_value_divides_the_row():
    explanation = fit(counted_table([[6, 0], [0, 4]]), "c45").explain(np.array([np.nan]))
    assert "lacks x" in explanation["text"] and "(60%)" in explanation["text"]
    assert [path["share"] for path in (explanation, *explanation["other_paths"])] == [0.6, 0.4]


def test_importance_finds_the_features_that_the_target_follows():
    table = mixed_table("regression", rows=600)
    ranked = np.argsort(-fit(table, "cart").importance())
    assert [table.schema.features[place].name for place in ranked[:2]] == ["length", "colour"]


def test_a_depth_limit_accounts_for_the_leaves_that_it_hides(large):
    shown = large.structure(View(depth=2))["root"]
    tips = [tip for child in shown["children"] for tip in child["children"]]
    assert sum(tip["hidden_leaves"] for tip in tips) == large.size()["leaves"]
    assert large.text(View(depth=2)).count("leaves not shown") == len(tips)


def test_a_folded_node_opens_as_the_part_of_the_tree_below_it(large):
    def second_grandchild(root):
        return root["children"][1]["children"][1]

    tip = second_grandchild(large.structure(View(depth=2))["root"])
    whole, part = large.structure(View())["root"], large.structure(View(node=tip["node"]))
    assert part["root"]["children"] == second_grandchild(whole)["children"]
    conditions = [whole["children"][1]["condition"]["text"], tip["condition"]["text"]]
    assert [step["text"] for step in part["path"]] == conditions
    assert large.text(View(node=tip["node"])).count(": ") - 2 == tip["hidden_leaves"]
    drawn = pygraphviz.AGraph(large.dot(View(node=tip["node"])))
    assert [node for node in drawn if not drawn.in_degree(node)] == [f"n{tip['node']}"]
    with pytest.raises(InvalidInput, match="no node"):
        large.text(View(node=large.size()["nodes"]))


def test_a_large_tree_is_drawn_small_unless_more_is_asked_for(large):
    drawn = pygraphviz.AGraph(large.dot(View()))
    assert DRAWN_NODES / 2 < len(drawn) <= DRAWN_NODES and "leaves below" in drawn.string()
    assert len(pygraphviz.AGraph(large.dot(View(depth=8)))) > 2 * DRAWN_NODES


def test_a_node_with_very_many_branches_draws_the_heaviest():
    model = fit(counted_table([[3, 0], [0, 3]] * 100 + [[50, 0]]), "id3")
    drawn = pygraphviz.AGraph(model.dot(View()))
    assert len(drawn) == MAX_DRAWN_BRANCHES + 1
    assert "= v200" in drawn.string() and "172 smaller branches" in drawn.string()


def test_names_stay_text_in_a_drawing():
    name, values = '"]; evil [label=<b>\\N', ["a&amp;b", '<script>"']
    model = fit(table_of([0, 0, 1, 1], [0, 0, 1, 1], [nominal(name, values)]), "c45")
    drawn = pygraphviz.AGraph(model.dot(View()))
    words = "".join(ElementTree.fromstring(drawn.draw(format="svg", prog="dot")).itertext())
    assert len(drawn) == 3 and all(text in words for text in (name, *values))


def test_every_view_over_http(api, tree):
    route = f"/v1/models/{tree['id']}"
    structure = api.read(f"{route}/structure", depth=1)
    feature, first = structure["root"]["feature"], structure["root"]["children"][0]
    assert structure["leaves"] == tree["size"]["leaves"] and "children" not in first
    views = {
        format: api.get(f"{route}/structure", params={"format": format})
        for format in ("text", "dot", "svg", "png")
    }
    assert first["condition"]["text"] in views["text"].text
    assert f'n0 [label="{feature}' in views["dot"].text
    assert feature in ElementTree.fromstring(views["svg"].content).itertext()
    assert views["png"].content.startswith(b"\x89PNG")
    shares = {item["name"]: item["importance"] for item in api.read(f"{route}/importance")["items"]}
    assert sum(shares.values()) == pytest.approx(1) and shares[feature] > 0
    assert f'"{feature}"' in api.get(f"{route}/export", params={"format": "sql"}).text


def test_one_tree_of_a_forest_over_http(api, loans):
    forest = api.train(loans, {"algorithm": "random_forest", "trees": 3}, evaluation=None)
    route = f"/v1/models/{forest['id']}/structure"
    sizes = [member["size"]["leaves"] for member in api.read(route)["members"]]
    assert sizes == [api.read(route, member=member)["leaves"] for member in range(3)]
    assert answer(api.get(route, params={"member": 3}), 422)["code"] == "unknown_member"
