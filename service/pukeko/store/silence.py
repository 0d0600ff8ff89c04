"""Giving up on a Postgres that has stopped answering.

A frozen server, or a proxy with nothing behind it, still acknowledges packets and enforces no
timeout of its own. So neither TCP's settings nor `statement_timeout` help: the client must count.
"""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

from pukeko.store.backend import unavailable

Result = TypeVar("Result")

# The URL's `connect_timeout` takes its place.
SILENT_SECONDS = 10
# The pool's check of an idle connection may give up early, since that only costs a new one.
PING_SECONDS = 2
TICK_SECONDS = 0.1
PROBE_PAUSE_SECONDS = 0.5
NO_ANSWER = "it does not answer."


class SilenceWatch:
    """Makes connections that give up. Once one has, all calls are refused until Postgres answers.

    Otherwise each call would wait out the limit, and together they would take every thread.
    """

    def __init__(self) -> None:
        self._silent = threading.Lock()  # Held by the thread that probes.
        self._closed = threading.Event()
        self._options: dict[str, Any] = {}

    @property
    def is_silent(self) -> bool:
        return self._silent.locked()

    def refuse_if_silent(self) -> None:
        if self.is_silent:
            raise unavailable(NO_ANSWER)

    def connect(self, options: dict[str, Any]) -> "WatchedConnection":
        self.refuse_if_silent()
        self._options = {"connect_timeout": SILENT_SECONDS} | options
        try:
            return self._open()
        except ConnectionTimeout:
            self.report_silence()
            raise

    def report_silence(self) -> None:
        if self._silent.acquire(blocking=False):
            threading.Thread(target=self._probe, name="database probe", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _open(self) -> "WatchedConnection":
        connection = WatchedConnection.connect(**self._options)
        connection.watch = self
        # As in libpq, zero means no limit.
        seconds = float(self._options["connect_timeout"])
        connection.most_seconds = seconds if seconds > 0 else float("inf")
        return connection

    def _probe(self) -> None:
        try:
            while self._is_still_silent() and not self._closed.wait(PROBE_PAUSE_SECONDS):
                pass
        finally:
            self._silent.release()

    def _is_still_silent(self) -> bool:
        # A refusal is an answer: calls then fail quickly, and with the true cause.
        try:
            with closing(self._open()) as connection:
                connection.execute("SELECT 1")  # A pooler lets clients in by itself.
        except psycopg.Error as error:
            return isinstance(error, ConnectionTimeout)
        return False


class WatchedConnection(psycopg.Connection[Any]):
    """Closes itself after `most_seconds` without a byte. A long transfer is not cut short."""

    watch: SilenceWatch
    most_seconds: float

    @contextmanager
    def allowing(self, more_seconds: float) -> Iterator[None]:
        usual = self.most_seconds
        self.most_seconds += more_seconds
        try:
            yield
        finally:
            self.most_seconds = usual

    def wait(
        self, gen: PQGen[Result], interval: float = TICK_SECONDS, timeout: float | None = None
    ) -> Result:
        """psycopg does all its waiting here, and wakes `gen` each `interval` if nothing came."""
        try:
            return super().wait(self._watched(gen, interval), interval, timeout)
        except ConnectionTimeout:
            self.pgconn.finish()
            if not self.autocommit:
                self.watch.report_silence()
            raise

    def _watched(self, steps: PQGen[Result], interval: float) -> PQGen[Result]:
        # Counted in wakings and not by the clock, which also runs while this process is held up.
        quiet = 0.0
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                quiet = 0 if ready else quiet + interval
                # Only the pool's check runs outside a transaction.
                is_hasty = self.autocommit or self.watch.is_silent
                if quiet > (PING_SECONDS if is_hasty else self.most_seconds):
                    raise ConnectionTimeout(NO_ANSWER)
                wanted = steps.send(ready)
        except StopIteration as end:
            result: Result = end.value
            return result
