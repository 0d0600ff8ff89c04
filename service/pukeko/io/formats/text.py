"""Decode a file's bytes and split them into lines."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import chardet

from pukeko.errors import InvalidInput, Option
from pukeko.io.formats.content import BLOCK_BYTES, Content, blocks, joined, stream_of
from pukeko.io.limits import Limits

FORMAT_NAMES = "CSV, TSV, ARFF, xlsx, xls, ods, Parquet, JSON or JSON Lines"

# The candidate encodings, each with a penalty on its score: without that, Größe is taken
# for Chinese. Each is just above the lead that any of 3,800 Western tables gave it.
_PENALTIES = {
    **dict.fromkeys(("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"), 0.0),
    **dict.fromkeys(("cp1252", "iso8859-1"), 0.0),
    "cp1250": 0.025,
    "cp1251": 0.005,
    "cp932": 0.01,
    "gb18030": 0.02,
    "big5hkscs": 0.035,
    "euc_kr": 0.015,
}
_DECODED_AS: dict[str | None, str] = {
    **dict.fromkeys((None, "ascii", "utf-8-sig"), "utf-8"),
    # Latin-1 is the guess where a byte is undefined in Windows-1252.
    **dict.fromkeys(("cp1252", "iso8859-1"), "windows-1252"),
    "cp1250": "windows-1250",
    "cp1251": "windows-1251",
    "euc_kr": "cp949",  # As a candidate it would take °F for a syllable.
}
LINE_END = re.compile(rb"\r\n?|\n")
ENCODING = Option("encoding")


def as_utf8(data: Content, encoding: str | None) -> tuple[Content, str]:
    """Return the text as UTF-8 with no byte-order mark, and its original encoding."""
    unusual = next((block for block in blocks(data) if not block.isascii()), None)
    if encoding is None:
        evidence = unusual or data[:BLOCK_BYTES]
        guesses = chardet.detect_all(
            evidence,
            ignore_threshold=True,
            include_encodings=_PENALTIES,
            max_bytes=len(evidence) + 1,
            compat_names=False,
        )
        best = max(guesses, key=lambda g: g["confidence"] - _PENALTIES.get(g["encoding"] or "", 0))
        encoding = _DECODED_AS.get(best["encoding"]) or str(best["encoding"])
    if encoding == "utf-8" and unusual is None:
        return data, encoding
    return joined(_transcoded(data, encoding)), encoding


def _transcoded(data: Content, encoding: str) -> Iterator[bytes]:
    # Windows-1252 leaves five bytes undefined, which Windows itself lets through.
    errors = "replace" if codecs.lookup(encoding).name == "cp1252" else "strict"
    decoder, line, mark = codecs.getincrementaldecoder(encoding)(errors), 1, codecs.BOM_UTF8
    for block in chain(blocks(data), [b""]):
        try:
            yield decoder.decode(block, final=not block).encode().removeprefix(mark)
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise InvalidInput(
                "bad_encoding",
                f"Line {line} is not {encoding} text. If this is a text file, name its encoding "
                f"with {ENCODING}; otherwise send {FORMAT_NAMES}.",
                [ENCODING],
            ) from None
        line, mark = line + block.count(b"\n"), b""


def count_lines(data: Content) -> int:
    """Count lines for the limits: off by up to one, or by half if line endings are mixed."""
    return sum(max(b.count(b"\n"), b.count(b"\r") if b"\r" in b else 0) for b in blocks(data))


def line_offset(data: Content, line: int) -> int:
    """Return the byte offset of a line, counted from 1."""
    if line <= 1:
        return 0
    end = next(islice(LINE_END.finditer(data), line - 2, None), None)
    return end.end() if end else len(data)


def lines_of(data: Content, limits: Limits, first: int = 1) -> Iterator[str]:
    """Yield the lines from number `first` on, with every line ending turned into a line feed."""
    text = io.TextIOWrapper(stream_of(data, line_offset(data, first)), encoding="utf-8")
    longest = limits.max_line_length
    for number, line in enumerate(iter(lambda: text.readline(longest + 2), ""), first):
        if len(line) > longest:
            limits.check("max_line_length", len(line.rstrip("\n")), f"characters in line {number}")
        yield line
