"""A file's bytes. A large file stays on disk, but for the block that is being read."""

import io
import mmap
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from pukeko.scratch import needing_room

BLOCK_BYTES = 2**24

# Slicing either gives bytes, and patterns search both.
Content = bytes | mmap.mmap


def content_of(path: Path) -> Content:
    if path.stat().st_size <= BLOCK_BYTES:
        return path.read_bytes()
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def joined(pieces: Iterable[bytes]) -> Content:
    rest, start, size = iter(pieces), [], 0
    for piece in rest:
        start.append(piece)
        if (size := size + len(piece)) > BLOCK_BYTES:
            with needing_room(), tempfile.TemporaryFile() as file:
                file.writelines(chain(start, rest))
                file.flush()
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return b"".join(start)


def blocks(data: Content, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """Yield the bytes in blocks, which end where lines do unless a line is longer than a block."""
    end = len(data) if end is None else end
    while start < end:
        stop = min(start + BLOCK_BYTES, end)
        if stop < end:
            # The last return may have its line feed in the next block.
            stop = (
                data.rfind(b"\n", start, stop) + 1 or data.rfind(b"\r", start, stop - 1) + 1 or stop
            )
        block, start = data[start:stop], stop
        release(data)
        yield block


def stream_of(data: Content, start: int = 0) -> BinaryIO:
    """Open the bytes as a file, with a position of its own."""
    stream = (
        io.BytesIO(data) if isinstance(data, bytes) else io.BufferedReader(_Mapped(data), 2**20)
    )
    stream.seek(start)
    return stream


class _Mapped(io.RawIOBase):
    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._position = data, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._data))[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        piece = self._data[self._position : self._position + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        release(self._data)
        return len(piece)


def whole(data: Content) -> bytes:
    """Return all the bytes, for a reader that needs them at once."""
    copy = data[:]
    release(data)
    return copy


def release(data: Content) -> None:
    """Pages that have been read count towards the memory limit until they are let go."""
    if isinstance(data, mmap.mmap):
        data.madvise(mmap.MADV_DONTNEED)
