"""The unit of work that crosses to another process."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from pukeko.jobs.database_link import DatabaseLink
from pukeko.kernels import thread_budget
from pukeko.learners.memory import memory_limit
from pukeko.resources.repository import Repository
from pukeko.settings import CORES, Settings
from pukeko.store import Store
from pukeko.store.tenancy import Tenant

Result = TypeVar("Result")
# A task can be pickled and run twice, and names its data by id.
WorkerTask = Callable[[Repository], Result]


def portable(
    task: WorkerTask[Result],
    tenant: Tenant,
    settings: Settings,
    spread: bool = False,
    *,
    stays_here: bool = False,
) -> Callable[[], Result]:
    """Bundle a task with all that a worker needs to run it. `spread` lets it use every core.

    It holds the database's password only if it `stays_here`, in a child of this server.
    """
    database = settings.database if stays_here else DatabaseLink.to(settings.database)
    limit = settings.task_memory_bytes if settings.knows_workers_memory else math.inf
    return partial(_perform, task, tenant, database, settings.cache_bytes, limit, spread)


def _perform(
    task: WorkerTask[Result],
    tenant: Tenant,
    database: str | DatabaseLink,
    cache_bytes: int,
    limit: float,
    spread: bool,
) -> Result:
    memory_limit.set(limit)
    thread_budget.set(CORES if spread else 1)
    return task(_repository(database, cache_bytes).for_tenant(tenant))


@cache
def _repository(database: str | DatabaseLink, cache_bytes: int) -> Repository:
    """A worker's own connection and cache."""
    return Repository(
        Store(database) if isinstance(database, str) else database.open(), cache_bytes
    )
