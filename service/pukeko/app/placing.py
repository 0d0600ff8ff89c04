"""Choosing where a prediction runs: on the event loop, on a thread, or in a helper process."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from pukeko.app.runtime.context import Context
from pukeko.app.runtime.helpers import QUICK_SECONDS
from pukeko.app.runtime.parcels import Payload
from pukeko.app.runtime.threads import compute
from pukeko.errors import NotFound, Unavailable
from pukeko.resources.repository import Repository
from pukeko.serving.predictor import Predictor

Extra = TypeVar("Extra")
# It gives an answer's bytes in pieces, and whatever else the route must know.
Work = Callable[[Predictor], tuple[Iterable[bytes], Extra]]

# Past this, work leaves the event loop for a thread.
INLINE_SECONDS = 0.002
# Past any of these, it leaves the process.
IN_PROCESS_SECONDS = 0.02
IN_PROCESS_BYTES = 2**18
IN_PROCESS_PARTS = 5000
IN_PROCESS_CELLS = 20_000
# An absent cell costs a hundred times a plain one, in looking for it and in warning of it.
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
    predictor: Predictor,
    work: Work[Extra],
    rows: Sequence[Collection[str]],
    kept: int = 0,
) -> tuple[Payload, Extra]:
    """Run work where it holds nobody up.

    rows: the names that each row has. kept: how many columns each answer echoes.
    """
    count = len(rows)
    cells, seconds = count * (predictor.cells_per_row + kept), count * predictor.seconds_per_row
    is_small = count <= 1 or cells <= IN_PROCESS_CELLS
    is_usual = is_small and (
        cells <= IN_PROCESS_ABSENT_CELLS or predictor.absent_cells(rows) <= IN_PROCESS_ABSENT_CELLS
    )
    if is_usual and seconds < INLINE_SECONDS:
        return _here(work, count, predictor)
    is_slow = seconds > IN_PROCESS_SECONDS and (
        count > FEW_ROWS or predictor.slow_calls >= SLOW_CALLS
    )
    if is_slow or not is_usual:
        try:
            # A few rows are bounded work, so they need not wait behind work that is not.
            async with asyncio.timeout(QUICK_SECONDS if is_small and count <= FEW_ROWS else None):
                body, (extra, seconds) = await context.produce(_timed, work, predictor.id)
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
    async with context.service.threads.turn(predictor.id):
        return await compute(_here, work, count, predictor)


async def in_helper(
    context: Context, predictor: Predictor, work: Work[Extra]
) -> tuple[Payload, Extra]:
    body, (extra, _) = await context.produce(_timed, work, predictor.id)
    return body, extra


async def explained(
    context: Context, predictor: Predictor, work: Work[Extra], rows: int
) -> tuple[Payload, Extra]:
    """Explain in a helper. If an outage keeps the model from it, explain a few rows here."""
    try:
        return await in_helper(context, predictor, work)
    except Unavailable as error:
        if rows > FEW_ROWS or error.code != "database_unavailable":
            raise
    async with context.service.threads.turn(predictor.id):
        return await compute(_here, work, 0, predictor)


def _here(work: Work[Extra], rows: int, predictor: Predictor) -> tuple[bytes, Extra]:
    started = time.thread_time()
    pieces, extra = work(predictor)
    body = b"".join(pieces)
    _note_pace(predictor, rows, time.thread_time() - started)
    return body, extra


def _note_pace(predictor: Predictor, rows: int, seconds: float) -> None:
    if rows:
        predictor.seconds_per_row = seconds / rows
        predictor.slow_calls = predictor.slow_calls + 1 if seconds > IN_PROCESS_SECONDS else 0


def _timed(
    work: Work[Extra], model_id: str, repository: Repository
) -> tuple[Iterable[bytes], tuple[Extra, float]]:
    predictor = repository.predictor(model_id)
    started = time.process_time()
    pieces, extra = work(predictor)
    return pieces, (extra, time.process_time() - started)
