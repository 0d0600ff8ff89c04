"""Threads that never wait for the database, so that no outage can take them all."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TypeVar

Result = TypeVar("Result")

_threads = ThreadPoolExecutor(thread_name_prefix="predict")


async def compute(function: Callable[..., Result], *arguments: object) -> Result:
    """As `asyncio.to_thread`, for work on what is in memory."""
    work = partial(copy_context().run, partial(function, *arguments))
    return await asyncio.get_running_loop().run_in_executor(_threads, work)
