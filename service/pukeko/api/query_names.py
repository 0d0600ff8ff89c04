"""Refusing query parameters that a route would otherwise ignore."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import get_args, get_origin

from fastapi import params
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_flat_params
from pydantic.fields import FieldInfo
from starlette.datastructures import QueryParams

from pukeko.errors import InvalidInput, quoted, suggestion


def query_fields(dependant: Dependant) -> dict[str, FieldInfo]:
    """The query parameters of a route and of its dependencies, by name."""
    # The fields of a model that stands for the whole query are plain ones, with no place.
    return {
        field.alias: field.field_info
        for field in get_flat_params(dependant)
        if getattr(field.field_info, "in_", params.ParamTypes.query) is params.ParamTypes.query
    }


def query_check(fields: Mapping[str, FieldInfo]) -> Callable[[QueryParams], None]:
    """Return a check that refuses a name outside `fields`, and a second value where one is taken.

    A filter that is dropped lists more than was asked for, and the caller may delete the list.
    """
    return partial(
        _check, takes_many={name: _takes_many(f.annotation) for name, f in fields.items()}
    )


def _check(query: QueryParams, takes_many: Mapping[str, bool]) -> None:
    for name in query:
        if name == "wait":  # Clients send it with every call, and a finished answer honours it.
            continue
        if name not in takes_many:
            advice = suggestion(name, takes_many) if takes_many else "This route takes none."
            raise InvalidInput(
                "invalid_request", f"{quoted(name)} is not a known query parameter. {advice}"
            )
        if not takes_many[name] and len(set(query.getlist(name))) > 1:
            raise InvalidInput(
                "invalid_request", f"{quoted(name)} takes one value, and was given several."
            )


def _takes_many(annotation: object) -> bool:
    is_sequence = get_origin(annotation) in (list, tuple, set, frozenset)
    return is_sequence or any(map(_takes_many, get_args(annotation)))
