"""The durable job queue.

Claiming a job raises its attempt number and takes a lease. Whatever the claimant writes is
conditional on that attempt, in the same transaction, so a job is never finished twice: a worker
that wakes after its lease has passed to another changes nothing.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, insert, select, update

from pukeko.errors import Conflict, PukekoError, TooLarge, TooMany, WorkFailed
from pukeko.problems import error_record
from pukeko.store import audit, log
from pukeko.store.database import Database
from pukeko.store.events import Events
from pukeko.store.listings import conditions, model_named
from pukeko.store.projects import require_bytes, require_queue_place
from pukeko.store.records import (
    UNFINISHED,
    Content,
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
from pukeko.store.resources import (
    add,
    advance,
    find_repeat,
    insert_draft,
    require_sources,
)
from pukeko.store.tables import jobs, now, resources
from pukeko.store.tenancy import Tenant, own, stamp

# A job that brings down every server that takes it must not do so for ever.
MAX_LAPSED_LEASES = 20
# How the progress message of a job that is held up begins. The reason follows.
WAITING = "Waiting. "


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


@dataclass(frozen=True)
class Lease:
    job_id: str
    attempt: int
    kind: str
    resource_id: str
    spec: Json
    tenant: Tenant


@dataclass(frozen=True)
class Outcome:
    """logged: the serials of the batches that it added to a prediction log."""

    content: Content
    parts: Sequence[NewResource] = ()
    logged: Sequence[int] = ()


_JOBS = select(jobs.c.serial, *(jobs.c[field.name] for field in fields(Job)))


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
        with self._database.write() as connection:
            if earlier := find_repeat(connection, idempotency):
                return earlier
            waiting = select(func.count()).where(jobs.c.status == "queued")
            if connection.execute(waiting).scalar_one() >= most_queued:
                raise TooMany(
                    "queue_full",
                    f"{most_queued} jobs are waiting already. Try again when some have run.",
                )
            require_queue_place(connection)
            require_bytes(connection, 1)
            require_sources(connection, draft)
            resource = add(connection, replace(draft, status="queued"), idempotency)
            job_id = new_id("job")
            connection.execute(
                insert(jobs).values(
                    id=job_id,
                    resource_id=draft.id,
                    kind=kind,
                    spec=spec,
                    status="queued",
                    attempts=0,
                    lapsed_leases=0,
                    progress={"done": 0, "total": 0, "message": "Queued"},
                    created_at=now(),
                    **stamp(connection),
                )
            )
            return replace(resource, job=job_id)

    def get(self, job_id: str) -> Job:
        with self._database.connect() as connection:
            return _fetch(connection, job_id)

    def get_many(self, ids: Collection[str]) -> dict[str, Job]:
        with self._database.connect() as connection:
            query = _JOBS.where(jobs.c.id.in_(ids), own(connection, jobs))
            return {row.id: _job(row) for row in connection.execute(query)}

    def page(self, filters: Filters, window: Window) -> Page[Job]:
        """Return a page of jobs, filtered by their resource. A model's include its training."""
        with self._database.connect() as connection:
            query = _JOBS.join_from(jobs, resources).where(own(connection, jobs))
            query = query.where(*conditions(connection, replace(filters, model=None)))
            if filters.model:
                (made_from_it,) = conditions(connection, Filters(model=filters.model))
                is_itself = resources.c.id == model_named(connection, filters.model)
                query = query.where(made_from_it | is_itself)
            return newest_first(
                connection, query, jobs.c.serial, window, lambda rows: list(map(_job, rows))
            )

    def counts(self) -> dict[str, int]:
        query = select(jobs.c.status, func.count()).group_by(jobs.c.status)
        with self._database.connect() as connection:
            return dict(connection.execute(query.where(own(connection, jobs))).all())

    def cancel(self, job_id: str) -> Job:
        """Cancel a job and return it. A job that has ended stays as it is."""
        with self._database.write() as connection:
            if (job := _fetch(connection, job_id)).status in UNFINISHED:
                self.end(connection, job_id, "cancelled")
                audit.record(connection, "job.cancelled", job_id, resource=job.resource_id)
            return _fetch(connection, job_id)

    def forget(self, job_id: str) -> None:
        with self._database.write() as connection:
            if (status := _fetch(connection, job_id).status) in UNFINISHED:
                raise Conflict("not_finished", f"The job {job_id} is {status}. Cancel it first.")
            connection.execute(delete(jobs).where(jobs.c.id == job_id))
            audit.record(connection, "job.deleted", job_id)

    def waiting_projects(self, besides: Collection[str] = ()) -> list[str]:
        """Return the projects that have a job to claim, that with the oldest first."""
        with self._database.connect() as connection:
            return _waiting_projects(connection, besides)

    def claim(
        self,
        duration: timedelta,
        besides: Collection[str] = (),
        choose: Callable[[list[str]], str | None] = lambda projects: next(iter(projects), None),
    ) -> Lease | None:
        """Lease a project's oldest job that is queued or whose lease has expired, if there is one.

        besides: the jobs that the caller is still running, whose leases an outage may have ended.
        choose: picks one of the `waiting_projects`, or none.
        """
        oldest = select(jobs).where(_claimable(besides)).order_by(jobs.c.serial).limit(1)
        with self._database.write() as connection:
            while project := choose(_waiting_projects(connection, besides)):
                job = connection.execute(oldest.where(jobs.c.project == project)).one()
                try:
                    if not job.attempts:  # It is better refused now than when its work is done.
                        require_bytes(connection, 1, project)
                except TooLarge as full:
                    self.end(connection, job.id, "failed", full)
                    continue
                lapses = job.lapsed_leases + (job.status == "running")
                if lapses > MAX_LAPSED_LEASES:
                    detail = f"The server stopped {lapses} times while it ran this job."
                    self.end(connection, job.id, "failed", WorkFailed("interrupted", detail))
                    continue
                connection.execute(
                    update(jobs)
                    .where(jobs.c.id == job.id)
                    .values(
                        status="running",
                        error=None,
                        attempts=job.attempts + 1,
                        lapsed_leases=lapses,
                        leased_until=now() + duration,
                        progress=job.progress | {"message": "Starting"},
                        started_at=job.started_at or now(),
                    )
                )
                _set_status(connection, job.resource_id, "running")
                tenant = Tenant(project, job.created_by)
                return Lease(job.id, job.attempts + 1, job.kind, job.resource_id, job.spec, tenant)
        return None

    def renew(self, held: Sequence[tuple[Lease, Json]], duration: timedelta) -> list[bool]:
        """Extend the leases and record progress. Return whether each lease is still held."""
        with self._database.write() as connection:
            renewal = update(jobs).values(leased_until=now() + duration)
            return [
                connection.execute(renewal.where(_held(lease)).values(progress=progress)).rowcount
                > 0
                for lease, progress in held
            ]

    def release(self, lease: Lease) -> None:
        """Hand a job back, so that the next server need not wait for the lease to lapse."""
        with self._database.write() as connection:
            if connection.execute(
                update(jobs).where(_held(lease)).values(status="queued", error=None)
            ).rowcount:
                _set_status(connection, lease.resource_id, "queued")

    def advance_part(
        self,
        lease: Lease,
        part_id: str,
        status: Status,
        content: Content | None = None,
        error: PukekoError | None = None,
    ) -> None:
        with self._database.write() as connection:
            if _holds(connection, lease):
                record = error_record(error) if error else None
                advance(connection, part_id, status, content or Content(), record)

    def succeed(self, lease: Lease, outcome: Outcome, progress: Mapping[str, Any]) -> bool:
        with self._database.write() as connection:
            if not _holds(connection, lease):
                return False
            advance(connection, lease.resource_id, "succeeded", outcome.content, None)
            for part in outcome.parts:
                insert_draft(connection, part, owner_id=lease.resource_id)
            if outcome.logged:
                log.publish(connection, lease.job_id, outcome.logged)
            connection.execute(update(jobs).where(_held(lease)).values(progress=progress))
            self.end(connection, lease.job_id, "succeeded")
            return True

    def fail(self, lease: Lease, error: PukekoError) -> None:
        with self._database.write() as connection:
            if _holds(connection, lease):
                self.end(connection, lease.job_id, "failed", error)

    def end(
        self, connection: Connection, job_id: str, status: Status, error: PukekoError | None = None
    ) -> None:
        """End a job, and give its resource and any unfinished parts the same status."""
        job = _fetch(connection, job_id)
        ending = {"status": status, "error": error and error_record(error)}
        progress = job.progress | {"message": status.capitalize()}
        connection.execute(
            update(jobs)
            .where(jobs.c.id == job_id)
            .values(finished_at=now(), leased_until=None, progress=progress, **ending)
        )
        concerned = (resources.c.id == job.resource_id) | (resources.c.owner_id == job.resource_id)
        connection.execute(
            update(resources).where(concerned, resources.c.status.in_(UNFINISHED)).values(ending)
        )
        log.discard(connection, job_id)
        # Not the error's words, which may quote cells.
        told = {"job": job_id, "kind": job.kind, "resource": job.resource_id, "status": status}
        self._events.record(
            connection, job.project, "job.ended", told | {"error": error and error.code}
        )


def _waiting_projects(connection: Connection, besides: Collection[str]) -> list[str]:
    query = select(jobs.c.project).where(_claimable(besides)).group_by(jobs.c.project)
    return list(connection.scalars(query.order_by(func.min(jobs.c.serial))))


def _claimable(besides: Collection[str]) -> ColumnElement[bool]:
    lapsed = (jobs.c.status == "running") & (jobs.c.leased_until < now())
    return ((jobs.c.status == "queued") | lapsed) & jobs.c.id.not_in(besides)


def _held(lease: Lease) -> ColumnElement[bool]:
    same_attempt = (jobs.c.id == lease.job_id) & (jobs.c.attempts == lease.attempt)
    return same_attempt & (jobs.c.status == "running")


def _holds(connection: Connection, lease: Lease) -> bool:
    return bool(connection.scalar(select(exists().where(_held(lease)))))


def _set_status(connection: Connection, resource_id: str, status: Status) -> None:
    connection.execute(update(resources).where(resources.c.id == resource_id).values(status=status))


def _fetch(connection: Connection, job_id: str) -> Job:
    query = _JOBS.where(jobs.c.id == job_id, own(connection, jobs))
    if not job_id.isprintable() or (row := connection.execute(query).first()) is None:
        raise not_found("job", job_id)
    return _job(row)


def _job(row: Row[*tuple[Any, ...]]) -> Job:
    job = Job(*row[1:])
    if job.status in UNFINISHED and job.error:
        progress = job.progress | {"message": WAITING + job.error["detail"]}
        return replace(job, error=None, progress=progress)
    return job
