"""Sharing the workers fairly among jobs.

A free worker goes to the job that has used the least worker time, in whole quanta, and among
equals to the oldest. So small jobs run one after another, and all of them overtake a large one.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

QUANTUM_SECONDS = 2


@dataclass
class Share:
    """How much of the workers' time a job has had."""

    arrived: float = field(default_factory=time.monotonic)
    seconds: float = 0

    def rank(self) -> tuple[float, float]:
        return self.seconds // QUANTUM_SECONDS, self.arrived

    @contextmanager
    def charged(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self.seconds += time.monotonic() - started


class Turns:
    def __init__(self, slots: Callable[[], int]) -> None:
        self.taken = 0
        self._slots = slots
        self._waiting: dict[asyncio.Future[None], Share] = {}

    @property
    def has_room(self) -> bool:
        return self.taken < self._slots()

    @property
    def has_queue(self) -> bool:
        return bool(self._waiting)

    async def take(self, share: Share) -> None:
        granted = asyncio.get_running_loop().create_future()
        self._waiting[granted] = share
        self.grant()
        try:
            await granted
        except asyncio.CancelledError:
            self._waiting.pop(granted, None)
            if not granted.cancelled():
                self.give_back()
            raise

    def give_back(self) -> None:
        self.taken -= 1
        self.grant()

    def grant(self) -> None:
        while self._waiting and self.has_room:
            first = min(self._waiting, key=lambda granted: self._waiting[granted].rank())
            del self._waiting[first]
            if not first.cancelled():
                self.taken += 1
                first.set_result(None)
