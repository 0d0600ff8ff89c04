"""Making, finding and renaming resources."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, insert, select, update

from pukeko.errors import Conflict, InvalidInput, NotFound
from pukeko.store.blobs import attach
from pukeko.store.database import Database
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
    newest_first,
    not_found,
)
from pukeko.store.tables import aliases, jobs, now, resources, sources, tags

_BRIEF = select(
    *(column for column in resources.c if column.name != "bulky_fields"), jobs.c.id.label("job")
).outerjoin_from(resources, jobs)
_WHOLE = _BRIEF.add_columns(resources.c.bulky_fields)


class Resources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, drafts: Sequence[NewResource], idempotency: Idempotency | None = None
    ) -> list[Resource]:
        """Create all the resources or none. A repeated request returns what the first created."""
        made = []
        with self._database.write() as connection:
            for position, draft in enumerate(drafts):
                earlier = find_repeat(connection, idempotency, position)
                made.append(earlier or add(connection, draft, idempotency, position))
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
            return set(connection.scalars(select(resources.c.id).where(resources.c.id.in_(ids))))

    def unfinished(self, ids: Collection[str]) -> dict[str, bool]:
        """Return True under each of these that is queued or running."""
        wanted = resources.c.id.in_(ids) & resources.c.status.in_(UNFINISHED)
        with self._database.connect() as connection:
            return dict.fromkeys(connection.scalars(select(resources.c.id).where(wanted)), True)

    def page(self, kind: Kind, filters: Filters, window: Window) -> Page[Resource]:
        query = _BRIEF.where(resources.c.kind == kind, resources.c.listed, *conditions(filters))
        with self._database.connect() as connection:
            build = partial(_with_tags, connection)
            return newest_first(connection, query, resources.c.serial, window, build)

    def parts(self, owner_id: str, *, whole: bool = False) -> Sequence[Resource]:
        """Return the resources that `owner_id` owns, oldest first, without their tags."""
        query = _WHOLE if whole else _BRIEF
        query = query.where(resources.c.owner_id == owner_id).order_by(resources.c.serial)
        with self._database.connect() as connection:
            return [_resource(row, []) for row in connection.execute(query)]

    def relabel(self, kind: Kind, resource_id: str, changes: Json) -> Resource:
        """Update a resource's labels. `changes` holds "name", "tags" or both."""
        with self._database.write() as connection:
            resource_id = fetch(connection, kind, resource_id).id
            if "name" in changes:
                mine = resources.c.id == resource_id
                connection.execute(update(resources).where(mine).values(name=changes["name"]))
            if "tags" in changes:
                connection.execute(delete(tags).where(tags.c.resource_id == resource_id))
                _add_tags(connection, resource_id, changes["tags"])
            return fetch(connection, kind, resource_id)


def fetch(connection: Connection, kind: Kind, resource_id: str) -> Resource:
    """Return a resource, or raise `NotFound`. A model may also be named by an alias."""
    found = None
    if resource_id.isprintable():  # Postgres cannot even compare text that holds a NUL.
        if kind == "model":
            aliased = select(aliases.c.model_id).where(aliases.c.name == resource_id)
            resource_id = connection.scalar(aliased) or resource_id
        query = _WHOLE.where(resources.c.id == resource_id, resources.c.kind == kind)
        found = connection.execute(query).first()
    if found is None:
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


def find_repeat(
    connection: Connection, idempotency: Idempotency | None, position: int = 0
) -> Resource | None:
    if idempotency is None:
        return None
    key = resources.c.idempotency_key == f"{position}:{idempotency.key}"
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
        key = f"{position}:{idempotency.key}"
        idempotency_columns = {"idempotency_key": key, "request_hash": idempotency.request_hash}
    insert_draft(connection, draft, **idempotency_columns)
    return fetch(connection, draft.kind, draft.id)


def insert_draft(connection: Connection, draft: NewResource, **columns: str) -> None:
    connection.execute(
        insert(resources).values(
            id=draft.id,
            kind=draft.kind,
            name=draft.name,
            status=draft.status,
            error=draft.error,
            listed=draft.listed,
            created_at=now(),
            fields=draft.content.fields,
            bulky_fields=draft.content.bulky_fields,
            **columns,
        )
    )
    _add_tags(connection, draft.id, draft.tags)
    for source_id in set(draft.sources):
        connection.execute(insert(sources).values(resource_id=draft.id, source_id=source_id))
    attach(connection, draft.id, draft.content.blobs)
    for part in draft.parts:
        insert_draft(connection, part, owner_id=draft.id)


def require_sources(connection: Connection, draft: NewResource) -> None:
    for source_id in set(draft.sources):
        if not connection.scalar(select(exists().where(resources.c.id == source_id))):
            raise NotFound("deleted", f"{source_id} has just been deleted.")


def advance(
    connection: Connection, resource_id: str, status: Status, content: Content, error: Json | None
) -> None:
    """Add `content` to an unfinished resource. One that is finished, or gone, is left alone."""
    mine = (resources.c.id == resource_id) & resources.c.status.in_(UNFINISHED)
    old = connection.execute(
        select(resources.c.fields, resources.c.bulky_fields).where(mine)
    ).first()
    if old is not None:
        connection.execute(
            update(resources)
            .where(mine)
            .values(
                status=status,
                error=error,
                fields=old.fields | content.fields,
                bulky_fields=old.bulky_fields | content.bulky_fields,
            )
        )
        attach(connection, resource_id, content.blobs)


def conditions(filters: Filters) -> list[ColumnElement[bool]]:
    found: list[ColumnElement[bool]] = []
    for source in filter(None, (filters.dataset, filters.model)):
        aliased = select(aliases.c.model_id).where(aliases.c.name == source)
        is_source = (sources.c.source_id == source) | sources.c.source_id.in_(aliased)
        found.append(resources.c.id.in_(select(sources.c.resource_id).where(is_source)))
    if filters.status:
        found.append(resources.c.status == filters.status)
    if filters.name:
        found.append(resources.c.name == filters.name)
    if filters.tag:
        found.append(
            resources.c.id.in_(select(tags.c.resource_id).where(tags.c.tag == filters.tag))
        )
    return found


def _add_tags(connection: Connection, resource_id: str, tag_names: Sequence[str]) -> None:
    for position, tag in enumerate(dict.fromkeys(tag_names)):
        connection.execute(insert(tags).values(resource_id=resource_id, position=position, tag=tag))


def _with_tags(connection: Connection, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Resource]:
    query = select(tags).where(tags.c.resource_id.in_([row.id for row in rows]))
    tag_names = defaultdict(list)
    for tagging in connection.execute(query.order_by(tags.c.position)):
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
    )
