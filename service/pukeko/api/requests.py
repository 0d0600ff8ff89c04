"""Reading requests: JSON bodies, and the parameters that many routes share."""

from contextlib import ExitStack
from typing import Annotated, Any, NoReturn

from fastapi import Depends, Query, Request
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from pukeko.app.bodies import parse_body
from pukeko.app.catalogue import Name
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import MAX_BYTES_HELD, Received
from pukeko.errors import TooLarge
from pukeko.scratch import needing_room, scratch_file
from pukeko.store.records import Filters, Status, Window

# Where `read_body` leaves what the route must close, to remove the file of a long body.
BODY_FILE = "pukeko.body_file"

Wait = Annotated[
    float,
    Query(ge=0, le=300, description="Hold the answer until the work ends, up to so many seconds."),
]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")]
_AFTER = "The `next` of the page before."
After = Annotated[str | None, Query(pattern=r"^[0-9]{1,18}$", description=_AFTER)]
Sort = Annotated[
    Name,
    Query(description="`created_at`, `name` or a metric, with a minus for the greatest first."),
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

    return Request(request.scope, receive)


async def read_body(request: Request) -> Received:
    """Read a body that is no upload. A long one goes to a file, which lasts until the answer."""
    most = request.app.state.service.settings.max_json_bytes
    pieces, size = [], 0
    stream = limited(request, most, "PUKEKO_MAX_JSON_BYTES").stream()
    async for piece in stream:
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_BYTES_HELD:
            break
    else:
        return b"".join(pieces)
    stack = request.scope[BODY_FILE] = ExitStack()
    with needing_room(), (path := stack.enter_context(scratch_file())).open("wb") as file:
        file.writelines(pieces)
        pieces.clear()
        async for piece in stream:
            file.write(piece)
    return path


async def departure(receive: Receive) -> NoReturn:
    while (await receive())["type"] != "http.disconnect":
        pass
    raise ClientDisconnect


class RecordRequest(Request):
    """Hands FastAPI the body as a finished record, so that it checks nothing on the event loop."""

    def __init__(self, request: Request, kind: type[BaseModel], context: Context) -> None:
        super().__init__(request.scope, request.receive)
        self._kind = kind
        self._context = context
        self._received: Received | None = None

    async def body(self) -> bytes:
        """FastAPI only asks whether there is one, and refuses it if it is not labelled as JSON."""
        received = await self._read()
        return received if isinstance(received, bytes) else b"..."

    async def json(self) -> BaseModel:
        return await parse_body(self._context, self._kind, await self._read())

    async def _read(self) -> Received:
        if self._received is None:
            self._received = await read_body(self)
        return self._received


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
    q: Annotated[
        Name | None, Query(description="Words that must all be in its labels, algorithm or target.")
    ] = None,
    algorithm: Annotated[Name | None, Query(description="Such as c45.")] = None,
    target: Annotated[Name | None, Query(description="The column that is predicted.")] = None,
) -> Filters:
    return Filters(dataset, model, status, name, tag, q, algorithm, target)


async def _sorted_window(
    limit: Limit = 100,
    after: Annotated[str | None, Query(pattern=r"^[0-9]{1,2000}$", description=_AFTER)] = None,
) -> Window:
    return await _window(limit, after)


Paging = Annotated[Window, Depends(_window)]
# Its cursor also holds the value that the list is sorted by.
SortedPaging = Annotated[Window, Depends(_sorted_window)]
Filtering = Annotated[Filters, Depends(_filters)]
