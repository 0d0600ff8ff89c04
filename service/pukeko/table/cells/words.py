"""Normalise, match and sort column names and categories."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from natsort import natsort_keygen

from pukeko.table.cells.numerals import read_number

MISSING = frozenset({"", "?"})
# In lower case. Among categories these are values: NA is also North America.
MISSING_AMONG_NUMBERS = MISSING | {"na", "n/a", "nan", "-nan", "null", "#n/a", "<na>", "nat"}

PADDING = " \t\n\r\v\f\0\x1a\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u2060\u3000\ufeff"

# Python refuses to read thousands of digits as one integer.
_NATURALLY = natsort_keygen(lambda word: word[:1000])


def tidy(word: str) -> str:
    """Strip outer spaces and invisible characters, and normalise accents and no-break spaces."""
    if not word.isascii():
        word = unicodedata.normalize("NFC", word).replace("\xa0", " ").replace("\u202f", " ")
    return word.strip(PADDING)


def tidied(words: Sequence[str]) -> list[str]:
    """`tidy` each word. One look at them all usually shows that there is nothing to do."""
    text = "".join(words)
    is_tidy = text.isascii() and text.isprintable() and " " not in text
    return list(words if is_tidy else map(tidy, words))


def fold_case(word: str) -> str:
    return unicodedata.normalize("NFKC", tidy(word)).casefold()


def fold(word: str) -> str:
    """Return a key shared by categories that differ only in letter case or a final period."""
    folded = fold_case(word)
    return folded.removesuffix(".").rstrip() or folded


def natural_order(words: Iterable[str]) -> list[str]:
    """Sort by value if all are numbers (-1, 0.25, 0.5), else naturally ("v2" before "v10")."""
    ordered = sorted(words)
    if any(math.isnan(read_number(word)[0]) for word in ordered):
        return sorted(ordered, key=_NATURALLY)
    return sorted(ordered, key=lambda word: read_number(word)[0])


def match_names(wanted: Iterable[str], given: Collection[str]) -> dict[str, str]:
    """Map wanted names to given ones, exactly or else by a unique match up to spaces and case."""
    wanted = list(wanted)
    matches = {name: name for name in wanted if name in given}
    for key in (tidy, fold_case):
        if len(matches) in (len(wanted), len(given)):
            break
        taken = set(matches.values())
        free = _grouped((name for name in given if name not in taken), key)
        for shared, names in _grouped((n for n in wanted if n not in matches), key).items():
            if len(names) == len(free[shared]) == 1:
                matches[names[0]] = free[shared][0]
    return matches


def _grouped(names: Iterable[str], key: Callable[[str], str]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups
