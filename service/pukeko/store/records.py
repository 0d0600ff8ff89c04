"""What goes into the store and comes out of it."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from sqlalchemy import Column, Connection, Row, Select

from pukeko.errors import NotFound, quoted

Json = dict[str, Any]
Kind = Literal["dataset", "model", "evaluation", "experiment", "sweep"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")

PREFIXES = {
    "dataset": "ds",
    "model": "mod",
    "evaluation": "ev",
    "experiment": "exp",
    "sweep": "swp",
    "job": "job",
    "key": "key",
    "blob": "blob",
    "event": "evt",
    "batch": "batch",
}
MODEL_ID_START = PREFIXES["model"] + "_"

Item = TypeVar("Item")


def new_id(kind: str) -> str:
    return f"{PREFIXES[kind]}_{secrets.token_hex(10)}"


def not_found(kind: str, wanted: str) -> NotFound:
    return NotFound(f"{kind}_not_found", f"There is no {kind} {quoted(wanted)}.")


@dataclass(frozen=True)
class Resource:
    """A stored resource. `fields` are specific to its kind; lists leave out the bulky ones."""

    id: str
    kind: Kind
    name: str | None
    tags: list[str]
    status: Status
    error: Json | None
    job: str | None
    owner: str | None
    created_at: datetime
    fields: Json
    project: str
    created_by: str | None
    description: str | None


@dataclass(frozen=True)
class Content:
    """Fields and blobs to store on a resource. `blobs` maps each role to a staged blob's id."""

    fields: Json = field(default_factory=dict)
    bulky_fields: Json = field(default_factory=dict)
    blobs: dict[str, str] = field(default_factory=dict)

    def __or__(self, other: "Content") -> "Content":
        return Content(
            self.fields | other.fields,
            self.bulky_fields | other.bulky_fields,
            self.blobs | other.blobs,
        )


@dataclass(frozen=True)
class NewResource:
    """A resource to be made, with its parts. An unlisted one is seen only through its owner."""

    kind: Kind
    content: Content
    name: str | None = None
    tags: Sequence[str] = ()
    sources: Sequence[str] = ()
    parts: Sequence["NewResource"] = ()
    status: Status = "succeeded"
    error: Json | None = None
    listed: bool = True
    id: str = ""
    description: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", self.id or new_id(self.kind))


@dataclass(frozen=True)
class Idempotency:
    key: str
    request_hash: str


@dataclass(frozen=True)
class Filters:
    dataset: str | None = None
    model: str | None = None
    status: Status | None = None
    name: str | None = None
    tag: str | None = None
    q: str | None = None
    algorithm: str | None = None
    target: str | None = None


@dataclass(frozen=True)
class Window:
    """A page request. `after` is the previous page's `next`."""

    limit: int = 100
    after: int | None = None


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: int | None


def newest_first(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    serial: Column[int],
    window: Window,
    build: Callable[[Sequence[Row[*tuple[Any, ...]]]], list[Item]],
) -> Page[Item]:
    if window.after is not None:
        query = query.where(serial < window.after)
    rows = connection.execute(query.order_by(serial.desc()).limit(window.limit + 1)).all()
    shown = rows[: window.limit]
    return Page(build(shown), shown[-1].serial if len(rows) > len(shown) else None)
