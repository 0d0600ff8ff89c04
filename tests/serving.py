"""A real server in a process of its own, and short ways to call it."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx
import psutil

ROOT = Path(__file__).parents[1]
LOANS = ROOT / "examples" / "loans.csv"
UNRULY = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT / "tests" / "unruly", ROOT / "service"]))}
COMMAND = (sys.executable, "-m", "pukeko")
PATIENCE = 120


def eventually(look, seconds=PATIENCE):
    """The first true thing that `look` sees."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"gave up after {seconds} seconds"
        time.sleep(0.05)
    return seen


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def problem(response, status):
    """Its detail, once its shape is checked."""
    body = answer(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert body["status"] == status and body["code"] and body["title"]
    return body["detail"]


def codes(resource):
    return [warning["code"] for warning in resource["warnings"]]


class Api(httpx.Client):
    def upload(self, source=LOANS, **query):
        """A path, or the file's text."""
        file = (source.name, source.read_bytes()) if isinstance(source, Path) else ("data", source)
        return answer(self.post("/v1/datasets", files={"file": file}, params=query), 201)

    def finish(self, route, body):
        """Long work, waited for."""
        return answer(self.post(route, json=body, params={"wait": PATIENCE}), 201)

    def train(self, dataset, learner="c45", **options):
        model = self.finish("/v1/models", training(dataset, learner, **options))
        assert model["status"] == "succeeded", model["error"]
        return model

    def queue(self, dataset, learner="c45", **options):
        return answer(self.post("/v1/models", json=training(dataset, learner, **options)), 202)

    def predict(self, model, rows, **options):
        return answer(
            self.post(f"/v1/models/{model['id']}/predict", json={"rows": rows, **options})
        )

    def read(self, route, **query):
        return answer(self.get(route, params=query))

    def ended(self, resource, kind="models"):
        return self.read(f"/v1/{kind}/{resource['id']}", wait=PATIENCE)


def training(dataset, learner="c45", **options):
    learner = {"algorithm": learner} if isinstance(learner, str) else learner
    return {"dataset": dataset["id"], "learner": learner, **options}


def environment(**settings):
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("PUKEKO_")}
    return inherited | {f"PUKEKO_{name.upper()}": str(value) for name, value in settings.items()}


class Server:
    parent = None  # A `forking.Parent`. Benchmarks have none, since they measure starts and memory.

    def __init__(self, database, *, command=COMMAND, env=UNRULY, **settings):
        self.database = database
        self._command = command
        self._environment = environment(
            **{"database": database, "port": 0, "workers": 2} | settings
        )
        self._environment |= env
        self.start()

    def start(self):
        self._log = NamedTemporaryFile(prefix="pukeko-log-")  # noqa: SIM115
        if self.parent and self._command == COMMAND and self.parent.suits(self._environment):
            self.process = self.parent.fork(self._environment, self._log)
        else:
            self.process = subprocess.Popen(
                [*self._command, "serve"], env=self._environment, stdout=self._log, stderr=self._log
            )
        self.url = eventually(self._address).replace("0.0.0.0", "127.0.0.1")
        self.api = Api(base_url=self.url, timeout=PATIENCE + 10, trust_env=False)

    def _address(self):
        assert self.process.poll() is None, self.log()
        found = re.search(r"serving at (http://\S+:\d+)", self.log())
        return found and found[1]

    def log(self):
        return Path(self._log.name).read_text()

    def descendants(self):
        return [child.pid for child in psutil.Process(self.process.pid).children(recursive=True)]

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)
        self.api.close()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.api.close()
