"""A table in many blocks and row groups gives just what it gives in one."""

import gzip
import json
import random
from contextlib import contextmanager

import numpy as np
import pytest

from pukeko.errors import Conflict, InvalidInput
from pukeko.io import gathering
from pukeko.io.as_written import beside_answers, text_of
from pukeko.io.by_schema import encode_part, encode_table
from pukeko.io.columns import plain
from pukeko.io.derive import retype, split
from pukeko.io.formats import content, delimited, text
from pukeko.io.raw import raw_table
from pukeko.io.storage import load_dataset, writing
from pukeko.io.writers import write_dataset
from pukeko.table import Schema, lazy
from pukeko.table.profile import profile
from tests.io.reading import columns, read
from tests.io.storing import dumped
from tests.io.test_mangled import FILES, SAMPLES

SHOPS = ["Nord", "Süd", "nord", "West", ""]


def orders(rows=90, line_end="\n"):
    """Late rows alone show the day to come first. There are blank records, and a total."""
    rng = random.Random(rows)
    lines = ["Orders", "", "shop;day;amount;note"]
    for row in range(rows):
        day = rng.randint(1, 12) if row < rows - 5 else 25
        amount = rng.choice([f"{rng.randint(1, 400)},5", "", "7"])
        lines.append(f'{rng.choice(SHOPS)};{day:02}/03/2024;{amount};"call; {row} times"')
        lines += [";;;"] * (row in (6, 13, 14, 40)) + [""] * (row == 20)
    return line_end.join([*lines, "Total;;99999,5;", "", "Source: the till", ""])


@contextmanager
def in_small_parts(block_bytes=200):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lazy, "GROUP_ROWS", 7)
        patch.setattr(gathering, "_MIN_WORDS_TO_MERGE", 5)
        patch.setattr(gathering, "_BATCH_CELLS", 1)
        patch.setattr(gathering, "_BLOCK_CELLS", 1)
        for module in (content, delimited, text):
            patch.setattr(module, "BLOCK_BYTES", block_bytes)
        yield


def seen(data, **options):
    """All that a user can see of an upload, and of what is made from it."""
    try:
        upload = read(data, **options)
    except InvalidInput as error:
        return error.detail
    dataset = load_dataset(dumped(upload.dataset))
    records, target = raw_table(dataset), dataset.columns[-1]
    made = [
        dataset,
        text_of(dataset),
        text_of(dataset, slice(5, 16)),
        beside_answers(Schema(dataset.columns[:-1], target), dataset),
        retype(dataset, {target.name: "text"})[0],
        *(split(dataset, 0.4) if len(dataset) > 3 else ()),
    ]
    made += [load_dataset(dumped(own)) for own in made if len(own)]
    return (
        upload.notices,
        upload.read_as,
        profile(dataset),
        records.places.tolist(),
        [(own.columns, columns(own), own.take(slice(6, 9)).records()) for own in made],
        [b"".join(write_dataset(own, kind)) for own in made for kind in ("csv", "arff")],
        columns(read(b"".join(write_dataset(dataset, "parquet"))).dataset),
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_saved_files(name):
    expected = seen(data := (FILES / name).read_bytes())
    with in_small_parts(block_bytes=2000):
        assert seen(data) == expected


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (orders().encode(), {}),
        (orders(line_end="\r\n").encode("utf-8-sig"), {}),
        (orders(line_end="\r").encode("cp1252"), {"encoding": "cp1252"}),
        (orders().encode("utf-16"), {}),
        (gzip.compress(orders(300).encode()), {}),
        (orders(300).replace("50 times", "50\ntimes").encode(), {}),
        (orders().replace("50 times", "long " * 100).encode(), {}),
        (orders().replace("50 times", '50";"times').encode(), {}),
        (orders().encode().replace(b"70 times", b"\xff"), {"encoding": "utf-8"}),
    ],
    ids=["plain", "bom", "returns", "utf16", "gzip", "two lines", "long", "ragged", "bad byte"],
)
def test_a_long_messy_file(data, options):
    expected = seen(data, **options)
    with in_small_parts():
        assert seen(data, **options) == expected


def test_the_first_accent_may_come_late():
    data = ("size,town\n" + "1,Ulm\n" * 200 + "2,Köln\n").encode("cp1252")
    with in_small_parts():
        assert columns(read(data).dataset)["town"][-1] == "Köln"


@pytest.mark.parametrize("size", [1, 7, 10])
def test_batches_cover_every_record_and_are_read_as_the_whole_is(size):
    features = read("day,amount\n03/25/2024,1.5\n").dataset.columns
    with in_small_parts():
        dataset = load_dataset(dumped(read(orders(), nominal=["day"]).dataset))
        x, _, _, ways = encode_table(features, raw_table(dataset))
        batches = [raw_table(dataset, slice(at, at + size)) for at in range(0, 90, size)]
        parts = [encode_part(features, batch, ways) for batch in batches]
    assert len(x) == 95 and ways == {"day": True, "amount": False}
    np.testing.assert_array_equal(np.concatenate(parts), x)


@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
def test_columns_in_bands_are_those_stored_singly(kind, monkeypatch):
    rng = random.Random(0)
    values = [[1, 2.5, None], ["a", "é", ""], [7, "7", "x"], [0.125, 300]]
    rows = [{f"c{at}": rng.choice(values[at % 4]) for at in range(11)} for _ in range(20)]
    data = json.dumps(rows).encode()
    if kind != "json":
        data = b"".join(write_dataset(read(data).dataset, kind))
    monkeypatch.setattr(lazy, "GROUP_ROWS", 50)  # Three columns to a band.
    in_bands = seen(data)
    monkeypatch.setattr(writing, "MAX_ROWS_IN_BANDS", 0)
    assert in_bands == seen(data) and not isinstance(in_bands, str)


class Counting:
    def __init__(self, data):
        self.data, self.fetched = data, 0

    def __len__(self):
        return len(self.data)

    def __getitem__(self, part):
        self.fetched += len(self.data[part])
        return self.data[part]


def test_only_what_is_asked_for_is_fetched():
    with in_small_parts():
        blob = Counting(dumped(read(orders(700)).dataset))
    dataset, blob.fetched = load_dataset(blob), 0
    assert len(text_of(dataset, slice(350, 355)).records()) == 5
    assert blob.fetched < len(blob) / 50
    blob.fetched = 0
    assert len(dataset["shop"][1]) == 700
    assert blob.fetched < len(blob) / 8


def test_a_changed_byte_is_noticed_wherever_it_is():
    with in_small_parts():
        blob = dumped(read(orders()).dataset)
    for place in range(20, len(blob) - 40, 97):
        damaged = blob[:place] + bytes([blob[place] ^ 1]) + blob[place + 1 :]
        with pytest.raises(Conflict, match="checksum"):
            raw_table(load_dataset(damaged))


@pytest.mark.parametrize("seed", range(30))
def test_numbers_read_all_at_once_are_those_read_one_by_one(seed, monkeypatch):
    rng = random.Random(seed)
    words = ["1", "20", "0.5", "1.250", "-3e2", "", "NA", "1,5", "007", "5%", "inf", "x", "1e999"]
    own = [rng.choices(words, [6] * 7 + [1] * 6, k=3) for _ in range(12)]
    lines = [";".join(f"c{at}" for at in range(12))]
    lines += [";".join(map(rng.choice, own)) for _ in range(15)]
    data = "\n".join(lines).replace(";", rng.choice(";\t"))
    expected = seen(data), raw_table(read(data).dataset).proofs
    monkeypatch.setattr(plain, "MIN_COLUMNS", 100)
    assert (seen(data), raw_table(read(data).dataset).proofs) == expected
