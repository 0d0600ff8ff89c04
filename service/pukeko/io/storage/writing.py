"""Write a dataset's pieces, one column or one band at a time."""

from collections.abc import Sequence
from itertools import islice
from typing import IO

import numpy as np
import orjson

from pukeko.arrays import Floats
from pukeko.io.raw import Typed, Written, narrowed, raw_table, record_slice, renumbered
from pukeko.io.storage.columns import pack_cells, pack_floats, pack_texts, pack_words
from pukeko.io.storage.pieces import PieceWriter
from pukeko.table.dataset import Dataset
from pukeko.table.lazy import Cells, column_blocks, row_groups

# With more rows, a piece for each column is as quick and as small.
MAX_ROWS_IN_BANDS = 2000


def dump_dataset(dataset: Dataset, file: IO[bytes]) -> None:
    """The last piece describes the rest, naming each stream by its first piece."""
    table, pieces, groups = raw_table(dataset), PieceWriter(file), row_groups(len(dataset))
    not_data = np.flatnonzero([] if table.is_data is None else ~table.is_data)
    records = [record_slice(not_data, len(table), group) for group in groups]

    def floats(cells: Floats) -> int:
        for group in groups:
            pieces.add(*pack_floats(cells[group]))
        return len(pieces) - len(groups)

    is_short = len(groups) == 1 and len(dataset) <= MAX_ROWS_IN_BANDS
    bands = _write_bands(table.columns, dataset.cells, pieces) if is_short else 0
    streams, originals = [], []
    for source, column, own in zip(table.columns, dataset.columns, dataset.cells, strict=True):
        stream: dict[str, int]
        if bands:
            stream = {"has_text": isinstance(source, Written)}
        elif isinstance(source, Written):
            stream = {"cells": len(pieces), "words": len(pieces) + len(groups)}
            _write_text(source, source.by_word(own[:], table.is_data), records, pieces)
        else:
            stream = {"cells": floats(own[:])}
        if isinstance(source, Typed) and not _is_unchanged(source, Typed(column, own)):
            stream["original"] = floats(source.cells)
            originals.append(source.column)
        streams.append(stream)
    weights = None if dataset.weights is None else floats(dataset.weights)
    places = len(pieces)
    for part in records:
        steps = np.diff(table.places[part], prepend=0).astype("<i8")
        pieces.add(steps)
    description = {
        "rows": len(dataset),
        "group_rows": groups[0].stop,
        "not_data": not_data.tolist(),
        "columns": dataset.columns,
        "bands": bands,
        "streams": streams,
        "originals": originals,
        "weights": weights,
        "places": places,
        "unit": table.unit,
        "read_as": table.read_as.model_dump(exclude_none=True),
        "options": {name: o.model_dump(exclude_defaults=True) for name, o in table.options.items()},
        "proofs": table.proofs,
    }
    pieces.add(orjson.dumps(description))
    pieces.close()


def _write_bands(
    sources: Sequence[Written | Typed], cells: Sequence[Cells], pieces: PieceWriter
) -> int:
    """Write the first pieces of the file, two for each band, and return the number of bands."""
    rest = iter(sources)
    for block in column_blocks(cells):
        pieces.add(*pack_floats(block.ravel()))
        pieces.add(*pack_texts([c for c in islice(rest, len(block)) if isinstance(c, Written)]))
    return len(pieces) // 2


def _write_text(
    written: Written, meanings: Floats, records: Sequence[slice], pieces: PieceWriter
) -> None:
    if len(records) == 1:
        pieces.add(*pack_cells(meanings, narrowed(written.codes)))
        pieces.add(*pack_words(written))
        return
    words = []
    for part in records:
        used, codes = renumbered(written.codes[part], len(written.words))
        pieces.add(*pack_cells(meanings[used], codes))
        words.append(narrowed(used))
    for used in words:
        pieces.add(*pack_words(written.with_words(used, used[:0])))


def _is_unchanged(source: Typed, typed: Typed) -> bool:
    if source.column.values != typed.column.values:
        return False
    return source.source is typed.source or np.array_equal(
        source.cells, typed.cells, equal_nan=True
    )
