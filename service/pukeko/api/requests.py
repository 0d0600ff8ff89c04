"""Reading requests: JSON bodies, and the parameters that many routes share."""

import asyncio
import hashlib
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from pydantic_core import from_json

from pukeko.api.query_names import Handler, query_fields, with_strict_query
from pukeko.errors import InvalidInput, TooLarge
from pukeko.store.records import Filters, Idempotency, Status, Window

_NO_CONTROL_CHARACTERS = r"^[^\x00-\x1f\x7f]*$"

Name = Annotated[
    str, StringConstraints(min_length=1, max_length=200, pattern=_NO_CONTROL_CHARACTERS)
]
Tags = Annotated[list[Name], Field(max_length=50)]
Wait = Annotated[
    float,
    Query(ge=0, le=300, description="Hold the answer until the work ends, up to so many seconds."),
]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")]
After = Annotated[
    str | None, Query(pattern=r"^[0-9]{1,18}$", description="The `next` of the page before.")
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Labelled(Body):
    name: Name | None = Field(default=None, description="Any name; it need not be unique.")
    tags: Tags = Field(default=[], description="Words to find it by.")


def body_too_large(most: int, setting: str) -> TooLarge:
    return TooLarge(
        "body_too_large",
        f"The body is larger than the limit of {most:,} bytes, which {setting} sets.",
    )


def limited(request: Request, most: int, setting: str) -> Request:
    """The request, refusing a body past `most` bytes. Starlette's own limit answers plain text."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most:
        raise body_too_large(most, setting)
    received = 0

    async def receive() -> Any:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise body_too_large(most, setting)
        return message

    return _JsonRequest(request.scope, receive)


def json_limited(request: Request) -> Request:
    most = request.app.state.service.settings.max_json_bytes
    return limited(request, most, "PUKEKO_MAX_JSON_BYTES")


class _JsonRequest(Request):
    async def json(self) -> Any:
        """Unlike the standard parser, this refuses deep nesting and half a surrogate pair."""
        try:
            return from_json(without_mark(await self.body()))
        except ValueError as error:
            raise InvalidInput("invalid_json", f"The body is not JSON: {error}.") from error


def without_mark(body: bytes) -> bytes:
    """Windows tools start UTF-8 with a byte-order mark."""
    return body.removeprefix(b"\xef\xbb\xbf")


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        handle = with_strict_query(super().get_route_handler(), query_fields(self.dependant))

        async def handle_within_limit(request: Request) -> Response:
            return await handle(json_limited(request))

        return handle if self.body_field is None else handle_within_limit


def new_router(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=_JsonRoute, strict_content_type=False)


async def _window(limit: Limit = 100, after: After = None) -> Window:
    return Window(limit, None if after is None else int(after))


async def _filters(
    dataset: Annotated[
        Name | None, Query(description="Only what was made from this dataset.")
    ] = None,
    model: Annotated[Name | None, Query(description="Only what was made from this model.")] = None,
    status: Status | None = None,
    name: Annotated[Name | None, Query(description="The whole name.")] = None,
    tag: Annotated[Name | None, Query()] = None,
) -> Filters:
    return Filters(dataset, model, status, name, tag)


class RepeatGuard:
    """Tells a repeated request from another that reuses its key."""

    def __init__(self, request: Request, key: str | None) -> None:
        self.key = key
        query = sorted(pair for pair in request.query_params.multi_items() if pair[0] != "wait")
        self._address = repr((request.scope["path"], query))

    def over(self, content: BaseModel | str) -> Idempotency | None:
        if self.key is None:
            return None
        text = content if isinstance(content, str) else content.model_dump_json(exclude_unset=True)
        return Idempotency(self.key, hashlib.sha256((self._address + text).encode()).hexdigest())

    async def over_file(self, path: Path) -> Idempotency | None:
        def digest() -> str:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()

        return None if self.key is None else self.over(await asyncio.to_thread(digest))


async def _repeat_guard(
    request: Request,
    idempotency_key: Annotated[
        Name | None, Header(description="Send the same key again to get the first call's resource.")
    ] = None,
) -> RepeatGuard:
    return RepeatGuard(request, idempotency_key)


Paging = Annotated[Window, Depends(_window)]
Filtering = Annotated[Filters, Depends(_filters)]
Repeats = Annotated[RepeatGuard, Depends(_repeat_guard)]
