"""One row group of one column, as the bytes of a piece. Numbers are little-endian."""

import struct
from typing import Any

import numpy as np
import pyarrow as pa

from pukeko.arrays import Codes, Floats
from pukeko.io.raw import Written, narrowed, text_of_words

# The entries of the dictionary, and the bytes of a code: 0 if each record has an entry of its own.
_CELLS = struct.Struct("<2I")
# The words, the bytes of a length, and whether some words were numbers.
_WORDS = struct.Struct("<IH?x")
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


def unpack_words(name: str, piece: bytes, codes: Codes) -> Written:
    count, length_bytes, has_numbers = _WORDS.unpack_from(piece)
    offsets = np.zeros(count + 1, dtype=np.int64)
    lengths = np.frombuffer(piece, f"<u{length_bytes}", count, _WORDS.size)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    end = _WORDS.size + lengths.nbytes
    is_number = np.frombuffer(piece, np.bool_, count, end) if has_numbers else None
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(piece)[end + count * has_numbers :]]
    return Written(name, pa.Array.from_buffers(pa.large_string(), count, buffers), codes, is_number)
