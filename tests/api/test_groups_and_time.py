"""The roles `group` and `time`, from the request to the folds."""

import pandas as pd
import pytest

from tests.learners.test_row_roles import visits
from tests.serving import answer, codes, problem, training

KNN = {"algorithm": "knn", "k": 1}
TUNED = {
    "algorithm": "tuned",
    "base": {"algorithm": "knn"},
    "space": {"k": [1, 100]},
}
TABLE = visits(1, customers=60)
FRAME = pd.DataFrame(TABLE.x.round(4), columns=list("abc")).assign(
    who=[f"c{group}" for group in TABLE.groups],
    day=pd.Timestamp("2024-01-01") + pd.to_timedelta(TABLE.groups // 2, "D"),
    y=[("no", "yes")[label] for label in TABLE.labels],
)


@pytest.fixture(scope="module")
def dataset(api):
    return api.upload(FRAME.to_csv(index=False))


def predictions(api, evaluation_id):
    items = api.read(f"/v1/evaluations/{evaluation_id}/predictions", limit=1000)["items"]
    return pd.DataFrame(items).join(FRAME, on="row")


def protocol_of(api, model):
    return api.read(f"/v1/evaluations/{model['evaluation']}")["protocol"]


@pytest.mark.parametrize(
    "request_",
    [
        {"group": "who"},
        {"group": "who", "evaluation": {"method": "cross_validation", "folds": 4}},
        {"evaluation": {"method": "cross_validation", "folds": 4, "group": "who"}},
    ],
)
def test_a_group_shapes_the_outer_and_the_inner_folds(api, dataset, request_):
    model = api.train(dataset, TUNED, ignore=["day"], **request_)
    assert (predictions(api, model["evaluation"]).groupby("who")["fold"].nunique() == 1).all()
    assert model["group"] == "who" and "who" not in [f["name"] for f in model["features"]]
    assert api.read(f"/v1/models/{model['id']}/structure")["leaderboard"][0]["learner"]["k"] == 100
    assert not {"duplicate_rows", "repeated_entities"} & set(codes(model))


@pytest.mark.parametrize("method", ["holdout", "bootstrap", "leave_one_out"])
def test_no_protocol_tests_a_customer_that_it_learnt(api, dataset, method):
    model = api.train(dataset, KNN, group="who", ignore=["day"], evaluation={"method": method})
    assert model["metrics"]["accuracy"] < 0.85


def test_time_makes_each_fold_test_the_next_stretch(api, dataset):
    model = api.train(dataset, KNN, time="day", ignore=["who"])
    days = predictions(api, model["evaluation"]).groupby("fold")["day"].agg(["min", "max"])
    assert days["min"].dt.day.tolist() == [6, 11, 16, 21, 26]
    assert days["max"].dt.day.tolist() == [10, 15, 20, 25, 30]


def test_the_roles_pass_to_later_models_and_evaluations(api, dataset):
    first = api.train(dataset, KNN, evaluation={"method": "holdout", "group": "who"})
    again = api.finish("/v1/models", {"from_model": first["id"]})
    plain = api.finish("/v1/models", {"from_model": first["id"], "group": None})
    later = {"protocol": {"method": "cross_validation", "folds": 3}}
    estimate = api.finish(f"/v1/models/{first['id']}/evaluate", later)
    assert [protocol_of(api, again)["group"], estimate["protocol"]["group"]] == ["who", "who"]
    assert (plain["group"], protocol_of(api, plain)["group"]) == (None, None)


def test_experiments_and_sweeps_take_the_roles(api, dataset):
    body = {"datasets": [{"dataset": dataset["id"], "ignore": ["day"]}], "learners": [KNN]}
    experiment = api.finish("/v1/experiments", body | {"group": "who"})
    (cell,) = api.read(f"/v1/experiments/{experiment['id']}/cells")["items"]
    assert cell["metrics"]["accuracy"] < 0.85
    steps = {"parameter": "k", "values": [1, 3], "time": "day"}
    sweep = api.finish("/v1/sweeps", training(dataset, KNN, **steps))
    assert sweep["protocol"]["ordered"] == "day"


def test_repeated_entities_are_told_with_both_scores(api, dataset):
    model = api.train(dataset, KNN, ignore=["day"])
    grouped = api.train(dataset, KNN, ignore=["day"], group="who")["metrics"]["accuracy"]
    (warning,) = (w for w in model["warnings"] if w["code"] == "repeated_entities")
    assert warning["column"] == "who"
    assert f"accuracy is {grouped:.3g} where it was 1 " in warning["message"]
    unmoved = api.train(dataset, "logistic", ignore=["day", "who"])
    assert "repeated_entities" not in codes(unmoved)


@pytest.mark.parametrize(
    "how", [{"group": "who"}, {"ordered": "day"}, {"group": "who", "ordered": True}]
)
def test_a_split_keeps_groups_and_order(api, dataset, how):
    parts = answer(api.post(f"/v1/datasets/{dataset['id']}/split", json=how), 201)
    train, test = (
        pd.DataFrame(api.read(f"/v1/datasets/{part['id']}/rows", limit=1000)["items"])
        for part in (parts["train"], parts["test"])
    )
    assert (len(train), len(test)) == (336, 144) and not set(train["who"]) & set(test["who"])
    assert (train["day"].max() < test["day"].min()) == ("ordered" in how)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"group": "whom"}, "Did you mean 'who'"),
        ({"time": "who"}, "has no order"),
        ({"group": "y", "target": "y"}, "cannot be the target"),
        ({"time": "day", "evaluation": {"method": "holdout", "repeats": 3}}, "'repeats'"),
        ({"time": "day", "evaluation": {"method": "cross_validation", "folds": 30}}, "are 29"),
    ],
)
def test_roles_that_cannot_hold_are_refused(api, dataset, options, cause):
    assert cause in problem(api.post("/v1/models", json=training(dataset, **options)), 422)


@pytest.mark.parametrize("learner", ["c45", "ripper", "svm", "logistic", "gradient_boosting"])
def test_weights_that_sum_to_one_give_the_model_of_weights_that_average_one(api, learner):
    def answers(weight):
        dataset = api.upload("x,w,ok\n" + f"1,{weight},a\n9,{weight},b\n" * 50)
        model = api.train(dataset, learner, weight="w", evaluation={"method": "holdout"})
        found = api.predict(model, [{"x": 1}, {"x": 9}])["predictions"]
        return [model["metrics"]["accuracy"], *(own["probabilities"]["a"] for own in found)]

    assert answers(0.01) == pytest.approx(answers(1))
