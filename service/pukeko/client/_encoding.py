"""Encode Python values as the parts of a request."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote

import orjson

from pukeko.client._frames import is_frame, to_parquet
from pukeko.errors import NotFound

if TYPE_CHECKING:
    from pandas import DataFrame

# A string is always a path.
Source: TypeAlias = "str | os.PathLike[str] | bytes | IO[bytes] | DataFrame"

_DATASET_ID = re.compile(r"ds_[0-9a-f]{20}")
_FORMATS_BY_SUFFIX = {
    "txt": "text",
    "md": "markdown",
    "gv": "dot",
    "xml": "xmlbif",
    "zip": "pukeko",
}


def route(*steps: str) -> str:
    """Build an API path, escaping each step so that an id or an alias stays one segment."""
    if not all(steps):
        raise NotFound("not_found", "The id is empty.")
    return "/".join(["/v1", *(quote(step, safe="").replace(".", "%2E") for step in steps)])


def to_json(value: object) -> bytes:
    """Encode as JSON. NaN becomes null, and a key such as 1 or True becomes "1" or "true"."""
    return orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    return None if str(value) in ("<NA>", "NaT") else str(value)


def to_query(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Encode query parameters. A list repeats its parameter, and a dict is written as JSON."""
    plain = orjson.loads(to_json(parameters))
    return {
        name: to_json(value).decode() if isinstance(value, dict) else value
        for name, value in plain.items()
        if value is not None
    }


def format_named_by(path: Path) -> str:
    """Return the format for a path's suffix. If it is unknown, the server lists valid ones."""
    suffix = path.suffix.lower().removeprefix(".")
    return _FORMATS_BY_SUFFIX.get(suffix, suffix)


def to_file(source: Source) -> tuple[str, IO[bytes]]:
    """Return a file name, and a file that can be read again if the request is retried."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if isinstance(source, str) and _DATASET_ID.fullmatch(source) and not path.exists():
            raise TypeError(f"A string is a path. For an id, give client.datasets.get({source!r}).")
        return path.name, path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())
    if isinstance(source, bytes):
        return "data", io.BytesIO(source)
    if is_frame(source):
        return "DataFrame", io.BytesIO(to_parquet(source))
    if hasattr(source, "read"):
        return "data", io.BytesIO(source.read())
    raise TypeError(f"Give a path, a DataFrame, bytes or a file, not {type(source).__name__}.")
