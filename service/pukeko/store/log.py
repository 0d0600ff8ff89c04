"""The prediction log, as batches whose bytes mean nothing here.

Only a batch's outcomes ever change. Merging or erasing makes a new batch with a new serial, so a
writer that still finds the serial it read knows that the rows are where they were.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from functools import partial
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from pukeko.store import audit, locks
from pukeko.store.database import Database
from pukeko.store.locks import Lock
from pukeko.store.records import new_id
from pukeko.store.tables import aliases, log_batches, log_outcomes, now

Part = Literal["lookup", "answers", "cells", "outcomes"]

_BATCHES_AT_ONCE = 8
_JOINED = log_batches.outerjoin(log_outcomes)
_IS_SHOWN = log_batches.c.job_id.is_(None)
_DISCARD = delete(log_batches).where(log_batches.c.job_id == bindparam("job"))


@dataclass(frozen=True)
class Heading:
    """key: the column that its rows' keys were taken from. size: its bytes when unpacked."""

    alias: int
    version: int
    key: str | None
    rows: int
    size: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class NewBatch(Heading):
    """token: it keeps a batch from being stored twice, when the first try seemed to fail."""

    lookup: bytes
    answers: bytes
    cells: bytes
    token: str = field(default_factory=lambda: new_id("batch"))


@dataclass(frozen=True)
class StoredBatch(Heading):
    """known: how many rows have an outcome. parts: those that were asked for, if it has them."""

    serial: int
    known: int
    parts: dict[str, bytes]


class Outcomes(NamedTuple):
    known: int
    data: bytes


class LogState(NamedTuple):
    """mark: it changes whenever the log or the alias's version does."""

    alias: int
    mark: str
    first_at: datetime


class Log:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, batch: NewBatch, job_id: str | None = None) -> int | None:
        """Return its serial, or None if it is there already, or its alias or job is gone.

        It takes no write lock. A job's batch is hidden until `publish`.
        """
        self._database.require_room(len(batch.cells) + len(batch.answers))
        try:
            with self._database.scratch() as connection:
                return _insert(connection, batch, job_id)
        except IntegrityError:
            return None

    def read(
        self,
        alias: int,
        parts: tuple[Part, ...] = (),
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[StoredBatch]:
        """Yield the batches that may have rows from `since` to `until`, the newest first."""
        wanted = [log_batches.c.alias == alias, _IS_SHOWN]
        wanted += [log_batches.c.last_at >= since] if since else []
        wanted += [log_batches.c.first_at <= until] if until else []
        return self._read(wanted, parts)

    def read_whole(self, serials: Collection[int]) -> list[StoredBatch]:
        """Return those that are still there, the oldest first, without their outcomes."""
        chosen = [log_batches.c.serial.in_(serials)]
        return list(self._read(chosen, ("lookup", "answers", "cells")))[::-1]

    def set_outcomes(
        self, serial: int, revise: Callable[[bytes | None], Outcomes], count: int
    ) -> bool:
        """Store `count` outcomes. Return False, and change nothing, if the batch is gone."""
        with self._database.write(found=partial(_log_locks, [serial])) as connection:
            if (old := _outcomes(connection, [serial])) is None:
                return False
            connection.execute(delete(log_outcomes).where(log_outcomes.c.batch == serial))
            _insert_outcomes(connection, serial, revise(old[0]))
            _audit(connection, "alias.outcomes_added", serial, count)
            return True

    def replace(
        self,
        serials: Sequence[int],
        new: NewBatch | None,
        carry: Callable[[list[bytes | None]], Outcomes] | None = None,
        erased: int = 0,
    ) -> bool:
        """Put `new` in the place of these batches. Return False if one of them is gone.

        carry: takes their outcomes as they are now, and returns the new batch's.
        erased: how many of their rows it lacks.
        """
        with self._database.write(found=partial(_log_locks, serials)) as connection:
            if (old := _outcomes(connection, serials)) is None:
                return False
            if erased:
                _audit(connection, "alias.log_erased", serials[0], erased)
            connection.execute(delete(log_batches).where(log_batches.c.serial.in_(serials)))
            if new is not None:
                serial = _insert(connection, new, None)
                if carry and any(old):
                    _insert_outcomes(connection, serial, carry(old))
            return True

    def clear(self, alias: int) -> None:
        """Delete its batches one by one: a long log at once would stall the other writers."""
        for batch in list(self.read(alias)):
            self.replace([batch.serial], None)

    def states(self) -> list[LogState]:
        marks = (
            func.sum(log_batches.c.rows),
            func.max(log_batches.c.last_at),
            func.max(log_outcomes.c.updated_at),
        )
        query = (
            select(aliases.c.serial, func.min(log_batches.c.first_at), aliases.c.version, *marks)
            .select_from(_JOINED.join(aliases))
            .where(_IS_SHOWN)
            .group_by(aliases.c.serial, aliases.c.version)
        )
        with self._database.connect() as connection:
            rows = connection.execute(query)
            return [LogState(row[0], " ".join(map(str, row[2:])), row[1]) for row in rows]

    def _read(self, wanted: list[Any], parts: tuple[Part, ...]) -> Iterator[StoredBatch]:
        heading = [log_batches.c[field.name] for field in fields(Heading)]
        data = [(log_outcomes if part == "outcomes" else log_batches).c[part] for part in parts]
        query = select(*heading, log_batches.c.serial, log_outcomes.c.known, *data)
        query = query.select_from(_JOINED).where(*wanted).order_by(log_batches.c.last_at.desc())
        options = {"yield_per": _BATCHES_AT_ONCE} if "cells" in parts else {"yield_per": 64}
        with self._database.snapshot() as connection:
            for row in connection.execute(query, execution_options=options):
                yield _stored(row, len(heading), parts)


def publish(connection: Connection, job_id: str, serials: Sequence[int]) -> None:
    """Show these of a job's batches. Any others are from attempts that did not finish."""
    chosen = (log_batches.c.job_id == job_id) & log_batches.c.serial.in_(serials)
    connection.execute(update(log_batches).where(chosen).values(job_id=None))


def discard(connection: Connection, job_id: str) -> None:
    connection.execute(_DISCARD, {"job": job_id})


def _log_locks(serials: Collection[int], connection: Connection) -> set[Lock]:
    logs = select(log_batches.c.alias).where(log_batches.c.serial.in_(serials)).distinct()
    return set(map(locks.log, connection.scalars(logs)))


def _audit(connection: Connection, action: str, serial: int, rows: int) -> None:
    name = select(aliases.c.name).join(log_batches).where(log_batches.c.serial == serial)
    audit.record(connection, action, connection.execute(name).scalar_one(), rows=rows)


def _stored(row: Row[*tuple[Any, ...]], width: int, parts: tuple[Part, ...]) -> StoredBatch:
    found: dict[str, bytes] = {part: data for part in parts if (data := getattr(row, part))}
    heading = dict(zip(row._fields[:width], row, strict=False))
    return StoredBatch(**heading, serial=row.serial, known=row.known or 0, parts=found)


def _insert(connection: Connection, batch: NewBatch, job_id: str | None) -> int:
    made = insert(log_batches).values(job_id=job_id, **asdict(batch))
    serial: int = connection.execute(made.returning(log_batches.c.serial)).scalar_one()
    return serial


def _outcomes(connection: Connection, serials: Sequence[int]) -> list[bytes | None] | None:
    query = select(log_batches.c.serial, log_outcomes.c.outcomes).select_from(_JOINED)
    found = dict(connection.execute(query.where(log_batches.c.serial.in_(serials))).all())
    return [found[serial] for serial in serials] if len(found) == len(serials) else None


def _insert_outcomes(connection: Connection, serial: int, outcomes: Outcomes) -> None:
    values = {"known": outcomes.known, "outcomes": outcomes.data, "updated_at": now()}
    connection.execute(insert(log_outcomes).values(batch=serial, **values))
