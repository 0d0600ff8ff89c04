"""Derive column names from a header of several rows."""

import re
from collections import Counter
from itertools import compress, dropwhile
from operator import eq, not_

# SurveyMonkey writes these under a question that has one column.
SURVEY_FILLERS = frozenset({"Response", "Open-Ended Response"})

_PLACEHOLDER = re.compile(r"(?i)([a-z]|var|col|column|field|attr|attribute|feature)[ _]?\d*|\d+|")
_UNNAMED = re.compile(r"Unnamed: \d+_level_\d+")  # What pandas makes of an empty cell.


def has_groups(cells: list[str]) -> bool:
    """Whether a label may span columns: merged cells are saved as one label and empty cells."""
    return repeats_labels(cells) or "" in dropwhile(not_, cells)


def repeats_labels(cells: list[str]) -> bool:
    return any(compress(cells, map(eq, cells, cells[1:])))


def are_placeholders(cells: list[str]) -> bool:
    """Whether the names are generic, such as X1, X2 and Y."""
    return all(map(_PLACEHOLDER.fullmatch, cells))


def are_descriptions(cells: list[str], names: list[str]) -> bool:
    """Whether at least half the cells have more words than the names of their columns."""
    longer = sum(cell.count(" ") > name.count(" ") for cell, name in zip(cells, names, strict=True))
    return 2 * longer >= sum(map(bool, cells))


def naming_row(rows: list[list[str]]) -> int | None:
    """Return the row that names every column by itself, or None if the rows must be joined."""
    if len(rows) == 1:
        return 0
    if repeats_labels(rows[0]):
        return None
    named = sum(map(any, zip(*rows, strict=True)))
    best = None
    for at, cells in enumerate(rows):
        if len(set(cells) - {""}) < named or cells[0].startswith("{"):
            continue
        if best is None or _are_better_names(cells, rows[best]):
            best = at
    return best


def joined_names(rows: list[list[str]]) -> list[str]:
    """Join each column's labels from the top down, repeating a group's label over its columns."""
    rows = [["" if _UNNAMED.fullmatch(cell) else cell for cell in cells] for cells in rows]
    index: list[str] = []
    if len(rows) > 2 and rows[-1][0] and not rows[-1][-1] and not any(rows[-1][1:]):
        index = rows.pop()[:1]  # Cells above the name of pandas' index are level names.
    spread = []
    for level, cells in enumerate(rows[:-1]):
        starts = [any(column) for column in zip(*rows[: level + 1], strict=True)]
        lower = [next(filter(None, column), "") for column in zip(*rows[level + 1 :], strict=True)]
        spread.append(_spread(cells, starts, lower))
    names = []
    for column in zip(*spread, rows[-1], strict=True):
        labels = [label for label in dict.fromkeys(column) if label]
        names.append(" ".join(labels[:1] + [x for x in labels[1:] if x not in SURVEY_FILLERS]))
    return index + names[len(index) :]


def _spread(cells: list[str], starts: list[bool], lower: list[str]) -> list[str]:
    """Repeat each label to the right, until a group starts or the names under it end."""
    uses = Counter(lower)
    labels = []
    label, first = "", ""
    for cell, is_start, name in zip(cells, starts, lower, strict=True):
        if is_start:
            label, first = cell, name
        elif not first or not name:
            label = ""
        elif uses[first] > 1 and uses[name] == 1 and first not in SURVEY_FILLERS:
            label = ""  # After Q1, Q2, Q1, Q2, a column "outcome" is in no group.
        labels.append(label)
    return labels


def _are_better_names(lower: list[str], upper: list[str]) -> bool:
    if are_descriptions(upper, lower):
        return True
    # Q1 is a better name than its question, but X1 is worse than "credit limit".
    has_sentences = any(cell.count(" ") > 2 or cell.endswith("?") for cell in lower)
    return are_placeholders(upper) and not has_sentences and len(set(lower)) == len(lower)
