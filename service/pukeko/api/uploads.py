"""Receiving a file, as the multipart field `file` or as the whole body."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import IO

from fastapi import Request
from starlette.datastructures import UploadFile

from pukeko.api.requests import limited
from pukeko.app.creating import Upload
from pukeko.errors import InvalidInput, Unavailable, listed
from pukeko.scratch import scratch_file

# Room for the boundaries and headers round a file that is just within the limit.
MULTIPART_BYTES = 2**14

_BINARY = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
FILE_CONTENT = {
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
    },
    "application/octet-stream": {"schema": _BINARY},
}


@asynccontextmanager
async def received(request: Request, body: bytes | None = None) -> AsyncIterator[Upload]:
    """The file on disk, for as long as the block runs. Give `body` if it has been read already."""
    multipart = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    most = request.app.state.service.settings.max_bytes + (MULTIPART_BYTES if multipart else 0)
    request = limited(request, most, "PUKEKO_MAX_BYTES")
    with ExitStack() as stack:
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
        yield Upload(path, filename)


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
        return upload.filename
