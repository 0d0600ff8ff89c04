"""How a task names its database to a worker on another machine, without the password."""

import os
import re
import socket
from dataclasses import dataclass
from typing import Self

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from pukeko.errors import Unavailable, WorkFailed
from pukeko.store import Store

# libpq also takes secrets as options, as in `?password=`.
_SECRET_OPTION = re.compile("password|secret|scram")


@dataclass(frozen=True)
class DatabaseLink:
    """name: the database's own. url: the server's, unless that holds a secret."""

    name: str | None
    url: str | None

    @classmethod
    def to(cls, database: str) -> Self:
        url = make_url(database)
        has_secret = bool(url.password) or any(map(_SECRET_OPTION.search, url.query))
        return cls(_name(url), None if has_secret else database)

    def open(self) -> Store:
        """Connect from a worker, by its own PUKEKO_DATABASE or else by the server's URL."""
        url = self._own_url() or self.url
        if url is None:
            raise _not_set_up("has no PUKEKO_DATABASE for the server's database")
        store = Store(url)
        try:
            store.database.ping()
        except Unavailable as outage:
            store.database.close()
            # Jobs wait for an unreachable database, but waiting cannot fix a wrong password.
            if "password" in outage.detail:
                raise _not_set_up("has a wrong password for the database, or none") from None
            raise
        return store

    def _own_url(self) -> str | None:
        """Return PUKEKO_DATABASE unless it names another database, like the Docker default."""
        own = os.environ.get("PUKEKO_DATABASE", "")
        try:
            return own if _name(make_url(own)) == self.name else None
        except (ArgumentError, ValueError):
            return None


def _name(url: URL) -> str | None:
    return url.database or url.username  # Postgres defaults to the user's name.


def _not_set_up(fault: str) -> WorkFailed:
    return WorkFailed(
        "worker_not_set_up",
        f"The Dask worker on {socket.gethostname()} {fault}. The server does not send its "
        "password, so start every worker with the database's URL in PUKEKO_DATABASE.",
    )
