"""Find rows of totals and subtotals, and tell them from records that are named "Total"."""

import math
import re
from collections import defaultdict

import numpy as np

from pukeko.arrays import Bools
from pukeko.io.layout.body import Body
from pukeko.io.layout.likeness import are_quantities, is_missing, is_quantity, shape
from pukeko.io.layout.total_labels import TotalLabel, total_label
from pukeko.io.raw import NUMBER_CHARACTERS
from pukeko.table.cells.numerals import preferring, read_number

_LABEL_COLUMNS = 4
_NUMBERS_JUDGED = 8
_ROWS_COMPARED = 30
_MAX_FOOT_ROWS = 5
_MAX_CANDIDATES = 2000
_MAX_ROWS_SUMMED = 5000
_MAX_WORDS_SEARCHED = 2000
_MAX_WORDS_SEARCHED_ABOVE_TOTAL = 200_000
_ALL = re.compile(r"(?i)(all[ae]?|any|both|tou(s|tes)|tod[oa]s|tutt[ie]|все)\b.*|\W*")


def find_totals(body: Body, rows: np.ndarray, is_lone: Bools) -> list[int]:
    """Return the totals among `rows`. `is_lone` marks those that may be a title or a note."""
    if len(body.columns) < 2 or len(rows) < 2:
        return []
    # From here on a row is known by its index in `rows`.
    places = body.places if len(rows) == len(body.places) else body.places[rows]
    ends_section = np.append((np.diff(places) > 1) | is_lone[1:], True)
    ends = np.flatnonzero(ends_section)
    at_foot = _labelled_at_feet(body, rows, ends[-_MAX_CANDIDATES:])
    max_words = _MAX_WORDS_SEARCHED_ABOVE_TOTAL if at_foot else _MAX_WORDS_SEARCHED
    is_record = np.ones(len(rows), dtype=bool)
    by_label = defaultdict(list)
    last_total = -1
    for at in sorted(at_foot | _labelled_anywhere(body, rows, max_words)):
        cells = body.cells(rows[at])
        if (found := _label_of(cells)) is None:
            continue
        position, label = found
        section = int(np.searchsorted(ends, at))
        starts = {last_total + 1, int(ends[section - 1]) + 1 if section else 0}
        if at in at_foot:
            starts.add(0)
        spans = [rows[start:at][is_record[start:at]] for start in sorted(starts)]
        if _is_total(body, cells, position, label, spans, at in at_foot):
            is_record[at], last_total = False, at
            by_label[position, cells[position]].append(int(rows[at]))
    return sorted(
        row
        for (position, word), totals in by_label.items()
        # A label that many records have too is a category, such as "average".
        if 2 * len(totals) >= np.count_nonzero(body.columns[position].rows_with(word))
        for row in totals
    )


def _label_of(cells: list[str]) -> tuple[int, TotalLabel] | None:
    """Return the position and the label of a total among a row's first cells, or None."""
    filled = [position for position, cell in enumerate(cells) if cell]
    for position in filled[:_LABEL_COLUMNS]:
        if label := total_label(cells[position]):
            return position, label
    return None


def _labelled_at_feet(body: Body, rows: np.ndarray, ends: np.ndarray) -> set[int]:
    """Return the labelled rows that end a section or the table, such as a sum and a mean."""
    found = set()
    for end in ends[-max(_MAX_CANDIDATES * 10 // len(body.columns), 20) :].tolist():
        for at in range(end, max(end - _MAX_FOOT_ROWS, 0), -1):
            if at in found or _label_of(body.cells(rows[at])) is None:
                break
            found.add(at)
    return found


def _labelled_anywhere(body: Body, rows: np.ndarray, max_words: int) -> set[int]:
    """Return labelled rows amid the records, such as subtotals, in columns cheap to search."""
    found: set[int] = set()
    for column in body.columns[:_LABEL_COLUMNS]:
        if len(column.words) > max_words or column.has_only(NUMBER_CHARACTERS):
            continue
        is_label = np.array([bool(total_label(word.strip())) for word in column.words.to_pylist()])
        if is_label.any():
            labelled = np.flatnonzero(is_label[column.codes[rows]])
            if len(labelled) <= _MAX_CANDIDATES:
                found.update(labelled.tolist())
    return found


def _is_total(
    body: Body,
    cells: list[str],
    position: int,
    label: TotalLabel,
    spans: list[np.ndarray],
    at_foot: bool,
) -> bool:
    """Whether a labelled row totals one of `spans`: runs of records above it, longest first."""
    numbers = [
        at for at, cell in enumerate(cells) if not math.isnan(preferring(True, read_number(cell)))
    ]
    above = spans[0][-_ROWS_COMPARED:]
    if not numbers or not len(above):
        return False
    words = {
        at: cell
        for at, cell in enumerate(cells)
        if at != position and not is_missing(cell) and not is_quantity(cell)
    }
    is_plain = not words and position < numbers[0]
    if label.is_sure and is_plain:
        return True
    is_among_numbers = are_quantities(body.words(position, above))
    if not (label.is_sure or is_among_numbers) and any(
        _is_own_value(word, body, at, above, at < position, at_foot) for at, word in words.items()
    ):
        return False
    holes = [at for at, cell in enumerate(cells) if not cell.strip("-–")][:_ROWS_COMPARED]
    is_unlike_records = is_among_numbers or any(all(body.words(at, above)) for at in holes)
    if is_unlike_records and is_plain and label.is_whole and at_foot and len(above) > 1:
        return True
    numbers = numbers[-_NUMBERS_JUDGED:]
    is_likely = is_unlike_records or label.is_sure
    for span in spans:
        if len(span) < (1 if is_likely else 2):
            continue
        verdicts = [_compare(cells[at], body, at, span, label) for at in numbers]
        agreeing = verdicts.count("sum")
        if is_plain and at_foot and (label.is_whole or is_likely):
            agreeing += verdicts.count("mean") + verdicts.count("vast")
        nonzero = len(verdicts) - verdicts.count("zero")
        if is_likely:
            needed = 1.0
        elif is_plain and at_foot:
            needed = nonzero / 2
        else:
            needed = nonzero
        if agreeing >= max(needed, 1):
            return True
    return False


def _is_own_value(
    word: str, body: Body, position: int, above: np.ndarray, is_before_label: bool, at_foot: bool
) -> bool:
    """Whether a word beside a label makes its row a record, whatever its numbers add up to."""
    if _ALL.fullmatch(word) or total_label(word):
        return False
    values = body.words(position, above)
    if is_before_label and word in values:
        return False  # The group that a subtotal is for.
    if set(values) == {word} and (at_foot or len(body.columns[position].words) == 1):
        return False  # What all rows share, such as a currency.
    return not at_foot or shape(word) in map(shape, values)


def _compare(cell: str, body: Body, position: int, span: np.ndarray, label: TotalLabel) -> str:
    """Classify a number as the "sum" or "mean" of `span`, or as "vast" beside its values."""
    step = -(-len(span) // _MAX_ROWS_SUMMED)  # A long table's sum is only estimated.
    readings = np.array([read_number(word) for word in body.words(position, span[::step])])
    counts = np.isfinite(readings).sum(axis=0)
    for mark, number in enumerate(read_number(cell)):
        if not math.isfinite(number) or not 0 < counts[mark] == counts.max():
            continue
        values = readings[np.isfinite(readings[:, mark]), mark].tolist()
        total, largest = sum(values) * step, max(map(abs, values))
        if not largest:
            return "zero"
        is_beyond = abs(number) > largest and len(values) > 2
        # The parts may have been rounded after they were summed.
        if math.isclose(number, total, rel_tol=0.005 if is_beyond else 1e-9, abs_tol=1e-9):
            return "sum"
        mean = sum(values) / len(values)
        if min(values) < max(values) and abs(number - mean) <= _rounding(cell, mark, label):
            return "mean"
        if len(values) >= 10 and abs(number) > max(3 * largest, abs(total) / 2):
            return "vast"
    return "other"


def _rounding(cell: str, mark: int, label: TotalLabel) -> float:
    """Return the tolerance for matching a mean. A whole number would match too easily."""
    fraction = re.search(rf"[{'.,'[mark]}](\d+)", cell)
    if not fraction and not label.is_mean:
        return 1e-9
    digits = (len(fraction[1]) if fraction else 0) + 2 * ("%" in cell)
    return 0.5 * 10.0**-digits + 1e-9
