"""Calendar parts and gaps in SQL, by whole-number arithmetic that every database does alike.

Days are counted from 1 March of the year -400, so that none is negative and leap days come last.
"""

from pukeko.export.sql.columns import with_columns
from pukeko.export.sql.values import sql_name, sql_value
from pukeko.features.derived.dates import DAY, DAYS_IN_400_YEARS, HOUR, Part
from pukeko.table import Column


def sql_gap(first: Column, second: Column) -> str:
    return f"CAST({_seconds(second)} - {_seconds(first)} AS FLOAT8) / {DAY}"


def sql_part(date: Column, part: Part, made: Column) -> str:
    """Return an expression for a part that trees and rules use, as the column `made` has it."""
    day = f'"seconds" / {DAY}'
    expression = {
        "hour": f'"seconds" % {DAY} / {HOUR}',
        "weekday": f"({day} + 2) % 7",
        "month": _within_year(day, '((5 * "day" + 2) / 153 + 2) % 12'),
        "day": _within_year(day, '(5 * "day" + 2) % 153 / 5 + 1'),
    }[part]
    if made.values:
        names = " ".join(
            f"WHEN {code} THEN {sql_value(made, code)}" for code in range(len(made.values))
        )
        expression = f"CASE {expression} {names} END"
    return with_columns(expression, {Column("seconds"): _seconds(date)}, "counted")


def _within_year(days: str, expression: str) -> str:
    """Return `expression`, in which "day" is the days since the last 1 March."""
    in_century = f"((4 * ({days}) + 3) % {DAYS_IN_400_YEARS} / 4)"
    return with_columns(expression, {Column("day"): f"(4 * {in_century} + 3) % 1461 / 4"}, "dated")


def _seconds(date: Column) -> str:
    """Return the whole seconds in UTC, from the text that a database gives for a date."""

    def number(text: str, start: int, length: int = 2) -> str:
        return f"CAST('0' || substr({text}, {start}, {length}) AS BIGINT)"

    text = '"text"'
    # Postgres prints a timestamptz in the session's zone, with its offset.
    zone = f"ltrim(substr({text}, 20), '.0123456789')"
    offset = f"({number(zone, 2)} * 3600 + {number(zone, 5)} * 60 + {number(zone, 8)})"
    year = f"({number(text, 1, 4)} + 400 - (14 - {number(text, 6)}) / 12)"
    days = (
        f"365 * {year} + {year} / 4 - {year} / 100 + {year} / 400\n"
        f"    + (153 * (({number(text, 6)} + 9) % 12) + 2) / 5 + {number(text, 9)} - 1"
    )
    seconds = (
        f"({days}) * {DAY}\n"
        f"    + {number(text, 12)} * 3600 + {number(text, 15)} * 60 + {number(text, 18)}\n"
        f"    - CASE WHEN substr({zone}, 1, 1) = '-' THEN -1 ELSE 1 END * {offset}"
    )
    return with_columns(seconds, {Column("text"): f"CAST({sql_name(date)} AS TEXT)"}, "written")
