"""Turning entries into the batches that the store takes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pukeko.monitoring.batches import Batch, as_moment
from pukeko.monitoring.entries import Entry, as_batches
from pukeko.resources.repository import Repository
from pukeko.store.aliases import Alias
from pukeko.store.log import NewBatch
from pukeko.table import Schema


class Destination(NamedTuple):
    """Where predictions are logged. alias: its serial."""

    project: str
    alias: int
    version: int
    model: str
    key: str | None

    @staticmethod
    def of(alias: Alias) -> "Destination":
        return Destination(alias.project, alias.serial, alias.version, alias.model, alias.key)


def packed(
    entries: Sequence[Entry], to: Destination, schema: Schema, repository: Repository
) -> Iterator[NewBatch]:
    reference, names = repository.reference(to.model), [f.name for f in schema.features]
    for batch in as_batches(entries, names, reference.histograms if reference else ()):
        yield new_batch(batch, to.alias, to.version, to.key)


def new_batch(batch: Batch, alias: int, version: int, key: str | None) -> NewBatch:
    times, size = batch.lookup.times, int(batch.row_sizes.sum())
    first_at, last_at = as_moment(times.min()), as_moment(times.max())
    return NewBatch(alias, version, key, len(times), size, first_at, last_at, *batch.dump())
