"""Ways to read one layout as a text file and as a sheet, for an upload and for a model."""

import csv
import io
from pathlib import Path
from tempfile import TemporaryDirectory

from pukeko.io import Limits, ReadAs, ReadOptions
from pukeko.io.formats.detection import read_raw
from pukeko.io.formats.grid import read_grid


def from_text(text, expected=(), **options):
    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        path.write_bytes(text.encode())
        return read_raw(path, ReadOptions(**options), Limits(), None, expected)


def from_sheet(text, expected=(), **options):
    """The sheet that a spreadsheet would make of the text."""
    rows = [*csv.reader(io.StringIO(text), delimiter=";" if ";" in text else ",")]
    width = max(map(len, rows))
    grid = [
        [int(c) if c.isdecimal() else c for c in row + [""] * (width - len(row))] for row in rows
    ]
    read_as = ReadAs(format="xlsx")
    return read_grid(grid, ReadOptions(**options), Limits(), expected, "line", read_as)


def names(raw):
    return [column.name for column in raw.columns]


def records(raw):
    """Each record's cells, joined by commas."""
    return [",".join(column.cell(row) for column in raw.columns) for row in range(len(raw))]


def codes(raw):
    return {notice.code for notice in raw.notices}
