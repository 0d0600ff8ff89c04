"""Reading a database's columns as a model reads them, whatever their types there."""

import math
import string
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from pukeko.export.sql.values import sql_name, sql_not_after, sql_text
from pukeko.table import Column
from pukeko.table.cells.numerals import read_known_number
from pukeko.table.cells.reader import CellReader
from pukeko.table.cells.words import MISSING_AMONG_NUMBERS, tidy
from pukeko.table.schema import EPOCH, number_label

_NO_NUMBER = MISSING_AMONG_NUMBERS | {"inf", "-inf", "infinity", "-infinity"}
# Postgres spells a boolean as true or false, and SQLite as 1 or 0.
_TRUTHS = ("true", "false", "1", "0", "t", "f", "yes", "no", "y", "n")
# SQLite's lower() changes no other letters.
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TICK = timedelta(microseconds=1)


def over_columns(features: Iterable[Column], expression: str) -> str:
    """`expression` over the table's columns, each first read as the model would read it.

    In it a number is a double, a category has the model's spelling, and all that is missing or
    unseen is NULL.
    """
    cells = {column: _cell(column) for column in features if sql_name(column) in expression}
    return with_columns(expression, cells, "as_read")


def with_columns(expression: str, cells: dict[Column, str], alias: str) -> str:
    """`expression` with each of some columns replaced: a subquery's columns hide the table's."""
    if not cells:
        return expression
    columns = ",\n".join(f"  {cell} AS {sql_name(column)}" for column, cell in cells.items())
    # Without the LIMIT, Postgres works a column out anew for each test on it.
    return f"(SELECT\n{expression}\nFROM (SELECT\n{columns}\nLIMIT 1) AS {alias})"


def _cell(column: Column) -> str:
    if column.is_coded:
        return _category(column)
    return _date(column) if column.type == "date" else _number(column)


def _number(column: Column) -> str:
    """A Postgres real counts as the number that it prints as: widened, its 0.3 is above 0.3.

    COALESCE gives 0.1 the column's type, and only a real changes it.
    """
    name = sql_name(column)
    number = (
        f"CASE WHEN {_says_missing(column)} THEN NULL\n"
        f"    WHEN COALESCE(0.1, {name}) = CAST(0.1 AS FLOAT8) THEN CAST({name} AS FLOAT8)\n"
        f"    ELSE CAST(CAST({name} AS TEXT) AS FLOAT8) END"
    )
    for marker in sorted(filter(math.isfinite, CellReader(column).missing_values)):
        number = f"NULLIF({number}, {number_label(marker)})"
    return number


def _date(column: Column) -> str:
    tests = [_says_missing(column)]
    for marker in sorted(CellReader(column).missing_values):
        moment = EPOCH + timedelta(seconds=marker)
        tests.append(sql_not_after(column, moment))
        if moment > datetime.min:
            tests[-1] += f" AND NOT {sql_not_after(column, moment - _TICK)}"
    cases = "".join(f"WHEN {test} THEN NULL\n    " for test in tests)
    return f"CASE {cases}ELSE {sql_name(column)} END"


def _says_missing(column: Column) -> str:
    """Postgres has NaN and infinity, and SQLite lets any word stand among numbers."""
    own = {folded for word in column.reading.missing for folded in _in_lower_case(tidy(word))}
    words = sql_text(*sorted(_NO_NUMBER | own))
    return f"lower(trim(CAST({sql_name(column)} AS TEXT))) IN ({words})"


def _category(column: Column) -> str:
    reader = CellReader(column)
    # No SQL string can hold a NUL.
    values = [value for value in reader.codes if "\0" not in value]
    text = f"CAST({sql_name(column)} AS TEXT)"
    if all(value == value.strip(" ") for value in values):
        text = f"trim({text})"
    key = f"lower({text})"
    if all(not math.isnan(read_known_number(value)[0]) for value in values):
        # The category 3 is 3.0 or 3.00 in a column of numbers.
        key = f"CASE WHEN replace({text}, '.', '') = {text} THEN {key} ELSE rtrim({key}, '0') END"
        key = f"rtrim({key}, '.')"
    elif column.reading.merge_case:
        key = f"rtrim({key}, '.')"
    cases = "".join(
        f"\n      WHEN {sql_text(word)} THEN {sql_text(value)}"
        for word, value in _loose_spellings(reader, values)
    )
    otherwise = f"\n    ELSE CASE {key}{cases}\n    END" if cases else ""
    return f"CASE WHEN {text} IN ({sql_text(*values) or 'NULL'}) THEN {text}{otherwise} END"


def _loose_spellings(reader: CellReader, values: list[str]) -> Iterator[tuple[str, str]]:
    """Words in lower case that the model takes for a category in any case, with that category."""
    words = dict.fromkeys(_TRUTHS)
    for value in values:
        words |= dict.fromkeys(_in_lower_case(value.strip(" ").rstrip(".")))
        if math.isfinite(number := read_known_number(value)[0]):
            words[number_label(number)] = None
    for word in words:
        # NaN, for a missing or unseen word, equals nothing.
        if (code := reader.read(word).value) == reader.read(word.upper()).value:
            yield word, reader.column.label(code)


def _in_lower_case(word: str) -> list[str]:
    """What a database's lower() may make of a word, however that is capitalised."""
    spellings = (word.lower(), word, word.capitalize(), word.upper())
    return list(dict.fromkeys(spelling.translate(_ASCII_LOWER) for spelling in spellings))
