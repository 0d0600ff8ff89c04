"""Parse a dataset as an earlier model did, so that a retrained model accepts the same rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pukeko.errors import quoted
from pukeko.io.by_schema import ReadColumn, read_columns, with_new_categories
from pukeko.io.raw import RawTable, Typed, dataset_of, raw_table
from pukeko.notices import Notice, condensed
from pukeko.table.cells.dates import read_date
from pukeko.table.cells.mismatches import settle
from pukeko.table.cells.numerals import read_number
from pukeko.table.cells.words import natural_order
from pukeko.table.dataset import Dataset
from pukeko.table.schema import Column


def read_like(columns: Sequence[Column], dataset: Dataset) -> tuple[Dataset, tuple[Notice, ...]]:
    """Parse the dataset again with the types and readings of a model's matching `columns`.

    A type or an order that the user chose for this dataset is kept.
    """
    own = {c.name: Typed(c, cells) for c, cells in zip(dataset.columns, dataset.cells, strict=True)}
    differing = [c for c in columns if c.name in own and c != own[c.name].column]
    if not differing:
        return dataset, ()
    records = raw_table(dataset)
    table = records.data_rows()
    declared = {column.name for column in table.columns if isinstance(column, Typed)}
    wanted = [
        _to_read(column, own[column.name].column)
        for column in differing
        if not _keeps_own_type(column, own[column.name].column, column.name in declared, table)
    ]
    for name, read in read_columns(wanted, table).items():
        if _no_longer_fits(read, own[name].column):
            message = (
                f"The earlier model read {quoted(name)} as {read.column.type}, but most of its "
                "values here cannot be read so. The new model reads it as this dataset does."
            )
            table.warn("type_changed", message, name)
        elif read.column.type == "text":
            own[name] = Typed(read.column, read.source)
        elif read.column.is_coded:
            own[name] = _categories(read)
        else:
            own[name] = _quantities(read, own[name], table)
    return dataset_of([*own.values()], records), condensed(table.notices)


def _keeps_own_type(earlier: Column, own: Column, is_declared: bool, table: RawTable) -> bool:
    chosen = table.options_for(own.name).type
    if earlier.type == "text" and chosen == "nominal":
        return True
    if own.ordered or (chosen is not None and own.is_coded != earlier.is_coded):
        return True
    return is_declared and own.is_coded and not (earlier.ordered or earlier.reading.missing)


def _to_read(earlier: Column, own: Column) -> Column:
    reading = earlier.reading
    were_numbers = earlier.is_coded and reading.decimal and not reading.exact_codes
    if were_numbers and own.type == "numeric" and not earlier.ordered:
        earlier = Column(earlier.name, reading=reading)  # Classes made from numbers.
    if earlier.type == own.type:
        return replace(earlier, reading=reading.with_missing(own.reading.missing))
    return earlier


def _no_longer_fits(read: ReadColumn, own: Column) -> bool:
    fitting = int(np.count_nonzero(~np.isnan(read.cells)))
    if not read.column.is_coded:
        return sum(len(fault.rows) for fault in read.mismatches if fault.is_refused) > fitting
    if own.is_coded or sum(len(unseen.rows) for unseen in read.mismatches) <= fitting:
        return False
    # New numbers among categories that were numbers are new codes. Among bins they are not.
    as_own = read_date if own.type == "date" else read_number
    return bool(np.isnan([as_own(value) for value in read.column.values]).all())


def _categories(read: ReadColumn) -> Typed:
    typed = with_new_categories(read)
    if read.column.ordered and not read.mismatches:
        return typed
    used = np.unique(typed.cells[~np.isnan(typed.cells)]).astype(np.intp)
    values = natural_order(typed.column.values[code] for code in used)
    return Typed(replace(typed.column, ordered=False), typed.cells).recoded(values)


def _quantities(read: ReadColumn, own: Typed, table: RawTable) -> Typed:
    column = read.column
    table.notices += settle(read.mismatches, {}, strict=False, row_errors=False, place=table.place)
    reading = column.reading
    if column.type == "numeric":
        unit = reading.unit or own.column.reading.unit
        reading = replace(reading, unit=unit).with_scale_of(read.cells)
    return Typed(replace(column, reading=reading), read.source)
