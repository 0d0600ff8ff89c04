"""ARFF, JSON and Parquet."""

import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import arff

from pukeko.io import read_file
from pukeko.table.cells.mismatches import row_place
from tests.data import public_file
from tests.io.reading import columns, read, refusal, table, warnings

HEADER = "@relation r\n@attribute n numeric\n@attribute c {a,b,never}\n@data\n"


def parquet(**arrays):
    pq.write_table(pa.table(arrays), file := io.BytesIO())
    return file.getvalue()


def test_arff_mixes_dense_sparse_and_weighted_rows():
    dataset = read(HEADER + "1.5,b,{2}\n% a comment\n{1 b}, {0.5}\n{0 ?}\n3 a % why\n").dataset
    assert columns(dataset) == {"n": [1.5, 0, None, 3], "c": ["b", "b", "a", "a"]}
    assert dataset.weights.tolist() == [2, 0.5, 1, 1]
    assert dataset.columns[1].values == ("a", "b", "never")


def test_arff_quotes_and_escapes():
    text = r"""@RELATION r
        @Attribute 'a b' string
        @attribute c {'?', "x,y", '50\%', A, a}
        @attribute d date "dd.MM.yyyy 'at' HH:mm"
        @attribute e date
        @data
        'it\'s\ttwo\nlines', '?', '05.03.2024 at 08:15', 2024-03-05T08:15:00
        ?, ?, ?, ?
        "% not a comment", "x,y", ?, ?
    """
    assert table(text) == {
        "a b": ["it's\ttwo\nlines", None, "% not a comment"],
        "c": ["?", None, "x,y"],
        "d": ["2024-03-05T08:15:00", None, None],
        "e": ["2024-03-05T08:15:00", None, None],
    }
    assert read(text).dataset.columns[1].values == ("?", "x,y", "50%", "A", "a")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1,a\nmany,b\n", "line 6, the attribute 'n' holds 'many'"),
        (HEADER + "1,a,b\n", "line 5 has 3 values"),
        (HEADER + "1,'a\n", "quote in line 5"),
        (HEADER + "{2 a}\n", "index '2'"),
        (HEADER + "1,a,{-1}\n", "weight '-1'"),
        (HEADER, "no rows"),
        ("@relation r\n@attribute bag relational\n@data\n", "type 'relational'"),
        ("@relation r\n@attribute n numeric\n", "no '@data'"),
    ],
)
def test_a_fault_in_arff_is_named(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    ("pattern", "written"),
    [
        ("dd.MM.yyyy HH:mm z", "05.03.2024 00:15 PST"),
        ("dd-MM-yyyy hh:mm a z", "05-03-2024 09:15 AM CET"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Tue Mar 05 03:15:00 EST 2024"),
        ("dd/MM/yyyy HH:mm zzzz", "05/03/2024 00:15 Pacific Standard Time"),
        ("dd-MM-yyyy HH:mm Z", "05-03-2024 09:15 +0100"),
        ("dd-MM-yyyy HH:mm Z", "05-03-2024 09:15 GMT+01:00"),
        ("yyyyMMddHHmmX", "202403050615-02"),
        ("yyyyMMddHHmmX", "202403050815Z"),
        ("yyyy-MM-dd HH:mm:ss z", "2024-03-05 09:15:00 CET"),
    ],
)
def test_arff_dates_keep_their_zone(pattern, written):
    text = f'@relation r\n@attribute at date "{pattern}"\n@data\n"{written}"\n'
    assert table(text) == {"at": ["2024-03-05T08:15:00"]}


@pytest.mark.parametrize("name", ["iris", "vote", "credit-g"])
def test_public_arff_reads_as_scipy_reads_it(name):
    path = public_file(f"uci/{name}.arff")
    theirs, _ = arff.loadarff(path)
    ours = columns(read_file(path).dataset).values()
    for field, values in zip(theirs.dtype.names, ours, strict=True):
        cells = [c.decode() if type(c) is bytes else c for c in theirs[field].tolist()]
        assert values == [None if cell == "?" else cell for cell in cells]


FRAME = pd.DataFrame({"size": [1.5, None, 3.0], "kind": ["oak", "ash", None]})


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=way) for way in ("records", "columns", "index", "split")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"data": FRAME.to_dict("records")}),
        '[["size", "kind"], [1.5, "oak"], [null, "ash"], [3, null]]',
        '[{"size": "1,5", "kind": "oak"}, {"Kind": "ash"}, {"size": 3}]',
    ],
)
def test_every_shape_of_json_gives_the_same_table(text):
    assert table(text) == {"size": [1.5, None, 3], "kind": ["oak", "ash", None]}


def test_json_keeps_what_its_types_say():
    text = """[{"home": {"town": "Metz"}, "ok": true, "id": 12345678901234567891, "n": 1.234},
               {"home": {"town": "Lille"}, "ok": false, "id": 7, "n": "2,5"}]"""
    assert table(text) == {
        "home.town": ["Metz", "Lille"],
        "ok": ["true", "false"],
        "id": ["12345678901234567891", "7"],
        "n": [1.234, 2.5],
    }


def test_json_that_is_not_read_is_told():
    assert "'strict'" in warnings(read('{"rows": [{"a": 1}], "strict": true}'))["other_keys"]
    assert "'a'" in warnings(read('[{"a": [1, 2]}]'))["nested_values"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n {"a": 2},\n]', "line 3"),
        ('{"a": 1}\n{"a": \n', "line 3"),
        ('[{"a": 1}, 2]', row_place(1)),
        ('[["a", "b"], [1, 2], [3]]', "in array 3"),
        ('{"train": [{"a": 1}], "test": [{"a": 2}]}', "several tables"),
        ('[{"a": "\\ud800"}]', "surrogate"),
        ("[]", "no rows"),
    ],
)
def test_a_fault_in_json_is_named(text, cause):
    assert cause in refusal(text)


def test_parquet_keeps_its_declared_types():
    data = parquet(
        small=pa.array([0.1, None], pa.float32()),
        fee=[Decimal("0.99"), Decimal("7.00")],
        long=[2**60 + 1, 5],
        when=[datetime(2024, 3, 5, 8, tzinfo=UTC), None],
        ok=[True, None],
        size=pa.DictionaryArray.from_arrays([1, 0], ["small", "large"], ordered=True),
        home=[{"town": "Metz"}, None],
    )
    assert table(data) == {
        "small": [0.1, None],
        "fee": [0.99, 7],
        "long": [str(2**60 + 1), "5"],
        "when": ["2024-03-05T08:00:00", None],
        "ok": ["true", None],
        "size": ["large", "small"],
        "home.town": ["Metz", None],
    }
    size, _ = read(data).dataset["size"]
    assert (size.values, size.ordered) == (("small", "large"), True)


def test_parquet_from_spark_keeps_dates_far_from_today():
    moments = pa.array([datetime(9999, 12, 31), datetime(1500, 1, 2, 3)], pa.timestamp("us"))
    file = io.BytesIO()
    pq.write_table(
        pa.table({"until": moments}), file, use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert table(file.getvalue()) == {"until": ["9999-12-31", "1500-01-02T03:00:00"]}


@pytest.mark.parametrize("scale", [0, 10])
def test_parquet_ids_declared_as_decimals_keep_every_digit(scale):
    ids = [10**17, 10**17 + 1, 10**17 + 2]
    data = parquet(
        id=pa.array([*map(Decimal, ids), None], pa.decimal128(38, scale)),
        count=pa.array(map(Decimal, range(4)), pa.decimal128(38, scale)),
        share=pa.array([Decimal("0.333333333333333333")] * 4, pa.decimal128(38, 18)),
    )
    found = table(data)
    assert found == {"id": [*map(str, ids), None], "count": [0, 1, 2, 3], "share": [1 / 3] * 4}


def test_an_index_of_pandas_is_a_column_only_if_it_has_a_name():
    frame = pd.DataFrame({"x": [1, 2, 3]})
    shuffled = frame.iloc[[2, 0, 1]]
    assert table(shuffled.to_parquet()) == {"x": [3, 1, 2]}
    assert table(shuffled.rename_axis("id").to_parquet()) == {"x": [3, 1, 2], "id": [2, 0, 1]}
    assert table(frame.rename_axis("id").to_parquet()) == {"x": [1, 2, 3], "id": [0, 1, 2]}


def test_bytes_in_parquet_are_text_or_ids_or_left_out():
    reading = read(
        parquet(
            town=["Köln".encode(), None],
            code=pa.array([b"ab", b"cd"], pa.binary(2)),
            key=[b"\xff\x01", None],
            hash=pa.array([b"\xff\x02", b"\0\x03"], pa.binary(2)),
            image=[{"bytes": b"\x89PNG" * 50_000, "path": "a.png"}, None],
        )
    )
    assert columns(reading.dataset) == {
        "town": ["Köln", None],
        "code": ["ab", "cd"],
        "key": ["0xff01", None],
        "hash": ["0xff02", "0x0003"],
        "image.path": ["a.png", None],
    }
    assert any("'image.bytes'" in notice.message for notice in reading.notices)


def test_parquet_that_is_cut_short_says_so():
    data = parquet(x=list(range(100)))
    for part in (data[:5], data[:30], data[:-1], data[50:], b"PAR1\x2c" + data[5:200]):
        assert "cut short" in refusal(part)
    assert table("PAR1,PAR2\n1,2\n") == {"PAR1": [1], "PAR2": [2]}
