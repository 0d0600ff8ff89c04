"""Names, values and comparisons in SQL."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from pukeko.arrays import Floats
from pukeko.table import Column, Schema
from pukeko.table.schema import EPOCH


def sql_name(column: Column) -> str:
    return '"' + column.name.replace('"', '""') + '"'


def sql_text(*words: str) -> str:
    """Each word as a string, with commas between them."""
    return ", ".join("'" + word.replace("'", "''") + "'" for word in words)


def sql_value(column: Column, cell: float) -> str:
    """A category or a date as a string, and a number exactly."""
    label = column.label(cell)
    return label if column.type == "numeric" else sql_text(label)


def sql_answer(schema: Schema, output: Floats) -> str:
    """The most probable class, or the predicted number."""
    return sql_value(schema.target, float(output.argmax() if schema.classes else output[0]))


def sql_at_most(column: Column, cut: float) -> str:
    """The test that a number or a date is at most `cut`."""
    if column.type == "date":
        return sql_not_after(column, EPOCH + timedelta(seconds=cut))
    return f"{sql_name(column)} <= {sql_value(column, cut)}"


def sql_above(column: Column, cut: float) -> str:
    """The test that a number or a date is above `cut`."""
    if column.type == "date":
        return f"NOT {sql_at_most(column, cut)}"
    return f"{sql_name(column)} > {sql_value(column, cut)}"


def sql_not_after(column: Column, moment: datetime) -> str:
    """The test that a date is no later than a moment in UTC.

    Postgres heeds the offset for a timestamptz, and drops it for a timestamp or a date. SQLite
    compares text, and needs the BETWEEN for that day's times where a T stands before them.
    """
    name, day = sql_name(column), moment.date().isoformat()
    time = f"{moment.time().isoformat('microseconds')}+00:00"
    return f"({name} <= '{day} {time}' OR {name} BETWEEN '{day}T00:00' AND '{day}T{time}')"


def sql_rows(rows: Iterable[Iterable[object]]) -> str:
    """A table of expressions."""
    return "VALUES\n" + ",\n".join(f"  ({', '.join(map(str, row))})" for row in rows)
