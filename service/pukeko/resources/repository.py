"""Reading what is stored: typed records, and their data behind a cache bounded in bytes.

What an id names never changes, so nothing in the cache goes stale.
"""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

from pukeko.errors import Conflict, InvalidInput
from pukeko.evaluation.held_out import HeldOut, load_held_out
from pukeko.evaluation.training import TrainingFacts
from pukeko.io.storage import is_version_1, load_dataset, load_version_1
from pukeko.learners import algorithms
from pukeko.models import Model
from pukeko.models.archive import load_model
from pukeko.resources.base import AnyResource
from pukeko.resources.datasets import DatasetBrief
from pukeko.serving.predictor import Predictor
from pukeko.store import Store
from pukeko.table import Dataset

Value = TypeVar("Value")

# Charged to every entry, so that very many small ones cannot outgrow the bound.
ENTRY_BYTES = 2**18


class SizedCache(LRUCache[Hashable, tuple[Any, int]]):
    """Holds (value, bytes) pairs. The newest always stays, however large: it is in use."""

    def __init__(self, most_bytes: int) -> None:
        super().__init__(most_bytes, lambda entry: min(entry[1] + ENTRY_BYTES, most_bytes))


class Repository:
    def __init__(self, store: Store, cache_bytes: int) -> None:
        self.store = store
        self._cache = SizedCache(cache_bytes)
        self._lock = Lock()

    def get(self, kind: type[AnyResource], resource_id: str) -> AnyResource:
        return kind.of(self.store.resources.get(kind.kind, resource_id))

    def finished(self, kind: type[AnyResource], resource_id: str) -> AnyResource:
        """As `get`, but refuse a resource whose work has not succeeded."""
        return kind.of(self.store.resources.finished(kind.kind, resource_id))

    def predictor(self, model_id: str) -> Predictor:
        return Predictor(self.model(model_id), model_id)

    def remember(self, key: Hashable, make: Callable[[], tuple[Value, int]]) -> Value:
        with self._lock:
            entry: tuple[Value, int] | None = self._cache.get(key)
        if entry is None:
            entry = make()
            with self._lock:
                self._cache[key] = entry
        return entry[0]

    def dataset(self, dataset_id: str) -> Dataset:
        def load() -> tuple[Dataset, int]:
            blob = self.store.blobs.read(dataset_id, "rows")
            if is_version_1(blob):
                dataset = load_version_1(blob, self.get(DatasetBrief, dataset_id).read_as)
            else:
                dataset = load_dataset(blob)
            return dataset, dataset.nbytes

        return self.remember(dataset_id, load)

    def model(self, model_id: str) -> Model:
        return self.remember(model_id, lambda: self.read_model(model_id))

    def read_model(self, model_id: str) -> tuple[Model, int]:
        data = self.store.blobs.read(model_id, "model")
        algorithms()  # A plug-in's own model form is known only once it has been imported.
        try:
            return load_model(data, trusted=True), len(data)
        except InvalidInput as error:  # The fault is in our state, and not in this request.
            raise Conflict(error.code, error.detail) from error

    def held_out(self, evaluation_id: str) -> HeldOut:
        def load() -> tuple[HeldOut, int]:
            data = self.store.blobs.read(evaluation_id, "predictions")
            return load_held_out(data), 2 * len(data)

        return self.remember(evaluation_id, load)

    def training_facts(self, model_id: str) -> TrainingFacts | None:
        """None for a model that came with no data, such as an expert's network."""
        data = self.store.blobs.read(model_id, "training")
        return TrainingFacts.model_validate_json(data) if data else None
