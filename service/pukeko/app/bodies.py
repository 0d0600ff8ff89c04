"""Turning a request's JSON into its record: here if that is sure to be quick, else in a helper."""

import pickle
import re
from collections.abc import Iterator
from functools import cache

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import Received, Sealed, bytes_of
from pukeko.errors import InvalidInput
from pukeko.learners import algorithms
from pukeko.resources.repository import Repository
from pukeko.validation import SHORT_BYTES, Record, parse_values, without_mark

INLINE_BYTES = 2**16

_OPENS_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
_OPENS_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")


async def parse_body(context: Context, kind: type[Record], body: Received) -> Record:
    """A large list or object comes back `Sealed`, so only a helper may look inside such a field."""
    if isinstance(body, bytes) and len(body) <= INLINE_BYTES and _is_quick(kind, body):
        return _parse(kind, body)
    record: Record
    record, large = await context.offload(_parse_and_seal, kind, body)
    vars(record).update({name: Sealed(pickled) for name, pickled in large.items()})
    return record


def _is_quick(kind: type[BaseModel], body: bytes) -> bool:
    """Checking a learner can take any time: `tuned` tries its settings, and plug-ins run code."""
    if not _has_learners(kind):
        return True
    if len(body) > SHORT_BYTES:
        return False
    try:
        return all(map(_is_plain, _algorithms_in(from_json(without_mark(body)))))
    except ValueError:
        return True


def _algorithms_in(value: object) -> Iterator[object]:
    if isinstance(value, dict):
        if "algorithm" in value:
            yield value["algorithm"]
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from _algorithms_in(part)


def _is_plain(name: object) -> bool:
    """Whether it names a built-in learner that holds no other."""
    kind = algorithms().get(name) if isinstance(name, str) else None
    return kind is not None and kind.__module__.startswith("pukeko.") and not _has_learners(kind)


@cache
def _has_learners(kind: type[BaseModel]) -> bool:
    return b'"format":"learner"' in to_json(kind.model_json_schema())


def _parse(kind: type[Record], body: bytes) -> Record:
    try:
        # Unlike the standard parser, this refuses deep nesting and half a surrogate pair.
        values = from_json(without_mark(body))
    except ValueError as error:
        raise InvalidInput("invalid_json", f"The body is not JSON: {error}.") from error
    return parse_values(kind, values)


def _parse_and_seal(
    kind: type[Record], body: Received, _: Repository
) -> tuple[Record, dict[str, bytes]]:
    record, large = _parse(kind, bytes_of(body)), {}
    for name, value in record:
        if not isinstance(value, str) and len(pickled := pickle.dumps(value)) > INLINE_BYTES:
            large[name] = pickled
    vars(record).update(dict.fromkeys(large))
    return record, large


def is_request(body: Received, says_json: bool, field: bytes, _: Repository | None = None) -> bool:
    """Whether it is a JSON object with this field, as against a file. An array is a file."""
    body = bytes_of(body)
    if says_json:
        return not _OPENS_ARRAY.match(body)
    return bool(_OPENS_OBJECT.match(body)) and field in body
