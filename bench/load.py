"""Load on a server of this machine, from wrk, and a pukeko to put it on."""

import json
import statistics
import subprocess
import tempfile
from contextlib import contextmanager
from typing import NamedTuple

from bench.make_loans import loans
from tests.serving import Server

_SCRIPT = """
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = [==[%s]==]
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.duration, latency:percentile(99),
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Load(NamedTuple):
    requests: int
    per_second: float
    p99_ms: float
    failures: int


def load(url, body, seconds=5, connections=8):
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(_SCRIPT % json.dumps(body))
        script.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=10s", "-s", script.name]
        output = subprocess.run(["wrk", *options, url], check=True, capture_output=True).stdout
    requests, microseconds, p99, failures = map(int, output.splitlines()[-1].split())
    return Load(requests, requests / microseconds * 1e6, p99 / 1e3, failures)


def median_loads(calls, connections=8, turns=3):
    """Each call's medians over some runs. They take turns, so that noise falls on all alike."""
    runs = [[load(*call, 4, connections) for call in calls] for _ in range(turns)]
    assert not any(run.failures for row in runs for run in row)
    return [
        Load(*map(statistics.median, zip(*own, strict=True))) for own in zip(*runs, strict=True)
    ]


def loans_csv(rows, seed=1):
    return loans(rows, seed).to_csv(index=False)


def one_row():
    return loans(50, 2).dropna().drop(columns="late").iloc[0].to_dict()


@contextmanager
def pukeko(database=None, **settings):
    """On SQLite unless told otherwise, and with every other setting at its default."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(database or f"sqlite:///{folder}/pukeko.db", **settings)
        try:
            yield server
        finally:
            server.kill()
