"""Who changed what, and when. An entry is written in the transaction of its change."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, insert, select

from pukeko.store.database import Database
from pukeko.store.records import Json, Page, Window, newest_first
from pukeko.store.tables import audit, now
from pukeko.store.tenancy import own, project_of, tenant_of

_INSERT = insert(audit)


@dataclass(frozen=True)
class Change:
    """subject: the id of what was changed, or the name of an alias or a project."""

    at: datetime
    by: str | None
    action: str
    subject: str
    name: str | None
    project: str | None
    details: Json


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, wanted: dict[str, str], window: Window, whole_server: bool) -> Page[Change]:
        """wanted: by column. whole_server: with the changes that belong to no project."""
        query = select(audit.c.serial, *(audit.c[field.name] for field in fields(Change)))
        query = query.where(*(audit.c[name] == value for name, value in wanted.items()))
        with self._database.connect() as connection:
            shown = own(connection, audit)
            query = query.where(shown | audit.c.project.is_(None) if whole_server else shown)
            return newest_first(
                connection,
                query,
                audit.c.serial,
                window,
                lambda rows: [Change(*r[1:]) for r in rows],
            )


def record(
    connection: Connection, action: str, subject: str, name: str | None = None, /, **details: object
) -> None:
    record_in(connection, project_of(connection), action, subject, name, **details)


def record_in(
    connection: Connection,
    project: str | None,
    action: str,
    subject: str,
    name: str | None = None,
    /,
    **details: object,
) -> None:
    change = Change(now(), tenant_of(connection).name, action, subject, name, project, details)
    connection.execute(_INSERT, vars(change))
