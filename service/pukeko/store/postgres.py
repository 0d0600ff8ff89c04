"""Postgres, reached directly or through a pooler.

A pooler may give each transaction another session, so nothing here outlasts a transaction: no
prepared statement, no `SET` without `LOCAL`, and no session lock.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, cast

from psycopg import ProgrammingError, errors
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from pukeko.errors import InvalidInput, PukekoError
from pukeko.store.backend import ENGINE_OPTIONS, LOCK_WAIT_SECONDS, Purpose, unavailable
from pukeko.store.locks import Lock
from pukeko.store.silence import SilenceWatch, WatchedConnection

# Every writer holds it: alone, or shared. Any number will do; this one spells our name.
DATABASE_LOCK = 0x70756B656B6F
# A frozen replica must not hold its locks against the others.
STALLED_WRITER_SECONDS = 8
READ_ONLY = "it is read-only."


class Postgres:
    def __init__(self, url: URL) -> None:
        self._watch = SilenceWatch()
        # With UTF-8 asked for, an SQL_ASCII database keeps text as it is sent.
        options = {"prepare_threshold": None, "client_encoding": "utf8"}
        self.engine = create_engine(url, pool_pre_ping=True, connect_args=options, **ENGINE_OPTIONS)
        event.listen(self.engine, "do_connect", self._connect)

    @contextmanager
    def transaction(self, purpose: Purpose, locks: Collection[Lock]) -> Iterator[Connection]:
        self._watch.refuse_if_silent()
        try:
            with self.engine.begin() as connection:
                _open(connection, purpose, locks)
                yield connection
        except DBAPIError as error:
            if explained := _explain(error.orig):
                raise explained from error
            raise

    def ping(self, connection: Connection) -> None:
        if connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on":
            raise unavailable(READ_ONLY)

    def close(self) -> None:
        self._watch.close()
        self.engine.dispose()

    def _connect(self, _dialect: Any, _record: Any, _arguments: Any, options: Any) -> Any:
        if "," in options.get("host", ""):  # Else a standby that is named first is always chosen.
            options = {"target_session_attrs": "read-write"} | options
        try:
            return self._watch.connect(options)
        except ProgrammingError as error:
            detail = f"Postgres does not take the database's URL: {str(error).strip()}."
            raise InvalidInput("bad_database_url", detail) from error


def _open(connection: Connection, purpose: Purpose, locks: Collection[Lock]) -> None:
    # Under a stricter default, a writer would not see what was committed while it waited its turn.
    isolation, idle_seconds = "READ COMMITTED", STALLED_WRITER_SECONDS
    if purpose == "snapshot":
        isolation, idle_seconds = "REPEATABLE READ", 0
    read_only = connection.exec_driver_sql(
        "SHOW transaction_read_only;"
        f"SET TRANSACTION ISOLATION LEVEL {isolation};"
        f"SET LOCAL idle_in_transaction_session_timeout = '{idle_seconds}s';"
        f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'"
    ).scalar()
    driver = connection.connection.driver_connection
    if read_only == "on":
        # It would stay read-only after a failover has ended, so it does not go back to the pool.
        connection.detach()
    if purpose == "write":
        with cast(WatchedConnection, driver).allowing(LOCK_WAIT_SECONDS):
            connection.exec_driver_sql(_taking(locks))


def _taking(locks: Collection[Lock]) -> str:
    """Return SQL that takes the locks in the order of their numbers."""
    alone = {_number(lock) for lock in locks if not lock.is_shared} if locks else {DATABASE_LOCK}
    return ";".join(
        f"SELECT pg_advisory_xact_lock{'' if number in alone else '_shared'}({number})"
        for number in (DATABASE_LOCK, *sorted(set(map(_number, locks))))
    )


def _number(lock: Lock) -> int:
    """Two names that came to one number would only wait for each other."""
    return int.from_bytes(blake2b(lock.name.encode(), digest_size=8).digest(), signed=True)


def _explain(error: BaseException | None) -> PukekoError | None:
    """Return the failure in the user's terms, if it comes from how the database is set up."""
    match error:
        case errors.ReadOnlySqlTransaction():
            return unavailable(READ_ONLY)
        case errors.InsufficientPrivilege() | errors.InvalidSchemaName():
            return unavailable(
                f"{error.diag.message_primary}. Its user must own pukeko's tables, and needs a "
                "schema to make them in: GRANT USAGE, CREATE ON SCHEMA public TO that user."
            )
        case errors.UntranslatableCharacter():
            return InvalidInput(
                "database_encoding",
                "A name or a tag has a character that the database's encoding lacks. Leave it out, "
                "or move to a UTF8 database with `pukeko backup` and `pukeko restore`.",
            )
    return None
