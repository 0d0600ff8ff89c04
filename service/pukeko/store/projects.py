"""Projects, and their limits on stored bytes and on queued jobs."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from pukeko.errors import Conflict, Option, TooLarge, TooMany, quoted
from pukeko.store import locks
from pukeko.store.audit import record_in
from pukeko.store.database import Database
from pukeko.store.locks import Lock
from pukeko.store.records import Json, Page, Window, newest_first, not_found
from pukeko.store.tables import (
    DEFAULT_PROJECT,
    aliases,
    audit,
    blobs,
    jobs,
    keys,
    log_batches,
    now,
    projects,
    resources,
)
from pukeko.store.tenancy import known, project_of, tenant_of


@dataclass(frozen=True)
class Project:
    name: str
    description: str | None
    max_bytes: int | None
    max_queued_jobs: int | None
    created_at: datetime
    created_by: str | None


_PROJECTS = select(projects.c.serial, *(projects.c[field.name] for field in fields(Project)))
_NAMED = _PROJECTS.where(projects.c.name == bindparam("name"))


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, settings: Json) -> Project:
        with self._database.write(locks.project(name)) as connection:
            if connection.scalar(select(exists().where(projects.c.name == name))):
                raise Conflict("project_exists", f"There is a project {quoted(name)} already.")
            made = {"name": name, "created_at": now(), "created_by": tenant_of(connection).name}
            connection.execute(insert(projects).values(made | settings))
            record_in(connection, name, "project.created", name, **settings)
            return fetch_project(connection, name)

    def get(self, name: str) -> Project:
        with self._database.connect() as connection:
            return fetch_project(connection, name)

    def names(self) -> set[str]:
        with self._database.connect() as connection:
            return set(connection.scalars(select(projects.c.name)))

    def page(self, window: Window) -> Page[Project]:
        with self._database.connect() as connection:
            query = _PROJECTS.where(known(connection, projects.c.name))
            return newest_first(
                connection,
                query,
                projects.c.serial,
                window,
                lambda rows: [Project(*r[1:]) for r in rows],
            )

    def usage(self, name: str) -> tuple[int, int]:
        """Return its stored bytes, and its queued jobs."""
        with self._database.connect() as connection:
            return _stored_bytes(connection, name), _queued_jobs(connection, name)

    def change(self, name: str, settings: Json) -> Project:
        with self._database.write(locks.project(name)) as connection:
            fetch_project(connection, name)
            if settings:
                connection.execute(update(projects).where(projects.c.name == name).values(settings))
                record_in(connection, name, "project.changed", name, **settings)
            return fetch_project(connection, name)

    def remove(self, name: str, cascade: bool) -> None:
        """Its running jobs lose their leases, and stop. Its keys are revoked."""
        with self._database.write(locks.project(name), locks.KEYS) as connection:
            fetch_project(connection, name)
            if name == DEFAULT_PROJECT:
                raise Conflict("default_project", f"The project {quoted(name)} always stays.")
            contents, option = resources.c.project == name, Option("cascade", True)
            active = (keys.c.project == name) & keys.c.revoked_at.is_(None)
            if not cascade and connection.scalar(
                select(exists().where(contents) | exists().where(active))
            ):
                raise Conflict(
                    "in_use",
                    f"The project {quoted(name)} has work or keys. {option} deletes all its work, "
                    "models too, and revokes its keys.",
                    [option],
                )
            connection.execute(delete(resources).where(contents))
            connection.execute(update(keys).where(active).values(revoked_at=now()))
            connection.execute(delete(projects).where(projects.c.name == name))
            # Its history is the operator's now, and not that of a later project of this name.
            connection.execute(update(audit).where(audit.c.project == name).values(project=None))
            record_in(connection, None, "project.deleted", name)


def fetch_project(connection: Connection, name: str) -> Project:
    tenant = tenant_of(connection)
    may_know = name.isprintable() and (name == tenant.project or not tenant.is_bound)
    if not may_know or (row := connection.execute(_NAMED, {"name": name}).first()) is None:
        raise not_found("project", name)
    return Project(*row[1:])


def usage_locks(connection: Connection) -> set[Lock]:
    """In a project with limits, those who add to it take turns. Else two could take one place."""
    project = fetch_project(connection, project_of(connection))
    has_limits = project.max_bytes is not None or project.max_queued_jobs is not None
    return {locks.usage(project.name)} if has_limits else set()


def require_bytes(connection: Connection, more: int) -> None:
    """Refuse to go on unless the tenant's project has room for `more` bytes."""
    _require_bytes(connection, fetch_project(connection, project_of(connection)), more)


def _require_bytes(connection: Connection, project: Project, more: int) -> None:
    if project.max_bytes is None:
        return
    if (stored := _stored_bytes(connection, project.name)) + more > project.max_bytes:
        raise TooLarge(
            "project_full",
            f"The project {quoted(project.name)} may store {project.max_bytes:,} bytes, and would "
            f"have {stored + more:,}. Delete something, or have its 'max_bytes' raised.",
        )


def require_room_for_job(connection: Connection) -> None:
    project = fetch_project(connection, project_of(connection))
    most = project.max_queued_jobs
    if most is not None and _queued_jobs(connection, project.name) >= most:
        raise TooMany(
            "queue_full",
            f"The project {quoted(project.name)} may have {most:,} jobs waiting. Try again when "
            "some have run, or have its 'max_queued_jobs' raised.",
        )
    _require_bytes(connection, project, 1)


def _stored_bytes(connection: Connection, name: str) -> int:
    attached = select(func.sum(blobs.c.size)).join(resources).where(resources.c.project == name)
    parts = (func.length(log_batches.c[part]) for part in ("lookup", "answers", "cells"))
    logged = select(*map(func.sum, parts)).join_from(log_batches, aliases)
    sums = (
        connection.scalar(attached),
        *connection.execute(logged.where(aliases.c.project == name)).one(),
    )
    return int(sum(filter(None, sums)))


def _queued_jobs(connection: Connection, name: str) -> int:
    waiting = select(func.count()).where(jobs.c.status == "queued", jobs.c.project == name)
    return connection.execute(waiting).scalar_one()
