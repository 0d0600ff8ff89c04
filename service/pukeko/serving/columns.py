"""Predictions as columns, the same in a CSV answer as in a scored dataset."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput
from pukeko.io.raw import Typed, dataset_of, raw_table
from pukeko.table.dataset import Dataset
from pukeko.table.schema import Column, Schema

FilledColumn = tuple[Column, Floats]


def answer_columns(
    schema: Schema, outputs: Floats, chosen: Ints | None, refused: Iterable[int]
) -> list[FilledColumn]:
    """`label` and a `probability_` for each class, or `value`. Refused rows are left empty.

    outputs: (rows, schema.outputs). chosen: (rows,) the classes, or None for regression.
    """
    if chosen is None:
        columns, cells = [Column("value")], np.where(np.isfinite(outputs.T), outputs.T, np.nan)
    else:
        columns = [Column("label", "nominal", schema.classes)]
        columns += [Column(f"probability_{label}") for label in schema.classes]
        cells = np.ascontiguousarray(np.vstack([chosen, outputs.T]))
    cells[:, list(refused)] = np.nan
    return list(zip(columns, cells, strict=True))


def error_column(errors: Mapping[int, InvalidInput], rows: int) -> FilledColumn:
    return text_column("error", [str(errors.get(row, "")) for row in range(rows)])


def text_column(name: str, words: Sequence[str]) -> FilledColumn:
    """An empty word is missing."""
    values = tuple(filter(None, dict.fromkeys(words)))
    codes = {value: float(code) for code, value in enumerate(values)} | {"": np.nan}
    return Column(name, "text", values), np.array([codes[word] for word in words], np.float64)


def side_by_side(theirs: Dataset, ours: Iterable[FilledColumn]) -> Dataset:
    """The user's columns keep their names, so ours give way: `label` becomes `predicted_label`."""
    table, names = raw_table(theirs), set(theirs.positions)
    added = []
    for column, cells in ours:
        while column.name in names:
            column = replace(column, name=f"predicted_{column.name}")
        names.add(column.name)
        added.append(Typed(column, cells))
    table.columns += added
    return dataset_of([*map(Typed, theirs.columns, theirs.cells), *added], table)
