"""The memory that this process may use, which in a container is less than the machine's."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil


def memory_bytes(root: Path = Path("/")) -> int:
    """Return the machine's memory, or the lowest limit of this process's control groups."""
    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # Without a limit, it is missing or says "max".
            limits.append(int(file.read_text()))
    return min(limits)


def give_back_freed_memory() -> None:
    """glibc keeps what has been freed, so a process would stay as large as it has ever been."""
    if trim := getattr(_c_library(), "malloc_trim", None):
        trim(0)


@cache
def _c_library() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if os.name == "posix" else None


def _limit_files(root: Path) -> Iterator[Path]:
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        group = Path(path.lstrip("/"))
        # A parent's limit binds too, and a container may see its own group mounted as the top.
        for each in (group, *group.parents):
            if not controllers:  # Version 2.
                yield root / "sys/fs/cgroup" / each / "memory.max"
                yield root / "sys/fs/cgroup" / each / "memory.high"
            elif "memory" in controllers.split(","):
                yield root / "sys/fs/cgroup/memory" / each / "memory.limit_in_bytes"
