"""One call's predictions on their way to the log, and the ids and keys that find them again."""

import hashlib
import re
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json, to_json

from pukeko.arrays import Bools, Floats, Ints
from pukeko.errors import quoted
from pukeko.io.as_written import kept_columns
from pukeko.io.encoder import flattened
from pukeko.io.raw import RawTable, spell
from pukeko.monitoring.batches import Answers, Batch, Lookup
from pukeko.monitoring.histograms import Histogram, all_bins
from pukeko.notices import MAX_ROWS_LISTED, Notice
from pukeko.serving.predictor import Predicted
from pukeko.table.cells.words import match_names, tidy
from pukeko.table.texts import stacked

Row = Mapping[str, Any]

BATCH_BYTES = 4 * 2**20
_CELLS_AT_ONCE = 100_000
_ID = re.compile("pred_([0-9a-f]{13})([0-9a-f]{16})")


class Entry(NamedTuple):
    """The rows that one call answered. Their ids' numbers count up from `first_number`."""

    time: int
    first_number: int
    x: Floats
    outputs: Floats
    labels: Ints
    lines: list[bytes]
    keys: list[int]

    @property
    def size(self) -> int:
        """Roughly the memory that it holds."""
        return 1000 + 2 * sum(map(len, self.lines)) + self.x.nbytes + self.outputs.nbytes


def enter(
    predicted: Predicted, rows: Iterable[Row], key: str | None, is_data: Bools | None = None
) -> tuple[Predicted, Entry]:
    """Return the predictions with their ids, and what to log.

    A refused row gets no id, and nor does one that `is_data` marks as blank or as a total.
    """
    x, outputs, labels, count = predicted.x, predicted.outputs, predicted.labels, len(predicted.x)
    places: Sequence[int] = range(count)
    if predicted.errors or is_data is not None:
        wanted = np.ones(count, np.bool_) if is_data is None else is_data.copy()
        wanted[list(predicted.errors)] = False
        x, outputs, labels, rows = (
            x[wanted],
            outputs[wanted],
            labels[wanted],
            compress(rows, wanted),
        )
        places = np.flatnonzero(wanted).tolist()
    entry = Entry(time.time_ns() // 1000, secrets.randbits(63), x, outputs, labels, [], [])
    ids, notices = [""] * count, predicted.notices
    for number, (place, row) in enumerate(zip(places, rows, strict=True), entry.first_number):
        ids[place] = prediction_id(entry.time, number)
        entry.lines.append(to_json(row, inf_nan_mode="null"))
        entry.keys.append(key_of(row, key))
    if key is not None and not all(entry.keys):
        notices += (_no_key(key, [p for p, k in zip(places, entry.keys, strict=True) if not k]),)
    return predicted._replace(ids=ids, notices=notices), entry


def rows_of(table: RawTable) -> Iterator[Row]:
    """Yield a file's rows as they were written."""
    names = [column.name for column in table.columns]
    step = _CELLS_AT_ONCE // len(names) + 1
    for start in range(0, len(table), step):
        columns = kept_columns(table.take(slice(start, start + step)), names)
        for values in zip(*columns.values(), strict=True):
            yield dict(zip(names, values, strict=True))


def as_batches(
    entries: Sequence[Entry], names: Sequence[str], histograms: Sequence[Histogram]
) -> Iterator[Batch]:
    """Join one version's entries, and cut them into batches. names: its model's features'."""
    times, first_numbers, xs, outputs, labels, _, _ = zip(*entries, strict=True)
    lines = [line for entry in entries for line in entry.lines]
    counts = np.array([len(entry.lines) for entry in entries])
    offsets = np.arange(len(lines)) - np.repeat(counts.cumsum() - counts, counts)
    lookup = Lookup(
        np.repeat(np.array(times, np.int64), counts),
        np.repeat(np.array(first_numbers, np.uint64), counts) + offsets.astype(np.uint64),
        np.array([key for entry in entries for key in entry.keys], np.uint64),
    )

    def word_at(row: int, feature: int) -> str:
        return spell(value_in(from_json(lines[row]), names[feature]))

    x = stacked(xs)
    answers = Answers(
        np.concatenate(labels), np.concatenate(outputs), all_bins(histograms, x, word_at)
    )
    whole = Batch(lookup, answers, np.asarray(x), lines)
    cuts = np.flatnonzero(np.diff(whole.row_sizes.cumsum() // BATCH_BYTES)) + 1
    return (whole.take(slice(*ends)) for ends in pairwise([0, *cuts, len(lines)]) if lines)


def prediction_id(time: int, number: int) -> str:
    """The time in it tells which batches to look in."""
    return f"pred_{time:013x}{number:016x}"


def parse_id(word: str) -> tuple[int, int] | None:
    found = _ID.fullmatch(word)
    return None if found is None else (int(found[1], 16), int(found[2], 16))


def key_of(row: Row, key: str | None) -> int:
    return 0 if key is None else hash_key(spell(value_in(row, key)))


def hash_key(word: str) -> int:
    if not (word := tidy(word)):
        return 0
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest()) or 1


def value_in(row: Row, name: str) -> Any:
    """Return a row's value for a column, found as a model finds its own, or None."""
    if name in row:
        return row[name]
    flat = dict(flattened(row))
    return flat[matches[name]] if (matches := match_names([name], flat)) else None


def _no_key(key: str, rows: list[int]) -> Notice:
    others = f", and {len(rows) - 1:,} more," if len(rows) > 1 else ""
    return Notice(
        code="no_key",
        message=f"Row {rows[0]} (counted from 0){others} came without {quoted(key)}, the alias's "
        "key. Such a row is logged, but only its id can find it. Send that column.",
        column=key,
        rows=tuple(rows[:MAX_ROWS_LISTED]),
    )
