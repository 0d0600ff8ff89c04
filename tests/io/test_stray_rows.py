"""What stands among a table's rows and under them: titles, totals, notes and blank records."""

import random

import pytest

from pukeko.errors import InvalidInput
from pukeko.io.by_schema import encode_table
from pukeko.io.formats import delimited
from tests.io.layouts import codes, from_sheet, from_text, names, records
from tests.io.reading import read, refusal, table, warnings

ROADS = pytest.mark.parametrize("road", [from_text, from_sheet])
DAYS = "1,21,a\n2,22,b\n3,26,a\n"
FRUIT = "apple,21,a\npear,22,b\nplum,26,a\n"
SALES = "Kunde;Ort;Umsatz\n" + "".join(f"K{i};{'AB'[i % 2]};{i},50\n" for i in range(1, 11))
HEADER = "what,heat,kind\n"


def data(raw):
    return records(raw.data_rows())


@ROADS
@pytest.mark.parametrize("rows", [DAYS, FRUIT])
@pytest.mark.parametrize("pad", ["", ",,"])
@pytest.mark.parametrize(
    "form",
    [
        "North region{pad}\n{header}{rows}{pad}\nSouth region{pad}\n{header}{rows}",
        "North{pad}\n{header}{rows}South{pad}\n{header}{rows}",
        "North{pad}\n{pad}\n{header}{rows}{pad}\nSouth{pad}\nin May{pad}\n{pad}\n{header}{rows}",
        "North region{pad}\n{header}{rows}{pad}\nSouth region{pad}\n{rows}",
        "North region{pad}\n{header}{rows}South region{pad}\n{rows}",
        "{header}North{pad}\n{rows}{pad}\nSouth{pad}\n{rows}",
        "{header}North{pad}\n{rows}South{pad}\n{rows}",
        "{header}{pad}\n2023{pad}\n{rows}{pad}\n2024{pad}\n{rows}",
    ],
)
def test_the_titles_of_sections_are_no_records(road, rows, pad, form):
    raw = road(form.format(pad=pad, header=HEADER, rows=rows))
    assert names(raw) == ["what", "heat", "kind"]
    assert records(raw) == rows.split() * 2 and raw.is_data is None
    assert "section_title" in codes(raw)


@ROADS
@pytest.mark.parametrize(
    "form",
    [
        "North,,\n{rows}Subtotal,69,\n,,\nSouth,,\n{rows}Subtotal,69,\n,,\nTotal,138,\n",
        "{rows}North Total,69,\n{rows}South Total,69,\nGrand Total,138,\n",
        "{rows}Summe Nord,69,\n\n{rows}Summe Süd,69,\nMittelwert,23,\n",
    ],
)
def test_subtotals_are_no_data(road, form):
    raw = road(HEADER + form.format(rows=FRUIT))
    assert data(raw) == FRUIT.split() * 2
    assert "totals_row" in codes(raw)


def test_a_repeated_header_and_a_blank_record_may_be_padded():
    raw = from_text("a\tb\n1\t2\n\u2003a\t\u2003b\n3\t4\n\u2003\t\u2003\n5\t6\n")
    assert records(raw) == ["1,2", "3,4", ",", "5,6"] and len(raw.data_rows()) == 3


def test_units_under_each_header_are_left_out():
    section = HEADER + ",°C,\n" + FRUIT
    assert records(from_text(section * 2)) == FRUIT.split() * 2


@pytest.mark.parametrize(
    "label",
    [
        "Gesamtergebnis",
        "Summe",
        "Insgesamt",
        "Total général",
        "TOTAL GENERAL",
        "Totale complessivo",
        "Totaal",
        "Eindtotaal",
        "Suma",
        "Razem",
        "Celkem",
        "Összesen",
        "Yhteensä",
        "Summa",
        "I alt",
        "Итого",
        "Общий итог",
        "Toplam",
        "Σύνολο",
        "ΣΥΝΟΛΟ",
        "Total (EUR)",
        "Total 2024",
        "合计",
    ],
)
def test_totals_are_known_in_many_languages(label):
    reading = read(f"{SALES}{label};;60,00\n")
    assert len(reading.dataset) == 10 and "Line 12" in warnings(reading)["totals_row"]


@ROADS
@pytest.mark.parametrize(
    ("rows", "last", "is_total"),
    [
        ("id,age\nShell,20\nBP,80", "Total,30", False),
        ("id,age\nShell,20\nBP,80", "Total,100", True),
        ("id,age\nShell,20\nBP,80", "Average,50", True),
        ("id,age\nShell,20\nBP,80", "Grand total,30", True),
        ("id,age\nShell,20\nBP,25", "Total,90", False),
        ("id,age\n1,20\n2,80", "Total,30", True),
        ("id;x\nShell;1.000,25\nBP;2,5", "Total;1.002,75", True),
        ("id;x\nShell;1,1\nBP;2,2\nEni;2,2", "Total;1,83", True),
        ("party;votes\nPiS;200\nKO;150", "Razem;20", False),
        ("id,land,x\nShell,NL,20\nBP,UK,80", "Total,FR,50", False),
        ("id,land,x\nShell,NL,20\nBP,UK,80", "Total,all,100", True),
        ("id,x,land\nShell,20,A\nBP,20,A", "Total,40,Z", False),
        ("id,x,unit\nShell,20,EUR\nBP,20,EUR", "Total,40,EUR", True),
        ("id,x,kind\nShell,20,oil\nBP,20,gas", "Total,40,all", True),
        ("film,kind,year\nAlien,a,1979\nHeat,b,1995", "Total Recall,,1990", False),
        ("grade,note,x\naverage,a,1\ngood,b,2\naverage,a,2", "average,,7", False),
        ("id,x,y\nShell,0,5\nBP,0,7", "Total,0,3", False),
    ],
)
def test_a_total_is_told_from_a_record_of_that_name(road, rows, last, is_total):
    raw = road(f"{rows}\n{last}\n")
    assert len(raw) == rows.count("\n") + 1
    assert len(raw.data_rows()) == len(raw) - is_total
    assert ("totals_row" in codes(raw)) == is_total


def test_a_total_under_a_long_table_is_found():
    rows = "".join(f"K{i},{i % 90}\n" for i in range(12_000))
    assert len(read(f"id,x\n{rows}Total,{sum(i % 90 for i in range(12_000))}\n").dataset) == 12_000


@ROADS
@pytest.mark.parametrize("rows", [DAYS, FRUIT])
@pytest.mark.parametrize(
    "footer",
    [
        "\nErstellt am 01.10.2024\n",
        ",,\nErstellt am 01.10.2024,,\n,,\n",
        "\nSource: Statistics Office, 2024\n",
        "\nSource: Statistics Office, Oslo, 2024\n",
        "\nStatistics Office\n",
        ",,\nExported:,2024-10-01,\nBy:,Ann,\n",
        "\nNotes\n1) Rounded, and partly estimated\n2) Preliminary\n\n© The Office\n",
        '\n"Two lines,\nin one cell"\n',
        "\nRows,3\n",
        "\nRows,3\nVersion,2\n",
        "\nNumber of records,3,\n",
        "\nCount,3,\nMin,7,\nMax,20,\n",
        ",,\nSummary,,\nMin,7,\nMax,20,\nMedian,9,\nSD,2.5,\nSource: us,,\n",
        "(3 rows)\n\n",
        "\n(3 rows affected)\n",
        "```\n",
        "* preliminary,,\n",
    ],
)
def test_a_footer_is_no_record(road, rows, footer):
    raw = road(HEADER + rows + footer)
    assert records(raw) == rows.split() and codes(raw) == {"note_row"}


def test_what_psql_prints_is_read():
    text = " id | name \n----+------\n  1 | Ann\n  2 | Bob\n(2 rows)\n\n"
    assert table(text) == {"id": [1, 2], "name": ["Ann", "Bob"]}


def test_a_bare_date_is_a_footer_unless_it_may_start_a_record():
    assert table("a,b\n1,2\n3,4\n\n2024-10-01\n") == {"a": [1, 3], "b": [2, 4]}
    assert "line 5" in refusal("a,b\n2024-09-01,2\n2024-09-02,4\n\n2024-10-01\n")


def test_a_footer_may_hold_the_delimiter():
    assert records(from_text(HEADER + FRUIT + "\nStatistics Office, 2024\n")) == FRUIT.split()
    assert table("a,b\n1,2\n3,4\n\nSource: us, 2024\n") == {"a": [1, 3], "b": [2, 4]}


def test_a_footer_may_follow_totals_or_a_single_column():
    assert len(read(SALES + "Summe;;60,00\nAlle Angaben ohne Gewähr\n").dataset) == 10
    assert table("x\n1\n2\n\nSource: our survey\n") == {"x": [1, 2]}
    assert table("Report\n\na;b\n1;2\n3;4\n\nMade today\nby Ann\n") == {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (HEADER + DAYS + "4,2", 5),
        (HEADER + DAYS + "4", 5),
        (HEADER + DAYS + "\n4,2", 6),
        (HEADER + DAYS + "\n4", 6),
        (HEADER + FRUIT + "fig", 5),
        (HEADER + FRUIT + "\nfig,2", 6),
        (HEADER + FRUIT + "fig\n" + FRUIT, 5),
        ("Fruit report\n" + HEADER + FRUIT + "rest of a cell\n" + FRUIT, 6),
        (HEADER + FRUIT + "fig,2\n" + HEADER + FRUIT, 5),
        (HEADER + DAYS + "4,2\n\nSource: us\n", 5),
        (HEADER + DAYS + "\n4,2,a,b\n", 6),
        ((HEADER + FRUIT + "fi").replace("\n", "\r\r\n"), 9),
    ],
)
def test_a_ragged_or_cut_off_row_is_refused(text, line):
    assert f"The row in line {line} has" in refusal(text)


@ROADS
@pytest.mark.parametrize(
    "text",
    [
        "name,age\nAnn,20\n,\nBob,\nCy,30",
        "name,age\nAnn Lee,20\nCy Fox,30\n,\nBob Ray,",
        "name,age,x\nAnn Lee,20,1\nCy Fox,30,2\n,,\nBob Ray,,",
        "name,age,city\nBob,20,A\nAl,40,B\n,,\nCy Fox,,",
        "name,age,city\nBob,20,A\nAl,40,B\n,,\nCy,,\nDi van O'Neil,,",
        "name,age,city\nBob,20,A\nAl,40,B\n,,\nCy Fox,,\nDi,30,A\nEd,31,B",
        "name,age,city\nBob,20,Oslo\nAl,40,Rome\n,,\n,,New York",
        "name,age,city\nBob,20,A\nAl,40,B\n,,\nMax,40,",
        "name,age,city\nBob,20,A\nAl,40,B\nMin,20,\nMax,40,",
        "name,age,x\nAnn,,\nBob,20,1\nCy,,\nDi,30,2\nEd,31,3",
        "id,age,x\n1,20,1\n2,30,2\n,,\n3,,\n4,31,3",
        "id,age,x\n1,,\n2,30,2\n4,30,2\n,,\n3,,\n5,31,3\n6,31,3",
        "age,x\n20,1\n30,2\n,\nold,\n31,3",
        "text,label\nit was a very fine day,a\nwe did not like it,b\nVerdict: bad,",
        "id,age\n,\n1,20\n,\n,\n3,80\n,",
    ],
)
def test_records_with_few_values_or_none_keep_their_places(road, text):
    header, *rows = text.split("\n")
    if road is from_sheet and not rows[-1].strip(","):
        rows.pop()
    raw = road(text, header.split(","))
    assert records(raw) == rows
    assert data(raw) == [row for row in rows if row.strip(",")]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("x\n1\n\n3\n\n\n", [2, 3, 4]),
        ('x\n\n1\n""\n', [2, 3, 4]),
        ("x\r\r\n1\r\r\n2\r\r\n", [3, 5]),
        ("x,y\n\n1,2\n\n,\n \n3,4\n\n", [3, 5, 7]),
        ("x,y\n,\n,\n", [2, 3]),
        ('x\n""\n', [2]),
        ('"x","y\nz"\n,\n1,2\n', [3, 4]),
    ],
)
def test_which_empty_lines_are_records(text, lines):
    assert from_text(text, ["x"]).places.tolist() == lines


def test_an_upload_of_blank_records_is_refused():
    assert "no rows" in refusal("x,y\n,\n,\n")


def test_a_model_gets_the_totals_and_is_not_told_otherwise():
    raw = from_text(SALES + "Summe;;60,00\n", ["Umsatz"])
    assert raw.is_data.tolist() == [True] * 10 + [False]
    (notice,) = raw.notices
    assert "Line 12" in notice.message and "left out" not in notice.message


def test_the_fast_reader_and_the_careful_one_agree(monkeypatch):
    def outcome(text):
        raw = from_text(text, ["what", "heat"])
        return records(raw), raw.places.tolist(), data(raw), raw.notices

    rng = random.Random(5)
    lines = [*DAYS.split() * 2, "", ",,", '"",,', "South region,,", "Total,9,", HEADER.strip()]
    ends = [[], [""], ["", ""], ["", "Source: us"], ["", "Source: us, 2024", ",,", "Note: a,,"]]
    texts = [
        rng.choice(["\n", "\r\n", "\r"]).join(
            [HEADER.strip(), *rng.choices(lines, k=6), *DAYS.split(), *rng.choice(ends)]
        )
        for _ in range(150)
    ]
    with monkeypatch.context() as patch:
        patch.delattr(delimited, "_read_any")
        fast = [*map(outcome, texts)]
    monkeypatch.setattr(delimited, "_read_regular", lambda *_: None)
    assert [*map(outcome, texts)] == fast


@ROADS
@pytest.mark.parametrize("note", ["Preliminary figures", "Source: Us", "Census 2024"])
def test_a_note_under_names_is_no_record(road, note):
    raw = road(f"name,age,city\nBob,20,A\nAl,40,B\n,,\n{note},,\n")
    assert len(raw) == 2 and codes(raw) == {"note_row"}


def test_a_row_of_totals_is_checked_in_all_but_its_label():
    header = "id,age,city\n1,20,A\n2,20,A\n"
    features = read(header).dataset.columns

    def encoded(last):
        raw = from_text(header + last, ["id", "age", "city"])
        assert raw.is_data.tolist() == [True, True, False]
        return encode_table(features, raw, strict=True)

    assert encoded("Total,40,").x[:, 1].tolist() == [20, 20, 40]
    with pytest.raises(InvalidInput, match="'Z' in line 4"):
        encoded("Total,40,Z")


@ROADS
@pytest.mark.parametrize("own", ["B,yes", "A,no", ",yes"])
def test_a_total_amid_records_with_values_of_its_own_is_one_of_them(road, own):
    raw = road(f"id,x,land,ok\nShell,20,A,no\nBP,20,A,no\nTotal,40,{own}\nEni,40,B,yes\n")
    assert len(data(raw)) == 4 and not codes(raw)


@ROADS
def test_a_subtotal_may_name_its_group(road):
    rows = "{0},apple,20\n{0},pear,23\n{0},Total,43\n"
    raw = road("region,what,x\n" + rows.format("North") + rows.format("South"))
    assert raw.is_data.tolist() == [True, True, False] * 2


@ROADS
@pytest.mark.parametrize("figures", ["Count,3,\nMin,21,\nTotal,69,", "Total,69,\nMax,26,"])
def test_figures_under_a_table_may_have_totals_among_them(road, figures):
    raw = road(f"{HEADER}{FRUIT}\n{figures}\n")
    assert data(raw) == FRUIT.split() and "note_row" in codes(raw)
