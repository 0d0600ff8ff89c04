"""Return columns to the user exactly as they were uploaded."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pukeko.arrays import Bools
from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.io.by_schema import read_columns
from pukeko.io.columns.categories import type_of_words
from pukeko.io.encoder import Ways
from pukeko.io.raw import ALL_ROWS, RawTable, Typed, Written, dataset_of, raw_table
from pukeko.io.writers import csv_words
from pukeko.table.cells.words import MISSING_AMONG_NUMBERS, match_names, natural_order
from pukeko.table.dataset import Dataset
from pukeko.table.schema import Column, Schema


def kept_columns(table: RawTable, names: Sequence[str]) -> dict[str, list[str | float | None]]:
    """Return each named column as JSON values, with None for an empty cell."""
    columns = {column.name: column for column in table.columns}
    matches = match_names(names, columns)
    for name in names:
        if name not in matches:
            raise InvalidInput(
                "unknown_column",
                f"The file has no column {quoted(name)} to keep. {suggestion(name, columns)}",
            )
    return {name: _as_json(columns[matches[name]]) for name in names}


def text_of(dataset: Dataset, rows: slice = ALL_ROWS) -> Dataset:
    """Return the dataset with each value that was parsed from text replaced by that text."""
    table = raw_table(dataset, rows).data_rows()
    return dataset_of([_verbatim(column) for column in table.columns], table)


def records_as_read(
    schema: Schema, dataset: Dataset, rows: slice, ways: Ways
) -> list[dict[str, str | float | None]]:
    """Return some rows' features as a model parses them. Unreadable cells keep their text."""
    records: list[dict[str, str | float | None]] = [{} for _ in range(len(dataset))[rows]]
    found = read_columns(schema.features, raw_table(dataset, rows).data_rows(), ways)
    for name in (feature.name for feature in schema.features if feature.name in found):
        column, cells, mismatches = found[name]
        for record, cell in zip(records, cells[:].tolist(), strict=True):
            record[name] = column.to_json(cell)
        for mismatch in mismatches:
            for number, word in zip(mismatch.rows, mismatch.words, strict=True):
                if records[number][name] is None:
                    records[number][name] = word
    return records


def beside_answers(schema: Schema, dataset: Dataset) -> Dataset:
    """Return every record of a dataset, to be written next to a model's predictions.

    Numbers and dates that the model uses are given as it parsed them. Any other column keeps its
    type only if exporting it reproduces the original text.
    """
    table = raw_table(dataset)
    quantities = [c for c in (*schema.features, schema.target) if not c.is_coded]
    names = match_names((column.name for column in quantities), dataset.positions)
    read = {
        names[name]: Typed(column, cells).renamed(names[name])
        for name, (column, cells, mismatches) in read_columns(quantities, table).items()
        if not any(mismatch.is_refused for mismatch in mismatches)
    }
    own = map(Typed, dataset.columns, dataset.cells)
    columns = [
        read.get(typed.name) or _unchanged(source, typed, table.is_data)
        for source, typed in zip(table.columns, own, strict=True)
    ]
    return dataset_of(columns, replace(table, is_data=None))


def _unchanged(source: Written | Typed, typed: Typed, is_data: Bools | None) -> Typed:
    if isinstance(source, Typed):
        return typed if np.array_equal(source.is_empty(), typed.is_empty()) else _verbatim(source)
    meanings = source.by_word(typed.cells, is_data)
    for word, spelt in zip(
        source.words.to_pylist(), csv_words(typed.column, meanings), strict=True
    ):
        if word != spelt and (spelt or word.lower() not in MISSING_AMONG_NUMBERS):
            return _verbatim(source)
    return Typed(typed.column, source.by_row(meanings))


def _verbatim(column: Written | Typed) -> Typed:
    if isinstance(column, Typed):
        return column.without((math.inf, -math.inf))
    words = column.words.to_pylist()
    values = list(filter(None, dict.fromkeys(words)))
    kind = type_of_words(values, len(column.codes))
    values = natural_order(values) if kind == "nominal" else values
    codes = {value: float(code) for code, value in enumerate(values)}
    meanings = np.array([codes.get(word, np.nan) for word in words])
    return Typed(Column(column.name, kind, tuple(values)), column.by_row(meanings))


def _as_json(column: Written | Typed) -> list[str | float | None]:
    if isinstance(column, Typed):
        return [column.column.to_json(cell) for cell in _verbatim(column).cells.tolist()]
    words = [word or None for word in column.words.to_pylist()]
    if column.is_number is not None:
        for code in np.flatnonzero(column.is_number).tolist():
            word = words[code] or "nan"
            if word.lstrip("-").isdecimal():  # JSON writers stop at 64 bits.
                words[code] = int(word) if abs(int(word)) < 2**63 else word
            elif math.isfinite(float(word)):
                words[code] = float(word)
    return [words[code] for code in column.codes.tolist()]
