"""Dates in SQL, by whole-number arithmetic that every database does alike.

Days are counted from 1 March of the year -400, so that none is negative and leap days come last.
"""

from datetime import datetime

from pukeko.export.sql.dialects import Dialect
from pukeko.export.sql.query import Query
from pukeko.features.derived.dates import DAY, DAYS_BEFORE_1970, DAYS_IN_400_YEARS, HOUR, Part

_EPOCH_DAYS = DAYS_IN_400_YEARS + DAYS_BEFORE_1970
EPOCH_MILLISECONDS = _EPOCH_DAYS * DAY * 1000


def milliseconds(dialect: Dialect, text: str) -> str:
    """Return a date's instant in UTC, from the text that a database gives for it."""

    def number(text: str, start: int, length: int = 2) -> str:
        return f"CAST('0' || substr({text}, {start}, {length}) AS BIGINT)"

    by, rest = dialect.divide, f"substr({text}, 20)"
    # Postgres prints a timestamptz in the session's zone, with its offset.
    zone = f"ltrim({rest}, '.0123456789')"
    offset = f"({number(zone, 2)} * 3600 + {number(zone, 5)} * 60 + {number(zone, 8)})"
    fraction = f"CAST('0' || substr({rest}, 1, length({rest}) - length({zone})) AS FLOAT8)"
    year = f"({number(text, 1, 4)} + 400 - (14 - {number(text, 6)}) {by} 12)"
    since_march = dialect.remainder(f"{number(text, 6)} + 9", 12)
    days = (
        f"365 * {year} + {year} {by} 4 - {year} {by} 100 + {year} {by} 400\n"
        f"    + (153 * {since_march} + 2) {by} 5 + {number(text, 9)} - 1"
    )
    return (
        f"(({days}) * {DAY}\n"
        f"    + {number(text, 12)} * 3600 + {number(text, 15)} * 60 + {number(text, 18)}\n"
        f"    - CASE WHEN substr({zone}, 1, 1) = '-' THEN -1 ELSE 1 END * {offset}) * 1000\n"
        f"    + CAST(round({fraction} * 1000) AS BIGINT)"
    )


def gap(dialect: Dialect, first: str, second: str) -> str:
    """Return the days between two instants, counted in whole seconds."""
    by = dialect.divide
    return f"CAST({second} {by} 1000 - {first} {by} 1000 AS FLOAT8) / {DAY}"


def calendar(query: Query, instant: str) -> dict[Part, str]:
    """Return an expression for each part of an instant."""
    by, remainder = query.dialect.divide, query.dialect.remainder
    days, time = f"{instant} {by} {DAY * 1000}", remainder(f"{instant} {by} 1000", DAY)
    quarters = f"(4 * ({days}) + 3)"
    century = f"{quarters} {by} {DAYS_IN_400_YEARS}"
    in_century = query.let(f"{remainder(quarters, DAYS_IN_400_YEARS)} {by} 4 * 4 + 3")
    day, year = query.let(f"{remainder(in_century, 1461)} {by} 4"), f"{in_century} {by} 1461"
    is_leap = f"{remainder(year, 4)} = 0 AND ({year} > 0 OR {remainder(century, 4)} = 0)"
    since_january = f"CASE WHEN {day} >= 306 THEN -305 WHEN {is_leap} THEN 61 ELSE 60 END"
    return {
        "weekday": remainder(f"{days} + 2", 7),
        "month": remainder(f"(5 * {day} + 2) {by} 153 + 2", 12),
        "day": f"{remainder(f'5 * {day} + 2', 153)} {by} 5 + 1",
        "hour": f"{time} {by} {HOUR}",
        "hour_band": f"{time} {by} {HOUR}",
        "day_of_year": f"{day} + {since_january}",
        "time_of_day": f"CAST({time} AS FLOAT8) / {HOUR}",
        "calendar_day": f"{days} - {_EPOCH_DAYS}",
    }


def not_after(date: str, moment: datetime) -> str:
    """Return the test that a date, as the table has it, is no later than a moment in UTC.

    The offset is heeded for a timestamptz, and dropped for a timestamp or a date. Text is compared
    as text, and needs the BETWEEN for that day's times where a T stands before them.
    """
    day, time = moment.date().isoformat(), f"{moment.time().isoformat('microseconds')}+00:00"
    return f"({date} <= '{day} {time}' OR {date} BETWEEN '{day}T00:00:00' AND '{day}T{time}')"
