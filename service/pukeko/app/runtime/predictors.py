"""Models held ready to predict, so that a prediction needs no call to the database."""

import asyncio
from functools import partial
from typing import NamedTuple

from pukeko.resources.repository import Repository, SizedCache
from pukeko.serving.predictor import Predictor
from pukeko.store.aliases import Alias
from pukeko.store.records import PREFIXES, not_found

_ID_START = PREFIXES["model"] + "_"


class Served(NamedTuple):
    """What a name stands for: a model, and the alias if it is one."""

    predictor: Predictor
    alias: Alias | None


class Predictors:
    """Touched only from the event loop."""

    def __init__(self, repository: Repository, cache_bytes: int) -> None:
        self._repository = repository
        self._cache = SizedCache(cache_bytes)
        self._aliases: dict[str, Alias] = {}
        self._loading: dict[str, asyncio.Task[tuple[Predictor, int]]] = {}
        # Refreshes take turns, so that an older reading never replaces a newer.
        self._refreshing = asyncio.Lock()

    async def get(self, name: str) -> Served:
        """By a model's id or an alias."""
        alias = self._aliases.get(name) or await self.alias(name)
        model_id = alias.model if alias else name
        if entry := self._cache.get(model_id):
            return Served(entry[0], alias)
        if model_id not in self._loading:
            self._loading[model_id] = asyncio.create_task(asyncio.to_thread(self._read, model_id))
            self._loading[model_id].add_done_callback(partial(self._keep, model_id))
        predictor, _ = await asyncio.shield(self._loading[model_id])
        return Served(predictor, alias)

    async def alias(self, name: str) -> Alias | None:
        """Return None for a model's id. An alias may be so new that only the database has it."""
        if name.startswith(_ID_START):
            return None
        aliases = self._repository.store.aliases
        if alias := self._aliases.get(name) or await asyncio.to_thread(aliases.find, name):
            return alias
        raise not_found("model", name)

    async def refresh(self) -> None:
        """Learn where the aliases point, and drop the models that were deleted."""
        store = self._repository.store
        async with self._refreshing:
            held = {str(model_id) for model_id in self._cache}
            existing = await asyncio.to_thread(store.resources.existing, held)
            # Read second: an alias that left a deleted model has then been seen to leave it.
            self._aliases = await asyncio.to_thread(store.aliases.all)
            for model_id in held - existing:
                self._cache.pop(model_id, None)

    def _read(self, model_id: str) -> tuple[Predictor, int]:
        self._repository.store.resources.finished("model", model_id)
        model, size = self._repository.read_model(model_id)
        return Predictor(model, model_id, self._repository.ranges(model_id, model)), size

    def _keep(self, model_id: str, loading: asyncio.Task[tuple[Predictor, int]]) -> None:
        del self._loading[model_id]
        if not (loading.cancelled() or loading.exception()):
            self._cache[model_id] = loading.result()
