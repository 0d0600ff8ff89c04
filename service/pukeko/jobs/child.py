"""A process that runs one task at a time, and can be killed.

Killing is the only thing that stops native code, so it is how a cancel and the limits work.
"""

import logging
import multiprocessing
import os
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from multiprocessing.util import Finalize
from typing import Any, TypeVar

import psutil

from pukeko.errors import PukekoError, WorkFailed

Result = TypeVar("Result")

WATCH_SECONDS = 0.1
# Workers give way to the server, so that predictions stay quick while models train.
NICENESS = 10
# A path or a URL: in quotes, where it may have spaces, or bare.
_PATH = re.compile(r"""(['"])[^'"]*[/\\][^'"]*\1|\S*[/\\][^\s\d]\S*""")

logger = logging.getLogger(__name__)
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["pukeko.preload"])


class ChildDied(Exception):
    """The process ended in the middle of a task; the argument says how."""


class Child:
    """Used by one thread at a time. The process starts when needed, and again after any end."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None
        # Python waits for its children as it exits. In a process that multiprocessing started,
        # such as a Dask worker, it does so before `atexit`, but after these.
        Finalize(None, self.close, exitpriority=0)

    def run(
        self, task: Callable[[], Result], most_bytes: int, unwanted: Callable[[], bool]
    ) -> Result:
        try:
            process, pipe = self._started()
            pipe.send(task)
            while not pipe.poll(WATCH_SECONDS):
                if unwanted():
                    raise WorkFailed("stopped", "The task was stopped.")
                if psutil.Process(process.pid).memory_info().rss > most_bytes:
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
        if self._running is None:
            return None
        (process, pipe), self._running = self._running, None
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode

    def _started(self) -> tuple[BaseProcess, Connection]:
        if self._running is None or not self._running[0].is_alive():
            self.close()
            ours, theirs = _context.Pipe()
            process = _context.Process(target=_serve, args=(theirs,))
            with theirs:
                process.start()
            self._running = process, ours
        return self._running


def _describe_exit(code: int | None) -> str:
    if code is not None and code < 0:
        return f"signal {-code}, {signal.strsignal(-code)}"
    return f"exit code {code}"


def _out_of_memory(amount: str) -> WorkFailed:
    return WorkFailed(
        "out_of_memory",
        f"The work needed {amount}. Use fewer rows or a smaller model, "
        "or raise PUKEKO_TASK_MEMORY_BYTES.",
    )


def _serve(pipe: Connection) -> None:
    _die_with_parent()
    # These reach a whole process group. The server drains first, and then ends its children.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(NICENESS)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(pipe.recv()))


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


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    if sys.platform == "linux":
        import fcntl

        # The kernel itself kills us when the pipe closes, even while native code holds the GIL.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
    else:

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
