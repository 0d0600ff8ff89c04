"""Jobs under repeated `kill -9` must end with one result each, equal to those of a calm run.

python -m bench.chaos [sqlite] [postgres] [dask] [--kills 30] [--jobs 200] [--pause 0.3]

The kills are shared among the places. Each runs the jobs, on a new database every time, until it
has had its share. A kill waits for a job to end after the last, so that a slow machine is not
kept from all work.
"""

import argparse
import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass

import httpx
import psutil

from tests.cluster import Cluster, kill_family
from tests.postgres import Postgres, find_postgres
from tests.serving import Server, training

LEARNERS = ["c45", "naive_bayes", "ripper", "bagging", "random_forest"]
# The default would fail, as it should, a task whose worker is killed four times running.
SETTINGS = {"task_attempts": 50}
# Of every ten kills one is a server's, and on a cluster one is a whole Dask worker's.
ROUND, SERVER_TURN, DASK_TURN = 10, 1, 5


@dataclass
class Damage:
    workers: int = 0
    servers: int = 0
    resumed_jobs: int = 0

    @property
    def kills(self):
        return self.workers + self.servers

    def __add__(self, other):
        return Damage(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def submit(servers, dataset, number):
    """As a careful client does: again and again, with one key, until some server accepts it."""
    body = training(dataset, LEARNERS[number % len(LEARNERS)], seed=number, name=str(number))
    key = {"Idempotency-Key": f"job {number}"}
    for attempt in range(3000):
        url = servers[attempt % len(servers)].url
        with suppress(httpx.TransportError):
            response = httpx.post(f"{url}/v1/models", json=body, headers=key, timeout=60)
            if response.is_success:
                return response.json()["id"]
            assert response.status_code == 503, response.text
        time.sleep(0.1)
    raise TimeoutError("No server came back.")


def unfinished(server):
    listed = (
        server.api.read("/v1/jobs", status=s, limit=1)["items"] for s in ("queued", "running")
    )
    return any(listed)


def ended(server):
    return re.search(r'status="succeeded"} (\S+)', server.api.get("/metrics").text)[1]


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
    if damage.kills % ROUND == SERVER_TURN:
        server = rng.choice(servers)
        server.kill()
        server.start()
        damage.servers += 1
        return
    if cluster and damage.kills % ROUND == DASK_TURN:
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


def run(database, jobs, *, kills=0, pause=0.3, seed=1, replicas=1, cluster=None, **settings):
    """Strikes, at least `pause` seconds apart, until the jobs end or `kills` are made."""
    settings |= SETTINGS | {"scheduler": cluster.address if cluster else ""}
    rng, damage = random.Random(seed), Damage()
    with ExitStack() as cleanup, ThreadPoolExecutor(1) as client:
        servers = [Server(database, **settings) for _ in range(replicas)]
        for server in servers:
            cleanup.callback(server.kill)
        dataset = servers[0].api.upload()
        submissions = [client.submit(submit, servers, dataset, number) for number in range(jobs)]
        ended_before = None
        while not submissions[-1].done() or unfinished(servers[0]):
            time.sleep(pause * rng.uniform(0.5, 1.5))
            if (so_far := damage.kills) < kills and ended(servers[0]) != ended_before:
                strike(servers, cluster, rng, damage)
                ended_before = ended(servers[0]) if damage.kills > so_far else ended_before
        assert len({submission.result() for submission in submissions}) == jobs
        every_job = servers[0].api.read("/v1/jobs", limit=1000)["items"]
        damage.resumed_jobs = sum(job["attempts"] > 1 for job in every_job)
        return results(servers[0]), damage


def run_in(place, jobs, **options):
    """One run, with everything that the place needs made anew."""
    with ExitStack() as cleanup:
        if place == "sqlite":
            folder = cleanup.enter_context(tempfile.TemporaryDirectory())
            return run(f"sqlite:///{folder}/chaos.db", jobs, **options)
        postgres = Postgres(find_postgres())
        cleanup.callback(postgres.remove)
        database = postgres.new_database()
        if place == "dask":
            options["cluster"] = Cluster(database)
            cleanup.callback(options["cluster"].stop)
        return run(database, jobs, replicas=2, workers=1, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", nargs="*", default=["sqlite", "postgres", "dask"])
    parser.add_argument("--kills", type=int, default=30, help="in all")
    parser.add_argument("--jobs", type=int, default=200, help="in each run")
    parser.add_argument("--pause", type=float, default=0.3, help="the least seconds between kills")
    options = parser.parse_args()
    calm, _ = run_in("sqlite", options.jobs)
    for position, place in enumerate(options.places):
        share = len(range(position, options.kills, len(options.places)))
        damage, runs = Damage(), 0
        while damage.kills < share:
            runs += 1
            found, more = run_in(
                place, options.jobs, kills=share - damage.kills, pause=options.pause, seed=runs
            )
            damage += more
            print(
                f"{place}, after run {runs}: {damage.workers} workers and {damage.servers} servers "
                f"killed, {damage.resumed_jobs} jobs resumed; this run's {len(found)} results are "
                f"{'equal to' if found == calm else 'DIFFERENT FROM'} the calm run's",
                flush=True,
            )
            assert found == calm
            assert damage.kills, "The jobs ended before any kill. Raise --jobs, or lower --pause."


if __name__ == "__main__":
    main()
