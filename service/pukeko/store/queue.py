"""The durable job queue: submitting, finding and ending jobs. `leases.py` hands them to servers."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from pukeko.errors import Conflict, PukekoError, TooMany
from pukeko.problems import error_record
from pukeko.store import audit, locks, log
from pukeko.store.database import Database
from pukeko.store.events import Events
from pukeko.store.listings import conditions, model_named
from pukeko.store.locks import Lock
from pukeko.store.projects import require_room_for_job, usage_locks
from pukeko.store.records import (
    UNFINISHED,
    Filters,
    Idempotency,
    Json,
    NewResource,
    Page,
    Resource,
    Status,
    Window,
    new_id,
    newest_first,
    not_found,
)
from pukeko.store.resources import IS_UNFINISHED, add, find_repeat, request_locks, require_sources
from pukeko.store.tables import jobs, now, resources
from pukeko.store.tenancy import own, stamp

# How the progress message of a job that is held up begins. The reason follows.
WAITING = "Waiting. "
# Submitters take turns only when the queue has no more places than this. Until then they could
# overfill it only if so many were in mid-transaction, and Postgres allows that few by default.
LAST_PLACES = 100


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    resource_id: str
    status: Status
    error: Json | None
    attempts: int
    progress: Json
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    project: str
    created_by: str | None


JOBS = select(jobs.c.serial, *(jobs.c[field.name] for field in fields(Job)))
_COUNT_QUEUED = select(func.count()).where(jobs.c.status == "queued")
_INSERT = insert(jobs)
UPDATE_JOB = update(jobs).where(jobs.c.id == bindparam("job"))
_END_RESOURCES = update(resources).where(
    (resources.c.id == bindparam("made")) | (resources.c.owner_id == bindparam("made")),
    IS_UNFINISHED,
)


class Queue:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events

    def submit(
        self,
        draft: NewResource,
        kind: str,
        spec: Json,
        idempotency: Idempotency | None,
        most_queued: int,
    ) -> Resource:
        """Make the resource and the job that will fill it."""
        likely = [locks.family(id).shared() for id in draft.sources[: locks.MAX_FAMILIES]]
        with self._database.write(
            locks.QUEUE.shared(),
            *request_locks(self._database, idempotency),
            *likely,
            found=partial(_submitters_locks, draft, most_queued),
        ) as connection:
            if earlier := find_repeat(connection, idempotency):
                return earlier
            if connection.execute(_COUNT_QUEUED).scalar_one() >= most_queued:
                raise TooMany(
                    "queue_full",
                    f"{most_queued} jobs are waiting already. Try again when some have run.",
                )
            require_room_for_job(connection)
            require_sources(connection, draft)
            resource = add(connection, replace(draft, status="queued"), idempotency)
            job = {
                "id": (job_id := new_id("job")),
                "resource_id": draft.id,
                "kind": kind,
                "spec": spec,
                "status": "queued",
                "attempts": 0,
                "lapsed_leases": 0,
                "progress": {"done": 0, "total": 0, "message": "Queued"},
                "created_at": now(),
            }
            connection.execute(_INSERT, job | stamp(connection))
            return replace(resource, job=job_id)

    def get(self, job_id: str) -> Job:
        with self._database.connect() as connection:
            return _fetch(connection, job_id)

    def get_many(self, ids: Collection[str]) -> dict[str, Job]:
        with self._database.connect() as connection:
            query = JOBS.where(jobs.c.id.in_(ids), own(connection, jobs))
            return {row.id: as_job(row) for row in connection.execute(query)}

    def page(self, filters: Filters, window: Window) -> Page[Job]:
        """Return a page of jobs, filtered by their resource. A model's include its training."""
        with self._database.connect() as connection:
            query = JOBS.join_from(jobs, resources).where(own(connection, jobs))
            query = query.where(*conditions(connection, replace(filters, model=None)))
            if filters.model:
                (made_from_it,) = conditions(connection, Filters(model=filters.model))
                is_itself = resources.c.id == model_named(connection, filters.model)
                query = query.where(made_from_it | is_itself)
            return newest_first(
                connection, query, jobs.c.serial, window, lambda rows: list(map(as_job, rows))
            )

    def counts(self) -> dict[str, int]:
        query = select(jobs.c.status, func.count()).group_by(jobs.c.status)
        with self._database.connect() as connection:
            return dict(connection.execute(query.where(own(connection, jobs))).all())

    def cancel(self, job_id: str) -> Job:
        """Cancel a job and return it. A job that has ended stays as it is."""
        with self._database.write(locks.family(self.get(job_id).resource_id)) as connection:
            if (job := _fetch(connection, job_id)).status in UNFINISHED:
                self.end(connection, job, "cancelled")
                audit.record(connection, "job.cancelled", job_id, resource=job.resource_id)
            return _fetch(connection, job_id)

    def forget(self, job_id: str) -> None:
        with self._database.write(locks.family(self.get(job_id).resource_id)) as connection:
            if (status := _fetch(connection, job_id).status) in UNFINISHED:
                raise Conflict("not_finished", f"The job {job_id} is {status}. Cancel it first.")
            connection.execute(delete(jobs).where(jobs.c.id == job_id))
            audit.record(connection, "job.deleted", job_id)

    def end(
        self, connection: Connection, job: Job, status: Status, error: PukekoError | None = None
    ) -> None:
        """End a job, and give its resource and any unfinished parts the same status."""
        ending = {"status": status, "error": error and error_record(error)}
        progress = job.progress | {"message": status.capitalize()}
        last = {"finished_at": now(), "leased_until": None, "progress": progress}
        connection.execute(UPDATE_JOB, {"job": job.id} | ending | last)
        connection.execute(_END_RESOURCES, {"made": job.resource_id} | ending)
        log.discard(connection, job.id)
        # Not the error's words, which may quote cells.
        told = {"job": job.id, "kind": job.kind, "resource": job.resource_id, "status": status}
        self._events.record(
            connection, job.project, "job.ended", told | {"error": error and error.code}
        )


def _submitters_locks(draft: NewResource, most_queued: int, connection: Connection) -> set[Lock]:
    found = locks.families(connection, draft.sources, shared=True) | usage_locks(connection)
    is_tight = connection.execute(_COUNT_QUEUED).scalar_one() + LAST_PLACES >= most_queued
    return found | {locks.QUEUE} if is_tight else found


def _fetch(connection: Connection, job_id: str) -> Job:
    query = JOBS.where(jobs.c.id == job_id, own(connection, jobs))
    if not job_id.isprintable() or (row := connection.execute(query).first()) is None:
        raise not_found("job", job_id)
    return as_job(row)


def as_job(row: Row[*tuple[Any, ...]]) -> Job:
    """Read a row of `JOBS`, which may have more columns at its end."""
    job = Job(*row[1 : len(JOBS.selected_columns)])
    if job.status in UNFINISHED and job.error:
        progress = job.progress | {"message": WAITING + job.error["detail"]}
        return replace(job, error=None, progress=progress)
    return job
