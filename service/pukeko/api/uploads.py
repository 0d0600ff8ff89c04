"""Receiving a file, as the multipart field `file` or as the whole body."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import IO

from fastapi import Request
from starlette.datastructures import UploadFile

from pukeko.api.requests import BODY_FILE, limited, read_body
from pukeko.app.bodies import is_request
from pukeko.app.creating import Upload
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import Received
from pukeko.errors import InvalidInput, Unavailable, listed
from pukeko.scratch import scratch_file

# Room for the boundaries and headers round a file that is just within the limit.
MULTIPART_BYTES = 2**14

# What curl and browsers call a body unless told otherwise. There the content must decide.
_UNLABELLED = ("", "application/x-www-form-urlencoded", "text/plain")
_BINARY = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
FILE_CONTENT = {
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
    },
    "application/octet-stream": {"schema": _BINARY},
}


@asynccontextmanager
async def received(request: Request) -> AsyncIterator[Upload]:
    """The file on disk, for as long as the block runs."""
    with ExitStack() as stack:
        yield await _receive(request, None, stack)


async def json_or_file(request: Request, context: Context, field: bytes) -> Received | Upload:
    """Return a JSON request that has `field`, or else a file. Both last until the answer."""
    label = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    says_json, body = label == "application/json", None
    if says_json or (label in _UNLABELLED and _may_be_json(request, context)):
        if isinstance(read := await read_body(request), Path):
            is_json = await context.offload(is_request, read, says_json, field)
            return read if is_json else Upload(read, None)
        if is_request(body := read, says_json, field):
            return body
    stack = request.scope[BODY_FILE] = ExitStack()
    return await _receive(request, body, stack)


async def _receive(request: Request, body: bytes | None, stack: ExitStack) -> Upload:
    multipart = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    most = request.app.state.service.settings.max_bytes + (MULTIPART_BYTES if multipart else 0)
    request = limited(request, most, "PUKEKO_MAX_BYTES")
    try:
        path, filename = stack.enter_context(scratch_file()), None
        with path.open("wb") as file:
            if body is not None:
                file.write(body)
            elif multipart:
                filename = await _copy_field(request, file)
            else:
                async for chunk in request.stream():
                    file.write(chunk)
    except OSError as error:
        raise Unavailable(
            "disk_full", f"The server cannot hold the upload just now: {error.strerror}."
        ) from error
    return Upload(path, filename)


def _may_be_json(request: Request, context: Context) -> bool:
    """A body too long to be a JSON request can still be a file."""
    length = request.headers.get("content-length", "")
    return not length.isdecimal() or int(length) <= context.service.settings.max_json_bytes


async def _copy_field(request: Request, file: IO[bytes]) -> str | None:
    async with request.form(max_files=1, max_fields=20) as form:
        upload = form.get("file")
        if not isinstance(upload, UploadFile):
            raise InvalidInput(
                "no_file",
                "The form needs a file in the field 'file', as in curl -F file=@data.csv.",
            )
        if others := [name for name in form if name != "file"]:
            raise InvalidInput(
                "invalid_request",
                f"The form takes only 'file'. Put {listed(others)} in the URL's query.",
            )
        await asyncio.to_thread(shutil.copyfileobj, upload.file, file)
        # Browsers, curl and httpx all write a quote so (HTML, multipart/form-data).
        return upload.filename and upload.filename.replace("%22", '"')
