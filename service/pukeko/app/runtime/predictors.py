"""Models held ready to predict, so that a prediction needs no call to the database."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, cast

from pukeko.memory import give_back_freed_memory
from pukeko.resources.repository import Repository, SizedCache
from pukeko.serving.predictor import Predictor
from pukeko.store.aliases import Alias
from pukeko.store.records import MODEL_ID_START, not_found
from pukeko.store.tenancy import Tenant

LARGE_MODEL_BYTES = 2**22

# A project, and a name or an id in it.
_Address = tuple[str | None, str]


class Served(NamedTuple):
    """What a name stands for: a model, and the alias if it is one."""

    predictor: Predictor
    alias: Alias | None


class Predictors:
    """Touched only from the event loop. Everything in it is found by its project too."""

    def __init__(self, repository: Repository, cache_bytes: int) -> None:
        self._repository = repository
        self._cache = SizedCache(cache_bytes)
        self._aliases: dict[_Address, Alias] = {}
        self._loading: dict[_Address, asyncio.Task[tuple[Predictor, int]]] = {}
        # Refreshes take turns, so that an older reading never replaces a newer.
        self._refreshing = asyncio.Lock()

    async def get(self, tenant: Tenant, name: str) -> Served:
        """By a model's id or an alias."""
        alias = self._aliases.get((tenant.project, name)) or await self.alias(tenant, name)
        address = tenant.project, alias.model if alias else name
        if entry := self._cache.get(address):
            return Served(entry[0], alias)
        if address not in self._loading:
            reading = asyncio.to_thread(_read, self._repository.for_tenant(tenant), address[1])
            self._loading[address] = asyncio.create_task(reading)
            self._loading[address].add_done_callback(partial(self._keep, address))
        predictor, _ = await asyncio.shield(self._loading[address])
        return Served(predictor, alias)

    async def alias(self, tenant: Tenant, name: str) -> Alias | None:
        """Return None for a model's id. An alias may be so new that only the database has it."""
        if name.startswith(MODEL_ID_START):
            return None
        if (alias := self._aliases.get((tenant.project, name))) is None:
            alias = await asyncio.to_thread(
                self._repository.store.for_tenant(tenant).aliases.find, name
            )
        if alias is None:
            raise not_found("model", name)
        return alias

    async def refresh(self) -> None:
        """Learn where the aliases point, and drop the models that were deleted."""
        store = self._repository.store
        async with self._refreshing:
            held = {address[1]: address for address in cast(Iterable[_Address], self._cache)}
            existing = await asyncio.to_thread(store.resources.existing, set(held))
            # Read second: an alias that left a deleted model has then been seen to leave it.
            aliases = await asyncio.to_thread(store.aliases.all)
            self._aliases = {(alias.project, alias.name): alias for alias in aliases}
            for model_id in held.keys() - existing:
                self._cache.pop(held[model_id], None)

    def _keep(self, address: _Address, loading: asyncio.Task[tuple[Predictor, int]]) -> None:
        del self._loading[address]
        if not (loading.cancelled() or loading.exception()):
            self._cache[address] = loading.result()


def _read(repository: Repository, model_id: str) -> tuple[Predictor, int]:
    repository.store.resources.finished("model", model_id)
    model, size = repository.read_model(model_id)
    predictor = Predictor(model, model_id, repository.ranges(model_id, model))
    if size > LARGE_MODEL_BYTES:
        give_back_freed_memory()
    return predictor, size
