"""A Dask scheduler and its workers on loopback, started as a user would."""

import subprocess
import sys
from contextlib import suppress

import psutil

from tests.postgres import free_port
from tests.serving import UNRULY, environment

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
