"""What can go into a model archive: frozen dataclasses of plain values, arrays and each other.

The field annotations are the file format. pydantic reads them to write a part as JSON, with
arrays and schemas set aside in a `Attachments`, and to check one that comes back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema, TypeAdapter
from pydantic_core import CoreSchema, core_schema

from pukeko.arrays import Bools, Floats, Ints, Singles
from pukeko.errors import Conflict, InvalidInput, quoted
from pukeko.table import Column, Schema
from pukeko.table.cells.dates import EARLIEST, LATEST

FORMS: dict[str, type[Stored]] = {}


class Stored:
    """A subclass that sets `form` can be saved and loaded under that name."""

    form: ClassVar[str]
    # Using such a part runs code that came with it, so only a trusted archive may hold one.
    holds_code: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "form" in vars(cls):
            FORMS[cls.form] = cls

    def check(self) -> None:
        """Prove, with `require`, all that predicting relies on.

        Kernels do not check bounds and an archive may come from anywhere, so this covers shapes,
        indices and cycles. Types and dimensions are checked already, and so are nested parts.
        """


def parts(value: object) -> Iterator[Stored]:
    """Yield a model and every stored part within it."""
    if isinstance(value, Stored):
        yield value
        value = tuple(contents(value).values())
    if isinstance(value, tuple | list):
        for item in value:
            yield from parts(item)


def contents(value: object) -> dict[str, Any]:
    """Return a stored part's fields by name."""
    if not (isinstance(value, Stored) and is_dataclass(value)):
        return {}
    return {field.name: getattr(value, field.name) for field in fields(value)}


def array_bytes(whole: Stored) -> int:
    values = (value for part in parts(whole) for value in contents(part).values())
    items = (item for value in values for item in (value if isinstance(value, tuple) else [value]))
    return sum(item.nbytes for item in items if isinstance(item, np.ndarray))


def require(holds: bool | np.bool_, claim: str) -> None:
    if not holds:
        raise ValueError(f"expected that {claim}")


def require_spans(starts: Ints, total: int) -> None:
    """That `starts` cuts `total` things into runs, run i being starts[i] up to starts[i + 1]."""
    require(
        len(starts) > 0
        and starts[0] == 0
        and starts[-1] == total
        and (starts[1:] >= starts[:-1]).all(),
        "spans follow each other from start to end",
    )


def require_dates(columns: Sequence[Column], features: Ints, cells: Floats) -> None:
    """That each finite cell of a date feature can be written as a date."""
    is_date = np.array([column.type == "date" for column in columns], dtype=np.bool_)
    dates = cells[is_date[features] & np.isfinite(cells)]
    require(((dates >= EARLIEST) & (dates <= LATEST)).all(), "dates lie within the calendar")


@dataclass
class Attachments:
    """What the JSON refers to by number. Members of an ensemble share one copy of a schema."""

    arrays: list[NDArray[Any]] = field(default_factory=list)
    schemas: list[Schema] = field(default_factory=list)
    trusted: bool = False


def pack(part: Stored, attachments: Attachments) -> dict[str, Any]:
    return {"form": part.form, **_adapter(type(part)).dump_python(part, context=attachments)}


def unpack(packed: Any, attachments: Attachments, expected: type[Part]) -> Part:
    require(isinstance(packed, dict), "every part is an object")
    form = FORMS.get(str(packed.get("form")))
    if form is None and attachments.trusted:
        raise Conflict(
            "plugin_missing",
            f"The model has the form {quoted(packed.get('form'))}, from a plug-in that is not "
            "installed or does not load. Install the plug-in again, or train another model.",
        )
    if form is None or not issubclass(form, expected):
        raise ValueError(f"unknown form {packed.get('form')!r}")
    if form.holds_code and not attachments.trusted:
        raise InvalidInput(
            "untrusted_model",
            "The model holds a plug-in's pickled estimator, which could run any code, so it "
            "cannot be imported. Train it again here.",
        )
    part: Part = _adapter(form).validate_python(packed, context=attachments)
    part.check()
    return part


_adapter: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)


def _attached(write: Any, read: Any) -> CoreSchema:
    return core_schema.with_info_plain_validator_function(
        lambda packed, info: read(packed, info.context),
        serialization=core_schema.plain_serializer_function_ser_schema(
            lambda value, info: write(value, info.context), info_arg=True
        ),
    )


def _numbered(things: list[Any], number: Any) -> Any:
    require(type(number) is int and 0 <= number < len(things), "references are in range")
    return things[number]


def stored_array(dtype: type[np.generic], dimensions: int) -> GetPydanticSchema:
    def write(array: NDArray[Any], attachments: Attachments) -> int:
        attachments.arrays.append(array)
        return len(attachments.arrays) - 1

    def read(number: Any, attachments: Attachments) -> NDArray[Any]:
        array: NDArray[Any] = _numbered(attachments.arrays, number)
        require(
            array.dtype == dtype and array.ndim == dimensions,
            f"an array is {dtype.__name__} in {dimensions} dimensions",
        )
        return np.require(array, requirements=["C", "A", "W"])

    return GetPydanticSchema(lambda _type, _handler: _attached(write, read))


def _write_schema(schema: Schema, attachments: Attachments) -> int:
    if schema not in attachments.schemas:
        attachments.schemas.append(schema)
    return attachments.schemas.index(schema)


def _schema_reference(_type: Any, _handler: Any) -> CoreSchema:
    return _attached(
        _write_schema, lambda number, attachments: _numbered(attachments.schemas, number)
    )


def _nested_part(expected: Any, _handler: Any) -> CoreSchema:
    return _attached(pack, lambda packed, attachments: unpack(packed, attachments, expected))


Part = TypeVar("Part", bound=Stored)
Nested = Annotated[Part, GetPydanticSchema(_nested_part)]
StoredSchema = Annotated[Schema, GetPydanticSchema(_schema_reference)]
FloatVector = Annotated[Floats, stored_array(np.float64, 1)]
FloatMatrix = Annotated[Floats, stored_array(np.float64, 2)]
IntVector = Annotated[Ints, stored_array(np.int32, 1)]
IntMatrix = Annotated[Ints, stored_array(np.int32, 2)]
BoolVector = Annotated[Bools, stored_array(np.bool_, 1)]
SingleVector = Annotated[Singles, stored_array(np.float32, 1)]
SingleMatrix = Annotated[Singles, stored_array(np.float32, 2)]
