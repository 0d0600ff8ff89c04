"""Holding logged predictions in memory, and appending them to the store a few times a second."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Iterable
from threading import Lock

from pukeko.errors import Unavailable
from pukeko.monitoring.entries import Entry
from pukeko.resources.log.writing import Destination, packed
from pukeko.resources.repository import Repository
from pukeko.store.log import NewBatch
from pukeko.store.tenancy import Tenant
from pukeko.table import Schema

FLUSH_SECONDS = 0.25
# By then another replica has stored what it had answered.
SETTLE_SECONDS = 0.7
# While the database is away so much waits for it, and the rest is dropped.
MAX_WAITING_BYTES = 128 * 2**20

logger = logging.getLogger(__name__)


class LogWriter:
    """The event loop adds, and one thread at a time writes. Each has counters of its own."""

    def __init__(self, repository: Repository) -> None:
        self.dropped = 0
        self._repository = repository
        self._entries: deque[tuple[Destination, Schema, Entry, int]] = deque()
        self._batches: deque[tuple[NewBatch, int]] = deque()
        self._added_bytes = self._written_bytes = 0
        self._is_dropping = False
        self._writing = Lock()

    def add(self, entry: Entry, to: Destination, schema: Schema) -> None:
        if self._has_room(size := entry.size, len(entry.lines)):
            self._entries.append((to, schema, entry, size))

    def add_packed(self, batches: Iterable[NewBatch]) -> None:
        for batch in batches:
            if self._has_room(size := _size(batch), batch.rows):
                self._batches.append((batch, size))

    async def flush(self) -> None:
        """Store all that was added so far, or raise `Unavailable` and keep it."""
        if self._added_bytes > self._written_bytes:
            await asyncio.to_thread(self._write)

    async def close(self) -> None:
        try:
            await self.flush()
        except Unavailable as outage:
            rows = sum(len(waiting[2].lines) for waiting in self._entries)
            rows += sum(batch.rows for batch, _ in self._batches)
            logger.error("Logged predictions were lost. %s", outage, extra={"rows": rows})

    def _has_room(self, size: int, rows: int) -> bool:
        is_full = self._added_bytes - self._written_bytes > MAX_WAITING_BYTES
        if is_full and not self._is_dropping:
            logger.error("The prediction log cannot be stored, so new rows are being dropped.")
        self._is_dropping = is_full
        self.dropped += rows * is_full
        self._added_bytes += size * (not is_full)
        return not is_full

    def _write(self) -> None:
        with self._writing:
            self._append()  # During an outage this fails before more is packed into tiny batches.
            self._pack()
            self._append()

    def _pack(self) -> None:
        """The entries leave their queue only once all is packed, which may need the database."""
        waiting = self._entries.copy()
        entries: dict[Destination, list[Entry]] = defaultdict(list)
        schemas = {to: schema for to, schema, _, _ in waiting}
        for to, _, entry, _ in waiting:
            entries[to].append(entry)
        batches = [
            (batch, _size(batch))
            for to, own in entries.items()
            for batch in packed(
                own, to, schemas[to], self._repository.for_tenant(Tenant(to.project))
            )
        ]
        self._batches.extend(batches)
        freed = sum(self._entries.popleft()[3] for _ in waiting)
        self._written_bytes += freed - sum(size for _, size in batches)

    def _append(self) -> None:
        for _ in range(len(self._batches)):
            batch, size = self._batches[0]
            self._repository.store.log.append(batch)
            self._batches.popleft()
            self._written_bytes += size


def _size(batch: NewBatch) -> int:
    return len(batch.lookup) + len(batch.answers) + len(batch.cells)
