"""Searching, filtering and sorting the resources that lists show."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, asc, bindparam, desc, func, insert, select, update

from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.store.records import (
    MODEL_ID_START,
    Filters,
    Json,
    Kind,
    NewResource,
    Page,
    Resource,
    Window,
)
from pukeko.store.tables import SORTED_METRICS, aliases, listings, resources, sources, tags
from pukeko.store.tenancy import own, own_by_parameter, owning, project_of

NEWEST_FIRST = "-created_at"

# What has no value for a metric comes last, in either direction.
_LAST = 1.7e308
_SERIAL_BITS = 63
_LONGEST_NAME = 200
_DOUBLE = struct.Struct(">d")

_INSERT = insert(listings)
_UPDATE = update(listings).where(listings.c.resource == bindparam("serial"))
_ALIASED = select(aliases.c.model_id).where(
    aliases.c.name == bindparam("name"), own_by_parameter(aliases)
)


def add(connection: Connection, serial: int, draft: NewResource) -> None:
    whose = {"resource": serial, "project": project_of(connection), "kind": draft.kind}
    connection.execute(_INSERT, whose | _from_labels(draft) | _from_fields(draft.content.fields))


def set_fields(connection: Connection, serial: int, fields: Json) -> None:
    connection.execute(_UPDATE, {"serial": serial} | _from_fields(fields))


def set_labels(connection: Connection, resource: Resource) -> None:
    serial = connection.scalar(select(resources.c.serial).where(resources.c.id == resource.id))
    connection.execute(_UPDATE, {"serial": serial} | _from_labels(resource))


def _from_labels(resource: Resource | NewResource) -> Json:
    labels = resource.name or "", *resource.tags, resource.description or ""
    return {"words": "\n".join(labels).casefold()}


def _from_fields(fields: Json) -> Json:
    metrics, target = fields.get("metrics") or {}, fields.get("target")
    return {
        "algorithm": (fields.get("learner") or {}).get("algorithm"),
        "target": target and target.casefold().replace("\0", " "),
        **{metric: metrics.get(metric) for metric in SORTED_METRICS},
    }


def find(
    connection: Connection, kind: Kind, filters: Filters, sort: str, window: Window
) -> Page[int]:
    """Return the serials of a page. Its cursor holds the last one's, and its value if sorted so."""
    field, sign = sort.removeprefix("-"), -1 if sort.startswith("-") else 1
    if field not in (fields := ("created_at", "name", *SORTED_METRICS)):
        detail = f"A list cannot be sorted by {quoted(field)}. {suggestion(field, fields)}"
        raise InvalidInput("invalid_request", detail)
    serial = listings.c.resource
    query = select(serial).where(own(connection, listings), listings.c.kind == kind)
    query = query.where(*_listing_conditions(filters))
    # One subquery each, which an index answers. A join would have SQLite read the wide rows.
    for condition in _resource_conditions(connection, filters):
        query = query.where((serial + 0).in_(select(resources.c.serial).where(condition)))
    bits, last = divmod(window.after or 0, 2**_SERIAL_BITS)
    if field == "created_at":
        past, order = (
            (serial < last, [serial.desc()]) if sign < 0 else (serial > last, [serial.asc()])
        )
    else:
        value, reached, rises = _by_name(sign, bits) if field == "name" else _by(field, sign, bits)
        beyond, direction = (value > reached, asc) if rises else (value < reached, desc)
        past = beyond | ((value == reached) & (serial < last))
        query, order = query.add_columns(value), [direction(value), serial.desc()]
    query = query if window.after is None else query.where(past)
    rows = connection.execute(query.order_by(*order).limit(window.limit + 1)).all()
    shown = rows[: window.limit]
    return Page([row[0] for row in shown], _cursor(shown[-1]) if len(rows) > len(shown) else None)


def conditions(connection: Connection, filters: Filters) -> list[ColumnElement[bool]]:
    """Return the filters as conditions on `resources`."""
    found = _resource_conditions(connection, filters)
    if by_listing := _listing_conditions(filters):
        found.append(resources.c.serial.in_(select(listings.c.resource).where(*by_listing)))
    return found


def matches_words(text: ColumnElement[str], query: str | None) -> list[ColumnElement[bool]]:
    """Each word of the query must be in the text, which is in lower case."""
    return [text.contains(word, autoescape=True) for word in (query or "").casefold().split()]


def _listing_conditions(filters: Filters) -> list[ColumnElement[bool]]:
    # An unnamed model is known by its algorithm and its target.
    algorithm, target = (func.coalesce(listings.c[name], "") for name in ("algorithm", "target"))
    found = matches_words(listings.c.words + "\n" + algorithm + "\n" + target, filters.q)
    if filters.algorithm:
        found.append(listings.c.algorithm == filters.algorithm)
    if filters.target:
        found.append(listings.c.target == filters.target.casefold())
    return found


def _resource_conditions(connection: Connection, filters: Filters) -> list[ColumnElement[bool]]:
    found: list[ColumnElement[bool]] = []
    for source in filter(None, (filters.dataset, filters.model)):
        made = select(sources.c.resource_id).where(
            sources.c.source_id == model_named(connection, source)
        )
        found.append(resources.c.id.in_(made))
    if filters.status:
        found.append(resources.c.status == filters.status)
    if filters.name:
        found.append(resources.c.name == filters.name)
    if filters.tag:
        found.append(
            resources.c.id.in_(select(tags.c.resource_id).where(tags.c.tag == filters.tag))
        )
    return found


def model_named(connection: Connection, name: str) -> str:
    """Return the id of an alias's model, or else the name itself."""
    if name.startswith(MODEL_ID_START):  # No alias may.
        return name
    return connection.scalar(_ALIASED, owning(connection, name=name)) or name


class _Order(NamedTuple):
    """What a list is sorted by, and the value that its cursor has reached."""

    value: ColumnElement[Any]
    reached: float | str
    rises: bool


def _by(metric: str, sign: int, bits: int) -> _Order:
    (reached,) = _DOUBLE.unpack((bits % 2**64).to_bytes(8))
    return _Order(func.coalesce(sign * listings.c[metric], _LAST), reached, True)


def _by_name(sign: int, bits: int) -> _Order:
    name = select(resources.c.name).where(resources.c.serial == listings.c.resource)
    known_as = func.coalesce(name.scalar_subquery(), listings.c.algorithm, "")
    # Postgres cannot compare text that holds a NUL.
    reached = bits.to_bytes(bits.bit_length() // 8 + 1).replace(b"\0", b"").decode(errors="replace")
    return _Order(func.substr(func.lower(known_as), 1, _LONGEST_NAME), reached, sign > 0)


def _cursor(row: Sequence[Any]) -> int:
    serial, value = row if len(row) > 1 else (row[0], "")
    packed = value.encode() if isinstance(value, str) else _DOUBLE.pack(value)
    return int.from_bytes(packed) << _SERIAL_BITS | int(serial)
