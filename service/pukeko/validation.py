"""Checking what a caller sends, and saying what is wrong with it."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json

from pukeko.errors import InvalidInput, quoted

MAX_FAULTS_TOLD = 5


Record = TypeVar("Record", bound=BaseModel)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def without_mark(body: bytes) -> bytes:
    """Windows tools start UTF-8 with a byte-order mark."""
    return body.removeprefix(b"\xef\xbb\xbf")


def parse_json(kind: type[Record], body: bytes) -> Record:
    try:
        return kind.model_validate_json(without_mark(body))
    except ValidationError as error:
        raise invalid_request(error.errors(include_url=False)) from error


def parse_values(kind: type[Record], values: object) -> Record:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise invalid_request(error.errors(include_url=False)) from error


def from_json_text(value: object) -> object:
    """Parse an object that came as a string, since its query or protocol has no objects."""
    return from_json(value) if isinstance(value, str) else value


def invalid_request(faults: Sequence[Mapping[str, Any]]) -> InvalidInput:
    """pydantic's findings as sentences. They never echo a value, which may be huge or a NaN."""
    told = [_sentence(fault) for fault in faults[:MAX_FAULTS_TOLD]]
    if len(faults) > len(told):
        told.append(f"There are {len(faults) - len(told)} more faults.")
    return InvalidInput("invalid_request", " ".join(told))


def _sentence(fault: Mapping[str, Any]) -> str:
    steps = list(fault["loc"])
    if steps and steps[0] in ("body", "query", "path", "header"):
        del steps[0]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    subject = quoted(place.removeprefix("."), 200) if place else "The body"
    if fault["type"] == "extra_forbidden":
        return f"{subject} is not a known field or parameter; /docs lists those that are."
    if fault["type"] == "missing":
        return f"{subject} is required."
    if not place and isinstance(fault.get("input"), bytes) and fault["type"] != "json_invalid":
        return "Send the body as JSON, with Content-Type: application/json (curl --json)."
    message = fault["msg"].removeprefix("Value error, ")[:600]
    return f"{subject}: {message}" + ("" if message.endswith((".", "?")) else ".")
