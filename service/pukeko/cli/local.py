"""A server on the local database, inside this process, for as long as one command runs."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pukeko.api.server import Server
from pukeko.cli.server import settings_with
from pukeko.errors import Unavailable


@contextmanager
def temporary_server(database: str | None, *, with_workers: bool) -> Iterator[str]:
    """Run a server and yield its URL. Like any replica, it checks keys and shares the queue.

    Without workers it takes no jobs, so a listing never starts work that it would have to drop.
    """
    settings = settings_with(database=database, host="127.0.0.1", port=0, drain_seconds=0)
    settings.admin_key = settings.scheduler = None
    settings.workers = max(settings.workers, 1) if with_workers else 0
    logging.getLogger("pukeko").setLevel(logging.ERROR)  # The command itself says why a job failed.
    server = Server(settings)
    thread = threading.Thread(target=server.run, name="server", daemon=True)
    thread.start()
    try:
        while not server.started:
            thread.join(0.01)
            if not thread.is_alive():
                raise Unavailable("not_started", "The temporary server could not start.")
        yield server.url
    finally:
        server.should_exit = True
        thread.join()
