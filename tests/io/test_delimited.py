"""Text tables: their delimiters, encodings and shapes."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.io.layouts import from_text, records
from tests.io.reading import columns, read, refusal, table, warnings

ROWS = [
    ["town", "income", "visits", "outcome"],
    ["Köln", "1250.5", "3", "paid"],
    ["Besançon", "-760.25", "0", "late"],
    ["New York", "", "12", "paid"],
    ["Köln", "99.9", "7", "late"],
]
CLEAN = {
    "town": ["Köln", "Besançon", "New York", "Köln"],
    "income": [1250.5, -760.25, None, 99.9],
    "visits": [3, 0, 12, 7],
    "outcome": ["paid", "late", "paid", "late"],
}


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


@given(
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "windows-1252"]),
)
def test_any_dialect_gives_the_same_table(delimiter, line_end, quoting, decimal, encoding):
    rows = [[cell.replace(".", decimal) for cell in row] for row in ROWS]
    text = saved(rows, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    assert table(text.encode(encoding)) == CLEAN


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("sep=;\n" + saved(delimiter=";"), None),
        ("\n\n" + saved().replace("\n", "\n,,,\n") + "\n\n", None),
        (saved([["", *row, "", ""] for row in ROWS]), None),
        (saved([ROWS[0], *([*row, ""] for row in ROWS[1:])]), None),
        (saved().replace(",", " , "), None),
        (saved().rstrip() + "\x1a", None),
        ("Quarterly report\nExported 2024-03-05, by Ann\n\n" + saved(), "title_rows"),
        ("# units: euro\n# source: survey, 2024\n" + saved(), "title_rows"),
        (saved([["", "Money", "", ""], *ROWS]), "title_rows"),
        (saved([ROWS[0], ["", "EUR", "count", ""], *ROWS[1:]]), "units_row"),
        (saved([ROWS[0], ["", "-", "-", ""], *ROWS[1:]]), "units_row"),
        (saved([ROWS[0], ["---"] * 4, *ROWS[1:]], delimiter="|"), "units_row"),
        (saved([*ROWS, ["Total", "590.15", "22", ""]]), "totals_row"),
        (saved([*ROWS, [], ["Source: our survey", "", "", ""]]), "note_row"),
        (saved([*ROWS[:3], ROWS[0], *ROWS[3:]]), "repeated_header"),
    ],
)
def test_what_surrounds_a_table_is_left_out(text, warning):
    reading = read(text)
    assert columns(reading.dataset) == CLEAN
    assert list(warnings(reading)) == [warning] * bool(warning)


def test_a_last_row_of_sums_with_no_label_is_kept_with_a_warning():
    reading = read("a,b\n1,2\n3,4\n5,6\n9,12\n")
    assert len(reading.dataset) == 4 and "Line 5" in warnings(reading)["totals_row"]


def test_dashes_that_recur_are_values():
    assert table("a,b\n-,-\n+,-\n-,+\n") == {"a": ["-", "+", "-"], "b": ["-", "-", "+"]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("soil,ok\nclay,y\nsand,n\n", ["soil", "ok"]),
        ("x,y,class\n1,2,x\n3,4,y\n", ["x", "y", "class"]),
        ("a,b,class\n" + "a,b,yes\nb,a,no\n" * 10, ["a", "b", "class"]),
        ("id,2019,2020\n1,5,6\n2,7,8\n", ["id", "2019", "2020"]),
        ("0,1,2\n0.5,0.1,1\n0.2,0.3,0\n", ["0", "1", "2"]),
        ("wing,mass\n1,61.5,11\n2,74,18\n", ["column_1", "wing", "mass"]),
        ("a,a,a_2,\n1,2,3,4\n", ["a", "a_3", "a_2", "column_4"]),
        ("size   kind\n 1.5   oak\n22.0   ash\n", ["size", "kind"]),
        ("town\nNew York\nOslo\n", ["town"]),
        ("price\n1,5\n2,25\n", ["price"]),
        ("1,2\n4,5\n", ["column_1", "column_2"]),
        ("red,yes\nblue,no\nred,no\nblue,yes\n", ["column_1", "column_2"]),
        ("5.1,rare\n" + "4.9,oak\n4.7,ash\n" * 10, ["column_1", "column_2"]),
    ],
)
def test_names_are_told_from_data(text, names):
    assert list(table(text)) == names


@pytest.mark.parametrize("text", ['"a,b"\n"1,x"\n"2,y"\n', "a:b\n1:x\n2:y\n"])
def test_lines_that_were_not_split_get_a_warning(text):
    assert "?delimiter=" in warnings(read(text))["one_column"]


def test_two_stray_quotes_that_swallow_rows_get_a_warning():
    text = 'a,b,c\n1,"x,p\n2,y,q\n3,z",r\n4,y,q\n'
    assert "line 2" in warnings(read(text))["rows_in_quotes"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 fields"),
        ("a,b\n" + "1,2\n" * 5000 + "3,4,5\n", "line 5002 has 3 fields"),
        ('a,b\n1,"two\nlines"\n3\n', "line 4 has 1 field"),
        ("a,b\n" + "1,2\n" * 5000 + '3,"4\n5,6\n', "opens a field in line 5002"),
        ("", "empty"),
        ("\n \n", "no rows"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\xd0\xcf\x11\xe0" + bytes(40), "old Excel"),
        ("<!DOCTYPE html><title>Sign in</title>", "web page"),
        (b"\x1f\x8b\x08\x00cut", "gzip"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_refusal_names_its_cause(content, cause):
    assert cause in refusal(content)


CELLS = st.text('xy ,;"\n', min_size=1, max_size=6).map(lambda inner: f"<{inner}>")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8))
def test_quoted_cells_come_back_as_pythons_writer_meant_them(rows):
    found = table(saved([("a", "b"), *rows]), delimiter=",", header=1)
    assert list(zip(found["a"], found["b"], strict=True)) == rows


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("home town\nNew York\nLos Angeles\n", ["home town"]),
        ("full legal name\nAnn May Lee\nCy Jo Fox\n", ["full legal name"]),
        ("start time\n2024-01-05 10:00\n2024-01-06 11:30\n", ["start time"]),
        ("body mass\n12 kg\n14 kg\n", ["body mass"]),
        ("size kind\n1.5 oak\n22 ash\n", ["size", "kind"]),
        ("soil  kind\nclay  oak\nsand  ash\n", ["soil", "kind"]),
        ('"soil" "kind"\n"clay" "oak"\n"sand" "ash"\n', ["soil", "kind"]),
        ("soil kind ok\n" + "clay oak y\nsand ash n\n" * 2, ["soil", "kind", "ok"]),
    ],
)
def test_spaces_part_fields_only_with_evidence(text, names):
    assert list(table(text)) == names


def test_a_model_settles_whether_spaces_part_fields():
    text = "home town\nNew York\nLos Angeles\n"
    assert "?delimiter=" in warnings(read(text))["one_column"]
    whole = from_text(text, ["home town"])
    assert records(whole) == ["New York", "Los Angeles"] and not whole.notices
    assert records(from_text(text, ["home", "town"])) == ["New,York", "Los,Angeles"]
    assert records(from_text("bus line\nRoute 66\n", ["bus line"])) == ["Route 66"]
