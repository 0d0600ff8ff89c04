"""Write datasets and predictions as files, a chunk of bytes at a time."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import orjson
from pydantic_core import to_json

from pukeko.arrays import Floats
from pukeko.table.cells.numerals import PLAIN
from pukeko.table.dataset import Dataset
from pukeko.table.labels import spelled
from pukeko.table.lazy import row_groups
from pukeko.table.schema import Column

ExportFormat = Literal["csv", "arff", "parquet"]

MEDIA_TYPES: dict[ExportFormat, str] = {
    "csv": "text/csv; charset=utf-8",
    "arff": "text/plain; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
}
# Metadata that the formats have no field for, stored where other programs ignore it.
ORDERED_COMMENT = "% ordered"
COLUMN_KEY = b"pukeko.column"
WEIGHT_KEY = b"pukeko.weight"

_CHUNK_CELLS = 1 << 18
_PARQUET_GROUP_CELLS = 1 << 23
_FORMULA_START = r"\s*[-+=@\uff0d\uff0b\uff1d\uff20]"
_FORMULA = re.compile(rf"(?!(?:{PLAIN}|[-+][0-9.,]*(?: ?[%€])?)\Z)(?:[\t\r]|{_FORMULA_START})")
# In locales that separate by semicolons, a spreadsheet starts a cell after each, even in quotes.
_INNER_FORMULA = re.compile(r"([;\t\r\n])(?=[ \"]*+(?:[=@]|[-+][^;\t\r\n(|!]*+[(|!]))")
_CSV_SPECIAL = re.compile(r'[",;|\t\r\n]|^ | $')
_ARFF_BARE = re.compile(r"[A-Za-z0-9_.+<>=/()-]+")
_ARFF_ESCAPES = str.maketrans(
    {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t", "%": "\\%"}
)
_ARFF_DATE = "date \"yyyy-MM-dd'T'HH:mm:ss.SSS\""


def write_dataset(dataset: Dataset, format: ExportFormat, name: str = "data") -> Iterator[bytes]:
    if format == "arff":
        return write_arff(dataset, name)
    return write_csv(dataset) if format == "csv" else write_parquet(dataset)


def write_csv(dataset: Dataset, header: bool = True) -> Iterator[bytes]:
    """Yield CSV that is safe in a spreadsheet: formula-like text gets a leading apostrophe."""
    if header:
        yield _csv_line(column.name for column in dataset.columns).encode()
    empty_row = "," * (len(dataset.columns) - 1)
    for _, lines in _lines(dataset, _csv_cell, "", _csv_dates):
        if empty_row in lines:  # Readers skip a row with nothing in it.
            lines = [f"?{line}" if line == empty_row else line for line in lines]
        yield ("\n".join(lines) + "\n").encode()


def csv_words(column: Column, cells: Floats) -> list[str]:
    """Return the cells as a CSV export writes them, before any quoting."""
    return _fields(column, cells, np.array([*column.values, ""], dtype=object), _csv_dates)


def write_csv_rows(names: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """As `write_csv`, for rows of strings, numbers, booleans and None."""
    return (_csv_line(row).encode() for row in (names, *rows))


def as_text(value: object) -> str:
    """Return a JSON value as the text of a cell."""
    if value is None or value != value:
        return ""
    return to_json(value).decode() if isinstance(value, list | dict) else str(spelled(value))


def write_arff(dataset: Dataset, relation: str = "data") -> Iterator[bytes]:
    attributes = (f"@attribute {_arff_word(c.name)} {_arff_type(c)}\n" for c in dataset.columns)
    yield f"@relation {_arff_word(relation or 'data')}\n\n{''.join(attributes)}\n@data\n".encode()
    for part, lines in _lines(dataset, _arff_word, "?", _arff_dates):
        if part.weights is not None:
            weights = _numbers(part.weights)
            lines = [f"{line},{{{weight}}}" for line, weight in zip(lines, weights, strict=True)]
        yield ("\n".join(lines) + "\n").encode()


def write_parquet(dataset: Dataset) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    labels = [pa.array(column.values, pa.string()) for column in dataset.columns]

    def arrow(column: Column, cells: Floats, values: Any) -> Any:
        missing = np.isnan(cells)
        if column.type == "date":
            return pa.array(_milliseconds(cells), pa.timestamp("ms"), mask=missing)
        if not column.is_coded:
            return pa.array(cells, mask=missing)
        codes = pa.array(np.nan_to_num(cells).astype(np.int32), mask=missing)
        if column.type == "text":
            return values.take(codes)
        return pa.DictionaryArray.from_arrays(codes, values, ordered=column.ordered)

    def arrays(part: Dataset) -> list[Any]:
        weights = [] if part.weights is None else [pa.array(part.weights)]
        return [*map(arrow, part.columns, (cells[:] for cells in part.cells), labels), *weights]

    # Free text is described without its values, which would be the whole column again.
    described = [replace(c, values=()) if c.type == "text" else c for c in dataset.columns]
    notes = [(column.name, {COLUMN_KEY: orjson.dumps(column)}) for column in described]
    weight_name = "weight"
    while weight_name in dataset.positions:
        weight_name += "_"
    notes.append((weight_name, {WEIGHT_KEY: b"true"}))
    schema = pa.schema(
        pa.field(name, array.type, metadata=note)
        for (name, note), array in zip(notes, arrays(dataset.take(slice(0))), strict=False)
    )
    sink = _Outbox()
    with pq.ParquetWriter(sink, schema) as writer:
        for rows in _chunks(dataset, _PARQUET_GROUP_CELLS):
            writer.write_table(pa.Table.from_arrays(arrays(dataset.take(rows)), schema=schema))
            yield sink.collect()
    yield sink.collect()


class _Outbox(io.BytesIO):
    """A buffer that is emptied as it is sent. Arrow tracks the file offset itself."""

    def collect(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def _chunks(dataset: Dataset, cells: int) -> Iterator[slice]:
    size = max(64, cells // len(dataset.columns))
    return (slice(start, start + size) for start in range(0, len(dataset), size))


def _lines(
    dataset: Dataset,
    spell: Callable[[str], str],
    missing: str,
    spell_dates: Callable[[Floats], list[str]],
) -> Iterator[tuple[Dataset, list[str]]]:
    for group in map(dataset.take, row_groups(len(dataset))):
        labels = [_labels(*group[column.name], spell, missing) for column in group.columns]
        for part in map(group.take, _chunks(group, _CHUNK_CELLS)):
            fields = [
                _fields(column, cells[:], words, spell_dates)
                for column, cells, words in zip(part.columns, part.cells, labels, strict=True)
            ]
            yield part, list(map(",".join, zip(*fields, strict=True)))


def _labels(column: Column, cells: Floats, spell: Callable[[str], str], missing: str) -> np.ndarray:
    """Spell the categories that these cells have. A text column may have millions of others."""
    labels = np.full(len(column.values) + 1, missing, dtype=object)
    if column.is_coded:
        used = np.unique(cells[~np.isnan(cells)]).astype(np.intp)
        labels[used] = [spell(column.values[code]) for code in used.tolist()]
    return labels


def _fields(
    column: Column, cells: Floats, labels: np.ndarray, spell_dates: Callable[[Floats], list[str]]
) -> list[str]:
    """Format cells. `labels` are the categories as written, then the text for missing."""
    if column.is_coded:
        return list(labels[np.nan_to_num(cells, nan=-1).astype(np.intp)].tolist())
    fields = spell_dates(cells) if column.type == "date" else _numbers(cells)
    if column.reading.decimal == ",":  # Models trained on it would read 1.125 as 1125.
        fields = [f"{field}0" if field[-4:-3] == "." else field for field in fields]
    for row in np.flatnonzero(np.isnan(cells)).tolist():
        fields[row] = labels[-1]
    return fields


def _numbers(cells: Floats) -> list[str]:
    """Format floats as the shortest text that round-trips. orjson is ten times faster at it."""
    text = orjson.dumps(cells + 0.0, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()
    return f"{text},".replace(".0,", ",").split(",")[:-1]


def _milliseconds(cells: Floats) -> np.ndarray:
    return np.round(np.nan_to_num(cells) * 1000).astype(np.int64)


def _arff_dates(cells: Floats) -> list[str]:
    return list(np.datetime_as_string(_milliseconds(cells).astype("datetime64[ms]")).tolist())


def _csv_dates(cells: Floats) -> list[str]:
    return [text.removesuffix(".000").removesuffix("T00:00:00") for text in _arff_dates(cells)]


def _csv_line(values: Iterable[object]) -> str:
    return (",".join(map(_csv_cell, map(as_text, values))) or '""') + "\n"


def _csv_cell(text: str) -> str:
    if _FORMULA.match(text):
        text = "'" + text
    if not _CSV_SPECIAL.search(text):
        return text
    return '"' + _INNER_FORMULA.sub(r"\1'", text).replace('"', '""') + '"'


def _arff_word(word: str) -> str:
    return word if _ARFF_BARE.fullmatch(word) else f"'{word.translate(_ARFF_ESCAPES)}'"


def _arff_type(column: Column) -> str:
    if column.type == "nominal":
        values = "{" + ",".join(map(_arff_word, column.values)) + "}"
        return f"{values} {ORDERED_COMMENT}" if column.ordered else values
    return {"numeric": "numeric", "text": "string", "date": _ARFF_DATE}[column.type]
