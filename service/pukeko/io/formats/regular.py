"""The fast path for delimited text: Arrow's parser, on lines first checked to be regular."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pukeko.arrays import Bools
from pukeko.io.formats.content import Content
from pukeko.io.raw import Written

_WORDS = pa.dictionary(pa.int32(), pa.large_string())
_COLUMNS_TRIED = 20
_TAIL_BYTES = 1 << 16
_LINE_FEED, _RETURN = b"\n\r"


def start_of_tail(data: Content, start: int, delimiter: str, width: int, max_lines: int) -> int:
    """Return the offset of the first trailing line that may be a footer, or the file's length."""
    # The first may be only the end of a line.
    _, *lines = data[max(start, len(data) - _TAIL_BYTES) :].splitlines(keepends=True) or [b""]
    lines = lines[-max_lines - (data[-1:] not in b"\r\n") :]
    offset = len(data) - sum(map(len, lines))
    for line in lines:
        if line.count(delimiter.encode()) != width - 1:
            break
        offset += len(line)
    return offset


def read_regular(
    lines: pa.Buffer, delimiter: str, width: int, has_quotes: bool
) -> list[Written] | None:
    """Parse lines into columns, with a row for every line, even an empty one.

    Return None unless each row is one line of the right length, with quotes only around fields.
    """
    ends = rf"\x{ord(delimiter):02x}\r\n"
    field = rf'(?:"(?:[^"\r\n]|"")*"|[^"{ends}]*)'
    if has_quotes and not matches_whole(lines, rf"{field}(?:[{ends}]{field})*"):
        return None
    names = [str(position) for position in range(width)]
    # Every block costs something for each column, so wide files get long blocks.
    block_size = min(width + 16, 4096) << 16
    # Each block would have a dictionary of its own.
    kind = _WORDS if lines.size < block_size else pa.large_string()
    try:
        table = pyarrow.csv.read_csv(
            lines,
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, kind), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if kind == _WORDS and table.column(0).num_chunks == 1:
        chunks = table.to_batches()[0].columns
        return [Written("", chunk.dictionary, chunk.indices.to_numpy()) for chunk in chunks]
    return [Written.of_strings("", column) for column in table.columns]


def empty_lines(lines: pa.Buffer, columns: list[Written]) -> Bools | None:
    """Return a mask of the empty lines, or None if there are none. Arrow reads them as `,,`."""
    if any(pc.min(pc.binary_length(column.words)).as_py() for column in columns[:_COLUMNS_TRIED]):
        return None
    if not _contains(lines, r"(?:\A|\n)[\r\n]|\r\r"):
        return None
    octets = np.frombuffer(lines, dtype=np.uint8)
    feeds, returns = (np.flatnonzero(octets[:-1] == end) for end in (_LINE_FEED, _RETURN))
    ends = np.sort(np.append(feeds, returns[octets[returns + 1] != _LINE_FEED]))
    return np.isin(octets[np.append(0, ends + 1)], (_LINE_FEED, _RETURN))


def matches_whole(text: bytes | pa.Buffer, pattern: str) -> bool:
    return _contains(pa.py_buffer(text), rf"\A{pattern}\z")


def _contains(text: pa.Buffer, pattern: str) -> bool:
    """Searches with Arrow's engine, which takes linear time and does not copy the text."""
    offsets = pa.py_buffer(np.array([0, text.size], dtype=np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, text])
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def arrow_copy(data: bytes | memoryview) -> pa.Buffer:
    """Return the bytes in Arrow's own memory, for a reader that uses threads.

    Such a thread may be the last to let go of its input. To free Python's bytes it needs the
    interpreter's lock, and asking for that while Python exits aborts the process.
    """
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return buffer
