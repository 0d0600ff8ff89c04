"""The raw table that every format is read into, before column types are inferred."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pukeko.arrays import Bools, Codes, Floats
from pukeko.errors import Option
from pukeko.io.options import ColumnOptions, ReadAs
from pukeko.notices import MAX_ROWS_LISTED, Notice
from pukeko.table.cells.mismatches import row_place
from pukeko.table.cells.words import PADDING, tidied, tidy
from pukeko.table.dataset import Dataset
from pukeko.table.labels import spelled
from pukeko.table.lazy import Cells, Rows, coded, picked
from pukeko.table.prepared import as_nominal
from pukeko.table.reading import Quantity
from pukeko.table.schema import Column

# Words that recur less than this are not worth looking for.
MAX_DISTINCT_SHARE = 0.9
NUMBER_CHARACTERS = b"0123456789+-., ?"
_SAMPLE = 10_000
ALL_ROWS = slice(None)
_NO_OPTIONS = ColumnOptions()


@dataclass(frozen=True, eq=False)
class Written:
    """A column of text. Recurring strings ("words") are stored, and so parsed, only once.

    words: Arrow strings, untrimmed, each used by some row. An empty cell is "".
    codes: (rows,) indices into `words`.
    is_number: (words,) where the file held a number, which no decimal mark can change.
    """

    name: str
    words: pa.Array
    codes: Codes
    is_number: Bools | None = None

    @staticmethod
    def of_strings(name: str, strings: pa.ChunkedArray) -> Written:
        words = strings.cast(pa.large_string())
        words = words.fill_null("") if words.null_count else words
        if not len(words) or len(words[:_SAMPLE].unique()) > MAX_DISTINCT_SHARE * min(
            len(words), _SAMPLE
        ):
            return Written(name, words.combine_chunks(), np.arange(len(words), dtype=np.int32))
        encoded = words.dictionary_encode().combine_chunks()
        return Written(name, encoded.dictionary, narrowed(encoded.indices.to_numpy()))

    @staticmethod
    def of_values(name: str, values: Iterable[Any]) -> Written:
        """Build a column from workbook or JSON cells, each of which has its own type."""
        # Python holds True and 1 to be the same key.
        values = [spell(value) if type(value) is bool else value for value in values]
        index = {value: code for code, value in enumerate(dict.fromkeys(values))}
        codes = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
        words = pa.array([spell(value) for value in index], pa.large_string())
        is_number = np.array([isinstance(value, int | float) for value in index], dtype=bool)
        return Written(name, words, codes, is_number)

    def word(self, code: int) -> str:
        return tidy(self.words[int(code)].as_py())

    def cell(self, row: int) -> str:
        return self.word(self.codes[row])

    def rows_with(self, word: str) -> Bools:
        same: Bools = pc.equal(pc.utf8_trim(self.words, PADDING), word).to_numpy(False)
        return same[self.codes]

    def is_empty(self) -> Bools:
        empty: Bools = pc.equal(pc.binary_length(self.words), 0).to_numpy(False)
        return empty[self.codes]

    def has_only(self, characters: bytes) -> bool:
        """Whether no word has any other character. Far quicker than a pattern on each word."""
        return not bytes(text_of_words(self.words)[1]).translate(None, characters)

    def by_row(self, meanings: Floats) -> Cells:
        """Return each row's cell, given what each word means."""
        return coded(meanings, self.codes)

    def by_word(self, cells: Floats, rows: Bools | None = None) -> Floats:
        """Return each word's parsed value, (words,), from the `cells` of all rows or `rows`."""
        meanings = np.full(len(self.words), np.nan)
        meanings[self.codes if rows is None else self.codes[rows]] = cells
        return meanings

    def first_row(self, among_words: Bools) -> int:
        return int(np.argmax(among_words[self.codes]))

    def take(self, rows: Rows) -> Written:
        return self.with_words(*renumbered(self.codes[rows], len(self.words)))

    def renamed(self, name: str) -> Written:
        return Written(name, self.words, self.codes, self.is_number)

    def with_words(self, used: Codes, codes: Codes) -> Written:
        is_number = None if self.is_number is None else self.is_number[used]
        return Written(self.name, self.words.take(used), codes, is_number)


@dataclass(frozen=True, eq=False)
class Typed:
    """A column whose type is known: declared by the file, or already inferred."""

    column: Column
    source: Cells

    @property
    def cells(self) -> Floats:
        return self.source[:]

    @property
    def name(self) -> str:
        return self.column.name

    def take(self, rows: Rows) -> Typed:
        return Typed(self.column, *picked([self.source], rows))

    def is_empty(self) -> Bools:
        return np.isnan(self.cells)

    def renamed(self, name: str) -> Typed:
        return Typed(replace(self.column, name=name), self.source)

    def without(self, values: Collection[float]) -> Typed:
        """Return this numeric or date column with `values` replaced by NaN."""
        if not values:
            return self
        return Typed(self.column, np.where(np.isin(self.cells, [*values]), np.nan, self.cells))

    def recoded(self, values: Sequence[str]) -> Typed:
        """Return this column with the given categories, in order. Others become missing."""
        if tuple(values) == self.column.values:
            return self
        codes = {value: float(code) for code, value in enumerate(values)}
        meanings = np.array([*(codes.get(value, np.nan) for value in self.column.values), np.nan])
        own = narrowed(np.nan_to_num(self.cells, nan=len(meanings) - 1).astype(np.intp))
        return Typed(replace(self.column, values=tuple(values)), coded(meanings, own))

    def written(self) -> Written:
        column, cells = as_nominal(self.column, self.cells)
        words = pa.array([*column.values, ""], pa.large_string())
        codes = np.nan_to_num(cells, nan=len(column.values)).astype(np.int32)
        is_number = (np.arange(len(words)) < len(column.values)) & (self.column.type == "numeric")
        return Written(self.name, words, codes, is_number).take(slice(None))


@dataclass(eq=False)
class RawTable:
    """A file's columns before type inference, with the source position of each row.

    places: (rows,) the number of each row's line, or of whatever `unit` names.
    is_data: (rows,) false for a blank record or a row of totals. A dataset leaves those out, but
    each still gets a row in a model's predictions. None where every row is data.
    options: by column, the user's reading options.
    proofs: by column, the decimal mark or day/month order that the whole file's values proved.
    """

    columns: list[Written | Typed]
    places: NDArray[np.integer[Any]]
    unit: str
    read_as: ReadAs
    notices: list[Notice] = field(default_factory=list)
    weights: Floats | None = None
    is_data: Bools | None = None
    options: dict[str, ColumnOptions] = field(default_factory=dict)
    proofs: dict[str, tuple[Quantity, bool]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.places)

    def data_rows(self) -> RawTable:
        return self if self.is_data is None else self.take(self.is_data)

    def between(self, rows: slice) -> RawTable:
        """Return these data rows, each with the other records that stand just above it.

        The last data row brings those below it too, so that slices that cover the data cover all.
        """
        if rows == ALL_ROWS:
            return self
        if self.is_data is None:
            return self.take(rows)
        records = record_slice(np.flatnonzero(~self.is_data), len(self), rows)
        return replace(self.take(records), is_data=self.is_data[records])

    def take(self, rows: Rows) -> RawTable:
        """Return a table of these rows, all counted as data."""
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            places=self.places[rows],
            weights=None if self.weights is None else self.weights[rows],
            is_data=None,
        )

    def options_for(self, name: str) -> ColumnOptions:
        return self.options.get(name, _NO_OPTIONS)

    def place(self, row: int) -> str:
        """Describe a row for a message, with its line if it is from a text file or a sheet."""
        if self.unit != "line":
            return row_place(row)
        return f"line {self.places[row]} (row {row}, counted from 0)"

    def warn(
        self,
        code: str,
        message: str,
        column: str | None = None,
        rows: Bools | None = None,
        options: Sequence[Option] = (),
    ) -> None:
        listed = None if rows is None else tuple(np.flatnonzero(rows)[:MAX_ROWS_LISTED].tolist())
        notice = Notice(code=code, message=message, column=column, rows=listed, options=(*options,))
        self.notices.append(notice)

    def note(self, **guesses: object) -> None:
        self.read_as = self.read_as.model_copy(update=guesses)


def text_of_words(words: pa.Array) -> tuple[Codes, memoryview]:
    """Return the bounds of the words in Arrow's buffer, (words + 1,), and the bytes within them."""
    _, offsets, text = words.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(words) + 1, 8 * words.offset)
    return bounds, memoryview(text or b"")[bounds[0] : bounds[-1]]


def record_slice(not_data: Codes, records: int, rows: slice) -> slice:
    """Return the records that `RawTable.between` gives. `not_data`: the rising places of those."""
    start, stop, _ = rows.indices(count := records - len(not_data))
    rows_above = not_data - np.arange(len(not_data))
    first, last = (row + int(np.searchsorted(rows_above, row)) for row in (start, stop))
    return slice(first, records if start < stop == count else last)


def renumbered(codes: Codes, count: int) -> tuple[Codes, Codes]:
    """Return which of `count` codes are used, rising, and each one's place among those."""
    if count > 8 * len(codes):
        used, places = np.unique(codes, return_inverse=True)
        return used, narrowed(places)
    is_used = np.zeros(count, dtype=np.bool_)
    is_used[codes] = True
    return np.flatnonzero(is_used), narrowed(np.maximum(np.cumsum(is_used) - 1, 0))[codes]


def narrowed(counts: Codes) -> Codes:
    """Return whole numbers from 0 up in as few bytes as hold them."""
    return counts.astype(np.min_scalar_type(counts.max(initial=0)), copy=False)


def dataset_of(columns: Sequence[Typed], table: RawTable) -> Dataset:
    """Build a dataset from `columns`, which are the table's data rows once typed."""
    weights = table.weights  # In formats with row weights, every record is data.
    described, cells = tuple(c.column for c in columns), tuple(c.source for c in columns)
    return Dataset(described, cells, weights, table.between)


def raw_table(dataset: Dataset, rows: slice = ALL_ROWS) -> RawTable:
    """Return a dataset's records as they were written, so that they can be parsed again."""
    if dataset.written is None:
        columns: list[Written | Typed] = list(map(Typed, dataset.columns, dataset.cells))
        places, read_as = np.arange(len(dataset)), ReadAs(format="parquet")
        return RawTable(columns, places, "row", read_as, weights=dataset.weights).between(rows)
    table = dataset.written(rows)
    return replace(
        table,
        columns=[*table.columns],
        notices=[],
        options={**table.options},
        proofs={**table.proofs},
    )


def spell(value: object) -> str:
    """Return a typed cell as text that parses back to the same value."""
    if value is None or value != value:
        return ""
    if isinstance(value, datetime | date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return str(spelled(value))


def unique_names(names: Iterable[str]) -> list[str]:
    """Trim names. An empty one becomes `column_N`, by position, and a repeat gets `_2`."""
    names = tidied([*names])
    taken = set(names)
    if len(taken) == len(names) and all(names):
        return names
    uses: Counter[str] = Counter()
    unique = []
    for position, given in enumerate(names, 1):
        name = stem = given or f"column_{position}"
        if uses[stem] or (not given and stem in taken):
            while name in taken:
                uses[stem] = max(uses[stem], 1) + 1
                name = f"{stem}_{uses[stem]}"
        elif given:
            uses[stem] = 1
        taken.add(name)
        unique.append(name)
    return unique


def named(columns: Sequence[Written], names: Sequence[str]) -> list[Written]:
    """Name the columns, and drop those that have neither a name nor a value."""
    return [
        column.renamed(unique)
        for column, given, unique in zip(columns, names, unique_names(names), strict=True)
        if tidy(given) or not column.rows_with("").all()
    ]
