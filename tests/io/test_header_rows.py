"""Headers of several rows, and first rows of data that only look like more header."""

import pytest

from tests.io.layouts import codes, from_sheet, from_text, names, records
from tests.io.reading import read, table, warnings

ROADS = pytest.mark.parametrize("road", [from_text, from_sheet])
NUMBERS = [f"{i},{i * 100},{20 + i},{i % 2},{i * 7}" for i in range(1, 21)]
MIXED = [f"{i},{'MF'[i % 2]},{['Oslo', 'Rome', 'Bern'][i % 3]},{20 + i}" for i in range(1, 21)]
WORDS = [row.split(",", 1)[1].rsplit(",", 1)[0] for row in MIXED]
TICKS = [
    f"{100 + i},{'MF'[i % 2]},{'Film A' * (i % 3 > 0)},{'Film B' * (i % 2)},{18 + i % 2}-29"
    for i in range(20)
]
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{i}""}}"' for i in range(4))
HEADERS = {
    "placeholders above names": (
        ",X1,X2,X3,Y\nID,LIMIT,AGE,SEX,default payment next month",
        NUMBERS,
        "ID|LIMIT|AGE|SEX|default payment next month",
    ),
    "placeholders above mixed columns": ("V1,V2,V3,V4\nid,sex,town,age", MIXED, "id|sex|town|age"),
    "merged groups": (
        ",Before,,After,\nid,mass,pulse,mass,pulse",
        NUMBERS,
        "id|Before mass|Before pulse|After mass|After pulse",
    ),
    "a name merged downwards": (
        "id,Heat,,Wind,\n,min,max,min,max",
        NUMBERS,
        "id|Heat min|Heat max|Wind min|Wind max",
    ),
    "a column after the groups": (
        "Left,,Right,,\nx,y,x,y,outcome",
        NUMBERS,
        "Left x|Left y|Right x|Right y|outcome",
    ),
    "years above quarters": (
        "id,2023,,2024,\n,Q1,Q2,Q1,Q2",
        NUMBERS,
        "id|2023 Q1|2023 Q2|2024 Q1|2024 Q2",
    ),
    "groups above years": (
        "id,Sales,,Costs,\n,2023,2024,2023,2024",
        NUMBERS[:18],
        "id|Sales 2023|Sales 2024|Costs 2023|Costs 2024",
    ),
    "three levels under a title": (
        "Trial,,,,\n,,,,\n,Arm,,,\n,Left,,Right,\nid,x,y,x,y",
        NUMBERS,
        "id|Left x|Left y|Right x|Right y",
    ),
    "pandas": (
        ",age,age,pay,pay\n,min,max,mean,sum\nid,,,,",
        NUMBERS,
        "id|age min|age max|pay mean|pay sum",
    ),
    "pandas with named levels": (
        "one,a,a,b,b\ntwo,x,y,x,y\nid,,,,",
        NUMBERS,
        "id|a x|a y|b x|b y",
    ),
    "names above descriptions": (
        "id,sex,town,age\nNumber of the case,Sex as stated,Place of birth,Age in years",
        MIXED,
        "id|sex|town|age",
    ),
    "descriptions above names": (
        "Number of the case,Sex as stated,Place of birth,Age in years\nid,sex,town,age",
        MIXED,
        "id|sex|town|age",
    ),
    "descriptions above no numbers": (
        "sex,town\nSex as stated,Town of birth",
        WORDS,
        "sex|town",
    ),
    "units between names and descriptions": (
        "id,sex,town,age\n,,,years\nNumber of the case,Sex as stated,Place of birth,Age in years",
        MIXED,
        "id|sex|town|age",
    ),
    "types": ("id,sex,town,age\nint,string,string,float", MIXED, "id|sex|town|age"),
    "Qualtrics": (
        f"ResponseId,Q1,Q2,Q3\nResponse ID,What is your sex?,Where do you live?,Age\n{IMPORT_IDS}",
        MIXED,
        "ResponseId|Q1|Q2|Q3",
    ),
    "SurveyMonkey": (
        "ID,Gender,Which films?,,Age\n,Response,Film A,Film B,Response",
        TICKS,
        "ID|Gender|Which films? Film A|Which films? Film B|Age",
    ),
    "SurveyMonkey with no choices": (
        "ID,Gender,Town,Age\n,Response,Open-Ended Response,Response",
        MIXED,
        "ID|Gender|Town|Age",
    ),
}


@ROADS
@pytest.mark.parametrize("kind", HEADERS)
def test_a_header_of_several_rows_gives_one_name_to_each_column(road, kind):
    header, rows, expected = HEADERS[kind]
    raw = road("\n".join([header, *rows]))
    assert names(raw) == expected.split("|")
    assert records(raw) == rows
    assert "header_rows" in codes(raw)


@ROADS
@pytest.mark.parametrize("kind", HEADERS)
@pytest.mark.parametrize("count", [1, 2, 18])
def test_a_model_finds_the_same_names_above_few_rows(road, kind, count):
    header, rows, expected = HEADERS[kind]
    features = expected.split("|")[1:]
    raw = road("\n".join([header, *rows[:count]]), features)
    assert names(raw) == expected.split("|")
    assert records(raw) == rows[:count]


@pytest.mark.parametrize("kind", ["merged groups", "SurveyMonkey", "Qualtrics"])
def test_each_row_of_a_header_may_be_repeated(kind):
    header, rows, _ = HEADERS[kind]
    assert records(from_text("\n".join([header, *rows, header, *rows]))) == rows * 2


def test_a_line_given_as_the_header_is_the_whole_header():
    text = "\n".join([",X1,X2,X3,Y\nID,LIMIT,AGE,SEX,default", *NUMBERS])
    assert "Lines 1 to 2" in warnings(read(text))["header_rows"]
    assert table(text, header=1)["X1"][:2] == [None, 100]
    assert table(text, header=2)["LIMIT"][:2] == [100, 200]


def test_a_model_that_knows_only_the_lower_names_finds_them():
    header, rows, _ = HEADERS["merged groups"]
    raw = from_text("\n".join([header, *rows]), ["mass", "pulse", "mass_2"])
    assert names(raw) == ["id", "mass", "pulse", "mass_2", "pulse_2"]


@ROADS
@pytest.mark.parametrize("header", ["name,age,height,town", "A,B,C,D", "name,age,,town"])
@pytest.mark.parametrize(
    "first",
    [
        "Ann,unknown,unknown,Paris",
        "Ann,n.d.,k.A.,Paris",
        "Ann Marie Lee,not given,not measured,New York",
        "Ann,twenty,tall,Oslo",
        "Ann,twenty,170,Paris",
        "Ann,<5,>200,Paris",
        "Ann,-,-,Paris",
        "Ann,,,",
        ",,,Paris",
        "Ann,old,,Paris",
    ],
)
def test_an_odd_first_record_is_not_taken_for_a_header(road, header, first):
    rows = [first, *(f"{name},3{i},17{i},Oslo" for i, name in enumerate(["Bob", "Cy", "Di"] * 3))]
    assert records(road("\n".join([header, *rows]))) == rows


@pytest.mark.parametrize("title", ["Report,,,2024-01-01", ",My report,,", "Made by:,Ann,,"])
def test_a_title_is_not_joined_to_the_names(title):
    raw = from_text("\n".join([title, "id,sex,town,age", *MIXED]))
    assert names(raw) == ["id", "sex", "town", "age"] and codes(raw) == {"title_rows"}


@ROADS
@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("x,y", "red,yes blue,no"),
        ("a,b,c", "red,big,yes blue,small,no"),
        ("A1,A2,A3", "red,big,yes blue,small,no green,small,no"),
        ("", "20,red,a 80,blue,b 80,blue,b"),
        ("", "red,a blue,b blue,b"),
    ],
)
def test_a_first_row_whose_values_recur_only_in_its_copies_is_data(road, header, rows):
    raw = road("\n".join([*header.split(), *rows.split() * 9]))
    assert records(raw) == rows.split() * 9
    assert codes(raw) == (set() if header else {"no_header"})


@ROADS
@pytest.mark.parametrize("header", ["sex,town", "V1,V2\nsex,town"])
def test_a_header_over_words_may_be_repeated(road, header):
    raw = road("\n".join([header, *WORDS] * 4))
    assert names(raw) == ["sex", "town"] and records(raw) == WORDS * 4


@ROADS
@pytest.mark.parametrize(
    "header",
    [",Before,,After,\nid,mass,pulse,mass,pulse", "id,a,b,c,d\n,kg,bpm,kg,bpm", '"i\nd",a,b,c,d'],
)
def test_a_header_of_several_lines_keeps_answers_in_step(road, header):
    expected = names(road("\n".join([header, *NUMBERS])))
    assert "uneven_lines" not in codes(road("\n".join([header, *NUMBERS]), expected))
    spaced = from_text("\n".join([header, *NUMBERS[:9], "", *NUMBERS[9:]]), expected)
    assert "uneven_lines" in codes(spaced)
