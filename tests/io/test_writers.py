"""Exports: what survives them, and what other programs make of them."""

import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.weka import PEERS
from pukeko.io.storage import load_dataset
from pukeko.io.writers import write_dataset
from pukeko.table import Column, Dataset
from pukeko.table.cells.dates import EARLIEST, LATEST
from pukeko.table.cells.words import tidy
from tests.io.reading import columns, read
from tests.io.storing import dumped

AWKWARD = ["?", "", " a ", "a,b", "it's", 'a"b', "50%", "{x}", "a\\b", "two\nlines", "NA", "é", "A"]
WORDS = st.text(max_size=6) | st.sampled_from(AWKWARD)
NAMES = WORDS.map(tidy).filter(bool)
NUMBERS = st.floats(allow_infinity=False, allow_nan=False)
MOMENTS = st.integers(int(EARLIEST) * 1000, int(LATEST) * 1000).map(lambda ms: ms / 1000)


@st.composite
def datasets(draw):
    rows = draw(st.integers(1, 6))

    def cells(values):
        return np.array(draw(st.lists(values | st.none(), min_size=rows, max_size=rows)), float)

    def column(name):
        kind = draw(st.sampled_from(["numeric", "date", "nominal", "text"]))
        if kind in ("numeric", "date"):
            return Column(name, kind), cells(NUMBERS if kind == "numeric" else MOMENTS)
        values = tuple(draw(st.lists(WORDS, min_size=1, max_size=4, unique=True)))
        ordered = kind == "nominal" and draw(st.booleans())
        return Column(name, kind, values, ordered), cells(st.integers(0, len(values) - 1))

    names = draw(st.lists(NAMES, min_size=1, max_size=4, unique=True))
    weights = np.arange(2, rows + 2) / 3 if draw(st.booleans()) else None
    return Dataset(*zip(*map(column, names), strict=True), weights)


def exported(dataset, format):
    return b"".join(write_dataset(dataset, format))


def meaning(dataset):
    declared = [
        (c.name, c.type, c.ordered, c.type == "nominal" and c.values) for c in dataset.columns
    ]
    return declared, columns(dataset), None if dataset.weights is None else dataset.weights.tolist()


def of_words(words):
    return Dataset(
        (Column("word", "nominal", tuple(words)),), (np.arange(len(words), dtype=float),)
    )


@pytest.mark.parametrize("format", ["arff", "parquet"])
@settings(max_examples=100)
@given(datasets())
def test_any_table_survives_export_and_import(format, dataset):
    assert meaning(read(exported(dataset, format)).dataset) == meaning(dataset)


@given(datasets())
def test_any_table_survives_the_store(dataset):
    assert meaning(load_dataset(dumped(dataset))) == meaning(dataset)


@given(st.lists(st.tuples(NUMBERS | st.none(), MOMENTS | st.none()), min_size=1, max_size=6))
def test_csv_keeps_numbers_and_dates_exactly(rows):
    dataset = Dataset((Column("n"), Column("d", "date")), tuple(np.array(rows, float).T))
    assert columns(read(exported(dataset, "csv"), header=1).dataset) == columns(dataset)


@pytest.mark.parametrize(
    "formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "\uff1d1", "-1e3*A1"]
)
def test_a_formula_is_written_as_text(formula):
    dataset = Dataset((Column(formula, "nominal", (formula,)),), (np.zeros(1),))
    text = exported(dataset, "csv").decode()
    (name,), (cell,) = csv.reader(io.StringIO(text, newline=""))
    assert name == cell and cell.startswith("'") and cell.replace("'", "") == formula


def test_signs_and_negative_numbers_are_left_alone():
    words = ["-5", "-0.25", "+3", "-1e-07", "+", "-", "a=b", "well-read"]
    assert exported(of_words(words), "csv").decode().split() == ["word", *words]


def test_no_formula_starts_where_a_spreadsheet_splits_at_semicolons():
    text = exported(of_words(["a;=1+1", "b\n@SUM(A1)", "c;-F(1)"]), "csv").decode()
    assert not [cell for cell in re.split("[;\n]", text) if cell.startswith(("=", "@", "-"))]


def everything():
    rows = len(AWKWARD)
    order = np.r_[np.arange(rows - 1), np.nan]
    described = (
        Column("it's 50%"),
        Column("day", "date"),
        Column("note", "text", tuple(AWKWARD)),
        Column("kind", "nominal", tuple(AWKWARD), ordered=True),
    )
    return Dataset(
        described, (order * -1e-7, order * 1e8 + 0.25, order, order), np.arange(rows) + 0.5
    )


def test_pandas_opens_our_parquet():
    frame = pd.read_parquet(io.BytesIO(exported(everything(), "parquet")))
    assert frame["kind"].cat.ordered and list(frame["kind"].cat.categories) == AWKWARD
    assert frame["day"][0] == pd.Timestamp("1970-01-01 00:00:00.250")
    assert frame["weight"][1] == 1.5


def test_weka_opens_our_arff_and_we_open_what_it_saves(tmp_path):
    jar = PEERS / "weka.jar"
    if not (jar.exists() and shutil.which("java")):
        pytest.skip("needs Java, and the jar that bench.weka.weka_jar() fetches")
    ours, theirs = tmp_path / "ours.arff", tmp_path / "theirs.arff"
    ours.write_bytes(exported(everything(), "arff"))
    java = ["java", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-cp", jar]
    saver = ["weka.core.converters.ArffSaver", "-i", ours, "-o", theirs, "-decimal", "12"]
    subprocess.run([*java, *saver], check=True, capture_output=True)
    back = read(theirs.read_bytes()).dataset
    found, expected = columns(back), columns(everything())
    assert found.pop("it's 50%") == pytest.approx(expected.pop("it's 50%"))
    assert found == expected
    assert back.weights.tolist() == everything().weights.tolist()
