"""A database that 0.1.0 made from a German file: its dataset has no text, its model no readings.

readings.json holds some calls, and the answers that 0.1.0 gave.
"""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pukeko.store import Store
from pukeko.store.backup import restore
from pukeko.store.records import Content, NewResource
from tests.compatibility.freeze import RELEASES
from tests.compatibility.test_releases import assert_still, recorded
from tests.serving import Server, answer

RECORDED = recorded(RELEASES / "0.1.0", "readings")
DATASET, MODEL = ({"id": RECORDED[kind]} for kind in ("dataset", "model"))


@pytest.fixture(scope="module")
def server(new_database):
    url = new_database()
    restore(RELEASES / "0.1.0" / "readings.sqlite", Store(url).database)
    server = Server(url, workers=1)
    yield server
    server.stop()


@pytest.fixture
def api(server):
    return server.api


def test_an_id_in_such_a_dataset_is_marked_from_the_first_look(api, server):
    store = Store(server.database)
    columns = [{"name": name, "type": "numeric"} for name in ("customer_id", "age")]
    described = {"columns": [each | {"values": []} for each in columns], "weighted": False}
    cells = {"cells": np.r_[np.arange(5000.0, 5030), np.arange(30) % 7]}
    pq.write_table(
        pa.table(cells, metadata={"pukeko": json.dumps(described)}), file := io.BytesIO()
    )
    profiles = [each | {"missing": 0} for each in columns]
    blobs = {"rows": store.blobs.stage(file.getvalue())}
    content = Content({"rows": 30}, {"columns": profiles}, blobs)
    (old,) = store.resources.create([NewResource("dataset", content)])
    for _ in ("as it is rewritten", "afterwards"):
        shown = api.read(f"/v1/datasets/{old.id}")["columns"]
        assert shown == [profiles[0] | {"id_like": True}, profiles[1]]


def test_its_model_answers_as_it_did(api):
    for call in RECORDED["calls"]:
        assert_still(call["answer"], api.post(call["route"], **call["request"]).json(), call)


def test_its_dataset_is_scored_as_its_file_was_predicted(api):
    scored = api.finish(f"/v1/models/{MODEL['id']}/score", {"dataset": DATASET["id"]})
    rows = api.read(f"/v1/datasets/{scored['id']}/rows")["items"]
    expected = [own["probabilities"]["ja"] for own in RECORDED["calls"][0]["answer"]["predictions"]]
    assert [row["probability_ja"] for row in rows] == pytest.approx(expected)
    assert [row["Ort"] for row in rows[:2]] == ["Köln", "köln"]


def test_a_new_model_of_its_dataset_reads_as_the_upload_did(api):
    model = api.train(DATASET, "naive_bayes", evaluation=None)
    rows = [{"Betrag": "1.250", "Tag": "11/02/2024"}, {"Betrag": 1250, "Tag": "2024-02-11"}]
    as_text, as_values = api.predict(model, rows)["predictions"]
    assert as_text == as_values


def test_its_dataset_can_be_retyped_split_and_retrained_on(api):
    route = f"/v1/datasets/{DATASET['id']}"
    apart = answer(api.post(f"{route}/retype", json={"merge_case": False}), 201)
    assert apart["columns"][2]["values"] == ["Bonn", "Köln", "köln"]
    part = answer(api.post(f"{route}/split", json={}), 201)["train"]
    child = api.finish("/v1/models", {"from_model": MODEL["id"], "dataset": part["id"]})
    assert child["features"][3]["values"] == ["0.5", "1.25"]
