"""A backup is an SQLite database, whichever kind it came from.

So it can be served as it is, and restoring it is also the way from SQLite to Postgres and back.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    URL,
    Connection,
    MetaData,
    create_engine,
    delete,
    event,
    func,
    insert,
    select,
)

from pukeko.errors import Conflict, InvalidInput, Unavailable
from pukeko.scratch import scratch_folder, sweep
from pukeko.store import tables
from pukeko.store.database import Database
from pukeko.store.migrate import known_revision, upgrade

# Few enough that a batch of chunks is small.
ROWS_AT_ONCE = 16


def back_up(database: Database, path: Path) -> None:
    """Write a consistent snapshot to `path` while servers run. The source is not migrated."""
    if path.exists():
        raise Conflict("file_exists", f"{path} exists already. Choose another name.")
    if not path.parent.is_dir():
        raise InvalidInput("no_such_folder", f"There is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise InvalidInput("read_only_folder", f"The folder {path.parent} cannot be written to.")
    sweep(path.parent)
    with scratch_folder(path.parent) as folder:
        unfinished = folder / "unfinished.db"
        with closing(_file(unfinished)) as copy, database.snapshot() as old, copy.write() as new:
            _copy(old, new)
        unfinished.chmod(0o600)
        unfinished.rename(path)


def restore(path: Path, database: Database) -> None:
    """Restore a backup into an empty database and migrate it, in one transaction."""
    if not path.is_file():
        raise InvalidInput("no_such_file", f"There is no file {path}.")
    with _reading(path.resolve()) as old, database.write() as new:
        keys = [] if known_revision(new) is None else _drop_if_unused(new)
        _copy(old, new)
        upgrade(new)
        # The target's API keys stay, or a backup with none would unlock the server.
        restored = set(new.scalars(select(tables.keys.c.secret_hash)))
        for key in keys:
            if key["secret_hash"] not in restored:
                new.execute(insert(tables.keys).values(key))


def _file(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)).render_as_string())


@contextmanager
def _reading(path: Path) -> Iterator[Connection]:
    """Open a snapshot of a backup, which may be on read-only storage, and may have been served."""
    if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        options = "mode=rw"  # Only so that SQLite removes the files that it makes beside it.
    elif Path(f"{path}-wal").exists():
        options = "mode=ro"  # The latest rows are in that log, which `immutable` would ignore.
    else:
        options = "immutable=1"  # Else SQLite would have to make a log, even to read.
    address = f"{path.as_uri()}?{options}"
    with ExitStack() as stack:
        try:
            file = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
            file.execute("PRAGMA schema_version")  # Nothing is read before a query.
        except sqlite3.DatabaseError as error:
            raise Unavailable("database_unavailable", f"{path} cannot be read: {error}") from error
        with create_engine("sqlite://", creator=lambda: file).connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection


def _drop_if_unused(connection: Connection) -> list[dict[str, Any]]:
    """Drop the tables, which merely starting a server creates, if unused. Return their keys."""
    upgrade(connection)
    found = _reflected(connection)
    if connection.scalar(select(func.count()).select_from(found.tables["resources"])):
        raise Conflict(
            "database_in_use", "This database holds work already. Restore into an empty one."
        )
    query = select(*(column for column in tables.keys.c if column.name != "serial"))
    keys = [
        dict(key) for key in connection.execute(query.order_by(tables.keys.c.serial)).mappings()
    ]
    found.drop_all(connection)
    return keys


def _copy(old: Connection, new: Connection) -> None:
    revision = known_revision(old)
    if revision is None:
        raise InvalidInput("not_a_database", "There is no pukeko database there to copy.")
    upgrade(new, revision)
    sources = _reflected(old).tables
    for table in _reflected(new).sorted_tables:
        if table.name == "alembic_version":
            continue
        # In order of creation, so that an owner comes before its parts.
        source = sources[table.name]
        new.execute(delete(table))  # A migration may have put a row there.
        query = select(source).order_by(*source.primary_key)
        rows = old.execute(query, execution_options={"yield_per": ROWS_AT_ONCE})
        for batch in rows.mappings().partitions():
            new.execute(insert(table), [dict(row) for row in batch])
        if "serial" in table.c and new.dialect.name == "postgresql":
            sequence = func.pg_get_serial_sequence(table.name, "serial")
            new.execute(select(func.setval(sequence, func.max(table.c.serial))))


def _reflected(connection: Connection) -> MetaData:
    """Our tables as they are at that database's revision, which may be an older one."""
    found = MetaData()

    @event.listens_for(found, "column_reflect")
    def keep_nulls(inspector: object, table: object, column: dict[str, Any]) -> None:
        if isinstance(column["type"], JSON):
            column["type"] = JSON(none_as_null=True)

    ours = {*tables.metadata.tables, "alembic_version"}
    found.reflect(connection, only=lambda name, _: name in ours)
    return found
