"""What a write transaction holds, so that what it has read stays true until it commits.

It takes all its locks before it reads anything, and in one order, so writers cannot deadlock. Each
also shares the lock of its tenant's project. SQLite has one writer at a time, and needs none.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from pukeko.store.tables import resources
from pukeko.store.tenancy import project_of

# Postgres has room for 64 locks a connection. Past this, a writer takes its whole project.
MAX_FAMILIES = 32


class Lock(NamedTuple):
    """is_shared: its holder only relies on the thing, so it keeps out only those who change it."""

    name: str
    is_shared: bool = False

    def shared(self) -> "Lock":
        return self._replace(is_shared=True)


# The number of queued jobs, on the whole server.
QUEUE = Lock("queue")
KEYS = Lock("keys")
EVENTS = Lock("events")
# The blobs that have no resource.
STAGING = Lock("staging")

_OWNERS = select(func.coalesce(resources.c.owner_id, resources.c.id)).where(
    resources.c.id.in_(bindparam("ids", expanding=True))
)


def project(name: str) -> Lock:
    """A project's settings and everything in it."""
    return Lock(f"project {name}")


def usage(project: str) -> Lock:
    """What counts towards a project's limits."""
    return Lock(f"usage {project}")


def family(resource_id: str) -> Lock:
    """A resource that has no owner, with its parts and its job."""
    return Lock(f"family {resource_id}")


def alias(project: str, name: str) -> Lock:
    return Lock(f"alias {project} {name}")


def log(alias_serial: int) -> Lock:
    return Lock(f"log {alias_serial}")


def request(project: str, idempotency_key: str) -> Lock:
    return Lock(f"request {project} {idempotency_key}")


def families(connection: Connection, ids: Collection[str], *, shared: bool = False) -> set[Lock]:
    """Return the locks of those of these resources that exist, some of which may be parts."""
    if len(ids) > MAX_FAMILIES:
        return {project(project_of(connection))}
    owners = connection.scalars(_OWNERS, {"ids": [id for id in ids if id.isprintable()]})
    return {family(id).shared() if shared else family(id) for id in owners}
