"""Routes that say which scope they need. One that does not say is closed to all but `admin`.

A route says it by the type of its context, as in `context: Reader`.
"""

from collections.abc import Callable, Coroutine, Iterator, Mapping
from functools import cached_property, partial
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic.fields import FieldInfo

from pukeko.api.query_names import query_check, query_fields
from pukeko.api.requests import BODY_FILE, RecordRequest, departure
from pukeko.app.catalogue import Name
from pukeko.app.runtime.context import Context
from pukeko.store.keys import Scope

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

# Where the guard leaves the `Caller` of a request.
CALLER = "pukeko.caller"
PROJECT_HEADER = "Pukeko-Project"


class Needs:
    """The dependency that gives a route its context. A scope of None declares the route open."""

    def __init__(self, scope: Scope | None) -> None:
        self.scope = scope

    async def __call__(self, request: Request) -> Context:
        return context_of(request, self.scope)


def context_of(request: Request, needs: Scope | None) -> Context:
    scope, leaving = request.scope, partial(departure, request.receive)
    return Context(scope["app"].state.service, scope[CALLER], needs, scope["path"], leaving)


Anyone = Annotated[Context, Depends(Needs(None))]
PredictCaller = Annotated[Context, Depends(Needs("predict"))]
Reader = Annotated[Context, Depends(Needs("read"))]
Writer = Annotated[Context, Depends(Needs("write"))]
Admin = Annotated[Context, Depends(Needs("admin"))]


async def _with_idempotency(
    context: Writer,
    request: Request,
    idempotency_key: Annotated[
        Name | None, Header(description="Send the same key again to get the first call's resource.")
    ] = None,
) -> Context:
    query = sorted(pair for pair in request.query_params.multi_items() if pair[0] != "wait")
    address = repr((request.scope["path"], query))
    return context._replace(idempotency=(idempotency_key, address) if idempotency_key else None)


# A writer that makes a resource.
Creator = Annotated[Context, Depends(_with_idempotency)]


class ScopedRoute(APIRoute):
    """Checks the caller's scope, the query's names and the body's size, before anything is read."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.needs is not None:
            security = {"security": [{}, {"key": [self.needs]}]}
            self.openapi_extra = (self.openapi_extra or {}) | security

    @cached_property
    def needs(self) -> Scope | None:
        declared = set(_scopes_in(self.dependant))
        return declared.pop() if len(declared) == 1 else "admin"

    def get_route_handler(self) -> Handler:
        return self.guarded(super().get_route_handler(), query_fields(self.dependant))

    def guarded(self, handle: Handler, query: Mapping[str, FieldInfo]) -> Handler:
        check_query, needs = query_check(query), self.needs
        body: Any = self.body_field.field_info.annotation if self.body_field else None
        record = next(iter(get_args(body)), body)  # A body may be optional.

        async def handle_if_allowed(request: Request) -> Response:
            if needs is not None:
                request.scope[CALLER].require(needs)
            if request.scope["query_string"]:
                check_query(request.query_params)
            if record is not None:
                request = RecordRequest(request, record, context_of(request, needs))
            try:
                return await handle(request)
            finally:
                if BODY_FILE in request.scope:
                    request.scope[BODY_FILE].close()

        return handle_if_allowed


def _scopes_in(dependant: Dependant) -> Iterator[Scope | None]:
    if isinstance(dependant.call, Needs):
        yield dependant.call.scope
    for dependency in dependant.dependencies:
        yield from _scopes_in(dependency)


def new_router(
    tag: str, prefix: str = "/v1", route_class: type[ScopedRoute] = ScopedRoute
) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=route_class,
        strict_content_type=False,
        generate_unique_id_function=lambda route: route.name,
    )
