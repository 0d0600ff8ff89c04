"""What the routes of every kind of resource share."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel

from pukeko.api.requests import Filtering, Sort, SortedPaging, Wait
from pukeko.api.routing import Reader, Writer
from pukeko.app import catalogue
from pukeko.app.catalogue import Labelled
from pukeko.app.runtime.context import Context
from pukeko.resources.base import AnyResource, Items, ResourceAnswer
from pukeko.store.listings import NEWEST_FIRST
from pukeko.store.records import UNFINISHED, Resource


def long_work(answer: type[BaseModel]) -> dict[str, Any]:
    """The arguments of a route that queues a job."""
    return {
        "status_code": 202,
        "response_description": "Accepted. The work goes on; `Location` says where to ask.",
        "responses": {201: {"model": answer, "description": "The work has ended, in `status`."}},
    }


def location(resource: ResourceAnswer | Resource) -> str:
    return f"/v1/{resource.kind}s/{resource.id}"


def created(response: Response, resource: AnyResource) -> AnyResource:
    response.headers["Location"] = location(resource)
    return resource


@dataclass
class _Waiting:
    """Answers for a queued job: with 201 if it ends within `wait`, and otherwise with 202."""

    context: Context
    response: Response
    wait: float

    async def __call__(self, resource: AnyResource) -> AnyResource:
        if self.wait:
            resource = await catalogue.ended(self.context, resource, self.wait)
        self.response.status_code = 202 if resource.status in UNFINISHED else 201
        return created(self.response, resource)


async def _waiting(context: Writer, response: Response, wait: Wait = 0) -> _Waiting:
    return _Waiting(context, response, wait)


Waiting = Annotated[_Waiting, Depends(_waiting)]


# Adds to a whole resource what is not stored with it.
Complete = Callable[[Context, Any], Awaitable[ResourceAnswer]]


async def _as_stored(context: Context, resource: ResourceAnswer) -> ResourceAnswer:
    return resource


def add_get_route(
    router: APIRouter, whole: type[ResourceAnswer], complete: Complete = _as_stored
) -> None:
    @router.get(f"/{whole.kind}s/{{id}}", name=f"get_{whole.kind}", response_model=whole)
    async def get(context: Reader, id: str, wait: Wait = 0) -> ResourceAnswer:
        """With `wait`, the answer is held until the work on it ends."""
        return await complete(context, await catalogue.get(context, whole, id, wait))


def add_catalogue_routes(
    router: APIRouter,
    brief: type[ResourceAnswer],
    whole: type[ResourceAnswer],
    complete: Complete = _as_stored,
) -> None:
    kind, listing = whole.kind, Items[brief]  # type: ignore[valid-type]

    @router.get(f"/{kind}s", name=f"list_{kind}s", response_model=listing)
    def page(
        context: Reader, filters: Filtering, window: SortedPaging, sort: Sort = NEWEST_FIRST
    ) -> Any:
        """Newest first unless sorted otherwise, without the bulky fields."""
        return catalogue.page(context, brief, filters, window, sort)

    @router.patch(f"/{kind}s/{{id}}", name=f"rename_{kind}", response_model=whole)
    async def relabel(context: Writer, id: str, labels: Labelled) -> ResourceAnswer:
        """Set the name, the tags or the description. What is left out stays."""
        resource = await asyncio.to_thread(catalogue.relabel, context, whole, id, labels)
        return await complete(context, resource)

    @router.delete(f"/{kind}s/{{id}}", name=f"delete_{kind}", status_code=204)
    async def delete(
        context: Writer,
        id: str,
        cascade: Annotated[
            bool, Query(description="Cancel or delete what still needs it, but never a model.")
        ] = False,
    ) -> None:
        """Work on it stops. If something else still needs it, the 409 says what."""
        await catalogue.delete(context, kind, id, cascade)
