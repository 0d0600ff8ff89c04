"""What differs between databases. The base class writes SQL that SQLite and Postgres both run."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats

DialectName = Literal["postgres", "sqlite", "duckdb"]

# Up to this many values are looked up by a plain CASE.
FEW = 32
# Postgres raises an error where a product underflows, so less than this counts as 0.
TINY = 1e-100


def quote(word: str) -> str:
    """Return a string. None can hold a NUL, so a word with one is NULL, which equals nothing."""
    return "NULL" if "\0" in word else "'" + word.replace("'", "''") + "'"


def nested(terms: Sequence[str], join: Callable[[Sequence[str]], str]) -> str:
    """Join a few terms at a time, since databases limit depth and the count of arguments."""
    while len(terms) > FEW:
        terms = [join(terms[start : start + FEW]) for start in range(0, len(terms), FEW)]
    return join(terms)


def total(terms: Sequence[str]) -> str:
    return nested(terms, lambda own: "(" + "\n    + ".join(own) + ")") if terms else "0"


class Dialect:
    """divide: the operator that divides whole numbers.

    fence: ends a subquery, so that its columns are not worked out anew for each use.
    may_compile: whether Postgres may be the one to run it.
    may_rename: whether a subquery may give its result the name of the column that it reads.
    plans_long_cases: whether it plans thousands of WHENs in about a second.
    is_draft: whether the SQL is only to be checked, so that what cannot fail may be left out.
    """

    divide = "/"
    fence = " LIMIT 1 OFFSET 0"
    may_compile = True
    may_rename = True
    plans_long_cases = True
    is_draft = False

    def name(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def text(self, word: str) -> str:
        return quote(word)

    def number(self, number: float) -> str:
        """Return a number that reads back exactly."""
        shortest = repr(float(number) + 0.0)
        # SQLite rounds twice, and so misreads a decimal that is nearly halfway to the next double.
        is_safe = abs(Decimal(shortest) - Decimal(float(number))) < 0.49 * math.ulp(number)
        return shortest if is_safe or not number else f"{number:.17e}"

    def double(self, number: float) -> str:
        """Return a number that makes a double of the CASE in which it stands."""
        return f"CAST({self.number(number)} AS FLOAT8)"

    def remainder(self, whole: str, divisor: int) -> str:
        """Drivers would take a percent sign for a parameter."""
        return f"({whole} - ({whole}) {self.divide} {divisor} * {divisor})"

    def as_number(self, column: str) -> str:
        """A Postgres real counts as the number that it prints as: widened, its 0.3 is above 0.3.

        COALESCE gives 0.1 the column's type, and only a real changes it.
        """
        return (
            f"CASE WHEN COALESCE(0.1, {column}) = CAST(0.1 AS FLOAT8) THEN CAST({column} AS FLOAT8)"
            f"\n    ELSE CAST(CAST({column} AS TEXT) AS FLOAT8) END"
        )

    def as_iso_text(self, column: str) -> str:
        return f"CAST({column} AS TEXT)"

    def exp(self, power: str) -> str:
        """For a power of at most 0, which is written twice."""
        return f"CASE WHEN {power} < {math.log(TINY):.0f} THEN 0 ELSE {self._exp(power)} END"

    def ln(self, positive: str) -> str:
        return f"ln({positive})"

    def greatest(self, *terms: str) -> str:
        return self._extreme("MAX", terms)

    def least(self, *terms: str) -> str:
        return self._extreme("MIN", terms)

    def element(self, values: NDArray[Any], index: str) -> str:
        """Return `values[index]`, a double or a whole number as they are. NULL gives NULL."""
        kind = "FLOAT8" if values.dtype.kind == "f" else "INTEGER"
        if len(values) <= FEW and self.plans_long_cases:
            shown = map(self.number if kind == "FLOAT8" else str, values.tolist())
            cases = " ".join(f"WHEN {at} THEN {value}" for at, value in enumerate(shown))
            return f"CASE {index} {cases} ELSE CAST(NULL AS {kind}) END"
        if kind == "INTEGER":
            return self._element([*map(str, values.tolist())], kind, index)
        distinct, places = np.unique(values, return_inverse=True)
        if len(distinct) <= len(values) * 0.6:
            return self.element(distinct, self.element(places, index))
        return self._element([f"{value:.17g}" for value in values.tolist()], kind, index)

    def aggregate(self, function: str, term: Callable[..., str], *columns: Floats) -> str:
        """Return MIN or SUM of a `term` of each line of some columns. NULL terms are left out."""
        names = [f"_number{at}" for at in range(len(columns))]
        lines = np.column_stack(columns).tolist()
        rows = ",".join(f"({','.join(map(self.number, line))})" for line in lines)
        table = f"_lines ({', '.join(names)}) AS (VALUES {rows})"
        return f"(WITH {table}\nSELECT {function}({term(*names)}) FROM _lines)"

    def word_at(self, words: Sequence[str], index: str) -> str:
        cases = " ".join(f"WHEN {at} THEN {self.text(word)}" for at, word in enumerate(words))
        return f"CASE {index} {cases} END"

    def look_up(self, table: dict[str, int] | dict[float, int], key: str) -> str:
        """Return the whole number that a word or a finite double has in a table, or else NULL."""
        written = {
            self.text(own) if isinstance(own, str) else self.number(own): number
            for own, number in table.items()
        }
        if len(written) > FEW:
            is_text = isinstance(next(iter(table)), str)
            return self._look_up(written, "TEXT" if is_text else "FLOAT8", key)
        cases = "".join(f" WHEN {own} THEN {number}" for own, number in written.items())
        return f"CASE {key}{cases} END" if cases else "CAST(NULL AS INTEGER)"

    def _exp(self, power: str) -> str:
        return f"exp({power})"

    def _extreme(self, function: str, terms: Sequence[str]) -> str:
        rows = ", ".join(f"({term})" for term in terms)
        return f"(WITH _all (_one) AS (VALUES {rows}) SELECT {function}(_one) FROM _all)"

    def _element(self, values: list[str], kind: str, index: str) -> str:
        """Both find a place in text by counting from its start, so it is cut into short pieces."""
        width, span = max(map(len, values)), 16
        padded = [value.ljust(width) for value in values]
        pieces = [quote("".join(padded[at : at + span])) for at in range(0, len(values), span)]
        while len(pieces) > 1:
            cases = [f"WHEN {at % FEW} THEN {piece}" for at, piece in enumerate(pieces)]
            groups = ("\n".join(cases[at : at + FEW]) for at in range(0, len(cases), FEW))
            pieces, span = (
                [f"CASE _at / {span} & {FEW - 1} {own} END" for own in groups],
                span * FEW,
            )
        found = f"CAST(substr({pieces[0]}, (_at & 15) * {width} + 1, {width}) AS {kind})"
        return f"(SELECT {found} FROM (SELECT CAST({index} AS INTEGER) AS _at{self.fence}) AS _one)"

    def _look_up(self, table: dict[str, int], kind: str, key: str) -> str:
        rows = ",".join(f"({own},{number})" for own, number in table.items())
        return f"(SELECT column2 FROM (VALUES {rows}) AS _table WHERE column1 = {key})"


class _WithArrays(Dialect):
    def _extreme(self, function: str, terms: Sequence[str]) -> str:
        return f"{'GREATEST' if function == 'MAX' else 'LEAST'}({', '.join(terms)})"

    def _look_up(self, table: dict[str, int], kind: str, key: str) -> str:
        keys = f"CAST(ARRAY[{','.join(own for own in table if own != 'NULL')}] AS {kind}[])"
        numbers = np.array([number for own, number in table.items() if own != "NULL"])
        return self.element(numbers, f"array_position({keys}, CAST({key} AS {kind})) - 1")


class Postgres(_WithArrays):
    def text(self, word: str) -> str:
        """The meaning of a backslash in a plain string depends on a setting."""
        is_plain = "\\" not in word or "\0" in word
        return quote(word) if is_plain else "E" + quote(word.replace("\\", "\\\\"))

    def as_iso_text(self, column: str) -> str:
        """A cast would follow the session's DateStyle."""
        return f"(to_json({column}) #>> '{{}}')"

    def _element(self, values: list[str], kind: str, index: str) -> str:
        return f"(CAST('{{{','.join(values)}}}' AS {kind}[]))[{index} + 1]"


class DuckDB(_WithArrays):
    divide = "//"
    fence = ""
    may_compile = may_rename = plans_long_cases = False

    def number(self, number: float) -> str:
        """Without an exponent it would be a decimal."""
        shortest = repr(float(number) + 0.0)
        return shortest if "e" in shortest else shortest + "e0"

    def double(self, number: float) -> str:
        return self.number(number)

    def as_number(self, column: str) -> str:
        return f"COALESCE(TRY_CAST(CAST({column} AS TEXT) AS FLOAT8), TRY_CAST({column} AS FLOAT8))"

    def aggregate(self, function: str, term: Callable[..., str], *columns: Floats) -> str:
        """It takes minutes to plan some hundreds of subqueries."""
        lines = f"CAST('{np.column_stack(columns).tolist()}' AS FLOAT8[][])"
        own = term(*(f"_line[{at}]" for at in range(1, len(columns) + 1)))
        return f"list_{function.lower()}([{own} FOR _line IN {lines}])"

    def _element(self, values: list[str], kind: str, index: str) -> str:
        return f"(CAST('[{','.join(values)}]' AS {kind}[]))[{index} + 1]"


class SQLite(Dialect):
    """It calls none of the mathematical functions, which many builds lack."""

    may_compile = False

    def name(self, name: str) -> str:
        """In double quotes, the name of a column that the table lacks is taken for a string."""
        return "`" + name.replace("`", "``") + "`"

    def double(self, number: float) -> str:
        return self.number(number)

    def as_number(self, column: str) -> str:
        return f"CAST({column} AS REAL)"

    def ln(self, positive: str) -> str:
        """From its decimal exponent, and the series of 2 atanh(t) for the rest."""
        mantissa, root = "CAST(substr(_digits, 1, instr(_digits, 'e') - 1) AS REAL)", 10**0.5
        series = self._polynomial([2 / (2 * n + 1) for n in range(26)], "_t * _t")
        return (
            f"(SELECT _t * {series} + (_tens + 0.5) * {math.log(10)!r} FROM (SELECT"
            f" ({mantissa} - {root!r}) / ({mantissa} + {root!r}) AS _t,"
            " CAST(substr(_digits, instr(_digits, 'e') + 1) AS INTEGER) AS _tens"
            f" FROM (SELECT printf('%!.17e', {positive}) AS _digits){self.fence}))"
        )

    def _exp(self, power: str) -> str:
        """The Taylor series at 1/256 of the power, and then that to the power of 16, twice."""
        series = self._polynomial([1 / math.factorial(n) for n in range(18)], "_x")
        raised = "*".join(["_x"] * 16)
        return (
            f"(SELECT {raised} FROM (SELECT {raised} AS _x FROM (SELECT {series} AS _x"
            f" FROM (SELECT ({power}) / 256.0 AS _x){self.fence}){self.fence}))"
        )

    def _polynomial(self, coefficients: Sequence[float], x: str) -> str:
        """Each half is in Horner's form, whose brackets would fill an older parser's stack."""
        groups = [coefficients[at : at + 9] for at in range(0, len(coefficients), 9)]
        written = ""
        for group in reversed(groups):
            own = repr(group[-1])
            for coefficient in reversed(group[:-1]):
                own = f"({own}*{x}+{coefficient!r})"
            written = f"({written}*{'*'.join([x] * 9)}+{own})" if written else own
        return written

    def _extreme(self, function: str, terms: Sequence[str]) -> str:
        # With one argument it would be an aggregate.
        return nested(terms, lambda own: f"{function}({', '.join(own)})" if own[1:] else own[0])

    def _element(self, values: list[str], kind: str, index: str) -> str:
        width = max(map(len, values))
        blob = f"CAST('{''.join(value.ljust(width) for value in values)}' AS BLOB)"
        return f"CAST(substr({blob}, ({index}) * {width} + 1, {width}) AS {kind})"


DIALECTS: dict[DialectName | None, Dialect] = {
    None: Dialect(),
    "postgres": Postgres(),
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
}
