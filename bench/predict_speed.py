"""Predictions over HTTP, beside an empty FastAPI route and other model servers. Needs wrk.

python -m bench.predict_speed [--peers wrapper mlserver mlflow]
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd

from bench.load import loans_csv, median_loads, one_row, pukeko
from bench.model_servers import PEER_SERVERS, empty_route
from bench.peer_apps import fitted_pipeline

TRAINING_ROWS = 20_000
SCORED_ROWS = 100_000
LEARNERS = {1: "c45", 100: "random_forest"}
ROUNDS = 3


def rates(*calls):
    return [own.per_second for own in median_loads(calls)]


def one_row_at_a_time(url, train, trees, peers):
    row = one_row()
    with empty_route(row) as empty:
        ours, limit = rates((url, {"rows": [row]}), empty)
    print(f"One row, {trees} trees: {ours:,.0f}/s")
    print(f"  {'empty':9} {limit:6,.0f}/s  {ours / limit:6.0%}")
    for peer in peers:
        with PEER_SERVERS[peer](train, trees, row) as call:
            (theirs,) = rates(call)
        print(f"  {peer:9} {theirs:6,.0f}/s  {ours / theirs:5.0f}×", flush=True)


def best_seconds(work):
    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(ROUNDS))


def a_whole_file(api, url, train, rows):
    pipeline = fitted_pipeline(train, 100)

    def over_http():
        headers = {"Content-Type": "text/csv", "Accept": "text/csv"}
        api.post(url, content=rows.read_bytes(), headers=headers).raise_for_status()

    def in_process():
        pd.DataFrame(pipeline.predict_proba(pd.read_csv(rows))).to_csv()

    ours, theirs = best_seconds(over_http), best_seconds(in_process)
    print(f"A CSV of {SCORED_ROWS:,} rows, 100 trees: {ours:.2f} s")
    print(f"  pandas and scikit-learn {theirs:.2f} s  {theirs / ours:.1f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", default=list(PEER_SERVERS))
    peers = parser.parse_args().peers
    with pukeko() as server, tempfile.TemporaryDirectory() as folder:
        train, rows = Path(folder, "train.csv"), Path(folder, "rows.csv")
        train.write_text(loans_csv(TRAINING_ROWS))
        rows.write_text(loans_csv(SCORED_ROWS, seed=2))
        dataset = server.api.upload(train)
        for trees, learner in LEARNERS.items():
            model = server.api.train(dataset, learner, evaluation=None)
            url = f"{server.url}/v1/models/{model['id']}/predict"
            one_row_at_a_time(url, train, trees, peers)
        a_whole_file(server.api, url, train, rows)


if __name__ == "__main__":
    main()
