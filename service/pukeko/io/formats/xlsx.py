"""Opens xlsx workbooks."""

import io
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pukeko.io.formats.sheets import Sheet, Workbook, check_sheet_size, check_unpacked_size
from pukeko.io.limits import Limits

# A cell that has content, and not just a style.
_CELL_TAG = rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>"""
_CELL = re.compile(_CELL_TAG)
_ERROR_CELL = re.compile(rb"""\st=["']e["']""")
_FORMULA_END = re.compile(rb"[/:]f>")
_FORMULA = re.compile(
    rb"(?P<tag>" + _CELL_TAG + rb")\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*"
    rb"(?:(?P<value_tag><(?:\w+:)?v\b[^<>]*>)(?P<result>[^<]*)<|</)"
)
_TEXT_RESULT = re.compile(rb"""\st=["']str["']""")
_CHUNK = 1 << 22
_OVERLAP = 1 << 16  # Longer than any formula.


@dataclass
class _Survey:
    """Facts about a sheet that the parser does not report. Cells are (row, column), from 0."""

    has_errors: bool = False
    has_values: bool = False
    has_results: bool = False
    without_result: set[tuple[int, int]] = field(default_factory=set)
    with_zero: set[tuple[int, int]] = field(default_factory=set)


def open_xlsx(data: bytes, limits: Limits) -> Workbook:
    with ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(archive, limits)
        by_part = {}
        for part in archive.infolist():
            with archive.open(part) as stream:
                by_part[part.filename] = _survey(stream, limits)
        sheet_parts, awaits_calculation = _read_index(archive)
    surveys = {name: by_part[part] for name, part in sheet_parts.items() if part in by_part}
    # XlsxWriter, and so pandas, saves 0 for every formula and asks Excel to work them out.
    zeros_stand_in = awaits_calculation and not any(s.has_results for s in surveys.values())
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def load(name: str) -> Sheet:
        survey = surveys.get(name, _Survey())
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        stand_ins = survey.with_zero if zeros_stand_in else set()
        for row, column in stand_ins:
            rows[row][column] = ""
        return Sheet(rows, survey.has_errors, sorted(survey.without_result | stand_ins))

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    hidden = {sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible}
    blank = {name for name, survey in surveys.items() if not survey.has_values}
    return Workbook([sheet.name for sheet in sheets], hidden, blank, load)


def _read_index(archive: ZipFile) -> tuple[dict[str, str], bool]:
    """Return each sheet's zip member, and whether the workbook asks to be recalculated."""
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    except KeyError:  # The binary kind, xlsb, has no such parts.
        return {}, False
    targets = {link.get("Id"): PurePosixPath("/xl", link.get("Target", "")) for link in links}
    parts = {
        sheet.get("name", ""): str(targets.get(link, "")).removeprefix("/")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }
    settings = book.iterfind("{*}calcPr")
    return parts, any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in settings)


def _survey(part: IO[bytes], limits: Limits) -> _Survey:
    """Check a zip member against the limits, and find its errors and formulas.

    The parser sets aside memory for the whole rectangle around a sheet's cells, so two cells
    in far corners would take hundreds of gigabytes.
    """
    survey = _Survey()
    height = width = 0
    tail = b""
    while chunk := part.read(_CHUNK):
        text, tail = tail + chunk, chunk[-_OVERLAP:]
        if cells := _CELL.findall(text):
            letters, digits = zip(*cells, strict=True)
            width = max(width, *map(_column_number, set(letters)))
            height = max(height, *map(int, set(digits)))
        check_sheet_size(height, width, limits)
        survey.has_errors |= _ERROR_CELL.search(text) is not None
        survey.has_values |= b"</c>" in text or b":c>" in text
        if b"<f" in text or _FORMULA_END.search(text):
            _note_formulas(text, survey)
    return survey


def _note_formulas(text: bytes, survey: _Survey) -> None:
    for formula in _FORMULA.finditer(text):
        result = (formula["result"] or b"").strip()
        is_zero = result in (b"0", b"0.0")
        if (result and not is_zero) or (
            formula["value_tag"] and _TEXT_RESULT.search(formula["tag"])
        ):
            survey.has_results = True
        else:
            cells = survey.with_zero if is_zero else survey.without_result
            cells.add((int(formula[3]) - 1, _column_number(formula[2]) - 1))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))
