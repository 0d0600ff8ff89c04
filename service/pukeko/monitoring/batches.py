"""Logged predictions as arrays, and as the bytes that are stored.

A batch is stored in parts, so that a report reads no rows and a search for an id no answers. Each
part is its arrays in NumPy's format, one after the other, compressed with Zstandard.
"""

import io
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pukeko.arrays import Floats, Ints

Times = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Chosen = NDArray[Any] | slice

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class Lookup(NamedTuple):
    """times: microseconds since 1970. numbers: the random part of each id. keys: 0 for none."""

    times: Times
    numbers: Hashes
    keys: Hashes


class Answers(NamedTuple):
    """bins: (histograms, rows) by the model's reference; with no lines if it has none."""

    labels: Ints
    outputs: Floats
    bins: NDArray[np.uint8]

    def take(self, rows: Chosen) -> "Answers":
        return Answers(self.labels[rows], self.outputs[rows], self.bins[:, rows])

    @staticmethod
    def joined(parts: Sequence["Answers"]) -> "Answers":
        labels, outputs, bins = zip(*parts, strict=True)
        lines = min(map(len, bins))  # Those written after the model was deleted have none.
        return Answers(
            np.concatenate(labels),
            np.concatenate(outputs),
            np.concatenate([own[:lines] for own in bins], axis=1),
        )


class Batch(NamedTuple):
    """x: the rows as the model read them. lines: each as it was sent, in JSON."""

    lookup: Lookup
    answers: Answers
    x: Floats
    lines: list[bytes]

    @property
    def row_sizes(self) -> NDArray[np.int64]:
        numbers = self.x.shape[1] + self.answers.outputs.shape[1] + len(self.lookup)
        return np.array([len(line) + 8 * numbers for line in self.lines], np.int64)

    def take(self, rows: Chosen) -> "Batch":
        places = np.arange(len(self.lines))[rows].tolist()
        lookup = Lookup._make(array[rows] for array in self.lookup)
        return Batch(lookup, self.answers.take(rows), self.x[rows], [self.lines[p] for p in places])

    @staticmethod
    def joined(parts: Sequence["Batch"]) -> "Batch":
        lookups, answers, xs, lines = zip(*parts, strict=True)
        lookup = Lookup._make(map(np.concatenate, zip(*lookups, strict=True)))
        every_line = [line for own in lines for line in own]
        return Batch(lookup, Answers.joined(answers), np.concatenate(xs), every_line)

    def dump(self) -> tuple[bytes, bytes, bytes]:
        """Return the parts `lookup`, `answers` and `cells`."""
        text = np.frombuffer(b"\n".join(self.lines), np.uint8)
        cells = dump_arrays(np.ascontiguousarray(self.x.T), text)
        return dump_arrays(*self.lookup), dump_arrays(*self.answers), cells

    @staticmethod
    def load(parts: dict[str, bytes]) -> "Batch":
        columns, text = load_arrays(parts["cells"])
        return Batch(
            load_lookup(parts), load_answers(parts), columns.T, text.tobytes().split(b"\n")
        )


def load_lookup(parts: dict[str, bytes]) -> Lookup:
    return Lookup(*load_arrays(parts["lookup"]))


def load_answers(parts: dict[str, bytes]) -> Answers:
    return Answers(*load_arrays(parts["answers"]))


def load_outcomes(data: bytes | None, rows: int) -> Floats:
    """Return (rows,) each row's class code or number, and NaN where none has come."""
    return np.full(rows, np.nan) if data is None else load_arrays(data)[0]


def dump_arrays(*arrays: NDArray[Any]) -> bytes:
    plain = io.BytesIO()
    for array in arrays:
        np.save(plain, array, allow_pickle=False)
    return bytes(pa.compress(plain.getbuffer(), "zstd", asbytes=True))


def load_arrays(data: bytes) -> list[NDArray[Any]]:
    unpacked = pa.CompressedInputStream(pa.BufferReader(data), "zstd").read()
    plain, arrays = io.BytesIO(unpacked), []
    while plain.tell() < len(unpacked):
        arrays.append(np.lib.format.read_array(plain, allow_pickle=False))
    return arrays


def as_time(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def as_moment(time: int) -> datetime:
    return _EPOCH + int(time) * _MICROSECOND
