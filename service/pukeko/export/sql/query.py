"""An expression that is built up of named terms, each of which a database works out once."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from pukeko.export.refusals import CannotHold, too_large
from pukeko.export.sql.dialects import Dialect, nested

# Postgres selects up to 1,664 columns, and SQLite 2,000.
MAX_COLUMNS = 1600
# Postgres cuts a name to 63 bytes.
_LONGEST_NAME = 63
_DIGITS = 26
# No SQL holds a NUL, so it can mark where a term stands until the term has a name.
_TERM = re.compile("\0([0-9]+)\0")
# Postgres compiles a query that it expects to be slow, which for a long expression takes minutes
# and cannot be cancelled. It expects little of one row in a hundred million, and makes no more.
_SHORT = 10_000
_NEVER_REACHED = (
    "\nUNION ALL SELECT NULL FROM (WITH _ten AS (VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9))"
    f"\n  SELECT 0 FROM {', '.join(f'_ten AS _{letter}' for letter in 'abcdefgh')})"
    " AS _never_reached\nLIMIT 1"
)


class Query:
    """A term reads either the table's columns or other terms. Only those that are used are written.

    Each stands in the first of a chain of subqueries that follows all of those that it reads.
    """

    def __init__(self, dialect: Dialect, table_columns: Iterable[str]) -> None:
        self.dialect = dialect
        self._table_columns = {name.casefold() for name in table_columns}
        self._terms: list[tuple[Callable[[], str], str]] = []

    def let(self, expression: str | Callable[[], str], name: str = "") -> str:
        """Return what stands for an expression in others. `name` is a wish, for a reader's sake."""
        if isinstance(expression, str) and not name and _TERM.fullmatch(expression):
            return expression
        reads_the_table = isinstance(expression, str) and not _TERM.search(expression)
        if name and reads_the_table and not self.dialect.may_rename:
            expression = self.let(expression)
        self._terms.append((expression if callable(expression) else lambda: expression, name))
        return f"\0{len(self._terms) - 1}\0"

    def refused(self, refusal: CannotHold) -> str:
        """Return a term that is refused only if it is used."""

        def refuse() -> str:
            raise refusal

        return self.let(refuse)

    def columns_of(self, numbers: Sequence[str], source: str) -> list[str]:
        """Return a term for each number in `SELECT numbers FROM source`, with 0 for NULL.

        A subquery gives one value, so several travel as text. A database may write only 15 digits
        of a number, so what it leaves out follows as a second number.
        """
        if len(numbers) == 1:
            return [self.let(f"(SELECT COALESCE({numbers[0]}, 0) FROM {source})")]
        named = ", ".join(f"COALESCE({own}, 0) AS _sum{at}" for at, own in enumerate(numbers))
        texts = [
            f"substr(CAST({own} AS TEXT) || '{' ' * _DIGITS}', 1, {_DIGITS})"
            for at in range(len(numbers))
            for own in (f"_sum{at}", f"_sum{at} - CAST(CAST(_sum{at} AS TEXT) AS FLOAT8)")
        ]
        joined = nested(texts, lambda own: f"({' || '.join(own)})")
        text = self.let(f"(SELECT {joined}\nFROM (SELECT {named} FROM {source}) AS _sums)")
        starts = range(1, len(texts) * _DIGITS, _DIGITS)
        halves = [f"CAST(substr({text}, {start}, {_DIGITS}) AS FLOAT8)" for start in starts]
        return [self.let(f"{a} + {b}") for a, b in zip(halves[::2], halves[1::2], strict=True)]

    def written(self, answer: str) -> str:
        texts, first, last = self._used(answer)
        if not texts:
            return answer
        names = self._names(texts)

        def named(text: str) -> str:
            return _TERM.sub(lambda term: names[int(term[1])], text)

        selects = []
        for level in range(1, max(first.values()) + 1):
            columns = ",\n".join(
                f"  {named(texts[term])} AS {names[term]}" if born == level else f"  {names[term]}"
                for term, born in first.items()
                if born <= level < last[term]
            )
            source = f"\nFROM _step{level - 1}" if level > 1 else ""
            selects.append(f"SELECT\n{columns}{source}{self.dialect.fence}")
        steps = ",\n".join(f"_step{at} AS ({own})" for at, own in enumerate(selects[:-1], 1))
        rows = f"WITH {steps}\n{selects[-1]}" if steps else selects[-1]
        whole = f"SELECT\n{named(answer)}\nFROM ({rows}) AS _terms"
        is_long = self.dialect.may_compile and len(whole) > _SHORT
        return f"({whole}{_NEVER_REACHED * is_long})"

    def check(self, answer: str) -> None:
        """Raise `CannotHold` if `answer` uses a term that is refused, or too many at once."""
        _, first, last = self._used(answer)
        for level in set(first.values()):
            if sum(born <= level < last[term] for term, born in first.items()) > MAX_COLUMNS:
                raise too_large(f"a model that works with over {MAX_COLUMNS:,} numbers at once")

    def _used(self, answer: str) -> tuple[dict[int, str], dict[int, int], dict[int, int]]:
        """Return the used terms' texts, the subquery that makes each, and the last to read it."""
        texts: dict[int, str] = {}
        reads: dict[int, set[int]] = {}
        waiting = [*(final := _terms_in(answer))]
        while waiting:
            if (term := waiting.pop()) not in texts:
                texts[term] = self._terms[term][0]()
                reads[term] = _terms_in(texts[term])
                waiting += reads[term]
        first: dict[int, int] = {}
        last: dict[int, int] = {}
        for term in sorted(texts):
            first[term] = 1 + max((first[read] for read in reads[term]), default=0)
            last |= {read: max(last.get(read, 0), first[term]) for read in reads[term]}
        return texts, first, last | dict.fromkeys(final, 1 + max(first.values(), default=0))

    def _names(self, terms: Iterable[int]) -> dict[int, str]:
        """Names with an underscore are ours, and so are those that databases give to VALUES."""
        spare = (name for n in count(1) if (name := f"_{n}") not in self._table_columns)
        names, taken = {}, set()
        for term in sorted(terms):
            wish = self._terms[term][1]
            is_free = wish.casefold() not in taken and not re.match(r"(?i)_|column\d", wish)
            is_fit = 0 < len(wish.encode()) <= _LONGEST_NAME and "\0" not in wish
            names[term] = self.dialect.name(wish) if is_free and is_fit else next(spare)
            taken.add(wish.casefold())
        return names


def _terms_in(text: str) -> set[int]:
    return set(map(int, set(_TERM.findall(text))))
