"""SQLite: its transactions, and the room that its file takes on the disk."""

import logging
import shutil
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, select

from pukeko.store.backend import ENGINE_OPTIONS, LOCK_WAIT_SECONDS, Purpose, unavailable
from pukeko.store.locks import Lock

# The log is cut back to this after it has grown, as it does during a backup.
LOG_BYTES = 16 * 2**20
# Blobs leave this much of the disk free. A delete is a write too, and needs room in the log.
RESERVE_BYTES = 2 * LOG_BYTES
# Other writers wait while so many pages are given back.
SHRINK_PAGES = 512

# A `scratch` does not wait for the disk: the next `write` flushes the log, and a power cut before
# then ends the writer too.
_SYNCHRONOUS: dict[Purpose, str] = {"write": "FULL", "scratch": "NORMAL"}
_BEGINNINGS: dict[Purpose, str] = {
    "write": "BEGIN IMMEDIATE",
    "scratch": "BEGIN IMMEDIATE",
    "snapshot": "BEGIN",
}

logger = logging.getLogger(__name__)


class Sqlite:
    def __init__(self, url: URL) -> None:
        options = {"timeout": LOCK_WAIT_SECONDS}
        self.engine = create_engine(url, connect_args=options, **ENGINE_OPTIONS)
        event.listen(self.engine, "connect", _set_up)
        self._writing = threading.Lock()
        self._file: Path | None = None

    @contextmanager
    def transaction(self, purpose: Purpose, locks: Collection[Lock]) -> Iterator[Connection]:
        with self._turn(purpose), self.engine.begin() as connection:
            setting = _SYNCHRONOUS.get(purpose)
            if setting and connection.info.get("synchronous") != setting:
                connection.exec_driver_sql(f"PRAGMA synchronous={setting}")
                connection.info["synchronous"] = setting
            if purpose in _BEGINNINGS:
                connection.exec_driver_sql(_BEGINNINGS[purpose])
            yield connection

    @contextmanager
    def _turn(self, purpose: Purpose) -> Iterator[None]:
        """Queue this process's writers here. SQLite would have them sleep, and try again."""
        if purpose not in _SYNCHRONOUS:
            yield
            return
        if not self._writing.acquire(timeout=LOCK_WAIT_SECONDS):
            raise unavailable("database is locked")
        try:
            yield
        finally:
            self._writing.release()

    def ping(self, connection: Connection) -> None:
        connection.execute(select(1))

    def close(self) -> None:
        self.engine.dispose()

    def has_room_for(self, size: int) -> bool:
        """Whether the disk is known to have room, without a call to the database."""
        with suppress(OSError):
            return self._file is not None and _has_free(self._file, size)
        return False

    def require_room(self, connection: Connection, size: int) -> None:
        self._file = _file(connection)
        unused = _pragma(connection, "freelist_count") * _pragma(connection, "page_size")
        _require_free(connection, max(size - unused, 0))

    def make_shrinkable(self, connection: Connection) -> None:
        if _pragma(connection, "auto_vacuum"):
            return
        pages = _pragma(connection, "page_count") - _pragma(connection, "freelist_count")
        # VACUUM makes a temporary copy, and then writes that to the log.
        _require_free(connection, 2 * pages * _pragma(connection, "page_size"))
        logger.info("Rewriting the database, once, so that it can shrink after deletes.")
        for statement in ("PRAGMA auto_vacuum=INCREMENTAL", "VACUUM"):
            connection.exec_driver_sql(statement)
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def shrink(self, connection: Connection) -> bool:
        if _pragma(connection, "freelist_count") and _pragma(connection, "auto_vacuum"):
            driver: Any = connection.connection.driver_connection
            try:
                # As a script, since `execute` stops after the first page.
                driver.executescript(f"PRAGMA incremental_vacuum({SHRINK_PAGES})")
            except sqlite3.DatabaseError as error:
                raise unavailable(error) from error
            return True
        # Only a checkpoint cuts the file, and a reader may have kept the last one from doing so.
        size = _pragma(connection, "page_count") * _pragma(connection, "page_size")
        if _file(connection).stat().st_size > size:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()
        return False


def _set_up(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # The driver must not begin transactions behind our back.
    # It must come before a new file's first page. On any other it would wait for the write lock.
    if connection.execute("PRAGMA page_count").fetchone() == (0,):
        connection.execute("PRAGMA auto_vacuum=INCREMENTAL")
    # Builds of SQLite differ in whether they overwrite what is deleted.
    always = "journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"
    for pragma in (*always, f"journal_size_limit={LOG_BYTES}"):
        connection.execute(f"PRAGMA {pragma}")


def _pragma(connection: Connection, name: str) -> int:
    return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())


def _file(connection: Connection) -> Path:
    return Path(connection.exec_driver_sql("PRAGMA database_list").all()[0].file)


def _has_free(file: Path, size: int) -> bool:
    return shutil.disk_usage(file).free >= size + RESERVE_BYTES


def _require_free(connection: Connection, size: int) -> None:
    if not _has_free(_file(connection), size):
        needed = (size + RESERVE_BYTES) // 10**6 + 1
        raise unavailable(f"its disk is full. This needs {needed:,} MB free.")
