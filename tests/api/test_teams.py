"""Projects, keys with bounds, and who did what."""

import json
import re
from copy import copy
from datetime import UTC, datetime, timedelta

import pytest

from tests.api.examples import Examples
from tests.serving import LOANS, Api, Server, answer, eventually, problem, training

ADMIN = "the operator's own long key"
ROW = {"rows": [{"age": 30}]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(f"sqlite:///{tmp_path_factory.mktemp('teams')}/pukeko.db", admin_key=ADMIN)
    server.api.headers["Authorization"] = f"Bearer {ADMIN}"
    yield server
    server.stop()


def holding(maker, scope, **bounds):
    key = answer(maker.post("/v1/keys", json={"scope": scope, **bounds}), 201)["key"]
    headers = {"Authorization": f"Bearer {key}"}
    return Api(base_url=maker.base_url, headers=headers, timeout=maker.timeout, trust_env=False)


@pytest.fixture
def team(server):
    """Makes a project, and returns a client with an admin key that lives in it."""

    def make(name, **limits):
        answer(server.api.post("/v1/projects", json={"name": name, **limits}), 201)
        return holding(server.api, "admin", project=name, name=f"{name}'s key")

    return make


def everything(api):
    lists = [
        "datasets",
        "models",
        "evaluations",
        "experiments",
        "sweeps",
        "jobs",
        "aliases",
        "audit",
    ]
    return [api.read(f"/v1/{kind}") for kind in lists]


def test_no_route_shows_or_changes_another_projects_work(team):
    ana, bob = Examples(team("marketing")), team("sales")
    for name, (method, *_) in [("point_alias", "P"), *ana.operations.items()]:
        if method == "GET" or name in ("point_alias", "predict", "infer"):
            ana.call(name)  # So the caches hold her work.
    eventually(lambda: all(job["finished_at"] for job in ana.api.read("/v1/jobs")["items"]))
    before = everything(ana.api)
    hers = {*re.findall(r"\b[a-z]+_[0-9a-f]{20}\b", json.dumps(before)), "production", "marketing"}

    intruder, dataset = copy(ana), bob.upload()
    intruder.api = bob
    own = {"datasets": dataset["id"], "models": bob.train(dataset, evaluation=None)["id"]}
    in_body, in_path = copy(intruder), copy(intruder)
    in_body.id_for = lambda name: own.get(ana.operations[name][1].split("/")[2], "none")
    in_path.id_for, in_path.ids = ana.id_for, own | {"rival": own["models"]}
    refused = set()
    for name in ana.operations.keys() - {"create_project", "point_alias"}:
        has_body = "requestBody" in ana.operations[name][2]
        for caller in (intruder, in_body, in_path) if has_body else (intruder,):
            response = caller.call(name)
            sent = f"{response.request.url} {response.request.content}"
            if any(word in sent for word in hers):
                assert response.status_code == 404, (name, response.text)
                refused.add(name)
            assert not [word for word in hers if word in response.text and word not in sent], name
    problem(intruder.call("point_alias"), 404)
    with_ids = {name for name, (_, path, _) in ana.operations.items() if "{" in path}
    assert refused >= with_ids - {"get_algorithm", "point_alias"} | {
        "compare_results",
        "train_model",
    }
    for route in (f"/v1/datasets/{dataset['id']}/rows", "/v1/evaluations", "/v1/jobs"):
        found = bob.get(route, params={"model": ana.ids["models"]})
        assert found.status_code == 404 or found.json()["items"] == []
    problem(bob.post("/v1/models", json={"from_model": ana.ids["models"]}), 404)
    problem(bob.get("/v1/models", headers={"Pukeko-Project": "marketing"}), 404)
    assert everything(ana.api) == before


def test_names_and_idempotency_keys_are_each_projects_own(server, team):
    apis, models = [team("east"), team("west"), server.api], []
    for api in apis:
        again = (
            api.post("/v1/datasets", content=LOANS.read_bytes(), headers={"Idempotency-Key": "1"})
            for _ in "12"
        )
        first, second = (answer(response, 201) for response in again)
        assert first["id"] == second["id"]
        models.append(api.train(first, "zero_r", evaluation=None)["id"])
        answer(api.put("/v1/aliases/live", json={"model": models[-1]}))
    assert [
        answer(api.post("/v1/models/live/predict", json=ROW))["model"] for api in apis
    ] == models
    in_west = server.api.post(
        "/v1/models/live/predict", json=ROW, headers={"Pukeko-Project": "west"}
    )
    assert answer(in_west)["model"] == models[1]
    problem(server.api.get(f"/v1/models/{models[1]}"), 404)
    assert "'wset'" in problem(
        server.api.get("/v1/models", headers={"Pukeko-Project": "wset"}), 404
    )


def test_a_key_in_a_project_cannot_reach_out_of_it(server, team):
    api = team("north", max_queued_jobs=5)
    problem(api.post("/v1/projects", json={"name": "another"}), 403)
    problem(api.patch("/v1/projects/north", json={"max_queued_jobs": None}), 403)
    problem(api.post("/v1/keys", json={"scope": "read", "project": "default"}), 404)
    assert (
        answer(api.post("/v1/keys", json={"scope": "admin", "project": None}), 201)["project"]
        == "north"
    )
    assert {key["project"] for key in api.read("/v1/keys")["items"]} == {"north"}
    problem(api.delete(f"/v1/keys/{server.api.read('/v1/keys')['items'][-1]['id']}"), 404)
    assert [project["name"] for project in api.read("/v1/projects")["items"]] == ["north"]


def test_a_key_can_expire_be_held_to_aliases_and_shows_its_last_use(team):
    api = team("shop")
    model = api.train(api.upload(), "zero_r", evaluation=None)["id"]
    for name in ("web", "inner"):
        answer(api.put(f"/v1/aliases/{name}", json={"model": model}))
    web, began = holding(api, "predict", aliases=["web"], name="web"), datetime.now(UTC)
    assert api.read("/v1/keys")["items"][0]["last_used_at"] is None
    answer(web.post("/v1/models/web/predict", json=ROW))
    for name in ("inner", model):
        problem(web.post(f"/v1/models/{name}/predict", json=ROW), 403)
        problem(web.post(f"/v1/models/{name}/query", json={}), 403)
        assert web.get(f"/v2/models/{name}").status_code == 403
    assert datetime.fromisoformat(api.read("/v1/keys")["items"][0]["last_used_at"]) > began
    problem(api.post("/v1/keys", json={"scope": "read", "aliases": ["web"]}), 422)

    brief = holding(api, "admin", expires_at=(datetime.now(UTC) + timedelta(seconds=3)).isoformat())
    for client in (holding(brief, "read"), brief):
        eventually(lambda client=client: client.get("/v1/models").status_code == 401)
        assert "expired" in problem(client.get("/v1/models"), 401)


def test_a_project_is_held_to_its_limits(server, team):
    api = team("small", max_bytes=100_000, max_queued_jobs=0)
    dataset = api.upload()
    used = api.read("/v1/projects/small")["stored_bytes"]
    assert "'small'" in problem(api.post("/v1/models", json=training(dataset)), 429)
    answer(
        server.api.patch(
            "/v1/projects/small", json={"max_bytes": used + 10, "max_queued_jobs": None}
        )
    )
    assert "max_bytes" in problem(api.post("/v1/datasets", content=LOANS.read_bytes()), 413)
    model = api.train(dataset, evaluation=None)  # Work that has begun is kept.
    problem(api.post("/v1/models", json=training(dataset)), 413)
    api.delete(f"/v1/models/{model['id']}")
    assert api.read("/v1/projects/small")["stored_bytes"] == used


def test_work_says_who_made_it_and_whence_and_the_audit_has_every_change(server, team):
    owner = team("lab")
    ana, bob = (holding(owner, "write", name=name) for name in ("ana", "bob"))
    labels = {"name": "lateness", "tags": ["q1"], "description": "Who pays late?"}
    first = ana.train(dataset := ana.upload(description="From the bank"), **labels)
    second = bob.finish("/v1/models", {"from_model": first["id"], "tags": ["q2"]})
    assert {name: second[name] for name in labels} == labels | {"tags": ["q2"]}
    assert (first["parent"], second["parent"], dataset["description"]) == (
        None,
        first["id"],
        "From the bank",
    )
    made = (
        first,
        second,
        bob.read(f"/v1/jobs/{first['job']}"),
        bob.read(f"/v1/evaluations/{second['evaluation']}"),
    )
    assert [each["created_by"] for each in made] == ["ana", "bob", "ana", "bob"]
    assert [m["id"] for m in bob.read("/v1/models", q="PAYS q2", sort="-auc")["items"]] == [
        second["id"]
    ]

    answer(ana.put("/v1/aliases/live", json={"model": first["id"], "log": True}))
    (said,) = answer(ana.post("/v1/models/live/predict", json=ROW))["predictions"]
    answer(
        ana.post(
            "/v1/aliases/live/outcomes", json={"outcomes": [{"id": said["id"], "actual": "no"}]}
        )
    )
    answer(bob.delete("/v1/aliases/live/log"))
    answer(bob.patch(f"/v1/datasets/{dataset['id']}", json={"description": None}))
    problem(bob.delete(f"/v1/models/{first['id']}"), 409)
    bob.delete(f"/v1/models/{first['id']}?cascade=true")
    changes = ana.read("/v1/audit")["items"]
    assert [(change["by"], change["action"]) for change in changes[::-1]] == [
        ("PUKEKO_ADMIN_KEY", "project.created"),
        ("PUKEKO_ADMIN_KEY", "key.created"),
        *[("lab's key", "key.created")] * 2,
        *[("ana", "dataset.created"), ("ana", "model.created"), ("bob", "model.created")],
        *[("ana", "alias.moved"), ("ana", "alias.outcomes_added"), ("bob", "alias.log_erased")],
        *[("bob", "dataset.changed"), ("bob", "model.deleted")],
    ]
    assert (changes[0]["name"], changes[0]["details"]) == ("lateness", {"aliases": ["live"]})
    assert ana.read("/v1/audit", subject=first["id"], by="bob")["items"] == changes[:1]
    lines = [json.loads(line) for line in server.log().splitlines() if first["id"] in line]
    assert ("DELETE", 204, "bob") in [(e.get("method"), e.get("status"), e["key"]) for e in lines]
    assert "pk_" not in server.log()


def test_deleting_a_project_takes_its_work_keys_and_history_from_any_namesake(server, team):
    api = team("brief")
    model = api.train(api.upload(), "zero_r", evaluation=None)
    api.predict(model, ROW["rows"])
    assert "cascade" in problem(server.api.delete("/v1/projects/brief"), 409)
    problem(server.api.delete("/v1/projects/default?cascade=true"), 409)
    assert server.api.delete("/v1/projects/brief?cascade=true").status_code == 204
    namesake = team("brief")
    problem(api.get("/v1/models"), 401)
    problem(namesake.post(f"/v1/models/{model['id']}/predict", json=ROW), 404)
    assert model["id"] not in json.dumps(everything(namesake))
    assert (
        server.api.read("/v1/audit", subject=model["id"])["items"][0]["action"] == "model.created"
    )
