"""The running service: its store, caches, job runner and helper processes."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar

from pukeko.app.runtime.helpers import Helpers, Lane
from pukeko.app.runtime.keyring import Keyring
from pukeko.app.runtime.log_keeper import LOOK_SECONDS, LogKeeper
from pukeko.app.runtime.log_writer import FLUSH_SECONDS, LogWriter
from pukeko.app.runtime.predictors import Predictors
from pukeko.app.runtime.watch import Watch
from pukeko.errors import PukekoError, TooLarge, Unavailable, WorkFailed
from pukeko.jobs import kernel_cache
from pukeko.jobs.child import ChildDied
from pukeko.jobs.kinds import run_job
from pukeko.jobs.runner import Runner, repeat
from pukeko.jobs.task import WorkerTask, portable
from pukeko.jobs.warm_up import compile_in_this_process
from pukeko.jobs.workers import LocalWorkers, Workers
from pukeko.resources.repository import Repository
from pukeko.settings import Settings
from pukeko.store import Store
from pukeko.store.tenancy import Tenant

Result = TypeVar("Result")

# How soon a moved alias, a deleted model or a revoked key is known to every replica.
REFRESH_SECONDS = 1
NOTE_USE_SECONDS = 5

logger = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.store = store
        self.repository = Repository(store, settings.cache_bytes)
        self.predictors = Predictors(self.repository, settings.cache_bytes)
        self.keyring = Keyring(store)
        self.log = LogWriter(self.repository)
        self.stopping = False
        self._helpers = Helpers(settings.task_memory_bytes)
        # For predictions, which must leave some of the event loop's threads to the database.
        self.threads = Lane()
        self.runner: Runner

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        kernel_cache.drop_if_stale()
        self.runner = Runner(self.store, self.settings, self._workers(), run_job)
        ended = self.runner.ended
        self.jobs = Watch(self.store.queue.get_many, ended, lambda: self.stopping)
        self.unfinished = Watch(self.store.resources.unfinished, ended, lambda: self.stopping)
        await self._refresh()
        self.runner.start()
        look_after = partial(self.offload, path="logs", seconds=self.settings.job_seconds)
        keeper = LogKeeper(self.store, self.settings.prediction_log_days, look_after)
        background = [
            asyncio.create_task(repeat(self.log.flush, FLUSH_SECONDS)),
            asyncio.create_task(repeat(self.keyring.note_use, NOTE_USE_SECONDS)),
            asyncio.create_task(repeat(keeper.look, LOOK_SECONDS)),
            asyncio.create_task(self._send_events()),
            asyncio.create_task(repeat(self._refresh, REFRESH_SECONDS)),
            asyncio.create_task(self._compile()),
        ]
        try:
            yield
        finally:
            for task in background:
                task.cancel()
            await self.log.close()
            with suppress(Unavailable):
                await self.keyring.note_use()
            await self.runner.stop()
            await self._helpers.close()

    def begin_stopping(self) -> None:
        """Answer those who wait, and take no more jobs."""
        self.stopping = True
        self.runner.drain()

    def ready_workers(self) -> int:
        """Return how many tasks can run at once, or raise `Unavailable` with the reason."""
        if self.stopping:
            raise Unavailable("stopping", "The server is stopping.")
        self.store.database.ping()
        if self.settings.scheduler and not self.runner.workers.slots:
            raise Unavailable("no_workers", "The Dask scheduler is away, or has no workers.")
        return self.runner.workers.slots

    async def offload(
        self, task: WorkerTask[Result], tenant: Tenant, path: str, seconds: float
    ) -> Result:
        """Do heavy work for one request, such as parsing or drawing, in another process.

        There it cannot hold this interpreter's lock against predictions, and it has limits. If the
        process dies, the task is run again, as a job's would be.
        """
        spread = self.runner.busy == 0 and self._helpers.are_idle
        work = portable(task, tenant, self.settings, spread, stays_here=True)
        try:
            async with asyncio.timeout(seconds):
                for _ in range(self.settings.task_attempts - 1):
                    with suppress(ChildDied):
                        return await self._helpers.run(work, path)
                return await self._helpers.run(work, path)
        except TimeoutError:
            detail = f"This took longer than the limit of {seconds:g} seconds. Ask for less."
            raise TooLarge("out_of_time", detail) from None
        except ChildDied as death:
            detail = f"The process that did this work ended with {death}. Try again."
            raise Unavailable("worker_crashed", detail) from death
        except WorkFailed as failure:
            if failure.code == "out_of_memory":
                raise TooLarge(failure.code, failure.detail) from failure
            raise

    def _workers(self) -> Workers:
        settings = self.settings
        if settings.scheduler is None:
            return LocalWorkers(settings.workers, settings.task_memory_bytes)
        from pukeko.jobs.cluster import ClusterWorkers

        limit = settings.task_memory_bytes if settings.knows_workers_memory else None
        return ClusterWorkers(settings.scheduler, limit)

    async def _refresh(self) -> None:
        await self.keyring.refresh()
        await self.predictors.refresh()

    async def _send_events(self) -> None:
        url, secret = self.settings.webhook_url, self.settings.webhook_secret
        if url is None or secret is None:
            return
        from pukeko.app.runtime.webhook import POLL_SECONDS, WebhookSender

        sender = WebhookSender(self.store.events, url.get_secret_value(), secret.get_secret_value())
        try:
            await repeat(sender.send_due, POLL_SECONDS)
        finally:
            await sender.close()

    async def _compile(self) -> None:
        if not kernel_cache.is_whole():
            logger.info("Compiling the learners, once. Jobs are slow until that is done.")
            with suppress(PukekoError, ChildDied):
                await self._helpers.run(compile_in_this_process)
                logger.info("The learners are compiled.")
