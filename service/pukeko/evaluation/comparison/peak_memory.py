"""Measuring the memory that a piece of work takes at its peak, native libraries included."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pukeko.memory import give_back_freed_memory

Result = TypeVar("Result")

_STATUS, _CLEAR_REFS = Path("/proc/self/status"), Path("/proc/self/clear_refs")
# Written to clear_refs, this makes Linux lower the process's recorded peak to its present size.
_RESET_PEAK = "5"


def with_peak_bytes(work: Callable[[], Result]) -> tuple[Result, int | None]:
    """Return the result, and how far the resident memory rose while it was made.

    What stays afterwards does not count, so that a worker's first fit is not charged for the code
    that it loads. The figure is None where the system does not tell, as outside Linux.
    """
    try:
        before = _settled_bytes()
        _CLEAR_REFS.write_text(_RESET_PEAK)
    except (OSError, LookupError):
        return work(), None
    result = work()
    peak = _status_bytes("VmHWM")
    return result, max(peak - max(before, _settled_bytes()), 0)


def _settled_bytes() -> int:
    """The resident size, once malloc has given back what was freed: reusing that shows no rise."""
    give_back_freed_memory()
    return _status_bytes("VmRSS")


def _status_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+) kB", _STATUS.read_text())[0])
