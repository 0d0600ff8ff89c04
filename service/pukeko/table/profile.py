"""What each column of a dataset holds, in brief."""

import math
from itertools import pairwise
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
    return [_profile(*dataset[column.name]) for column in dataset.columns]


def _profile(column: Column, cells: Floats) -> ColumnProfile:
    known = cells[~np.isnan(cells)]
    if not column.is_coded:
        known.sort()
    facts: dict[str, Any] = {}
    if column.is_coded:
        counts = np.bincount(known.astype(np.intp), minlength=len(column.values))
        if column.type == "text":
            facts = {"distinct": np.count_nonzero(counts)}
        else:
            facts = {"values": column.values, "counts": counts.tolist(), "ordered": column.ordered}
    elif len(known) and column.type == "date":
        facts = {"min": column.label(known[0]), "max": column.label(known[-1])}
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


def _number_facts(rising: Floats) -> dict[str, Any]:
    low, high, count = float(rising[0]), float(rising[-1]), len(rising)
    # Dividing by a power of two is exact, and keeps squares of huge or tiny numbers in range.
    scale = math.ldexp(0.5, math.frexp(max(-low, high))[1])
    scaled = rising / scale
    scaled -= (mean := float(scaled.sum()) / count)
    sd = math.sqrt(np.square(scaled).sum() / (count - 1)) * scale if count > 1 else math.nan
    return {
        "min": low,
        "max": high,
        "mean": min(max(mean * scale, low), high),
        "sd": sd if math.isfinite(sd) else None,
        "histogram": _histogram(rising, low, high, scale),
    }


def _histogram(rising: Floats, low: float, high: float, scale: float) -> Histogram:
    start, end = low / scale, high / scale
    is_narrow = 0 < high - low < MAX_BINS and high + 1 > high and low.is_integer()
    if is_narrow and np.array_equal(rising, np.floor(rising)):
        edges = [low + step for step in range(int(high - low) + 2)]  # A bin for each whole number.
    else:
        # Numbers a few bits apart leave no room for edges between them.
        bins = min(MAX_BINS, math.ceil(math.sqrt(len(rising)))) if end - start > 1e-12 else 1
        width = (end - start) / bins
        edges = [low, *((start + step * width) * scale for step in range(1, bins)), high]
    below = [*rising.searchsorted(edges[:-1]).tolist(), len(rising)]
    return Histogram(edges=edges, counts=[after - before for before, after in pairwise(below)])
