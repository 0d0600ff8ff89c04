"""Build columns of text a block of rows at a time, holding each recurring word only once."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from pukeko.arrays import Bools, Codes
from pukeko.io.raw import MAX_DISTINCT_SHARE, Written, narrowed

_BATCH_CELLS = 1 << 15
_BLOCK_CELLS = 1 << 22
_MIN_WORDS_TO_MERGE = 1 << 17


class Gatherer:
    """Joins the parts of one column, in the order in which they are added."""

    def __init__(self) -> None:
        self._words: list[pa.Array] = []
        self._is_number: list[Bools] = []
        # Parts whose words have been merged, and parts whose words are still their own.
        self._settled: list[Codes] = []
        self._waiting: list[Written] = []
        self._distinct = self._waiting_words = 0
        self._words_recur = True

    def add(self, part: Written) -> None:
        self._waiting.append(part)
        self._waiting_words += len(part.words)
        # Merging reads every word again, so it waits until they have doubled.
        if len(self._waiting) > 1 and self._waiting_words > self._distinct + _MIN_WORDS_TO_MERGE:
            self._merge()

    def whole(self, name: str = "") -> Written:
        if len(self._waiting) == 1 and not self._settled:
            only = self._waiting.pop()
            return only if only.name == name else only.renamed(name)
        self._merge()
        codes, self._settled = np.concatenate(self._settled), []
        is_number = np.concatenate(self._is_number) if self._is_number else None
        return Written(name, pa.concat_arrays(self._words), codes, is_number)

    def _merge(self) -> None:
        if not self._waiting:
            return
        self._words += [part.words for part in self._waiting]
        self._is_number += [p.is_number for p in self._waiting if p.is_number is not None]
        start = self._distinct
        renumbered = np.arange(start, start + self._waiting_words)
        # Where some words are numbers, the number 1 and the text "1" must stay apart.
        if self._words_recur and not self._is_number:
            # Words are numbered as they first appear, so settled codes stay right.
            encoded = pa.chunked_array(self._words).dictionary_encode().combine_chunks()
            self._words, renumbered = [encoded.dictionary], encoded.indices.to_numpy()[start:]
        for part in self._waiting:
            own, renumbered = np.split(renumbered, [len(part.words)])
            self._settled.append(narrowed(own)[part.codes])
        self._distinct, self._waiting, self._waiting_words = sum(map(len, self._words)), [], 0
        self._words_recur = self._distinct <= MAX_DISTINCT_SHARE * sum(map(len, self._settled))


def written_columns(rows: Iterable[Sequence[str]], width: int) -> list[Written]:
    """Turn equally long rows into unnamed columns, in batches to hold few Python strings."""
    cells, size = chain.from_iterable(rows), width * max(64, _BATCH_CELLS // width)
    batches = iter(lambda: list(islice(cells, size)), [])
    gatherers, has_more = [Gatherer() for _ in range(width)], True
    while has_more:
        chunks: list[list[pa.Array]] = [[] for _ in range(width)]
        for batch in islice(batches, wanted := _BLOCK_CELLS // size + 1):
            for position, column in enumerate(chunks):
                column.append(pa.array(batch[position::width], pa.string()))
        has_more = len(chunks[0]) == wanted
        for gatherer, column in zip(gatherers, chunks, strict=True):
            gatherer.add(Written.of_strings("", pa.chunked_array(column, pa.string())))
    return [gatherer.whole() for gatherer in gatherers]
