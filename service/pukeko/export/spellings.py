"""The ways to spell a model's categories, as tables for programs that lack its reader."""

import math
import string
from collections.abc import Sequence

from pukeko.table import Column
from pukeko.table.cells.numerals import read_known_number
from pukeko.table.cells.reader import CellReader
from pukeko.table.cells.words import MISSING
from pukeko.table.schema import number_label

# The codes of words that are no category. Only the scores of categories tell them apart.
BLANK, UNSEEN = -1, -2

# Postgres spells a boolean as true or false, and SQLite as 1 or 0.
_TRUTHS = ("true", "false", "1", "0", "t", "f", "yes", "no", "y", "n")
# SQLite and ONNX Runtime put no other letters in lower case.
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def has_outer_spaces(column: Column) -> bool:
    """Whether trimming a cell could turn one category into another."""
    return any(value != value.strip(" ") for value in column.values)


def exact_codes(column: Column) -> dict[str, int]:
    """Return the code of each category as the model spells it, and of its words for missing."""
    reader = CellReader(column)
    return {word: _code(reader, word) for word in _own_words(column)}


def loose_codes(column: Column, endings: Sequence[str] = ("",)) -> dict[str, int]:
    """Return the codes of words in lower case that the model reads alike in any case."""
    reader, stems = CellReader(column), dict.fromkeys(_TRUTHS)
    for word in _own_words(column):
        stems |= dict.fromkeys(in_lower_case(word.strip(" ").rstrip(".")))
        if math.isfinite(number := read_known_number(word)[0]):
            stems[number_label(number)] = None
    words = (stem + ending for stem in stems for ending in endings)
    return {
        word: code
        for word in words
        if UNSEEN != (code := _code(reader, word)) == _code(reader, word.upper())
    }


def in_lower_case(word: str) -> list[str]:
    """Return what another program may make of a word in lower case, however it is capitalised."""
    spellings = (word.lower(), word, word.capitalize(), word.upper())
    return list(dict.fromkeys(spelling.translate(_ASCII_LOWER) for spelling in spellings))


def _own_words(column: Column) -> tuple[str, ...]:
    return (*column.values, *sorted(MISSING), *column.reading.missing)


def _code(reader: CellReader, word: str) -> int:
    value, fault = reader.read(word)
    return UNSEEN if fault else BLANK if math.isnan(value) else int(value)
