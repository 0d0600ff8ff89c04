"""Where tasks run: in child processes of this server."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from pukeko.jobs.child import Child

Result = TypeVar("Result")

# A child that has had nothing to do for so long is ended, which gives its memory back.
IDLE_SECONDS = 120


class Workers(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks can run at once, just now."""

    async def run(self, task: Callable[[], Result]) -> Result:
        """Run a task. Cancelling the call stops it. Raise `ChildDied` if its process ends."""

    async def close(self) -> None: ...


class LocalWorkers:
    def __init__(self, slots: int, most_bytes: int) -> None:
        self.slots = slots
        self._max_bytes = most_bytes
        self._children = [Child() for _ in range(slots)]
        # Last in, first out: the child that has just worked has the data in its cache.
        self._idle: asyncio.LifoQueue[Child] = asyncio.LifoQueue()
        for child in self._children:
            self._idle.put_nowait(child)
        self._threads = ThreadPoolExecutor(max(slots, 1), "worker")
        self._idle_timers: dict[Child, asyncio.TimerHandle] = {}

    @property
    def are_idle(self) -> bool:
        return self._idle.qsize() == self.slots

    async def run(self, task: Callable[[], Result]) -> Result:
        child = await self._idle.get()
        if timer := self._idle_timers.pop(child, None):
            timer.cancel()
        stop = threading.Event()
        submitted = self._threads.submit(child.run, task, self._max_bytes, stop.is_set)
        running = asyncio.wrap_future(submitted)

        def take_back(_: object) -> None:
            running.exception()  # Nobody else will look, if the call was cancelled.
            self._idle_timers[child] = running.get_loop().call_later(IDLE_SECONDS, child.close)
            self._idle.put_nowait(child)

        running.add_done_callback(take_back)
        try:
            return await asyncio.shield(running)
        finally:
            stop.set()

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown)
        for child in self._children:
            child.close()
