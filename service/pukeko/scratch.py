"""Temporary folders that a killed process does not leave for good.

Each holds a file that its owner keeps locked. The kernel frees that lock however the owner ends,
so a folder whose lock is free belongs to nobody.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pukeko.errors import InvalidInput, Unavailable

_PREFIX = "pukeko-scratch-"
_LOCK = "lock"


def temporary_root() -> Path:
    try:
        return Path(tempfile.gettempdir())
    except FileNotFoundError:
        raise InvalidInput(
            "no_temporary_folder",
            "There is no folder to write temporary files in. Mount one at /tmp, or set TMPDIR.",
        ) from None


@contextmanager
def needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        detail = f"The server cannot hold so much just now: {error.strerror}."
        raise Unavailable("disk_full", detail) from error


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new private folder, and remove it afterwards. The name `lock` in it is taken."""
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent or temporary_root()))
        try:
            lock = (folder / _LOCK).open("ab")
        except FileNotFoundError:  # A sweep came before the lock.
            continue
        try:
            with lock:
                with suppress(OSError):  # Where nothing can be locked, nothing is swept either.
                    fcntl.flock(lock, fcntl.LOCK_EX)
                if os.fstat(lock.fileno()).st_nlink:
                    yield folder
                    return
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_file() -> Iterator[Path]:
    """Yield an empty file that other processes can open by name, and remove it afterwards."""
    with scratch_folder() as folder:
        (folder / "file").touch()
        yield folder / "file"


def sweep(parent: Path | None = None) -> None:
    """Remove this user's scratch folders whose owners have died."""
    for folder in (parent or temporary_root()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if not folder.is_symlink() and folder.stat().st_uid == os.geteuid():
                with (folder / _LOCK).open("ab") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
