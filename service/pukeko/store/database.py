"""Connections and transactions that behave alike on SQLite and Postgres."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import (
    ArgumentError,
    DatabaseError,
    DBAPIError,
    InterfaceError,
    OperationalError,
)
from sqlalchemy.exc import TimeoutError as PoolTimeout

from pukeko.errors import InvalidInput, Unavailable

WRITE_LOCK = 0x70756B656B6F  # Any number will do; this one spells our name.
LOCK_WAIT_SECONDS = 30
STALLED_WRITER_SECONDS = 8
_OUTAGES = (OperationalError, InterfaceError, PoolTimeout)


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self.is_sqlite = self.engine.dialect.name == "sqlite"

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Open a connection for reading. Raise `Unavailable` on a database outage."""
        try:
            with self.engine.begin() as connection:
                yield connection
        except (DBAPIError, PoolTimeout) as error:
            # SQLite raises the plain DatabaseError for a file that is damaged, or no database.
            outage = isinstance(error, _OUTAGES) or type(error) is DatabaseError
            if not outage and not getattr(error, "connection_invalidated", False):
                raise
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable(
                "database_unavailable", f"The database cannot be used just now: {cause}"
            ) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open a write transaction. Only one runs at a time, on Postgres as on SQLite.

        What a transaction has read then holds until it commits, so no caller needs to think about
        races. These transactions are short: blobs are written outside them.
        """
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA synchronous=FULL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(WRITE_LOCK)))
            yield connection

    @contextmanager
    def scratch(self) -> Iterator[Connection]:
        """Open a connection for a write that depends on no earlier read and is not acknowledged.

        SQLite need not wait for the disk: the next `write` flushes the log, and a power cut before
        then ends the writer too. Postgres must, because its writers outlive its crashes.
        """
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA synchronous=NORMAL")
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Open a transaction for a long, consistent read that blocks no writer."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection

    def ping(self) -> None:
        with self.connect() as connection:
            connection.execute(select(1))

    def close(self) -> None:
        self.engine.dispose()


def _engine(address: str) -> Engine:
    try:
        url = make_url(address.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        url = None
    # Parameters stay out of error messages, and so out of logs: they can hold users' rows.
    common: dict[str, Any] = {"hide_parameters": True, "pool_size": 8, "max_overflow": 12}
    if url and url.get_backend_name() == "postgresql":
        engine = create_engine(
            url, pool_pre_ping=True, connect_args={"connect_timeout": 5}, **common
        )
        event.listen(engine, "connect", _set_up_postgres)
    elif url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        engine = create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, **common)
        event.listen(engine, "connect", _set_up_sqlite)
    else:
        raise InvalidInput(
            "bad_database_url",
            "The database must be a URL such as sqlite:///pukeko.db or "
            "postgresql://user:password@host/name. Workers cannot share one that is in memory.",
        )
    return engine


def _set_up_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # The driver must not begin transactions behind our back.
    for pragma in ("journal_mode=WAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _set_up_postgres(connection: Any, _record: Any) -> None:
    # A frozen replica must not hold the write lock against the others.
    connection.execute(f"SET idle_in_transaction_session_timeout = '{STALLED_WRITER_SECONDS}s'")
    connection.execute(f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'")
    connection.commit()
