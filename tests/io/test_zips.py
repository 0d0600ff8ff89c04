"""A zip that holds one table."""

import gzip
import random
import zipfile
from contextlib import suppress

import pandas as pd
import pytest

from pukeko.errors import InvalidInput, TooLarge
from tests.io.reading import columns, read, refusal, warnings
from tests.io.workbooks import ods, xls, xlsx, zipped

CSV = "x,ok\n1,y\n2,n\n"
ROWS = [["x", "ok"], [1, "y"], [2, "n"]]
BESIDE = {
    "bank/": "",
    "__MACOSX/bank/._bank.csv": "\0\5",
    "bank/.DS_Store": "\0\0",
    "README.txt": CSV,
    "LICENSE": "Free",
    "bank/bank.names": "x: continuous.",
    "bank/bank-names.txt": "Citation request:\nPlease, if you use it, cite us.\nThank you.\n",
    "bank/paper.pdf": "%PDF-",
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bank.csv", CSV),
        ("bank.txt", CSV),
        ("bank.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("bank.jsonl", '{"x": 1, "ok": "y"}\n{"x": 2, "ok": "n"}'),
        ("bank.parquet", pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet()),
        ("workbook.xlsx", xlsx(data=ROWS)),
        ("bank.xls", xls(data=ROWS)),
        ("bank.ods", ods(data=ROWS)),
    ],
    ids=lambda value: value if str(value).isprintable() and isinstance(value, str) else "",
)
def test_the_table_is_found_among_what_is_published_beside_it(name, content):
    reading = read(zipped({**BESIDE, f"bank/{name}": content}))
    assert columns(reading.dataset) == {"x": [1, 2], "ok": ["y", "n"]}
    assert (reading.read_as.compression, warnings(reading)) == ("zip", {})


def test_a_table_named_like_a_description_is_left_out_only_beside_another():
    reading = read(zipped({"data_dictionary.csv": "name,means\nx,size\n", "bank.csv": CSV}))
    assert "'data_dictionary.csv'" in warnings(reading)["other_files"]
    assert columns(read(zipped({"metadata.csv": CSV})).dataset) == columns(reading.dataset)


def encrypted():
    data = bytearray(zipped({"bank.csv": CSV}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("cause", "data"),
    [
        ("'train.csv', 'test.csv'", zipped({"train.csv": CSV, "test.csv": CSV, **BESIDE})),
        ("'adult.data', 'adult.test'", zipped({"adult.data": CSV, "adult.test": CSV})),
        ("no table, only 'README.md'", zipped({"README.md": "Hello"})),
        ("no table.", zipped({})),
        ("password", encrypted()),
        ("cut short", zipped({"bank.csv": CSV})[:-30]),
        ("damaged", zipped({"bank.csv": CSV}, zipfile.ZIP_STORED).replace(b"1,y", b"7,y")),
        ("Deflate", zipped({"bank.csv": CSV}, zipfile.ZIP_BZIP2)),
        ("more than once", zipped({"bank.zip": zipped({"bank.csv": CSV})})),
        ("no workbook", zipped({"[Content_Types].xml": "<a/>", "word/document.xml": "<a/>"})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_a_zip_is_named(cause, data):
    assert cause in refusal(data)


def test_a_zip_is_held_to_the_limit_once_unpacked():
    with pytest.raises(TooLarge, match="once unpacked"):
        read(zipped({"bank.csv": CSV * 10_000}), limits={"max_bytes": 10_000})


def test_a_damaged_zip_is_read_or_refused():
    data, rng = zipped({"notes.txt": "Hello", "bank.csv": CSV}), random.Random(1)
    for at in range(len(data)):
        with suppress(InvalidInput, TooLarge):
            read(data[:at] + rng.randbytes(1) + data[at + 1 :])
