"""What every kind of resource shares: its common fields, waiting, and four routes."""

import asyncio
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Generic, Self, TypeVar

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from pukeko.api.middleware.guard import check_access_again
from pukeko.api.problems import Problem
from pukeko.api.requests import Filtering, Labelled, Paging, Wait
from pukeko.api.service import Running, Service
from pukeko.jobs.kinds.spec import Submission
from pukeko.jobs.runner import POLL_SECONDS, sleep_until
from pukeko.store.deletion import delete_resource
from pukeko.store.queue import Job
from pukeko.store.records import UNFINISHED, Idempotency, Kind, NewResource, Page, Resource, Status

Item = TypeVar("Item")
Stored = TypeVar("Stored")
Work = TypeVar("Work", Resource, Job)


class Answer(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Items(Answer, Generic[Item]):
    items: list[Item]
    next: str | None = Field(default=None, description="Pass it as `after` for the next page.")

    @classmethod
    def of(cls, page: Page[Stored], present: Callable[[Stored], Item]) -> Self:
        after = None if page.next is None else str(page.next)
        return cls(items=[present(item) for item in page.items], next=after)


class ResourceAnswer(Answer):
    id: str
    name: str | None
    tags: list[str]
    status: Status
    job: str | None = Field(description="The job that makes it, if it is long work.")
    error: Problem | None = Field(description="Why it failed.")
    created_at: datetime

    @classmethod
    def of(cls, resource: Resource) -> Self:
        error = resource.error and Problem.recorded(resource.error)
        return cls.model_validate(resource.fields | vars(resource) | {"error": error})


def long_work(answer: type[BaseModel]) -> dict[str, Any]:
    """The arguments of a route that queues a job."""
    return {
        "status_code": 202,
        "response_description": "Accepted. The work goes on; `Location` says where to ask.",
        "responses": {201: {"model": answer, "description": "The work has ended, in `status`."}},
    }


def location(resource: Resource) -> str:
    return f"/v1/{resource.kind}s/{resource.id}"


async def settled(service: Service, fetch: Callable[[], Work], seconds: float) -> Work:
    """As it is once its work has ended, or the time is up, or the server is stopping.

    A caller who loses access meanwhile is refused.
    """
    deadline = time.monotonic() + seconds
    while True:
        ended = service.runner.ended.next
        work = await asyncio.to_thread(fetch)
        check_access_again()
        left = deadline - time.monotonic()
        if work.status not in UNFINISHED or left <= 0 or service.stopping:
            return work
        await sleep_until(ended, min(left, POLL_SECONDS))  # Another replica may end it.


async def awaited(service: Service, kind: Kind, resource_id: str, wait: float) -> Resource:
    return await settled(service, partial(service.store.resources.get, kind, resource_id), wait)


async def accept(
    service: Service,
    prepare: Callable[[], Submission],
    idempotency: Idempotency | None,
    wait: float,
    response: Response,
) -> Resource:
    """Queue long work. `prepare` refuses whatever can be known beforehand to fail."""

    def submit() -> Resource:
        if earlier := service.store.resources.repeat_of(idempotency):
            return earlier
        draft, spec = prepare()
        most = service.settings.max_queued_jobs
        return service.store.queue.submit(draft, spec.kind, spec.as_json(), idempotency, most)

    resource = await asyncio.to_thread(submit)
    service.runner.wake()
    if wait:
        resource = await awaited(service, resource.kind, resource.id, wait)
    response.status_code = 202 if resource.status in UNFINISHED else 201
    response.headers["Location"] = location(resource)
    return resource


async def keep(
    service: Service, drafts: Sequence[NewResource], idempotency: Idempotency | None
) -> list[Resource]:
    """Store finished resources, and leave none of their staged blobs behind if that fails."""

    def create() -> list[Resource]:
        made: list[Resource] = []
        try:
            made = service.store.resources.create(drafts, idempotency)
        finally:
            if not made or made[0].id != drafts[0].id:
                staged = [blob for draft in drafts for blob in draft.content.blobs.values()]
                service.store.blobs.abandon(staged)
        return made

    return await asyncio.to_thread(create)


def add_get_route(router: APIRouter, kind: Kind, whole: type[ResourceAnswer]) -> None:
    @router.get(f"/{kind}s/{{id}}", name=f"get_{kind}", response_model=whole)
    async def get(service: Running, id: str, wait: Wait = 0) -> ResourceAnswer:
        """With `wait`, the answer is held until the work on it ends."""
        return whole.of(await awaited(service, kind, id, wait))


def add_catalogue_routes(
    router: APIRouter, kind: Kind, brief: type[ResourceAnswer], whole: type[ResourceAnswer]
) -> None:
    listing = Items[brief]  # type: ignore[valid-type]

    @router.get(f"/{kind}s", name=f"list_{kind}s", response_model=listing)
    def page(service: Running, filters: Filtering, window: Paging) -> Any:
        """Newest first, without the bulky fields."""
        return listing.of(service.store.resources.page(kind, filters, window), brief.of)

    @router.patch(f"/{kind}s/{{id}}", name=f"rename_{kind}", response_model=whole)
    def relabel(service: Running, id: str, labels: Labelled) -> ResourceAnswer:
        """Set the name, the tags, or both. What is left out stays."""
        changes = labels.model_dump(exclude_unset=True)
        return whole.of(service.store.resources.relabel(kind, id, changes))

    @router.delete(f"/{kind}s/{{id}}", name=f"delete_{kind}", status_code=204)
    async def delete(
        service: Running,
        id: str,
        cascade: Annotated[
            bool, Query(description="Cancel or delete what still needs it, but never a model.")
        ] = False,
    ) -> None:
        """Work on it stops. If something else still needs it, the 409 says what."""
        await asyncio.to_thread(delete_resource, service.store.database, kind, id, cascade=cascade)
        await service.runner.renew()
        await service.predictors.refresh()
        await asyncio.to_thread(service.store.blobs.sweep)
