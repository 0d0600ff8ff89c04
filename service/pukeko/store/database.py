"""Connections and transactions that behave alike on SQLite and Postgres."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy

from sqlalchemy import URL, Connection, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DatabaseError,
    DBAPIError,
    InterfaceError,
    OperationalError,
)
from sqlalchemy.exc import TimeoutError as PoolTimeout

from pukeko.errors import InvalidInput
from pukeko.store import locks
from pukeko.store.backend import Backend, Purpose, unavailable
from pukeko.store.locks import Lock
from pukeko.store.sqlite import Sqlite
from pukeko.store.tables import DEFAULT_PROJECT
from pukeko.store.tenancy import SERVICE, Tenant

_OUTAGES = (OperationalError, InterfaceError, PoolTimeout)


class Database:
    """Every transaction raises `Unavailable` on an outage, and none waits for ever."""

    def __init__(self, url: str) -> None:
        self.backend = _backend(parse_url(url))
        self.engine = self.backend.engine
        self.is_sqlite = isinstance(self.backend, Sqlite)
        self.tenant = SERVICE

    @property
    def project(self) -> str:
        return self.tenant.project or DEFAULT_PROJECT

    def for_tenant(self, tenant: Tenant) -> "Database":
        """Return the same connections, held to a tenant's project."""
        database = copy(self)
        database.tenant = tenant
        return database

    def connect(self) -> AbstractContextManager[Connection]:
        """Open a connection for reading."""
        return self._transaction("read")

    @contextmanager
    def write(
        self,
        *needed: Lock,
        found: Callable[[Connection], set[Lock]] | None = None,
        outlives_server: bool = True,
    ) -> Iterator[Connection]:
        """Open a write transaction that holds these locks, or with none the whole database.

        What it reads of the locked things then holds until it commits, so its queries need not
        think about races. These transactions are short: blobs are written outside them.

        found: reads which other locks it needs. It is asked again once they are held, and the
        transaction starts afresh until it finds no more.
        outlives_server: if false, SQLite does not wait for the disk. A power cut may then undo the
        write, but it ends the writer too, as it need not with Postgres.
        """
        purpose: Purpose = "scratch" if self.is_sqlite and not outlives_server else "write"
        held = set(needed)
        if needed or found:
            held.add(locks.project(self.project).shared())
        while True:
            with self._transaction(purpose, held) as connection:
                more = set() if found is None or self.is_sqlite else found(connection) - held
                if not more:
                    yield connection
                    return
            held |= more

    def scratch(self) -> AbstractContextManager[Connection]:
        """Open a transaction that takes no locks, for a write that nobody is told has been made."""
        return self._transaction("scratch")

    def snapshot(self) -> AbstractContextManager[Connection]:
        """Open a transaction for a long, consistent read that blocks no writer."""
        return self._transaction("snapshot")

    def ping(self) -> None:
        """Raise `Unavailable` unless the database answers and takes writes."""
        with self.connect() as connection:
            self.backend.ping(connection)

    def require_room(self, size: int) -> None:
        """Raise `Unavailable` if it is known that `size` more bytes would fill the disk."""
        if isinstance(self.backend, Sqlite) and not self.backend.has_room_for(size):
            with self.connect() as connection:
                self.backend.require_room(connection, size)

    def make_shrinkable(self) -> None:
        """Rewrite an SQLite file that was made without the means to shrink."""
        if isinstance(self.backend, Sqlite):
            with self.connect() as connection:
                self.backend.make_shrinkable(connection)

    def shrink(self) -> bool:
        """Give some unused space back to the disk. Return whether to call again."""
        if not isinstance(self.backend, Sqlite):
            return False  # Postgres has autovacuum.
        with self.connect() as connection:  # Outside any transaction, as a checkpoint must be.
            return self.backend.shrink(connection)

    def close(self) -> None:
        self.backend.close()

    @contextmanager
    def _transaction(self, purpose: Purpose, held: Collection[Lock] = ()) -> Iterator[Connection]:
        try:
            with self.backend.transaction(purpose, held) as connection:
                yield connection.execution_options(tenant=self.tenant)
        except (DBAPIError, PoolTimeout) as error:
            # SQLite raises the plain DatabaseError for a file that is damaged, or no database.
            outage = isinstance(error, _OUTAGES) or type(error) is DatabaseError
            if not outage and not getattr(error, "connection_invalidated", False):
                raise
            raise unavailable(getattr(error, "orig", error)) from error


def parse_url(address: str) -> URL:
    """Return the URL without any driver that it names, such as `+psycopg2`: we bring our own."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql")
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise InvalidInput(
        "bad_database_url",
        "The database must be a URL such as sqlite:///pukeko.db or "
        "postgresql://user:password@host/name. Workers cannot share one that is in memory.",
    )


def _backend(url: URL) -> Backend:
    if url.drivername == "sqlite":
        return Sqlite(url)
    from pukeko.store.postgres import Postgres  # Its driver is slow to import.

    return Postgres(url)
