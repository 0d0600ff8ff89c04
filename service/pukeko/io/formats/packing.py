"""Takes a table out of gzip or zip."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pukeko.errors import InvalidInput
from pukeko.io.formats.content import Content, content_of, joined, stream_of
from pukeko.io.formats.zip_members import find_table
from pukeko.io.limits import Limits
from pukeko.io.options import Format
from pukeko.notices import Notice

_UNPACKED_AT_ONCE = 1 << 18
_GZIP = b"\x1f\x8b"
_ENCRYPTED_FLAG = 1
_BROKEN_ZIP = (BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)


class Unpacked(NamedTuple):
    """A file's decompressed content. For a zip, `filename` is that of the table inside."""

    data: Content
    filename: str | None
    compression: Literal["gzip", "zip"] | None = None
    notices: tuple[Notice, ...] = ()


def unpack(path: Path, filename: str | None, limits: Limits) -> Unpacked:
    """Read and decompress a file. A workbook is left as it is, though it is a zip."""
    limits.check("max_bytes", path.stat().st_size, "bytes")
    file = Unpacked(content_of(path), filename)
    if file.data[:2] == _GZIP:
        file = Unpacked(_gunzip(file.data, limits), filename, "gzip")
    if is_zip(file.data) and not zipped_workbook_format(file.data):
        file = _unzip(file.data, limits)
    return file


def is_zip(data: Content) -> bool:
    return data[:4] in ((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08"))


def zipped_workbook_format(data: Content) -> Format | None:
    """Return the format of a zip that is a workbook, or None."""
    with _opened(data) as archive:
        names = {name.lower().replace("\\", "/") for name in archive.namelist()}
        if names & {"xl/workbook.xml", "xl/workbook.bin"}:
            return "xlsx"
        if "meta-inf/manifest.xml" in names and names & {"content.xml", "encrypted-package"}:
            return "ods"
        if "[content_types].xml" in names:
            raise InvalidInput(
                "unknown_format",
                "The file is an Office document but no workbook. Save its table as xlsx or CSV.",
            )
    return None


def _gunzip(data: Content, limits: Limits) -> Content:
    try:
        with gzip.open(stream_of(data)) as unpacked:
            # Measured first without keeping it, so that a bomb costs no memory.
            while unpacked.read(_UNPACKED_AT_ONCE):
                limits.check("max_bytes", unpacked.tell(), "bytes once unpacked")
            unpacked.seek(0)
            return _read_all(unpacked)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(
            "bad_gzip", f"The gzip file is damaged or cut short ({error}). Send it again."
        ) from None


def _unzip(data: Content, limits: Limits) -> Unpacked:
    with _opened(data) as archive:
        member, notices = find_table(archive)
        limits.check("max_bytes", member.file_size, "bytes once unpacked")
        with archive.open(member) as stream:
            content = _read_all(stream)  # It gives no more than it claims to hold.
    if content[:2] == _GZIP:
        content = _gunzip(content, limits)
    return Unpacked(content, member.filename, "zip", notices)


def _read_all(stream: IO[bytes] | gzip.GzipFile) -> Content:
    return joined(iter(partial(stream.read, _UNPACKED_AT_ONCE), b""))


@contextmanager
def _opened(data: Content) -> Iterator[ZipFile]:
    try:
        with ZipFile(stream_of(data)) as archive:
            members = archive.infolist()
            if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
                raise InvalidInput(
                    "password_protected",
                    "The zip file is encrypted with a password. Unpack it and send the table.",
                )
            # Python unpacks the other methods with no bound on their size, or not at all.
            if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
                raise InvalidInput(
                    "bad_zip",
                    "The zip file is packed by a method other than Deflate. Unpack it and send "
                    "the table, plain or gzipped.",
                )
            yield archive
    except _BROKEN_ZIP as error:
        raise InvalidInput(
            "bad_zip",
            f"The zip file or workbook is damaged or cut short ({error}). Send it again.",
        ) from None
