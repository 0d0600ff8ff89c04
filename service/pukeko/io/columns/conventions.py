"""Choose decimal marks and day/month order, from evidence in the file or else by guessing."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pukeko.arrays import Bools
from pukeko.errors import Option, quoted
from pukeko.io.columns.both_ways import BothWays
from pukeko.io.raw import RawTable
from pukeko.table.reading import Quantity
from pukeko.table.schema import Column

GUESSES = ("ambiguous_number", "ambiguous_date", "other_convention")

_OPTIONS = {
    ("numeric", True): Option("decimal", "point"),
    ("numeric", False): Option("decimal", "comma"),
    ("date", True): Option("day_first", True),
    ("date", False): Option("day_first", False),
}
_WAYS = {
    ("numeric", True): "with a decimal point",
    ("numeric", False): "with a decimal comma",
    ("date", True): "with the day first",
    ("date", False): "with the month first",
}


class Conventions:
    """Chooses the convention ("way", see `both_ways`) of a file's number and date columns.

    Pass every column to `observe` before asking about an ambiguous one.
    """

    def __init__(self, table: RawTable) -> None:
        self._table = table
        self._proven: dict[Quantity, set[bool]] = {"numeric": set(), "date": set()}
        self._proven_where_learnt: dict[tuple[Quantity, bool | None], set[bool]] = defaultdict(set)
        self._used: Counter[tuple[Quantity, bool]] = Counter()

    def observe(self, column: BothWays, learnt: bool | None = None) -> None:
        """Record what a column proves. `learnt` is the way that a model reads it, if any."""
        name = column.written.name
        if column.proven_first is not None:
            self._table.proofs[name] = column.type, column.proven_first
        elif column.only_first.any():
            self._table.proofs.pop(name, None)
        if (first := self._proof(column)) is not None:
            self._proven[column.type].add(first)
            self._proven_where_learnt[column.type, learnt].add(first)

    def recall(self, name: str) -> None:
        """Count the earlier evidence of a column that is not being parsed again."""
        if name in self._table.proofs:
            kind, first = self._table.proofs[name]
            self._proven[kind].add(first)

    def usual(self, kind: Quantity) -> bool | None:
        """Return the file's overall convention, for a column with no evidence of its own."""
        if len(self._proven[kind]) == 1:
            return next(iter(self._proven[kind]))
        is_continental = self._table.read_as.delimiter == ";" and not self._proven[kind]
        return False if kind == "numeric" and is_continental else None

    def choose(self, column: BothWays) -> bool | None:
        """Return the way that the column proves, else that others do, else the customary one.

        Only the first case goes without a warning. None if both ways give the same values.
        """
        first = self._table.options_for(column.written.name).first_way(column.type)
        if first is None:
            first = self._proof(column)
        if not (column.ambiguous.any() or column.only_first.any() or column.only_second.any()):
            return first
        if first is None:
            first = _guess(column, self._proven[column.type], self._table)
        self._count(column.type, first)
        return first

    def note_points(self, names: Sequence[str]) -> None:
        """As `observe` and `choose` do for columns that prove to have decimal points."""
        if names:
            self._table.proofs.update(dict.fromkeys(names, ("numeric", True)))
            self._proven["numeric"].add(True)
            self._count("numeric", True, len(names))

    def choose_for_model(self, column: BothWays, learnt: bool | None) -> bool | None:
        """Return the model's way, unless the user specifies the other or the file proves it.

        A column with no evidence follows the columns that the model reads the same way.
        """
        name = column.written.name
        if learnt is None or self._table.options_for(name).first_way(column.type) is not None:
            return self.choose(column)
        proof = self._proof(column)
        overruled = self._proven_where_learnt[column.type, learnt] == {not learnt}
        if proof == learnt or (proof is None and (column.only_first.any() or not overruled)):
            return learnt
        if column.ambiguous.any():
            self._table.warn(
                "other_convention",
                f"The model learnt {quoted(name)} {_WAYS[column.type, learnt]}, but these rows "
                f"prove to be written {_WAYS[column.type, not learnt]}, and were all read so: "
                f"{_reading_of(column, not learnt, self._table)}. "
                f"If that is wrong, say {_OPTIONS[column.type, learnt]}.",
                name,
                column.ambiguous[column.written.codes],
                [_OPTIONS[column.type, learnt]],
            )
        return not learnt

    def _count(self, kind: Quantity, first: bool, columns: int = 1) -> None:
        self._used[kind, first] += columns
        usual = self._used[kind, True] >= self._used[kind, False]
        if kind == "date":
            self._table.note(day_first=usual)
        elif self._table.read_as.decimal != (decimal := "." if usual else ","):
            self._table.note(decimal=decimal)

    def _proof(self, column: BothWays) -> bool | None:
        kind, first = self._table.proofs.get(column.written.name, (None, None))
        return first if kind == column.type else None


def _guess(column: BothWays, proven: set[bool], table: RawTable) -> bool:
    name = column.written.name
    if column.only_first.any():
        examples = [
            _example(column, words, table) for words in (column.only_first, column.only_second)
        ]
        table.warn(
            "mixed_conventions",
            f"The column {quoted(name)} is written in two ways: {' and '.join(examples)}. "
            "Each value was read the way that fits it; check that this is right.",
            name,
        )
    if not column.ambiguous.any():
        return True
    word = column.written.cell(column.written.first_row(column.ambiguous))
    first = next(iter(proven)) if len(proven) == 1 else _customary(column, word, table)
    is_ordinary = column.type == "numeric" and first and "," not in word
    may_be_thousands = table.read_as.delimiter == ";" or _is_padded_beside_bare(column)
    if not is_ordinary or (proven != {True} and may_be_thousands):
        doubt = "Day and month" if column.type == "date" else "Decimal and thousands marks"
        table.warn(
            f"ambiguous_{'date' if column.type == 'date' else 'number'}",
            f"{doubt} cannot be told apart in {quoted(name)}: {_reading_of(column, first, table)}. "
            f"If that is wrong, say {_OPTIONS[column.type, not first]}.",
            name,
            column.ambiguous[column.written.codes],
            [_OPTIONS[column.type, not first]],
        )
    return first


def _bare(column: BothWays) -> Bools:
    bare: Bools = column.readable & ~column.ambiguous & (column.first != 0)
    return bare


def _padded(column: BothWays) -> Bools:
    """Return, for each ambiguous number, whether its last digit is 0."""
    padded: Bools = column.second[column.ambiguous] % 10 == 0
    return padded


def _is_padded_beside_bare(column: BothWays) -> bool:
    """Whether values like 1.500 and 256 mix. 256 is not zero-padded, so 1.500 may be 1500."""
    return bool(_padded(column).any() and _bare(column).any())


def _customary(column: BothWays, word: str, table: RawTable) -> bool:
    """Guess the way. Semicolons come from countries with decimal commas and day-first dates."""
    continental = table.read_as.delimiter == ";"
    if column.type == "date":
        return continental or "/" not in word
    # Measurements such as 3.142 and 2.718 are neither round nor found beside whole numbers.
    looks_grouped = _bare(column).any() or _padded(column).mean() > 0.5
    return not (continental and ("," in word or looks_grouped))


def _reading_of(column: BothWays, first: bool, table: RawTable) -> str:
    code = column.written.codes[column.written.first_row(column.ambiguous)]
    value = Column("", column.type).label(column.values(first)[code])
    return f"{_example(column, column.ambiguous, table)} was read as {value}"


def _example(column: BothWays, words: Bools, table: RawTable) -> str:
    row = column.written.first_row(words)
    return f"{quoted(column.written.cell(row))} in {table.place(row)}"
