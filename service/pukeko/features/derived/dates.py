"""The calendar parts of a date, and the gap between two dates. All are in UTC."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pukeko.arrays import Floats
from pukeko.features.derived.step import Deriver
from pukeko.stored import require
from pukeko.table import Column
from pukeko.table.cells.dates import EARLIEST, LATEST

# `hour_band` is the hour as a category, and `time_of_day` the hour with its fraction.
Part = Literal[
    "weekday", "month", "day", "hour", "day_of_year", "time_of_day", "hour_band", "calendar_day"
]

READABLE_PARTS: tuple[Part, ...] = ("weekday", "month", "day", "hour")

DAY, HOUR = 86_400, 3600
# Not from `calendar`, whose names follow the server's locale.
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
_LABELS = {
    "weekday": tuple(_WEEKDAYS.split()),
    "month": tuple(_MONTHS.split()),
    "hour_band": tuple(f"{hour:02}:00" for hour in range(24)),
}


def date_part(seconds: Floats, part: Part) -> Floats:
    """Return a part of each date. Weekdays and months count from 0, and days from 1."""
    is_known = (seconds >= EARLIEST) & (seconds <= LATEST)
    whole = np.floor(np.where(is_known, seconds, 0)).astype(np.int64)
    days = whole // DAY
    match part:
        case "calendar_day":
            values = days
        case "weekday":
            values = (days + 3) % 7  # 1970 began on a Thursday.
        case "hour" | "hour_band":
            values = whole % DAY // HOUR
        case "time_of_day":
            return np.where(is_known, whole % DAY / HOUR, np.nan)
        case "month":
            values = days.view("M8[D]").astype("M8[M]").view(np.int64) % 12
        case "day" | "day_of_year":
            start = days.view("M8[D]").astype("M8[M]" if part == "day" else "M8[Y]")
            values = days - start.astype("M8[D]").view(np.int64) + 1
    return np.where(is_known, values, np.nan)


def part_name(column: Column, part: Part) -> str:
    return f"{part}({column.name})"


@dataclass(frozen=True, eq=False)
class DateParts(Deriver):
    """ordered: whether trees are to keep Monday beside Tuesday, which makes them overfit less."""

    form = "date_parts"

    parts: tuple[Part, ...]
    ordered: bool

    def columns(self, sources: list[Column]) -> list[Column]:
        require([source.type for source in sources] == ["date"], "parts are of one date")
        require(len(self.parts) > 0, "some part is taken")
        return [
            Column(part_name(sources[0], part), "nominal", _LABELS[part], self.ordered)
            if part in _LABELS
            else Column(part_name(sources[0], part))
            for part in self.parts
        ]

    def compute(self, x: Floats) -> Floats:
        seconds = np.asarray(x)[:, self.sources[0]]
        return np.array([date_part(seconds, part) for part in self.parts]).T


@dataclass(frozen=True, eq=False)
class DateGap(Deriver):
    """The days from the first source to the second, counted in whole seconds."""

    form = "date_gap"

    def columns(self, sources: list[Column]) -> list[Column]:
        require([source.type for source in sources] == ["date"] * 2, "a gap lies between two dates")
        return [Column(f"days({sources[0].name} to {sources[1].name})")]

    def compute(self, x: Floats) -> Floats:
        gaps: Floats = np.diff(np.floor(np.asarray(x).take(self.sources, axis=1))) / DAY
        return gaps
