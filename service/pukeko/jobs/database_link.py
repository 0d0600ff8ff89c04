"""How a task names its database to a worker on another machine, without the password."""

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlalchemy import URL, inspect

from pukeko.errors import InvalidInput, PukekoError, Unavailable, WorkFailed
from pukeko.store import Store
from pukeko.store.database import Database, parse_url
from pukeko.store.tables import chunks

# libpq also takes secrets as options, as in `?password=`.
_SECRET_OPTION = re.compile("password|secret|scram")
_GIVE_URL = (
    "The server does not send its password, "
    "so start every worker with the database's URL in PUKEKO_DATABASE."
)


@dataclass(frozen=True)
class DatabaseLink:
    """name: the database's own. url: the server's, unless that holds a secret."""

    name: str | None
    url: str | None

    @classmethod
    def to(cls, database: str) -> Self:
        url = parse_url(database)
        if file := _file(url):  # A worker has another working folder.
            database = url.set(database=str(file.absolute())).render_as_string()
        has_secret = bool(url.password) or any(map(_SECRET_OPTION.search, url.query))
        return cls(_name(url), None if has_secret else database)

    def open(self) -> Store:
        """Connect from a worker, by its own PUKEKO_DATABASE or else by the server's URL."""
        urls = [url for url in (self._own_url(), self.url) if url]
        if not urls:
            raise _not_set_up(f"has no PUKEKO_DATABASE for the server's database. {_GIVE_URL}")
        # SQLite would make a file that is missing.
        urls = [url for url in urls if (file := _file(parse_url(url))) is None or file.exists()]
        if not urls:
            raise _not_set_up(
                "cannot see the server's SQLite file. Workers on other machines need Postgres."
            )
        store = Store(urls[0])
        try:
            _check(store.database)
        except PukekoError:
            store.database.close()
            raise
        return store

    def _own_url(self) -> str | None:
        """Return PUKEKO_DATABASE unless it names another database, like the Docker default."""
        own = os.environ.get("PUKEKO_DATABASE", "")
        try:
            return own if _name(parse_url(own)) == self.name else None
        except InvalidInput:
            return None


def _check(database: Database) -> None:
    """Jobs wait for an unreachable database, so fail them for what waiting cannot mend."""
    try:
        with database.connect() as connection:
            has_tables = inspect(connection).has_table(chunks.name)
    except Unavailable as outage:
        if re.search("password|authentication failed", outage.detail):
            fault = f"has a wrong password for the database, or none. {_GIVE_URL}"
            raise _not_set_up(fault) from None
        raise
    if not has_tables:
        raise _not_set_up(f"reaches a database without pukeko's tables. {_GIVE_URL}")


def _name(url: URL) -> str | None:
    return url.database or url.username  # Postgres defaults to the user's name.


def _file(url: URL) -> Path | None:
    is_path = url.drivername == "sqlite" and "uri" not in url.query
    return Path(url.database) if is_path and url.database else None


def _not_set_up(fault: str) -> WorkFailed:
    return WorkFailed("worker_not_set_up", f"The Dask worker on {socket.gethostname()} {fault}")
