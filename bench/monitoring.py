"""What the prediction log costs, and how its estimates compare with NannyML's.

    python -m bench.monitoring [rate] [report] [estimates] [--postgres] [--folder FOLDER]

`rate` needs wrk. `estimates` uses the business suite, and installs NannyML apart.
"""

import argparse
import io
import json
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from bench.business import suite
from bench.load import loans_csv, median_loads, one_row, pukeko
from bench.make_loans import loans
from bench.peers import peer_python
from tests.postgres import Postgres, find_postgres
from tests.serving import answer

LOGGED_ROWS, ROWS_A_CALL = 1_000_000, 100_000
METRICS = {"accuracy": "accuracy", "auc": "roc_auc"}
LEARNERS = ["gradient_boosting", "naive_bayes"]
WINDOW_ROWS = 500


def rate(server):
    api, row = server.api, one_row() | {"loan": "L-1"}
    model = api.train(api.upload(loans_csv(20_000)), "c45")["id"]
    for name, settings in {"plain": {}, "logged": {"log": True, "key": "loan"}}.items():
        answer(api.put(f"/v1/aliases/{name}", json={"model": model, **settings}))
    calls = [
        (f"{server.url}/v1/models/{name}/predict", {"rows": [row]}) for name in ("plain", "logged")
    ]
    # The difference is smaller than the noise in one run.
    plain, logged = (own.per_second for own in median_loads(calls, turns=21))
    print(
        f"One row: {plain:,.0f}/s, and {logged:,.0f}/s with the log: {1 - logged / plain:.1%} less"
    )
    assert "pukeko_log_dropped_total 0.0" in api.get("/metrics").text


def report(server):
    api = server.api
    model = api.train(api.upload(loans_csv(20_000)), "gradient_boosting")["id"]
    answer(api.put("/v1/aliases/large", json={"model": model, "log": True, "key": "loan"}))
    rows = loans(LOGGED_ROWS, 2).rename_axis("loan")
    for start in range(0, LOGGED_ROWS, ROWS_A_CALL):
        file = rows[start : start + ROWS_A_CALL].drop(columns="late").to_csv()
        api.post(
            "/v1/models/large/predict", content=file, headers={"Accept": "text/csv"}
        ).raise_for_status()
    _time_report(server, "with no outcomes")
    started = time.perf_counter()
    matches = answer(server.api.post("/v1/aliases/large/outcomes", content=rows[["late"]].to_csv()))
    print(
        f"{matches['matched']:,} outcomes matched by key in {time.perf_counter() - started:.1f} s"
    )
    _time_report(server, "with every outcome")


def _time_report(server, about):
    """On a fresh server, so that no process is large from earlier work."""
    server.api.read("/v1/aliases/large/monitor", since="2000-01-01", until="2000-01-02")
    server.stop()
    server.start()
    time.sleep(12)
    processes, peak, done = psutil.Process(server.process.pid), [0], threading.Event()

    def watch():
        while not done.wait(0.02):
            peak.append(max(p.memory_info().rss for p in processes.children(recursive=True)))

    threading.Thread(target=watch, daemon=True).start()
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        found = server.api.read("/v1/aliases/large/monitor")
        seconds.append(time.perf_counter() - started)
    done.set()
    print(
        f"A report on {found['rows']:,} rows {about}: {np.median(seconds):.2f} s "
        f"(the slowest of three {max(seconds):.2f} s); the largest helper {max(peak) / 1e6:.0f} MB"
    )


def estimates(server, folder):
    """Both calibrate on the model's held-out rows, and then estimate windows of its test file."""
    api, errors = server.api, []
    for train in sorted((folder or suite()).glob("*.train.csv")):
        test = pd.read_csv(
            str(train).replace(".train.", ".test."), dtype=str, keep_default_na=False
        )
        for learner in LEARNERS:
            model = api.train(api.upload(train), learner)
            errors += _errors(api, model, test)
    print("Mean absolute error of the estimates")
    print(pd.DataFrame(errors).groupby(["metric", "window"]).mean().round(4))


def _errors(api, model, test):
    answers = _predictions(api, model, test)
    by_confidence = np.argsort(answers.filter(like="probability_").max(axis=1).to_numpy())
    windows = {
        "random": np.arange(WINDOW_ROWS),
        "harder": np.random.default_rng(1).permutation(by_confidence[: len(test) * 3 // 4])[
            :WINDOW_ROWS
        ],
        "whole": np.arange(len(test)),
    }
    theirs = _by_nannyml(_held_out(api, model), [answers.iloc[rows] for rows in windows.values()])
    for (name, rows), peer in zip(windows.items(), theirs, strict=True):
        dataset = api.upload(test.iloc[rows].to_csv(index=False))
        ours = answer(api.post(f"/v1/models/{model['id']}/drift", json={"dataset": dataset["id"]}))
        for metric, peer_name in METRICS.items():
            if metric == "auc" and len(model["classes"]) > 2:
                continue  # NannyML takes the plain mean over classes, and we weigh them.
            if (truth := ours["measured"]["metrics"][metric]) is not None:
                mine, other = ours["estimated"][metric], peer[peer_name]
                misses = {"pukeko": abs(mine - truth), "nannyml": abs(other - truth)}
                yield {"metric": metric, "window": name, **misses, "between": abs(mine - other)}


def _predictions(api, model, test):
    route, file = f"/v1/models/{model['id']}/predict", test.to_csv(index=False)
    text = api.post(route, content=file, headers={"Accept": "text/csv"}).text
    return pd.read_csv(io.StringIO(text), dtype={"label": str}, keep_default_na=False)


def _held_out(api, model):
    route, items, page = f"/v1/evaluations/{model['evaluation']}/predictions", [], {"limit": 1000}
    while page is not None:
        found = api.read(route, **page)
        items += found["items"]
        page = found["next"] and page | {"after": found["next"]}
    frame = pd.DataFrame([item["probabilities"] for item in items]).add_prefix("probability_")
    return frame.assign(actual=[i["actual"] for i in items], label=[i["label"] for i in items])


def _by_nannyml(reference, windows):
    python = peer_python("nannyml", ["nannyml==0.13.1", "statsmodels"])
    frames = [frame.to_dict("list") for frame in (reference, *windows)]
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("monitoring_peer.py")
        run = subprocess.run(
            [python, script],
            input=json.dumps(frames).encode(),
            cwd=folder,
            stdout=subprocess.PIPE,
            check=True,
        )
    return json.loads(run.stdout)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["rate", "report"])
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    parts = {"rate": rate, "report": report, "estimates": lambda s: estimates(s, arguments.folder)}
    for name in arguments.parts:
        with ExitStack() as cleanup:
            database = None
            if arguments.postgres:
                postgres = Postgres(find_postgres())
                cleanup.callback(postgres.remove)
                database = postgres.new_database()
            parts[name](cleanup.enter_context(pukeko(database)))


if __name__ == "__main__":
    main()
