"""Encode JSON rows as a model's matrix. `io.by_schema` does the same for files and datasets."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput
from pukeko.notices import Notice
from pukeko.table.cells.mismatches import Fault, Mismatch, no_known_columns, row_place, settle
from pukeko.table.cells.reader import Cell, CellReader
from pukeko.table.cells.words import fold_case, match_names, tidy
from pukeko.table.labels import spelled
from pukeko.table.schema import Column
from pukeko.table.texts import Texts, with_texts

_ABSENT = object()
# Looking for a misspelt name compares every absent name with every unmatched one.
_MAX_NAMES_COMPARED = 20
_MAX_SHAPES_SEARCHED = 50


# By feature, `Reading.first_way` as it was chosen for a whole file's numbers or dates.
Ways = dict[str, bool | None]


class Encoded(NamedTuple):
    """The matrix `x` (rows, features). Rows in `errors` are in it, but get no prediction."""

    x: Floats
    notices: tuple[Notice, ...]
    errors: dict[int, InvalidInput]
    ways: Ways = {}


class Encoder:
    """Maps rows onto a model's features by name. Build it once; threads may share it.

    An absent column, an unseen category or an infinity counts as missing, with a warning, or
    under `strict` is an error. With `row_errors` an error fails only its own row.
    """

    def __init__(self, features: tuple[Column, ...]) -> None:
        self._readers = {feature.name: CellReader(feature) for feature in features}
        self._text_features = [(at, f.name) for at, f in enumerate(features) if f.type == "text"]
        self._plan = [
            (name, _largest_plain_number(reader.column), reader.missing_values, reader.codes)
            for name, reader in self._readers.items()
        ]

    def encode_records(
        self, rows: Sequence[Mapping[str, Any]], *, strict: bool = False, row_errors: bool = False
    ) -> Encoded:
        cells: list[float] = []
        careful = None
        for number, row in enumerate(rows):
            for name, largest, missing, codes in self._plan:
                value = row.get(name, _ABSENT)
                kind = type(value)
                if (kind is float or kind is int) and abs(value) <= largest:
                    cells.append(math.nan if value in missing else value)
                elif kind is str and value in codes:
                    cells.append(codes[value])
                elif value is None:
                    cells.append(math.nan)
                else:
                    careful = careful or _CarefulReader(self._readers)
                    cells.append(careful.cell(number, row, name, value))
        x = np.array(cells, dtype=np.float64).reshape(len(rows), len(self._plan))
        if careful is None:
            return Encoded(x, (), {})
        mismatches, errors = careful.mismatches(), careful.errors
        notices = settle(mismatches, errors, strict=strict, row_errors=row_errors, place=row_place)
        texts = {at: Texts([*careful.strings[name]]) for at, name in self._text_features}
        return Encoded(with_texts(x, texts), notices, errors)


def flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record's flattened items: {"home": {"town": "Metz"}} gives `home.town`."""
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def misspellings(
    wanted: Collection[str], given: Collection[str], matches: Mapping[str, str]
) -> dict[str, str]:
    """Map absent columns to the most similar unmatched name, where one is close."""
    used = set(matches.values())
    strays = (name for name in given if name not in used)
    by_folded = {fold_case(name[:100]): name for name in islice(strays, 10 * _MAX_NAMES_COMPARED)}
    absent = islice((name for name in wanted if name not in matches), _MAX_NAMES_COMPARED)
    return {
        name: by_folded[close[0]]
        for name in absent
        if (close := get_close_matches(fold_case(name[:100]), by_folded, n=1, cutoff=0.65))
    }


def _largest_plain_number(column: Column) -> float:
    """Return the largest JSON number that the column accepts without further checks."""
    if column.type != "numeric":
        return -1
    return (column.reading.unit == "%" and column.reading.scale) or sys.float_info.max


class _CarefulReader:
    """The slow path, for a request's values that are not a plain number or exact category."""

    def __init__(self, readers: Mapping[str, CellReader]) -> None:
        self.readers = readers
        self.errors: dict[int, InvalidInput] = {}
        self.strings: dict[str, dict[str, int]] = defaultdict(dict)
        self._faults: dict[tuple[Fault, str], dict[int, str]] = {}
        self._cells: dict[tuple[str, str, bool], Cell] = {}
        self._texts: dict[str, dict[int, str]] = defaultdict(dict)
        self._shapes: dict[tuple[str, ...], tuple[dict[str, str], dict[str, str]]] = {}
        self._row_number = -1
        self._row: dict[str, Any] = {}
        self._matches: dict[str, str] = {}
        self._meant: dict[str, str] = {}

    def cell(self, number: int, row: Mapping[str, Any], name: str, value: object) -> float:
        if value is _ABSENT:
            if number != self._row_number:
                self._match_row(number, row)
            if not self._matches:
                return math.nan
            if name not in self._matches:
                self._note("absent_column", name, number, self._meant.get(name, ""))
                return math.nan
            value = self._row[self._matches[name]]
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return math.nan
        if isinstance(value, list) and self.readers[name].column.type == "text":
            value = json.dumps(value, ensure_ascii=False) if value else ""  # As an upload has it.
        if isinstance(value, list | dict):
            self._note("nested_value", name, number, "[…]" if type(value) is list else "{…}")
            return math.nan
        reader, word = self.readers[name], str(spelled(value))
        if reader.column.type == "text":
            text, codes = reader.text(word), self.strings[name]
            return math.nan if text is None else codes.setdefault(text, len(codes))
        is_number = type(value) in (int, float)
        if (cell := self._cells.get((name, word, is_number))) is None:
            cell = self._cells[name, word, is_number] = reader.read(word, is_number)
        if cell.fault:
            self._note(cell.fault, name, number, word)
        elif not (is_number or reader.column.is_coded or math.isnan(cell.value)):
            self._texts[name][number] = word
        return cell.value

    def mismatches(self) -> Iterator[Mismatch]:
        for name, words in self._texts.items():
            if len(words) > 1:
                self._note_mixed_conventions(self.readers[name], words)
        for (fault, name), words in self._faults.items():
            yield Mismatch(fault, self.readers[name].column, list(words), list(words.values()))

    def _note_mixed_conventions(self, reader: CellReader, words: Mapping[int, str]) -> None:
        """Flag ambiguous values, each parsed alone: 13/02 casts doubt on a month-first 11/02."""
        both = {word: reader.both_ways(tidy(word)) for word in set(words.values())}
        own = int(reader.first_way is False)
        if any(math.isnan(ways[own]) and not math.isnan(ways[1 - own]) for ways in both.values()):
            for number, word in words.items():
                if abs(both[word][0] - both[word][1]) > 0:
                    self._note("mixed_conventions", reader.column.name, number, word)

    def _match_row(self, number: int, row: Mapping[str, Any]) -> None:
        self._row_number, self._row = number, dict(flattened(row))
        shape = tuple(self._row)
        if shape not in self._shapes:
            matches = match_names(self.readers, self._row)
            search = len(self._shapes) < _MAX_SHAPES_SEARCHED
            meant = misspellings(self.readers, shape, matches) if search else {}
            self._shapes[shape] = matches, meant
        self._matches, self._meant = self._shapes[shape]
        if not self._matches:
            self.errors[number] = no_known_columns(self.readers, shape, row_place(number))

    def _note(self, fault: Fault, name: str, number: int, word: str) -> None:
        self._faults.setdefault((fault, name), {})[number] = word
