"""One attempt at a job: what its plan uses to run tasks and to report."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from pukeko.errors import Unavailable, WorkFailed
from pukeko.jobs.child import ChildDied
from pukeko.jobs.task import WorkerTask, portable
from pukeko.jobs.turns import Share, Turns
from pukeko.jobs.workers import Workers
from pukeko.settings import Settings
from pukeko.store import Store
from pukeko.store.leases import Lease
from pukeko.store.queue import WAITING
from pukeko.store.records import Json

Item = TypeVar("Item")
Result = TypeVar("Result")

RETRY_SECONDS = 1

logger = logging.getLogger(__name__)


class Attempt:
    """One run of a job. It starts out holding the worker slot (turn) reserved to claim it."""

    def __init__(
        self,
        lease: Lease,
        store: Store,
        settings: Settings,
        workers: Workers,
        turns: Turns,
        share: Share,
    ) -> None:
        self.lease = lease
        self.store = store.for_tenant(lease.tenant)
        self.done = 0
        self.total = 1
        self.message = "Starting"
        self._settings = settings
        self._workers = workers
        self._turns = turns
        self._share = share
        self._holds_turn = True
        self._outage: Unavailable | None = None

    @property
    def progress(self) -> Json:
        message = WAITING + self._outage.detail if self._outage else self.message
        return {"done": self.done, "total": self.total, "message": message}

    @property
    def slots(self) -> int:
        return self._workers.slots

    async def run(
        self, task: WorkerTask[Result], message: str = "", *, alone: bool = False
    ) -> Result:
        """Run a task, with retries. If `alone`, it is the job's only one and may use idle cores."""
        for _ in range(self._settings.task_attempts):
            try:
                return await patiently(partial(self._run_in_turn, task, message, alone))
            except ChildDied as death:
                cause = str(death)
                logger.warning("A worker died (%s).", cause, extra={"job": self.lease.job_id})
        raise WorkFailed(
            "worker_crashed",
            f"The worker died each of the {self._settings.task_attempts} times that it tried "
            f"this task, the last with {cause}.",
        )

    async def step(self, task: WorkerTask[Result], message: str, *, alone: bool = False) -> Result:
        """Run a task that counts as progress."""
        result = await self.run(task, message, alone=alone)
        self.done += 1
        return result

    async def each(
        self, items: Sequence[Item], work: Callable[[Item], Awaitable[Result]]
    ) -> list[Result]:
        """Map `work` over `items`, keeping order, with just enough at once to fill the workers."""
        results: dict[int, Result] = {}
        remaining = enumerate(items)

        async def consume() -> None:
            for position, item in remaining:
                results[position] = await work(item)

        await together(consume() for _ in range(min(len(items), 2 * self.slots + 1)))
        return [results[position] for position in range(len(items))]

    def give_back_unused_turn(self) -> None:
        if self._holds_turn:
            self._holds_turn = False
            self._turns.give_back()

    async def _run_in_turn(self, task: WorkerTask[Result], message: str, alone: bool) -> Result:
        if self._holds_turn:
            self._holds_turn = False
        else:
            await self._turns.take(self._share)
        self.message, self._outage = message or self.message, None
        spread = alone and self._turns.taken == 1
        stays_here = self._settings.scheduler is None
        try:
            with self._share.charged():
                work = portable(
                    task, self.lease.tenant, self._settings, spread, stays_here=stays_here
                )
                return await self._workers.run(work)
        except Unavailable as outage:
            self._outage = outage
            raise
        finally:
            self._turns.give_back()


async def together(coroutines: Iterable[Coroutine[Any, Any, Any]]) -> list[Any]:
    """Run coroutines concurrently. The first failure cancels the rest and is raised unwrapped."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def patiently(work: Callable[[], Awaitable[Result]]) -> Result:
    """Run `work`, retrying for as long as the disk is full or the database or cluster is down."""
    while True:
        try:
            return await work()
        except Unavailable as outage:
            logger.warning("A job is waiting. %s", outage)
            await asyncio.sleep(RETRY_SECONDS)


async def in_database(function: Callable[..., Result], *arguments: Any) -> Result:
    return await patiently(partial(asyncio.to_thread, function, *arguments))
