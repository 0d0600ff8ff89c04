"""Ten million rows under a cap of 2 GB for each process, beside LightGBM on the same file.

    python -m bench.beyond_memory [--rows 10000000] [--file KEPT.csv] [--postgres] [--no-peer]

The server kills any worker or helper that passes the cap. A peak is that of the largest process.
"""

import argparse
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from bench.load import pukeko
from bench.make_loans import loans
from bench.peers import peer_python
from tests.postgres import Postgres, find_postgres
from tests.serving import answer

CAP = 2_000_000_000
ROWS_AT_ONCE = 1_000_000
PACKAGES = ["lightgbm==4.7.0", "pandas"]
TEST_ROWS = 200_000
# The same trees for both: LightGBM's defaults.
BOOSTER = {
    "algorithm": "gradient_boosting",
    "rounds": 100,
    "learning_rate": 0.1,
    "max_leaves": 31,
    "min_leaf": 20,
    "feature_share": 1,
    "row_share": 1,
    "early_stopping": False,
}


def write_loans(path, rows):
    for seed, start in enumerate(range(0, rows, ROWS_AT_ONCE), 1):
        part = loans(min(ROWS_AT_ONCE, rows - start), seed)
        part.to_csv(path, index=False, header=not start, mode="a" if start else "w")


def measured(what, work, pid):
    """Do the work, and print its time and the most that one process of the family held."""
    parent, peak, started = psutil.Process(pid), 0, time.perf_counter()
    family, listed = [], 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while wait([running], timeout=0.05).not_done:
            with suppress(psutil.NoSuchProcess):
                if time.perf_counter() > listed + 1:  # Listing them is slow.
                    family, listed = parent.children(recursive=True), time.perf_counter()
                for process in (parent, *family):
                    peak = max(peak, process.memory_info().rss)
    result = running.result()
    seconds = time.perf_counter() - started
    print(f"{what}: {seconds:.1f} s" + f", {peak / 1e6:,.0f} MB" * bool(peak), flush=True)
    return result


def ours(server, path, test_path, with_defaults):
    api = server.api
    api.timeout = None

    def step(what, work):
        return measured(what, work, server.process.pid)

    def upload(path):
        with path.open("rb") as file:
            return answer(api.post("/v1/datasets", content=file), 201)

    def finished(address, collection, **body):
        made = api.post(address, json=body).json()
        assert "id" in made, made
        while made["status"] in ("queued", "running"):
            made = answer(api.get(f"/v1/{collection}/{made['id']}?wait=30"))
        assert made["status"] == "succeeded", made
        return made

    def export(id):
        with api.stream("GET", f"/v1/datasets/{id}/export") as response:
            assert response.status_code == 200
            return sum(piece.count(b"\n") for piece in response.iter_bytes())

    dataset, test = step("upload", lambda: upload(path)), upload(test_path)
    rows = f"/v1/datasets/{dataset['id']}/rows?after={dataset['rows'] - 150}&limit=100"
    step("a page of rows near the end", lambda: answer(api.get(rows)))

    def train(what, learner, **more):
        body = {"dataset": dataset["id"], "learner": learner, **more}
        model = step(f"train {what}", lambda: finished("/v1/models", "models", **body))
        tested = finished(f"/v1/models/{model['id']}/evaluate", "evaluations", dataset=test["id"])
        print(f"  accuracy on other rows: {tested['metrics']['accuracy']:.4f}")
        return f"/v1/models/{model['id']}"

    train("naive_bayes, with its holdout", {"algorithm": "naive_bayes"})
    booster = train("gradient_boosting, 100 rounds", BOOSTER, evaluation=None)
    if with_defaults:
        train("gradient_boosting by default, with its holdout", {"algorithm": "gradient_boosting"})
    every = {"dataset": dataset["id"]}
    scored = step("score", lambda: finished(f"{booster}/score", "datasets", **every))
    assert step("export the scores", lambda: export(scored["id"])) == dataset["rows"] + 1
    split = f"/v1/datasets/{dataset['id']}/split"
    part = step("split", lambda: answer(api.post(split, json={"test": 0.5}), 201))["test"]
    half = {"dataset": part["id"]}
    step("evaluate on half", lambda: finished(f"{booster}/evaluate", "evaluations", **half))
    refused = api.post("/v1/models", json=every | {"learner": {"algorithm": "random_forest"}})
    print(f"random_forest: {refused.status_code} {refused.json().get('detail', '')}")


def theirs(path, test_path):
    """LightGBM has no cap here. Its peak is that of its whole run so far."""
    script = Path(__file__).with_name("beyond_memory_peer.py")
    subprocess.run([peer_python("lightgbm", PACKAGES), script, path, test_path], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--file", type=Path, help="Where to keep the table between runs.")
    parser.add_argument("--defaults", action="store_true", help="Also train a default booster.")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        database = None
        if arguments.postgres:
            postgres = Postgres(find_postgres())
            cleanup.callback(postgres.remove)
            database = postgres.new_database()
        path, test_path = arguments.file or Path(folder, "loans.csv"), Path(folder, "test.csv")
        if not path.exists():
            write_loans(path, arguments.rows)
        loans(TEST_ROWS, seed=0).to_csv(test_path, index=False)
        print(f"{path.stat().st_size / 1e6:,.0f} MB of CSV")
        with pukeko(database, task_memory_bytes=CAP) as server:
            ours(server, path, test_path, arguments.defaults)
        if not arguments.no_peer:
            theirs(path, test_path)


if __name__ == "__main__":
    main()
