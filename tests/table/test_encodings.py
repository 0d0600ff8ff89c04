"""Text that is not UTF-8."""

import pytest

from tests.table.reading import columns, read, table, warnings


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
