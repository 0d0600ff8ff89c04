"""JSON and JSON Lines."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from pukeko.errors import InvalidInput, listed, quoted
from pukeko.io.encoder import flattened
from pukeko.io.formats.grid import read_grid
from pukeko.io.limits import Limits
from pukeko.io.options import Format, ReadAs, ReadOptions
from pukeko.io.raw import RawTable, Written, unique_names
from pukeko.table.cells.mismatches import row_place
from pukeko.table.cells.words import fold_case, tidy

_SPACE = re.compile(r"[\s\x1a]*")
_NESTING = frozenset({list, dict})
_SHAPES = 'Send an array of objects, one for each row: [{"age": 31, "housing": "own"}].'

Record = dict[str, Any]


def read_json(
    data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]
) -> RawTable:
    documents = list(_documents(data.decode(), limits))
    limits.check("max_json_depth", _depth(documents), "levels of arrays and objects")
    many = len(documents) > 1 or options.format == "jsonl"
    kind: Format = "jsonl" if many else "json"
    rows = documents if many or not documents else _rows_in(documents[0], limits)
    try:
        if rows and all(type(row) is list for row in rows):
            table = _read_arrays(rows, options, limits, expected, kind)
        else:
            table = _read_objects(rows, limits, kind)
    except UnicodeEncodeError as error:
        raise InvalidInput(
            "bad_json", f"The text {quoted(error.object)} holds half of a surrogate pair."
        ) from None
    if len(documents) == 1 and (beside := _keys_beside(rows, documents[0])):
        table.warn("other_keys", f"Only the array of rows was read, and not {listed(beside)}.")
    return table


def _documents(text: str, limits: Limits) -> Iterator[Any]:
    """Yield each JSON value. The standard parser accepts Python's NaN and keeps long ids."""
    decoder = json.JSONDecoder(object_pairs_hook=_record, strict=False)
    end = 0
    try:
        while (space := _SPACE.match(text, end)) and space.end() < len(text):
            document, end = decoder.raw_decode(text, space.end())
            if type(document) is dict:  # Interned, or each line would copy every key.
                document = dict(zip(map(sys.intern, document), document.values(), strict=True))
            yield document
    except RecursionError:
        limits.check("max_json_depth", sys.maxsize, "levels of arrays and objects")
    except json.JSONDecodeError as error:
        raise InvalidInput(
            "bad_json",
            f"The JSON is broken in line {error.lineno}, column {error.colno}, at "
            f"{quoted(text[error.pos : error.pos + 20])}: {error.msg}. JSON has double quotes, "
            "no comments and no comma after the last item.",
        ) from None
    except ValueError:
        raise InvalidInput("bad_json", "The JSON holds a number of thousands of digits.") from None


def _record(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) == len(pairs):
        return record
    names, values = zip(*pairs, strict=True)
    return dict(zip(unique_names(names), values, strict=True))


def _depth(level: list[Any]) -> int:
    depth = 0
    while level := [value for value in level if type(value) in _NESTING]:
        depth += 1
        contents = (value.values() if type(value) is dict else value for value in level)
        level = [*chain.from_iterable(filter(_nests, contents))]
    return depth


def _nests(values: Iterable[Any]) -> bool:
    return not _NESTING.isdisjoint(map(type, values))


def _rows_in(document: Any, limits: Limits) -> list[Any]:
    """Return the rows of an array, an object around one, or a layout that pandas writes."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = unique_names(map(str, document["columns"]))
        if all(type(row) is list and len(row) == len(names) for row in document["data"]):
            return [dict(zip(names, row, strict=True)) for row in document["data"]]
    arrays = {name: value for name, value in document.items() if isinstance(value, list)}
    tables = [name for name, array in arrays.items() if array and type(array[0]) in (list, dict)]
    if len(tables) > 1:
        raise InvalidInput("bad_json", f"The JSON has several tables: {listed(tables)}. {_SHAPES}")
    if tables:
        return arrays[tables[0]]
    if arrays and len(arrays) == len(document):
        if len(set(map(len, arrays.values()))) > 1:
            raise InvalidInput("bad_json", f"The JSON's arrays differ in length. {_SHAPES}")
        return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]
    if document and all(isinstance(value, dict) for value in document.values()):
        labels = dict.fromkeys(chain.from_iterable(document.values()))
        if all(label.isdecimal() for label in document) or not all(map(str.isdecimal, labels)):
            return list(document.values())
        limits.check_shape(len(labels), len(document))
        return [{name: cells.get(label) for name, cells in document.items()} for label in labels]
    return [document]


def _keys_beside(rows: list[Any], document: Any) -> list[str]:
    if not isinstance(document, dict) or not any(value is rows for value in document.values()):
        return []
    return [key for key, value in document.items() if value is not rows]


def _read_arrays(
    rows: list[list[Any]],
    options: ReadOptions,
    limits: Limits,
    expected: Collection[str],
    kind: Format,
) -> RawTable:
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InvalidInput(
                "ragged_row",
                f"There are {len(row)} values in array {number}, where the first has "
                f"{len(rows[0])}. Write null for a missing value.",
            )
    grid = [_as_scalars(row) for row in rows]
    return read_grid(grid, options, limits, expected, "array", ReadAs(format=kind))


def _read_objects(records: list[Any], limits: Limits, kind: Format) -> RawTable:
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            shown = quoted(json.dumps(record))
            raise InvalidInput(
                "bad_json", f"The JSON has {shown} in {row_place(row)}, not an object. {_SHAPES}"
            )
        if dict in map(type, record.values()):
            records[row] = dict(flattened(record))
    table = RawTable([], np.arange(1, len(records) + 1), "record", ReadAs(format=kind))
    keys = dict.fromkeys(chain.from_iterable(records))
    limits.check_shape(len(records), len(keys))
    groups = _same_columns(keys, records)
    for name, (key, *others) in zip(
        unique_names(group[0] for group in groups), groups, strict=True
    ):
        values = [record.get(key) for record in records]
        for other in others:
            values = [
                record.get(other, value) for record, value in zip(records, values, strict=True)
            ]
        if len(spellings := dict.fromkeys(map(tidy, (key, *others)))) > 1:
            table.warn("merged_columns", f"The keys {listed(spellings)} were read as one.", name)
        if _nests(values):
            message = f"The column {quoted(name)} holds arrays, which were kept as their JSON text."
            table.warn("nested_values", message, name)
            values = _as_scalars(values)
        table.columns.append(Written.of_values(name, values))
    return table


def _same_columns(keys: Iterable[str], records: list[Record]) -> list[list[str]]:
    """Group keys that differ only in case or outer spaces, unless a record has two of them."""
    alike: dict[str, list[str]] = {}
    for key in keys:
        alike.setdefault(fold_case(key), []).append(key)
    groups = []
    for group in alike.values():
        apart = len(group) > 1 and any(len(record.keys() & group) > 1 for record in records)
        groups += [[key] for key in group] if apart else [group]
    order = {key: position for position, key in enumerate(keys)}
    return sorted(groups, key=lambda group: order[group[0]])


def _as_scalars(values: list[Any]) -> list[Any]:
    return [
        (json.dumps(value, ensure_ascii=False) if value else None)
        if isinstance(value, list | dict)
        else value
        for value in values
    ]
