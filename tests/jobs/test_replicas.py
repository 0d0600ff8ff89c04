"""Two replicas, one Postgres, and a Dask scheduler with two workers."""

import psutil
import pytest

from pukeko.store import Store
from pukeko.store.keys import Grant
from tests.cluster import Cluster, kill_family
from tests.serving import Server, answer, eventually, is_running, problem

ROW = {"rows": [{"age": 30}]}


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def cluster(database):
    cluster = Cluster(database)
    yield cluster
    cluster.stop()


@pytest.fixture(scope="module")
def replicas(database, cluster):
    servers = [Server(database, scheduler=cluster.address) for _ in range(2)]
    yield servers
    for server in servers:
        server.stop()


@pytest.fixture
def apis(replicas, cluster):
    cluster.wait_for_workers()  # A replica's count of them may be a second old.
    eventually(lambda: all(s.api.get("/ready").json().get("workers") == 2 for s in replicas))
    return [server.api for server in replicas]


def test_a_job_is_cancelled_through_either_replica(apis, diary):
    for canceller in apis:
        begun = len(diary.fits())
        model = apis[0].queue(apis[0].upload(), diary.learner(act="spin"), evaluation=None)
        spinning = diary.fits(begun + 1)[-1]
        answer(canceller.post(f"/v1/jobs/{model['job']}/cancel"))
        eventually(lambda pid=spinning: not is_running(pid))


def test_a_moved_alias_and_a_deletion_reach_the_other_replica(apis):
    here, there = apis
    old, new = (here.train(here.upload(), evaluation=None)["id"] for _ in range(2))
    answer(here.put("/v1/aliases/live", json={"model": old}))
    assert answer(there.post("/v1/models/live/predict", json=ROW))["model"] == old
    answer(here.put("/v1/aliases/live", json={"model": new}))
    assert here.delete(f"/v1/models/{old}?cascade=true").status_code == 204
    eventually(lambda: answer(there.post("/v1/models/live/predict", json=ROW))["model"] == new)
    eventually(lambda: there.post(f"/v1/models/{old}/predict", json=ROW).status_code == 404)


def test_a_task_moves_when_its_dask_worker_is_lost(apis, cluster, diary):
    model = apis[0].queue(apis[0].upload(), diary.gated_learner(), evaluation=None)
    ancestors = {parent.pid for parent in psutil.Process(diary.fits(1)[0]).parents()}
    (position,) = (at for at, worker in enumerate(cluster.workers) if worker.pid in ancestors)
    kill_family(cluster.workers[position])
    cluster.workers[position] = cluster.start_worker()
    diary.open_gate()
    assert apis[1].ended(model)["status"] == "succeeded"


def test_when_the_scheduler_goes_its_workers_exit_and_jobs_wait(apis, cluster, diary):
    model = apis[0].queue(apis[0].upload(), diary.gated_learner(), evaluation=None)
    diary.fits(1)
    kill_family(cluster.scheduler)
    eventually(lambda: apis[0].get("/ready").status_code == 503)
    # One worker is in the middle of a task, and the other has an idle child.
    eventually(lambda: all(worker.poll() is not None for worker in cluster.workers))
    assert "Dask" in problem(apis[0].get("/ready"), 503)
    job = f"/v1/jobs/{model['job']}"
    eventually(lambda: "Waiting. The Dask" in apis[1].read(job)["progress"]["message"])
    diary.open_gate()
    cluster.start()
    assert apis[1].ended(model)["status"] == "succeeded"


def test_a_revoked_key_is_refused_by_the_other_replica(postgres, serve):
    admin = {"Authorization": f"Bearer {'a' * 20}"}
    here = serve(postgres.new_database(), workers=0, admin_key="a" * 20)
    key = Store(here.database).keys.add("a reader's secret", Grant("read"))
    there = serve(here.database, workers=0).api
    there.headers["Authorization"] = "Bearer a reader's secret"
    assert there.get("/v1/models").status_code == 200
    assert here.api.delete(f"/v1/keys/{key.id}", headers=admin).status_code == 204
    eventually(lambda: there.get("/v1/models").status_code == 401)
