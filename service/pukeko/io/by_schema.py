"""Read a file's or a dataset's columns by a model's schema, without inferring types again."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, get_args

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.io.columns.both_ways import BothWays, read_dates, read_numbers
from pukeko.io.columns.conventions import GUESSES, Conventions
from pukeko.io.encoder import Encoded, Ways, misspellings
from pukeko.io.layout.total_labels import total_label
from pukeko.io.options import SHEET
from pukeko.io.raw import RawTable, Typed, Written
from pukeko.notices import condensed
from pukeko.table.cells.mismatches import Fault, Mismatch, no_known_columns, settle
from pukeko.table.cells.numerals import read_known_number
from pukeko.table.cells.reader import CellReader
from pukeko.table.cells.spellings import merged_spellings
from pukeko.table.cells.words import match_names, natural_order, tidy
from pukeko.table.lazy import Cells, coded, in_memory, matrix_of
from pukeko.table.reading import Quantity
from pukeko.table.schema import Column
from pukeko.table.texts import set_texts_aside


class ReadColumn(NamedTuple):
    """A parsed column. `column` is the model's, with the `reading` used for these rows."""

    column: Column
    source: Cells
    mismatches: list[Mismatch]

    @property
    def cells(self) -> Floats:
        return self.source[:]


def encode_table(
    features: Sequence[Column],
    table: RawTable,
    *,
    strict: bool = False,
    row_errors: bool = False,
    lazily: bool = False,
) -> Encoded:
    """Encode a table as `Encoder.encode_records` does rows. Warnings include the table's own.

    lazily: whether a long table may give a `LazyMatrix`.
    """
    names = dict.fromkeys(column.name for column in table.columns)
    matches = match_names((feature.name for feature in features), names)
    if features and not matches:
        sheet = table.read_as.sheet
        where = f"the sheet {quoted(sheet)} ({SHEET} can choose another)" if sheet else "the table"
        raise no_known_columns(
            (feature.name for feature in features), names, where, [SHEET] * bool(sheet)
        )
    meant = misspellings([feature.name for feature in features], names, matches)
    found = read_columns(features, table)
    mismatches: list[Mismatch] = []
    for feature in features:
        if (read := found.get(feature.name)) is not None:
            mismatches += filter(None, (_without_total_labels(m, table) for m in read.mismatches))
        else:
            hint = [meant.get(feature.name, "")]
            mismatches.append(Mismatch("absent_column", feature, range(len(table)), hint))
    for notice in table.notices:
        if strict and notice.code in GUESSES:
            detail = f"{notice.message} Under 'strict' nothing is guessed."
            raise InvalidInput(notice.code, detail, notice.options)
    errors: dict[int, InvalidInput] = {}
    notices = settle(mismatches, errors, strict=strict, row_errors=row_errors, place=table.place)
    x = _matrix(features, found, len(table))
    notices = (*condensed(table.notices), *notices)
    return Encoded(x if lazily else in_memory(x), notices, errors, ways_of(found))


def encode_part(features: Sequence[Column], part: RawTable, ways: Ways) -> Floats:
    """Return some rows of what `encode_table` gave for the whole table, given its `ways`."""
    return in_memory(_matrix(features, read_columns(features, part, ways), len(part)))


def ways_of(found: Mapping[str, ReadColumn]) -> Ways:
    kinds: tuple[Quantity, ...] = get_args(Quantity)
    return {
        name: read.column.reading.first_way(kind)
        for name, read in found.items()
        for kind in kinds
        if read.column.type == kind
    }


def _matrix(features: Sequence[Column], found: Mapping[str, ReadColumn], rows: int) -> Floats:
    absent = coded(np.array([np.nan]), np.zeros(rows, dtype=np.uint8))
    read = [found.get(feature.name) or ReadColumn(feature, absent, []) for feature in features]
    _, texts = set_texts_aside([own.column for own in read])
    return matrix_of([own.source for own in read], rows, texts)


def _without_total_labels(mismatch: Mismatch, table: RawTable) -> Mismatch | None:
    """Ignore labels of totals rows among numbers or dates, so they do not fail the file."""
    if table.is_data is None or mismatch.feature.is_coded:
        return mismatch
    counts = table.is_data[mismatch.rows]
    for at in np.flatnonzero(~counts).tolist():
        counts[at] = total_label(mismatch.words[at]) is None
    rows, words = list(compress(mismatch.rows, counts)), list(compress(mismatch.words, counts))
    return replace(mismatch, rows=rows, words=words) if rows else None


def encode_target(target: Column, table: RawTable) -> Typed:
    """Encode a test set's target with the model's class codes. Unseen classes are appended."""
    read = read_columns([target], table).get(target.name)
    if read is None:
        raise InvalidInput(
            "unknown_column",
            f"The dataset has no column {quoted(target.name)}, which the model predicts. "
            + suggestion(target.name, (column.name for column in table.columns)),
        )
    if target.is_coded:
        return with_new_categories(read)
    table.notices += settle(read.mismatches, {}, strict=False, row_errors=False, place=table.place)
    return Typed(read.column, read.cells)


def with_new_categories(read: ReadColumn) -> Typed:
    """Return the column with its unseen values appended as new categories."""
    if not read.mismatches:
        return Typed(read.column, read.source)
    (unseen,) = read.mismatches
    counts = Counter(unseen.words)
    merged = merged_spellings(counts) if read.column.reading.merge_case else {}
    values = (*read.column.values, *natural_order(counts.keys() - merged.keys()))
    codes = {value: code for code, value in enumerate(values)}
    cells = read.cells.copy()
    cells[unseen.rows] = [codes[merged.get(word, word)] for word in unseen.words]
    return Typed(replace(read.column, values=values), cells)


def read_columns(
    columns: Sequence[Column], table: RawTable, ways: Ways | None = None
) -> dict[str, ReadColumn]:
    """Parse each of a model's columns that the table has, keyed by the model's name for it.

    ways: where these are some rows of a file, how all of it was read.
    """
    sources = {source.name: source for source in table.columns}
    matches = match_names((column.name for column in columns), sources)
    conventions = Conventions(table)
    found: dict[str, ReadColumn] = {}
    quantities: list[tuple[CellReader, BothWays]] = []
    for column in columns:
        if column.name not in matches:
            continue
        source = sources[matches[column.name]]
        reading = column.reading.with_missing(table.options_for(source.name).missing)
        reader = CellReader(replace(column, reading=reading))
        if column.type == "text" and not column.values:
            found[column.name] = _read_texts(reader, source)
        elif isinstance(source, Typed) and (cells := _reusable_cells(reader, source)) is not None:
            found[column.name] = ReadColumn(reader.column, cells, [])
        elif column.is_coded:
            found[column.name] = _read_categories(reader, source)
        else:
            quantities.append((reader, both := _read_both_ways(reader, source)))
            conventions.observe(both, reader.first_way)
    for reader, both in quantities:
        if ways is not None and reader.column.name in ways:
            first = ways[reader.column.name]
        else:
            first = conventions.choose_for_model(both, reader.first_way)
        column = replace(reader.column, reading=reader.column.reading.with_way(both.type, first))
        is_given = table.options_for(both.written.name).first_way(both.type) is not None
        found[column.name] = _read_quantities(CellReader(column, is_given), both)
    return found


def _reusable_cells(reader: CellReader, source: Typed) -> Cells | None:
    """Return a typed column's cells if parsing each would change nothing more, else None."""
    ours, theirs = reader.column, source.column
    if ours.is_coded:
        return source.source if theirs.values == tuple(reader.codes) == ours.values else None
    if theirs.type != ours.type or ours.reading.unit == "%" or np.isinf(source.cells).any():
        return None
    return source.without(reader.missing_values).source


def _read_categories(reader: CellReader, source: Written | Typed) -> ReadColumn:
    written = source if isinstance(source, Written) else source.written()
    meanings = np.full(len(written.words), np.nan)
    filled = np.ones(len(meanings), dtype=bool)
    filled[written.codes[source.is_empty()]] = False
    return _read_one_by_one(reader, written, meanings, filled)


def _read_texts(reader: CellReader, source: Written | Typed) -> ReadColumn:
    written = source if isinstance(source, Written) else source.written()
    texts = list(map(reader.text, written.words.to_pylist()))
    codes = {text: code for code, text in enumerate(dict.fromkeys(filter(None, texts)))}
    meanings = np.array([codes[text] if text else np.nan for text in texts], dtype=np.float64)
    return ReadColumn(replace(reader.column, values=tuple(codes)), written.by_row(meanings), [])


def _read_both_ways(reader: CellReader, source: Written | Typed) -> BothWays:
    written = source if isinstance(source, Written) else source.written()
    if reader.kind == "date":
        return read_dates(written, reader.both_ways).without(reader.markers)
    return read_numbers(written, read_known_number).without(reader.markers)


def _read_quantities(reader: CellReader, both: BothWays) -> ReadColumn:
    """Parse numbers or dates. Ordinary words are parsed in bulk, the rest by `reader`."""
    first = reader.first_way is not False
    meanings = both.values(first)
    unusual = both.unreadable | np.isinf(meanings)
    if both.type == "numeric" and (scale := reader.column.reading.scale):
        may_be_misread = both.ambiguous | (reader.column.reading.unit == "%")
        unusual |= both.has_sign | (may_be_misread & (np.abs(meanings) > scale))
    meanings[np.isin(meanings, [*reader.missing_values])] = np.nan
    read = _read_one_by_one(reader, both.written, meanings, unusual)
    if both.ambiguous.any() and (both.only_second if first else both.only_first).any():
        read.mismatches.append(_mismatch("mixed_conventions", reader, both.written, both.ambiguous))
    return read


def _read_one_by_one(
    reader: CellReader, written: Written, meanings: Floats, chosen: Bools
) -> ReadColumn:
    """Parse the `chosen` words into `meanings`. Both arrays have the shape (words,)."""
    faulty: dict[Fault, list[int]] = {}
    words = written.words.filter(chosen).to_pylist() if chosen.any() else []
    for code, word in zip(np.flatnonzero(chosen).tolist(), words, strict=True):
        is_number = written.is_number is not None and bool(written.is_number[code])
        meanings[code], fault = reader.read(word, is_number)
        if fault:
            faulty.setdefault(fault, []).append(code)
    mismatches = [
        _mismatch(fault, reader, written, np.isin(np.arange(len(meanings)), codes))
        for fault, codes in faulty.items()
    ]
    return ReadColumn(reader.column, written.by_row(meanings), mismatches)


def _mismatch(fault: Fault, reader: CellReader, written: Written, words: Bools) -> Mismatch:
    rows = np.flatnonzero(words[written.codes])
    spelt = np.empty(len(words), dtype=object)
    spelt[words] = [tidy(word) for word in written.words.filter(words).to_pylist()]
    # A list would take 40 bytes for each row.
    listed = array("q", rows.astype(np.int64).tobytes())
    return Mismatch(fault, reader.column, listed, spelt[written.codes[rows]].tolist())
