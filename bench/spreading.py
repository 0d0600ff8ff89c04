"""Scoring and testing on one Dask worker and on two, and the part that more workers cannot share.

python -m bench.spreading [--rows 1000000]
"""

import argparse
import tempfile
import time

from bench.load import loans_csv, pukeko
from tests.cluster import Cluster
from tests.serving import answer, eventually

TRAINING_ROWS = 20_000


def seconds_of(api, route, dataset):
    """In all, and outside the batches: at submission and in the last step."""
    started = time.perf_counter()
    job = "/v1/jobs/" + answer(api.post(route, json={"dataset": dataset["id"]}), 202)["job"]
    submitted = shared_until = time.perf_counter()
    while (state := api.read(job))["status"] in ("queued", "running"):
        if state["progress"]["message"] in ("Starting", "Predicting"):
            shared_until = time.perf_counter()
        time.sleep(0.1)
    assert state["status"] == "succeeded", state
    seconds = time.perf_counter() - started
    return seconds, seconds - (shared_until - submitted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = loans_csv(parser.parse_args().rows)
    for workers in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            cluster = Cluster(database := f"sqlite:///{folder}/pukeko.db", workers)
            try:
                with pukeko(database, scheduler=cluster.address) as server:
                    report(server.api, workers, rows)
            finally:
                cluster.stop()


def report(api, workers, rows):
    eventually(lambda: api.get("/ready").json().get("workers") == workers)
    few = api.upload(loans_csv(TRAINING_ROWS, seed=2))
    model = api.train(few, "random_forest", evaluation={"method": "holdout"})
    dataset = api.upload(rows)
    for work in ("score", "evaluate"):
        seconds, alone = seconds_of(api, f"/v1/models/{model['id']}/{work}", dataset)
        print(f"{work} on {workers}: {seconds:.1f} s, of which {alone:.1f} s are not shared")


if __name__ == "__main__":
    main()
