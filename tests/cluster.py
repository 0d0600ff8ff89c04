"""A Dask scheduler and its workers on loopback, started as a user would."""

import subprocess
import sys
from contextlib import suppress

import psutil
from distributed import Client

from tests.postgres import free_port
from tests.serving import PATIENCE, UNRULY, environment, eventually

_QUIETLY = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


def kill_family(process):
    with suppress(psutil.NoSuchProcess):
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


class Cluster:
    def __init__(self, database, workers=2):
        self._database = database
        self._port = free_port()
        self.address = f"tcp://127.0.0.1:{self._port}"
        self._size = workers
        self.start()

    def start(self):
        self.scheduler = self._dask("scheduler", f"--port={self._port}")
        self.workers = [self.start_worker() for _ in range(self._size)]

    def start_worker(self):
        return self._dask("worker", self.address, "--nthreads=1", database=self._database)

    def wait_for_workers(self):
        """Until each has fully joined. One that has not waits for a scheduler, and never exits."""

        def all_joined():
            with suppress(OSError):  # The scheduler may still list one that was killed.
                nannies = client.run(lambda dask_worker: dask_worker.status.name, nanny=True)
                return [*nannies.values()] == ["running"] * self._size

        with Client(self.address, set_as_default=False, timeout=PATIENCE) as client:
            eventually(all_joined)

    def stop(self):
        for process in (self.scheduler, *self.workers):
            kill_family(process)

    def _dask(self, *arguments, **settings):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *_QUIETLY],
            env=environment(**settings) | UNRULY,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
