"""Open a stored dataset. A long one's cells stay in the store until they are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import orjson

from pukeko.arrays import Bools, Floats
from pukeko.io.gathering import Gatherer
from pukeko.io.options import ColumnOptions, ReadAs
from pukeko.io.raw import ALL_ROWS, RawTable, Typed, Written, record_slice
from pukeko.io.storage.columns import unpack_cells, unpack_texts, unpack_words
from pukeko.io.storage.pieces import Blob, Pieces
from pukeko.table.dataset import Dataset
from pukeko.table.lazy import Cells, LazyCells, Rows, picked
from pukeko.table.reading import Reading
from pukeko.table.schema import Column


def load_dataset(blob: Blob) -> Dataset:
    stored = _Stored(Pieces(blob))
    held = len(blob) if isinstance(blob, bytes) else 0
    return Dataset(stored.columns, stored.cells, stored.weights, stored.written, held)


def column_of(described: dict[str, Any]) -> Column:
    reading = described.get("reading", {})
    reading["missing"] = tuple(reading.get("missing", ()))
    described.update(values=tuple(described["values"]), reading=Reading(**reading))
    return Column(**described)


class _Stored:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        self._about = about = orjson.loads(next(pieces.read(len(pieces) - 1)))
        self.rows: int = about["rows"]
        self.group_rows: int = about["group_rows"]
        self._not_data = np.array(about.pop("not_data"), dtype=np.int64)
        self.columns = tuple(map(column_of, about.pop("columns")))
        self.cells = tuple(self._cells_in_bands()) or tuple(
            self._cells(own["cells"], "words" in own) for own in about["streams"]
        )
        self.weights = None if about["weights"] is None else self._cells(about["weights"])[:]

    def groups(self, start: int, stop: int) -> range:
        """Return the groups that hold these rows."""
        return range(start // self.group_rows, -(-stop // self.group_rows))

    def floats(self, stream: int, has_all_records: bool, groups: range) -> Iterator[Floats]:
        for group, piece in zip(groups, self._read(stream, groups), strict=True):
            meanings, codes = unpack_cells(piece)
            is_data = self._is_data(range(group, group + 1)) if has_all_records else None
            yield meanings.take(codes if is_data is None else codes[is_data])

    def written(self, rows: slice) -> RawTable:
        about, (start, stop, _) = self._about, rows.indices(self.rows)
        groups = self.groups(min(start, self.rows - 1), max(stop, min(start + 1, self.rows)))
        held = self._rows_of(groups)
        columns: list[Written | Typed] = []
        texts = chain.from_iterable(map(unpack_texts, self._bands(part=1)))
        for column, cells, own in zip(self.columns, self.cells, about["streams"], strict=True):
            if own.get("has_text"):
                columns.append(next(texts).renamed(column.name))
                continue
            if "words" in own:
                columns.append(self._text(column.name, own, groups))
                continue
            if "original" in own:
                column, cells = self._originals[column.name], self._cells(own["original"])
            columns.append(Typed(column, *picked([cells], held)))
        places = [
            np.frombuffer(piece, "<i8").cumsum() for piece in self._read(about["places"], groups)
        ]
        table = RawTable(
            columns,
            np.concatenate(places),
            about["unit"],
            ReadAs(**about["read_as"]),
            weights=None if self.weights is None else self.weights[held],
            is_data=self._is_data(groups),
            options={name: ColumnOptions(**said) for name, said in about["options"].items()},
            proofs={name: tuple(proof) for name, proof in about["proofs"].items()},
        )
        is_whole = (start, stop) == (held.start, held.stop)
        return table.between(ALL_ROWS if is_whole else slice(start - held.start, stop - held.start))

    @cached_property
    def _originals(self) -> dict[str, Column]:
        return {column.name: column for column in map(column_of, self._about["originals"])}

    def _bands(self, part: int) -> Iterator[bytes]:
        """Yield each band's piece of cells (0) or of text (1)."""
        for band in range(self._about.get("bands", 0)):
            yield from self._pieces.read(2 * band + part)

    def _cells_in_bands(self) -> Iterator[Cells]:
        for meanings, codes in map(unpack_cells, self._bands(part=0)):
            yield from meanings.take(codes).reshape(-1, self.rows)

    def _cells(self, stream: int, has_all_records: bool = False) -> Cells:
        if self.rows > self.group_rows:
            return _StoredCells(self, stream, has_all_records)
        return next(self.floats(stream, has_all_records, range(1)))

    def _text(self, name: str, streams: dict[str, int], groups: range) -> Written:
        gatherer = Gatherer()
        both = (self._read(streams[kind], groups) for kind in ("cells", "words"))
        for cells, words in zip(*both, strict=True):
            gatherer.add(unpack_words(name, words, unpack_cells(cells)[1]))
        return gatherer.whole(name)

    def _read(self, stream: int, groups: range) -> Iterator[bytes]:
        return self._pieces.read(stream + groups.start, len(groups))

    def _rows_of(self, groups: range) -> slice:
        return slice(groups.start * self.group_rows, min(groups.stop * self.group_rows, self.rows))

    def _is_data(self, groups: range) -> Bools | None:
        if not len(others := self._not_data):
            return None
        records = record_slice(others, self.rows + len(others), self._rows_of(groups))
        is_data = np.ones(records.stop - records.start, dtype=np.bool_)
        is_data[others[(records.start <= others) & (others < records.stop)] - records.start] = False
        return None if is_data.all() else is_data


@dataclass(frozen=True, eq=False)
class _StoredCells(LazyCells):
    stored: _Stored
    stream: int
    has_all_records: bool

    def __len__(self) -> int:
        return self.stored.rows

    @property
    def nbytes(self) -> int:
        return 0

    def __getitem__(self, rows: Rows) -> Floats:
        if isinstance(rows, slice):
            start, stop, step = rows.indices(len(self))
            return np.ascontiguousarray(self._between(start, max(start, stop))[::step])
        places = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        start, stop = (int(places.min()), int(places.max()) + 1) if len(places) else (0, 0)
        return self._between(start, stop)[places - start if start else places]

    def _between(self, start: int, stop: int) -> Floats:
        cells, groups = np.empty(stop - start), self.stored.groups(start, stop)
        skipped, filled = start % self.stored.group_rows, 0
        for own in self.stored.floats(self.stream, self.has_all_records, groups):
            part = own[skipped : skipped + len(cells) - filled]
            cells[filled : filled + len(part)] = part
            skipped, filled = 0, filled + len(part)
        return cells
