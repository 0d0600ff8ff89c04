"""Routes for jobs."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends
from fastapi.sse import EventSourceResponse

from pukeko.api.requests import Filtering, Paging, Wait
from pukeko.api.routing import Reader, Writer, new_router
from pukeko.app import jobs
from pukeko.app.jobs import JobAnswer
from pukeko.resources.base import Items
from pukeko.store.queue import Job

router = new_router("jobs")


@router.get("/jobs")
def list_jobs(context: Reader, filters: Filtering, window: Paging) -> Items[JobAnswer]:
    """Newest first. The filters look at what each job makes."""
    return jobs.page(context, filters, window)


@router.get("/jobs/{id}")
async def get_job(context: Reader, id: str, wait: Wait = 0) -> JobAnswer:
    """Its state and progress."""
    return await jobs.get(context, id, wait)


@router.post("/jobs/{id}/cancel")
async def cancel_job(context: Writer, id: str) -> JobAnswer:
    """Stop the work itself. A job that has already ended stays as it is."""
    return await jobs.cancel(context, id)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(context: Writer, id: str) -> None:
    """Forget a job that has ended. What it made stays."""
    context.store.queue.forget(id)


def _existing_job(context: Reader, id: str) -> Job:
    """Found before the stream starts, so that an unknown id is a 404."""
    return context.store.queue.get(id)


@router.get("/jobs/{id}/events", response_class=EventSourceResponse)
async def follow_job(
    context: Reader, job: Annotated[Job, Depends(_existing_job)]
) -> AsyncIterator[JobAnswer]:
    """Server-sent events: the job now, and again at each change, until it ends."""
    async for latest in jobs.follow(context, job):
        yield latest
