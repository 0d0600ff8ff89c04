"""The process that children are forked from, so that they start at once and share its memory.

A server forks it from itself, before it has any thread or connection, and so the libraries are in
memory once for all. multiprocessing's own cannot be started that way. Anywhere else, and if it is
killed, it is started as a new program.
"""

import gc
import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import NoReturn

from pukeko import preload

# After the last child has ended. One that was killed is often replaced at once.
LINGER_SECONDS = 10

# What a child runs, with its end of the pipe.
Main = Callable[[Connection], None]


class Process:
    """A child. It dies with the process that asked for it, even if the fork server has gone."""

    def __init__(self, main: Main) -> None:
        self.pipe, their_pipe = Pipe()
        # The fork server tells its id here, and later its exit code.
        self._news, their_news = Pipe(duplex=False)
        # Nothing is ever sent on this one. Its closing kills the child.
        their_lifeline, self._lifeline = Pipe(duplex=False)
        with their_pipe, their_news, their_lifeline:
            self.pipe.send(main)
            _server.ask([end.fileno() for end in (their_pipe, their_news, their_lifeline)])
        self.pid: int = self._news.recv()

    def end(self) -> int | None:
        """Kill it if it still runs, and return its exit code if that is known."""
        with self.pipe, self._news, self._lifeline:
            if not self._news.poll():
                with suppress(ProcessLookupError):
                    os.kill(self.pid, signal.SIGKILL)
            with suppress(EOFError):
                code: int = self._news.recv()
                return code
        return None


class _ForkServer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._line: socket.socket | None = None
        self._reap: Callable[[], object] = lambda: None

    def fork(self) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            if (pid := os.fork()) == 0:
                self._line.close()
                _exit_after(partial(_serve, theirs))
        self._reap = partial(os.waitpid, pid, 0)

    def ask(self, descriptors: list[int]) -> None:
        with self._lock:
            if self._line is not None:
                with suppress(ConnectionError):
                    socket.send_fds(self._line, [b"."], descriptors)
                    return
                self._line.close()
                with suppress(ChildProcessError):
                    self._reap()
            socket.send_fds(self._spawn(), [b"."], descriptors)

    def _spawn(self) -> socket.socket:
        self._line = None
        ours, theirs = socket.socketpair()
        with theirs:
            program = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import main; main()"
            command = [sys.executable, "-c", program, str(theirs.fileno())]
            self._reap = subprocess.Popen(command, pass_fds=[theirs.fileno()]).wait
        self._line = ours
        return ours


_server = _ForkServer()


def start_from_this_process() -> None:
    """Call it before any thread is started or any connection opened."""
    preload.load_libraries()
    # A collection would write to every object, and so copy the pages that are shared.
    gc.freeze()
    if sys.platform == "linux":  # macOS's libraries may not be used after a fork of any program.
        _server.fork()


def main() -> None:
    _ignore_stop_signals()
    preload.use_one_thread()
    preload.collect_seldom()
    preload.load_libraries()
    _exit_after(partial(_serve, socket.socket(fileno=int(sys.argv[1]))))


def _serve(line: socket.socket) -> None:
    """Keep a second fork while there are children, so that what they need is not held at rest."""
    _ignore_stop_signals()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ignored, it would leave no exit code to read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while line.recv(1, socket.MSG_PEEK):
        if (pid := os.fork()) == 0:
            _exit_after(partial(_make_children, line))
        if os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) > 0:
            return  # It failed by itself, and would again.


def _make_children(line: socket.socket) -> None:
    """Fork a child for each request, and tell of its end. Return when none has been wanted."""
    preload.prepare_for_work()
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
    news: dict[int, Connection] = {}
    while ready := wait([line, woken], None if news else LINGER_SECONDS):
        if woken in ready:
            woken.recv(4096)
            _tell_of_ends(news)
        if line not in ready:
            continue
        if not (descriptors := socket.recv_fds(line, 1, 3)[1]):
            return
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        ends: list[Connection] = [*map(Connection, descriptors)]
        pipe, own_news, lifeline = ends
        with pipe, lifeline:
            if (pid := os.fork()) == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for of_server in (line, woken, waker):
                    of_server.close()
                for of_child in (own_news, *news.values()):
                    of_child.close()
                _exit_after(partial(_live, pipe, lifeline))
        news[pid] = own_news
        with suppress(ConnectionError):
            own_news.send(pid)


def _tell_of_ends(news: dict[int, Connection]) -> None:
    for pid in list(news):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with news.pop(pid) as own_news, suppress(ConnectionError):
                own_news.send(os.waitstatus_to_exitcode(status))


def _live(pipe: Connection, lifeline: Connection) -> None:
    if sys.platform == "linux":
        import fcntl

        # The kernel itself kills us when the pipe closes, even while native code holds the GIL.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    else:
        watch = partial(_exit_after, partial(lifeline.poll, None))
        threading.Thread(target=watch, daemon=True).start()
    if not lifeline.poll():  # It may have closed already.
        pipe.recv()(pipe)


def _ignore_stop_signals() -> None:
    """These reach a whole process group. The server drains first, and then ends its children."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _exit_after(work: Callable[[], object]) -> NoReturn:
    """A fork must never return into the code that it was forked from."""
    code = 1
    try:
        work()
        code = 0
    except SystemExit as asked:
        code = asked.code if isinstance(asked.code, int) else int(asked.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)
