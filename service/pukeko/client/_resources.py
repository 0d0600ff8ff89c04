"""The server's resources as Python objects, with their fields, jobs and collections."""

import json
import time
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, Unpack

from pukeko.client import _notebook
from pukeko.client._encoding import format_named_by, route
from pukeko.client._errors import Cancelled, StillRunning, issue_warnings, warnings_in
from pukeko.client._options import Json, Labels, Status
from pukeko.client._session import Session
from pukeko.errors import PukekoWarning, Unavailable, WorkFailed, printable

Value = TypeVar("Value")
Kind = TypeVar("Kind", bound="Record")

# How long the server holds each poll of a job. It is short while a progress bar is shown.
WATCHED_SECONDS = 0.3
UNWATCHED_SECONDS = 3.0

_UNFINISHED = ("queued", "running")


class Field(Generic[Value]):
    """The field of the same name in a record's JSON."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, record: "Record", owner: type | None = None) -> Value:
        value: Any = self if record is None else record._field(self._name)
        return value  # type: ignore[no-any-return]

    def __set__(self, record: "Record", value: Any) -> None:
        raise AttributeError(f"'{self._name}' is the server's to set. See `update`.")


class Record:
    """Something that the server stores. `json` is its last response, with any unknown fields."""

    _collection: ClassVar[str]

    id = Field[str]()
    status = Field[Status]()
    error = Field[Json | None]()
    project = Field[str]()
    created_by = Field[str | None]()

    def __init__(self, session: Session, json: Json) -> None:
        self._session = session
        self.json = json
        self._fetched_as: str | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return printable(f"<{type(self).__name__} {self.id}: {self._summary()}>")

    @property
    def created_at(self) -> datetime:
        return datetime.fromisoformat(self.json["created_at"])

    def refresh(self) -> Self:
        """Ask the server how it is now."""
        self.json = self._session.call("GET", self._route())
        return self

    def _route(self, *steps: str) -> str:
        return route(self._collection, self.id, *steps)

    def _field(self, name: str) -> Any:
        if name not in self.json:  # A list's items lack the bulky fields.
            self.refresh()
        return self.json.get(name)

    def _summary(self) -> str:
        return self.status

    def _require_success(self) -> None:
        if self.status == "cancelled":
            raise Cancelled("cancelled", f"{self.id} was cancelled.")
        if self.error is not None:
            raise WorkFailed(self.error["code"], self.error["detail"])


class Job(Record):
    """The work that makes a resource. `progress` has `done`, `total` and `message`."""

    _collection = "jobs"

    kind = Field[str]()
    resource = Field[str]()
    progress = Field[Json]()
    attempts = Field[int]()

    def wait(self, timeout: float | None = None) -> Self:
        """Return once it has succeeded. A timeout, or Ctrl-C, leaves it running."""
        self._follow(timeout)
        self._require_success()
        return self

    def cancel(self) -> Self:
        """Stop the work, unless it has ended."""
        self.json = self._session.call("POST", self._route("cancel"))
        return self

    def _follow(self, timeout: float | None) -> None:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        hold = WATCHED_SECONDS if self._session.progress else UNWATCHED_SECONDS
        with self._session.bar(bar_format="{l_bar}{bar}| {n}/{total} {elapsed}", total=1) as bar:
            while self.status in _UNFINISHED:
                left = max(deadline - time.monotonic(), 0)
                self.json = self._session.call(
                    "GET", self._route(), params={"wait": min(left, hold)}
                )
                if not left and self.status in _UNFINISHED:
                    raise StillRunning("still_running", f"{self.id} is still {self.status}.")
                bar.n, bar.total = self.progress["done"], self.progress["total"] or 1
                bar.set_description_str(printable(self.progress["message"] or ""))


class Resource(Record):
    """A dataset, model, evaluation, experiment or sweep."""

    name = Field[str | None]()
    tags = Field[list[str]]()
    description = Field[str | None]()

    @property
    def warnings(self) -> list[PukekoWarning]:
        return warnings_in(self.json)

    @property
    def job(self) -> Job | None:
        """The job that made this resource, freshly fetched, or None if it needed no job."""
        job = self.json["job"]
        return None if job is None else Collection(self._session, Job).get(job)

    def wait(self, timeout: float | None = None) -> Self:
        """Return once its work has succeeded. A timeout, or Ctrl-C, leaves the work running."""
        if self.status in _UNFINISHED:
            self._known_job()._follow(timeout)
            self.refresh()
        self._require_success()
        issue_warnings(self.json)
        return self

    def cancel(self) -> Self:
        """Stop its work, unless that has ended."""
        if self.status in _UNFINISHED:
            self._known_job().cancel()
        return self.refresh()

    def update(self, **labels: Unpack[Labels]) -> Self:
        """Set its `name`, `tags` or `description`."""
        self.json = self._session.call("PATCH", self._route(), json=labels)
        return self

    def delete(self, *, cascade: bool = False) -> None:
        """With `cascade`, what still needs it goes too, but never a model."""
        self._session.request("DELETE", self._route(), params={"cascade": cascade})

    @classmethod
    def _start(cls, session: Session, path: str, body: Mapping[str, Any], wait: bool) -> Self:
        resource = cls(session, session.call("POST", path, json=body))
        try:
            return resource.wait() if wait else resource
        except KeyboardInterrupt:
            resource.cancel()  # The caller never gets the resource, so nobody else would.
            raise
        except Unavailable as outage:
            outage.add_note(f"The work is not lost: ask for {resource.id} later.")
            raise

    def _known_job(self) -> Job:
        return Job(self._session, {"id": self.json["job"], "status": self.status})

    def _export(self, path: Path, format: str | None, **options: str | None) -> Path:
        params = {"format": format or format_named_by(path), **options}
        exported = self._session.request("GET", self._route("export"), params=params)
        # Warn first, so that no file is written if warnings are turned into errors.
        issue_warnings({"warnings": json.loads(exported.headers.get("Pukeko-Warnings", "[]"))})
        path.write_bytes(exported.content)
        return path

    def _summary(self) -> str:
        facts = self._facts() if self.status == "succeeded" else [self.status]
        return ", ".join([*([repr(self.name)] if self.name else []), *facts])

    def _facts(self) -> list[str]:
        raise NotImplementedError

    def _display(self) -> list[str]:
        """Pieces of HTML, for a notebook."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        pieces = self._display() if self.status == "succeeded" else []
        notes = [*([self.error["detail"]] if self.error else []), *map(str, self.warnings)]
        return _notebook.card(repr(self)[1:-1], notes, pieces)


class Collection(Generic[Kind]):
    """All that the server holds of one kind, as in `client.models`."""

    def __init__(self, session: Session, kind: type[Kind]) -> None:
        self._session = session
        self._kind = kind

    def get(self, id: str) -> Kind:
        found = self._kind(
            self._session, self._session.call("GET", route(self._kind._collection, id))
        )
        found._fetched_as = id
        return found

    # Each filter is spelt out: were a mistyped one ignored, a loop that deletes would take all.
    def list(
        self,
        *,
        limit: int | None = None,
        dataset: Resource | str | None = None,
        model: Resource | str | None = None,
        status: Status | None = None,
        name: str | None = None,
        tag: str | None = None,
        q: str | None = None,
        algorithm: str | None = None,
        target: str | None = None,
        sort: str | None = None,
    ) -> list[Kind]:
        """Newest first, or by `sort`, such as "name" or "-auc".

        `q` searches names, tags and descriptions. `dataset` and `model` take objects or ids.
        """
        filters: dict[str, object] = {"status": status, "name": name, "tag": tag}
        filters |= {"dataset": dataset and id_of(dataset), "model": model and id_of(model)}
        filters |= {"q": q, "algorithm": algorithm, "target": target, "sort": sort}
        items = self._session.items(route(self._kind._collection), limit, **filters)
        return [self._kind(self._session, item) for item in items]


def id_of(record: Record | str) -> str:
    return record if isinstance(record, str) else record.id
