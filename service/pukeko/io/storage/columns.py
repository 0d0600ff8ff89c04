"""A column's row group, or a band of columns, as the bytes of a piece. All is little-endian."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pukeko.arrays import Codes, Floats
from pukeko.io.raw import Written, narrowed, text_of_words

# The entries of the dictionary, and the bytes of a code: 0 if each record has an entry of its own.
_CELLS = struct.Struct("<2I")
# The words, the bytes of a length, and whether some words were numbers.
_WORDS = struct.Struct("<IH?x")
# The columns, the records, and the bytes of a code.
_TEXTS = struct.Struct("<3I")
_MIN_ROWS_FOR_DICTIONARY = 1000


def pack_cells(meanings: Floats, codes: Codes) -> list[Any]:
    if len(codes) == len(meanings) and (codes[1:] > codes[:-1]).all():
        return [_CELLS.pack(len(meanings), 0), meanings]
    return [_CELLS.pack(len(meanings), codes.itemsize), meanings, codes]


def pack_floats(cells: Floats) -> list[Any]:
    """As `pack_cells`, for cells that came from no text."""
    cells = np.ascontiguousarray(cells)
    if len(cells) >= _MIN_ROWS_FOR_DICTIONARY:
        encoded = pa.array(cells.view(np.int64)).dictionary_encode()
        if 2 * len(encoded.dictionary) < len(cells):
            meanings = encoded.dictionary.to_numpy().view(np.float64)
            return pack_cells(meanings, narrowed(encoded.indices.to_numpy()))
    return [_CELLS.pack(len(cells), 0), cells]


def unpack_cells(piece: bytes) -> tuple[Floats, Codes]:
    count, code_bytes = _CELLS.unpack_from(piece)
    meanings = np.frombuffer(piece, "<f8", count, _CELLS.size)
    if not code_bytes:
        return meanings, np.arange(count)
    return meanings, np.frombuffer(piece, f"<u{code_bytes}", offset=_CELLS.size + 8 * count)


def pack_words(written: Written) -> list[Any]:
    words, is_number = written.words, written.is_number
    bounds, text = text_of_words(words)
    lengths = narrowed(bounds[1:] - bounds[:-1])
    return [
        _WORDS.pack(len(words), lengths.itemsize, is_number is not None),
        lengths,
        b"" if is_number is None else np.ascontiguousarray(is_number),
        text,
    ]


def unpack_words(name: str, piece: bytes | memoryview, codes: Codes) -> Written:
    count, length_bytes, has_numbers = _WORDS.unpack_from(piece)
    offsets = np.zeros(count + 1, dtype=np.int64)
    lengths = np.frombuffer(piece, f"<u{length_bytes}", count, _WORDS.size)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    end = _WORDS.size + lengths.nbytes
    is_number = np.frombuffer(piece, np.bool_, count, end) if has_numbers else None
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(piece)[end + count * has_numbers :]]
    return Written(name, pa.Array.from_buffers(pa.large_string(), count, buffers), codes, is_number)


def pack_texts(columns: Sequence[Written]) -> list[Any]:
    """Each column's count of words and whether some were numbers, then all codes and all words."""
    if not columns:
        return []
    words = [column.words for column in columns]
    has_numbers = [column.is_number is not None for column in columns]
    is_number = None
    if any(has_numbers):
        is_number = np.concatenate(
            [np.zeros(len(c.words), bool) if c.is_number is None else c.is_number for c in columns]
        )
    codes = narrowed(np.concatenate([column.codes for column in columns]))
    return [
        _TEXTS.pack(len(columns), len(columns[0].codes), codes.itemsize),
        np.array([[*map(len, words)], has_numbers], "<u4"),
        codes,
        *pack_words(Written("", pa.concat_arrays(words), codes, is_number)),
    ]


def unpack_texts(piece: bytes) -> Iterator[Written]:
    """Yield the columns, without their names."""
    if not piece:
        return
    width, records, code_bytes = _TEXTS.unpack_from(piece)
    about = np.frombuffer(piece, "<u4", 2 * width, _TEXTS.size).reshape(2, width)
    end = _TEXTS.size + about.nbytes
    codes = np.frombuffer(piece, f"<u{code_bytes}", width * records, end)
    whole, start = unpack_words("", memoryview(piece)[end + codes.nbytes :], codes), 0
    for own, count, has_numbers in zip(codes.reshape(width, -1), *about.tolist(), strict=True):
        part, start = slice(start, start + count), start + count
        is_number = whole.is_number[part] if has_numbers and whole.is_number is not None else None
        yield Written("", whole.words[part], own, is_number)
