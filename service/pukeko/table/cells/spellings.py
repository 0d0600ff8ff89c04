"""Decide when two spellings are the same category."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping

from pukeko.table.cells.dates import read_date
from pukeko.table.cells.numerals import preferring, read_number, unit_sign
from pukeko.table.cells.words import fold, fold_case, tidy
from pukeko.table.reading import Reading

# Word processors and spreadsheets change these while one types.
_AS_TYPED = str.maketrans("\u2018’“”–—", "''\"\"--")
_TOKEN = re.compile(r"[A-Za-z0-9_+/=-]+")
_SYLLABLE = re.compile(r"[a-z]{4}")
_LAST_MARK = re.compile(r"([.,])([0-9]*)[^.,0-9]*$")
_PADDED = re.compile(r"[0-9]*[1-9]0+")
_BARE_EXPONENT = re.compile(r"[0-9][eE][0-9]")
_TRUTH = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", "falsch", "faux", "falso"), False),
}
_BOOLEANS = ("true", "false", "1", "0", "1.0", "0.0")
_MIN_RANDOM_CODES = 10
_AMBIGUOUS = -1


def are_codes(words: Collection[str]) -> bool:
    """Whether a column's values are mostly codes such as aB3x, in which letter case counts."""
    mixed = list(filter(_is_mixed_case, words))
    if len(words) < _MIN_RANDOM_CODES:  # A few may be names, such as PayPal and macOS.
        mixed = [word for word in mixed if not re.search("[a-z]{2}", word)]
    return 2 * len(mixed) > len(words)


def merged_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each rarer spelling of a category to the commonest one."""
    alike = defaultdict(list)
    are_booleans = len(counts) > 2 and all(word.lower() in _BOOLEANS for word in counts)
    for word in counts:
        alike[truth_of(word) if are_booleans else fold(word)].append(word)
    merged = {}
    for spellings in alike.values():
        if len(spellings) == 1:
            continue
        groups = defaultdict(list)
        keeps_case = any(map(_keeps_case, spellings)) or all(map(_is_mixed_case, spellings))
        for word in spellings:
            groups[word.removesuffix(".") if keeps_case else ""].append(word)
        for group in groups.values():
            commonest = max(group, key=lambda word: (counts[word], not word.endswith(".")))
            merged.update({word: commonest for word in group if word != commonest})
    return merged


def _is_mixed_case(word: str) -> bool:
    return (
        word not in (word.lower(), word.upper(), word.capitalize())
        and _TOKEN.fullmatch(word) is not None
        and _SYLLABLE.search(word) is None
    )


def _is_code(word: str) -> bool:
    return _is_mixed_case(word) and _has_digit(word)


def _is_letter(word: str) -> bool:
    return len(word.removesuffix(".")) == 1 and word[0].isalpha()


def _keeps_case(word: str) -> bool:
    """Whether case matters in a word: a single letter, a code, or a genotype such as Aa."""
    is_genotype = len(word) == 2 and word[0] != word[1] and word[0].lower() == word[1].lower()
    return _is_letter(word) or _is_code(word) or is_genotype


class CategoryIndex:
    """Finds the category that a word means, where it is not spelt exactly like any."""

    def __init__(self, values: tuple[str, ...], reading: Reading) -> None:
        self._reading = reading
        words = [tidy(value) for value in values]
        letters = {word for word in words if _is_letter(word)}
        self._letters_keep_case = len(set(map(fold, letters))) < len(letters)
        self._codes: dict[Hashable, int] = {}
        is_boolean = _are_booleans(words)
        # Where all have as many decimals, as prices do, 1.50 and 1.5 are one category.
        self._is_formatted = len({len(self._fraction(w)) for w in words if _has_digit(w)}) == 1
        for code, word in enumerate(words):
            keys = [*self._spellings(word), *self._meanings(word)]
            if is_boolean:
                keys.append(("truth", truth_of(word)))
            for key in keys:
                self._codes[key] = code if self._codes.get(key, code) == code else _AMBIGUOUS
        self._codes.pop(("truth", None), None)

    def find(self, word: str, is_number: bool = False) -> int | None:
        """Return a trimmed word's category code. `is_number`: its original spelling is lost."""
        for key in self._keys(word, is_number):
            if (code := self._codes.get(key)) is not None:
                return None if code == _AMBIGUOUS else code
        return None

    def _keys(self, word: str, is_number: bool) -> Iterator[Hashable]:
        """Yield a word's lookup keys, from the strictest match to the loosest."""
        yield from self._spellings(word)
        reading = self._reading
        if is_number:
            yield "number", preferring(True, read_number(word))
        elif not self._is_numeric_code(word):
            yield "numeral", self._number(word), unit_sign(word)
        moments = read_date(word)
        if reading.day_first is not None or not abs(moments[0] - moments[1]) > 0:
            yield "date", preferring(reading.day_first is not False, moments)
        yield "truth", truth_of(word)

    def _spellings(self, word: str) -> Iterator[Hashable]:
        yield "spelling", word
        if not self._reading.merge_case:
            return
        is_code = self._reading.exact_codes and _is_code(word)
        if is_code or (self._letters_keep_case and _is_letter(word)):
            yield "code", word.removesuffix(".")
        else:
            yield "letters", fold_case(word)
            yield "word", fold(word).translate(_AS_TYPED)

    def _meanings(self, word: str) -> Iterator[Hashable]:
        """Yield lookup keys for a category's value, if it is a number or a date."""
        if not math.isnan(number := self._number(word)):
            yield "number", number
            if (self._is_formatted and self._fraction(word)) or not self._is_numeric_code(word):
                yield from (("numeral", number, unit) for unit in {"", unit_sign(word)})
        both = read_date(word)
        day_first = self._reading.day_first
        moments = both if day_first is None else [preferring(day_first, both)]
        yield from (("date", moment) for moment in moments if not math.isnan(moment))

    def _number(self, word: str) -> float:
        return preferring(self._reading.decimal != ",", read_number(word))

    def _fraction(self, word: str) -> str:
        last = _LAST_MARK.search(word)
        groups = last and len(last[2]) == 3 and self._reading.decimal not in (None, last[1])
        return last[2] if last and not groups else ""

    def _is_numeric_code(self, word: str) -> bool:
        """Whether a number's spelling matters, as in version 1.10 or part 1E2."""
        spelt_oddly = _PADDED.fullmatch(self._fraction(word)) or _BARE_EXPONENT.search(word)
        return self._reading.exact_codes and bool(spelt_oddly)


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def truth_of(word: str) -> bool | None:
    """Return True for a word that means yes, False for no, and None for any other."""
    return _TRUTH.get(word.lower().removesuffix(".0"))


def _are_booleans(words: list[str]) -> bool:
    """Whether the words are yes and no. Beside others, such as "unknown", y or 1 is a code."""
    if len(words) > 2:
        words = [word for word in words if len(word.removesuffix(".0")) > 1]
        return {True, False} <= set(map(truth_of, words))
    return None not in map(truth_of, words)
