"""The memory that this process may use, which in a container is less than the machine's."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def memory_bytes(root: Path = Path("/")) -> int:
    """Return the machine's memory, or the lowest limit of this process's control groups."""
    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # Without a limit, it is missing or says "max".
            limits.append(int(file.read_text()))
    return min(limits)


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
