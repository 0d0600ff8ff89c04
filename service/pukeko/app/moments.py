"""A date or a time, as a caller gives it."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator


def _in_utc(moment: datetime) -> datetime:
    # pydantic takes 2026 and 20260131 for seconds since 1970, which would erase the wrong rows.
    if not 1 < moment.year < 9999 or (moment.year == 1970 and moment.tzinfo and moment.timestamp()):
        raise ValueError("Write it like 2026-01-31 or 2026-01-31T08:15:00Z.")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]
