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
from pukeko.store.tenancy import Tenant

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
        offload: Callable[[WorkerTask[Health], Tenant], Awaitable[Health]],
    ) -> None:
        self._store = store
        self._retention = None if days is None else timedelta(days=days)
        self._offload = offload
        self._rests_until: dict[int, float] = {}

    async def look(self) -> None:
        states = {state.alias: state for state in await asyncio.to_thread(self._store.log.states)}
        health = await asyncio.to_thread(self._store.aliases.health)
        for alias in await asyncio.to_thread(self._store.aliases.all) if states or health else ():
            store, state = self._store.for_tenant(Tenant(alias.project)), states.get(alias.serial)
            mark = health.get(alias.serial, {}).get("mark")
            if state is None:
                if mark:  # Its log has been erased whole.
                    await asyncio.to_thread(store.aliases.record_health, alias.serial, _no_health)
            elif time.monotonic() > self._rests_until.get(alias.serial, 0) and (
                mark != state.mark or self._expired_before(state)
            ):
                await self._look_after(store, alias, state)

    async def _look_after(self, store: Store, alias: Alias, state: LogState) -> None:
        started = time.monotonic()
        try:
            task = partial(_look_after, alias, state.mark, self._expired_before(state))
            health = await self._offload(task, store.database.tenant)
            # Recorded here, since only the server's store knows of the webhook.
            await asyncio.to_thread(record_health, store.aliases, alias, health)
        except Unavailable:
            raise
        except PukekoError as error:
            logger.warning("A log could not be checked. %s", error, extra={"alias": alias.name})
        rest = min(REST_FACTOR * (time.monotonic() - started), MAX_REST_SECONDS)
        self._rests_until[alias.serial] = time.monotonic() + rest

    def _expired_before(self, state: LogState) -> datetime | None:
        if self._retention is None:
            return None
        cutoff, delay = now() - self._retention, min(self._retention / 100, MAX_RETENTION_DELAY)
        return cutoff if state.first_at < cutoff - delay else None


def _no_health(_: object) -> tuple[None, None]:
    return None, None


def _look_after(
    alias: Alias, mark: str, expired_before: datetime | None, repository: Repository
) -> Health:
    if expired_before:
        erase(repository.store.log, alias, Span(until=expired_before))
    merge_small_batches(repository.store.log, alias)
    return check_health(alias, mark, repository)
