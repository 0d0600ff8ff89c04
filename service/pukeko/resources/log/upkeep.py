"""Rewriting a log's batches: merging small ones, erasing rows, and following a change of key.

Another server may rewrite a batch first. Then nothing is changed, and the search begins again.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby

import numpy as np
from pydantic_core import from_json

from pukeko.arrays import Bools, Floats
from pukeko.monitoring.batches import Batch, Chosen, Lookup, dump_arrays, load_lookup, load_outcomes
from pukeko.monitoring.entries import BATCH_BYTES, hash_key, key_of
from pukeko.resources.log.reading import Span
from pukeko.resources.log.writing import new_batch
from pukeko.store.aliases import Alias
from pukeko.store.log import Log, Outcomes, StoredBatch

# So many small batches are worth merging. The most keeps the write transaction short.
MIN_MERGED, MAX_MERGED = 50, 500


def merge_small_batches(log: Log, alias: Alias) -> None:
    small = [batch for batch in log.read(alias.serial) if batch.size < BATCH_BYTES // 2]
    small.sort(key=lambda batch: (batch.version, batch.key or "", batch.last_at))
    for _, alike in groupby(small, lambda batch: (batch.version, batch.key)):
        for run in _runs(list(alike)):
            _rewrite(log, run, run[0].key, lambda lookup: slice(None))


def follow_key(log: Log, alias: Alias) -> None:
    """Let rows be found by the alias's key that were logged under another, or under none."""
    while stale := [batch for batch in log.read(alias.serial) if batch.key != alias.key]:
        for batch in stale:
            _rewrite(log, [batch], alias.key, lambda lookup: slice(None))


def erase(log: Log, alias: Alias, span: Span, keys: Collection[str] = ()) -> int:
    """Erase the rows in the span, or only those of them with these keys. Return how many."""
    hashes = np.array([*filter(None, map(hash_key, keys))], np.uint64)

    def is_erased(lookup: Lookup) -> Bools:
        return span.holds(lookup.times) & (np.isin(lookup.keys, hashes) if keys else True)

    def concerned() -> Iterator[tuple[StoredBatch, int]]:
        for batch in log.read(alias.serial, ("lookup",), *span):
            if count := int(is_erased(load_lookup(batch.parts)).sum()):
                batch.parts.clear()
                yield batch, count

    if keys:
        follow_key(log, alias)
    erased = 0
    while found := list(concerned()):
        for batch, count in found:
            if count == batch.rows:
                erased += count * log.replace([batch.serial], None, erased=count)
            else:
                erased += count * _rewrite(log, [batch], batch.key, lambda own: ~is_erased(own))
    return erased


def as_outcomes(actual: Floats) -> Outcomes:
    return Outcomes(int(np.count_nonzero(~np.isnan(actual))), dump_arrays(actual))


def _runs(batches: Sequence[StoredBatch]) -> Iterator[list[StoredBatch]]:
    """Yield runs of neighbours that fill a batch, and the rest if they are many."""
    run: list[StoredBatch] = []
    size = 0
    for batch in batches:
        run.append(batch)
        size += batch.size
        if size >= BATCH_BYTES // 2 or len(run) == MAX_MERGED:
            yield run
            run, size = [], 0
    if len(run) >= MIN_MERGED:
        yield run


def _rewrite(
    log: Log, batches: Sequence[StoredBatch], key: str | None, keep: Callable[[Lookup], Chosen]
) -> bool:
    """Replace batches of one version by one, with the rows to `keep` and their outcomes."""
    old = log.read_whole([batch.serial for batch in batches])
    if len(old) < len(batches):
        return False
    whole = Batch.joined([Batch.load(batch.parts) for batch in old])
    if key != old[0].key:
        keys = np.array([key_of(from_json(line), key) for line in whole.lines], np.uint64)
        whole = whole._replace(lookup=whole.lookup._replace(keys=keys))
    kept = keep(whole.lookup)

    def carry(outcomes: list[bytes | None]) -> Outcomes:
        each = [load_outcomes(data, batch.rows) for data, batch in zip(outcomes, old, strict=True)]
        return as_outcomes(np.concatenate(each)[kept])

    new = new_batch(whole.take(kept), old[0].alias, old[0].version, key)
    return log.replace([batch.serial for batch in old], new, carry, len(whole.lines) - new.rows)
