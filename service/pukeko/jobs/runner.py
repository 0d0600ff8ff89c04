"""Taking jobs from the queue, keeping their leases, and recording how they end."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

from pukeko.errors import PukekoError, Unavailable, WorkFailed
from pukeko.jobs.attempt import Attempt, in_database
from pukeko.jobs.turns import Ledger, Share, Turns
from pukeko.jobs.workers import Workers
from pukeko.settings import Settings
from pukeko.store import Store
from pukeko.store.leases import Outcome
from pukeko.store.queue import WAITING

RunJob = Callable[[Attempt], Awaitable[Outcome]]

POLL_SECONDS = 0.5
# Also how soon progress shows, and how soon a cancel made on another replica is noticed.
RENEW_SECONDS = 0.3
SWEEP_SECONDS = 60
SHRINK_SECONDS = 2
# Between two steps of shrinking, other writers get the lock.
SHRINK_PAUSE_SECONDS = 0.05
MAX_JOBS_A_SLOT = 8

logger = logging.getLogger(__name__)


class Signal:
    """Lets any number of coroutines sleep until the next `fire`."""

    def __init__(self) -> None:
        self.next = asyncio.Event()

    def fire(self) -> None:
        self.next.set()
        self.next = asyncio.Event()


async def sleep_until(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def repeat(work: Callable[[], Awaitable[object]], seconds: float) -> None:
    """Run `work` for ever with a pause of `seconds` between runs. Failures are only logged."""
    while True:
        try:
            await work()
        except Unavailable as outage:
            logger.debug("%s", outage)
        except Exception:
            logger.exception("A background task failed.")
        await asyncio.sleep(seconds)


class Runner:
    def __init__(self, store: Store, settings: Settings, workers: Workers, plan: RunJob) -> None:
        self.workers = workers
        self.ended = Signal()
        self._store = store
        self._settings = settings
        self._plan = plan
        self._lease_time = timedelta(seconds=settings.lease_seconds)
        self._turns = Turns(lambda: workers.slots)
        self._ledger = Ledger()
        self._submitted = Signal()
        self._active: dict[Attempt, asyncio.Task[None]] = {}
        self._draining = False
        self._renewal_failed = False

    @property
    def busy(self) -> int:
        return self._turns.taken

    def start(self) -> None:
        self._loops = [
            asyncio.create_task(self._dispatch()),
            asyncio.create_task(repeat(self.renew, RENEW_SECONDS)),
            asyncio.create_task(repeat(self._sweep, SWEEP_SECONDS)),
            asyncio.create_task(repeat(self._shrink, SHRINK_SECONDS)),
        ]

    def wake(self) -> None:
        self._submitted.fire()

    def drain(self) -> None:
        self._draining = True
        self.ended.fire()

    async def stop(self) -> None:
        """Let running jobs finish if they can, and hand the rest back to the queue."""
        self.drain()
        if self._active:
            await asyncio.wait(self._active.values(), timeout=self._settings.drain_seconds)
        unfinished = list(self._active)
        tasks = [*self._loops, *self._active.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        with suppress(Unavailable):  # Then their leases lapse.
            for attempt in unfinished:
                await asyncio.to_thread(self._store.leases.release, attempt.lease)
        await self.workers.close()

    async def renew(self) -> None:
        """Renew the leases, and stop the jobs that were cancelled, deleted or taken over."""
        self._turns.grant()  # A cluster may have grown.
        if active := dict(self._active):
            held = [(attempt.lease, attempt.progress) for attempt in active]
            try:
                standing = await asyncio.to_thread(self._store.leases.renew, held, self._lease_time)
            except Unavailable as outage:
                if not self._renewal_failed:
                    logger.warning("A job is waiting. %s", outage)
                self._renewal_failed = True
                raise
            self._renewal_failed = False
            for (attempt, task), stands in zip(active.items(), standing, strict=True):
                if not stands and attempt in self._active:
                    task.cancel()

    async def _dispatch(self) -> None:
        is_expected = False

        async def claim_or_sleep() -> None:
            nonlocal is_expected
            submitted = self._submitted.next
            while not self._draining and await self._claim(is_expected):
                is_expected = False
            await sleep_until(submitted, POLL_SECONDS)
            is_expected = submitted.is_set()

        await repeat(claim_or_sleep, 0)

    async def _claim(self, is_expected: bool) -> bool:
        """A job is claimed only for a free worker, so that an idle replica gets it first.

        is_expected: one has just been submitted here, so a free worker need not look first.
        """
        if not self.workers.slots:
            return False
        mine = [attempt.lease.job_id for attempt in self._active]
        held = Counter(attempt.lease.tenant.project for attempt in self._active)

        def choose(projects: list[str]) -> str | None:
            most = MAX_JOBS_A_SLOT * self.workers.slots
            return min((p for p in projects if held[p] < most), key=self._ledger.rank, default=None)

        project: str | None = ""
        if not (is_expected and self._turns.has_room):
            project = choose(await in_database(self._store.leases.waiting_projects, mine))
        if project is None:
            return False
        await self._turns.take(Share(project=project, ledger=self._ledger))
        lease = None
        try:
            if not self._draining:
                lease = await in_database(self._store.leases.claim, self._lease_time, mine, choose)
        finally:
            if lease is None:
                self._turns.give_back()
        if lease is not None:
            share = Share(project=lease.tenant.project or "", ledger=self._ledger)
            attempt = Attempt(lease, self._store, self._settings, self.workers, self._turns, share)
            self._active[attempt] = asyncio.create_task(self._run_attempt(attempt))
            self._active[attempt].add_done_callback(lambda _: self._forget(attempt))
        return lease is not None

    async def _run_attempt(self, attempt: Attempt) -> None:
        lease, leases = attempt.lease, attempt.store.leases
        about = {"job": lease.job_id, "resource": lease.resource_id, "attempt": lease.attempt}
        about |= {"project": lease.tenant.project, "key": lease.tenant.name}
        try:
            outcome = await self._outcome(attempt)
            attempt.done = attempt.total
            if await in_database(leases.succeed, lease, outcome, attempt.progress):
                logger.info("A job succeeded.", extra=about)
            return
        except PukekoError as error:
            failure = error
        except Exception as error:
            logger.exception("A job's plan failed.", extra=about)
            failure = WorkFailed("task_failed", f"The job failed with {type(error).__name__}.")
        await in_database(leases.fail, lease, failure)
        logger.warning("A job failed.", extra=about | {"code": failure.code})

    async def _outcome(self, attempt: Attempt) -> Outcome:
        try:
            async with asyncio.timeout(self._settings.job_seconds):
                return await self._plan(attempt)
        except TimeoutError:
            job = await in_database(self._store.queue.get, attempt.lease.job_id)
            advice = "Use fewer rows, folds or rounds, or raise PUKEKO_JOB_SECONDS."
            if job.progress["message"].startswith(WAITING):
                advice = job.progress["message"].replace(WAITING, "It was waiting. ", 1)
            raise WorkFailed(
                "out_of_time",
                f"The job ran past the limit of {self._settings.job_seconds:g} seconds. {advice}",
            ) from None

    def _forget(self, attempt: Attempt) -> None:
        if len(self._active) >= MAX_JOBS_A_SLOT * self.workers.slots:
            self.wake()  # Its project may have been held to its most.
        del self._active[attempt]
        attempt.give_back_unused_turn()
        self.ended.fire()

    async def _sweep(self) -> None:
        await asyncio.to_thread(self._store.blobs.sweep)

    async def _shrink(self) -> None:
        while await asyncio.to_thread(self._store.database.shrink):
            await asyncio.sleep(SHRINK_PAUSE_SECONDS)
