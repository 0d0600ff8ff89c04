"""What each column of a dataset holds, in brief."""

import math
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from pukeko.arrays import Floats
from pukeko.table.dataset import Dataset
from pukeko.table.identifiers import is_row_id
from pukeko.table.reading import Reading
from pukeko.table.schema import Column, ColumnType

MAX_BINS = 20


class Histogram(BaseModel):
    """Bin i holds the numbers from edges[i] up to edges[i + 1]; the last includes its end."""

    model_config = ConfigDict(frozen=True)

    edges: list[float]
    counts: list[int]


def _where_it_applies(description: str) -> Any:
    return Field(default=None, exclude_if=lambda value: value is None, description=description)


class ColumnProfile(BaseModel):
    """A column of a dataset. Fields that do not apply to its type are left out."""

    model_config = ConfigDict(frozen=True, title="DatasetColumn")

    name: str
    type: ColumnType
    missing: int = Field(description="How many rows have no value.")
    reading: Reading | None = _where_it_applies("How its text was read.")
    min: float | str | None = _where_it_applies("The least number, or the earliest date.")
    max: float | str | None = _where_it_applies("The greatest number, or the latest date.")
    mean: float | None = _where_it_applies("Numeric columns.")
    sd: float | None = _where_it_applies("The sample standard deviation, given two numbers.")
    histogram: Histogram | None = _where_it_applies("Numeric columns.")
    values: list[str] | None = _where_it_applies("A nominal column's categories.")
    counts: list[int] | None = _where_it_applies("How many rows have each of `values`.")
    ordered: bool | None = _where_it_applies("Whether the order of `values` has meaning.")
    distinct: int | None = _where_it_applies("How many different strings a text column holds.")
    id_like: bool | None = _where_it_applies(
        "It looks like a row id, so training leaves it out unless `features` names it."
    )


def profile(dataset: Dataset) -> list[ColumnProfile]:
    return [_profile(*pair) for pair in zip(dataset.columns, dataset.cells, strict=True)]


def _profile(column: Column, cells: Floats) -> ColumnProfile:
    known = cells[~np.isnan(cells)]
    facts: dict[str, Any] = {}
    if column.is_coded:
        counts = np.bincount(known.astype(np.intp), minlength=len(column.values))
        if column.type == "text":
            facts = {"distinct": np.count_nonzero(counts)}
        else:
            facts = {"values": column.values, "counts": counts.tolist(), "ordered": column.ordered}
    elif len(known) and column.type == "date":
        facts = {"min": column.label(known.min()), "max": column.label(known.max())}
    elif len(known):
        facts = _number_facts(known)
    return ColumnProfile(
        name=column.name,
        type=column.type,
        missing=len(cells) - len(known),
        reading=column.reading,
        id_like=is_row_id(column, cells) or None,
        **facts,
    )


def _number_facts(numbers: Floats) -> dict[str, Any]:
    low, high = float(numbers.min()), float(numbers.max())
    # Dividing by a power of two is exact, and keeps squares of huge or tiny numbers in range.
    scale = math.ldexp(0.5, math.frexp(max(-low, high))[1])
    scaled = numbers / scale
    sd = float(scaled.std(ddof=1)) * scale if len(numbers) > 1 else math.nan
    return {
        "min": low,
        "max": high,
        "mean": min(max(float(scaled.mean()) * scale, low), high),
        "sd": sd if math.isfinite(sd) else None,
        "histogram": _histogram(numbers, low, high, scale),
    }


def _histogram(numbers: Floats, low: float, high: float, scale: float) -> Histogram:
    if low == high:
        return Histogram(edges=[low, high], counts=[len(numbers)])
    if high - low < MAX_BINS and high + 1 > high and np.array_equal(numbers, np.floor(numbers)):
        counts = np.bincount((numbers - low).astype(np.intp))  # A bin for each whole number.
        return Histogram(edges=(low + np.arange(len(counts) + 1)).tolist(), counts=counts.tolist())
    start, end = low / scale, high / scale
    # Numbers a few bits apart leave no room for edges between them.
    bins = min(MAX_BINS, math.ceil(math.sqrt(len(numbers)))) if end - start > 1e-12 else 1
    counts, edges = np.histogram(numbers / scale, bins, (start, end))
    return Histogram(edges=[low, *(edges[1:-1] * scale).tolist(), high], counts=counts.tolist())
