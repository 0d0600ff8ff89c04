"""Checking what a caller sends, and saying what is wrong with it."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import SchemaValidator, core_schema, from_json

from pukeko.errors import InvalidInput, quoted

MAX_FAULTS_TOLD = 5
# JSON this short cannot hold enough faults for their number to matter.
SHORT_BYTES = 2**12

Record = TypeVar("Record", bound=BaseModel)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def without_mark(body: bytes) -> bytes:
    """Windows tools start UTF-8 with a byte-order mark."""
    return body.removeprefix(b"\xef\xbb\xbf")


def parse_json(kind: type[Record], body: bytes) -> Record:
    body = without_mark(body)
    try:
        if len(body) <= SHORT_BYTES:
            return kind.model_validate_json(body)
        return validated(kind, from_json(body))
    except ValidationError as error:
        raise invalid_request(error.errors(include_url=False)) from error
    except ValueError as error:
        raise InvalidInput("invalid_request", f"The body: Invalid JSON: {error}.") from error


def parse_values(kind: type[Record], values: object) -> Record:
    try:
        return validated(kind, values)
    except ValidationError as error:
        raise invalid_request(error.errors(include_url=False)) from error


def validated(kind: type[Record], values: object) -> Record:
    """As `model_validate`, but each list or object is read only up to its first faults.

    pydantic would gather them all, and a million take seconds and a gigabyte.
    """
    record: Record = _validator(kind).validate_python(values)
    return record


@cache
def _validator(kind: type[BaseModel]) -> SchemaValidator:
    kind.model_rebuild()
    # Otherwise each model would be checked by its class's own validator, and not by this schema.
    return SchemaValidator(_failing_fast(kind.__pydantic_core_schema__), _use_prebuilt=False)


def _failing_fast(schema: Any) -> Any:
    if type(schema) in (list, tuple):
        return type(schema)(map(_failing_fast, schema))
    if not isinstance(schema, dict):
        return schema
    copy = {key: part if key == "default" else _failing_fast(part) for key, part in schema.items()}
    if copy.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
        copy["fail_fast"] = True
    elif copy.get("type") == "model" and copy["cls"].model_config.get("extra") == "forbid":
        trim = partial(_with_few_unknown, frozenset(copy["cls"].model_fields))
        copy["schema"] = core_schema.no_info_before_validator_function(trim, copy["schema"])
    return copy


def _with_few_unknown(fields: frozenset[str], given: object) -> object:
    most = len(fields) + MAX_FAULTS_TOLD
    if not isinstance(given, dict) or len(given) <= most:
        return given
    return {name: v for at, (name, v) in enumerate(given.items()) if at < most or name in fields}


def from_json_text(value: object) -> object:
    """Parse an object that came as a string, since its query or protocol has no objects."""
    return from_json(value) if isinstance(value, str) else value


def invalid_request(faults: Sequence[Mapping[str, Any]]) -> InvalidInput:
    """pydantic's findings as sentences. They never echo a value, which may be huge or a NaN."""
    told = [_sentence(fault) for fault in faults[:MAX_FAULTS_TOLD]]
    if len(faults) > len(told):
        told.append("There are more faults.")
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
