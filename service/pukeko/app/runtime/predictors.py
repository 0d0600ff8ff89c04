"""Models held ready to predict, so that a prediction needs no call to the database."""

import asyncio

from pukeko.resources.repository import Repository, SizedCache
from pukeko.serving.predictor import Predictor


class Predictors:
    """Touched only from the event loop."""

    def __init__(self, repository: Repository, cache_bytes: int) -> None:
        self._repository = repository
        self._cache = SizedCache(cache_bytes)
        self._aliases: dict[str, str] = {}
        self._loading: dict[str, asyncio.Task[Predictor]] = {}
        # Refreshes take turns, so that an older reading never replaces a newer.
        self._refreshing = asyncio.Lock()

    async def get(self, name: str) -> Predictor:
        """By a model's id or an alias."""
        name = self._aliases.get(name, name)
        if entry := self._cache.get(name):
            predictor: Predictor = entry[0]
            return predictor
        if name not in self._loading:
            self._loading[name] = asyncio.create_task(self._load(name))
        return await asyncio.shield(self._loading[name])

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

    async def _load(self, name: str) -> Predictor:
        try:
            found = await asyncio.to_thread(
                self._repository.store.resources.finished, "model", name
            )
            if found.id != name:  # An alias that is new to us. Its model may be here already.
                return await self.get(found.id)
            model, size = await asyncio.to_thread(self._repository.read_model, name)
        finally:
            del self._loading[name]
        predictor = Predictor(model, name)
        self._cache[name] = predictor, size
        return predictor
