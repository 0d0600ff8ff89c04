"""Events that wait for the webhook. Each is written in the transaction of what it tells of."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from pukeko.store import locks
from pukeko.store.database import Database
from pukeko.store.records import Json, new_id
from pukeko.store.tables import events, now

EventType = Literal["job.ended", "alias.moved", "drift.detected"]


@dataclass(frozen=True)
class Event:
    id: str
    type: EventType
    data: Json
    created_at: datetime
    attempts: int


class Events:
    """are_wanted: false on a server with no webhook, which then records none."""

    def __init__(self, database: Database, are_wanted: bool) -> None:
        self._database = database
        self._are_wanted = are_wanted

    def record(self, connection: Connection, project: str, type: EventType, data: Json) -> None:
        if self._are_wanted:
            data = {"project": project} | data
            event = {"id": new_id("event"), "type": type, "data": data, "attempts": 0}
            connection.execute(insert(events).values(created_at=now(), due_at=now(), **event))

    def claim(self, duration: timedelta) -> Event | None:
        """Return the oldest event that is due, and keep it from other servers for a while."""
        is_due = events.c.due_at <= now()
        with self._database.connect() as connection:
            if not connection.scalar(select(exists().where(is_due))):
                return None
        oldest = select(*(events.c[field.name] for field in fields(Event))).where(is_due)
        with self._database.write(locks.EVENTS) as connection:
            if row := connection.execute(oldest.order_by(events.c.serial).limit(1)).first():
                ours = update(events).where(events.c.id == row.id)
                connection.execute(ours.values(due_at=now() + duration))
        return None if row is None else Event(*row)

    def postpone(self, event: Event, pause: timedelta) -> None:
        later = {"due_at": now() + pause, "attempts": event.attempts + 1}
        with self._database.scratch() as connection:
            connection.execute(update(events).where(events.c.id == event.id).values(later))

    def forget(self, event: Event) -> None:
        with self._database.scratch() as connection:
            connection.execute(delete(events).where(events.c.id == event.id))

    def count(self) -> int:
        with self._database.connect() as connection:
            return connection.execute(select(func.count()).select_from(events)).scalar_one()
