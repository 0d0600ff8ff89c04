"""ARFF's quoting, comments and date patterns."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from pukeko.errors import InvalidInput
from pukeko.table.cells.dates import read_date, seconds
from pukeko.table.cells.words import PADDING, tidy
from pukeko.table.cells.zones import read_zone

QUOTED = r"""'(?>[^'\\]++|\\.)*+'|"(?>[^"\\]++|\\.)*+\""""

# A quote counts only at the start of a word, so O'Hara needs none.
_BEFORE_COMMENT = re.compile(rf"""(?>[\s,{{}}]++|{QUOTED}|[^\s,{{}}%'"][^\s,{{}}%]*+)*+""")
_FIELD = re.compile(rf"""\s*+({QUOTED}|(?>[^,'"][^,]*+)?+)\s*+,|(.+)""")
_WORD = re.compile(rf"{QUOTED}|[^\s,]++")
_WHOLLY_QUOTED = re.compile(QUOTED)
_ESCAPE = re.compile(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_DATE_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
# strptime knows only the machine's own zone by name, and then ignores it.
_ZONE_MARK = "\0"
_ZONE = re.compile(
    r"(?:GMT|UTC)?[-+]\d\d?(?::?\d\d)?|[A-Z][A-Za-z]+/[A-Z][\w/+-]+|(?:[A-Z][a-z]+ ){2,3}Time"
    r"|[A-Z]{2,5}|Z"
)
_DIRECTIVES = {
    "yy": "%y", "y": "%Y", "MMM": "%b", "MMMM": "%B", "M": "%m", "d": "%d", "D": "%j",
    "H": "%H", "k": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p",
    "EEEE": "%A", "E": "%a", "%": "%%", "''": "'",
    "Z": _ZONE_MARK, "X": _ZONE_MARK, "z": _ZONE_MARK,
}  # fmt: skip


def without_comment(line: str, number: int) -> str:
    """Return the line trimmed and without its comment. Raise if a quote is not closed."""
    if "%" in line or "'" in line or '"' in line:
        found = _BEFORE_COMMENT.match(line)
        end = found.end() if found else 0
        if line[end : end + 1] not in ("", "%"):
            raise InvalidInput(
                "unclosed_quote",
                f"A quote in line {number} is never closed. Inside quotes, write one as \\'.",
            )
        line = line[:end]
    return line.strip(PADDING).strip()


def split_fields(line: str) -> list[str] | None:
    """Split at commas, keeping quotes. Return None if text follows a closing quote."""
    if "'" not in line and '"' not in line:
        return line.split(",")
    found = _FIELD.findall(line + ",")
    return None if found[-1][1] else [field for field, _ in found]


def split_words(line: str) -> list[str]:
    """Split at commas or spaces, keeping quotes."""
    return _WORD.findall(line)


def unquote(token: str) -> str:
    """Return a token's value. A quoted one is unescaped, but not trimmed or normalised."""
    bare = token.strip()
    if bare[:1] in "'\"" and _WHOLLY_QUOTED.fullmatch(bare):
        return _ESCAPE.sub(_unescape, bare[1:-1])
    return tidy(token)


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))


def date_reader(pattern: str) -> Callable[[str], float]:
    """Return a parser for a Java SimpleDateFormat pattern. It raises ValueError on a bad date."""
    directives = _DATE_PART.sub(_directive, pattern)
    is_iso = not pattern or pattern.startswith("yyyy-MM-dd")

    def read(word: str) -> float:
        moment, other_way = read_date(word) if is_iso else (math.nan, math.nan)
        if moment != other_way:
            try:
                moment = seconds(_parse(word, directives or "%Y"))
            except re.error as error:  # The pattern names a part twice.
                raise ValueError(pattern) from error
        if math.isnan(moment):
            raise ValueError(word)
        return moment

    return read


def _parse(word: str, directives: str) -> datetime:
    if _ZONE_MARK not in directives:
        return datetime.strptime(word, directives)
    for found in _ZONE.finditer(word[:200]):
        if zone := read_zone(found[0]):
            marked = word[: found.start()] + _ZONE_MARK + word[found.end() :]
            with suppress(ValueError):  # The -05 of a date looks like an offset too.
                return datetime.strptime(marked, directives).replace(tzinfo=zone)
    raise ValueError(word)


def _directive(part: re.Match[str]) -> str:
    text = part[0]
    if text.startswith("'") and len(text) > 2:
        return text[1:-1].replace("%", "%%")
    return _DIRECTIVES.get(text) or _DIRECTIVES.get(text[0], text)
