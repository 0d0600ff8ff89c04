"""Aliases, and taking a model to another server."""

import io
import pickle
import random
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.serving import answer, problem

ROWS = [{"age": 23, "income": 12000, "housing": "rent"}, {"missed_payments": 4}]


@pytest.fixture(scope="module")
def export(api, tree):
    return api.get(f"/v1/models/{tree['id']}/export?format=pukeko").content


def test_no_request_fails_while_an_alias_moves_and_its_old_models_are_deleted(api, export):
    def move():
        model = answer(api.post("/v1/models/import", content=export), 201)["id"]
        return answer(api.put("/v1/aliases/moving", json={"model": model}))["model"]

    def keep_predicting():
        answered = []
        while not enough.is_set():
            answered.append(api.predict({"id": "moving"}, ROWS)["model"])
        return answered

    models, enough = [move()], threading.Event()
    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(keep_predicting) for _ in range(8)]
        try:
            for _ in range(5):
                models.append(move())
                assert api.predict({"id": "moving"}, ROWS)["model"] == models[-1]
                assert api.delete(f"/v1/models/{models[-2]}?cascade=true").status_code == 204
        finally:
            enough.set()
    for client in clients:
        assert client.result() == sorted(client.result(), key=models.index)


def test_an_alias_serves_wherever_an_id_does_and_protects_its_model(api, loans):
    model = api.train(loans, "zero_r")
    answer(api.put("/v1/aliases/guarded", json={"model": model["id"]}))
    assert api.read("/v1/models/guarded") == model
    assert api.read("/v1/evaluations", model="guarded")["items"][0]["id"] == model["evaluation"]
    assert "'guarded'" in problem(api.delete(f"/v1/models/{model['id']}"), 409)
    assert api.delete("/v1/aliases/guarded").status_code == 204
    problem(api.post("/v1/models/guarded/predict", json={"rows": ROWS}), 404)
    problem(api.put("/v1/aliases/mod_like", json={"model": model["id"]}), 422)


def test_an_export_predicts_and_retrains_on_another_server(api, tree, export, serve):
    other = serve(workers=1).api
    moved = answer(other.post("/v1/models/import", files={"file": ("tree", export)}), 201)
    for field in ("learner", "features", "classes", "positive", "size", "metrics"):
        assert moved[field] == tree[field]
    theirs, ours = other.predict(moved, ROWS, explain=True), api.predict(tree, ROWS, explain=True)
    assert theirs["predictions"] == ours["predictions"]
    request = {"from_model": moved["id"], "dataset": other.upload()["id"]}
    assert other.finish("/v1/models", request)["metrics"] == tree["metrics"]


def test_a_pickle_is_never_loaded(api):
    assert "never loaded" in problem(api.post("/v1/models/import", content=pickle.dumps(1)), 422)


def rezipped(data, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return buffer.getvalue()


@pytest.mark.parametrize("seed", range(40))
def test_a_mangled_export_is_refused_or_still_answers(api, export, seed):
    rng = random.Random(seed)

    def mangle(name, data):
        if name == "model":
            return rezipped(data, mangle)
        if rng.random() < 0.85:
            return data
        at = rng.randrange(len(data))
        return data[:at] + rng.choice([b"\xff", b"9", b"\x7f", b""]) + data[at + 1 :]

    imported = api.post("/v1/models/import", content=rezipped(export, mangle))
    if imported.status_code != 201:
        problem(imported, 422)
        return
    route = f"/v1/models/{imported.json()['id']}"
    assert api.post(f"{route}/predict", json={"rows": ROWS, "explain": True}).status_code < 500
    assert api.get(f"{route}/structure?format=text").status_code == 200


def test_a_model_damaged_in_the_database_says_so(shared_server, api, export):
    model = answer(api.post("/v1/models/import", content=export), 201)["id"]
    with closing(sqlite3.connect(shared_server.database.removeprefix("sqlite:///"))) as file, file:
        blobs = "SELECT id FROM blobs WHERE resource_id = ?"
        file.execute(f"UPDATE chunks SET data = x'00' WHERE blob_id IN ({blobs})", [model])
    assert "backup" in problem(api.post(f"/v1/models/{model}/predict", json={"rows": ROWS}), 409)
    assert api.delete(f"/v1/models/{model}").status_code == 204
