"""A dataset that was typed on its own, read as a model's columns."""

import numpy as np
import pytest

from pukeko.errors import InvalidInput
from pukeko.io.by_schema import encode_table, encode_target
from pukeko.io.encoder import Encoder
from pukeko.io.raw import raw_table
from pukeko.io.storage import load_dataset
from pukeko.table import Column
from tests.io.reading import read
from tests.io.storing import dumped


def stored(text):
    return raw_table(load_dataset(dumped(read(text, header=1, delimiter=";").dataset)))


def labels(column, cells):
    return [column.label(cell) for cell in cells]


@pytest.mark.parametrize(
    ("values", "words", "meant"),
    [
        (("7", "8", "9B"), ["8", "7"], ["8", "7"]),
        (("1.50", "2.00", "free"), ["2.00", "1.50"], ["2.00", "1.50"]),
        (("10%", "20%", "none"), ["20%"], ["20%"]),
        (("007", "012"), ["12", "007"], ["?", "007"]),
        (("25 Mar 2024", "never"), ["25 Mar 2024"], ["25 Mar 2024"]),
        (("pass", "fail"), ["PASS", "fail.", "Fail"], ["pass", "fail", "fail"]),
        (("O'Hara", "x"), ["O’Hara"], ["O'Hara"]),
        (("AA", "Aa", "aa"), ["aa", "Aa", "aa", "AA"], ["aa", "Aa", "aa", "AA"]),
        (("AA", "aa"), ["Aa"], ["?"]),
    ],
)
def test_the_models_categories_govern(values, words, meant):
    column = Column("c", "nominal", values)
    encoder, dataset = Encoder((column,)), stored("\n".join(["c", *words]))
    assert labels(column, encode_table([column], dataset).x[:, 0]) == meant
    assert labels(column, encode_table([column], dataset.take(slice(-1, None))).x[0]) == meant[-1:]
    assert labels(column, encoder.encode_records([{"c": word} for word in words]).x[:, 0]) == meant


def test_columns_match_by_name_and_codes_can_be_numbers():
    features = Column("size"), Column("soil", "nominal", ("sand", "clay"))
    x, notices, *_ = encode_table(features, stored("Soil;other;size\nclay;x;007\nsand;y;?\n"))
    np.testing.assert_array_equal(x, [[7, 1], [np.nan, 0]])
    assert not notices


def test_classes_new_to_the_model_follow_those_it_knows():
    read = encode_target(Column("ok", "nominal", ("y", "n")), stored("ok\nn\nmaybe\nY\n?\n"))
    target, y = read.column, read.cells
    assert (target.values, labels(target, y)) == (("y", "n", "maybe"), ["n", "maybe", "y", "?"])


def test_a_test_set_needs_the_target():
    with pytest.raises(InvalidInput, match="Did you mean 'lates'"):
        encode_target(Column("late"), stored("lates\n1\n"))


def test_many_columns_with_one_fault_are_counted_and_hide_no_other_fault():
    features = (*(Column(f"x{n}") for n in range(200)), Column("town", "nominal", ("Metz",)))
    notices = Encoder(features).encode_records([{"X0": 1, "town": "Cork"}]).notices
    assert [notice.column for notice in notices] == [*(f"x{n}" for n in range(1, 51)), "town", None]
    assert notices[-1].code == "absent_column"
    assert notices[-1].message == "The same goes for 149 more columns."
