"""Jobs behave alike on SQLite, on Postgres, and on a Dask cluster."""

import json
import os
import signal

import pytest

from tests.cluster import Cluster
from tests.serving import Server, answer, codes, eventually, is_running, problem

SETTINGS = {"task_memory_bytes": 1_000_000_000, "task_attempts": 2}


@pytest.fixture(scope="module", params=["sqlite", "postgres", "dask"])
def server(request, tmp_path_factory):
    database, cluster = f"sqlite:///{tmp_path_factory.mktemp('jobs')}/pukeko.db", None
    if request.param != "sqlite":
        database = request.getfixturevalue("postgres").new_database()
    if request.param == "dask":
        cluster = Cluster(database)
        request.addfinalizer(cluster.stop)
    server = Server(database, scheduler=cluster.address if cluster else "", **SETTINGS)
    request.addfinalizer(server.stop)
    eventually(lambda: server.api.get("/ready").json().get("workers") == 2)
    return server


@pytest.fixture(scope="module")
def rows(server):
    return server.api.upload()


def test_results_do_not_depend_on_where_they_are_made(server, rows, api, loans):
    learner = {"algorithm": "bagging", "rounds": 3, "base": {"algorithm": "c45"}}
    here, there = server.api.train(rows, learner, seed=7), api.train(loans, learner, seed=7)
    assert (here["metrics"], here["size"]) == (there["metrics"], there["size"])


def test_folds_run_side_by_side_while_the_api_answers(server, rows, diary):
    model = server.api.queue(rows, diary.gated_learner())
    assert len(set(diary.fits(2))) == 2
    assert server.api.read(f"/v1/models/{model['id']}", wait=0.1)["status"] == "running"
    early = server.api.post(f"/v1/models/{model['id']}/predict", json={"rows": [{"age": 1}]})
    assert "still running" in problem(early, 409)
    with server.api.stream("GET", f"/v1/jobs/{model['job']}/events") as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(events)["progress"]["done"] == 0
        diary.open_gate()
        *_, last = events
    assert (last["status"], last["attempts"]) == ("succeeded", 1)
    assert last["progress"]["done"] == last["progress"]["total"] == len(diary.fits()) == 11


@pytest.mark.parametrize("by", ["cancel", "deleting the model", "deleting the dataset"])
def test_native_code_is_stopped(server, diary, by):
    api, dataset = server.api, server.api.upload()
    model = api.queue(dataset, diary.learner(act="spin"))
    spinning = diary.fits(2)
    if by == "cancel":
        assert answer(api.post(f"/v1/jobs/{model['job']}/cancel"))["status"] == "cancelled"
    elif by == "deleting the model":
        assert api.delete(f"/v1/models/{model['id']}").status_code == 204
    else:
        assert model["id"] in problem(api.delete(f"/v1/datasets/{dataset['id']}"), 409)
        api.delete(f"/v1/datasets/{dataset['id']}?cascade=true")
        assert api.ended(model)["status"] == "cancelled"
    eventually(lambda: not any(map(is_running, diary.fits())))
    assert diary.fits() == spinning


def test_a_killed_worker_costs_only_its_task(server, rows, diary):
    model = server.api.queue(rows, diary.gated_learner())
    os.kill(diary.fits(2)[0], signal.SIGKILL)
    diary.fits(3)
    diary.open_gate()
    assert server.api.ended(model)["status"] == "succeeded"
    assert len(diary.fits()) == 12


@pytest.mark.parametrize(
    ("act", "code", "cause", "tries"),
    [
        ("crash", "worker_crashed", "Segmentation fault", 2),
        ("raise", "task_failed", "ZeroDivisionError: as asked", 1),
        ("hog", "out_of_memory", "1,000 MB", 1),
    ],
)
def test_a_failure_carries_its_reason(server, rows, diary, act, code, cause, tries):
    model = server.api.ended(server.api.queue(rows, diary.learner(act=act), evaluation=None))
    assert (model["status"], model["error"]["code"]) == ("failed", code)
    assert cause in model["error"]["detail"]
    assert server.api.read(f"/v1/jobs/{model['job']}")["error"] == model["error"]
    assert len(diary.fits()) == tries


def test_only_an_evaluation_that_was_asked_for_can_fail_a_model(server, rows, diary):
    learner = diary.learner(act="raise", only_below_rows=rows["rows"])
    usable = server.api.train(rows, learner)
    assert codes(usable) == ["evaluation_failed"] and usable["evaluation"] is None
    asked = server.api.queue(rows, learner, evaluation={"method": "holdout"})
    assert server.api.ended(asked)["status"] == "failed"


def test_a_small_job_overtakes_a_large_one(server, rows, diary):
    endless = {"method": "cross_validation", "folds": 100, "repeats": 10}
    large = server.api.queue(rows, diary.learner(seconds=0.5), evaluation=endless)
    diary.fits(2)
    server.api.train(rows, "zero_r")
    assert answer(server.api.post(f"/v1/jobs/{large['job']}/cancel"))["status"] == "cancelled"
