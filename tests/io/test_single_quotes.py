"""Single quotes around cells, and apostrophes that are none."""

import pytest

from tests.io.layouts import codes, from_text, names, records


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b\n'40-49','3'\n'50-59',nan\n", ["40-49,3", "50-59,nan"]),
        ("'a','b'\r\n'x',1\r\n?,2\r\n'',3\r\n", ["x,1", "?,2", ",3"]),
        ("'a','b'\n1,2\n3,4\n", ["1,2", "3,4"]),
        ("a,b\n'Lee, Ann',1\n'Fox, Cy',2\n", ["Lee, Ann,1", "Fox, Cy,2"]),
        ("a;b\n'x,y,z';1\n'p,q,r';2\n", ["x,y,z,1", "p,q,r,2"]),
        ("a, b\n1, 'x'\n2, 'y'\n", ["1,x", "2,y"]),
        ("a b\n'New York' 1\n'San Juan' 2\n", ["New York,1", "San Juan,2"]),
        (
            "a,b\n'New York',1\nOslo,2\n'San Juan',3\nRome,4\n",
            ["New York,1", "Oslo,2", "San Juan,3", "Rome,4"],
        ),
        ("a,b\n'O''Hara',1\n'O\\'Hara',2\n'O'Hara',3\n", ["O'Hara,1", "O'Hara,2", "O'Hara,3"]),
        (
            "a,b\n'6\" nail',1\n\"O'Hara\",2\n'x',3\n'y',4\n'z',5\n",
            ['6" nail,1', "O'Hara,2", "x,3", "y,4", "z,5"],
        ),
        ("a,b\n'\\'(1-5]\\'',1\n'\\'(5-9]\\'',2\n", ["'(1-5]',1", "'(5-9]',2"]),
    ],
)
def test_single_quotes_around_cells_are_taken_off(text, rows):
    raw = from_text(text)
    assert names(raw) == ["a", "b"] and records(raw) == rows
    assert codes(raw) == {"single_quotes"}


def test_one_quoted_cell_is_enough_for_a_model():
    assert records(from_text("a,b\n5,'yes'\n", ["a", "b"])) == ["5,yes"]


@pytest.mark.parametrize(
    "rows",
    [
        ["O'Hara,1,5'11\"", "D'Arcy,2,6'0\""],
        ["'s-Hertogenbosch,1,Jones'", "'t Zand,2,Evans'"],
        ["'s-Hertogenbosch,1,6'", "'t Zand,2,5'", 'Breda,3,7"'],
        ["'Heroes',1,x", "Low,2,y", "'Allo',3,x", "Hunky Dory,4,y"],
        ["'007,1,'=A1", "'008,2,'=A2"],
    ],
)
def test_apostrophes_stay(rows):
    assert records(from_text("\n".join(["a,b,c", *rows]), header=1)) == rows


def test_single_quotes_inside_double_ones_stay():
    assert records(from_text("a,b\n\"'x'\",1\n\"'y'\",2\n")) == ["'x',1", "'y',2"]
