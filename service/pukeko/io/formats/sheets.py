"""The types and checks that all workbook formats share."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any
from zipfile import ZipFile

from pukeko.errors import InvalidInput
from pukeko.io.limits import Limits


@dataclass(eq=False)
class Sheet:
    """The cells of one worksheet.

    rows: from A1 on, with "" for an empty cell. They may differ in length.
    unsaved: the row and column, from 0, of each formula that was saved without its result.
    """

    rows: list[list[Any]] = field(default_factory=list)
    has_errors: bool = False
    unsaved: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Workbook:
    """An open workbook, with its sheets' `names` in order. Those in `blank` are known empty."""

    names: list[str]
    hidden: Collection[str]
    blank: Collection[str]
    load: Callable[[str], Sheet]


def check_unpacked_size(archive: ZipFile, limits: Limits) -> None:
    size = sum(part.file_size for part in archive.infolist())
    limits.check("max_bytes", size, "bytes once unpacked")


def check_sheet_size(height: int, width: int, limits: Limits) -> None:
    what = f"cells in a sheet ({height:,} rows of {width:,} columns)"
    limits.check("max_sheet_cells", height * width, what)


def password_error() -> InvalidInput:
    return InvalidInput(
        "password_protected",
        "The workbook is protected by a password. Save a copy without one, and send that.",
    )
