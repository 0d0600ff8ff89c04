"""Text that is not UTF-8."""

import pytest

from tests.io.reading import columns, read, table, warnings


@pytest.mark.parametrize(
    "name", ["Größe", "Descrição", "Année Durée", "Temp °C Vol µl", "Färöer", "£", "naïve", "één"]
)
@pytest.mark.parametrize("rows", [3, 3000])
def test_western_words_are_not_taken_for_another_script(name, rows):
    text = f"{name},x\r\n" + "".join(f"{row},{row % 7}\r\n" for row in range(rows))
    assert list(table(text.encode("windows-1252"))) == [name, "x"]


@pytest.mark.parametrize("byte", b"\x81\x8d\x8f\x90\x9d")
def test_a_byte_that_windows_leaves_undefined_spoils_only_itself(byte):
    reading = read(b"town,rent\nK\xf6ln,1\nBonn%c,2\n" % byte)
    assert columns(reading.dataset)["town"] == ["Köln", "Bonn\ufffd"]
    assert "windows-1252" in warnings(reading)["guessed_encoding"]


@pytest.mark.parametrize("cell", ["£{}", "{} €", "{} °F", "{}°C", "¥{}", "{}×2", "{} µg/l"])
def test_a_sign_in_every_row_is_western(cell):
    text = "item,x\r\n" + "".join(f"lamp,{cell.format(row)}\r\n" for row in range(500))
    assert read(text.encode("windows-1252")).read_as.encoding == "windows-1252"


@pytest.mark.parametrize(
    ("encoding", "names", "towns", "results"),
    [
        ("gbk", "城市,年龄,结果", "北京 上海 广州", "合格 不合格"),
        ("cp950", "城市,年齡,結果", "臺北 高雄 新竹", "合格 不合格"),
        ("cp932", "都市,年齢,結果", "東京 大阪 名古屋", "はい いいえ"),
        ("cp949", "도시,나이,결과", "서울 부산 대구", "합격 불합격"),
        ("cp1251", "Город,Возраст,Итог", "Москва Казань Пермь", "да нет"),
        ("cp1250", "miasto,wiek,wynik", "Łódź Gdańsk Wrocław", "błąd część"),
        ("cp1250", "město,věk,výsledek", "Plzeň Třebíč Děčín", "přijat zamítnut"),
    ],
)
def test_text_as_windows_saves_it_elsewhere(encoding, names, towns, results):
    rows = (f"{towns.split()[n % 3]},{20 + n},{results.split()[n % 2]}" for n in range(24))
    text = "\r\n".join([names, *rows])
    assert table(text.encode(encoding)) == table(text)
