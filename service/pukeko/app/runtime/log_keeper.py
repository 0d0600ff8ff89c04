"""Looking after the aliases' logs in the background: retention, merging, and a check for drift."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from pukeko.errors import PukekoError, Unavailable
from pukeko.jobs.task import WorkerTask
from pukeko.resources.log.health import Health, check_health, record_health
from pukeko.resources.log.reading import Span
from pukeko.resources.log.upkeep import erase, merge_small_batches
from pukeko.resources.repository import Repository
from pukeko.store import Store
from pukeko.store.aliases import Alias
from pukeko.store.log import LogState
from pukeko.store.tables import now

LOOK_SECONDS = 2
# After a look at a log, it is left alone for so many times as long as that took.
REST_FACTOR, MAX_REST_SECONDS = 20, 10
# Rows are erased a little late, so that the oldest batch is not rewritten at every look.
MAX_RETENTION_DELAY = timedelta(hours=1)

logger = logging.getLogger(__name__)


class LogKeeper:
    """offload: runs a task in a helper process."""

    def __init__(
        self,
        store: Store,
        days: float | None,
        offload: Callable[[WorkerTask[Health]], Awaitable[Health]],
    ) -> None:
        self._store = store
        self._retention = None if days is None else timedelta(days=days)
        self._offload = offload
        self._rests_until: dict[str, float] = {}

    async def look(self) -> None:
        states, health = await asyncio.to_thread(
            lambda: (self._store.log.states(), self._store.aliases.health())
        )
        # A log that has been erased whole has no state, and its health must go too.
        for name in health.keys() - {state.alias for state in states}:
            await asyncio.to_thread(self._forget_health, name)
        for state in states:
            is_changed = health.get(state.alias, {}).get("mark") != state.mark
            is_rested = time.monotonic() > self._rests_until.get(state.alias, 0)
            if is_rested and (is_changed or self._expired_before(state)):
                await self._look_after(state)

    async def _look_after(self, state: LogState) -> None:
        started = time.monotonic()
        try:
            alias = await asyncio.to_thread(self._store.aliases.get, state.alias)
            task = partial(_look_after, alias, state.mark, self._expired_before(state))
            # Recorded here, since only the server's store knows of the webhook.
            health = await self._offload(task)
            await asyncio.to_thread(record_health, self._store.aliases, alias, health)
        except Unavailable:
            raise
        except PukekoError as error:
            logger.warning("A log could not be checked. %s", error, extra={"alias": state.alias})
        rest = min(REST_FACTOR * (time.monotonic() - started), MAX_REST_SECONDS)
        self._rests_until[state.alias] = time.monotonic() + rest

    def _expired_before(self, state: LogState) -> datetime | None:
        if self._retention is None:
            return None
        cutoff, delay = now() - self._retention, min(self._retention / 100, MAX_RETENTION_DELAY)
        return cutoff if state.first_at < cutoff - delay else None

    def _forget_health(self, name: str) -> None:
        if alias := self._store.aliases.find(name):
            self._store.aliases.record_health(alias.serial, lambda _: (None, None))


def _look_after(
    alias: Alias, mark: str, expired_before: datetime | None, repository: Repository
) -> Health:
    if expired_before:
        erase(repository.store.log, alias, Span(until=expired_before))
    merge_small_batches(repository.store.log, alias)
    return check_health(alias, mark, repository)
