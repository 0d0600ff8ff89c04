"""Where tasks run with `--scheduler`: on a Dask cluster.

Dask only places the tasks. It cannot stop one that is running, so each of its threads hands the
task to the same kind of child as a local worker does.
"""

import asyncio
import logging
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from typing import Any, TypeVar

from distributed import Client, KilledWorker, Status, get_worker

from pukeko.errors import PukekoError, Unavailable
from pukeko.jobs.child import Child, ChildDied
from pukeko.settings import Settings

Result = TypeVar("Result")

CONNECT_SECONDS = 5
COUNT_SECONDS = 1

logger = logging.getLogger(__name__)
_thread = threading.local()


class ClusterWorkers:
    """Runs tasks on Dask. While the scheduler is unreachable there are no slots, and jobs wait.

    most_bytes: the limit on a task's memory, or None for the default of the worker's machine.
    """

    def __init__(self, scheduler: str, most_bytes: int | None) -> None:
        self.slots = 0
        self._scheduler = scheduler
        self._max_bytes = most_bytes
        self._client: Any = None
        self._watching = asyncio.create_task(self._watch())

    async def run(self, task: Callable[[], Result]) -> Result:
        if not self.slots:
            raise Unavailable("no_workers", "The Dask scheduler is away, or has no workers.")
        future = None
        try:
            # As bytes, so that only the child has to import the learners.
            sealed = pickle.dumps(task)
            future = self._client.submit(run_in_child, sealed, self._max_bytes, pure=False)
            outcome = await future
        except KilledWorker as error:
            raise ChildDied("the loss of its Dask worker") from error
        except (CancelledError, OSError) as error:
            raise Unavailable("no_workers", "The Dask scheduler has gone away.") from error
        finally:
            if future is not None:
                future.release()  # Dask cancels a task that nobody wants any more.
        if isinstance(outcome, Exception):
            raise outcome
        result: Result = pickle.loads(outcome)
        return result

    async def close(self) -> None:
        self._watching.cancel()
        await asyncio.wait([self._watching])

    async def _watch(self) -> None:
        while True:
            try:
                connecting = Client(
                    self._scheduler,
                    asynchronous=True,
                    set_as_default=False,
                    timeout=CONNECT_SECONDS,
                )
                async with connecting as self._client:
                    await self._count_slots()
            except Exception as error:
                logger.warning("The Dask scheduler does not answer: %s", error)
            await asyncio.sleep(COUNT_SECONDS)

    async def _count_slots(self) -> None:
        try:
            while self._client.status == "running":
                threads = await asyncio.wait_for(self._client.nthreads(), 6 * CONNECT_SECONDS)
                self.slots = sum(threads.values())
                await asyncio.sleep(COUNT_SECONDS)
        finally:
            self.slots = 0


def run_in_child(sealed: bytes, most_bytes: int | None) -> bytes | Exception:
    """Run a task on a Dask worker. Return any failure: Dask logs a raised one's arguments."""
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    if not hasattr(_thread, "child"):
        _thread.child = Child()
    child: Child = _thread.child
    if most_bytes is None:
        most_bytes = Settings.model_fields["task_memory_bytes"].get_default(
            call_default_factory=True
        )

    def is_unwanted() -> bool:
        if worker.status in (Status.closing, Status.closed):  # It would wait for this thread.
            raise Unavailable("no_workers", "The Dask worker is stopping.")
        return bool(state.state == "cancelled")

    try:
        return child.run(partial(_unseal, sealed), most_bytes, is_unwanted)
    except (PukekoError, ChildDied) as failure:
        return failure


def _unseal(sealed: bytes) -> bytes:
    return pickle.dumps(pickle.loads(sealed)())
