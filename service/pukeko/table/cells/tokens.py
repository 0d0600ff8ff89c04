"""Cutting text into words, in any language."""

import statistics
import unicodedata
from collections.abc import Sequence

_VALUES_SAMPLED, _CHARACTERS_SAMPLED = 200, 300

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0x20000, 0x3FFFF),
)


class _Spacing(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        if kind in ("So", "Sc") or character in "!?" or is_unspaced(character):
            self[code] = f" {character} "
        else:
            self[code] = character if kind[0] in "LMN" else "" if kind == "Cf" else " "
        return self[code]


_SPACING = _Spacing()


def is_unspaced(character: str) -> bool:
    return any(low <= ord(character) <= high for low, high in _UNSPACED)


def tokens(text: str) -> list[str]:
    """Return the words in lower case. So is each !, ?, emoji, currency sign and Han character.

    >>> tokens("Don't buy: £5!! 很好")
    ['don', 't', 'buy', '£', '5', '!', '!', '很', '好']
    """
    return unicodedata.normalize("NFKC", text).casefold().translate(_SPACING).split()


def spaced(text: str) -> str:
    """Return the `tokens` with one space before, between and after them."""
    return f" {' '.join(tokens(text))} "


def typical_words(values: Sequence[str]) -> float:
    """Return the median count of words in some values. A token with a digit is not a word."""
    sample = values[:: len(values) // _VALUES_SAMPLED + 1]
    counts = [sum(map(_is_word, tokens(value[:_CHARACTERS_SAMPLED]))) for value in sample]
    return statistics.median(counts or [0])


def _is_word(token: str) -> bool:
    return is_unspaced(token[0]) or (len(token) > 1 and not any(map(str.isdigit, token)))
