"""The Open Inference Protocol's messages, and its tensors as JSON or as bytes.

Under the binary extension a body is the JSON and then each tensor's bytes, little-endian. An
element of BYTES is its length, in four bytes, and then itself.
"""

import io
import struct
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, field_validator, model_validator

from pukeko.errors import InvalidInput, quoted
from pukeko.metrics.decisions import Costs, Thresholds
from pukeko.validation import Body, from_json_text

Datatype = Literal[
    "BYTES", "BOOL", "FP16", "FP32", "FP64",
    "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
]  # fmt: skip

_LENGTH = struct.Struct("<I")
_DECIDING = ("strict", "threshold", "costs")
_MAX_NAMES_COMPARED = 100


class _Parameters(BaseModel):
    """The protocol lets a client add parameters that are meant for other servers."""

    model_config = ConfigDict(extra="ignore")


class InputParameters(_Parameters):
    binary_data_size: NonNegativeInt | None = Field(
        default=None, description="In place of `data`: how many of the bytes after the JSON it has."
    )


class OutputParameters(_Parameters):
    binary_data: bool | None = Field(default=None, description="Send it as bytes after the JSON.")


class InferenceParameters(_Parameters):
    binary_data_output: bool = Field(default=False, description="The default for `binary_data`.")
    strict: bool = Field(default=False, description="Refuse an absent column or unseen category.")
    threshold: Thresholds | None = Field(default=None, description="As for `predict`, in a string.")
    costs: Costs | None = Field(default=None, description="As for `predict`, in a string.")

    _parsed = field_validator("threshold", "costs", mode="before", json_schema_input_type=str)(
        from_json_text
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspelt(cls, given: object) -> object:
        """Other servers' parameters pass, but a misspelt one of ours would change the labels."""
        names = islice(given, _MAX_NAMES_COMPARED) if isinstance(given, dict) else ()
        for name in set(names) - cls.model_fields.keys():
            if meant := get_close_matches(name[:100].lower(), _DECIDING, n=1, cutoff=0.8):
                raise ValueError(f"There is no {quoted(name)}. Did you mean {quoted(meant[0])}?")
        return given


class InputTensor(Body):
    """One column. A missing value is null, NaN or an empty string."""

    name: str
    shape: list[NonNegativeInt] = Field(min_length=1, description="[rows], or [rows, 1].")
    datatype: Datatype
    parameters: InputParameters | None = None
    data: list[Any] | None = None

    def values(self, binary: io.BytesIO) -> list[Any]:
        """Takes its share of `binary`, if it was sent as bytes."""
        size = self.parameters.binary_data_size if self.parameters else None
        if (size is None) == (self.data is None):
            raise self._fault("needs either 'data' or the parameter 'binary_data_size'.")
        if self.shape[1:] not in ([], [1]):
            raise self._fault("must have the shape [rows]. Send one tensor for each column.")
        if size is None:
            values = [v[0] if type(v) is list and len(v) == 1 else v for v in self.data or ()]
        else:
            values = self._decoded(binary, size)
        if len(values) != self.shape[0]:
            raise self._fault(f"has the shape {self.shape}, but {len(values)} values.")
        return values

    def _decoded(self, binary: io.BytesIO, size: int) -> list[Any]:
        if size > binary.getbuffer().nbytes - binary.tell():
            raise self._fault(
                f"should have {size} bytes after the JSON, and there are fewer. "
                "The header Inference-Header-Content-Length says where the JSON ends."
            )
        data = binary.read(size)
        if self.datatype == "BYTES":
            return self._strings(data)
        dtype = np.dtype(self.datatype.replace("FP", "FLOAT").lower()).newbyteorder("<")
        if size != dtype.itemsize * self.shape[0]:
            raise self._fault(f"has {size} bytes, which is not {self.shape[0]} of {self.datatype}.")
        numbers = np.frombuffer(data, dtype)
        if self.datatype in ("FP16", "FP32"):
            # By way of its digits, so that 0.1 falls on the same side of a cut as 0.1 in JSON.
            return [float(digits) for digits in numbers.astype(str).tolist()]
        return list(numbers.tolist())

    def _strings(self, data: bytes) -> list[str]:
        strings, end = [], 0
        try:
            for _ in range(self.shape[0]):
                start = end + _LENGTH.size
                end = start + _LENGTH.unpack_from(data, end)[0]
                strings.append(data[start:end].decode())
        except struct.error:
            end = -1
        except UnicodeDecodeError:
            raise self._fault(f"is not UTF-8 in row {len(strings)} (counted from 0).") from None
        if end != len(data):
            raise self._fault(f"does not hold {self.shape[0]} strings, each after its length.")
        return strings

    def _fault(self, complaint: str) -> InvalidInput:
        return InvalidInput("bad_tensor", f"The input {quoted(self.name)} {complaint}")


class RequestedOutput(Body):
    name: str
    parameters: OutputParameters | None = None


class InferenceRequest(Body):
    id: str | None = Field(default=None, description="Echoed in the answer.")
    # The protocol's own example of the binary extension has it. The path decides.
    model_name: str | None = Field(default=None, description="Ignored.")
    parameters: InferenceParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1, description="One tensor for each column.")
    outputs: list[RequestedOutput] | None = Field(default=None, description="Default: all.")

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        first, seen = self.inputs[0], set()
        for tensor in self.inputs:
            if tensor.name in seen:
                raise ValueError(f"there are two inputs named {quoted(tensor.name)}")
            if tensor.shape[0] != first.shape[0]:
                raise ValueError(
                    f"the input {quoted(tensor.name)} has {tensor.shape[0]} rows, "
                    f"and {quoted(first.name)} has {first.shape[0]}"
                )
            seen.add(tensor.name)
        if len({output.name for output in self.outputs or ()}) < len(self.outputs or ()):
            raise ValueError("'outputs' names a tensor twice")
        return self

    def rows(self, binary: bytes) -> list[dict[str, Any]]:
        unread = io.BytesIO(binary)
        columns = {tensor.name: tensor.values(unread) for tensor in self.inputs}
        if spare := len(binary) - unread.tell():
            raise InvalidInput("bad_tensor", f"{spare} bytes after the JSON belong to no input.")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class TensorMetadata(BaseModel):
    name: str
    datatype: Literal["BYTES", "FP64"]
    shape: list[int] = Field(description="In a model's metadata, -1 stands for the rows.")
    parameters: dict[str, str | int] | None = Field(
        default=None,
        description="`classes`, on `probabilities`, names its columns, as JSON in a string.",
    )


class OutputTensor(TensorMetadata):
    data: list[str] | list[float] | None = Field(
        default=None, description="Flat, row by row. Absent if it follows the JSON as bytes."
    )


class InferenceResponse(BaseModel):
    model_name: str
    model_version: str = Field(description="The id of the model that answered.")
    id: str | None = None
    parameters: dict[str, str] | None = Field(
        default=None,
        description="Any `warnings`, as JSON in a string, and any `alias_version`.",
    )
    outputs: list[OutputTensor]


def as_bytes(values: Sequence[Any], datatype: str) -> bytes:
    if datatype == "FP64":
        return np.array(values, "<f8").tobytes()
    encoded = [value.encode() for value in values]
    return b"".join(_LENGTH.pack(len(string)) + string for string in encoded)
