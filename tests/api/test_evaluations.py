from collections import Counter

import pytest
from pytest import approx

from tests.serving import answer, codes, problem, training

COSTS = {"yes": {"no": 5}, "no": {"yes": 1}}
SCORES = "p_yes,n,actual\n0.9,1,yes\n0.8,1,yes\n0.6,2,no\n0.6,1,yes\n0.3,1,no\n"


@pytest.fixture(scope="module")
def halves(api, loans):
    return answer(api.post(f"/v1/datasets/{loans['id']}/split", json={"target": "late"}), 201)


@pytest.fixture(scope="module")
def bayes(api, halves):
    return api.train(halves["train"], "naive_bayes", evaluation=None)


@pytest.fixture(scope="module")
def tested(api, bayes, halves):
    return evaluate(api, bayes, dataset=halves["test"]["id"])


@pytest.fixture(scope="module")
def amounts(api, loans):
    return api.train(loans, "linear_regression", target="amount")


def evaluate(api, model, **body):
    evaluation = api.finish(f"/v1/models/{model['id']}/evaluate", body)
    assert evaluation["status"] == "succeeded", evaluation["error"]
    return evaluation


def view(evaluation, name=""):
    return f"/v1/evaluations/{evaluation.get('evaluation', evaluation['id'])}{name}"


def test_a_model_comes_with_its_evaluation(api, tree):
    found = api.read(view(tree))
    assert (found["rows"], found["positive"], len(found["folds"])) == (400, "yes", 10)
    (true_no, _), (_, true_yes) = api.read(view(tree, "/confusion"))["matrix"]
    accuracy = found["metrics"]["accuracy"]
    assert tree["metrics"]["accuracy"] == accuracy == approx((true_no + true_yes) / 400)
    assert found["baseline"]["metrics"]["accuracy"] < found["intervals"]["accuracy"][0] < accuracy
    wrong = api.read(view(tree, "/predictions"), wrong=True, limit=1000)["items"]
    assert len(wrong) == 400 - true_no - true_yes


def test_beta_and_w_change_only_f_and_pd(api, tree):
    plain, other = (api.read(view(tree), **query) for query in ({}, {"beta": 0, "w": 1}))
    yes = plain["per_class"]["yes"]
    assert other["per_class"]["yes"] == approx(yes | {"f": yes["precision"], "pd": yes["tpr"]})
    assert other["metrics"] == plain["metrics"]


def test_the_report(api, tree, amounts):
    for model, words in ((tree, "<-- classified as"), (amounts, "Correlation coefficient")):
        text = api.get(view(model), params={"format": "text"}).text
        assert text.startswith("=== 10-fold cross-validation") and words in text


@pytest.mark.parametrize(
    ("protocol", "rows", "splits"),
    [
        ({"method": "cross_validation", "folds": 3, "repeats": 2}, 400, 6),
        ({"method": "cross_validation", "folds": 3, "group": "purpose"}, 400, 3),
        ({"method": "holdout", "test": 0.25, "ordered": True}, 100, 1),
        ({"method": "bootstrap", "rounds": 4}, 400, 5),
        ({"method": "training_set"}, 400, 1),
        ({"method": "given_folds", "assignment": [0, 1] * 200}, 400, 2),
        ({"method": "given_folds", "column": "housing"}, 400, 3),
    ],
    ids=lambda value: value["method"] if isinstance(value, dict) else "",
)
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_protocol(api, tree, amounts, task, protocol, rows, splits):
    model = tree if task == "classification" else amounts
    found = evaluate(api, model, protocol=protocol)
    assert (found["rows"], len(found["folds"])) == (rows, splits)
    assert found["intervals"]["rmse"][0] < found["metrics"]["rmse"] < found["intervals"]["rmse"][1]


def test_the_same_protocol_and_seed_give_the_models_own_result(api, tree):
    protocol = {"method": "cross_validation"}
    assert evaluate(api, tree, protocol=protocol)["metrics"] == tree["metrics"]
    assert evaluate(api, tree, protocol=protocol, seed=2)["metrics"] != tree["metrics"]


def test_only_a_test_set_of_training_rows_is_warned_of(api, bayes, tested, loans):
    assert "test_overlaps_training" not in codes(tested)
    assert "test_overlaps_training" in codes(evaluate(api, bayes, dataset=loans["id"]))


def test_predict_decides_as_the_evaluation_did(api, bayes, halves, tested):
    rows = api.read(f"/v1/datasets/{halves['test']['id']}/rows", limit=1000)["items"]

    def matrix(**rule):
        said = api.predict(bayes, rows, **rule)["predictions"]
        cells = Counter((row["late"], own["label"]) for row, own in zip(rows, said, strict=True))
        return [[cells[actual, label] for label in ("no", "yes")] for actual in ("no", "yes")]

    cost = answer(api.post(view(tested, "/cost"), json={"costs": COSTS}))
    best = cost["best_threshold"]
    assert matrix() == cost["matrix"] != cost["expected_cost"]["matrix"]
    assert matrix(costs=COSTS) == cost["expected_cost"]["matrix"]
    assert matrix(threshold={"yes": best["threshold"]}) == best["matrix"]


def test_predictions_made_elsewhere(api):
    body = {"dataset": api.upload(SCORES)["id"], "actual": "actual"}
    body["probabilities"] = {"yes": "p_yes"}
    found = api.finish("/v1/evaluations", body)
    assert api.read(view(found, "/roc"))["auc"] == approx(11 / 12)
    assert api.read(view(found, "/lift"), bins=5)["points"][1]["lift"] == approx(5 / 3)
    assert api.finish("/v1/evaluations", body | {"weight": "n"})["metrics"]["accuracy"] == 4 / 6
    assert "'p_no'" in problem(api.post("/v1/evaluations", json=body | {"predicted": "p_no"}), 422)


@pytest.mark.parametrize(
    "name", ["confusion", "roc", "lift", "precision-recall", "calibration", "residuals"]
)
def test_every_view_has_a_picture_and_refuses_the_other_task(api, tree, amounts, name):
    suited, unsuited = (amounts, tree) if name == "residuals" else (tree, amounts)
    picture = api.get(view(suited, f"/{name}"), params={"format": "svg"})
    assert picture.headers["content-type"] == "image/svg+xml" and picture.text.startswith("<svg")
    assert "this evaluation predicts" in problem(api.get(view(unsuited, f"/{name}")), 422)


def test_many_classes_need_a_positive_one_named(api, loans):
    model = api.train(loans, target="purpose")
    assert "Name it in 'positive'" in problem(api.get(view(model, "/roc")), 422)
    assert api.read(view(model, "/roc"), positive="car")["positive"] == "car"
    assert "Did you mean 'car'" in problem(api.get(view(model, "/roc?positive=cars")), 422)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"costs": {"yes": {"nope": 1}}}, "no class 'nope'. Choose from 'no', 'yes'"),
        ({"costs": {"yes": {"no": 1}}}, "Add {'no': {'yes': number}}"),
        ({"costs": COSTS, "utilities": COSTS}, "either"),
        ({"costs": {"yes": {"no": "dear"}}}, "number"),
    ],
)
def test_faulty_costs_say_what_to_do(api, tree, body, words):
    assert words in problem(api.post(view(tree, "/cost"), json=body), 422)


def test_more_folds_than_rows_say_what_to_do(api, loans, tree):
    protocol = {"method": "cross_validation", "folds": 401}
    for route, body in (
        (f"/v1/models/{tree['id']}/evaluate", {"protocol": protocol}),
        ("/v1/models", training(loans, evaluation=protocol)),
    ):
        assert "Set 'folds' to 400 or fewer" in problem(api.post(route, json=body), 422)


def test_a_test_set_without_the_target_is_refused_at_once(api, tree):
    body = {"dataset": api.upload("age,income\n30,100\n40,200\n")["id"]}
    assert "'late'" in problem(api.post(f"/v1/models/{tree['id']}/evaluate", json=body), 422)


def test_an_unfinished_evaluation_has_no_views(api, loans, tmp_path):
    gate = tmp_path / "gate"
    gate.touch()
    model = api.train(loans, {"algorithm": "unruly", "gate": str(gate)}, evaluation=None)
    gate.unlink()
    body = {"protocol": {"method": "holdout"}}
    queued = answer(api.post(f"/v1/models/{model['id']}/evaluate", json=body), 202)
    try:
        assert api.read(view(queued), beta=2)["metrics"] is None
        problem(api.get(view(queued, "/roc")), 409)
        problem(api.get(view(queued, "?format=text")), 409)
    finally:
        gate.touch()
    assert api.ended(queued, "evaluations")["rows"] == 120


def test_a_reweighted_model_is_judged_on_a_test_set_by_its_costs(api, loans):
    costs = {"yes": {"no": 3}, "no": {"yes": 1}}
    wary = {"algorithm": "cost_sensitive", "method": "reweight", "costs": costs}
    model = api.train(loans, wary | {"base": {"algorithm": "zero_r"}}, evaluation=None)
    tested = api.finish(f"/v1/models/{model['id']}/evaluate", {"dataset": loans["id"]})
    (warning,) = (own for own in tested["warnings"] if own["code"] == "no_better_than_baseline")
    assert "cost" in warning["message"]
