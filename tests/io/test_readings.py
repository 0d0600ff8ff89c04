"""What a column's reading makes of text that comes later, and what a dataset keeps of its file."""

import gzip
import math

import numpy as np
import pandas as pd
import pytest

from bench.make_loans import loans
from pukeko.io.as_written import text_of
from pukeko.io.by_schema import encode_table
from pukeko.io.derive import retype, split
from pukeko.io.encoder import Encoder
from pukeko.io.options import ReadingOptions
from pukeko.io.raw import raw_table
from pukeko.io.storage import load_dataset
from pukeko.io.writers import write_dataset
from pukeko.table.cells.reader import CellReader
from tests.io.reading import columns, read, warnings
from tests.io.storing import dumped

MEASUREMENTS = [f"{number}.5" for number in range(30)]
WHOLE = [str(number) for number in range(30)]


def upload(words, **options):
    lines = "".join(f"{word}\t{row % 3}\n" for row, word in enumerate(words))
    return read("x\tn\n" + lines, **{"header": 1, "delimiter": "\t"} | options)


def stored(dataset):
    return load_dataset(dumped(dataset))


@pytest.mark.parametrize(
    ("training", "word", "value", "fault"),
    [
        (["1,5", "900"], "1.250", 1250, None),
        (["1.5", "900"], "1,250", 1250, None),
        (["1,5", "900"], "2.75", 2.75, None),
        (["1.5", "9"], "1,250", None, "doubtful_marks"),
        (["1", "900"], "1,250", None, "ambiguous_number"),
        (["12%", "80%"], "7.5 %", 0.075, None),
        (["12%", "80%"], "0.075", 0.075, None),
        (["12%", "80%"], "7.5", None, "bare_percent"),
        (["12%", "150%"], "5", None, "bare_percent"),
        (["12%", "150%"], "1.5", 1.5, None),
        (["5", "2500"], "1.500", 1.5, "doubtful_point"),
        (["5", "25"], "1.500", 1.5, None),
        (["0.12", "0.8"], "50%", 0.5, None),
        (["12", "80"], "50%", None, "unexpected_percent"),
        (["12 €", "80 €"], "- €", 0, None),
        (["12 €", "80 €"], "$50", 50, "other_unit"),
        (["0", "1"], "TRUE", 1, None),
        (["0", "7"], "true", None, "not_a_number"),
        (["1", "2"], "#DIV/0!", None, "stray_word"),
        ([*MEASUREMENTS, "broken"], "Broken", None, None),
        (["13/02/1970"], "02/01/1970", 86400, None),
        (["02/13/1970"], "01/02/1970", 86400, None),
        (["02/13/1970"], "13/01/1970", 12 * 86400, None),
        (["1970-02-13"], "01/02/1970", None, "ambiguous_date"),
    ],
)
def test_later_text_is_read_as_the_training_file_was(training, word, value, fault):
    cell = CellReader(upload(training).dataset.columns[0]).read(word)
    assert (None if math.isnan(cell.value) else cell.value, cell.fault) == (value, fault)


@pytest.mark.parametrize(
    ("training", "word", "meant"),
    [
        (["Male", "Female"], "MALE", "Male"),
        (["M", "F"], "m", "M"),
        (["a", "A", "b"], "B", None),
        (["aB3x", "tea", "milk"], "Ab3X", None),
        (["1.1", "1.2", "2b"], "1.10", None),
        (["1.50", "free"], "1.5", "1.50"),
        (["1.10", "1.20", "2.x"], "1.1", None),
        (["410.10", "410.2"], "410.1", None),
        (["100", "A7"], "1E2", None),
        (["1E2", "3E4"], "100", None),
        (["100", "A7"], "100.0", "100"),
        (["$5", "free"], "€5", None),
        (["$5", "free"], "500%", None),
        (["$5", "free"], "5", "$5"),
        (["1.250", "2,5"], "1250", "1.250"),
        (["1.250", "2,5"], "1.25", None),
        (["1.250", "2,5"], "2.5", "2,5"),
        (["01/02/2024", "02/01/2024", "13/01/2024"], "2024-02-01", "01/02/2024"),
        (["02/01/2024", "never"], "01/02/2024", None),
        (["True", "False", "unknown"], "1", "True"),
        (["n", "y", "w"], "1", None),
        (["0", "1", "9B"], "true", None),
    ],
)
def test_a_word_meets_only_the_category_that_it_must_mean(training, word, meant):
    column = upload(training, nominal=["x"]).dataset.columns[0]
    assert column.to_json(CellReader(column).read(word).value) == meant


@pytest.mark.parametrize("training", [["1,5", "900"], ["1,5", "9"], ["12%", "80%"], ["0", "1"]])
def test_a_long_file_reads_each_word_as_json_does_alone(training):
    """Long columns go through Arrow. The user names the way, so that no word sways another."""
    rng = np.random.default_rng(1)
    pieces = ["-", ".", ",", "0", "1", "25", "500", "999", "%", " €", "e3", "true"]
    words = ["".join(rng.choice(pieces, rng.integers(1, 5))) for _ in range(1500)]
    column = upload(training, missing=["999", "--"], decimal=",").dataset.columns[0]
    reader = CellReader(column, way_is_given=True)
    table = raw_table(upload(words, decimal=",").dataset)
    x = encode_table([column], table, row_errors=True).x[:, 0]
    np.testing.assert_array_equal(x, [reader.read(word).value for word in words])
    assert np.isfinite(x).sum() > 100


def test_a_column_that_proves_nothing_turns_with_its_neighbours():
    features = read("a,b\n1.5,1000.5\n").dataset.columns
    encoded = encode_table(features, raw_table(read("a\tb\n1,5\t1.250\n").dataset))
    assert encoded.x.tolist() == [[1.5, 1250]]


def test_whole_numbers_take_the_decimal_mark_of_their_file():
    features = read("a\tb\n1,5\t900\n").dataset.columns
    assert Encoder(features).encode_records([{"a": "2", "b": "1.250"}]).x.tolist() == [[2, 1250]]


def test_a_number_meets_the_category_that_had_its_value():
    reader = CellReader(upload(["1.250", "900", "2,5"], nominal=["x"]).dataset.columns[0])
    assert reader.column.to_json(reader.read("1250", is_number=True).value) == "1.250"
    assert reader.read("1.25", is_number=True).fault == "unseen_category"


def test_a_few_codes_that_differ_only_in_case_stay_apart():
    codes = ["abCd", "ABcd", "abcD", "aBCD"]
    assert set(upload(codes).dataset.columns[0].values) == set(codes)


def test_a_parquet_export_keeps_the_readings():
    dataset = read("n;day\n1.250;13/02/2024\n2,5;01/02/2024\n999;?\n", missing=["999"]).dataset
    assert dataset.columns[0].reading.decimal == ","
    assert read(b"".join(write_dataset(dataset, "parquet"))).dataset.columns == dataset.columns


def test_a_spreadsheets_dates_stay_dates():
    (day, _) = upload(["45366"], date=["x"]).dataset.columns
    assert day.label(Encoder((day,)).encode_records([{"x": 45367}]).x[0, 0]) == "2024-03-16"


@pytest.mark.parametrize(
    ("words", "strays"),
    [
        (MEASUREMENTS, ["#DIV/0!", "-", "k.A."]),
        (MEASUREMENTS, ["T", "broken"]),
        (WHOLE, ["refused"]),
        (["1", "2", "3"], ["-"] * 9),
        ([f"2024-01-{day}" for day in range(10, 30)], ["never", "0000-00-00"]),
    ],
)
def test_stray_words_among_measurements_are_missing(words, strays):
    result = upload([*words, *strays])
    assert not result.dataset.columns[0].is_coded
    assert np.isnan(result.dataset.cells[0]).tolist() == [False] * len(words) + [True] * len(strays)
    assert all(f"'{word}' in line" in warnings(result)["stray_words"] for word in strays)


@pytest.mark.parametrize(
    "words",
    [
        [*WHOLE, "104B"],
        [*WHOLE, "X"],
        [*MEASUREMENTS, "<0.5"],
        ["2", "4"] * 20 + ["more"],
        MEASUREMENTS + ["none"] * 20,
    ],
)
def test_codes_and_categories_among_numbers_keep_a_column_nominal(words):
    assert words[-1] in upload(words).dataset.columns[0].values


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["1.500", "850", "12.000"], [1500, 850, 12000]),
        (["1.500", "2.250"], [1500, 2250]),
        (["3.142", "2.718"], [3.142, 2.718]),
        (["1.500", "850", "0.125"], [1.5, 850, 0.125]),
        (["1.234,50 €", " -   € ", "€ -", "$-", " $   5,00 "], [1234.5, 0, 0, 0, 5]),
    ],
)
def test_numbers_beside_semicolons(words, values):
    assert columns(read("x;y\n" + "".join(f"{word};a\n" for word in words)).dataset)["x"] == values


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        (["a", "A", "b", "B"], 4),
        (["aB3x", "Ab3X", "ab3x", "tea", "milk", "rice"], 6),
        (["aBcD", "AbCd"], 2),
        (["AA", "Aa", "aa"], 3),
        (["Male", "male", "MALE", "male."], 1),
        (["PhD", "phd", "PayPal", "paypal", "iPhone12", "IPHONE12", "Type1", "type1"], 4),
        (["a", "a."], 1),
        (["TRUE", "true", "1", "False", "0"], 2),
    ],
)
def test_letters_and_codes_keep_their_case_and_words_do_not(words, kept):
    assert len(upload(words).dataset.columns[0].values) == kept


def test_numbers_that_the_named_decimal_mark_rules_out_are_told():
    assert "'2,5' in line 2" in warnings(upload(["2,5", "3,5"], decimal="."))["mixed_column"]


def test_the_text_of_every_cell_is_stored():
    words = ["1.10", "+44123", "", "1e3", "NA", "鳥" * 300, *map(str, range(70_000))]
    assert columns(text_of(stored(upload(words).dataset)))["x"] == [word or None for word in words]


def test_declared_values_that_were_called_missing_come_back():
    data = pd.DataFrame({"x": [1.5, 999], "y": pd.Categorical(["a", "999"])}).to_parquet()
    dataset = stored(read(data, missing=["999"]).dataset)
    assert columns(dataset) == {"x": [1.5, None], "y": ["a", None]}
    restored, _ = retype(dataset, everywhere=ReadingOptions(missing=()))
    assert columns(restored) == {"x": [1.5, 999], "y": ["a", "999"]}


@pytest.mark.parametrize("kind", ["loans", "fractions"])
def test_the_text_takes_less_room_than_the_compressed_file(kind):
    fractions = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 5))).add_prefix("x")
    data = (loans(5000) if kind == "loans" else fractions).to_csv(index=False).encode()
    dataset = read(data).dataset
    growth = len(dumped(dataset)) - len(dumped(dataset.take(slice(None))))
    assert growth <= len(gzip.compress(data))


@pytest.mark.parametrize(
    "words",
    [
        ["1.1", "1.10"] * 10 + ["V4"],
        ["2024-01-02", "2024-01-03"] * 10 + ["soon", "later", "never"] * 2,
        ["broken"] * 3 + MEASUREMENTS[:2] * 9 + [""] * 50 + MEASUREMENTS,
        [""] * 20 + ["2024-01-02"],
        [f"note {min(row, 40) if row < 70 else row}" for row in range(100)],
    ],
)
def test_a_part_keeps_its_parents_types_when_it_is_read_again(words):
    parent = upload(words).dataset
    part, _ = split(parent, 0.3, ordered=True)
    again = part
    for marker in ("zz", "yy"):
        again, _ = retype(stored(again), everywhere=ReadingOptions(missing=(marker,)))
        assert again.columns[0].type == parent.columns[0].type
        assert again.records() == part.records()
    assert raw_table(again).options_for("x").type is None


def test_a_part_takes_the_type_that_is_asked_for():
    part, _ = split(upload(["1.1", "1.10"] * 10 + ["V4"]).dataset, 0.3, ordered=True)
    assert set(retype(part, {"x": "numeric"})[0]["x"][1]) == {1.1}
