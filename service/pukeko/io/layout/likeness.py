"""Compare a cell or a row with those below it, to tell data from column names and notes."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from pukeko.table.cells.dates import read_date
from pukeko.table.cells.numerals import read_number
from pukeko.table.cells.words import MISSING_AMONG_NUMBERS, fold

COLUMNS_JUDGED = 200

_COLUMNS_AT_EACH_END = 20
_MIN_ROWS_TO_JUDGE_REPEATS = 8
_MIN_COUNT_IF_COMMON = 8
_MIN_COPIES_OF_RECORD = 2
_IN_PLACE_OF_NUMBER = re.compile(
    r"(?i)#\S+|([<>≤≥~]=?|ca\.|about|approx\.?)? ?[-+]?\d.{0,12}|\W*|[nk][./ ]? ?[adv]\.?"
    r"|(not|no) (?!of )\w+( \w+)?|none|nil|unknown|missing|absent|pending|refused|tb[acd]|error"
)


@dataclass(frozen=True, eq=False)
class Row:
    """A row that is not empty, with trimmed cells. `after_gap`: an empty one precedes it."""

    line: int
    cells: list[str]
    after_gap: bool = False

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def is_quantity(word: str) -> bool:
    """Whether a word is a number or a date."""
    return len(word) < 100 and _is_quantity(word)


@lru_cache(maxsize=4096)
def _is_quantity(word: str) -> bool:
    return not all(map(math.isnan, read_number(word))) or not all(map(math.isnan, read_date(word)))


def is_missing(word: str) -> bool:
    """Whether a word means a missing value in a numeric column."""
    return word.lower().strip("-–—.") in MISSING_AMONG_NUMBERS


def stands_for_number(word: str) -> bool:
    """Whether a word is a stand-in for a number, such as "pending", a bound or a range."""
    return _IN_PLACE_OF_NUMBER.fullmatch(word) is not None


def is_year(word: str) -> bool:
    return re.fullmatch(r"(19|20)\d\d", word) is not None


def are_quantities(words: Sequence[str]) -> bool:
    """Whether most of the words that are not missing are numbers, dates or codes of digits."""
    return _are_mostly_numerals([word for word in words if not is_missing(word)])


def _is_numeral(word: str) -> bool:
    return is_quantity(word) or word.isdecimal()


def _are_mostly_numerals(words: Sequence[str]) -> bool:
    """Reads no further than it takes to find a majority."""
    numerals = (word for word in words if _is_numeral(word))
    return any(islice(numerals, len(words) // 2, None))


def shape(word: str) -> str:
    """Return a word's pattern of letters and digits: "Ann Lee" is "Aa Aa", "K-17" is "A-9"."""
    kinds = (
        "9" if char.isdigit() else "A" if char.isupper() else "a" if char.isalpha() else char
        for char in word[:100]
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def votes_on(head: list[Row], at: int) -> Counter[str]:
    """Count the results of `vote` over the cells of the row `head[at]`."""
    cells = head[at].cells
    others = [row.cells for row in head[at + 1 :] if row.cells != cells]
    votes = _votes(cells, others)
    # Copies of a row are either records like it, or the header of further sections.
    copies = sum(
        row.cells == cells and not row.after_gap and above.filled > 1
        for above, row in pairwise(head[at:])
    )
    if not copies or votes["name over numbers"]:
        return votes
    if votes["number"] or (copies >= _MIN_COPIES_OF_RECORD and _recur_whole(others)):
        return _votes(cells, [row.cells for row in head[at + 1 :]])
    return votes


def _recur_whole(rows: list[list[str]]) -> bool:
    """Whether the rows are copies of a few distinct rows, which all differ in some column."""
    distinct = set(map(tuple, rows))
    return 2 * len(distinct) <= len(rows) and any(
        len(set(column)) == len(distinct) for column in zip(*distinct, strict=False)
    )


def _votes(cells: list[str], below: list[list[str]]) -> Counter[str]:
    positions = range(len(cells))
    ends = sorted({*positions[:_COLUMNS_AT_EACH_END], *positions[-_COLUMNS_AT_EACH_END:]})
    # Counted from the right where R has left out the name of the first column.
    shift = int(bool(below) and len(below[0]) == len(cells) + 1 and bool(below[0][-1]))
    columns = {
        position: [row[position + shift] for row in below if position + shift < len(row)]
        for position in ends
        if cells[position]
    }
    votes = Counter(vote(cells[position], column) for position, column in columns.items())
    numbered = {cells[at]: column for at, column in columns.items() if cells[at].isdecimal()}
    if votes["number"] == len(numbered) and _are_numbered_names(numbered):
        votes["name over numbers"] += votes.pop("number")
    if votes["recurs"] and not votes["number"] and _has_unseen_name(cells, columns):
        del votes["recurs"]
    return votes


def vote(cell: str, column: list[str]) -> str:
    """Classify a cell by how it compares with the cells below it."""
    if cell.lower() in MISSING_AMONG_NUMBERS and cell not in ("Na", "Nat"):
        return "missing"
    known = [word for word in column if word.lower() not in MISSING_AMONG_NUMBERS]
    if _is_numeral(cell):
        return "number" if not known or any(map(_is_numeral, known[-30:])) else "new"
    if _are_mostly_numerals(known[-30:]):
        return "recurs" if cell in known else "name over numbers"
    folded = {fold(word) for word in set(known)}
    if fold(cell) in folded:
        return "recurs"
    if len(known) < _MIN_ROWS_TO_JUDGE_REPEATS:
        return "new"
    return "name over categories" if 2 * len(folded) <= len(known) else "unique"


def _has_unseen_name(cells: list[str], columns: dict[int, list[str]]) -> bool:
    """Whether the cells all differ, and one is absent from a column whose values are all common.

    This recognises a header such as a, b, class above values a and b.
    """
    if len(set(cells)) < len(cells):
        return False
    counts = {position: Counter(map(fold, column)) for position, column in columns.items()}
    return any(
        fold(cells[position]) not in count
        and min(count.values(), default=0) >= _MIN_COUNT_IF_COMMON
        for position, count in counts.items()
        if len(count) > 1 and cells[position].lower() not in MISSING_AMONG_NUMBERS
    )


def _are_numbered_names(columns: dict[str, list[str]]) -> bool:
    """Whether the names are years, or pandas' 0, 1, 2, above numbers of another kind."""
    numbers = [int(name) for name in columns if len(name) < 6]
    if len(numbers) < 2 or any(later <= earlier for earlier, later in pairwise(numbers)):
        return False
    below = [word for column in columns.values() for word in column if is_quantity(word)]
    if numbers[0] >= 1900 and numbers[-1] <= 2100:
        return bool(below) and not any(map(is_year, below))
    counts_up = numbers[0] <= 1 and numbers[:10] == list(range(numbers[0], 11))[: len(numbers[:10])]
    fractions = sum(not word.lstrip("-").isdecimal() for word in below)
    return counts_up and (len(numbers) >= 6 or 2 * fractions > len(below) > 0)


def is_data(votes: Counter[str]) -> bool:
    alike = votes["number"] + votes["recurs"] + votes["missing"]
    if votes["name over numbers"]:
        return alike > 3 * votes["name over numbers"] and not votes["name over categories"]
    if votes["number"]:
        return alike >= votes["name over categories"]
    return alike > votes["name over categories"] + votes["new"]


def is_surely_header(head: list[Row], at: int) -> bool:
    votes = votes_on(head, at)
    if votes["number"] or votes["recurs"] or votes["missing"]:
        return False
    names = votes["name over numbers"] + votes["name over categories"]
    return bool(votes["name over numbers"]) or 0 < names == votes.total()
