"""Check that numba's disk cache is complete, and was compiled from the current sources.

numba checks only a kernel's own file, and so misses a change to a callee or a constant in another.
"""

import hashlib
import re
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numba.extending import is_jitted

from pukeko.errors import InvalidInput
from pukeko.kernel_folder import STAMP
from pukeko.kernels import kernel

_PACKAGE = Path(__file__).parents[1]
_WHOLE = " whole"
_KERNEL = re.compile(rb"\n@(borrowing_)?kernel")
_IMPORT = re.compile(r"^from pukeko\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_CONSTANT = re.compile(r"\b[A-Z][A-Z0-9_]+\b")


def is_whole() -> bool:
    return _stamped() == _fingerprint() + _WHOLE


def drop_if_stale() -> None:
    if _stamped().startswith(_fingerprint()):
        return
    for path in _kernel_files():
        name = ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts)
        kernels = filter(is_jitted, vars(import_module(name)).values())
        for folder in set(map(_folder, kernels)):
            for index in folder.glob("*.nbi"):
                index.unlink(missing_ok=True)
    _stamp().write_text(_fingerprint())


def mark_whole() -> None:
    _stamp().write_text(_fingerprint() + _WHOLE)


def _folder(compiled: Any) -> Path:
    """Return a kernel's cache folder: by its source, unless read-only or NUMBA_CACHE_DIR is set."""
    if compiled.stats.cache_path is None:
        raise InvalidInput(
            "no_kernel_folder",
            "There is no folder to keep compiled kernels in. Name one in NUMBA_CACHE_DIR.",
        )
    return Path(compiled.stats.cache_path)


def _stamp() -> Path:
    return _folder(kernel(_stamp)) / STAMP


def _stamped() -> str:
    return _stamp().read_text() if _stamp().exists() else ""


def _kernel_files(package: Path = _PACKAGE) -> list[Path]:
    return [path for path in sorted(package.rglob("*.py")) if _KERNEL.search(path.read_bytes())]


def kernel_sources(package: Path = _PACKAGE) -> list[Path]:
    """Return the files with kernels or their options, and those they import constants from."""
    found: set[Path] = set()
    waiting = [package / "kernels.py", *_kernel_files(package)]
    while waiting:
        if (path := waiting.pop()) in found:
            continue
        found.add(path)
        for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
            if _CONSTANT.search(names):
                stem = package.joinpath(*module.split("."))
                waiting.append(stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py"))
    return sorted(found)


@cache
def _fingerprint() -> str:
    processor = get_host_cpu_name(), get_host_cpu_features().flatten()
    tools = version("pukeko"), version("numba"), sys.version
    sources = b"".join(path.read_bytes() for path in kernel_sources())
    return hashlib.sha256(repr((processor, tools)).encode() + sources).hexdigest()
