"""Bringing a database up to this release's tables."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from pukeko.errors import Conflict
from pukeko.store.database import Database

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the scripts inside the package; a checkout has them at its top.
_SCRIPTS = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[1]) / "migrations"


def migrate(database: Database) -> None:
    """Migrate in one transaction, under the write lock, so that replicas may start together."""
    with database.write() as connection:
        known_revision(connection)
        upgrade(connection)


def known_revision(connection: Connection) -> str | None:
    """Return the schema revision, or None if empty. Raise if a newer release wrote it."""
    known = {script.revision for script in ScriptDirectory(str(_SCRIPTS)).walk_revisions()}
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise Conflict(
            "newer_database",
            f"The database is at revision {current}, which a newer release of pukeko wrote. "
            "Upgrade pukeko, or restore a backup. Nothing was changed.",
        )
    return current


def upgrade(connection: Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, revision)
