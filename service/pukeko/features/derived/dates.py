"""The calendar parts of a date, and the gap between two dates. All are in UTC."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from pukeko.arrays import Floats
from pukeko.features.derived.step import Deriver
from pukeko.kernels import kernel
from pukeko.stored import require
from pukeko.table import Column
from pukeko.table.cells.dates import EARLIEST, LATEST

# `hour_band` is the hour as a category, and `time_of_day` the hour with its fraction.
Part = Literal[
    "weekday", "month", "day", "hour", "day_of_year", "time_of_day", "hour_band", "calendar_day"
]

READABLE_PARTS: tuple[Part, ...] = ("weekday", "month", "day", "hour")

DAY, HOUR, DAYS_IN_400_YEARS = 86_400, 3600, 146_097
DAYS_BEFORE_1970 = 719_468
_PARTS = get_args(Part)
_TIME_OF_DAY = _PARTS.index("time_of_day")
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
    return _date_parts(np.ascontiguousarray(seconds), _PARTS.index(part))


@kernel
def _date_parts(seconds: Floats, part: int) -> Floats:
    values = np.full(len(seconds), np.nan)
    for row, moment in enumerate(seconds):
        if EARLIEST <= moment <= LATEST:
            days, time = divmod(math.floor(moment), DAY)
            # Years are counted from 1 March, so that a leap day comes last (Neri and Schneider).
            century, in_century = divmod(4 * (days + DAYS_BEFORE_1970) + 3, DAYS_IN_400_YEARS)
            year, in_year = divmod(in_century | 3, 1461)
            month, in_month = divmod(5 * (in_year // 4) + 2, 153)
            is_leap = year % 4 == 0 and (year > 0 or century % 4 == 0)
            day_of_year = in_year // 4 + (60 + is_leap if month < 10 else -305)
            weekday, hour = (days + 3) % 7, time // HOUR  # 1970 began on a Thursday.
            parts = (
                weekday,
                (month + 2) % 12,
                in_month // 5 + 1,
                hour,
                day_of_year,
                time,
                hour,
                days,
            )
            values[row] = parts[part] / (HOUR if part == _TIME_OF_DAY else 1)
    return values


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
        seconds = np.asarray(x[:, self.sources[0]])
        return np.array([date_part(seconds, part) for part in self.parts]).T


@dataclass(frozen=True, eq=False)
class DateGap(Deriver):
    """The days from the first source to the second, counted in whole seconds."""

    form = "date_gap"

    def columns(self, sources: list[Column]) -> list[Column]:
        require([source.type for source in sources] == ["date"] * 2, "a gap lies between two dates")
        return [Column(f"days({sources[0].name} to {sources[1].name})")]

    def compute(self, x: Floats) -> Floats:
        first, second = (np.floor(x[:, source]) for source in self.sources)
        gaps: Floats = (second - first)[:, np.newaxis] / DAY
        return gaps
