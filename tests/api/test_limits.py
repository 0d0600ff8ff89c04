"""Past a limit the answer is a 413 that names it; at the limit all is well."""

import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest

from tests.serving import Server, answer, problem

LIMITS = {
    "max_bytes": 100_000,
    "max_json_bytes": 5000,
    "max_lines": 2000,
    "max_line_length": 3000,
    "max_columns": 50,
    "max_cells": 10_000,
    "max_sheet_cells": 20_000,
    "max_cell_length": 100,
    "max_json_depth": 5,
    "max_predict_rows": 100,
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    server = Server(f"sqlite:///{tmp_path_factory.mktemp('limits')}/pukeko.db", workers=1, **LIMITS)
    yield server.api
    server.stop()


def grid(rows, columns):
    return ",".join(f"c{n}" for n in range(columns)) + ("\n" + ",".join("1" * columns)) * rows


def nested(depth):
    return "[" + '{"a":' * (depth - 1) + "1" + "}" * (depth - 1) + "]"


def sparse_arff(rows, columns):
    attributes = "".join(f"@attribute c{n} numeric\n" for n in range(columns))
    return f"@relation r\n{attributes}@data\n" + "{}\n" * rows


def workbook(cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


PAST = {
    "bytes": ("x" * 100_001, "MAX_BYTES"),
    "bytes of no stated length": ([b"x" * 1000] * 101, "MAX_BYTES"),
    "bytes once unpacked": (gzip.compress(bytes(10**7)), "MAX_BYTES"),
    "bytes in a workbook": (workbook({f"A{n}": f"{n:>30000}" for n in range(1, 9)}), "MAX_BYTES"),
    "lines": (grid(2001, 1), "MAX_LINES"),
    "line length": ("x" * 3001, "MAX_LINE_LENGTH"),
    "columns": (grid(1, 51), "MAX_COLUMNS"),
    "columns of ARFF": (sparse_arff(1, 51), "MAX_COLUMNS"),
    "columns of JSON": (json.dumps([{f"c{n}": 1} for n in range(51)]), "MAX_COLUMNS"),
    "cells": (grid(300, 50), "MAX_CELLS"),
    "cells of sparse ARFF": (sparse_arff(201, 50), "MAX_CELLS"),
    "cells of Parquet": (pd.DataFrame({"a": [0] * 10_001}).to_parquet(), "MAX_CELLS"),
    "a sheet's far corner": (workbook({"A1": "a", "XFD1048576": 1}), "MAX_SHEET_CELLS"),
    "cell length": ("a,b\n1," + "é" * 101, "MAX_CELL_LENGTH"),
    "name length": ("a" * 101 + "\n1", "MAX_CELL_LENGTH"),
    "depth": (nested(6), "MAX_JSON_DEPTH"),
    "depth beyond the parser's": ("[" * 50_000, "MAX_JSON_DEPTH"),
}


@pytest.mark.parametrize("case", PAST)
def test_a_file_past_a_limit_is_refused(small, case):
    content, setting = PAST[case]
    assert f"PUKEKO_{setting}" in problem(small.post("/v1/datasets", content=content), 413)


def test_a_form_is_held_to_the_limit_too(small):
    for size in (100_001, 500_000):
        assert "MAX_BYTES" in problem(small.post("/v1/datasets", files={"file": "x" * size}), 413)


@pytest.mark.parametrize(
    "content",
    [grid(200, 50), grid(200, 50) + "\n", "a,b\n1," + "é" * 100, nested(5), sparse_arff(200, 50)],
    ids=["cells", "cells and a line end", "cell length", "depth", "sparse"],
)
def test_a_file_at_a_limit_is_read(small, content):
    assert small.upload(content)["rows"] > 0


def test_predict_has_limits_of_its_own(small):
    model = small.train(small.upload("c0,ok\n" + "1,y\n2,n\n" * 3), "zero_r", evaluation=None)
    route = f"/v1/models/{model['id']}/predict"
    assert len(answer(small.post(route, content=grid(100, 40) + "\n" * 150))["predictions"]) == 100
    assert len(small.predict(model, [{"c0": 1}] * 100)["predictions"]) == 100
    for request in (
        {"json": {"rows": [{"c0": 1}] * 101}},
        {"content": grid(101, 1)},
        {"content": grid(1000, 1)},
        {"content": sparse_arff(101, 1)},
    ):
        assert "score" in problem(small.post(route, **request), 413)
    assert "MAX_JSON_BYTES" in problem(small.post(route, json={"rows": [{"c0": " " * 5000}]}), 413)
    deep = '{"rows": [{"c0": ' + "[" * 1000 + "]" * 1000 + "}]}"
    assert "recursion" in problem(small.post(route, content=deep), 422)
