"""Carrying large values through the API process, which should neither unpack nor hold them."""

import pickle
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Any

from pukeko.scratch import needing_room

# A request or an answer that is longer than this travels in a file.
MAX_BYTES_HELD = 2**20

# A request's body.
Received = bytes | Path
# An answer's body. Whoever sends a file closes it.
Payload = bytes | IO[bytes]


class Sealed:
    """A pickled value. Passed to a helper process, it arrives as the value itself."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        return pickle.loads, (self._pickled,)


def bytes_of(body: Received) -> bytes:
    return body if isinstance(body, bytes) else body.read_bytes()


def held_or_written(pieces: Iterable[bytes], path: Path | None) -> bytes | None:
    """Return the pieces joined if they are short. Otherwise write them to the file."""
    rest, start = iter(pieces), bytearray()
    for piece in rest:
        if len(start) + len(piece) > MAX_BYTES_HELD:
            with needing_room():
                if path is None:
                    raise OSError(0, "No temporary file can be made")
                # Not "wb", which would make the file anew if its caller has gone.
                with path.open("r+b") as file:
                    file.truncate()
                    file.writelines(chain([start, piece], rest))
            return None
        start += piece
    return bytes(start)
