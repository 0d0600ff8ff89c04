"""What can be done with every kind of resource: wait for, list, relabel and delete."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, TypeVar

from pydantic import Field, StringConstraints

from pukeko.app.runtime.context import Context
from pukeko.resources.base import AnyResource, Items
from pukeko.store.deletion import delete_resource
from pukeko.store.queue import Job
from pukeko.store.records import UNFINISHED, Filters, Kind, Resource, Window
from pukeko.validation import Body

_NO_CONTROL_CHARACTERS = r"^[^\x00-\x1f\x7f]*$"
Name = Annotated[
    str, StringConstraints(min_length=1, max_length=200, pattern=_NO_CONTROL_CHARACTERS)
]
Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]
Description = Annotated[Text | None, Field(description="What it is, in your own words.")]
Tags = Annotated[list[Name], Field(max_length=50)]

Seed = Annotated[int, Field(ge=0, lt=2**63, description="The same seed gives the same result.")]

Work = TypeVar("Work", Resource, Job)


class Labelled(Body):
    name: Name | None = Field(default=None, description="Any name; it need not be unique.")
    tags: Tags = Field(default=[], description="Words to find it by.")
    description: Description = None


async def wait_for(
    context: Context, fetch: Callable[[], Work], seconds: float, queued: str | None = None
) -> Work:
    """Return a job or resource once it has ended, the time is up or the server is stopping.

    queued: its resource's id, if that has only just been queued and need not be looked at first.
    """
    deadline, service = time.monotonic() + seconds, context.service
    while True:
        if queued is not None:
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    await context.while_wanted(
                        service.unfinished.changed(queued, True, context.check_access_again)
                    )
        ended = service.runner.ended.next
        work = await asyncio.to_thread(fetch)
        context.check_access_again()
        if work.status not in UNFINISHED or time.monotonic() >= deadline or service.stopping:
            return work
        queued = work.resource_id if isinstance(work, Job) else work.id
        if ended.is_set():  # Perhaps this very work, since it was fetched.
            queued = None


async def get(context: Context, kind: type[AnyResource], id: str, wait: float) -> AnyResource:
    fetch = partial(context.store.resources.get, kind.kind, id)
    return kind.of(await wait_for(context, fetch, wait))


async def ended(context: Context, new: AnyResource, wait: float) -> AnyResource:
    """As `get`, for what has just been submitted."""
    if new.status not in UNFINISHED:
        return new
    fetch = partial(context.store.resources.get, new.kind, new.id)
    return new.of(await wait_for(context, fetch, wait, new.id))


def page(
    context: Context, kind: type[AnyResource], filters: Filters, window: Window, sort: str
) -> Items[AnyResource]:
    found = context.store.resources.page(kind.kind, filters, window, sort)
    return Items[kind].of(found, kind.of)  # type: ignore[valid-type]


def relabel(context: Context, kind: type[AnyResource], id: str, labels: Labelled) -> AnyResource:
    changes = labels.model_dump(exclude_unset=True)
    return kind.of(context.store.resources.relabel(kind.kind, id, changes))


async def delete(context: Context, kind: Kind, id: str, cascade: bool) -> None:
    await asyncio.to_thread(delete_resource, context.store, kind, id, cascade=cascade)
    await after_deleting(context)


async def after_deleting(context: Context) -> None:
    """Stop the work on what was deleted, and free its memory and its room."""
    await context.service.runner.renew()
    await context.service.predictors.refresh()
    await asyncio.to_thread(context.store.blobs.sweep)
