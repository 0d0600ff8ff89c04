"""Read rows of typed cells that have no declared column names, such as a sheet's."""

from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from pukeko.io.layout.body import Body
from pukeko.io.layout.start import find_layout
from pukeko.io.layout.stray_rows import table_of
from pukeko.io.limits import Limits
from pukeko.io.options import ReadAs, ReadOptions
from pukeko.io.raw import RawTable, Written, spell
from pukeko.table.cells.words import tidy


def read_grid(
    rows: Sequence[Sequence[Any]],
    options: ReadOptions,
    limits: Limits,
    expected: Collection[str],
    unit: str,
    read_as: ReadAs,
) -> RawTable:
    """Find the header and the records in `rows`, which must be equally long."""
    limits.check_shape(len(rows), len(rows[0]))
    spelt = ((number, [spell(cell) for cell in row]) for number, row in enumerate(rows, 1))
    layout = find_layout(spelt, options, limits, expected, unit)
    end = len(rows)
    # A sheet's trailing empty rows are padding, but in JSON each is a record.
    while read_as.format not in ("json", "jsonl") and not any(
        tidy(spell(c)) for c in rows[end - 1]
    ):
        end -= 1
    body = rows[layout.first_line - 1 : end]
    columns = [
        Written.of_values("", map(itemgetter(position), body))
        for position in range(len(layout.names))
    ]
    places = layout.first_line + np.arange(len(body))
    return table_of(Body(columns, places), layout, unit, read_as, expected)
