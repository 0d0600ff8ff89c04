"""Following and stopping jobs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Self

from pydantic import Field

from pukeko.app.catalogue import wait_for
from pukeko.app.runtime.context import Context
from pukeko.errors import Forbidden, Unauthorized, Unavailable
from pukeko.problems import Problem
from pukeko.resources.base import Answer, Items
from pukeko.store.queue import Job
from pukeko.store.records import UNFINISHED, Filters, Status, Window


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
    project: str
    created_at: datetime
    created_by: str | None = Field(description="The name of the key that asked for it.")
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, job: Job) -> Self:
        error = job.error and Problem.recorded(job.error)
        return cls.model_validate(vars(job) | {"resource": job.resource_id, "error": error})


def page(context: Context, filters: Filters, window: Window) -> Items[JobAnswer]:
    return Items[JobAnswer].of(context.store.queue.page(filters, window), JobAnswer.of)


async def get(context: Context, id: str, wait: float = 0) -> JobAnswer:
    return JobAnswer.of(await wait_for(context, partial(context.store.queue.get, id), wait))


async def cancel(context: Context, id: str) -> JobAnswer:
    job = await asyncio.to_thread(context.store.queue.cancel, id)
    await context.service.runner.renew()
    context.service.runner.ended.fire()
    return JobAnswer.of(job)


async def follow(context: Context, job: Job) -> AsyncIterator[JobAnswer]:
    """Yield the job now, and again at each change, until it ends or can no longer be read."""
    yield JobAnswer.of(job)
    check = context.check_access_again
    with suppress(Unauthorized, Forbidden, Unavailable):
        while job.status in UNFINISHED:
            if (latest := await context.service.jobs.changed(job.id, job, check)) is None:
                return
            check()
            yield JobAnswer.of(job := latest)
