"""A one-row prediction, while other callers do their worst: python -m bench.callers

It fails if the 99th percentile reaches 50 ms, or the server with all its processes 1 GB.
"""

import json
import socket
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import numpy as np
import pandas as pd
import psutil

from bench.load import load, pukeko
from bench.operation import SETTLE_SECONDS, megabytes, predicting, small_tree
from tests.serving import training

SECONDS = 30
MOST_MS, MOST_MB = 50, 1000
STREAMS, ABANDONED_WAITS = 400, 200
# A caller of slow work leaves after so long, and asks again.
PATIENCE_SECONDS = 20


def wide_svm(api):
    x = np.random.default_rng(0).normal(size=(300, 5000)).round(2)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.where(x[:, 0] > 0, "a", "b"))
    return api.train(api.upload(frame.to_csv(index=False)), "svm", evaluation=None)["id"]


def many_classes(api):
    rows = "".join(f"{n % 1000},c{n % 1000}\n" for n in range(5000))
    return api.train(api.upload(f"x,y\n{rows}"), "naive_bayes", evaluation=None)["id"]


def heavy_calls(api, dataset, tree):
    """Each caller's name, route and body."""
    svm, classes, wrong = wide_svm(api), many_classes(api), [0] * 10**6
    forests = {"algorithm": "random_forest", "trees": 5000}
    bagging = {"algorithm": "bagging", "rounds": 10_000, "base": forests}
    return [
        *[("importance of 5,000 columns", f"/v1/models/{svm}/importance", None)] * 6,
        *[("a row of 5,000 columns", f"/v1/models/{svm}/predict", {"rows": [{"x0": 1}]})] * 6,
        ("25,000 rows, 1,000 classes", f"/v1/models/{classes}/predict", tiny_rows(25_000)),
        ("10,000 rows, 1,000 classes", f"/v1/models/{classes}/predict", tiny_rows(10_000)),
        ("a million wrong features", "/v1/models", training(dataset, features=wrong)),
        ("a million wrong targets", f"/v1/models/{tree}/query", {"targets": wrong}),
        ("10,000 forests", "/v1/models", training(dataset, bagging)),
        ("a listing", "/v1/models", None),
        ("a small tree's structure", f"/v1/models/{tree}/structure", None),
    ]


def tiny_rows(count):
    return {"rows": [{"x": 1}] * count}


def keep_calling(api, route, content, enough):
    """Return each call's status and seconds. It pauses a second between them."""
    calls, method = [], "GET" if content is None else "POST"
    while not enough.is_set():
        started, status = time.perf_counter(), "left"
        call = api.stream(method, route, content=content, timeout=PATIENCE_SECONDS)
        with suppress(httpx.ReadTimeout), call as reply:
            for _ in reply.iter_raw():
                pass
            status = reply.status_code
        calls.append((status, time.perf_counter() - started))
        enough.wait(1)
    return calls


def open_call(api, route):
    wire = socket.create_connection((api.base_url.host, api.base_url.port))
    wire.sendall(f"GET {route} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return wire


def share_of_a_core(process, seconds=5):
    process.cpu_percent()
    time.sleep(seconds)
    return process.cpu_percent()


def main():
    with pukeko() as server, ExitStack() as streams:
        tree, dataset = small_tree(server.api), server.api.upload()
        calls = heavy_calls(server.api, dataset, tree)
        server.stop()  # So the models are cold, and the workers hold nothing of their training.
        server.start()
        api, process = server.api, psutil.Process(server.process.pid)
        call = predicting(server, tree)
        job = api.queue(dataset, {"algorithm": "unruly", "seconds": 600}, evaluation=None)["job"]
        time.sleep(SETTLE_SECONDS)
        print(f"Alone: p99 {load(*call, 5, 1).p99_ms:.1f} ms, {megabytes(server):.0f} MB")

        before = share_of_a_core(process)
        for _ in range(STREAMS):
            streams.enter_context(open_call(api, f"/v1/jobs/{job}/events")).recv(1)
        for _ in range(ABANDONED_WAITS):
            with open_call(api, f"/v1/jobs/{job}?wait=300"):
                time.sleep(0.01)
        print(
            f"{STREAMS} idle streams and {ABANDONED_WAITS} abandoned waits: "
            f"{share_of_a_core(process):.1f}% of a core, and {before:.1f}% without them"
        )

        enough, peak, own_peak = threading.Event(), 0, 0
        with ThreadPoolExecutor(len(calls) + 1) as pool, ExitStack() as ending:
            ending.callback(enough.set)
            callers = [
                pool.submit(keep_calling, api, route, body and json.dumps(body), enough)
                for _, route, body in calls
            ]
            measuring = pool.submit(load, *call, SECONDS, 1)
            while not measuring.done():
                with suppress(psutil.NoSuchProcess):  # A helper was killed meanwhile.
                    peak = max(peak, megabytes(server))
                own_peak = max(own_peak, process.memory_info().rss / 1e6)
                time.sleep(0.5)
    outcomes = {}
    for (name, _, _), caller in zip(calls, callers, strict=True):
        outcomes.setdefault(name, []).extend(caller.result())
    for name, made in outcomes.items():
        statuses, seconds = zip(*made, strict=True)
        print(
            f"  {name}: {dict(Counter(statuses))}, "
            f"median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s"
        )
    result = measuring.result()
    print(
        f"Among them: p99 {result.p99_ms:.1f} ms, {result.failures} of {result.requests:,} failed. "
        f"At most {peak:.0f} MB in all, and {own_peak:.0f} MB in the API process"
    )
    return result.failures == 0 and result.p99_ms < MOST_MS and peak < MOST_MB


if __name__ == "__main__":
    sys.exit(not main())
