"""Sharing the workers fairly among projects, and among each project's jobs.

A free worker goes to the project that holds the fewest, and then has had the least time. There it
goes to the job that has used the least, in whole quanta, and among equals to the oldest. So small
jobs run one after another, and all of them overtake a large one.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

QUANTUM_SECONDS = 2


class Ledger:
    """The workers that each project holds, and the time that it has had.

    An idle project saves up nothing: its time is raised to that of the last one served, as in
    start-time fair queueing.
    """

    def __init__(self) -> None:
        self._running: Counter[str] = Counter()
        self._seconds: dict[str, float] = {}
        self._floor = 0.0

    def rank(self, project: str) -> tuple[int, float]:
        return self._running[project], max(self._seconds.get(project, 0), self._floor)

    def start(self, project: str) -> None:
        self._floor = self._seconds[project] = self.rank(project)[1]
        self._running[project] += 1

    def end(self, project: str, seconds: float) -> None:
        self._seconds[project] += seconds
        self._running[project] -= 1


@dataclass
class Share:
    """How much of the workers' time a job has had."""

    arrived: float = field(default_factory=time.monotonic)
    seconds: float = 0
    project: str = ""
    ledger: Ledger = field(default_factory=Ledger)

    def rank(self) -> tuple[float, ...]:
        of_project = self.ledger.rank(self.project) if self.project else (0, 0)
        return *of_project, self.seconds // QUANTUM_SECONDS, self.arrived

    @contextmanager
    def charged(self) -> Iterator[None]:
        started = time.monotonic()
        self.ledger.start(self.project)
        try:
            yield
        finally:
            self.seconds += (seconds := time.monotonic() - started)
            self.ledger.end(self.project, seconds)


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
