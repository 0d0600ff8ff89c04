"""A place for compiled kernels where the usual one is read-only, as in a locked-down container.

numba will not even read a cache that it cannot write to. So it is given a copy.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numba
from numba.core.caching import UserProvidedCacheLocator

STAMP = "kernels.stamp"

_PACKAGE = Path(__file__).parent


def find_writable_cache() -> bool:
    """Point numba at a copy of its cache if need be. Return False if nothing can be written."""
    # The estimators may be used on Windows, where numba is left to find a place itself.
    if os.name != "posix" or _is_writable(_usual_folder(_PACKAGE)):
        return True
    installation = hashlib.sha256(bytes(_PACKAGE)).hexdigest()[:12]
    for parent in _parents():
        folder = parent / f"pukeko-kernels-{os.geteuid()}-{installation}"
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_private(folder) and _is_writable(folder):
                _copy_kernels(folder)
                os.environ["NUMBA_CACHE_DIR"] = str(folder)  # Workers inherit it.
                numba.config.reload_config()
                return True
    return False


def _parents() -> Iterator[Path]:
    with suppress(RuntimeError):  # An arbitrary user id may have no home.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(FileNotFoundError):
        yield Path(tempfile.gettempdir())


def _usual_folder(sources: Path) -> Path:
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, _name_in_cache(sources))
    return sources / "__pycache__"


def _name_in_cache(sources: Path) -> str:
    return str(UserProvidedCacheLocator.get_suitable_cache_subpath(sources / "__init__.py"))


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _is_private(folder: Path) -> bool:
    """The cache is code, and anyone can take a name in /tmp first."""
    found = folder.lstat()
    return found.st_uid == os.geteuid() and not found.st_mode & 0o022


def _copy_kernels(target: Path) -> None:
    """Copy once for each compilation of the original, so that what is compiled here stays."""
    import fcntl

    folders = {path.parent for path in _PACKAGE.rglob("*.py")}
    stamps = [_usual_folder(sources) / STAMP for sources in sorted(folders)]
    stamp = "".join(path.read_text() for path in stamps if os.access(path, os.R_OK))
    with (target / "copied").open("a+") as copied:
        fcntl.flock(copied, fcntl.LOCK_EX)
        copied.seek(0)
        if copied.read() == stamp:
            return
        copied.truncate(0)
        for sources in folders:
            original, copy = _usual_folder(sources), target / _name_in_cache(sources)
            shutil.rmtree(copy, ignore_errors=True)
            for file in (*original.glob("*.nb[ic]"), *original.glob(STAMP)):
                copy.mkdir(exist_ok=True)
                shutil.copyfile(file, copy / file.name)
        copied.write(stamp)
