"""xlsx, xls and ods."""

import io
import random
import struct
import zipfile
from contextlib import suppress
from datetime import date, datetime, time, timedelta

import pytest
from xlwt.CompoundDoc import XlsDoc

from pukeko.errors import InvalidInput, TooLarge
from pukeko.io import Limits, ReadOptions, read_records_for
from pukeko.table.schema import Column
from tests.io.reading import columns, read, refusal, table, warnings
from tests.io.workbooks import ods, xls, xlsx, zipped

every_kind = pytest.mark.parametrize("workbook", [xlsx, xls, ods])
DATA = [["age", "income", "late"], *([20 + n, 1000 * n, "yn"[n % 2]] for n in range(12))]
PROSE = [["Loans in 2020"], [], ["This file holds one row for each loan."], ["Ask us for more."]]
CODEBOOK = [["Spalte", "Inhalt"], ["Age", "Jahre"], ["Income", "Euro"], ["Late", "Verzug"]]


def edited(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    return zipped({name: part.replace(old, new) for name, part in parts.items()})


@every_kind
def test_cells_keep_their_types(workbook):
    rows = [
        ["day", "ok", "code", "amount", "opens", "took", "lap"],
        [date(2024, 3, 5), True, "007", 1.234, time(8, 15), timedelta(hours=30), timedelta(0, 90)],
        [datetime(2024, 3, 6, 8, 15), False, "012", "#DIV/0!", time(9), time(1), timedelta(0, 5)],
    ]
    reading = read(workbook(data=rows))
    assert columns(reading.dataset) == {
        "day": ["2024-03-05", "2024-03-06T08:15:00"],
        "ok": ["true", "false"],
        "code": ["007", "012"],
        "amount": [1.234, None],
        "opens": ["08:15:00", "09:00:00"],
        "took": [108_000, 3600],
        "lap": [90, 5],
    }
    assert list(warnings(reading)) == ["error_cells"]
    assert reading.read_as.format == workbook.__name__


@every_kind
def test_the_first_visible_sheet_with_rows_is_read_unless_another_is_named(workbook):
    data = workbook(blank=[], hidden=DATA, spring=[["a"], [1]], autumn=[["b"], [2]])
    assert read(data).read_as.sheet == "spring"
    assert "'autumn'" in warnings(read(data))["other_sheets"]
    assert table(data, sheet="Autumn") == table(data, sheet="4") == {"b": [2]}
    assert "Did you mean 'autumn'" in refusal(data, sheet="autum")
    assert "no rows" in refusal(data, sheet="blank")
    assert not warnings(read(workbook(Sheet1=DATA, Sheet2=[], Sheet3=[])))


@every_kind
@pytest.mark.parametrize(
    "before",
    [
        {"first": PROSE},
        {"first": CODEBOOK},
        {"first": PROSE, "second": CODEBOOK},
        {"first": [["Title", "Loans"], ["Source", "A bank"], ["Year", 2020]]},
        {"first": [["Variable", "Description", "Min", "Max"], *[["X1", "Age", 1, 9]] * 3]},
        {"Read_me": [["Loans", "Survey", "Bank"], ["Open", "Spring", "Ours"]]},
    ],
)
def test_sheets_that_describe_the_data_are_passed_over(workbook, before):
    reading = read(workbook(**before, loans=DATA))
    assert reading.read_as.sheet == "loans"
    assert "describe the data" in warnings(reading)["other_sheets"]


@pytest.mark.parametrize(
    "first",
    [
        [["review", "stars"], ["It was a very good film", "five"], ["I did not like it", "one"]],
        [["town", "land"], ["Metz", "France"], ["Bonn", "Germany"]],
        [["town"], ["Metz"], ["Bonn"]],
        [["measure", "mean", "sd"], ["age", 31, 4], ["income", 900, 80]],
        [["The loans that we gave in spring"], [], *DATA[:3]],
        DATA[:3],
    ],
)
def test_a_small_table_is_read_though_a_larger_one_follows(first):
    assert read(xlsx(first=first, loans=DATA, notes=PROSE)).read_as.sheet == "first"


@every_kind
def test_a_model_reads_the_sheet_that_has_its_columns(workbook, tmp_path):
    path = tmp_path / "book"
    path.write_bytes(workbook(towns=[["town", "age"], ["Metz", 900]], loans=DATA))
    rows = read_records_for((Column("age"), Column("income")), path, ReadOptions(), Limits())
    assert (rows.read_as.sheet, len(rows)) == ("loans", 12)


@every_kind
def test_formulas_without_results_are_named(workbook):
    rows = [["a", "b", "twice"], [1, 5, "=A2*2"], [2, 6, "=A3*2"]]
    message = warnings(read(workbook(data=rows)))["unsaved_formulas"]
    assert "'C2', 'C3'" in message
    assert "save it again" in message
    assert "'A2'" in refusal(workbook(data=[["a"], ["=1+1"]]))
    assert "unsaved_formulas" not in warnings(read(workbook(data=DATA, other=rows)))


def test_zeros_that_stand_in_for_results_are_missing():
    data = edited(xlsx(data=[["a", "b"], [1, "=A2*2"], [2, "=A3*2"]]), b"<v />", b"<v>0</v>")
    assert table(data)["b"] == [None, None]
    assert "'B2'" in warnings(read(data))["unsaved_formulas"]
    calculated = read(edited(data, b' fullCalcOnLoad="1"', b""))
    assert (columns(calculated.dataset)["b"], warnings(calculated)) == ([0, 0], {})


def test_a_formula_may_result_in_empty_text():
    data = edited(xlsx(data=[["a", "b"], [1, '=""'], [2, 3]]), b'r="B2"', b'r="B2" t="str"')
    assert not warnings(read(data))


def test_empty_text_in_xls_is_a_result_where_other_formulas_have_theirs():
    data = xls(data=[["a", "b"], [1, "=1+1"], [2, '=""']])
    reading = read(data.replace(b"\x03\0\0\0\0\0\xff\xff", struct.pack("<d", 2), 1))
    assert (columns(reading.dataset)["b"], warnings(reading)) == ([2, None], {})


def repeated(rows, cells, content="<text:p>x</text:p>"):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{cells}">{content}</table:table-cell>'
        "</table:table-row>"
    )


def test_ods_unfolds_repeats_and_spaces_but_not_its_empty_edge():
    text = """<office:annotation><text:p>Why?</text:p></office:annotation>
        <text:p>x<text:s text:c="2"/><text:span>y</text:span></text:p><text:p>z</text:p>"""
    data = ods(data=[["a", "b"], repeated(2, 2, text), repeated(1_048_000, 16_384, "")])
    assert table(data, header=True) == {"a": ["x  y\nz"] * 2, "b": ["x  y\nz"] * 2}


@pytest.mark.parametrize(
    "rows",
    [
        [repeated(10**9, 1)],
        [repeated(1, 10**12)],
        [repeated(1, 1000), repeated(10**6, 1, ""), ["x"]],
        [repeated(1, 1, '<text:p><text:s text:c="99999999999"/></text:p>')],
    ],
)
def test_repeats_in_ods_are_held_to_the_limits(rows):
    with pytest.raises(TooLarge):
        read(ods(data=rows))


@every_kind
def test_far_corners_are_held_to_the_limit(workbook):
    data = workbook(data=[["a"], *[[]] * 999, [None] * 199 + ["b"]])
    with pytest.raises(TooLarge, match="1,001 rows of 200 columns"):
        read(data, limits={"max_sheet_cells": 200_000})


def test_a_password_is_named():
    def compound(stream):
        XlsDoc().save(file := io.BytesIO(), stream)
        return file.getvalue()

    def entry(name):
        return name.encode("utf-16-le").ljust(64, b"\0") + bytes([2 * len(name) + 2])

    start, file_pass = b"\x09\x08\x10\0\0\x06\x05\0" + bytes(12), b"\x2f\0\x06\0" + bytes(6)
    for data in (
        compound(start + file_pass),
        compound(b"x").replace(entry("Workbook"), entry("EncryptedPackage")),
        edited(ods(data=DATA), b"<manifest/>", b"<manifest><encryption-data/></manifest>"),
    ):
        assert "protected by a password" in refusal(data)


@every_kind
def test_a_damaged_workbook_is_read_or_refused(workbook):
    data, rng = workbook(notes=PROSE, data=DATA), random.Random(1)
    assert "workbook" in refusal(data[:500])
    for _ in range(100):
        at = rng.randrange(len(data))
        with suppress(InvalidInput, TooLarge):
            read(data[:at] + rng.randbytes(2) + data[at + 2 :])
