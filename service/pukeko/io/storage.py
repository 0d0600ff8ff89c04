"""Serialize a dataset for the store: its typed cells, exact to the bit, and its text.

After a header of their lengths come four sections, each of which holds column after column, so
that a wide table costs no more than a long one.

    description  JSON
    values       Parquet, with one column of floats: what each word means, or else the cells
    codes        which word each record holds
    words        the text, which is unpacked only when it is asked for

All but the values are compressed with Zstandard. Version 1 is a Parquet file of the cells alone.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import DTypeLike, NDArray

from pukeko.arrays import Floats, Ints
from pukeko.io.options import ColumnOptions, ReadAs
from pukeko.io.raw import RawTable, Typed, Written, raw_table
from pukeko.table.dataset import Dataset
from pukeko.table.reading import Reading
from pukeko.table.schema import Column

_MAGIC = b"pukeko dataset 2"
_HEADER = struct.Struct(f"<{len(_MAGIC)}s4Q")


class _Text(NamedTuple):
    """The sizes of a written column's arrays.

    code_bytes: 0 where every record has a word of its own, in order, and so needs no code.
    """

    words: int
    code_bytes: int
    length_bytes: int
    has_numbers: bool


def dump_dataset(dataset: Dataset) -> bytes:
    table = raw_table(dataset)
    values: list[Floats] = []
    originals: list[Typed] = []
    texts: list[_Text | None] = []
    codes, words = _Writer(), _Writer()
    codes.write([] if table.is_data is None else [table.is_data])
    for source, column, cells in zip(table.columns, dataset.columns, dataset.cells, strict=True):
        if isinstance(source, Written):
            values.append(source.meanings(cells, table.is_data))
            texts.append(_write_text(source, codes, words))
            continue
        values.append(cells)
        texts.append(None)
        if source.column.values != column.values or not _are_equal(source.cells, cells):
            originals.append(source)
    words.write([np.diff(table.places, prepend=0).astype(np.int32)])
    values += [original.cells for original in originals]
    values += [] if dataset.weights is None else [dataset.weights]
    description = {
        "records": len(table),
        "all_data": table.is_data is None,
        "weighted": dataset.weights is not None,
        "columns": dataset.columns,
        "texts": [text and list(text) for text in texts],
        "originals": [original.column for original in originals],
        "unit": table.unit,
        "read_as": table.read_as.model_dump(exclude_none=True),
        "options": {name: o.model_dump(exclude_defaults=True) for name, o in table.options.items()},
        "proofs": table.proofs,
    }
    about = _Writer()
    about.write([orjson.dumps(description)])
    sections = about.close(), _dump_values(values), codes.close(), words.close()
    return b"".join((_HEADER.pack(_MAGIC, *map(len, sections)), *sections))


def load_dataset(blob: bytes) -> Dataset:
    ends = accumulate(_HEADER.unpack_from(blob)[1:], initial=_HEADER.size)
    about, values, codes, words = (blob[start:end] for start, end in pairwise(ends))
    description = orjson.loads(_Reader(about).rest())
    records, stored = description["records"], _Values(_parquet(values))
    texts = [text and _Text(*text) for text in description.pop("texts")]
    reader = _Reader(codes)
    rows = slice(None) if description["all_data"] else reader.read(np.bool_, records)
    cells = tuple(
        stored.take(text.words)[_read_codes(text, records, reader)[rows]]
        if text
        else stored.take(records)
        for text in texts
    )
    columns = tuple(map(_column, description.pop("columns")))
    originals = [Typed(_column(c), stored.take(records)) for c in description.pop("originals")]
    dataset = Dataset(columns, cells, stored.take(records) if description["weighted"] else None)
    written = partial(_load_text, dataset, description, texts, originals, codes, words)
    return replace(dataset, written=written, written_bytes=len(codes) + len(words))


def is_version_1(blob: bytes) -> bool:
    return not blob.startswith(_MAGIC)


def load_version_1(blob: bytes, read_as: ReadAs | None) -> Dataset:
    """Load format 1, whose only text is merged spellings, with one reading for the file."""
    file = _parquet(blob)
    description = orjson.loads(file.metadata.metadata[b"pukeko"])
    described = description["columns"], description.get("unmerged", ())
    rows = file.metadata.num_rows // (sum(map(len, described)) + description["weighted"])
    stored = _Values(file)
    typed, unmerged = ([Typed(_column(c), stored.take(rows)) for c in own] for own in described)
    weights = stored.take(rows) if description["weighted"] else None
    read_as = read_as or ReadAs(format="parquet")
    readings = {
        "numeric": Reading(decimal=read_as.decimal),
        "date": Reading(day_first=read_as.day_first),
    }
    columns = [replace(t.column, reading=readings.get(t.column.type, Reading())) for t in typed]
    cells = tuple(column.cells for column in typed)

    def written() -> RawTable:
        spellings = {column.name: column.written() for column in unmerged}
        sources = [spellings.get(own.name, own) for own in map(Typed, columns, cells)]
        return RawTable(sources, np.arange(rows), "row", read_as, weights=weights)

    return Dataset(tuple(columns), cells, weights, written)


def _load_text(
    dataset: Dataset,
    description: dict[str, Any],
    texts: list[_Text | None],
    originals: list[Typed],
    codes: bytes,
    words: bytes,
) -> RawTable:
    records, code_reader, word_reader = description["records"], _Reader(codes), _Reader(words)
    is_data = None if description["all_data"] else code_reader.read(np.bool_, records)
    changed = {original.name: original for original in originals}
    columns = [
        _read_text(column.name, text, _read_codes(text, records, code_reader), word_reader)
        if text
        else changed.get(column.name, Typed(column, cells))
        for column, cells, text in zip(dataset.columns, dataset.cells, texts, strict=True)
    ]
    return RawTable(
        columns,
        np.cumsum(word_reader.read(np.int32, records)),
        description["unit"],
        ReadAs(**description["read_as"]),
        weights=dataset.weights,
        is_data=is_data,
        options={name: ColumnOptions(**said) for name, said in description["options"].items()},
        proofs={name: tuple(proof) for name, proof in description["proofs"].items()},
    )


def _write_text(written: Written, codes: "_Writer", words: "_Writer") -> _Text:
    count, (_, offset_buffer, text) = len(written.words), written.words.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[written.words.offset :][: count + 1]
    lengths = _narrowed(np.diff(offsets))
    words.write([lengths, text[int(offsets[0]) : int(offsets[-1])] if text else b""])
    words.write([] if written.is_number is None else [written.is_number])
    in_order = len(written.codes) == count and np.array_equal(written.codes, np.arange(count))
    narrow = _narrowed(written.codes)
    codes.write([] if in_order else [narrow])
    code_bytes = 0 if in_order else narrow.itemsize
    return _Text(count, code_bytes, lengths.itemsize, written.is_number is not None)


def _read_codes(text: _Text, records: int, reader: "_Reader") -> Ints:
    codes = reader.read(f"<u{text.code_bytes}", records) if text.code_bytes else np.arange(records)
    return codes.astype(np.int32)


def _read_text(name: str, text: _Text, codes: Ints, reader: "_Reader") -> Written:
    offsets = np.zeros(text.words + 1, dtype=np.int64)
    np.cumsum(reader.read(f"<u{text.length_bytes}", text.words), dtype=np.int64, out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(reader.read(np.uint8, offsets[-1]))]
    words = pa.Array.from_buffers(pa.large_string(), text.words, buffers)
    is_number = reader.read(np.bool_, text.words) if text.has_numbers else None
    return Written(name, words, codes, is_number)


def _narrowed(counts: NDArray[Any]) -> NDArray[Any]:
    return counts.astype(np.min_scalar_type(counts.max(initial=0)).newbyteorder("<"))


def _are_equal(first: Floats, second: Floats) -> bool:
    return first is second or np.array_equal(first, second, equal_nan=True)


def _column(described: dict[str, Any]) -> Column:
    reading = described.get("reading", {})
    reading["missing"] = tuple(reading.get("missing", ()))
    described.update(values=tuple(described["values"]), reading=Reading(**reading))
    return Column(**described)


def _dump_values(values: list[Floats]) -> pa.Buffer:
    table = pa.table({"cells": pa.chunked_array(map(pa.array, values))})
    sink = pa.BufferOutputStream()
    group = max(*map(len, values), 1 << 16)
    pq.write_table(
        table, sink, group, compression="lz4", write_statistics=False, store_schema=False
    )
    return sink.getvalue()


def _parquet(data: bytes) -> pq.ParquetFile:
    # Version 1 has every label in its description, which may be as long as the blob.
    return pq.ParquetFile(pa.BufferReader(data), thrift_string_size_limit=2**31 - 1)


class _Values:
    """Reads the floats of a Parquet file in consecutive slices."""

    def __init__(self, file: pq.ParquetFile) -> None:
        batches = file.iter_batches(batch_size=1 << 20, use_threads=False)
        # `to_numpy` would load pandas into the server, in the middle of a request.
        self._batches: Iterator[Any] = (np.from_dlpack(batch.column(0)) for batch in batches)
        self._unread = np.empty(0)

    def take(self, count: int) -> Floats:
        run, filled = np.empty(count), 0
        while filled < count:
            if not len(self._unread):
                self._unread = next(self._batches)
            part, self._unread = self._unread[: count - filled], self._unread[count - filled :]
            run[filled : filled + len(part)] = part
            filled += len(part)
        return run


class _Writer:
    def __init__(self) -> None:
        self._sink = pa.BufferOutputStream()
        self._stream = pa.CompressedOutputStream(self._sink, "zstd")

    def write(self, parts: Iterable[Any]) -> None:
        for part in parts:
            self._stream.write(pa.py_buffer(part))

    def close(self) -> pa.Buffer:
        self._stream.close()
        return self._sink.getvalue()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._stream = pa.CompressedInputStream(pa.BufferReader(data), "zstd")

    def read(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        return np.frombuffer(self._stream.read(int(count) * np.dtype(dtype).itemsize), dtype)

    def rest(self) -> bytes:
        return bytes(self._stream.read())
