"""Words as numbers, dates, categories and text."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pukeko.io.columns.both_ways import read_dates, read_numbers
from pukeko.io.raw import Written
from pukeko.table.cells.dates import read_date
from pukeko.table.cells.numerals import read_number
from tests.io.reading import columns, read, refusal, warnings


def as_file(words):
    return "x\tn\n" + "".join(f"{word}\t{2**row % 11}\n" for row, word in enumerate(words))


def typed(words, **options):
    reading = read(as_file(words), **{"header": 1} | options)
    return columns(reading.dataset)["x"], warnings(reading)


@pytest.mark.parametrize(
    ("words", "values", "warning"),
    [
        (["+3", ".5", "1e3", "2."], [3, 0.5, 1000, 2], None),
        (["1,5", "1.020,50", "1.250"], [1.5, 1020.5, 1250], None),
        (["1,250", "48,900.5"], [1250, 48900.5], None),
        (["1 250", "2\xa0500", "3\u202f000", "4'000"], [1250, 2500, 3000, 4000], None),
        (["1,23,456", "7"], [123456, 7], None),
        (["1,500E+03", "7"], [1500, 7], None),
        (["−5", "–6", "(7.50)", "8.25-"], [-5, -6, -7.5, -8.25], None),
        (["1.500", "2.250"], [1.5, 2.25], None),
        (["1", "NA", "n/a", "NaN", "NULL", "?", ""], [1, *[None] * 6], None),
        (["12%", "7.5 %"], [0.12, 0.075], "unit_signs"),
        (["$1,200.50", "-$3"], [1200.5, -3], "unit_signs"),
        (["5 €", "£6"], [5, 6], "mixed_units"),
        (["1,500", "2,250"], [1500, 2250], "ambiguous_number"),
        (["256", "1.500"], [256, 1.5], "ambiguous_number"),
        (["1,5", "2.5"], [1.5, 2.5], "mixed_conventions"),
        (["1", "inf", "-Infinity", "1e999"], [1, None, None, None], "infinite_number"),
        (["+", "-"], ["+", "-"], None),
        (["007", "012"], ["007", "012"], None),
        (["12345678901234567891"], ["12345678901234567891"], None),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"], None),
        (["true", "false", "TRUE", "true"], ["true", "false", "true", "true"], "merged_categories"),
        (["1 kg", "2 kg", "3 kg", "4 kg"], ["1 kg", "2 kg", "3 kg", "4 kg"], "numbers_with_units"),
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"], None),
        (["01/02/2024", "02/13/2024"], ["2024-01-02", "2024-02-13"], None),
        (["01/02/2024", "NA"], ["2024-01-02", None], "ambiguous_date"),
        (["15/03/55", "16/04/70"], ["2055-03-15", "1970-04-16"], "short_years"),
        (["03/2024", "2024-11"], ["2024-03-01", "2024-11-01"], None),
    ],
)
def test_spellings(words, values, warning):
    found, told = typed(words)
    assert found == values
    assert list(told) == [warning] * bool(warning)


@pytest.mark.parametrize(
    "word",
    [
        *("2024-03-25", "2024/3/25", "25.03.2024", "3/25/24", "25-Mar-24", "25 March 2024"),
        *("March 25th, 2024", "Monday, March 25, 2024", "25. März 2024", "25 de marzo de 2024"),
        *("2024年3月25日", "25MAR2024", "2024-03-25T01:00:00+01:00", "3/25/2024 12:00 AM"),
        "Mon, 25 Mar 2024 00:00:00 GMT",
    ],
)
def test_dates_in_the_usual_spellings(word):
    assert typed([word]) == (["2024-03-25"], {})


@given(
    st.datetimes(datetime(1900, 1, 1), datetime(2030, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d.%m.%Y, %H:%M:%S", "%b %d %Y %I:%M:%S %p"]),
)
def test_dates_read_back_as_strftime_wrote_them(moment, form):
    moment = moment.replace(microsecond=0)
    assert read_date(moment.strftime(form))[0] == (moment - datetime(1970, 1, 1)).total_seconds()


def test_an_ambiguity_takes_an_override():
    assert typed(["01/02/2024"], day_first=True) == (["2024-02-01"], {})
    assert typed(["1,500"], decimal=",") == ([1.5], {})
    assert typed(["1.500"], decimal=",") == ([1500], {})
    assert typed(["45366", "20240316"], date=["x"]) == (["2024-03-15", "2024-03-16"], {})
    assert typed(["-999.0", "3", "gone"], missing=["-999", "gone"]) == ([None, 3, None], {})


def test_another_column_settles_an_ambiguous_one():
    reading = read("a\tb\tc\td\n1.500\t1,5\t01/02/2024\t13/02/2024\n")
    found = columns(reading.dataset)
    assert (found["a"], found["c"]) == ([1500], ["2024-02-01"])
    assert (reading.read_as.decimal, reading.read_as.day_first) == (",", True)


def test_a_word_among_numbers_is_named_with_its_line():
    words = ["1", "2", "3", "about 4", "5", "6"]
    assert "'about 4' in line 5" in typed(words)[1]["mixed_column"]
    assert "'about 4' in line 5" in refusal(as_file(words), numeric=["x"])


def test_what_may_be_a_spreadsheets_dates_is_told():
    assert "2024-03-15" in warnings(read("due_date,n\n45366,1\n45400,2\n"))["serial_dates"]


@pytest.mark.parametrize(
    ("distinct", "rows", "kind"), [(50, 50, "nominal"), (51, 101, "text"), (51, 102, "nominal")]
)
def test_text_has_over_50_values_in_more_than_half_the_rows(distinct, rows, kind):
    words = [f"word {row % distinct}" for row in range(rows)]
    assert read(as_file(words), header=1).dataset.columns[0].type == kind


def assert_bulk_agrees(words, read_all, read_one):
    """Long columns go through Arrow, and short ones do not."""
    written = Written("x", pa.array(words, pa.large_string()), np.arange(len(words)))
    bulk = read_all(written, read_one)
    np.testing.assert_array_equal(np.c_[bulk.first, bulk.second], [*map(read_one, words)])


def test_numbers_read_in_bulk_as_one_by_one():
    rng = np.random.default_rng(1)
    pieces = ["-", "+", ".", ",", ".", ",", "0", "1", "25", "500", "000", "999999", "e3", "E-12"]
    words = ["".join(rng.choice(pieces, rng.integers(1, 8))) for _ in range(20_000)]
    assert_bulk_agrees(words, read_numbers, read_number)


@pytest.mark.parametrize("fault", ["", "2023-02-30", "2023-02-03 24:00", "2023-02-03 10:00:60"])
def test_dates_read_in_bulk_as_one_by_one(fault):
    moments = np.random.default_rng(1).integers(-(10**12), 10**13, 100).astype("datetime64[ms]")
    words = [str(moment)[:length] for moment in moments for length in (10, 16, 19, 23)]
    assert_bulk_agrees([*words, fault], read_dates, read_date)
