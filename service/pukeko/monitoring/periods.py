"""The report on an alias's log, with one more for each period and for each version."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.errors import InvalidInput, Option
from pukeko.kernels import map_on_threads
from pukeko.metrics.decisions import Costs
from pukeko.monitoring.answered import Answered
from pukeko.monitoring.batches import as_moment
from pukeko.monitoring.report import Report, report_on

Period = Literal["hour", "day", "week", "month"]

MAX_PERIODS = 1000
MAX_PERIODS_BY_DEFAULT = 60

# NumPy's weeks begin on a Thursday, so times are moved by three days while they are rounded.
_UNITS: dict[Period, tuple[str, int]] = {
    "hour": ("h", 0),
    "day": ("D", 0),
    "week": ("W", 3 * 86_400_000_000),
    "month": ("M", 0),
}


class PeriodReport(Report):
    since: datetime
    until: datetime


class VersionReport(Report):
    version: int
    model: str


class Monitor(Report):
    alias: str
    period: Period
    periods: list[PeriodReport] = Field(description="Those with rows, the oldest first. In UTC.")
    versions: list[VersionReport] = Field(description="Those with rows, the oldest first.")


def monitor(
    alias: str, parts: Sequence[Answered], costs: Costs | None, period: Period | None
) -> Monitor:
    """parts: by rising version, none of them empty."""
    period = period or _default_period(parts)
    spans = [
        (start, end)
        for start, end in pairwise(_bounds(parts, period))
        if any(np.ptp(part.times.searchsorted([start, end])) for part in parts)
    ]
    if len(spans) > MAX_PERIODS:
        option = Option("since")
        raise InvalidInput(
            "too_many_periods",
            f"The log has rows in {len(spans):,} {period}s, and a report takes {MAX_PERIODS:,}. "
            f"Choose a longer period, or give {option}.",
            [option],
        )
    by_period = [[part.between(*span) for part in parts] for span in spans]
    by_version = [[part] for part in parts]
    # A lone period or version has the rows of the whole, and so its report.
    others = [*by_period * (len(spans) > 1), *by_version * (len(parts) > 1)]
    whole, *reports = map_on_threads(partial(report_on, costs=costs), [parts, *others], most=2)
    of_periods = reports[: len(spans)] if len(spans) > 1 else [whole] * len(spans)
    of_versions = reports[-len(parts) :] if len(parts) > 1 else [whole] * len(parts)
    return Monitor(
        **vars(whole),
        alias=alias,
        period=period,
        periods=[
            PeriodReport(**vars(report), since=as_moment(start), until=as_moment(end))
            for report, (start, end) in zip(of_periods, spans, strict=True)
        ],
        versions=[
            VersionReport(**vars(report), version=part.version, model=part.model)
            for report, part in zip(of_versions, parts, strict=True)
        ],
    )


def _default_period(parts: Sequence[Answered]) -> Period:
    choices: tuple[Period, ...] = ("day", "week")
    short = (p for p in choices if len(_bounds(parts, p)) <= MAX_PERIODS_BY_DEFAULT + 1)
    return next(short, "month")


def _bounds(parts: Sequence[Answered], period: Period) -> list[int]:
    """Return when each period starts, from the first row's to the one after the last row's."""
    if not parts:
        return []
    unit, shift = _UNITS[period]
    ends = [min(part.times[0] for part in parts), max(part.times[-1] for part in parts)]
    first, last = (np.array(ends) + shift).astype("datetime64[us]").astype(f"datetime64[{unit}]")
    starts = np.arange(first, last + 2).astype("datetime64[us]").astype(np.int64) - shift
    return list(starts.tolist())
