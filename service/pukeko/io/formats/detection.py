"""Detect a file's format from its content, and call the reader for it."""

import re
from collections.abc import Collection
from pathlib import Path, PurePath

import pyarrow as pa
import pyarrow.compute as pc

from pukeko.errors import InvalidInput, quoted
from pukeko.io.formats.arff import read_arff
from pukeko.io.formats.content import Content, whole
from pukeko.io.formats.delimited import read_delimited
from pukeko.io.formats.packing import is_zip, unpack, zipped_workbook_format
from pukeko.io.formats.parquet import read_parquet
from pukeko.io.formats.records import read_json
from pukeko.io.formats.text import ENCODING, FORMAT_NAMES, as_utf8, count_lines
from pukeko.io.formats.workbook import read_workbook
from pukeko.io.limits import Limits
from pukeko.io.options import Format, ReadOptions
from pukeko.io.raw import RawTable, Written

_WORKBOOKS = ("xlsx", "xls", "ods")
# The second is Excel before version 5, which some instruments still write.
_XLS = re.compile(rb"\xd0\xcf\x11\xe0|\x09[\0\x02\x04\x08][\x04\x06\x08\x10]\0")
# Both ends are checked, so a truncated file is recognised too. Text may also start with PAR1.
_PARQUET_START = re.compile(rb"(?s)PAR[1E](?:\Z|.{0,64}?[\0-\x08\x0e-\x19])")
_FOREIGN = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "packed in another way",
    rb"\x1f\x8b|PK\x03\x04": "packed more than once",
    rb"(?s).{257}ustar[\0 ]": "a tar archive",
    rb"SQLite format 3\0": "a database",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)\b": "a web page or XML",
}
# A leading code fence or comment is skipped, so that the right reader reports the error.
_ARFF = re.compile(rb"(?i)(?>\s++|(?:%|```)[^\r\n]*+)*+@(?:relation|attribute)\s")
_JSON = re.compile(
    rb"""(?>\s++|(?://|```)[^\r\n]*+)*+(?:\[\s*+[\[{\]"]|\{\s*+(?:["'}]|\w++\s*:)|\[[^\]]*+\]\s*+\Z)"""
)


def read_raw(
    path: Path,
    options: ReadOptions,
    limits: Limits,
    filename: str | None,
    expected: Collection[str] = (),
) -> RawTable:
    """Read a table of at least one row and column. `expected`: a model's columns, if any."""
    data, filename, compression, notices = unpack(path, filename, limits)
    if not data:
        raise InvalidInput("no_rows", "The file is empty: it has no rows.")
    kind = options.format or _binary_format(data)
    if kind in _WORKBOOKS:
        # Workbooks are often misnamed, so their content tells which kind they are.
        table = read_workbook(
            whole(data), _workbook_format(data) or kind, options, limits, expected
        )
    elif kind == "parquet":
        table = read_parquet(whole(data), limits)
    else:
        limits.check("max_lines", count_lines(data), "lines")
        data, encoding = as_utf8(data, options.encoding)
        table = _read_text(data, kind or _text_format(data, filename), options, limits, expected)
        table.note(encoding=encoding)
        if options.encoding is None and not encoding.startswith("utf"):
            table.warn(
                "guessed_encoding",
                f"The file is not UTF-8, and was read as {encoding}. If letters look wrong, name "
                f"its encoding with {ENCODING}: windows-1250 (Central European), windows-1251 "
                "(Cyrillic), gb18030 or cp950 (Chinese), cp932 (Japanese) or cp949 (Korean).",
                options=[ENCODING],
            )
    if not len(table) or not table.columns:
        raise InvalidInput("no_rows", "The file has no rows of data.")
    _check_lengths(table, limits)
    pa.default_memory_pool().release_unused()  # The parser's buffers, before numpy asks for more.
    table.note(compression=compression)
    table.notices += notices
    return table


def _workbook_format(data: Content) -> Format | None:
    if is_zip(data):
        return zipped_workbook_format(data)
    return "xls" if _XLS.match(data) else None


def _binary_format(data: Content) -> Format | None:
    if kind := _workbook_format(data):
        return kind
    if _PARQUET_START.match(data) or data[-5:] == b"\0PAR1":
        return "parquet"
    for signature, what in _FOREIGN.items():
        if re.match(signature, data):
            raise InvalidInput(
                "unknown_format",
                f"The file is {what}. Send {FORMAT_NAMES}, plain, gzipped or zipped.",
            )
    return None


def _text_format(data: Content, filename: str | None) -> Format:
    if _ARFF.match(data):
        return "arff"
    if _JSON.match(data):
        suffix = PurePath((filename or "").lower().removesuffix(".gz")).suffix
        one_object = re.match(rb"\s*\{", data)
        return "jsonl" if one_object and suffix in (".jsonl", ".ndjson") else "json"
    if data[:4096].count(b"\0") > min(len(data), 4096) / 4:
        raise InvalidInput(
            "unknown_format",
            f"The file is not text. If it is, name its encoding with {ENCODING}; otherwise send "
            f"{FORMAT_NAMES}.",
            [ENCODING],
        )
    return "csv"


def _read_text(
    data: Content, kind: Format, options: ReadOptions, limits: Limits, expected: Collection[str]
) -> RawTable:
    if kind == "arff":
        return read_arff(data, limits)
    if kind in ("json", "jsonl"):
        return read_json(whole(data), options.model_copy(update={"format": kind}), limits, expected)
    return read_delimited(data, options, limits, expected)


def _check_lengths(table: RawTable, limits: Limits) -> None:
    for column in table.columns:
        limits.check("max_cell_length", len(column.name), "characters in a column's name")
        if not isinstance(column, Written):
            longest = max(map(len, column.column.values), default=0)
        elif column.words.get_total_buffer_size() > limits.max_cell_length:
            longest = pc.max(pc.utf8_length(column.words)).as_py()
        else:
            continue
        limits.check("max_cell_length", longest, f"characters in a cell of {quoted(column.name)}")
