"""Routes for jobs."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial
from typing import Annotated, Self

from fastapi import Depends
from fastapi.sse import EventSourceResponse
from pydantic import Field

from pukeko.api.problems import Problem
from pukeko.api.requests import Filtering, Paging, Wait, new_router
from pukeko.api.resources import Answer, Items, settled
from pukeko.api.service import Running
from pukeko.errors import NotFound, Unauthorized, Unavailable
from pukeko.jobs.runner import RENEW_SECONDS
from pukeko.store.queue import Job
from pukeko.store.records import UNFINISHED, Status

router = new_router("jobs")


class Progress(Answer):
    done: int
    total: int
    message: str


class JobAnswer(Answer, title="Job"):
    id: str
    kind: str = Field(description="What it does, such as train or evaluate.")
    status: Status
    resource: str = Field(description="The id of what it makes.")
    progress: Progress
    attempts: int = Field(description="How often a server has taken it up.")
    error: Problem | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, job: Job) -> Self:
        error = job.error and Problem.recorded(job.error)
        return cls.model_validate(vars(job) | {"resource": job.resource_id, "error": error})


@router.get("/jobs")
def list_jobs(service: Running, filters: Filtering, window: Paging) -> Items[JobAnswer]:
    """Newest first. The filters look at what each job makes."""
    return Items[JobAnswer].of(service.store.queue.page(filters, window), JobAnswer.of)


@router.get("/jobs/{id}")
async def get_job(service: Running, id: str, wait: Wait = 0) -> JobAnswer:
    """Its state and progress."""
    return JobAnswer.of(await settled(service, partial(service.store.queue.get, id), wait))


@router.post("/jobs/{id}/cancel")
async def cancel_job(service: Running, id: str) -> JobAnswer:
    """Stop the work itself. A job that has already ended stays as it is."""
    job = await asyncio.to_thread(service.store.queue.cancel, id)
    await service.runner.renew()
    service.runner.ended.fire()
    return JobAnswer.of(job)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(service: Running, id: str) -> None:
    """Forget a job that has ended. What it made stays."""
    service.store.queue.forget(id)


def _existing_job(service: Running, id: str) -> Job:
    return service.store.queue.get(id)


@router.get("/jobs/{id}/events", response_class=EventSourceResponse)
async def follow_job(
    service: Running, job: Annotated[Job, Depends(_existing_job)]
) -> AsyncIterator[JobAnswer]:
    """Server-sent events: the job now, and again at each change, until it ends."""
    yield JobAnswer.of(job)
    fetch = partial(service.store.queue.get, job.id)
    while job.status in UNFINISHED and not service.stopping:
        try:
            latest = await settled(service, fetch, RENEW_SECONDS)
        except (NotFound, Unauthorized, Unavailable):
            return  # The status line has gone; a client that reconnects is told why.
        if latest != job:
            job = latest
            yield JobAnswer.of(job)
