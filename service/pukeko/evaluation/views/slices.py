"""An evaluation's metrics within the values or bands of its dataset's columns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Bools, Floats, Ints
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.intervals import intervals
from pukeko.evaluation.summary import Metrics, metrics_of
from pukeko.evaluation.views.weak_slices import RowLosses, weak_slices
from pukeko.features.derived.dates import DAY
from pukeko.features.discretizers import binned_column
from pukeko.metrics.ranking import auc_of
from pukeko.table import Column, Dataset

MAX_VALUES_LISTED, MAX_WEAK_LISTED = 100, 20
MIN_BANDS, MAX_BANDS, ROWS_IN_A_BAND = 4, 10, 100
# Bands of dates that are this long end at midnight.
MIN_DAYS_TO_ROUND = 10

Value = str | int | float | None


class Slice(BaseModel):
    column: str
    value: Value = Field(description="A value, or a band such as (30, 45]. Null is missing.")
    above: Value = Field(description="A band's lower end, which it leaves out; null for none.")
    at_most: Value = Field(description="A band's upper end; null for none.")
    rows: int = Field(description="How many different rows in it were tested.")
    metrics: Metrics
    intervals: dict[str, tuple[float, float]] = Field(description="95%, each taken alone.")
    p_value: float | None = Field(
        description="With no `by`: for its being no worse than the other rows, allowing for all "
        "the slices tested."
    )


class Slices(BaseModel):
    by: str | None
    metric: str = Field(description="What slices are compared by: `accuracy` or `mae`.")
    overall: Metrics = Field(description="The metrics of all the rows.")
    tested: int | None = Field(description="With no `by`: how many slices were looked at.")
    items: list[Slice] = Field(
        description="With `by`, in the column's order. Otherwise the significantly worse, surest "
        "first."
    )
    omitted: int = Field(
        description=f"How many more there are: past the {MAX_VALUES_LISTED} largest, or with no "
        f"`by` the {MAX_WEAK_LISTED} surest."
    )


class _Cut(NamedTuple):
    """A column's slices. codes: (rows,) each row's, where 0 is for a missing value.

    values: what each code from 1 stands for; or if `is_banded`, the cuts between the bands.
    """

    column: Column
    codes: Ints
    values: Floats
    is_banded: bool

    def described(self, code: int) -> dict[str, Value]:
        column, ends = self.column, [np.nan, *self.values.tolist(), np.nan]
        value, above, at_most = None, None, None
        if code and self.is_banded:
            value = binned_column(column, self.values).values[code - 1]
            above, at_most = map(column.to_json, ends[code - 1 : code + 1])
        shown = value or column.to_json(ends[code])
        return {"column": column.name, "value": shown, "above": above, "at_most": at_most}


def slices(held: HeldOut, dataset: Dataset, by: str | None, bins: int | None = None) -> Slices:
    """Return the slices of the column `by`, or with None the weak ones of any column."""
    if by is None:
        items, count, tested = _weak(held, dataset, bins)
    else:
        (items, count), tested = _of_column(held, dataset, by, bins), None
    return Slices(
        by=by,
        metric="accuracy" if held.classes else "mae",
        overall=metrics_of(held),
        tested=tested,
        items=items,
        omitted=count - len(items),
    )


def _of_column(
    held: HeldOut, dataset: Dataset, name: str, bins: int | None
) -> tuple[list[Slice], int]:
    cut = _cut(*dataset[name], held.distinct_rows, bins)
    sizes = np.bincount(cut.codes[held.distinct_rows])
    count = int(np.count_nonzero(sizes))
    largest = np.argsort(-sizes, kind="stable")[: min(count, MAX_VALUES_LISTED)].tolist()
    in_order = sorted(largest, key=lambda code: (code == 0, code))
    return [_slice(held, cut, code) for code in in_order], count


def _weak(held: HeldOut, dataset: Dataset, bins: int | None) -> tuple[list[Slice], int, int]:
    """The target is no segment: the rows of a hard class cannot be told before they are known."""
    losses = RowLosses.of(held)
    names = [name for name in dataset.positions if name != held.target]

    def cut(name: str) -> _Cut:
        return _cut(*dataset[name], held.distinct_rows, bins)

    found, tested = weak_slices(losses, (cut(name).codes[losses.rows] for name in names))
    items = [
        _slice(held, cut(names[column]), code, p_value)
        for column, code, p_value in found[:MAX_WEAK_LISTED]
    ]
    return items, len(found), tested


def _cut(column: Column, cells: Floats, tested: Ints, bins: int | None) -> _Cut:
    """Bands hold about as many tested rows each. A number with few values is not banded."""
    known = cells[tested][~np.isnan(cells[tested])]
    values = np.unique(known)
    is_banded = not column.is_coded and len(values) > (bins or MAX_BANDS)
    if is_banded:
        bins = bins or int(np.clip(len(known) // ROWS_IN_A_BAND, MIN_BANDS, MAX_BANDS))
        cuts = np.quantile(known, np.arange(1, bins) / bins, method="lower")
        if column.type == "date" and np.ptp(known) > bins * MIN_DAYS_TO_ROUND * DAY:
            cuts = np.floor(cuts / DAY) * DAY
        # A cut at the greatest value would part nothing, so that value gets a band of its own.
        values = np.unique(np.minimum(cuts, values[-2]))
    codes = np.where(np.isnan(cells), 0, np.searchsorted(values, cells) + 1)
    return _Cut(column, codes.astype(np.int32), values, is_banded)


def _slice(held: HeldOut, cut: _Cut, code: int, p_value: float | None = None) -> Slice:
    own = _only(held, cut.codes[held.row] == code)
    metrics, sample = metrics_of(own), own.one_repeat()
    # The first repeat of a holdout may have tested none of a small slice.
    sample = sample if len(sample) else own
    values = {name: np.nan if value is None else value for name, value in metrics.items()}
    auc = auc_of(sample, with_influence=True) if held.classes else None
    ranges = intervals(sample, values, auc)
    return Slice(
        **cut.described(code),
        rows=len(own.distinct_rows),
        metrics=metrics,
        intervals={name: ends for name, ends in ranges.items() if ends and np.isfinite(ends).all()},
        p_value=p_value,
    )


def _only(held: HeldOut, chosen: Bools) -> HeldOut:
    names = ("split", "row", "unit", "weight", "actual", "outputs", "label")
    return replace(held, **{name: getattr(held, name)[chosen] for name in names})
