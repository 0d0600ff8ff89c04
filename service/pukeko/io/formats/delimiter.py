"""Detect the delimiter of a text file."""

import math
import re
from collections.abc import Collection
from itertools import groupby, islice

from pukeko.io.formats.content import Content
from pukeko.io.layout.likeness import are_quantities, is_quantity
from pukeko.io.layout.units import are_units
from pukeko.table.cells.numerals import read_number
from pukeko.table.cells.words import match_names

_COMMON = ("\t", ";", "|", ",")  # A tie goes to the one that is rarer inside cells.
_SAMPLE_LINES = 100
_SAMPLE_LENGTH = 30_000
_SHORTEST_SAMPLE = 5
_QUOTED = re.compile(r'"[^"]*"')
_SINGLE_QUOTED = re.compile(r"(?<![^,;\t| ])'[^'\n]+'(?![^,;\t| ])")
_MIN_TABLE_LINES = 3
_MAX_WORDS_IN_NAME = 3
_SEP_LINE = re.compile(rb'"?sep=([^"\r\n])"?[,;\t ]*(?:\r|\n|$)', re.IGNORECASE)


def announced_delimiter(data: Content) -> str | None:
    """Return the delimiter named by a first line such as Excel's `sep=;`, or None."""
    found = _SEP_LINE.match(data)
    return found[1].decode() if found else None


def guess_delimiter(text: str, expected: Collection[str]) -> str:
    """Guess the delimiter from the start of a file. `expected`: a model's columns, if any."""
    lines = _sample([*islice(filter(str.strip, text.splitlines()), _SAMPLE_LINES)])
    if sum(bool(_SINGLE_QUOTED.search(line)) for line in lines if "'" in line) >= len(lines) / 2:
        lines = [_SINGLE_QUOTED.sub("_", line) for line in lines]
    bare = _QUOTED.sub("_", "\n".join(lines)).split("\n")
    if _is_column_of_decimal_commas(bare):
        return ";"
    # A table's delimiter is on about every line below the titles.
    counts = {mark: sum(mark in line for line in bare) for mark in _COMMON}
    present = [mark for mark in _COMMON if counts[mark] > max(counts.values()) / 2]
    if max(counts.values()) <= len(bare) / 2 and _is_space_delimited(bare, expected):
        return " "
    if len(present) > 1:
        return _most_consistent("\n".join(lines), present)
    if present and (counts[present[0]] > len(bare) / 2 or present[0] in bare[0] + bare[-1]):
        return present[0]
    return present[0] if present and _has_table(bare, present[0]) else ","


def _has_table(lines: list[str], mark: str) -> bool:
    """Whether `mark` splits a run of lines equally, as in a short table amid titles and notes."""
    runs = groupby(line.count(mark) for line in lines)
    longest = max((len([*run]) for count, run in runs if count), default=0)
    return longest >= max(_MIN_TABLE_LINES, len(lines) / 4)


def _sample(lines: list[str]) -> list[str]:
    length = 0
    for count, line in enumerate(lines):
        if count >= _SHORTEST_SAMPLE and length > _SAMPLE_LENGTH:
            return lines[:count]
        length += len(line)
    return lines


def _most_consistent(sample: str, marks: list[str]) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect
    from clevercsv.exceptions import Error

    dialects = [SimpleDialect(mark, '"', "") for mark in marks]
    try:
        scores = ConsistencyDetector().compute_consistency_scores(
            sample.replace("\0", ""), dialects
        )
    except Error:  # A cell too long for it; the parser will name the line.
        return max(marks, key=sample.count)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _is_column_of_decimal_commas(lines: list[str]) -> bool:
    """Whether this is one name above values such as 1,5, and not two columns with one name."""
    return (
        not any(mark in lines[0] for mark in _COMMON)
        and any("," in line for line in lines)
        and all(_is_number(line.strip()) for line in lines if "," in line)
    )


def _is_space_delimited(lines: list[str], expected: Collection[str]) -> bool:
    """Whether spaces delimit. Equal word counts are not enough: "home town" over "New York"."""
    lines = [line.strip() for line in lines if not line.startswith("#")]
    if not _have_equal_widths(lines) or match_names(expected, {lines[0]}):
        return False
    names, *rows = (line.split() for line in lines)
    if match_names(expected, set(names)) or "_" in names:  # That stands for a quoted name.
        return True
    if all(is_quantity(line) and not _is_number(line) for line in lines[1:]):
        return False  # Dates, such as 4 May 2020.
    columns = [*zip(*(row for row in rows if len(row) >= len(names)), strict=False)]
    if len(columns) == 2 and len(set(columns[1])) == 1 and are_units(columns[1][:1], columns[:1]):
        return False  # Amounts, such as 12 kg.
    return (
        len(names) > _MAX_WORDS_IN_NAME
        or any(map(are_quantities, columns))
        or 2 * sum("  " in line for line in lines) >= len(lines)
        or (len(names) > 2 and all(2 * len(set(column)) <= len(column) for column in columns))
    )


def _have_equal_widths(lines: list[str]) -> bool:
    """Whether most lines have as many words as the first, or one more (R's row names)."""
    widths = [len(line.split()) for line in lines]
    if len(widths) < 2 or widths[0] < 2:
        return False
    agreeing = max(widths[1:].count(width) for width in (widths[0], widths[0] + 1))
    return agreeing > 0.8 * (len(widths) - 1)


def _is_number(word: str) -> bool:
    return not all(map(math.isnan, read_number(word)))
