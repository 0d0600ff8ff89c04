"""Lending the queue's jobs to servers, and taking their results.

Claiming a job raises its attempt number and takes a lease. Whatever the claimant writes is
conditional on that attempt, in the same transaction, so a job is never finished twice: a worker
that wakes after its lease has passed to another changes nothing.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, bindparam, func, select, update

from pukeko.errors import PukekoError, TooLarge, WorkFailed
from pukeko.problems import error_record
from pukeko.store import locks, log
from pukeko.store.database import Database
from pukeko.store.projects import require_bytes
from pukeko.store.queue import JOBS, UPDATE_JOB, Job, Queue, as_job
from pukeko.store.records import Content, Json, NewResource, Status
from pukeko.store.resources import UPDATE_RESOURCE, advance, insert_draft
from pukeko.store.tables import jobs, now
from pukeko.store.tenancy import Tenant

# A job that brings down every server that takes it must not do so for ever.
MAX_LAPSED_LEASES = 20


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


_IS_RUNNING = jobs.c.status == "running"
_IS_CLAIMABLE = (jobs.c.status == "queued") | _IS_RUNNING & (jobs.c.leased_until < bindparam("now"))
_IS_LISTED = jobs.c.id.in_(bindparam("ids", expanding=True))
_IS_HELD = (jobs.c.id == bindparam("job")) & (jobs.c.attempts == bindparam("attempt")) & _IS_RUNNING

_FIRSTS = select(func.min(jobs.c.serial)).where(_IS_CLAIMABLE, ~_IS_LISTED).group_by(jobs.c.project)
_OLDEST = (
    select(jobs.c.project, jobs.c.resource_id)
    .where(jobs.c.serial.in_(_FIRSTS.correlate(None)))
    .order_by(jobs.c.serial)
)
# The row's own lock keeps out a renewal, which takes no other.
_TO_CLAIM = (
    JOBS.add_columns(jobs.c.lapsed_leases, jobs.c.spec)
    .where(jobs.c.resource_id == bindparam("resource"), _IS_CLAIMABLE)
    .with_for_update(key_share=True)
)
_HELD = JOBS.where(_IS_HELD)
_UPDATE_HELD = update(jobs).where(_IS_HELD)
_RUNNING = select(jobs.c.id, jobs.c.attempts).where(_IS_LISTED, _IS_RUNNING)
_RUNNING_UNDISTURBED = _RUNNING.with_for_update(key_share=True, skip_locked=True)


class Leases:
    def __init__(self, database: Database, queue: Queue) -> None:
        self._database = database
        self._queue = queue

    def waiting_projects(self, besides: Collection[str] = ()) -> list[str]:
        """Return the projects that have a job to claim, that with the oldest first."""
        return list(self._oldest(besides))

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
        while project := choose(list(oldest := self._oldest(besides))):
            database = self._database.for_tenant(Tenant(project))
            with database.write(locks.family(oldest[project]), outlives_server=False) as connection:
                if lease := self._take(connection, oldest[project], duration):
                    return lease
        return None

    def renew(self, held: Sequence[tuple[Lease, Json]], duration: timedelta) -> list[bool]:
        """Extend the leases and record progress. Return whether each lease is still held.

        A job that another transaction is changing is left for the next time, so this waits for
        no writer, and one slow result cannot cost the other jobs their leases.
        """
        listed = {"ids": [lease.job_id for lease, _ in held]}
        with self._database.scratch() as connection:
            free = set(connection.execute(_RUNNING_UNDISTURBED, listed).all())
            if renewals := [
                _naming(lease) | {"leased_until": now() + duration, "progress": progress}
                for lease, progress in held
                if (lease.job_id, lease.attempt) in free
            ]:
                connection.execute(_UPDATE_HELD, renewals)
            running = set(connection.execute(_RUNNING, listed).all())
        return [(lease.job_id, lease.attempt) in running for lease, _ in held]

    def release(self, lease: Lease) -> None:
        """Hand a job back, so that the next server need not wait for the lease to lapse."""
        with self._holding(lease) as (connection, job):
            if job:
                connection.execute(UPDATE_JOB, {"job": job.id, "status": "queued", "error": None})
                _set_status(connection, job, "queued")

    def advance_part(
        self,
        lease: Lease,
        part_id: str,
        status: Status,
        content: Content | None = None,
        error: PukekoError | None = None,
    ) -> None:
        with self._holding(lease) as (connection, job):
            if job:
                record = error_record(error) if error else None
                advance(connection, part_id, status, content or Content(), record)

    def succeed(self, lease: Lease, outcome: Outcome, progress: Mapping[str, Any]) -> bool:
        with self._holding(lease) as (connection, job):
            if job is None:
                return False
            advance(connection, lease.resource_id, "succeeded", outcome.content, None)
            for part in outcome.parts:
                insert_draft(connection, part, owner_id=lease.resource_id)
            if outcome.logged:
                log.publish(connection, lease.job_id, outcome.logged)
            self._queue.end(connection, replace(job, progress=dict(progress)), "succeeded")
            return True

    def fail(self, lease: Lease, error: PukekoError) -> None:
        with self._holding(lease) as (connection, job):
            if job:
                self._queue.end(connection, job, "failed", error)

    def _oldest(self, besides: Collection[str]) -> dict[str, str]:
        """Return, by project, the resource of the oldest job that can be claimed."""
        with self._database.connect() as connection:
            return dict(connection.execute(_OLDEST, {"now": now(), "ids": list(besides)}).all())

    def _take(self, connection: Connection, resource_id: str, duration: timedelta) -> Lease | None:
        """Return None if another server was first, or the job has been failed here."""
        row = connection.execute(_TO_CLAIM, {"resource": resource_id, "now": now()}).first()
        if row is None:
            return None
        job = as_job(row)
        lapses = row.lapsed_leases + (job.status == "running")
        try:
            if not job.attempts:  # It is better refused now than when its work is done.
                require_bytes(connection, 1)
            if lapses > MAX_LAPSED_LEASES:
                detail = f"The server stopped {lapses} times while it ran this job."
                raise WorkFailed("interrupted", detail)
        except (TooLarge, WorkFailed) as refusal:
            self._queue.end(connection, job, "failed", refusal)
            return None
        claimed = {
            "status": "running",
            "error": None,
            "attempts": job.attempts + 1,
            "lapsed_leases": lapses,
            "leased_until": now() + duration,
            "progress": job.progress | {"message": "Starting"},
            "started_at": job.started_at or now(),
        }
        connection.execute(UPDATE_JOB, {"job": job.id} | claimed)
        _set_status(connection, job, "running")
        tenant = Tenant(job.project, job.created_by)
        return Lease(job.id, job.attempts + 1, job.kind, job.resource_id, row.spec, tenant)

    @contextmanager
    def _holding(self, lease: Lease) -> Iterator[tuple[Connection, Job | None]]:
        """Open a transaction on a lease's job. Yield no job if the lease is no longer held."""
        database = self._database.for_tenant(lease.tenant)
        with database.write(locks.family(lease.resource_id)) as connection:
            row = connection.execute(_HELD, _naming(lease)).first()
            yield connection, None if row is None else as_job(row)


def _naming(lease: Lease) -> Json:
    return {"job": lease.job_id, "attempt": lease.attempt}


def _set_status(connection: Connection, job: Job, status: Status) -> None:
    connection.execute(UPDATE_RESOURCE, {"resource": job.resource_id, "status": status})
