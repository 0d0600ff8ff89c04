"""Training over HTTP, and the conventions that every resource shares."""

import pytest

from tests.serving import answer, codes, problem, training

SMALL = "size,weight,kind,grade\n" + "".join(
    f"{n % 7},{1 + n % 2},{'ab'[n % 7 > 2]},{n % 3}\n" for n in range(30)
)


@pytest.fixture(scope="module")
def small(api):
    return api.upload(SMALL)


def test_long_work_answers_at_once_and_says_where_to_ask(api, loans):
    response = api.post("/v1/models", json=training(loans))
    queued = answer(response, 202)
    assert (queued["status"], queued["metrics"]) == ("queued", None)
    model = api.read(response.headers["location"], wait=100)
    assert (model["id"], model["status"]) == (queued["id"], "succeeded")
    assert api.read(f"/v1/jobs/{queued['job']}")["resource"] == model["id"]


def test_a_model_spells_out_its_defaults(api, tree):
    assert (tree["target"], tree["task"], tree["positive"]) == ("late", "classification", "yes")
    assert (tree["learner"]["confidence"], tree["seed"]) == (0.25, 1)
    (housing,) = (feature for feature in tree["features"] if feature["name"] == "housing")
    assert (housing["type"], housing["values"]) == ("nominal", ["family", "own", "rent"])
    evaluation = api.read(f"/v1/evaluations/{tree['evaluation']}")
    assert (evaluation["protocol"]["folds"], evaluation["metrics"]) == (10, tree["metrics"])
    text = api.get(f"/v1/models/{tree['id']}/structure?format=text").text
    assert (
        text.count("): ") + text.count(": no (") + text.count(": yes (") == tree["size"]["leaves"]
    )


def names(model):
    return [feature["name"] for feature in model["features"]]


def test_columns_take_the_roles_that_they_are_given(api, small):
    options = {"target": "kind", "weight": "weight", "ignore": ["grade"], "positive": "a"}
    model = api.train(small, "naive_bayes", evaluation=None, **options)
    assert (names(model), model["positive"], model["evaluation"]) == (["size"], "a", None)
    assert api.train(small, "zero_r")["classes"] == ["0", "1", "2"]
    regression = api.train(small, "zero_r", task="regression")
    assert api.predict(regression, [{"size": 1}])["predictions"] == [{"value": pytest.approx(1)}]


def test_a_model_tells_what_was_asked_for(api, loans, tree):
    plain = {"features": None, "ignore": [], "default_evaluation": True, "evaluation": None}
    assert tree["requested"] == plain
    asked = api.train(loans, ignore=["age"], evaluation={"method": "bootstrap", "rounds": 2})
    assert asked["requested"] == plain | {
        "ignore": ["age"],
        "default_evaluation": False,
        "evaluation": {"method": "bootstrap", "rounds": 2},
    }


def test_a_dataset_marks_the_columns_that_training_takes_for_ids(api):
    rows = (f"{at},K-{at},{at % 7},{'ny'[at % 2]}" for at in range(1, 41))
    dataset = api.upload("\n".join(["ticket,code,size,ok", *rows]))
    marked = [column["name"] for column in dataset["columns"] if column.get("id_like")]
    warnings = api.train(dataset, evaluation=None)["warnings"]
    assert marked == [each["column"] for each in warnings] == ["ticket", "code"]


def test_from_model_carries_the_settings_to_new_rows(api, small):
    learner = {"algorithm": "c45", "min_leaf": 3}
    first = api.train(small, learner, target="kind", features=["size"], seed=5, evaluation=None)
    newer = api.upload(SMALL.replace("grade", "mark"))
    again = api.finish("/v1/models", {"from_model": first["id"], "dataset": newer["id"]})
    kept = ("learner", "target", "features", "seed", "evaluation", "status")
    assert [again[name] for name in kept] == [first[name] for name in kept]
    changed = api.finish("/v1/models", {"from_model": first["id"], "target": "grade"})
    assert (changed["dataset"], changed["classes"]) == (small["id"], ["0", "1", "2"])


def test_rows_with_no_target_are_left_out_with_a_warning(api):
    model = api.train(api.upload(SMALL + "3,1,a,\n"), "zero_r", evaluation=None)
    assert model["rows"] == 30 and len(codes(model)) == 1


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"target": "lat"}, 422, "Did you mean 'late'"),
        ({"features": ["salary"]}, 422, "'salary'"),
        ({"positive": "maybe"}, 422, "'maybe'"),
        ({"task": "regression"}, 422, "numeric target"),
        ({"folds": 3}, 422, "'folds' is not a known field"),
        ({"learner": {"algorithm": "j48"}}, 422, "j48"),
        ({"learner": {"algorithm": "c45", "confidense": 0.1}}, 422, "confidense"),
        ({"learner": {"algorithm": "bagging", "base": {"algorithm": "knn", "k": 0}}}, 422, "k"),
        ({"learner": None}, 422, "'learner' is required"),
        ({"dataset": "ds_none"}, 404, "ds_none"),
    ],
)
def test_what_is_known_to_fail_is_refused_and_leaves_nothing(api, change, status, cause):
    dataset = api.upload()
    assert cause in problem(api.post("/v1/models", json=training(dataset) | change), status)
    assert api.read("/v1/jobs", dataset=dataset["id"])["items"] == []


def test_a_target_with_one_class_is_refused(api):
    dataset = api.upload("size,kind\n1,a\n2,a\n3,a\n")
    assert "'kind'" in problem(api.post("/v1/models", json=training(dataset)), 422)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"seed": NaN}', b'{"name": "\\ud800"}', b"[" * 10**5, b"\xff\xfe"]
)
def test_a_body_that_is_no_request_is_a_422(api, body):
    problem(api.post("/v1/models", content=body, headers={"content-type": "application/json"}), 422)


def test_an_unknown_route_or_method_is_a_problem_too(api):
    assert "/docs" in problem(api.get("/v1/nothing"), 404)
    assert "PUT" in problem(api.put("/v1/models"), 405)


def test_models_are_labelled_listed_paged_and_deleted(api):
    dataset = api.upload(SMALL)
    made = [api.train(dataset, "zero_r", name=name, tags=["new"])["id"] for name in "abc"]
    renamed = answer(api.patch(f"/v1/models/{made[0]}", json={"tags": ["old"]}))
    assert (renamed["name"], renamed["tags"]) == ("a", ["old"])
    first = api.read("/v1/models", dataset=dataset["id"], tag="new", limit=1)
    second = api.read("/v1/models", dataset=dataset["id"], tag="new", after=first["next"])
    assert [model["id"] for model in first["items"] + second["items"]] == made[:0:-1]
    assert second["next"] is None and "features" not in first["items"][0]
    assert api.delete(f"/v1/models/{made[0]}").status_code == 204
    problem(api.get(f"/v1/models/{made[0]}"), 404)
    problem(api.get(f"/v1/evaluations/{renamed['evaluation']}"), 404)


def test_a_model_outlives_its_dataset(api):
    dataset = api.upload(SMALL)
    model = api.train(dataset, target="kind")
    assert api.delete(f"/v1/datasets/{dataset['id']}?cascade=true").status_code == 204
    assert api.predict(model, [{"size": 6}])["predictions"][0]["label"] == "b"
    assert api.read(f"/v1/evaluations/{model['evaluation']}/roc")["auc"] == 1


def test_an_idempotency_key_gives_the_first_calls_resource(api, small):
    def twice(route, key, **request):
        headers = {"Idempotency-Key": key}
        return {api.post(route, headers=headers, **request).json()["id"] for _ in range(2)}

    assert len(twice("/v1/datasets", "an upload", content=SMALL)) == 1
    (model,) = twice("/v1/models", "a training", json=training(small))
    reused = api.post(
        "/v1/models", json=training(small, seed=2), headers={"Idempotency-Key": "a training"}
    )
    assert model in problem(reused, 422)
