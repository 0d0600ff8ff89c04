"""Parse numbers as people write them."""

import math
import re

# Fifteen digits always fit a float.
PLAIN = r"[-+]?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

NOT_A_NUMBER = (math.nan, math.nan)

_PLAIN = re.compile(PLAIN)
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_CODE = re.compile(r"[-+]?(?:0[0-9]+|[0-9]{16,})(?:([.,])[0-9]+)?")
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_TO_ASCII = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # Full-width forms.
    | dict.fromkeys("\u2212\u2010\u2011\u2012\u2013", "-")
    | dict.fromkeys("\xa0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))), " ")
    | {"’": "'"}
)
_CURRENCY = r"(?:US|[ACR]|AU|CA|NZ|HK)?\$|[¢£¥\u20a0-\u20c0￥￡฿]|USD|EUR|GBP|CHF|JPY|kr\.?|zł|Kč"
_FORMATTED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(])?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<trailing>-)? ?(?P<after>%|{_CURRENCY})?(?P<close>\))?"
)
# Excel's accounting format shows a zero as a dash beside the currency.
_ACCOUNTING_ZERO = re.compile(rf"(?:{_CURRENCY}) *[-—](?: *\?\?)?|[-—] *(?:{_CURRENCY})")
_MAX_LENGTH = 400


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    by_threes = rf"[1-9][0-9]{{0,2}}(?P<mark>[{thousands}' ])(?:[0-9]{{3}}(?P=mark))*[0-9]{{3}}"
    indian = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    whole = rf"{by_threes}|{indian}|0|[1-9][0-9]*|"
    return re.compile(rf"(?P<whole>{whole})(?:[{decimal}](?P<fraction>[0-9]+))?")


_WITH_POINT = _digits_pattern(".", ",")
_WITH_COMMA = _digits_pattern(",", ".")
_WITHOUT_MARKS = str.maketrans("", "", ".,' ")


def ordinary_number(decimal: str, thousands: str) -> str:
    """Return a regex, also valid in Arrow, for numbers made of only digits and separators."""
    fraction = rf"(?:[{decimal}][0-9]+)?"
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}}){{1,4}}{fraction}"
    return rf"[-+]?(?:(?:0|[1-9][0-9]{{0,14}}){fraction}(?:[eE][-+]?[0-9]{{1,3}})?|{grouped})"


def read_number(word: str) -> tuple[float, float]:
    """Parse a trimmed string into two values: one with a decimal point, one with a comma.

    NaN where it cannot be read that way. Codes are not numbers: "007", or more digits than a
    float can hold. "12%" is 0.12, as in a spreadsheet.
    """
    if _PLAIN.fullmatch(word):
        number = float(word)
        if "." not in word:
            return number, number
        grouped = _POINT_OR_THOUSANDS.fullmatch(word)
        return number, float(word.replace(".", "")) if grouped else math.nan
    if len(word) > _MAX_LENGTH:
        return NOT_A_NUMBER
    if not word.isascii():
        word = word.translate(_TO_ASCII)
    if infinity := _INFINITY.fullmatch(word):
        number = float(f"{infinity[1]}inf")
        return number, number
    parts = _FORMATTED.fullmatch(" ".join(word.split()) if "  " in word else word)
    if parts is None:
        return (0.0, 0.0) if _ACCOUNTING_ZERO.fullmatch(word) else NOT_A_NUMBER
    if (sign := _sign(parts)) is None:
        return NOT_A_NUMBER
    return sign * _magnitude(parts, _WITH_POINT), sign * _magnitude(parts, _WITH_COMMA)


def preferring(first: bool, both_ways: tuple[float, float]) -> float:
    """Return the first or the second of two parsed values, or the other if that one is NaN."""
    preferred, other = both_ways if first else both_ways[::-1]
    return other if math.isnan(preferred) else preferred


def read_known_number(word: str) -> tuple[float, float]:
    """Parse as `read_number` does, but expecting a number: "007" is 7, and long ones round."""
    if code := _CODE.fullmatch(word):
        number = float(word.replace(",", "."))
        return math.nan if code[1] == "," else number, math.nan if code[1] == "." else number
    return read_number(word)


def unit_sign(word: str) -> str:
    """Return the percent or currency sign that `read_number` strips from a word, or ""."""
    parts = _FORMATTED.fullmatch(" ".join(word.translate(_TO_ASCII).split()))
    return (parts["before"] or parts["after"] or "") if parts else ""


def _sign(parts: re.Match[str]) -> int | None:
    """Return 1, -1, or None if invalid. Accountants write a loss as (12.50) or as 12.50-."""
    signs = [sign for sign in parts.group("open", "sign", "inner", "trailing") if sign]
    if len(signs) > 1 or ("(" in signs) != bool(parts["close"]):
        return None
    if parts["trailing"] and len(parts["digits"]) == 1:  # A school grade.
        return None
    return 1 if signs in ([], ["+"]) else -1


def _magnitude(parts: re.Match[str], pattern: re.Pattern[str]) -> float:
    digits = pattern.fullmatch(parts["digits"])
    if digits is None:
        return math.nan
    whole = digits["whole"].translate(_WITHOUT_MARKS)
    if parts["exponent"] and whole != digits["whole"]:  # 1,500E+03 has a decimal comma.
        return math.nan
    exponent = int((parts["exponent"] or "e0")[1:]) - 2 * (parts["after"] == "%")
    number = float(f"{whole}.{digits['fraction'] or 0}e{exponent}")
    if len(whole) > 15 and parts[0].lstrip("+-") == whole and number != int(whole):
        return math.nan
    return number
