"""Choosing where a prediction runs: on the event loop, on a thread, or in a helper process."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import TypeVar

from pukeko.app.runtime.context import Context
from pukeko.app.runtime.helpers import QUICK_SECONDS
from pukeko.app.runtime.parcels import Payload
from pukeko.app.runtime.predictors import Served
from pukeko.app.runtime.threads import compute
from pukeko.errors import NotFound, Unavailable
from pukeko.jobs.task import WorkerTask
from pukeko.monitoring.entries import Entry
from pukeko.resources.log.writing import Destination, packed
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import Predictor
from pukeko.store.aliases import Alias
from pukeko.store.log import NewBatch

Extra = TypeVar("Extra")
# An answer's bytes in pieces, whatever else the route must know, and anything to log.
Worked = tuple[Iterable[bytes], Extra, Entry | None]
Work = Callable[[Predictor], Worked[Extra]]

# Past this, work leaves the event loop for a thread. Python lets a thread keep the interpreter for
# as long, so shorter work would hold the loop up from there too, and answer later.
INLINE_SECONDS = 0.005
# Past any of these, it leaves the process.
IN_PROCESS_SECONDS = 0.02
IN_PROCESS_BYTES = 2**18
IN_PROCESS_PARTS = 5000
IN_PROCESS_CELLS = 20_000
# An absent cell costs up to twenty times a plain one, in looking for it and in noting it.
IN_PROCESS_ABSENT_CELLS = 1000
# So few rows leave only after several slow calls. One may be a first call, or have met a pause.
FEW_ROWS = 10
SLOW_CALLS = 3


def is_short(body: bytes) -> bool:
    """Whether it may be parsed here. Each object or list in it is work for the collector too."""
    if len(body) <= IN_PROCESS_PARTS:
        return True
    return len(body) <= IN_PROCESS_BYTES and body.count(b"{") + body.count(b"[") <= IN_PROCESS_PARTS


async def placed(
    context: Context,
    served: Served,
    work: Work[Extra],
    rows: Sequence[Collection[str]],
    kept: int = 0,
) -> tuple[Payload, Extra]:
    """Run work where it holds nobody up.

    rows: the names that each row has. kept: how many columns each answer echoes.
    """
    predictor, count = served.predictor, len(rows)
    cells, seconds = count * (predictor.cells_per_row + kept), count * predictor.seconds_per_row
    is_small = count <= 1 or cells <= IN_PROCESS_CELLS
    is_usual = is_small and (
        cells <= IN_PROCESS_ABSENT_CELLS or predictor.absent_cells(rows) <= IN_PROCESS_ABSENT_CELLS
    )
    if is_usual and seconds < INLINE_SECONDS:
        return _logged(context, served, *_inline(work, count, predictor))
    is_slow = seconds > IN_PROCESS_SECONDS and (
        count > FEW_ROWS or predictor.slow_calls >= SLOW_CALLS
    )
    if is_slow or not is_usual:
        try:
            # A few rows are bounded work, so they need not wait behind work that is not.
            async with asyncio.timeout(QUICK_SECONDS if is_small and count <= FEW_ROWS else None):
                body, extra, seconds = await _in_helper(context, served, work)
        except TimeoutError:
            pass
        except (Unavailable, NotFound) as error:
            # The helper could not load the model, and we still hold it.
            if not is_small or error.code not in ("database_unavailable", "deleted"):
                raise
        else:
            if is_usual:
                _note_pace(predictor, count, seconds)
            return body, extra
    return await _on_thread(context, served, work, count)


async def in_helper(context: Context, served: Served, work: Work[Extra]) -> tuple[Payload, Extra]:
    return (await _in_helper(context, served, work))[:2]


async def produced(
    context: Context, alias: Alias | None, task: WorkerTask[Worked[Extra]]
) -> tuple[Payload, Extra]:
    """Run a task that predicts in a helper. What it logs counts only once it has answered."""
    body, (extra, batches) = await context.produce(_with_batches, task, alias)
    context.service.log.add_packed(batches)
    return body, extra


async def explained(
    context: Context, served: Served, work: Work[Extra], rows: int
) -> tuple[Payload, Extra]:
    """Explain in a helper. If an outage keeps the model from it, explain a few rows here."""
    try:
        return await in_helper(context, served, work)
    except Unavailable as error:
        if rows > FEW_ROWS or error.code != "database_unavailable":
            raise
    return await _on_thread(context, served, work, 0)


async def _in_helper(
    context: Context, served: Served, work: Work[Extra]
) -> tuple[Payload, Extra, float]:
    task = partial(_timed, work, served.predictor.id)
    body, (extra, seconds) = await produced(context, served.alias, task)
    return body, extra, seconds


async def _on_thread(
    context: Context, served: Served, work: Work[Extra], rows: int
) -> tuple[Payload, Extra]:
    async with context.service.threads.turn(served.predictor.id):
        return _logged(context, served, *await compute(_here, work, rows, served.predictor))


def _inline(
    work: Work[Extra], rows: int, predictor: Predictor
) -> tuple[bytes, Extra, Entry | None]:
    """Go by the wall clock while that shows nothing slow: CPU time costs two system calls."""
    if predictor.seemed_slow:
        predictor.seemed_slow = False
        return _here(work, rows, predictor)
    started = time.perf_counter()
    pieces, extra, entry = work(predictor)
    body, seconds = b"".join(pieces), time.perf_counter() - started
    if INLINE_SECONDS <= seconds <= IN_PROCESS_SECONDS:
        predictor.seemed_slow = True  # Or it met a pause, which should send no call to a thread.
    else:
        _note_pace(predictor, rows, seconds)
    return body, extra, entry


def _here(work: Work[Extra], rows: int, predictor: Predictor) -> tuple[bytes, Extra, Entry | None]:
    started = time.thread_time()
    pieces, extra, entry = work(predictor)
    body = b"".join(pieces)
    _note_pace(predictor, rows, time.thread_time() - started)
    return body, extra, entry


def _logged(
    context: Context, served: Served, body: bytes, extra: Extra, entry: Entry | None
) -> tuple[bytes, Extra]:
    if entry and served.alias:
        context.service.log.add(entry, Destination.of(served.alias), served.predictor.model.schema)
    return body, extra


def _note_pace(predictor: Predictor, rows: int, seconds: float) -> None:
    if rows:
        predictor.seconds_per_row = seconds / rows
        predictor.slow_calls = predictor.slow_calls + 1 if seconds > IN_PROCESS_SECONDS else 0


def _timed(work: Work[Extra], model_id: str, repository: Repository) -> Worked[tuple[Extra, float]]:
    predictor = repository.predictor(model_id)
    started = time.process_time()
    pieces, extra, entry = work(predictor)
    return pieces, (extra, time.process_time() - started), entry


def _with_batches(
    task: WorkerTask[Worked[Extra]], alias: Alias | None, repository: Repository
) -> tuple[Iterable[bytes], tuple[Extra, list[NewBatch]]]:
    pieces, extra, entry = task(repository)
    if not (entry and alias):
        return pieces, (extra, [])
    schema = repository.model(alias.model).schema
    return pieces, (extra, list(packed([entry], Destination.of(alias), schema, repository)))
