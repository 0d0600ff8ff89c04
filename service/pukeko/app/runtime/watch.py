"""Waiting for rows of the database to change, at one query a round for all who wait."""

import asyncio
import time
from collections.abc import Callable, Collection, Mapping
from typing import Generic, NamedTuple, TypeVar

from pukeko.errors import PukekoError
from pukeko.jobs.runner import RENEW_SECONDS, Signal, sleep_until

State = TypeVar("State")

CHECK_SECONDS = 1


class _Waiter(NamedTuple):
    id: str
    seen: object
    check: Callable[[], None]


class Watch(Generic[State]):
    """read: gives the state of each id, and leaves out those that have none.

    ended: fires when this server ends a job. What other replicas do shows in the next round.
    """

    def __init__(
        self,
        read: Callable[[Collection[str]], Mapping[str, State]],
        ended: Signal,
        stopping: Callable[[], bool],
    ) -> None:
        self._read = read
        self._ended = ended
        self._stopping = stopping
        self._waiters: dict[asyncio.Future[State | None], _Waiter] = {}
        self._polling: asyncio.Task[None] | None = None

    async def changed(self, id: str, seen: State, check: Callable[[], None]) -> State | None:
        """Return the state once it is not `seen`; None if there is none, or the server is stopping.

        `check` is called now and then, and ends the wait by raising.
        """
        change = asyncio.get_running_loop().create_future()
        self._waiters[change] = _Waiter(id, seen, check)
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll(self._ended.next))
        try:
            state: State | None = await change
            return state
        finally:
            del self._waiters[change]

    async def _poll(self, ended: asyncio.Event) -> None:
        checked = time.monotonic()
        while self._waiters:
            await sleep_until(ended, RENEW_SECONDS)
            ended = self._ended.next
            if self._waiters:
                await self._tell_changes()
            if time.monotonic() - checked >= CHECK_SECONDS:
                checked = time.monotonic()
                self._check()

    async def _tell_changes(self) -> None:
        # Whoever comes during the query may have seen a later state than it finds.
        waiters = dict(self._waiters)
        ids = {waiter.id for waiter in waiters.values()}
        try:
            states = {} if self._stopping() else await asyncio.to_thread(self._read, ids)
        except Exception as error:
            for change in waiters:
                if not change.done():
                    change.set_exception(error)
            return
        for change, waiter in waiters.items():
            if not change.done() and (state := states.get(waiter.id)) != waiter.seen:
                change.set_result(state)

    def _check(self) -> None:
        for change, waiter in self._waiters.items():
            try:
                waiter.check()
            except PukekoError as refusal:
                if not change.done():
                    change.set_exception(refusal)
