"""Dates as programs, logs and people write them."""

import math
from datetime import datetime

import pytest

from pukeko.table.cells.dates import read_date, seconds
from tests.io.reading import table

AT_TWO_IN_UTC = """
2021-05-04 10:00:00 EDT
2021-05-04 06:00 PST
2021-05-04 15:00:00 CET
2021-05-04 16:00:00 (CEST)
2021-05-04 10:00 AM ET
2021-05-04 16:00 UTC+2
2021-05-04 19:30 GMT+5:30
2021-05-04 16:00:00 Europe/Berlin
2021-05-04 11:00:00 America/Argentina/Buenos_Aires
2021-05-04T16:00:00+02:00[Europe/Berlin]
2021-05-04 16:00:00 +0200 CEST
2021-05-04 16:00:00+02
2021-05-04 16:00:00.000 +02:00
2021-05-04T09:00-0500
2021-05-04 14:00:00,000
2021-05-04-14.00.00.000000
2021-05-04:14:00:00
20210504T140000Z
20210504T160000+0200
Tue May 04 2021 16:00:00 GMT+0200 (Central European Summer Time)
Tue, 04 May 2021 14:00:00 GMT
Tue May 04 07:00:00 PDT 2021
Tue May  4 14:00:00 2021
Tue May 04 14:00:00 +0000 2021
04MAY2021:14:00:00
04MAY21:14:00:00.000
04/May/2021:07:00:00 -0700
[04/May/2021:07:00:00 -0700]
04-MAY-21 02.00.00.000000 PM
04-MAY-21 04.00.00.000000000 PM EUROPE/BERLIN
May  4 2021  2:00:00:000PM
May 4, 2021 at 2pm
Tuesday, May 4th, 2021 at 10 a.m. EDT
2:00 PM · May 4, 2021
10:00 AM EDT, Tue May 4, 2021
mardi 4 mai 2021 à 14h00
4. Mai 2021 um 14:00 Uhr
4 de mayo de 2021, 2:00 p. m.
2021年5月4日 14时00分
2021年5月4日(火) 14:00
2021/5/4 下午 02:00:00
2021. 5. 4. 오후 2:00:00
2021년 5월 4일 화요일 오후 2시
"""
FIRST_OF_MAY = """
May 1st, 2020
1st of May 2020
the 1st of May, 2020
1er mai 2020
1° maggio 2020
01-MAG-20
1º de maio de 2020
sexta-feira, 1 de maio de 2020
1 de mayo del 2020
vrijdag 1 mei 2020
maio de 2020
2020年5月
2020년 5월 1일
令和2年5月1日
"""
NO_DATES = """
1.2.10
10.0.19041.1
192.168.10.12
1.10.2020.10.11
2021-05-04 14:00 Berlin
2021-05-04 14:00 Europe/Atlantis
2021-05-04 14:00 IST
2021-05-04 14:00 +25
2021-05-04 13pm
2021-05-04 to 2021-05-06
2021-05-04 14:00-2021-05-06 15:00
2021-05-04-12
May 2020 12.50
12345678T123456
SET-2001
OUT 2020
Gen 2 20
10SET20
MAR-1234
3 out of 20
14:00:00
2pm
00:11:22:33:44:55
"""


@pytest.mark.parametrize("word", AT_TWO_IN_UTC.strip().splitlines())
def test_times_are_read_in_their_zone(word):
    assert read_date(word) == (seconds(datetime(2021, 5, 4, 14)),) * 2


@pytest.mark.parametrize("word", FIRST_OF_MAY.strip().splitlines())
def test_days_are_read_in_prose(word):
    assert read_date(word) == (seconds(datetime(2020, 5, 1)),) * 2


@pytest.mark.parametrize("word", NO_DATES.strip().splitlines())
def test_codes_and_unknown_zones_are_no_dates(word):
    assert all(map(math.isnan, read_date(word)))


def test_a_region_has_the_offset_of_the_day_whichever_way_that_is_read():
    first_of_july, seventh_of_january = datetime(2021, 7, 1, 10), datetime(2021, 1, 7, 11)
    found = read_date("01/07/2021 12:00 Europe/Berlin")
    assert found == (seconds(first_of_july), seconds(seventh_of_january))


def test_a_column_keeps_its_order_when_the_clocks_go_back():
    text = "at,n\n2021-11-07 01:30:00 CDT,1\n2021-11-07 01:10:00 CST,2\n"
    assert table(text)["at"] == ["2021-11-07T06:30:00", "2021-11-07T07:10:00"]
