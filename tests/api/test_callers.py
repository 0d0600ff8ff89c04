"""One caller must not stall the rest. How well that holds in time is for bench/callers.py."""

import io
import json
import socket
from contextlib import contextmanager

import pandas as pd
import psutil
import pytest

from pukeko.app.runtime.parcels import MAX_BYTES_HELD
from pukeko.table.lazy import GROUP_ROWS
from tests.jobs.diary import Diary
from tests.serving import answer, eventually, is_running, problem, training

CLASSES = [f"c{n}" for n in range(1000)]
MANY = 300_000


@contextmanager
def calling(api, method, route, body=None):
    """A call whose caller goes away at the end of the block."""
    text = "" if body is None else json.dumps(body)
    head = f"{method} {route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(text)}\r\n\r\n"
    with socket.create_connection((api.base_url.host, api.base_url.port)) as wire:
        wire.sendall((head + text).encode())
        yield


@pytest.fixture(scope="module")
def many_classes(api):
    rows = "".join(f"{n % 7},{label}\n" for n, label in enumerate(CLASSES * 2))
    return api.train(api.upload(f"x,y\n{rows}"), "zero_r", evaluation=None)


@pytest.fixture
def slow_reader(api, loans, tmp_path):
    """A model that never ends an answer about itself, and the diary of who was asked."""
    diary = Diary(tmp_path)
    learner = diary.learner(act="unreadable")
    return api.train(loans, learner, evaluation=None), diary


@pytest.mark.parametrize(
    ("method", "view", "body"),
    [
        ("GET", "importance", None),
        ("GET", "structure?format=svg", None),
        ("POST", "predict", {"rows": [{"age": 30}], "explain": True}),
    ],
)
def test_slow_work_is_done_elsewhere_and_ends_with_its_caller(
    shared_server, slow_reader, method, view, body
):
    model, diary = slow_reader
    with calling(shared_server.api, method, f"/v1/models/{model['id']}/{view}", body):
        (helper,) = diary.fits(1)
        assert helper in shared_server.descendants()
    eventually(lambda: not is_running(helper), 30)


def test_checking_a_learner_is_done_elsewhere_too(shared_server, loans, tmp_path):
    diary = Diary(tmp_path)
    learner = diary.learner(act="uncheckable")
    with calling(shared_server.api, "POST", "/v1/models", training(loans, learner)):
        (helper,) = diary.fits(1)
        assert helper in shared_server.descendants()
    eventually(lambda: not is_running(helper), 30)


def test_an_abandoned_wait_ends(shared_server, loans, tmp_path):
    api, diary = shared_server.api, Diary(tmp_path)
    job = api.queue(loans, diary.gated_learner(), evaluation=None)["job"]
    try:
        with calling(api, "GET", f"/v1/jobs/{job}?wait=300"):
            diary.fits(1)
        eventually(lambda: f'"/v1/jobs/{job}"' in shared_server.log(), 30)  # Logged as it ends.
    finally:
        diary.open_gate()


def test_rows_times_classes_are_limited_on_every_road(api, many_classes):
    id, rows = many_classes["id"], 10_001
    file = "x\n" + "1\n" * rows
    for route, sent in [
        (f"/v1/models/{id}/predict", {"json": {"rows": [{"x": 1}] * rows}}),
        (f"/v1/models/{id}/predict", {"content": file}),
        (f"/v1/datasets/{api.upload(file)['id']}/predict", {"json": {"model": id}}),
    ]:
        assert "at most 10,000 rows" in problem(api.post(route, **sent), 413)
    tensor = {"name": "x", "datatype": "FP64", "shape": [rows], "data": [1] * rows}
    refusal = answer(api.post(f"/v2/models/{id}/infer", json={"inputs": [tensor]}), 413)
    assert "at most 10,000 rows" in refusal["error"]


def test_a_long_answer_to_a_short_request_is_whole_and_not_made_in_the_server(
    shared_server, many_classes
):
    api, server = shared_server.api, psutil.Process(shared_server.process.pid)
    rows = [{"x": "bad" if n == 777 else n % 7, "id": n} for n in range(1000)]
    api.predict(many_classes, rows[:1])
    before = sum(server.cpu_times()[:2]), helper_seconds(shared_server)
    result = api.predict(many_classes, rows, keep=["id"], on_error="row")
    assert sum(server.cpu_times()[:2]) - before[0] < helper_seconds(shared_server) - before[1]
    predictions = result["predictions"]
    assert [p["kept"]["id"] for p in predictions] == list(range(1000))
    assert [n for n, p in enumerate(predictions) if "error" in p] == [777]
    assert sorted(predictions[-1]["probabilities"]) == sorted(CLASSES)
    assert (result["model"], result["warnings"]) == (many_classes["id"], [])


def helper_seconds(server):
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in server.descendants())


def test_a_long_wrong_list_is_refused_by_its_first_fault(api, loans, tree):
    wrong = [[]] * MANY
    for route, body, place in [
        ("/v1/models", training(loans, features=wrong), "features[0]"),
        (f"/v1/models/{tree['id']}/query", {"targets": wrong}, "targets[0]"),
        (f"/v1/models/{tree['id']}/predict", {"rows": wrong}, "rows[0]"),
    ]:
        detail = problem(api.post(route, json=body), 422)
        assert place in detail and "[1]" not in detail


def test_large_fields_reach_the_helper_that_needs_them(api, loans, tree):
    names = [f"column {n}" for n in range(20_000)]
    entry = {"dataset": loans["id"], "features": names}
    for route, body in [
        ("/v1/models", training(loans, features=names)),
        ("/v1/experiments", {"datasets": [entry], "learners": [{"algorithm": "c45"}]}),
        (f"/v1/datasets/{loans['id']}/discretize", {"columns": names}),
        (f"/v1/datasets/{loans['id']}/predict", {"model": tree["id"], "keep": names}),
        (f"/v1/evaluations/{tree['evaluation']}/cost", {"costs": {name: {} for name in names}}),
    ]:
        refusal = api.post(route, json=body, headers={"Idempotency-Key": route})
        assert "'column 0'" in problem(refusal, 422), route


@pytest.mark.parametrize("label", ["application/json", "text/plain"])
def test_a_body_that_waits_in_a_file_is_read_as_any_other(api, tree, label):
    rows, route = [{"age": 30}], f"/v1/models/{tree['id']}/predict"
    for body in ({"rows": rows}, rows):
        text = json.dumps(body) + " " * MAX_BYTES_HELD
        result = answer(api.post(route, content=text, headers={"Content-Type": label}))
        assert result["predictions"] == api.predict(tree, rows)["predictions"]


def test_a_score_of_several_batches_is_in_file_order(api):
    model = api.train(api.upload("x,y\n" + "0,low\n1,high\n" * 5), evaluation=None)
    sent = pd.DataFrame({"id": range(3 * GROUP_ROWS + 7)})
    sent["x"] = (sent["id"] ** 2 % 1009 > 500).astype(int)  # No two batches are alike.
    body = {"dataset": api.upload(sent.to_csv(index=False))["id"]}
    scored = api.finish(f"/v1/models/{model['id']}/score", body)
    export = api.get(f"/v1/datasets/{scored['id']}/export")
    assert len(export.content) > MAX_BYTES_HELD
    frame = pd.read_csv(io.BytesIO(export.content))
    assert frame["id"].tolist() == sent["id"].tolist()
    assert (frame["label"] == "high").tolist() == (sent["x"] == 1).tolist()
