"""Other ways to serve a model, each on loopback with its telemetry off.

Each is a context manager that gives the address and the body of a one-row prediction.
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from bench.peers import PEERS
from tests.cluster import kill_family
from tests.postgres import free_port
from tests.serving import eventually

APPS = Path(__file__).with_name("peer_apps.py")
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "1"}
PACKAGES = {
    "mlflow": ["mlflow", "uvicorn[standard]"],
    "mlserver": ["mlserver", "mlserver-sklearn"],
}


def programs(peer):
    """The folder of its environment's programs."""
    folder = PEERS / peer / "bin"
    if not (folder / peer).exists():
        venv.create(folder.parent, with_pip=True)
        subprocess.run([folder / "pip", "install", "--quiet", *PACKAGES[peer]], check=True)
    return folder


@contextmanager
def saved_pipeline(python, kind, train, trees):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.joblib")
        command = [python, APPS, kind, train, str(trees), path]
        subprocess.run(command, check=True, env=os.environ | QUIET, cwd=folder)
        yield path


@contextmanager
def running(command, url, body, folder=None):
    def answers():
        assert process.poll() is None, f"{command} ended"
        with suppress(httpx.TransportError):
            return httpx.post(url, json=body, trust_env=False).is_success

    path = {"PATH": f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"}
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | QUIET | path, cwd=folder, **silent)
    try:
        eventually(answers)
        yield url, body
    finally:
        kill_family(process)


def empty_route(row):
    port = free_port()
    command = [sys.executable, APPS, "empty", str(port)]
    return running(command, f"http://127.0.0.1:{port}/predict", {"rows": [row]})


@contextmanager
def plain_wrapper(train, trees, row):
    with saved_pipeline(sys.executable, "joblib", train, trees) as path:
        port = free_port()
        command = [sys.executable, APPS, "wrapper", str(port), path]
        with running(command, f"http://127.0.0.1:{port}/predict", {"rows": [row]}) as call:
            yield call


@contextmanager
def mlflow(train, trees, row):
    tools = programs("mlflow")
    with saved_pipeline(tools / "python", "mlflow", train, trees) as path:
        port = free_port()
        options = ["-m", path, "-h", "127.0.0.1", "-p", str(port), "--env-manager", "local"]
        url, body = f"http://127.0.0.1:{port}/invocations", {"dataframe_records": [row]}
        with running(
            [tools / "mlflow", "models", "serve", *options], url, body, path.parent
        ) as call:
            yield call


@contextmanager
def mlserver(train, trees, row):
    tools = programs("mlserver")
    with saved_pipeline(tools / "python", "joblib", train, trees) as path:
        ports = {f"{name}_port": free_port() for name in ("http", "grpc", "metrics")}
        settings = {"host": "127.0.0.1", "parallel_workers": 0, "debug": False, **ports}
        model = {"name": "loans", "implementation": "mlserver_sklearn.SKLearnModel"}
        path.with_name("settings.json").write_text(json.dumps(settings))
        path.with_name("model-settings.json").write_text(json.dumps(model))
        url = f"http://127.0.0.1:{ports['http_port']}/v2/models/loans/infer"
        body = {"parameters": {"content_type": "pd"}, "inputs": [*map(_tensor, row.items())]}
        with running([tools / "mlserver", "start", "."], url, body, path.parent) as call:
            yield call


def _tensor(cell):
    name, value = cell
    text = {"datatype": "BYTES", "parameters": {"content_type": "str"}}
    return {"name": name, "shape": [1], "data": [value]} | (
        text if isinstance(value, str) else {"datatype": "FP64"}
    )


PEER_SERVERS = {"wrapper": plain_wrapper, "mlserver": mlserver, "mlflow": mlflow}
