"""A process that runs one task at a time, and can be killed.

Killing is the only thing that stops native code, so it is how a cancel and the limits work.
"""

import logging
import os
import re
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

from pukeko.errors import PukekoError, WorkFailed
from pukeko.jobs.fork_server import Process
from pukeko.memory import give_back_freed_memory

Result = TypeVar("Result")

WATCH_SECONDS = 0.1
# After a lighter task, giving memory back and taking it again would cost more than it saves.
HEAVY_SECONDS = 0.1
# Workers give way to the server, so that predictions stay quick while models train.
NICENESS = 10
MIN_LEFTOVER_TO_RETRY = 0.1
# A path or a URL: in quotes, where it may have spaces, or bare.
_PATH = re.compile(r"""(['"])[^'"]*[/\\][^'"]*\1|\S*[/\\][^\s\d]\S*""")

logger = logging.getLogger(__name__)


class ChildDied(Exception):
    """The process ended in the middle of a task; the argument says how."""


class Child:
    """Used by one thread at a time. The process starts when needed, and again after any end."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._bytes_when_new = 0

    def run(
        self, task: Callable[[], Result], most_bytes: int, unwanted: Callable[[], bool]
    ) -> Result:
        try:
            pipe = (process := self._started()).pipe
            leftover = _heap_bytes(process) - self._bytes_when_new
            pipe.send(task)
            while not pipe.poll(WATCH_SECONDS):
                if unwanted():
                    raise WorkFailed("stopped", "The task was stopped.")
                if psutil.Process(process.pid).memory_info().rss > most_bytes:
                    # What earlier tasks left in its caches is no fault of this one.
                    if leftover > most_bytes * MIN_LEFTOVER_TO_RETRY:
                        self.close()
                        return self.run(task, most_bytes, unwanted)
                    raise _out_of_memory(f"more than the limit of {most_bytes // 10**6:,} MB")
            result: Result
            result, error = pipe.recv()
        except (EOFError, OSError, psutil.NoSuchProcess) as error:
            raise ChildDied(_describe_exit(self.close())) from error
        except BaseException:
            self.close()
            raise
        if error is not None:
            for trace in getattr(error, "__notes__", ()):
                logger.error("A task failed.", extra={"traceback": trace})
            raise error
        return result

    def close(self) -> int | None:
        process, self._process = self._process, None
        return None if process is None else process.end()

    def _started(self) -> Process:
        if self._process is None or self._process.pipe.poll():  # It can only say that it ended.
            self.close()
            self._process = Process(_serve)
            self._bytes_when_new = _heap_bytes(self._process)
        return self._process


def _heap_bytes(process: Process) -> int:
    """Its memory, less the libraries' files where the system tells those apart."""
    memory = psutil.Process(process.pid).memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def _describe_exit(code: int | None) -> str:
    if code is None:
        return "the loss of its fork server"
    if code < 0:
        return f"signal {-code}, {signal.strsignal(-code)}"
    return f"exit code {code}"


def _out_of_memory(amount: str) -> WorkFailed:
    return WorkFailed(
        "out_of_memory",
        f"The work needed {amount}. Use fewer rows or a smaller model, "
        "or raise PUKEKO_TASK_MEMORY_BYTES.",
    )


def _serve(pipe: Connection) -> None:
    os.nice(NICENESS)
    with suppress(EOFError, ConnectionError):
        while True:
            started = time.process_time()
            pipe.send(_attempt(pipe.recv()))
            if time.process_time() - started > HEAVY_SECONDS and not pipe.poll():
                give_back_freed_memory()


def _attempt(task: Callable[[], Any]) -> tuple[Any, PukekoError | None]:
    try:
        return task(), None
    except PukekoError as error:
        return None, error
    except MemoryError:
        return None, _out_of_memory("more memory than there is")
    except Exception as error:
        failure = WorkFailed("task_failed", _describe_failure(error))
        # For the log, which gets the frames but not the message: that may quote a user's rows.
        failure.add_note("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
        return None, failure


def _describe_failure(error: Exception) -> str:
    """What the caller is told. Libraries put stack traces after a message's first line."""
    opening = str(error).strip().partition("\n")[0][:500]
    return f"{type(error).__name__}: {_PATH.sub('…', opening)}".rstrip(": ")
