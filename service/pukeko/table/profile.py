"""What each column of a dataset holds, in brief."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from pukeko.arrays import Floats, Ints
from pukeko.table.dataset import Dataset
from pukeko.table.identifiers import is_row_id
from pukeko.table.lazy import column_blocks
from pukeko.table.reading import Reading
from pukeko.table.schema import Column, ColumnType

MAX_BINS = 20

Facts = dict[str, Any]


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


def profile(dataset: Dataset) -> list[Facts]:
    """Return each column's `ColumnProfile` as a dictionary, which is far quicker to make."""
    profiles: list[Facts] = []
    for cells in column_blocks(dataset.cells):
        profiles += _profiles(dataset.columns[len(profiles) : len(profiles) + len(cells)], cells)
    return profiles


def _profiles(columns: Sequence[Column], cells: Floats) -> list[Facts]:
    """cells: (columns, rows)."""
    is_known = ~np.isnan(cells)
    counts, rows = is_known.sum(axis=1), cells.shape[1]
    facts: dict[int, Facts] = {}
    # Columns with equally many numbers make one matrix.
    sizes = counts * [column.type == "numeric" for column in columns]
    for size in set(sizes.tolist()) - {0}:
        alike = sizes == size
        numbers = cells[is_known & alike[:, np.newaxis]].reshape(-1, size)
        numbers.sort()
        facts.update(zip(np.flatnonzero(alike).tolist(), _number_facts(numbers), strict=True))
    return [
        {
            "name": column.name,
            "type": column.type,
            "missing": rows - count,
            "reading": column.reading,
            **(facts.get(at) or _other_facts(column, cells[at][is_known[at]])),
            **({"id_like": True} if is_row_id(column, cells[at]) else {}),
        }
        for at, (column, count) in enumerate(zip(columns, counts.tolist(), strict=True))
    ]


def _other_facts(column: Column, known: Floats) -> Facts:
    if column.is_coded:
        counts = np.bincount(known.astype(np.intp), minlength=len(column.values))
        if column.type == "text":
            return {"distinct": int(np.count_nonzero(counts))}
        return {"values": column.values, "counts": counts.tolist(), "ordered": column.ordered}
    if not len(known):
        return {}
    return {"min": column.label(known.min()), "max": column.label(known.max())}


def _number_facts(rising: Floats) -> Iterator[Facts]:
    """rising: (columns, numbers), sorted within each column."""
    lows, highs, count = rising[:, 0], rising[:, -1], rising.shape[1]
    # Dividing by a power of two is exact, and keeps squares of huge or tiny numbers in range.
    scales = np.ldexp(0.5, np.frexp(np.maximum(-lows, highs))[1])
    scaled = rising / scales[:, np.newaxis]
    means = scaled.sum(axis=1) / count
    scaled -= means[:, np.newaxis]
    with np.errstate(over="ignore", invalid="ignore"):
        sds = np.sqrt(np.square(scaled, out=scaled).sum(axis=1) / (count - 1)) * scales
        summaries = np.array([lows, highs, means * scales, sds]).T.tolist()
        edges, bins = _bin_edges(rising, scales)
    below = np.array([own.searchsorted(cuts) for own, cuts in zip(rising, edges, strict=True)])
    below[np.arange(len(bins)), bins] = count
    histograms = zip(edges.tolist(), np.diff(below).tolist(), bins.tolist(), strict=True)
    for (low, high, mean, sd), (cuts, counts, used) in zip(summaries, histograms, strict=True):
        yield {
            "min": low,
            "max": high,
            "mean": min(max(mean, low), high),
            **({"sd": sd} if math.isfinite(sd) else {}),
            "histogram": {"edges": cuts[: used + 1], "counts": counts[:used]},
        }


def _bin_edges(rising: Floats, scales: Floats) -> tuple[Floats, Ints]:
    """Return (columns, edges), and each column's number of bins. Further edges mean nothing."""
    lows, highs = rising[:, 0], rising[:, -1]
    starts, spans, ranges = lows / scales, highs / scales - lows / scales, highs - lows
    # Numbers a few bits apart leave no room for edges between them.
    bins = np.where(spans > 1e-12, min(MAX_BINS, math.ceil(math.sqrt(rising.shape[1]))), 1)
    steps = np.arange(MAX_BINS + 1)[:, np.newaxis]
    edges = ((starts + steps * (spans / bins)) * scales).T
    edges[:, 0], edges[np.arange(len(bins)), bins] = lows, highs
    # A few whole numbers get a bin each.
    is_narrow = (ranges > 0) & (ranges < MAX_BINS) & (highs + 1 > highs) & (lows == np.floor(lows))
    if is_narrow.any():
        whole = is_narrow & (rising == np.floor(rising)).all(axis=1)
        edges[whole], bins[whole] = (lows[whole] + steps).T, ranges[whole] + 1
    return edges[:, : bins.max() + 1], bins
