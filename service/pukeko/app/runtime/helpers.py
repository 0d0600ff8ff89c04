"""Sharing the helper processes among calls, so that slow work never keeps quick work out.

Nobody knows beforehand which work is slow. So all of it starts in the quick lane, and moves to the
slow one when it has run for a while. If that lane is full and another call is waiting, the work is
killed, and starts again when its turn comes there.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from pukeko.jobs.child import WATCH_SECONDS
from pukeko.jobs.task import Result
from pukeko.jobs.turns import Share, Turns
from pukeko.jobs.workers import LocalWorkers
from pukeko.settings import CORES

LANE_SLOTS = min(max(CORES, 2), 4)
QUICK_SECONDS = 2.0


class Lane(Turns):
    """A free slot goes to the path that has had the least time since it was last idle."""

    def __init__(self, slots: int = LANE_SLOTS) -> None:
        super().__init__(lambda: slots)
        self._shares: WeakValueDictionary[str, Share] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, path: str) -> AsyncIterator[None]:
        share = self._shares.setdefault(path, Share())
        await self.take(share)
        try:
            with share.charged():
                yield
        finally:
            self.give_back()


class Helpers:
    def __init__(self, most_bytes: int) -> None:
        self._workers = LocalWorkers(2 * LANE_SLOTS, most_bytes)
        self._quick, self._slow = Lane(), Lane()

    @property
    def are_idle(self) -> bool:
        return self._workers.are_idle

    async def run(self, task: Callable[[], Result], path: str = "") -> Result:
        """As `Workers.run`. `path` is that of the call which the task serves."""
        running = None
        try:
            async with self._quick.turn(path):
                running = asyncio.create_task(self._workers.run(task))
                await asyncio.wait([running], timeout=QUICK_SECONDS)
                while not (running.done() or self._slow.has_room or self._quick.has_queue):
                    await asyncio.wait([running], timeout=WATCH_SECONDS)
                if running.done():
                    return running.result()
                if not self._slow.has_room:
                    running.cancel()
                    running = None
            async with self._slow.turn(path):
                return await (running or self._workers.run(task))
        finally:
            if running is not None:
                running.cancel()

    async def close(self) -> None:
        await self._workers.close()
