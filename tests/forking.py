"""Servers forked from a process that has done their imports, which take three quarters of a start.

It loads only what `pukeko serve` would. A server that needs another command or other variables
is started as a new program.
"""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from signal import SIGKILL, SIGTERM


class Parent:
    """It starts when it is first needed, and ends with this process."""

    def __init__(self, environment):
        self._environment, self._line = _read_on_import(environment), None

    def suits(self, environment):
        return _read_on_import(environment) == self._environment

    def fork(self, environment, log):
        if self._line is None:
            self._line, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-P", __file__]
                self._process = subprocess.Popen(command, env=self._environment, stdin=theirs)
        news, theirs = Pipe()
        with theirs:
            socket.send_fds(self._line, [b"."], [theirs.fileno(), log.fileno()])
        news.send(environment)
        return Forked(news)


class Forked:
    """As much of `Popen` as the tests use."""

    def __init__(self, news):
        self._news, self.pid, self.returncode = news, news.recv(), None

    def poll(self, seconds=0):
        if self.returncode is None and self._news.poll(seconds):
            with self._news:
                self.returncode = self._news.recv()
        return self.returncode

    def wait(self, timeout=None):
        assert self.poll(timeout) is not None, f"still running after {timeout} seconds"
        return self.returncode

    def send_signal(self, signal):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal)

    def terminate(self):
        self.send_signal(SIGTERM)

    def kill(self):
        self.send_signal(SIGKILL)


def _read_on_import(environment):
    return {k: v for k, v in environment.items() if not k.startswith(("PUKEKO_", "PYTEST_"))}


def _become_a_server():
    """Return in each new server. A process between it and this one reports its id and its end."""
    with socket.socket(fileno=os.dup(0)) as line:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        while descriptors := socket.recv_fds(line, 1, 2)[1]:
            if os.fork() == 0:
                break
            for descriptor in descriptors:
                os.close(descriptor)
        else:
            sys.exit()
    with Connection(descriptors[0]) as news:
        os.environ.update(news.recv())
        for output in (1, 2):
            os.dup2(descriptors[1], output)
        os.close(descriptors[1])
        if pid := os.fork():
            with suppress(ConnectionError):
                news.send(pid)
                news.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)


if __name__ == "__main__":
    from pukeko import preload

    preload.use_one_thread()
    preload.collect_seldom()
    from pukeko.cli import main

    import_module("pukeko.api.server")
    preload.load_libraries()
    _become_a_server()
    sys.argv[1:] = ["serve"]
    main()
