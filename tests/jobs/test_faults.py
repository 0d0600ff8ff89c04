"""Accepted work survives whatever happens to servers, databases and disks."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from tests.postgres import Postgres
from tests.serving import answer, eventually, is_running, problem, training


def queue_held_up(server, diary):
    model = server.api.queue(server.api.upload(), diary.gated_learner(), evaluation=None)
    diary.fits(1)
    return model


def attempts(server, model):
    assert server.api.ended(model)["status"] == "succeeded"
    return server.api.read(f"/v1/jobs/{model['job']}")["attempts"]


def test_a_killed_server_orphans_nothing_and_its_successor_has_everything(
    serve, new_database, diary
):
    server = serve(new_database(), lease_seconds=3)
    tree = server.api.train(server.api.upload())
    routes = [f"/v1/models/{tree['id']}/structure", f"/v1/evaluations/{tree['evaluation']}/lift"]
    before = [server.api.read(route) for route in routes]
    interrupted = queue_held_up(server, diary)
    family = server.descendants()
    server.kill()
    eventually(lambda: not any(map(is_running, family)))
    diary.open_gate()
    server.start()
    assert attempts(server, interrupted) == 2
    assert [server.api.read(route) for route in routes] == before


def test_work_goes_on_when_the_fork_servers_are_killed(serve, diary):
    server = serve()
    assert not psutil.Process(server.process.pid).children()[0].children()  # None waits idle.
    model = queue_held_up(server, diary)
    worker = psutil.Process(diary.fits()[0])
    for ancestor in worker.parents()[:2]:
        ancestor.kill()
    # It needs a second worker, and so a new fork server.
    server.api.train({"id": model["dataset"]}, "zero_r", evaluation=None)
    assert is_running(worker.pid)
    server.api.post(f"/v1/jobs/{model['job']}/cancel")
    eventually(lambda: not is_running(worker.pid))


def test_sigterm_lets_a_job_finish(serve, diary):
    server = serve(drain_seconds=100)
    model = queue_held_up(server, diary)
    server.process.terminate()
    eventually(lambda: "Stopping" in server.log())
    diary.open_gate()
    server.process.wait()
    server.start()
    assert attempts(server, model) == len(diary.fits()) == 1


def test_sigterm_hands_back_a_job_that_cannot_finish(serve, diary):
    server = serve(drain_seconds=0, lease_seconds=1000)
    model, family = queue_held_up(server, diary), server.descendants()
    server.stop()
    eventually(lambda: not any(map(is_running, family)))
    diary.open_gate()
    server.start()
    assert attempts(server, model) == 2


def test_a_frozen_server_that_wakes_does_not_finish_a_job_again(serve, postgres, diary):
    frozen = serve(postgres.new_database(), lease_seconds=3)
    model = queue_held_up(frozen, diary)
    frozen.process.send_signal(signal.SIGSTOP)
    diary.open_gate()
    other = serve(frozen.database)
    assert attempts(other, model) == 2
    finished = other.api.ended(model)
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: "pukeko_workers_busy 0.0" in frozen.api.get("/metrics").text)
    assert frozen.api.ended(model) == finished
    assert "A job succeeded" not in frozen.log()


def test_while_the_database_is_away_jobs_wait_and_predictions_go_on(
    serve, postgres, diary, request
):
    own = Postgres(postgres.programs)
    request.addfinalizer(own.remove)
    server = serve(own.new_database())
    tree = server.api.train(server.api.upload(), evaluation=None)
    expected = server.api.predict(tree, [{"age": 30}])
    model = queue_held_up(server, diary)
    own.stop()
    diary.open_gate()
    eventually(lambda: "A job is waiting" in server.log())
    assert "database" in problem(server.api.get("/v1/models"), 503)
    assert server.api.get("/ready").headers["retry-after"]
    assert server.api.get("/health").status_code == 200
    assert server.api.predict(tree, [{"age": 30}]) == expected
    own.start()
    assert attempts(server, model) == len(diary.fits()) == 1


def test_calls_that_wait_for_a_silent_database_hold_up_no_prediction(serve, postgres):
    api = serve(f"{postgres.new_database()}?connect_timeout=1000", workers=1).api
    tree = api.train(api.upload(), evaluation=None)
    body = {"inputs": [{"name": "age", "shape": [1], "datatype": "FP64", "data": [30]}]}
    predict = partial(api.post, f"/v2/models/{tree['id']}/infer", json=body)
    expected = answer(predict())["outputs"]
    # More calls than the server has threads.
    routes = ["/v1/models", f"/v1/models/{tree['id']}"] * 45
    with ThreadPoolExecutor(len(routes)) as callers, postgres.frozen():
        calls = [callers.submit(api.get, route) for route in routes]
        assert all(answer(predict())["outputs"] == expected for _ in range(50))
    assert {call.result().status_code for call in calls} == {200}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets another process's limits")
def test_a_full_disk_refuses_new_work_and_delays_accepted_work(serve, diary):
    def limit_files(processes, most_bytes):
        for pid in processes:
            psutil.Process(pid).rlimit(psutil.RLIMIT_FSIZE, (most_bytes, psutil.RLIM_INFINITY))

    server = serve()
    model = queue_held_up(server, diary)
    processes = [server.process.pid, *server.descendants()]
    # Past the database's last write, and short of the log's.
    limit_files(processes, 50_000)
    diary.open_gate()
    eventually(lambda: "A job is waiting" in server.log())
    assert "cannot hold" in problem(server.api.post("/v1/datasets", content="a\n1\n" * 30_000), 503)
    body = training({"id": model["dataset"]})
    assert "database" in problem(server.api.post("/v1/models", json=body), 503)
    limit_files(processes, psutil.RLIM_INFINITY)
    assert attempts(server, model) == len(diary.fits()) == 1
    assert len(server.api.read("/v1/models")["items"]) == 1


def test_a_job_has_a_time_limit(serve, diary):
    api = serve(job_seconds=2).api
    model = api.ended(api.queue(api.upload(), diary.learner(act="spin"), evaluation=None))
    assert model["error"]["code"] == "out_of_time"
    eventually(lambda: not any(map(is_running, diary.fits())))


def test_a_full_queue_says_when_to_come_back(serve):
    api = serve(workers=0, max_queued_jobs=1).api
    dataset = api.upload()
    waiting = api.queue(dataset)
    refused = api.post("/v1/models", json=training(dataset))
    assert "waiting" in problem(refused, 429) and int(refused.headers["retry-after"]) > 0
    answer(api.post(f"/v1/jobs/{waiting['job']}/cancel"))
    assert api.queue(dataset)["status"] == "queued"
