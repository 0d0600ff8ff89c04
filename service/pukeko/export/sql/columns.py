"""Reading a database's columns as a model reads them, whatever their types there."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pukeko.errors import quoted
from pukeko.export.refusals import CannotHold
from pukeko.export.spellings import (
    BLANK,
    UNSEEN,
    exact_codes,
    has_outer_spaces,
    in_lower_case,
    loose_codes,
)
from pukeko.export.sql.dates import EPOCH_MILLISECONDS, milliseconds, not_after
from pukeko.export.sql.dialects import Dialect
from pukeko.export.sql.query import Query
from pukeko.table import Column
from pukeko.table.cells.numerals import read_known_number
from pukeko.table.cells.reader import CellReader
from pukeko.table.cells.words import MISSING_AMONG_NUMBERS, tidy
from pukeko.table.schema import EPOCH

_NO_NUMBER = MISSING_AMONG_NUMBERS | {"inf", "-inf", "infinity", "-infinity"}
_TICK = timedelta(microseconds=1)


class Cell(NamedTuple):
    """The terms that stand for one feature. NULL is missing, and so is an unseen category.

    value: as the model holds it: a double, a category's code, or a date's seconds.
    shown: under the feature's name and in its own words, for SQL that people read.
    code: for a table's categories, with `BLANK` or `UNSEEN` where the value is NULL.
    instant: for a date, as `dates.milliseconds` counts it.
    """

    column: Column
    value: str
    shown: str
    code: str = ""
    instant: str = ""


def made_cell(query: Query, column: Column, value: str) -> Cell:
    """Return a feature that is worked out from others."""
    if not column.values:
        term = query.let(value, column.name)
        return Cell(column, term, term)
    term = query.let(value)
    return Cell(column, term, _labelled(query, column, term))


def read_cells(query: Query, columns: Sequence[Column]) -> list[Cell]:
    return [_read(query, column) for column in columns]


def _read(query: Query, column: Column) -> Cell:
    if column.type == "text" or not column.name or "\0" in column.name:
        term = query.refused(CannotHold(f"the column {quoted(column.name)}"))
        return Cell(column, term, term, term, term)
    if column.type == "date":
        return _date(query, column)
    if column.is_coded:
        return _category(query, column)
    dialect = query.dialect
    number = dialect.as_number(dialect.name(column.name))
    number = f"CASE WHEN {_says_missing(dialect, column)} THEN NULL\n    ELSE {number} END"
    for marker in sorted(filter(math.isfinite, CellReader(column).missing_values)):
        number = f"NULLIF({number}, {dialect.number(marker)})"
    return made_cell(query, column, number)


def _date(query: Query, column: Column) -> Cell:
    dialect = query.dialect
    name, tests = dialect.name(column.name), [_says_missing(dialect, column)]
    text = query.let(f"CASE WHEN {tests[0]} THEN NULL ELSE {dialect.as_iso_text(name)} END")
    instant = milliseconds(dialect, text)
    for marker in sorted(CellReader(column).missing_values):
        instant = f"NULLIF({instant}, {round(marker * 1000) + EPOCH_MILLISECONDS})"
        moment = EPOCH + timedelta(seconds=marker)
        tests.append(not_after(name, moment))
        if moment > datetime.min:
            tests[-1] += f" AND NOT {not_after(name, moment - _TICK)}"
    cases = "".join(f"WHEN {test} THEN NULL\n    " for test in tests)
    shown, instant = query.let(f"CASE {cases}ELSE {name} END", column.name), query.let(instant)
    seconds = query.let(f"CAST({instant} - {EPOCH_MILLISECONDS} AS FLOAT8) / 1000")
    return Cell(column, seconds, shown, instant=instant)


def _says_missing(dialect: Dialect, column: Column) -> str:
    """Postgres has NaN and infinity, and SQLite lets any word stand among numbers."""
    own = {folded for word in column.reading.missing for folded in in_lower_case(tidy(word))}
    words = ", ".join(dialect.text(word) for word in sorted(_NO_NUMBER | own) if "\0" not in word)
    return f"lower(trim(CAST({dialect.name(column.name)} AS TEXT))) IN ({words})"


def _category(query: Query, column: Column) -> Cell:
    dialect = query.dialect
    text = f"CAST({dialect.name(column.name)} AS TEXT)"
    word = query.let(f"COALESCE({text if has_outer_spaces(column) else f'trim({text})'}, '')")

    def looked_up() -> str:
        exact = dialect.look_up(exact_codes(column), word)
        loose = dialect.look_up(loose_codes(column), _loose_key(column, word))
        return f"COALESCE({exact},\n    {loose}, {UNSEEN})"

    # Listing every spelling of every category is slow, and of no use to a mere check.
    code = query.let(f"({word})" if dialect.is_draft else looked_up)
    value = query.let(f"CASE WHEN {code} > {BLANK} THEN {code} END")
    return Cell(column, value, _labelled(query, column, value), code)


def _loose_key(column: Column, word: str) -> str:
    key = f"lower({word})"
    categories = CellReader(column).codes
    if all(not math.isnan(read_known_number(value)[0]) for value in categories):
        # The category 3 is 3.0 or 3.00 in a column of numbers.
        key = f"CASE WHEN replace({word}, '.', '') = {word} THEN {key} ELSE rtrim({key}, '0') END"
        return f"rtrim({key}, '.')"
    return f"rtrim({key}, '.')" if column.reading.merge_case else key


def _labelled(query: Query, column: Column, code: str) -> str:
    def labels() -> str:
        return query.dialect.word_at(column.values, code)

    return query.let(labels, column.name)
