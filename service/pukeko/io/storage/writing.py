"""Write a dataset's pieces, one column at a time."""

from collections.abc import Sequence
from typing import IO

import numpy as np
import orjson

from pukeko.arrays import Floats
from pukeko.io.raw import Typed, Written, narrowed, raw_table, record_slice, renumbered
from pukeko.io.storage.columns import pack_cells, pack_floats, pack_words
from pukeko.io.storage.pieces import PieceWriter
from pukeko.table.dataset import Dataset
from pukeko.table.lazy import row_groups


def dump_dataset(dataset: Dataset, file: IO[bytes]) -> None:
    """The last piece describes the rest, naming each stream by its first piece."""
    table, pieces, groups = raw_table(dataset), PieceWriter(file), row_groups(len(dataset))
    not_data = np.flatnonzero([] if table.is_data is None else ~table.is_data)
    records = [record_slice(not_data, len(table), group) for group in groups]

    def floats(cells: Floats) -> int:
        for group in groups:
            pieces.add(*pack_floats(cells[group]))
        return len(pieces) - len(groups)

    streams, originals = [], []
    for source, column, own in zip(table.columns, dataset.columns, dataset.cells, strict=True):
        cells = own[:]
        if isinstance(source, Written):
            streams.append({"cells": len(pieces), "words": len(pieces) + len(groups)})
            _write_text(source, source.by_word(cells, table.is_data), records, pieces)
        elif _is_unchanged(source, Typed(column, own)):
            streams.append({"cells": floats(cells)})
        else:
            streams.append({"cells": floats(cells), "original": floats(source.cells)})
            originals.append(source.column)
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
