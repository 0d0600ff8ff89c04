"""Read a dataset as 0.1.0 stored it: a Parquet file with every cell in one column of floats."""

from dataclasses import replace

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from pukeko.io.options import ReadAs
from pukeko.io.raw import RawTable, Typed
from pukeko.io.storage.reading import column_of
from pukeko.table.dataset import Dataset
from pukeko.table.reading import Reading


def load_first_format(blob: bytes, read_as: ReadAs | None) -> Dataset:
    """Its only text is merged spellings, and it has one reading for the file."""
    # Every label is in the description, which may be as long as the blob.
    file = pq.ParquetFile(pa.BufferReader(blob), thrift_string_size_limit=2**31 - 1)
    description = orjson.loads(file.metadata.metadata[b"pukeko"])
    described = description["columns"], description.get("unmerged", ())
    count = sum(map(len, described)) + description["weighted"]
    lines = iter(np.array(file.read(use_threads=False).column(0)).reshape(count, -1))
    typed, unmerged = ([Typed(column_of(c), next(lines)) for c in own] for own in described)
    weights = next(lines, None)
    read_as = read_as or ReadAs(format="parquet")
    readings = {
        "numeric": Reading(decimal=read_as.decimal),
        "date": Reading(day_first=read_as.day_first),
    }
    columns = [replace(t.column, reading=readings.get(t.column.type, Reading())) for t in typed]
    cells = tuple(column.cells for column in typed)

    def written(rows: slice) -> RawTable:
        spellings = {column.name: column.written() for column in unmerged}
        sources = [spellings.get(own.name, own) for own in map(Typed, columns, cells)]
        places = np.arange(len(cells[0]))
        return RawTable(sources, places, "row", read_as, weights=weights).between(rows)

    return Dataset(tuple(columns), cells, weights, written)
