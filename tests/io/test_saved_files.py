"""The awkward files in files/, each against what expected.json says of it."""

import gzip
import json
from pathlib import Path

import pytest

from pukeko.table.profile import profile
from tests.io.reading import read, refusal, table, warnings

FILES = Path(__file__).parent / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))


def late_changes():
    """Decimals and letters start after 25,000 rows, and the one accent is ten from the end."""
    lines = ["amount,grade,town,label"]
    for row in range(30_000):
        amount, grades = (row % 90, "123") if row < 25_000 else (row % 90 + 0.5, "ABC")
        town = "Besançon" if row == 29_990 else ("Lille", "Metz")[row % 2]
        lines.append(f"{amount},{grades[row % 3]},{town},{'up' if row % 7 < 3 else 'down'}")
    return "\n".join(lines).encode("windows-1252")


def content(name):
    return late_changes() if name == "late_changes.csv" else (FILES / name).read_bytes()


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzipped"])
@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gives_what_is_expected(name, pack):
    expected, data = EXPECTED[name], pack(content(name))
    if "error" in expected:
        assert expected["error"] in refusal(data)
        return
    dataset = read(data).dataset
    assert (len(dataset), len(dataset.columns)) == (expected["rows"], expected["n_columns"])
    found = {column["name"]: column for column in profile(dataset)}
    for wanted in expected["columns"]:
        column = found[wanted["name"]]
        column["values"] = sorted(column.get("values", ()))
        assert {key: column[key] for key in wanted} == wanted


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("semicolon_cp1252.csv", "guessed_encoding", "?encoding="),
        ("title_and_empty_rows.csv", "title_rows", "line 4"),
        ("uci_no_header.data", "no_header", "?header=true"),
        ("na_none_categories.csv", "na_category", "?missing=NA"),
        ("case_spaces_period.csv", "merged_categories", "'PASS' as 'pass'"),
        ("late_changes.csv", "mixed_column", "'B' in line 25002"),
    ],
)
def test_guesses_are_told(name, code, words):
    assert words in warnings(read(content(name)))[code]


def test_read_as_shows_the_guesses():
    assert read(content("semicolon_cp1252.csv")).read_as.model_dump(exclude_none=True) == {
        "format": "csv",
        "encoding": "windows-1252",
        "delimiter": ";",
        "decimal": ",",
        "header": 1,
    }


def test_each_guess_can_be_overridden():
    assert table(content("na_none_categories.csv"), missing=["NA"])["continent"].count(None) == 3
    assert "Red" in table(content("case_spaces_period.csv"), merge_case=False)["colour"]
    assert "41" in table(content("uci_no_header.data"), header=True)
    assert table(content("leading_zero_codes.csv"), numeric=["postcode"])["postcode"][0] == 1067
    assert table(content("leading_zero_codes.csv"), nominal=["rate"])["rate"][0] == "0.5"
    assert table("town\nŁódź\n".encode("cp1250"), encoding="cp1250") == {"town": ["Łódź"]}
    assert table("a:b\n1:x\n", delimiter=":") == {"a": [1], "b": ["x"]}
    assert table("x,y\n1,2\na,b\n3,4\n", header=3) == {"a": [3], "b": [4]}
