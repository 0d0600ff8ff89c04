"""Making, finding and renaming resources."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, insert, or_, select, update

from pukeko.errors import Conflict, InvalidInput, NotFound
from pukeko.store import audit, listings, locks
from pukeko.store.blobs import attach
from pukeko.store.database import Database
from pukeko.store.locks import Lock
from pukeko.store.projects import require_bytes, usage_locks
from pukeko.store.records import (
    UNFINISHED,
    Content,
    Filters,
    Idempotency,
    Json,
    Kind,
    NewResource,
    Page,
    Resource,
    Status,
    Window,
    not_found,
)
from pukeko.store.tables import DEFAULT_PROJECT, jobs, now, resources, sources, tags
from pukeko.store.tenancy import own, own_by_parameter, owning, project_of, stamp

_BRIEF = select(
    *(column for column in resources.c if column.name != "bulky_fields"),
    jobs.c.id.label("job"),
    exists().where(tags.c.resource_id == resources.c.id).label("has_tags"),
).outerjoin_from(resources, jobs)
_WHOLE = _BRIEF.add_columns(resources.c.bulky_fields)

# Building a statement costs several times as much as running it, so every job's are built once.
IS_UNFINISHED = or_(*(resources.c.status == status for status in UNFINISHED))
_IS_NAMED = resources.c.id == bindparam("resource")
UPDATE_RESOURCE = update(resources).where(_IS_NAMED)
_NAMED = _WHOLE.where(_IS_NAMED, own_by_parameter(resources))
_EXISTING = select(resources.c.id).where(
    resources.c.id.in_(bindparam("ids", expanding=True)), own_by_parameter(resources)
)
_UNFINISHED = _EXISTING.where(IS_UNFINISHED)
_SO_FAR = select(resources.c.serial, resources.c.fields, resources.c.bulky_fields).where(
    _IS_NAMED, IS_UNFINISHED
)
_TAGS = select(tags).where(tags.c.resource_id.in_(bindparam("ids", expanding=True)))
_TAGS = _TAGS.order_by(tags.c.position)
_INSERT, _INSERT_SOURCE = insert(resources).returning(resources.c.serial), insert(sources)


class Resources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, drafts: Sequence[NewResource], idempotency: Idempotency | None = None
    ) -> list[Resource]:
        """Create all the resources or none. A repeated request returns what the first created."""
        made = []
        requested = request_locks(self._database, idempotency)
        with self._database.write(*requested, found=usage_locks) as connection:
            for position, draft in enumerate(drafts):
                earlier = find_repeat(connection, idempotency, position)
                made.append(earlier or add(connection, draft, idempotency, position))
            if made and made[0].id == drafts[0].id:
                require_bytes(connection, 0)
        return made

    def repeat_of(self, idempotency: Idempotency | None) -> Resource | None:
        with self._database.connect() as connection:
            return find_repeat(connection, idempotency)

    def get(self, kind: Kind, resource_id: str) -> Resource:
        with self._database.connect() as connection:
            return fetch(connection, kind, resource_id)

    def finished(self, kind: Kind, resource_id: str) -> Resource:
        return require_succeeded(self.get(kind, resource_id))

    def existing(self, ids: Collection[str]) -> set[str]:
        with self._database.connect() as connection:
            return set(connection.scalars(_EXISTING, owning(connection, ids=list(ids))))

    def unfinished(self, ids: Collection[str]) -> dict[str, bool]:
        """Return True under each of these that is queued or running."""
        with self._database.connect() as connection:
            found = connection.scalars(_UNFINISHED, owning(connection, ids=list(ids)))
            return dict.fromkeys(found, True)

    def page(
        self, kind: Kind, filters: Filters, window: Window, sort: str = listings.NEWEST_FIRST
    ) -> Page[Resource]:
        with self._database.connect() as connection:
            found = listings.find(connection, kind, filters, sort, window)
            places = {serial: place for place, serial in enumerate(found.items)}
            rows = connection.execute(_BRIEF.where(resources.c.serial.in_(found.items)))
            in_order = sorted(rows, key=lambda row: places[row.serial])
            return Page(_with_tags(connection, in_order), found.next)

    def parts(self, owner_id: str, *, whole: bool = False) -> Sequence[Resource]:
        """Return the resources that `owner_id` owns, oldest first, without their tags."""
        query = _WHOLE if whole else _BRIEF
        query = query.where(resources.c.owner_id == owner_id).order_by(resources.c.serial)
        with self._database.connect() as connection:
            return [
                _resource(row, [])
                for row in connection.execute(query.where(own(connection, resources)))
            ]

    def relabel(self, kind: Kind, resource_id: str, changes: Json) -> Resource:
        """Update a resource's labels. `changes` holds any of "name", "description" and "tags"."""
        named = self.get(kind, resource_id)  # Perhaps by an alias, which may move.
        with self._database.write(locks.family(named.owner or named.id)) as connection:
            old = fetch(connection, kind, resource_id := named.id)
            if texts := {
                name: changes[name] for name in ("name", "description") if name in changes
            }:
                connection.execute(update(resources).where(resources.c.id == old.id).values(texts))
            if "tags" in changes:
                connection.execute(delete(tags).where(tags.c.resource_id == resource_id))
                _add_tags(connection, resource_id, changes["tags"])
            new = fetch(connection, kind, resource_id)
            if changes:
                listings.set_labels(connection, new)
                audit.record(connection, f"{kind}.changed", resource_id, old.name, **changes)
            return new

    def restate(self, resource_id: str, bulky_fields: Json) -> None:
        """Replace bulky fields of a finished resource, which an older release wrote otherwise."""
        with self._database.write(locks.family(resource_id)) as connection:
            if old := connection.execute(_NAMED, owning(connection, resource=resource_id)).first():
                changes = {"resource": resource_id, "bulky_fields": old.bulky_fields | bulky_fields}
                connection.execute(UPDATE_RESOURCE, changes)


def fetch(connection: Connection, kind: Kind, resource_id: str) -> Resource:
    """Return a resource, or raise `NotFound`. A model may also be named by an alias."""
    found = None
    if resource_id.isprintable():  # Postgres cannot even compare text that holds a NUL.
        if kind == "model":
            resource_id = listings.model_named(connection, resource_id)
        found = connection.execute(_NAMED, owning(connection, resource=resource_id)).first()
    if found is None or found.kind != kind:
        raise not_found(kind, resource_id)
    return _with_tags(connection, [found])[0]


def require_succeeded(resource: Resource) -> Resource:
    subject = f"The {resource.kind} {resource.id}"
    if resource.status in UNFINISHED:
        raise Conflict(
            "not_finished",
            f"{subject} is still {resource.status}. "
            "Wait for it to end, by asking for it with 'wait'.",
        )
    if resource.status != "succeeded":
        reason = f"failed: {resource.error['detail']}" if resource.error else "was cancelled."
        raise Conflict("no_result", f"{subject} has no result, because its job {reason}")
    return resource


def request_locks(database: Database, idempotency: Idempotency | None) -> list[Lock]:
    return [locks.request(database.project, idempotency.key)] if idempotency else []


def find_repeat(
    connection: Connection, idempotency: Idempotency | None, position: int = 0
) -> Resource | None:
    if idempotency is None:
        return None
    key = resources.c.idempotency_key == _stored_key(connection, idempotency, position)
    earlier = connection.execute(_WHOLE.where(key)).first()
    if earlier is None:
        return None
    if earlier.request_hash != idempotency.request_hash:
        raise key_reused(earlier.id)
    return _with_tags(connection, [earlier])[0]


def key_reused(made: str) -> InvalidInput:
    return InvalidInput(
        "idempotency_key_reused",
        f"This Idempotency-Key came with a different request, which made {made}. "
        "Use a new key for a new request.",
    )


def add(
    connection: Connection, draft: NewResource, idempotency: Idempotency | None, position: int = 0
) -> Resource:
    idempotency_columns = {}
    if idempotency is not None:
        key = _stored_key(connection, idempotency, position)
        idempotency_columns = {"idempotency_key": key, "request_hash": idempotency.request_hash}
    made = insert_draft(connection, draft, **idempotency_columns)
    audit.record(connection, f"{draft.kind}.created", draft.id, draft.name)
    return made


def insert_draft(connection: Connection, draft: NewResource, **columns: str) -> Resource:
    content, names = draft.content, ("id", "kind", "name", "status", "error", "description")
    own: Json = {name: getattr(draft, name) for name in names} | {
        "created_at": now(),
        **stamp(connection),
    }
    row = {"listed": draft.listed, "fields": content.fields, "bulky_fields": content.bulky_fields}
    serial = connection.execute(_INSERT, own | row | columns).scalar_one()
    _add_tags(connection, draft.id, draft.tags)
    if draft.listed:
        listings.add(connection, serial, draft)
    for source_id in set(draft.sources):
        connection.execute(_INSERT_SOURCE, {"resource_id": draft.id, "source_id": source_id})
    attach(connection, draft.id, draft.content.blobs)
    for part in draft.parts:
        insert_draft(connection, part, owner_id=draft.id)
    return Resource(
        **own,
        tags=[*dict.fromkeys(draft.tags)],
        job=None,
        owner=columns.get("owner_id"),
        fields=content.fields | content.bulky_fields,
    )


def require_sources(connection: Connection, draft: NewResource) -> None:
    there = connection.scalars(_EXISTING, owning(connection, ids=list(draft.sources)))
    if gone := set(draft.sources) - set(there):
        raise NotFound("deleted", f"{min(gone)} has just been deleted.")


def advance(
    connection: Connection, resource_id: str, status: Status, content: Content, error: Json | None
) -> None:
    """Add `content` to an unfinished resource. One that is finished, or gone, is left alone."""
    named = {"resource": resource_id}
    if (old := connection.execute(_SO_FAR, named).first()) is not None:
        changes = {
            "status": status,
            "error": error,
            "fields": (fields := old.fields | content.fields),
            "bulky_fields": old.bulky_fields | content.bulky_fields,
        }
        connection.execute(UPDATE_RESOURCE, named | changes)
        attach(connection, resource_id, content.blobs)
        listings.set_fields(connection, old.serial, fields)


def _stored_key(connection: Connection, idempotency: Idempotency, position: int) -> str:
    """Keys of the default project have no prefix, and no other's name has a colon or a slash."""
    project = project_of(connection)
    return ("" if project == DEFAULT_PROJECT else f"{project}/") + f"{position}:{idempotency.key}"


def _add_tags(connection: Connection, resource_id: str, tag_names: Sequence[str]) -> None:
    for position, tag in enumerate(dict.fromkeys(tag_names)):
        connection.execute(insert(tags).values(resource_id=resource_id, position=position, tag=tag))


def _with_tags(connection: Connection, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Resource]:
    tag_names = defaultdict(list)
    if tagged := [row.id for row in rows if row.has_tags]:
        for tagging in connection.execute(_TAGS, {"ids": tagged}):
            tag_names[tagging.resource_id].append(tagging.tag)
    return [_resource(row, tag_names[row.id]) for row in rows]


def _resource(row: Row[*tuple[Any, ...]], tag_names: list[str]) -> Resource:
    return Resource(
        id=row.id,
        kind=row.kind,
        name=row.name,
        tags=tag_names,
        status=row.status,
        error=row.error,
        job=row.job,
        owner=row.owner_id,
        created_at=row.created_at,
        fields=row.fields | getattr(row, "bulky_fields", {}),
        project=row.project,
        created_by=row.created_by,
        description=row.description,
    )
