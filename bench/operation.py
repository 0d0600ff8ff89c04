"""How a running service behaves: at rest, under load, when told to stop, and over time.

python -m bench.operation [CHECK ...]
"""

import argparse
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil

from bench.load import load, loans_csv, median_loads, one_row, pukeko
from bench.model_servers import empty_route
from tests.cluster import Cluster
from tests.postgres import Postgres, find_postgres
from tests.serving import eventually

SETTLE_SECONDS = 15


def seconds_for(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def family(server):
    return [psutil.Process(pid) for pid in (server.process.pid, *server.descendants())]


def megabytes(server):
    """A page that several processes share counts once."""
    return sum(process.memory_full_info().pss for process in family(server)) / 1e6


def long_job(api):
    protocol = {"method": "cross_validation", "repeats": 50}
    return api.queue(api.upload(loans_csv(20_000)), "random_forest", evaluation=protocol)


@contextmanager
def every_worker_busy(server):
    job = long_job(server.api)["job"]
    eventually(lambda: "pukeko_workers_busy 2.0" in server.api.get("/metrics").text)
    yield job
    assert server.api.post(f"/v1/jobs/{job}/cancel").json()["status"] == "cancelled"


def predicting(server, model):
    return f"{server.url}/v1/models/{model}/predict", {"rows": [one_row()]}


def small_tree(api):
    return api.train(api.upload(loans_csv(700)))["id"]


def rest():
    with pukeko() as server:
        server.stop()
        ready = seconds_for(lambda: (server.start(), server.api.read("/ready")))
        time.sleep(SETTLE_SECONDS)
        print(f"Ready {ready:.1f} s after a second start. Idle: {megabytes(server):.0f} MB")
        at_rest = len(server.descendants())
        first = seconds_for(lambda: server.api.upload(loans_csv(700)))
        load(*predicting(server, small_tree(server.api)), 1)
        print(f"A first upload takes {first:.2f} s. After some work: {megabytes(server):.0f} MB")
        eventually(lambda: len(server.descendants()) == at_rest, 300)
        print(f"Once its idle workers and helpers have ended: {megabytes(server):.0f} MB")


def interruption():
    with pukeko() as server:
        with every_worker_busy(server):
            time.sleep(3)
            working = [p for p in family(server)[1:] if p.status() == psutil.STATUS_RUNNING]
            assert working
            started = time.perf_counter()
        eventually(lambda: not any(process.is_running() for process in working))
        print(f"A cancel ends the workers in {time.perf_counter() - started:.2f} s")
        with every_worker_busy(server) as job:
            started = time.perf_counter()
            server.kill()
            server.start()
            eventually(lambda: server.api.read(f"/v1/jobs/{job}")["attempts"] == 2)
            print(f"A job resumes {time.perf_counter() - started:.1f} s after kill -9")


def latency():
    """An empty route shows how much of the wait is the machine's."""
    with pukeko() as server, empty_route(one_row()) as empty:
        calls = [predicting(server, small_tree(server.api)), empty]
        time.sleep(SETTLE_SECONDS)
        for connections in (1, 8):
            idle = median_loads(calls, connections)
            with every_worker_busy(server):
                busy = median_loads(calls, connections)
            for state, (ours, theirs) in {"idle": idle, "busy": busy}.items():
                print(
                    f"p99 on {connections}, {state}: {ours.p99_ms:.1f} ms; "
                    f"an empty route {theirs.p99_ms:.1f}"
                )


def swapping():
    with pukeko() as server, ThreadPoolExecutor(1) as background:
        models = itertools.cycle([small_tree(server.api), small_tree(server.api)])

        def move():
            server.api.put("/v1/aliases/live", json={"model": next(models)}).raise_for_status()

        move()
        with every_worker_busy(server):
            clients, moves = background.submit(load, *predicting(server, "live"), 20, 32), 0
            while not clients.done():
                move()
                moves += 1
        result = clients.result()
        print(f"{result.failures} of {result.requests:,} requests failed over {moves} alias moves")


def endurance():
    """The caches are small here, so that they are full before the first reading."""
    with pukeko(cache_bytes=16 * 2**20) as server:
        api, readings = server.api, []
        call, dataset = predicting(server, small_tree(api)), api.upload(loans_csv(200))
        for part in range(5):
            for seed in range(250):
                api.train(dataset, seed=250 * part + seed)
            predictions = 0
            while predictions < 25_000:
                predictions += load(*call, 2).requests
            readings.append(f"{megabytes(server):.0f}")
        print(f"MB after each 250 jobs and 25,000 predictions: {', '.join(readings)}")


def experiment_seconds(api):
    datasets = [api.upload(loans_csv(5000, seed))["id"] for seed in range(4)]
    learners = [{"algorithm": name} for name in ("c45", "ripper", "bagging", "cart", "bayes_net")]
    time.sleep(SETTLE_SECONDS)
    body = {"datasets": datasets, "learners": learners}
    return min(seconds_for(lambda: api.finish("/v1/experiments", body)) for _ in range(2))


def speed_up():
    times = []
    for workers in (1, 2):
        with pukeko(workers=workers) as server:
            times.append(experiment_seconds(server.api))
    print(
        f"An experiment: {times[0]:.1f} s on one worker, {times[0] / times[1]:.2f}× faster on two"
    )


def milliseconds(server, work, count):
    """Waited, and of the server's CPU, for each of the `count` things that the work does."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    wall = seconds_for(work)
    return 1000 * wall / count, 1000 * (sum(process.cpu_times()[:2]) - before) / count


def task_costs(place, server):
    api, splits = server.api, 1000
    dataset = api.upload(loans_csv(200))
    api.train(dataset, "zero_r")
    time.sleep(SETTLE_SECONDS)
    protocol = {"method": "cross_validation", "repeats": splits // 10}
    wall, cpu = milliseconds(
        server, lambda: api.train(dataset, "zero_r", evaluation=protocol), splits
    )
    print(f"{place}: an empty split takes {wall:.1f} ms, and {cpu:.1f} ms of the server's CPU")


def job_rate(place, server):
    """Clients that each wait for a model of one column, so that training costs next to nothing."""
    api, clients, jobs = server.api, 8, 800
    dataset = api.upload("x,y\n" + "1,a\n2,b\n" * 10)

    def train(count):
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda _: api.train(dataset, "zero_r", evaluation=None), range(count)))

    train(5 * clients)
    wall, cpu = milliseconds(server, lambda: train(jobs), jobs)
    print(f"{place}: {1000 / wall:.0f} jobs a second, each {cpu:.1f} ms of the server's CPU")


def throughput():
    with pukeko() as server:
        job_rate("SQLite", server)
    with ExitStack() as cleanup:
        postgres = Postgres(find_postgres())
        cleanup.callback(postgres.remove)
        with pukeko(postgres.new_database()) as server:
            job_rate("Postgres", server)


def overhead():
    with pukeko() as server:
        task_costs("SQLite", server)
    with ExitStack() as cleanup:
        postgres = Postgres(find_postgres())
        cleanup.callback(postgres.remove)
        with pukeko(postgres.new_database()) as server:
            task_costs("Postgres", server)
        database = postgres.new_database()
        cluster = Cluster(database)
        cleanup.callback(cluster.stop)
        with pukeko(database, scheduler=cluster.address) as server:
            task_costs("Dask", server)


CHECKS = {
    check.__name__: check
    for check in (rest, interruption, latency, swapping, endurance, speed_up, throughput, overhead)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(CHECKS), help=" ".join(CHECKS))
    for name in parser.parse_args().checks:
        CHECKS[name]()
