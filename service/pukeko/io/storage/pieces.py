"""A file of pieces that can be read singly. Each is compressed, and has a checksum of its own.

After a mark come the pieces, then an index of them, and last the index's own entry.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any, Protocol

import numpy as np
import pyarrow as pa

from pukeko.errors import Conflict

_MARK = b"pukeko dataset 2"
# A piece's start, stored size, full size and checksum.
_ENTRY = struct.Struct("<4Q")
_MIN_BYTES_TO_COMPRESS = 4096
_MAX_BYTES_AT_ONCE = 2**24
_CODEC = pa.Codec("zstd", 1)


class Blob(Protocol):
    """Bytes, which may be fetched a slice at a time."""

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> bytes: ...


class PieceWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._end = file, file.write(_MARK)
        self._entries: list[bytes] = []

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, *parts: Any) -> None:
        """Write one piece, made of these buffers."""
        stored = piece = b"".join(parts)
        if len(piece) >= _MIN_BYTES_TO_COMPRESS:
            stored = min(piece, _CODEC.compress(piece, asbytes=True), key=len)
        self._entries.append(_ENTRY.pack(self._end, len(stored), len(piece), zlib.crc32(stored)))
        self._end += self._file.write(stored)

    def close(self) -> None:
        self.add(*self._entries)
        self._file.write(self._entries[-1])


class Pieces:
    def __init__(self, blob: Blob) -> None:
        self.blob = blob
        start, size, *rest = _ENTRY.unpack(blob[len(blob) - _ENTRY.size :])
        index = _unpacked(blob[start : start + size], *rest)
        self._entries = np.frombuffer(index, "<u8").reshape(-1, 4)

    def __len__(self) -> int:
        return len(self._entries)

    def read(self, first: int, count: int = 1) -> Iterator[bytes]:
        """Yield consecutive pieces, fetching many at a time."""
        entries = self._entries[first : first + count].tolist()
        offset, held = 0, b""
        for start, size, full_size, checksum in entries:
            if start + size > offset + len(held):
                end = min(start + max(size, _MAX_BYTES_AT_ONCE), sum(entries[-1][:2]))
                offset, held = start, self.blob[start:end]
            yield _unpacked(held[start - offset : start - offset + size], full_size, checksum)


def _unpacked(stored: bytes, full_size: int, checksum: int) -> bytes:
    if zlib.crc32(stored) != checksum:
        raise Conflict(
            "damaged",
            "The dataset's stored bytes fail their checksum. "
            "Restore a backup, or delete it and make it again.",
        )
    if len(stored) == full_size:
        return stored
    piece: bytes = _CODEC.decompress(stored, full_size, asbytes=True)
    return piece
