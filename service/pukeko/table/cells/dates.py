"""Parse dates as people write them, into seconds since 1970 (UTC), to the millisecond."""

import math
import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from pukeko.table.cells.date_words import ERAS, MONTHS, MONTHS_LIKE_CODES, WEEKDAY, WEEKDAY_AFTER
from pukeko.table.cells.zones import read_zone
from pukeko.table.schema import EPOCH

NOT_A_DATE = (math.nan, math.nan)
EARLIEST = (datetime.min - EPOCH).total_seconds()
LATEST = (datetime(9999, 12, 31, 23, 59, 59, 999_000) - EPOCH).total_seconds()

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)

_DIGIT = re.compile(r"\d")
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?"
    r"|(?:19|20)\d{6}T\d{4}(?:\d\d(?:[.,]\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
_AM_PM = r"[ap]\.? ?m\b\.?"
_AFTERNOON = ("下午", "午後", "오후")
_CLOCK = (
    r"(?:(?P<half_before>上午|午前|오전|下午|午後|오후) ?)?(?P<hour>\d\d?)"
    # Points separate a time only where it cannot be a number: 14.30.00 or 2.30 pm.
    rf"(?:(?::|h|[时時点시] ?|\.(?=\d\d(?:\.\d\d| ?{_AM_PM}| uhr)))(?P<minute>\d\d|\d(?=[分분]))"
    r"(?:(?:[:.]|[分분] ?)(?P<second>\d\d|\d(?=[秒초]))(?:[.,:](?P<fraction>\d+))?)?[分분秒초]?"
    rf"|[时時点시]|(?= ?{_AM_PM}| uhr))"
    rf"(?: ?(?P<half>{_AM_PM})| uhr| uur| hrs?| ?h\b)?"
)
_BEFORE_TIME = (
    r",? (?:(?:at|um|à|a las?|às|alle(?: ore)?|ore|om|[-–@]) )?"
    r"|[t:_]|(?<=\d{4}-\d\d-\d\d)-|(?<=[日일)])"
)
# ctime, Java and Twitter put the year last.
_DAY_THEN_TIME = re.compile(
    rf"(?P<day>.{{5,}}?)(?:{_BEFORE_TIME}){_CLOCK}(?: ?(?P<zone>\S.*?))??(?P<year> \d{{4}})?"
)
_TIME_THEN_DAY = re.compile(
    rf"{_CLOCK}(?: (?P<zone>[a-z]{{1,2}}[sd]t|[cew]et|gmt|utc))?(?:,| [-–·]| on)? (?P<day>.+)"
)
_MAY_HAVE_TIME = re.compile(rf"\d(?::\d|h\d|[时時点시]| ?{_AM_PM}| uhr)|[ -]\d\d?\.\d\d\.\d\d")
_WEEKDAY = re.compile(rf"(?:(?:{WEEKDAY})\.?,? (?:(?:the|le|den) )?)|(?:the|le|den) ")
_WEEKDAY_AFTER = re.compile(rf" ?(?:{WEEKDAY_AFTER})$")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.?[º°]|\.)?"
_NAME = r"(?P<month>[^\W\d_]{3,10})\.?"
_NO_CODE = rf"(?!(?:{'|'.join(MONTHS_LIKE_CODES)})[- \d])"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_UNAMBIGUOUS_FORMS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)\. ?(?P<month>\d\d?)\. ?(?P<day>\d\d?)\.?",
        r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?",
        rf"{_DAY}(?: de | of |[-/ ]|{_NO_CODE}){_NAME}(?: del? |,?[-/ ]?){_YEAR}",
        rf"{_NO_CODE}{_NAME}[-/ ](?:the )?{_DAY}(?:, ?|[-/ ]){_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NO_CODE}{_NAME}[-/ ]{_DAY}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"{_NO_CODE}{_NAME}(?: del? |,?[-/ ])(?P<year>(?:1[6-9]|2[01])\d\d)",
    )
)
_ERA_YEAR = re.compile(rf"^({'|'.join(ERAS)})(\d\d?|元)(?=年)")
# With points and a short year every part has two digits: 1.2.10 is a version.
_EITHER_WAY = re.compile(r"(?!\d\.\d+\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_SERIAL = re.compile(r"[1-7]\d{4}(?:\.\d+)?")
_MAX_LENGTH = 100


def seconds(moment: datetime) -> float:
    """Return seconds since 1970, or NaN outside the years 1 to 9999. No zone means UTC."""
    since = moment - (EPOCH if moment.tzinfo is None else EPOCH.replace(tzinfo=UTC))
    return _within_years(since.total_seconds())


def read_date(word: str) -> tuple[float, float]:
    """Parse a trimmed string into two timestamps: one read day first, and one month first.

    Each is NaN if the string cannot be read that way.
    """
    if len(word) > _MAX_LENGTH or not _DIGIT.search(word):
        return NOT_A_DATE
    if _ISO.fullmatch(word):
        try:
            moment = seconds(datetime.fromisoformat(word))
        except ValueError:
            return NOT_A_DATE
        return moment, moment
    if word.startswith("[") and word.endswith("]"):  # As web servers log it.
        word = word[1:-1]
    word = " ".join(word.lower().split())
    if _MAY_HAVE_TIME.search(word):
        for form in (_DAY_THEN_TIME, _TIME_THEN_DAY):
            if parts := form.fullmatch(word):
                moments = _read_day_and_time(parts)
                if not all(map(math.isnan, moments)):
                    return moments
    return _read_day(word)


def read_known_date(word: str) -> tuple[float, float]:
    """Parse as `read_date` does, and accept 20240305 too, since a date is expected."""
    if parts := _COMPACT.fullmatch(word):
        moment = _midnight(*parts.groups())
        return moment, moment
    return read_date(word)


def read_date_or_serial(word: str) -> tuple[float, float]:
    """Parse as `read_known_date` does, and accept spreadsheet serial dates (1927 to 2119)."""
    if _SERIAL.fullmatch(word):
        moment = float(round(seconds(_SPREADSHEET_EPOCH + timedelta(days=float(word)))))
        return moment, moment
    return read_known_date(word)


def _read_day_and_time(parts: re.Match[str]) -> tuple[float, float]:
    year = parts["year"] if parts.re is _DAY_THEN_TIME else None
    day_first, month_first = _read_day(parts["day"] + (year or ""))
    since_midnight, zone = _time_of_day(parts), parts["zone"]
    moment = _in_utc(day_first + since_midnight, zone)
    if day_first == month_first:
        return moment, moment
    return moment, _in_utc(month_first + since_midnight, zone)


def _time_of_day(time: re.Match[str]) -> float:
    hour, minute = int(time["hour"]), int(time["minute"] or 0)
    second = float(f"{time['second'] or 0}.{time['fraction'] or 0}")
    half = time["half"] or time["half_before"]
    if hour > (12 if half else 23) or minute > 59 or second >= 60:
        return math.nan
    if half:
        hour = hour % 12 + 12 * half.startswith(("p", *_AFTERNOON))
    return 3600 * hour + 60 * minute + second


def _in_utc(local_time: float, zone_name: str | None) -> float:
    """Convert a zone's local time to UTC. Return NaN if the zone is unknown."""
    if not zone_name or not EARLIEST <= local_time <= LATEST:
        return _within_years(local_time)
    if (zone := read_zone(zone_name)) is None:
        return math.nan
    return seconds((EPOCH + timedelta(seconds=local_time)).replace(tzinfo=zone))


@lru_cache(maxsize=1 << 14)
def _read_day(word: str) -> tuple[float, float]:
    if weekday := _WEEKDAY.match(word):
        word = word[weekday.end() :]
    if not word.isascii():
        word = _WEEKDAY_AFTER.sub("", word)
        word = _ERA_YEAR.sub(lambda era: str(ERAS[era[1]] + int(era[2].replace("元", "1"))), word)
    if parts := _EITHER_WAY.fullmatch(word):
        first, _, second, year = parts.groups()
        return _midnight(year, second, first), _midnight(year, first, second)
    for form in _UNAMBIGUOUS_FORMS:
        if parts := form.fullmatch(word):
            day = parts.groupdict().get("day") or "1"
            moment = _midnight(parts["year"], parts["month"], day)
            return moment, moment
    return NOT_A_DATE


def _midnight(year: str, month: str, day: str) -> float:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # As POSIX has it.
    try:
        return seconds(datetime(century + int(year), MONTHS.get(month) or int(month), int(day)))
    except ValueError:
        return math.nan


def _within_years(moment: float) -> float:
    return round(moment * 1000) / 1000 if EARLIEST <= moment <= LATEST else math.nan
