"""From a file's bytes to its lines."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice

import chardet

from pukeko.errors import InvalidInput
from pukeko.table.limits import Limits

FORMAT_NAMES = "CSV, TSV, ARFF, xlsx, xls, ods, Parquet, JSON or JSON Lines"

# Each further encoding takes some Western files: Größe is also Chinese, and °C Korean.
_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "windows-1252")
_LINE_END = re.compile(rb"\r\n?|\n")


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 with no byte-order mark, and the encoding that it had."""
    if encoding is None:
        found = chardet.detect(data, include_encodings=_CANDIDATES, max_bytes=len(data) + 1)
        encoding = (found["encoding"] or "utf-8").lower()
        encoding = "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding
    if not (encoding == "utf-8" and data.isascii()):
        # Windows-1252 leaves five bytes undefined, which Windows itself lets through.
        errors = "replace" if codecs.lookup(encoding).name == "cp1252" else "strict"
        try:
            data = data.decode(encoding, errors).encode()
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InvalidInput(
                "bad_encoding",
                f"Line {line} is not {encoding} text. If this is a text file, name its encoding "
                f"with ?encoding=; otherwise send {FORMAT_NAMES}.",
            ) from None
    return data.removeprefix(codecs.BOM_UTF8), encoding


def count_lines(data: bytes) -> int:
    """Within one, or a half where line ends are mixed: enough to hold a file to its limits."""
    return max(data.count(b"\n"), data.count(b"\r") if b"\r" in data else 0)


def line_offset(data: bytes, line: int) -> int:
    """Where a line, counted from 1, starts."""
    if line <= 1:
        return 0
    end = next(islice(_LINE_END.finditer(data), line - 2, None), None)
    return end.end() if end else len(data)


def lines_of(data: bytes, limits: Limits, first: int = 1) -> Iterator[str]:
    """From line `first` on. Any line end is given as a line feed."""
    stream = io.BytesIO(data)
    stream.seek(line_offset(data, first))
    text = io.TextIOWrapper(stream, encoding="utf-8")
    longest = limits.max_line_length
    for number, line in enumerate(iter(lambda: text.readline(longest + 2), ""), first):
        if len(line) > longest:
            limits.check("max_line_length", len(line.rstrip("\n")), f"characters in line {number}")
        yield line
