"""Choosing where a prediction runs: on the event loop, on a thread, or in a helper process."""

import asyncio
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import Payload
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
IN_PROCESS_CELLS = 20_000
# So few stay whatever the model's pace, which is not known at first.
FEW_ROWS = 10


async def placed(
    context: Context, predictor: Predictor, work: Work[Extra], rows: int, kept: int = 0
) -> tuple[Payload, Extra]:
    """Run work on so many rows, each with `kept` columns echoed, where it holds nobody up."""
    is_small = rows <= 1 or rows * (predictor.cells_per_row + kept) <= IN_PROCESS_CELLS
    seconds = predictor.seconds_per_row * rows
    if is_small and seconds < INLINE_SECONDS:
        return _here(work, rows, predictor)
    if not is_small or (rows > FEW_ROWS and seconds > IN_PROCESS_SECONDS):
        try:
            body, (extra, seconds) = await context.produce(_timed, work, predictor.id)
        except (Unavailable, NotFound) as error:
            # The helper could not load the model, and we still hold it.
            if not is_small or error.code not in ("database_unavailable", "deleted"):
                raise
        else:
            predictor.seconds_per_row = seconds / rows
            return body, extra
    async with context.service.threads.turn(predictor.id):
        return await asyncio.to_thread(_here, work, rows, predictor)


async def in_helper(
    context: Context, predictor: Predictor, work: Work[Extra]
) -> tuple[Payload, Extra]:
    body, (extra, _) = await context.produce(_timed, work, predictor.id)
    return body, extra


def _here(work: Work[Extra], rows: int, predictor: Predictor) -> tuple[bytes, Extra]:
    started = time.thread_time()
    pieces, extra = work(predictor)
    body = b"".join(pieces)
    if rows:
        predictor.seconds_per_row = (time.thread_time() - started) / rows
    return body, extra


def _timed(
    work: Work[Extra], model_id: str, repository: Repository
) -> tuple[Iterable[bytes], tuple[Extra, float]]:
    predictor = repository.predictor(model_id)
    started = time.process_time()
    pieces, extra = work(predictor)
    return pieces, (extra, time.process_time() - started)
