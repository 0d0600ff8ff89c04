"""Bringing a database up to this release's tables."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from pukeko.errors import Conflict, listed
from pukeko.store.database import Database
from pukeko.store.tables import metadata

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the scripts inside the package; a checkout has them at its top.
_SCRIPTS = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[1]) / "migrations"
# Any application that uses Alembic has the first. Every revision of ours has them all.
_ALWAYS_THERE = {"alembic_version", "resources", "blobs", "chunks"}


def migrate(database: Database) -> None:
    """Migrate in one transaction, as the only writer, so that replicas may start together."""
    with database.write() as connection:
        if (revision := known_revision(connection)) is None and not database.is_sqlite:
            _require_unicode(connection)
        if revision != _revisions()[-1]:
            upgrade(connection)


def known_revision(connection: Connection) -> str | None:
    """Return the schema revision, or None if empty. Raise if it is not ours to migrate."""
    tables = set(inspect(connection).get_table_names())
    taken = tables & {*metadata.tables, *_ALWAYS_THERE}
    if taken and not taken >= _ALWAYS_THERE:
        raise Conflict(
            "foreign_database",
            f"Another application has tables here that pukeko needs: {listed(sorted(taken))}. "
            "Give pukeko a database of its own, or a schema that is alone on its user's "
            "search_path. Nothing was changed.",
        )
    if not taken:
        return None
    current = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if current is not None and current not in _revisions():
        raise Conflict(
            "newer_database",
            f"The database is at revision {current}, which a newer release of pukeko wrote. "
            "Upgrade pukeko, or restore a backup. Nothing was changed.",
        )
    return current


def upgrade(connection: Connection, revision: str = "head") -> None:
    # Most starts have nothing to migrate, and Alembic would stay in memory.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, revision)


def _revisions() -> list[str]:
    """Return them in order. A script's name begins with its revision."""
    return sorted(path.name.partition("_")[0] for path in _SCRIPTS.glob("versions/[0-9]*.py"))


def _require_unicode(connection: Connection) -> None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise Conflict(
            "database_encoding",
            f"The database's encoding is {encoding}, which cannot hold every name. Make one with "
            "CREATE DATABASE pukeko ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0.",
        )
