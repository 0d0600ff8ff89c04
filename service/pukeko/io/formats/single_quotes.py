"""Text files whose cells are in single quotes, as Weka and some databases write them."""

import re
from collections import Counter, defaultdict
from itertools import islice

from pukeko.io.formats.regular import matches_whole
from pukeko.io.layout.likeness import is_missing, is_quantity

_SAMPLE_BYTES = 1 << 17
_SAMPLE_LINES = 200
_ESCAPE = re.compile(r"''|\\['\"\\%]")
_NEEDS_QUOTES = re.compile(r"[\s,;|%'\"{}\\]|^$")


def has_single_quotes(data: bytes, delimiter: str, min_quoted: int) -> bool:
    """Whether the first lines use single quotes as quotes, and not as apostrophes or as text."""
    sample = data[:_SAMPLE_BYTES]
    if b"'" not in sample:
        return False
    mark = re.escape(delimiter)
    field = re.compile(rf"(?:{_quoted_field(delimiter)}|(?P<plain>[^{mark}]*+))(?:{mark}|$)")
    lines = [*islice(filter(str.strip, sample.decode(errors="ignore").splitlines()), _SAMPLE_LINES)]
    rows = [[m for m in field.finditer(line) if m[0]] for line in lines]
    widths = [len(row) + line.endswith(delimiter) for row, line in zip(rows, lines, strict=True)]
    if not widths:
        return False
    width, count = Counter(widths).most_common(1)[0]
    if count < max(Counter(line.count(delimiter) for line in lines).values()) and all(
        '"' not in line for line in lines
    ):
        return False  # Two apostrophes have joined fields: 's-Hertogenbosch,5,Jones'
    rows = [row for row, found in zip(rows, widths, strict=True) if found == width]
    quoted, plain = defaultdict(list), defaultdict(list)
    for number, row in enumerate(rows):
        for position, cell in enumerate(row):
            word = (cell["plain"] or "").strip()
            if cell["single"] is not None:
                quoted[position].append(cell["single"])
            elif number and not is_missing(word) and not is_quantity(word):
                plain[position].append(word)
    inside = [word for words in quoted.values() for word in words]
    outside = [word for position in quoted for word in plain[position]]
    if len(inside) < min_quoted:
        return False
    if 4 * len(outside) <= len(inside) or all(cell["single"] is not None for cell in rows[0]):
        return True
    # Weka quotes only the words that need it.
    return all(map(_NEEDS_QUOTES.search, inside)) and not any(map(_NEEDS_QUOTES.search, outside))


def with_double_quotes(data: bytes, delimiter: str) -> bytes:
    """Return the text with each single-quoted field put in double quotes."""
    if delimiter.isascii() and b'"' not in data and b"\\" not in data:
        ends = rf"\x{ord(delimiter):02x}\r\n"
        simple = rf"(?:'[^'\r\n]*'|[^'{ends}]*)"
        if matches_whole(data, rf"{simple}(?:[{ends}]{simple})*"):
            return data.replace(b"'", b'"')

    def requoted(field: re.Match[str]) -> str:
        if field["single"] is None:
            return field[0]
        word = _ESCAPE.sub(lambda escape: escape[0][1], field["single"])
        return '"' + word.replace('"', '""') + '"'

    at_start = rf"(?<![^{re.escape(delimiter)}\r\n])"
    return re.sub(f"{at_start}(?:{_quoted_field(delimiter)})", requoted, data.decode()).encode()


def _quoted_field(delimiter: str) -> str:
    """Return a pattern for a quoted field. The group `single` captures a single-quoted one."""
    mark = re.escape(delimiter)
    spaces = "" if delimiter == " " else " *+"
    end = rf"{spaces}(?![^{mark}\r\n])"
    # Some writers do not escape an apostrophe, so only a quote at the field's end closes it.
    apostrophe = rf"(?<![{mark}])'(?!{end})"
    inner = rf"(?>[^'\\\r\n]++|\\'(?!{end})|\\\\?|''|{apostrophe})*+"
    return rf"""{spaces}(?:"(?>[^"]|"")*+"|'(?P<single>{inner})'){end}"""
