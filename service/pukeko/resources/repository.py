"""Reading what is stored: typed records, and their data behind a cache bounded in bytes.

What an id names never changes, so nothing in the cache goes stale.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache

from pukeko.errors import Conflict, InvalidInput, NotFound
from pukeko.evaluation.held_out import HeldOut, load_held_out
from pukeko.evaluation.training import TrainingFacts
from pukeko.learners import algorithms
from pukeko.models import Model
from pukeko.models.archive import load_model
from pukeko.monitoring.reference import Reference
from pukeko.resources.base import AnyResource
from pukeko.resources.datasets import open_dataset
from pukeko.resources.models import ModelBrief
from pukeko.serving.predictor import Predictor
from pukeko.serving.ranges import TrainingRanges
from pukeko.store import Store
from pukeko.store.tenancy import Tenant
from pukeko.table import Dataset

Value = TypeVar("Value")

# Charged to every entry, so that very many small ones cannot outgrow the bound.
ENTRY_BYTES = 2**18


class SizedCache(LRUCache[Hashable, tuple[Any, int]]):
    """Holds (value, bytes) pairs. The newest always stays, however large: it is in use."""

    def __init__(self, most_bytes: int) -> None:
        super().__init__(most_bytes, lambda entry: min(entry[1] + ENTRY_BYTES, most_bytes))


@dataclass
class _Loaded:
    """One entry for both, since a predictor cached apart would keep an evicted model alive."""

    model: Model
    predictor: Predictor | None = None


class Repository:
    def __init__(self, store: Store, cache_bytes: int) -> None:
        self.store = store
        self._cache = SizedCache(cache_bytes)
        self._lock = Lock()

    def for_tenant(self, tenant: Tenant) -> "Repository":
        """It shares this one's cache, where each project has keys of its own."""
        repository = copy(self)
        repository.store = self.store.for_tenant(tenant)
        return repository

    def get(self, kind: type[AnyResource], resource_id: str) -> AnyResource:
        return kind.of(self.store.resources.get(kind.kind, resource_id))

    def finished(self, kind: type[AnyResource], resource_id: str) -> AnyResource:
        """As `get`, but refuse a resource whose work has not succeeded."""
        return kind.of(self.store.resources.finished(kind.kind, resource_id))

    def predictor(self, model_id: str) -> Predictor:
        loaded = self._loaded(model_id)
        if loaded.predictor is None:
            ranges = self.ranges(model_id, loaded.model)
            loaded.predictor = Predictor(loaded.model, model_id, ranges)
        return loaded.predictor

    def ranges(self, model_id: str, model: Model) -> TrainingRanges | None:
        reference = self.reference(model_id)
        return reference.ranges(model.schema) if reference else None

    def remember(self, key: Hashable, make: Callable[[], tuple[Value, int]]) -> Value:
        key = self.store.database.tenant.project, key
        with self._lock:
            entry: tuple[Value, int] | None = self._cache.get(key)
        if entry is None:
            entry = make()
            with self._lock:
                self._cache[key] = entry
        return entry[0]

    def dataset(self, dataset_id: str) -> Dataset:
        def load() -> tuple[Dataset, int]:
            dataset = open_dataset(self.store, dataset_id)
            return dataset, dataset.nbytes

        return self.remember(dataset_id, load)

    def model(self, model_id: str) -> Model:
        return self._loaded(model_id).model

    def _loaded(self, model_id: str) -> _Loaded:
        def load() -> tuple[_Loaded, int]:
            model, size = self.read_model(model_id)
            return _Loaded(model), size

        return self.remember(model_id, load)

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

    def reference(self, model_id: str) -> Reference | None:
        """None for a model that has none yet, such as one of 0.1.0, and for one that is gone."""

        def load() -> tuple[Reference, int]:
            data = self.store.blobs.read(model_id, "reference")
            return Reference.model_validate_json(data), 8 * len(data)

        with suppress(NotFound, Conflict):  # A damaged one must not stop predictions or their log.
            return self.remember((model_id, "reference"), load)
        return None

    def calibrated_reference(self, model: ModelBrief) -> Reference | None:
        """Return the reference with what the model's own evaluation shows, if it has one."""
        reference, evaluation = self.reference(model.id), model.evaluation
        if reference is None or evaluation is None:
            return reference
        return self.remember(
            (model.id, "calibrated"),
            lambda: (reference.with_held_out(self.held_out(evaluation)), 0),
        )

    def training_facts(self, model_id: str) -> TrainingFacts | None:
        """None for a model that came with no data, such as an expert's network."""
        data = self.store.blobs.read(model_id, "training")
        return TrainingFacts.model_validate_json(data) if data else None
