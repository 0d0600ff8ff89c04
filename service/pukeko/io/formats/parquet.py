"""Read Parquet, keeping the column types that it declares."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted
from pukeko.io.formats.regular import arrow_copy
from pukeko.io.limits import Limits
from pukeko.io.options import ReadAs
from pukeko.io.raw import RawTable, Typed, Written, unique_names
from pukeko.io.writers import COLUMN_KEY, WEIGHT_KEY
from pukeko.table.cells.dates import EARLIEST, LATEST
from pukeko.table.cells.words import natural_order
from pukeko.table.schema import Column

_COLUMN = TypeAdapter(Column)
_TICKS_PER_SECOND = {"s": 1, "ms": 1000, "us": 10**6, "ns": 10**9}
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_MAX_ID_BYTES = 32


def read_parquet(data: bytes, limits: Limits) -> RawTable:
    if data.startswith(b"PARE"):
        raise InvalidInput("bad_parquet", "The Parquet file is encrypted. Send it unencrypted.")
    if data.startswith(b"PAR1") != data.endswith(b"PAR1"):
        raise InvalidInput(
            "bad_parquet", "The Parquet file is cut short. Check that all of it was sent."
        )
    try:
        return _read(data, limits)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InvalidInput(
            "bad_parquet",
            f"The file is not Parquet that can be read ({quoted(error, 200)}). "
            "Check that all of it was sent.",
        ) from None


def _read(data: bytes, limits: Limits) -> RawTable:
    file = pq.ParquetFile(pa.BufferReader(data))
    metadata = file.metadata
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    limits.check_shape(sum(group.num_rows for group in groups), metadata.num_columns)
    limits.check("max_bytes", sum(group.total_byte_size for group in groups), "bytes once unpacked")
    # One long string in a million rows is small on disk, and as a dictionary stays so.
    leaves = [file.schema.column(leaf) for leaf in range(metadata.num_columns)]
    strings = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    categorical = {field.name for field in file.schema_arrow if pa.types.is_dictionary(field.type)}
    plain = [path for path in strings if path not in categorical]  # A category keeps its order.
    # In nanoseconds, the timestamps of Spark and Hive would wrap around after the year 2262.
    source = pq.ParquetFile(
        pa.BufferReader(arrow_copy(data)), read_dictionary=plain, coerce_int96_timestamp_unit="ms"
    ).read()
    source.validate(full=True)
    source = _with_named_index(source)
    while any(pa.types.is_struct(field.type) for field in source.schema):
        source = source.flatten()
    table = RawTable([], np.arange(1, len(source) + 1), "row", ReadAs(format="parquet"))
    names = unique_names(source.column_names)
    for name, field, values in zip(names, source.schema, source.columns, strict=True):
        notes = field.metadata or {}
        declared = _declared(notes.get(COLUMN_KEY))
        if WEIGHT_KEY in notes and np.all(np.isfinite(weights := _floats(values)) & (weights >= 0)):
            table.weights = weights
        elif _is_binary(field.type) and not _is_utf8(values):
            table.columns += _binary(name, values, table)
        elif pa.types.is_dictionary(field.type):
            is_category = field.name in categorical
            table.columns.append(_coded(name, values.combine_chunks(), declared, is_category))
        else:
            table.columns.append(_with_reading(_plain(name, values, table), declared))
    return table


def _with_named_index(source: pa.Table) -> pa.Table:
    """Drops the index that pandas saves if it has no name, and makes a column of one that has."""
    names = source.column_names
    kept = source.select(
        [at for at, name in enumerate(names) if not _UNNAMED_INDEX.fullmatch(name)]
    )
    # A RangeIndex is stored only as metadata, which any program may have written.
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        (index,) = source.schema.pandas_metadata["index_columns"]
        labels = range(index["start"], index["stop"], index["step"])
        if index["name"] not in (None, *names) and len(labels) == len(source):
            return kept.append_column(str(index["name"]), pa.array(labels))
    return kept


def _is_binary(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or bool(
        pa.types.is_fixed_size_binary(kind)
    )


def _is_utf8(values: pa.ChunkedArray) -> bool:
    """Whether bytes are text, which older programs save without saying so."""
    try:
        _distinct(values).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def _distinct(values: pa.ChunkedArray) -> pa.Array:
    is_coded = pa.types.is_dictionary(values.type)
    return values.combine_chunks().dictionary if is_coded else values.unique()


def _binary(name: str, values: pa.ChunkedArray, table: RawTable) -> list[Written]:
    """Return ids and hashes in hexadecimal. Drop a column of longer values, such as pictures."""
    if pc.max(pc.binary_length(_distinct(values).cast(pa.large_binary()))).as_py() > _MAX_ID_BYTES:
        message = f"The column {quoted(name)} holds bytes that are not text, and was left out."
        table.warn("binary_column", message, name)
        return []
    message = f"The column {quoted(name)} holds bytes that are not text, kept in hexadecimal."
    table.warn("binary_column", message, name)
    words = (f"0x{cell.hex()}" if cell else None for cell in values.to_pylist())
    return [Written.of_values(name, words)]


def _floats(values: pa.ChunkedArray) -> Floats:
    return np.array(values.cast(pa.float64(), safe=False).to_numpy(), dtype=np.float64)


def _declared(note: bytes | None) -> Column | None:
    """Parse the column metadata that pukeko's own export writes, or return None."""
    try:
        return _COLUMN.validate_json(note or b"")
    except ValidationError:
        return None


def _with_reading(read: Written | Typed, declared: Column | None) -> Written | Typed:
    if isinstance(read, Typed) and declared and declared.type == read.column.type:
        return Typed(replace(read.column, reading=declared.reading), read.cells)
    return read


def _coded(
    name: str, values: pa.DictionaryArray, declared: Column | None, is_category: bool
) -> Written | Typed:
    words = values.dictionary.cast(pa.large_string()).to_pylist()
    codes = values.indices.cast(pa.int32()).fill_null(len(words)).to_numpy()
    if declared and declared.type == "text":
        column = Column(name, "text", tuple(dict.fromkeys(words)), reading=declared.reading)
    elif declared and declared.type == "nominal" and set(words) <= set(declared.values):
        column = replace(declared, name=name, values=tuple(dict.fromkeys(declared.values)))
    elif is_category:
        order = dict.fromkeys(words) if values.type.ordered else natural_order(set(words))
        column = Column(name, "nominal", tuple(order), values.type.ordered)
    else:
        written = Written(name, pa.array([*words, ""], pa.large_string()), codes)
        return written.take(np.ones(len(codes), dtype=bool))
    code_of = {value: code for code, value in enumerate(column.values)}
    return Typed(column, np.array([*map(code_of.get, words), np.nan], dtype=np.float64)[codes])


def _plain(name: str, values: pa.ChunkedArray, table: RawTable) -> Written | Typed:
    kind = values.type
    if pa.types.is_decimal(kind) or pa.types.is_float32(kind):
        # Cast through text, so that 0.1 is the 0.1 of a CSV file and not 0.10000000149.
        numbers = _floats(values.cast(pa.string()))
        if pa.types.is_decimal(kind) and np.any(np.abs(numbers) >= 2**53):
            with suppress(pa.ArrowInvalid):  # With fractions they are amounts, and not ids.
                return Written.of_strings(name, values.cast(pa.decimal256(76)).cast(pa.string()))
        return Typed(Column(name), numbers)
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return Typed(Column(name), _floats(values))
    if pa.types.is_integer(kind) and not np.any(np.abs(numbers := _floats(values)) >= 2**53):
        return Typed(Column(name), numbers)
    if pa.types.is_duration(kind):
        return Typed(Column(name), _floats(values.cast(pa.int64())) / _TICKS_PER_SECOND[kind.unit])
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return Typed(Column(name, "date"), _dates(name, values, table))
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_time(kind):
        return Written.of_strings(name, pc.cast(values, pa.string()))
    if _is_binary(kind):
        return Written.of_strings(name, values)
    table.warn("nested_values", f"The column {quoted(name)} holds {kind}, kept as text.", name)
    return Written.of_values(name, map(_as_text, values.to_pylist()))


def _dates(name: str, values: pa.ChunkedArray, table: RawTable) -> Floats:
    stamps = values.cast(pa.timestamp("ms", getattr(values.type, "tz", None)), safe=False)
    cells = _floats(stamps.cast(pa.int64())) / 1000
    if (beyond := (cells < EARLIEST) | (cells > LATEST)).any():
        message = f"Dates in {quoted(name)} beyond the years 1 to 9999 count as missing."
        table.warn("date_out_of_range", message, name, beyond)
        cells[beyond] = np.nan
    return cells


def _as_text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)
