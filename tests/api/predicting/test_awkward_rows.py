"""Small tables that other tools get wrong, from the upload to the evaluation."""

import pytest

from tests.serving import answer, codes

SOIL = "soil,ok\n" + "clay,y\nsand,n\n" * 5


def evaluated(api, model, text):
    dataset = api.upload(text)
    evaluation = api.finish(f"/v1/models/{model['id']}/evaluate", {"dataset": dataset["id"]})
    assert evaluation["status"] == "succeeded", evaluation["error"]
    return evaluation


def confusion(api, evaluation_id):
    return api.read(f"/v1/evaluations/{evaluation_id}/confusion")


@pytest.fixture(scope="module")
def soil(api):
    return api.train(api.upload(SOIL), evaluation=None)


@pytest.mark.parametrize("classes", [["+", "-"], ["0", "1"], ["1", "2", "10"]])
def test_labels_stay_as_they_were_written(api, classes):
    lines = "".join(f"kind {label},{label}\n" for label in reversed(classes))
    model = api.train(api.upload("kind,y\n" + lines * 4), evaluation=None)
    assert (model["task"], model["classes"]) == ("classification", classes)
    result = api.predict(model, [{"kind": f"kind {label}"} for label in classes])
    assert [prediction["label"] for prediction in result["predictions"]] == classes


def test_a_test_set_is_matched_by_name_and_label(api, soil):
    assert evaluated(api, soil, "ok,soil\nn,sand\ny,clay\n")["metrics"]["accuracy"] == 1


def test_categories_that_look_like_numbers_in_a_test_set_are_known(api):
    model = api.train(api.upload("bay,ok\n" + "7,y\n8,n\n9B,y\n" * 4), evaluation=None)
    evaluation = evaluated(api, model, "bay,ok\n7,y\n8,n\n")
    assert evaluation["metrics"]["accuracy"] == 1 and "unseen_category" not in codes(evaluation)


def test_a_test_set_of_one_class_has_no_auc(api, soil):
    assert evaluated(api, soil, "soil,ok\nclay,y\nsand,y\n")["metrics"]["auc"] is None


def test_a_class_never_seen_in_training_gets_its_row(api, soil):
    table = confusion(api, evaluated(api, soil, "soil,ok\nclay,y\nsand,maybe\n")["id"])
    assert table["classes"] == ["n", "y", "maybe"] and table["matrix"][2] == [1, 0, 0]


def test_a_class_of_one_row_survives_ten_folds(api):
    lines = "".join(f"{row * 0.7:.1f},{label}\n" for row, label in enumerate("ab" * 12 + "c"))
    model = api.train(api.upload("x,y\n" + lines))
    assert any("'c'" in warning["message"] for warning in model["warnings"])
    matrix = confusion(api, model["evaluation"])["matrix"]
    assert [sum(line) for line in matrix] == [12, 12, 1]


def test_a_ticket_number_and_a_copy_of_the_target_are_noticed(api):
    lines = "".join(f"{n},{n % 3},{'ab'[n > 20]},{'ny'[n > 20]}\n" for n in range(1, 41))
    model = api.train(api.upload("ticket,size,copy,late\n" + lines))
    told = {(warning["code"], warning.get("column")) for warning in model["warnings"]}
    assert {("id_like_column", "ticket"), ("target_leak", "copy")} <= told
    assert [feature["name"] for feature in model["features"]] == ["size", "copy"]


def test_the_cheapest_threshold_of_scores_made_elsewhere(api):
    scores = api.upload("actual,p,q\nfraud,.9,.1\nfraud,.4,.6\nok,.6,.4\nok,.1,.9\n")
    request = {"dataset": scores["id"], "actual": "actual", "positive": "fraud"}
    evaluation = api.finish(
        "/v1/evaluations", request | {"probabilities": {"fraud": "p", "ok": "q"}}
    )
    costs = {"fraud": {"ok": 5}, "ok": {"fraud": 1}}
    cost = answer(api.post(f"/v1/evaluations/{evaluation['id']}/cost", json={"costs": costs}))
    assert (evaluation["metrics"]["auc"], cost["total"]) == (0.75, 6)
    assert cost["best_threshold"]["total"] == 1 and 0.1 < cost["best_threshold"]["threshold"] <= 0.4


def test_predicting_with_the_best_threshold_gives_its_matrix(api, tree, loans):
    evaluation = api.finish(f"/v1/models/{tree['id']}/evaluate", {"dataset": loans["id"]})
    body = {"costs": {"yes": {"no": 5}, "no": {"yes": 1}}}
    best = answer(api.post(f"/v1/evaluations/{evaluation['id']}/cost", json=body))["best_threshold"]
    rows = api.read(f"/v1/datasets/{loans['id']}/rows", limit=1000)["items"]
    result = api.predict(tree, rows, threshold={"yes": best["threshold"]}, keep=["late"])
    pairs = [(p["kept"]["late"], p["label"]) for p in result["predictions"]]
    classes = tree["classes"]
    assert best["matrix"] == [[pairs.count((a, b)) for b in classes] for a in classes]
