"""Large values, as rows of chunks.

A transaction writes 4 MB: 200 MB in one would stall every other SQLite writer for
seconds. A blob is staged first, and the transaction that makes its resource attaches it.
"""

import io
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple, Self

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Executable,
    Row,
    Table,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)
from sqlalchemy.exc import IntegrityError
from tenacity import Retrying, retry_if_exception_type, wait_exponential

from pukeko.errors import Conflict, NotFound, Unavailable
from pukeko.problems import error_record
from pukeko.store import locks
from pukeko.store.database import Database
from pukeko.store.projects import require_bytes
from pukeko.store.records import Json, new_id
from pukeko.store.tables import blobs, chunks, jobs, now, resources
from pukeko.store.tenancy import own_by_parameter, owning

# Part of the stored format, since a slice is found by it. Only blobs of 0.1.0 have other chunks.
CHUNK_BYTES = 2**18
CHUNKS_AT_ONCE = 16
MAX_BYTES_READ_WHOLE = 2**25
STAGING_TIME = timedelta(hours=1)
RETRY_PAUSES = wait_exponential(multiplier=0.25, max=15)

Data = bytes | IO[bytes]
# By the id of the blob that each is to become.
_Files = Mapping[str, IO[bytes]]

_INSERT, _INSERT_CHUNKS = insert(blobs), insert(chunks)
_ATTACH = (
    update(blobs)
    .where(blobs.c.id == bindparam("blob"), ~blobs.c.condemned)
    .values(job_id=None, kept_until=None)
)


class _Queries(NamedTuple):
    """They find a blob by their parameters, if its owner is in the tenant's project."""

    heading: Executable
    pieces: Executable

    @classmethod
    def of(cls, owner: Column[str], owners: Table, *conditions: ColumnElement[bool]) -> Self:
        wanted = *conditions, exists().where(owners.c.id == owner, own_by_parameter(owners))
        return cls(
            select(blobs.c.id, blobs.c.size, blobs.c.checksum).where(*wanted),
            select(chunks.c.data).join(blobs).where(*wanted).order_by(chunks.c.position),
        )


_ATTACHED = _Queries.of(
    blobs.c.resource_id,
    resources,
    blobs.c.resource_id == bindparam("resource"),
    blobs.c.role == bindparam("role"),
)
_STAGED = _Queries.of(blobs.c.job_id, jobs, blobs.c.id == bindparam("blob"))


class Blobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stage(self, data: Data, job_id: str | None = None) -> str:
        """Write a blob. A job's waits out a full disk or an outage, since it was costly to make."""
        return self.stage_all({"only": data}, job_id)["only"]

    def stage_all(self, parts: Mapping[str, Data], job_id: str | None = None) -> dict[str, str]:
        """As `stage`, for a blob in each role. Short ones share a transaction."""
        ids = {role: new_id("blob") for role in parts}
        files = {ids[role]: _file_of(data) for role, data in parts.items()}
        if job_id is None:
            with self._database.connect() as connection:
                require_bytes(connection, sum(own.seek(0, io.SEEK_END) for own in files.values()))
            self._write(files, None)
            return ids
        for attempt in Retrying(retry=retry_if_exception_type(Unavailable), wait=RETRY_PAUSES):
            with attempt:
                self._write_for_job(files, job_id, attempt.retry_state.attempt_number > 1)
        return ids

    def add(self, resource_id: str, role: str, data: Data, instead_of: str | None = None) -> None:
        """Give a finished resource a blob, unless it has one in that role already.

        instead_of: another role, whose blob is then given up.
        """
        self._write({(staged := new_id("blob")): _file_of(data)}, None)
        mine = blobs.c.resource_id == resource_id
        taken = exists().where(mine, blobs.c.role == role)
        with self._database.write(found=partial(locks.families, ids=[resource_id])) as connection:
            if connection.scalar(select(exists().where(resources.c.id == resource_id) & ~taken)):
                attach(connection, resource_id, {role: staged})
                if instead_of is not None:
                    outdated = update(blobs).where(mine, blobs.c.role == instead_of)
                    connection.execute(outdated.values(resource_id=None))

    def has(self, resource_id: str, role: str) -> bool:
        return self._attached(resource_id, role) is not None

    def _attached(self, resource_id: str, role: str) -> Row[*tuple[Any, ...]] | None:
        with self._database.connect() as connection:
            wanted = owning(connection, resource=resource_id, role=role)
            return connection.execute(_ATTACHED.heading, wanted).first()

    def open(self, resource_id: str, role: str) -> "bytes | StoredBytes":
        """Return a short blob's bytes, and leave a long one to be read a slice at a time."""
        blob = self._attached(resource_id, role)
        if blob is None or blob.size <= MAX_BYTES_READ_WHOLE:
            return self.read(resource_id, role)
        return StoredBytes(self._database, resource_id, blob.id, blob.size)

    def read(self, resource_id: str, role: str) -> bytes:
        return self._read(_ATTACHED, resource_id, resource=resource_id, role=role)

    def read_staged(self, blob_id: str) -> bytes:
        """Read what one task of a running job has staged for another."""
        return self._read(_STAGED, blob_id, blob=blob_id)

    def _read(self, queries: _Queries, id: str, **parameters: str) -> bytes:
        # A snapshot, so that a deletion under way is not taken for damage, nor a long read for a
        # stalled writer.
        with self._database.snapshot() as connection:
            wanted = owning(connection, **parameters)
            data = b"".join(connection.scalars(queries.pieces, wanted))
            blob = connection.execute(queries.heading, wanted).first()
        if blob is None:
            raise _deleted(id)
        if (len(data), zlib.crc32(data)) != (blob.size, blob.checksum):
            raise Conflict(
                "damaged",
                f"The stored bytes of {id} fail their checksum. "
                "Restore a backup, or delete it and make it again.",
            )
        return data

    def abandon(self, blob_ids: list[str]) -> None:
        """Delete those of these staged blobs that were not attached to a resource."""
        with self._database.write(locks.STAGING) as connection:
            connection.execute(
                update(blobs).where(blobs.c.id.in_(blob_ids)).values(kept_until=None)
            )
        self.sweep()

    def sweep(self) -> None:
        """Erase the blobs of deleted resources, and those staged by work that has ended."""
        job_runs = exists().where(jobs.c.id == blobs.c.job_id, jobs.c.status == "running")
        expired = or_(blobs.c.kept_until.is_(None), blobs.c.kept_until < now())
        unwanted = blobs.c.resource_id.is_(None) & ~job_runs & expired
        with self._database.connect() as connection:
            if not connection.scalar(select(exists().where(unwanted))):
                return
        with self._database.write(locks.STAGING) as connection:
            condemn = update(blobs).where(unwanted).values(condemned=True)
            condemned = connection.scalars(condemn.returning(blobs.c.id)).all()
        for blob_id in condemned:
            self._erase(blob_id)

    def _write_for_job(self, files: _Files, job_id: str, again: bool) -> None:
        try:
            for blob_id in files if again else ():
                self._erase(blob_id)
            self._write(files, job_id)
        except Unavailable as outage:
            self._set_hindrance(job_id, outage)
            raise
        if again:
            self._set_hindrance(job_id, None)

    def _write(self, files: _Files, job_id: str | None) -> None:
        keeping: Json = {"job_id": job_id, "kept_until": None if job_id else now() + STAGING_TIME}
        headings = [_heading(blob_id, file) | keeping for blob_id, file in files.items()]
        self._database.require_room(sum(heading["size"] for heading in headings))
        chunk_rows = (
            {"blob_id": blob_id, "position": position, "data": data}
            for blob_id, file in files.items()
            for position, data in enumerate(_chunks(file))
        )
        with self._database.scratch() as connection:  # For most blobs, the only one.
            connection.execute(_INSERT, headings)
            if rows := list(islice(chunk_rows, CHUNKS_AT_ONCE)):
                connection.execute(_INSERT_CHUNKS, rows)
        try:
            while rows := list(islice(chunk_rows, CHUNKS_AT_ONCE)):
                with self._database.scratch() as connection:
                    connection.execute(_INSERT_CHUNKS, rows)
        except IntegrityError as error:
            raise _swept() from error
        except Unavailable:
            # The disk may be full, so free what was written for the next write.
            for blob_id in files:
                self._erase(blob_id)
            raise

    def _set_hindrance(self, job_id: str, outage: Unavailable | None) -> None:
        running = update(jobs).where(jobs.c.id == job_id, jobs.c.status == "running")
        with self._database.scratch() as connection:
            connection.execute(running.values(error=outage and error_record(outage)))

    def _erase(self, blob_id: str) -> None:
        mine = chunks.c.blob_id == blob_id
        with self._database.connect() as connection:
            last = connection.scalar(select(func.max(chunks.c.position)).where(mine)) or 0
        for end in range(CHUNKS_AT_ONCE, last + CHUNKS_AT_ONCE + 1, CHUNKS_AT_ONCE):
            with self._database.scratch() as connection:
                connection.execute(delete(chunks).where(mine, chunks.c.position < end))
        with self._database.scratch() as connection:
            connection.execute(delete(blobs).where(blobs.c.id == blob_id))


@dataclass(frozen=True)
class StoredBytes:
    """An attached blob. Its checksum covers the whole, so whoever slices it needs their own."""

    database: Database
    resource_id: str
    id: str
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self.size)
        first, last = start // CHUNK_BYTES, (stop - 1) // CHUNK_BYTES
        wanted = (
            select(chunks.c.data)
            .join(blobs)
            .order_by(chunks.c.position)
            .where(
                blobs.c.id == self.id,
                blobs.c.resource_id == self.resource_id,
                chunks.c.position.between(first, last),
            )
        )
        with self.database.connect() as connection:
            data = b"".join(connection.scalars(wanted))
        if start < stop and not data:
            raise _deleted(self.resource_id)
        return data[start - first * CHUNK_BYTES : stop - first * CHUNK_BYTES]


def attach(connection: Connection, resource_id: str, staged: Mapping[str, str]) -> None:
    rows = [{"blob": id, "resource_id": resource_id, "role": role} for role, id in staged.items()]
    if rows and connection.execute(_ATTACH, rows).rowcount < len(rows):
        raise _swept()


def _file_of(data: Data) -> IO[bytes]:
    return io.BytesIO(data) if isinstance(data, bytes) else data


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, CHUNK_BYTES), b"")


def _heading(blob_id: str, file: IO[bytes]) -> Json:
    checksum = 0
    for chunk in _chunks(file):
        checksum = zlib.crc32(chunk, checksum)
    return {"id": blob_id, "size": file.tell(), "checksum": checksum, "condemned": False}


def _deleted(id: str) -> NotFound:
    return NotFound("deleted", f"{id} has been deleted.")


def _swept() -> Conflict:
    return Conflict("staging_expired", "The result waited too long to be stored. Send it again.")
