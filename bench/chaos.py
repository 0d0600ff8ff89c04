"""Jobs under repeated `kill -9` must end with one result each, equal to those of a calm run.

python -m bench.chaos [sqlite] [postgres] [dask] [--jobs 200]
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import httpx
import psutil

from tests.cluster import Cluster, kill_family
from tests.postgres import Postgres, find_postgres
from tests.serving import Server, training

LEARNERS = ["c45", "naive_bayes", "ripper", "bagging", "random_forest"]
# The default would fail, as it should, a task whose worker is killed four times running.
SETTINGS = {"task_attempts": 50}


@dataclass
class Damage:
    workers: int = 0
    servers: int = 0
    resumed_jobs: int = 0


def submit(servers, dataset, number):
    """As a careful client does: again and again, with one key, until some server accepts it."""
    body = training(dataset, LEARNERS[number % len(LEARNERS)], seed=number, name=str(number))
    key = {"Idempotency-Key": f"job {number}"}
    for attempt in range(3000):
        url = servers[attempt % len(servers)].url
        with suppress(httpx.TransportError):
            return httpx.post(f"{url}/v1/models", json=body, headers=key, timeout=60).json()["id"]
        time.sleep(0.1)
    raise TimeoutError("No server came back.")


def unfinished(server):
    listed = (
        server.api.read("/v1/jobs", status=s, limit=1)["items"] for s in ("queued", "running")
    )
    return any(listed)


def results(server):
    """Everything of each model but its ids and times, in the order of the jobs."""
    api, found = server.api, []
    for model in api.read("/v1/models", limit=1000)["items"]:
        assert model["status"] == "succeeded", model["error"]
        evaluations = api.read("/v1/evaluations", model=model["id"])["items"]
        structure = api.get(f"/v1/models/{model['id']}/structure?format=text").text
        found.append((int(model["name"]), model["metrics"], len(evaluations), structure))
    return sorted(found, key=lambda result: result[0])


def strike(servers, cluster, rng, damage):
    """Two workers, and then a server. On a cluster, the second worker is a whole Dask worker."""
    if damage.workers >= 2 * (damage.servers + 1):
        server = rng.choice(servers)
        server.kill()
        server.start()
        damage.servers += 1
        return
    if cluster and damage.workers % 2:
        position = rng.randrange(len(cluster.workers))
        kill_family(cluster.workers[position])
        cluster.workers[position] = cluster.start_worker()
        damage.workers += 1
        return
    owner = rng.choice(cluster.workers if cluster else [server.process for server in servers])
    with suppress(psutil.NoSuchProcess):
        family = psutil.Process(owner.pid).children(recursive=True)
        if busy := [p for p in family if p.status() == psutil.STATUS_RUNNING and not p.children()]:
            rng.choice(busy).kill()
            damage.workers += 1


def run(database, jobs, *, rounds=0, pause=3, replicas=1, cluster=None, **settings):
    """Strikes, `pause` seconds apart, until the jobs end or `rounds` servers have been killed."""
    settings |= SETTINGS | {"scheduler": cluster.address if cluster else ""}
    rng, damage = random.Random(1), Damage()
    with ExitStack() as cleanup, ThreadPoolExecutor(1) as client:
        servers = [Server(database, **settings) for _ in range(replicas)]
        for server in servers:
            cleanup.callback(server.kill)
        dataset = servers[0].api.upload()
        submissions = [client.submit(submit, servers, dataset, number) for number in range(jobs)]
        while not submissions[-1].done() or unfinished(servers[0]):
            time.sleep(pause * rng.uniform(0.5, 1.5))
            if damage.servers < rounds:
                strike(servers, cluster, rng, damage)
        assert len({submission.result() for submission in submissions}) == jobs
        every_job = servers[0].api.read("/v1/jobs", limit=1000)["items"]
        damage.resumed_jobs = sum(job["attempts"] > 1 for job in every_job)
        return results(servers[0]), damage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", nargs="*", default=["sqlite", "postgres", "dask"])
    parser.add_argument("--jobs", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        calm, _ = run(f"sqlite:///{folder}/calm.db", options.jobs)
        for place in options.places:
            database, arrangement = f"sqlite:///{folder}/chaos.db", {}
            if place != "sqlite":
                postgres = Postgres(find_postgres())
                cleanup.callback(postgres.remove)
                database, arrangement = postgres.new_database(), {"replicas": 2, "workers": 1}
            if place == "dask":
                arrangement["cluster"] = Cluster(database)
                cleanup.callback(arrangement["cluster"].stop)
            found, damage = run(database, options.jobs, rounds=15, **arrangement)
            print(
                f"{place}: {damage.workers} workers and {damage.servers} servers killed, "
                f"{damage.resumed_jobs} jobs resumed, {len(found)} results, "
                f"{'equal to' if found == calm else 'DIFFERENT FROM'} the calm run's",
                flush=True,
            )
            assert found == calm


if __name__ == "__main__":
    main()
