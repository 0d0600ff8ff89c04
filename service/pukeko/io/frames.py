"""Convert pandas DataFrames to datasets, for those who use the learners as a library."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted
from pukeko.io.columns.categories import type_of_words
from pukeko.io.options import ReadAs
from pukeko.io.raw import RawTable, Typed, Written, dataset_of
from pukeko.table.cells.words import natural_order
from pukeko.table.dataset import Dataset
from pukeko.table.labels import spelled
from pukeko.table.reading import Reading
from pukeko.table.schema import Column


def frame_dataset(frame: pd.DataFrame) -> Dataset:
    """Type each column by its dtype. Strings are categories or text, as in an upload."""
    names = frame.columns.map(str)
    if names.has_duplicates:
        repeated = names[names.duplicated()][0]
        raise InvalidInput("duplicate_column", f"Two columns are named {quoted(repeated)}.")
    columns = [series.infer_objects() for _, series in frame.items()]
    typed = [Typed(*_typed(name, series)) for name, series in zip(names, columns, strict=True)]
    sources = list(map(_source, typed, columns))
    return dataset_of(
        typed, RawTable(sources, np.arange(len(frame)), "row", ReadAs(format="parquet"))
    )


def _source(typed: Typed, series: pd.Series) -> Written | Typed:
    """Keep a mixed column's numbers as numbers, for a model that reads it as numeric."""
    if not typed.column.is_coded or series.dtype == "str":
        return typed
    values = series.astype(object).where(series.notna(), None).tolist()
    if not any(isinstance(value, float | Decimal) for value in values):
        return typed
    return Written.of_values(typed.name, map(_number_or_word, values))


def _number_or_word(value: Any) -> float | str | None:
    if isinstance(value, float | Decimal) and value % 1:
        return float(value)
    return None if value is None else label(value)


def label(value: Any) -> str:
    """Return a Python or numpy value as the string that the service uses for it."""
    return str(spelled(value.item() if isinstance(value, np.number | np.bool_) else value))


def _typed(name: str, series: pd.Series) -> tuple[Column, Floats]:
    if series.dtype.kind == "M":
        elapsed = pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC")
        return Column(name, "date"), _floats(elapsed.dt.total_seconds())
    if series.dtype.kind == "m":
        return Column(name), _floats(series.dt.total_seconds())
    if series.dtype.kind not in "iuf" and series.notna().any():
        column, cells = _nominal(name, pd.Categorical(series))
        if series.dtype != "category":
            column = replace(column, type=type_of_words(column.values, len(cells)))
        return column, cells
    cells = _floats(series.astype("Float64"))
    if np.isinf(cells).any():
        raise InvalidInput(
            "infinite_number", f"The column {quoted(name)} holds an infinity. Replace it with NaN."
        )
    return Column(name, reading=Reading().with_scale_of(cells)), cells


def _nominal(name: str, categorical: pd.Categorical) -> tuple[Column, Floats]:
    words = list(map(label, categorical.categories))
    values = list(dict.fromkeys(words)) if categorical.ordered else natural_order(set(words))
    codes = {value: code for code, value in enumerate(values)}
    meanings = np.array([*map(codes.get, words), np.nan], dtype=np.float64)
    reading = Reading(exact_codes=categorical.categories.inferred_type == "string")
    column = Column(name, "nominal", tuple(values), categorical.ordered, reading)
    return column, meanings[categorical.codes]


def _floats(series: pd.Series) -> Floats:
    cells: Floats = series.to_numpy(np.float64, copy=True, na_value=np.nan)
    return cells
