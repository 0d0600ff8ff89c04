"""Reading requests: JSON bodies, and the parameters that many routes share."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic_core import from_json

from pukeko.app.catalogue import Name
from pukeko.errors import InvalidInput, TooLarge
from pukeko.store.records import Filters, Status, Window
from pukeko.validation import without_mark

Wait = Annotated[
    float,
    Query(ge=0, le=300, description="Hold the answer until the work ends, up to so many seconds."),
]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")]
After = Annotated[
    str | None, Query(pattern=r"^[0-9]{1,18}$", description="The `next` of the page before.")
]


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


Paging = Annotated[Window, Depends(_window)]
Filtering = Annotated[Filters, Depends(_filters)]
