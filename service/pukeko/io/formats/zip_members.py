"""Find the table in a zip, among the other files that are published with it."""

import re
from collections import Counter
from pathlib import PurePosixPath
from zipfile import ZipFile, ZipInfo

from pukeko.errors import InvalidInput, listed, quoted
from pukeko.notices import Notice

_CLUTTER = re.compile(r"(?:^|/)(?:__macosx/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)")
_TABLE_SUFFIX = re.compile(r"\.(?:[ct]sv|tab|data|arff|xls[xmb]?|ods|parquet|pq|(?:nd)?jsonl?)")
_OTHER_SUFFIX = re.compile(
    r"\.(?:names?|info|md|rst|rtf|pdf|docx?|odt|pptx?|html?|xml|ya?ml|bib|cff|tex|log"
    r"|png|jpe?g|gif|svg|py|ipynb|r|rmd|m|sas|sps|do|sql|sh)"
)
_DESCRIPTION = re.compile(
    r"(?<![a-z])(?:read[-_ ]?me|licen[cs]e|copying|citation|changelog|description|documentation"
    r"|code[-_ ]?book|(?:data)?dictionary|metadata|datapackage|schema)(?![a-z])"
)
_HEAD_BYTES = 1 << 16
_MAX_FILES_LOOKED_INTO = 100


def find_table(archive: ZipFile) -> tuple[ZipInfo, tuple[Notice, ...]]:
    """Return a zip's only table, with a warning if skipped files may be tables too."""
    files = [
        member
        for member in archive.infolist()
        if member.file_size and not _CLUTTER.search(str(_path(member)))
    ]
    possible = [member for member in files if not _OTHER_SUFFIX.fullmatch(_path(member).suffix)]
    tables = [member for member in possible if not _DESCRIPTION.search(_path(member).stem)]
    tables = tables or [*filter(_has_table_suffix, possible)]
    if 1 < len(tables) <= _MAX_FILES_LOOKED_INTO:
        tables = [m for m in tables if _has_table_suffix(m) or _has_rows(archive, m)] or tables
    if not tables:
        found = listed(member.filename for member in files)
        raise InvalidInput(
            "no_table",
            f"The zip file holds no table{f', only {found}' if found else ''}. Send the table.",
        )
    if len(tables) > 1:
        raise InvalidInput(
            "several_tables",
            f"The zip file holds several tables: {listed(member.filename for member in tables)}. "
            "Unpack it and send one at a time.",
        )
    (table,) = tables
    others = [m.filename for m in possible if m is not table and _has_table_suffix(m)]
    message = (
        f"The zip file's {quoted(table.filename)} was read, and {listed(others)} taken to "
        "describe it. To read another file, send it alone."
    )
    return table, (Notice(code="other_files", message=message),) if others else ()


def _path(member: ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.lower().replace("\\", "/").removesuffix(".gz"))


def _has_table_suffix(member: ZipInfo) -> bool:
    return _TABLE_SUFFIX.fullmatch(_path(member).suffix) is not None


def _has_rows(archive: ZipFile, member: ZipInfo) -> bool:
    """Whether a file with an uninformative name, such as a .txt, may be a table and not prose."""
    with archive.open(member) as stream:
        head = stream.read(_HEAD_BYTES)
    if len(head) == _HEAD_BYTES or b"\0" in head or member.filename.endswith(".gz"):
        return True
    lines = [line for line in head.splitlines() if line.strip()]
    for delimiter in (b",", b";", b"\t", b"|", None):
        widths = Counter(len(line.split(delimiter)) for line in lines)
        if any(width > 1 and count > max(2, 0.8 * len(lines)) for width, count in widths.items()):
            return True
    return False
