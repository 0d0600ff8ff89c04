"""Dates beyond those that were learnt from, which is where nearly all dates in production lie.

A learner that draws lines or measures distances would carry a chance slope or a season on for
ever, or find every new row far from all that it knows. So it is shown the nearest date it has seen.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats
from pukeko.features.derived.target import Target
from pukeko.stored import Stored, require
from pukeko.table import Table
from pukeko.table.cells.dates import EARLIEST, LATEST

# In standard errors, for each half of the dates.
MIN_Z_OF_A_TREND = 3.0


@dataclass(frozen=True, eq=False)
class DateSpan(Stored):
    """place: the date's position among the features that are kept."""

    form = "date_span"

    place: int
    first: float
    last: float

    def check(self) -> None:
        require(EARLIEST <= self.first <= self.last <= LATEST, "a span lies within the calendar")


def date_spans(table: Table, kept: list[int], sample: tuple[Table, Target]) -> Iterator[DateSpan]:
    """Yield a span for each date, unless a numeric target rises or falls steadily with it."""
    for place, position in enumerate(kept):
        if table.schema.features[position].type != "date":
            continue
        if table.schema.classes or not _has_steady_trend(sample[0].x[:, position], sample[1]):
            seconds = table.x[:, position]
            first, last = np.fmin.reduce(seconds), np.fmax.reduce(seconds)
            if EARLIEST <= first <= last <= LATEST:
                yield DateSpan(place, float(first), float(last))


def _has_steady_trend(seconds: Floats, target: Target) -> bool:
    by_date = np.argsort(seconds, kind="stable")[: np.count_nonzero(~np.isnan(seconds))]
    if len(by_date) < 2:
        return False
    early, late = (
        _slope_z(seconds[rows], target.values[rows, 0], target.weights[rows])
        for rows in np.array_split(by_date, 2)
    )
    return early * late > 0 and min(abs(early), abs(late)) > MIN_Z_OF_A_TREND


def _slope_z(x: Floats, y: Floats, weights: Floats) -> float:
    """The t statistic of a straight line's slope, or 0 if there is none."""
    centred = np.array([own - np.average(own, weights=weights) for own in (x - x[0], y)])
    (xx, xy), (_, yy) = centred * weights @ centred.T
    if len(x) <= 2 or not xx * yy > 0:
        return 0.0
    return float(xy * np.sqrt((len(x) - 2) / max(xx * yy - xy**2, 1e-12 * xx * yy)))
