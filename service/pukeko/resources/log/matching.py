"""Finding the logged predictions that outcomes belong to, and storing the outcomes with them."""

from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats
from pukeko.monitoring.batches import Hashes, as_moment, load_lookup, load_outcomes
from pukeko.monitoring.entries import hash_key, parse_id
from pukeko.monitoring.outcomes import Matches, Reason, SentOutcomes
from pukeko.resources.log.reading import signatures
from pukeko.resources.log.upkeep import as_outcomes, follow_key
from pukeko.resources.repository import Repository
from pukeko.store.aliases import Alias
from pukeko.store.log import Log, Outcomes

Places = NDArray[np.intp]

# What a search gives for each hash. The time is -1 where no row has it.
_FOUND = np.dtype(
    [("time", "i8"), ("serial", "i8"), ("version", "i8"), ("rows", "i8"), ("row", "i8")]
)
_LATEST_TIME = 2**52


class _Sought(NamedTuple):
    """(outcomes,) each: an id's time and number, or else a key's hash. 0 for none."""

    times: NDArray[np.int64]
    numbers: Hashes
    keys: Hashes


def store_outcomes(alias: Alias, sent: SentOutcomes, repository: Repository) -> Matches:
    log, signature = repository.store.log, signatures(alias, repository)
    values_for = cache(lambda version: sent.values_for(signature(version)))
    sought = _sought(sent)
    if sought.keys.any():
        follow_key(log, alias)
    failed: dict[int, Reason] = {}
    left = np.arange(len(sent.ids))
    while len(left):
        found = _find(log, alias, _Sought._make(array[left] for array in sought))
        by_batch: dict[int, list[int]] = defaultdict(list)
        for place, serial in enumerate(found["serial"].tolist()):
            by_batch[serial].append(place)
        for row in left[by_batch.pop(-1, [])].tolist():
            failed[row] = "unknown_id" if sent.ids[row] else "unknown_key"
        moved: list[int] = []
        for serial, places in by_batch.items():
            rows, here = left[places], found[places]
            values, reasons = values_for(int(here["version"][0]))
            is_good = ~np.isnan(values[rows])
            failed.update((row, reasons[row]) for row in rows[~is_good].tolist())
            good = rows[is_good]
            revise = partial(_revised, int(here["rows"][0]), here["row"][is_good], values[good])
            if len(good) and not log.set_outcomes(serial, revise, len(good)):
                moved += good.tolist()  # Their batch has been rewritten since the search.
        left = np.array(moved, np.intp)
    return sent.matches(failed)


def _sought(sent: SentOutcomes) -> _Sought:
    ids = np.array([parse_id(word) or (0, 0) for word in sent.ids], np.uint64).reshape(-1, 2)
    keys = [0 if id else hash_key(key) for id, key in zip(sent.ids, sent.keys, strict=True)]
    return _Sought(ids[:, 0].astype(np.int64), ids[:, 1], np.array(keys, np.uint64))


def _find(log: Log, alias: Alias, sought: _Sought) -> NDArray[np.void]:
    found = np.full(len(sought.keys), -1, _FOUND)
    if (times := sought.times[sought.numbers > 0]).size:
        by_id = _latest(log, alias, "numbers", sought.numbers, times.min(), times.max())
        found[sought.numbers > 0] = by_id[sought.numbers > 0]
    if sought.keys.any():
        found[sought.keys > 0] = _latest(log, alias, "keys", sought.keys)[sought.keys > 0]
    return found


def _latest(
    log: Log, alias: Alias, field: str, hashes: Hashes, since: int = 0, until: int = _LATEST_TIME
) -> NDArray[np.void]:
    """Return, for each hash, the latest row that has it in that field of its `Lookup`."""
    wanted, places = np.unique(hashes, return_inverse=True)
    found = np.full(len(wanted), -1, _FOUND)
    for batch in log.read(alias.serial, ("lookup",), as_moment(since), as_moment(until)):
        if as_moment(found["time"][wanted > 0].min()) > batch.last_at:
            break
        lookup = load_lookup(batch.parts)
        own = getattr(lookup, field)
        at = wanted.searchsorted(own).clip(max=len(wanted) - 1)
        rows = np.flatnonzero((wanted[at] == own) & (lookup.times > found["time"][at]))
        rows = rows[np.argsort(lookup.times[rows], kind="stable")]
        columns = lookup.times[rows], batch.serial, batch.version, batch.rows, rows
        for name, column in zip(_FOUND.names or (), columns, strict=True):
            found[name][at[rows]] = column
    return found[places]


def _revised(rows: int, places: Places, values: Floats, old: bytes | None) -> Outcomes:
    actual = load_outcomes(old, rows)
    actual[places] = values
    return as_outcomes(actual)
