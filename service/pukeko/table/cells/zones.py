"""Parse the time zones that appear in dates."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

# CST, PST, AST and BST have other meanings, in places that use the one name all year, so that a
# column from there is shifted as a whole. IST is left out: Ireland and Israel use it for part of
# the year, and India's offset would move those rows against the others.
_NAMES_BY_HOURS = {
    -10: "hst, hawaii standard time",
    -9: "akst, hdt, alaska standard time",
    -8: "pst, akdt, pacific standard time, alaska daylight time",
    -7: "mst, pdt, mountain standard time, pacific daylight time",
    -6: "cst, mdt, central standard time, mountain daylight time",
    -5: "est, cdt, cot, pet, eastern standard time, central daylight time",
    -4: "ast, edt, clt, eastern daylight time",
    -3.5: "nst",
    -3: "adt, art, brt, clst",
    -2.5: "ndt",
    -2: "brst",
    0: "z, ut, utc, gmt, wet, coordinated universal time, greenwich mean time",
    1: "cet, met, mez, bst, west, wat, british summer time, central european standard time",
    2: "cest, mest, mesz, eet, sast, cat, central european summer time",
    3: "eest, eat, trt",
    5: "pkt",
    5.5: "india standard time",
    7: "ict, wib",
    8: "awst, hkt, sgt, myt, pht, china standard time",
    9: "jst, kst, japan standard time",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_FIXED = {
    name: timezone(timedelta(hours=hours))
    for hours, names in _NAMES_BY_HOURS.items()
    for name in names.split(", ")
}
# The offset of these depends on the date.
_REGIONS = {
    "et": "America/New_York",
    "ct": "America/Chicago",
    "mt": "America/Denver",
    "pt": "America/Los_Angeles",
    "msk": "Europe/Moscow",
}
_REGION = r"[a-z]+(?:/[a-z][\w+-]*){1,2}"
# A name after an offset only repeats it.
_OFFSET = re.compile(
    r"(?:z|utc|gmt)? ?(?P<sign>[-+−])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?"
    rf"(?: ?\([^()]+\)| ?\[[^\[\]]+\]| [a-z]{{2,5}}| {_REGION}| [-+]\d{{2,4}})?"
)


@lru_cache(maxsize=1024)
def read_zone(word: str) -> tzinfo | None:
    """Return the zone for an offset, an abbreviation or a name like Europe/Berlin, or None."""
    word = word.lower().removesuffix("[utc]")
    if offset := _OFFSET.fullmatch(word):
        ahead = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        return timezone(ahead if offset["sign"] == "+" else -ahead)
    word = word.strip("()[]")
    region = _known_regions().get(word) if "/" in word else _REGIONS.get(word)
    return ZoneInfo(region) if region else _FIXED.get(word)


@cache
def _known_regions() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
