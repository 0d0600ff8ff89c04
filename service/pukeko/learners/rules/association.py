"""Mining the rules, items -> class, that have enough support and confidence."""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.features.class_cuts import TIE
from pukeko.kernels import kernel
from pukeko.learners.rules.items import Items
from pukeko.table.folds import rows_where

_COUNTS_AT_ONCE = 1_000_000


class Mined(NamedTuple):
    """itemsets: (rules, length), rising items padded with -1. The others are (rules,).

    right: the weight of the rule's class among the rows with its items; covered: of all classes.
    """

    itemsets: Ints
    labels: Ints
    right: Floats
    covered: Floats

    def ranked(self) -> "Mined":
        """Sort by confidence, then support, then fewer items, then column order."""
        confidence, support = self.right / self.covered, self.right / self.right.max(initial=0)
        lengths = (self.itemsets >= 0).sum(axis=1)
        keys = [-confidence.round(10), -support.round(10), lengths, *self.itemsets.T, self.labels]
        order = np.lexsort(keys[::-1])
        return Mined._make(part[order] for part in self)


class Limits(NamedTuple):
    """support: as a weight. length: items in a rule. itemsets: kept at each length."""

    support: float
    confidence: float
    length: int
    itemsets: int


def mine(items: Items, limits: Limits) -> tuple[Mined, bool]:
    """Return the rules in order of precedence, and whether `limits.itemsets` cut the search.

    Itemsets grow by one later item at a time. None is pursued that could only lead to rules that
    a shorter one precedes and covers, since those would never be chosen.
    """
    classes = len(items.table.schema.classes)
    parents = np.empty((1, 0), dtype=np.int32)
    parent_counts = items.table.class_weights[np.newaxis]
    found, was_cut = [], False
    for length in range(1, limits.length + 1):
        itemsets, counts = np.empty((0, length), dtype=np.int32), np.empty((0, classes))
        improves = np.empty((0, classes), dtype=np.bool_)
        step = max(_COUNTS_AT_ONCE // max(len(items) * classes, 1), 1)
        for start in range(0, len(parents), step):
            batch = slice(start, start + step)
            new_itemsets, new_counts, new_improves = _children(
                items, parents[batch], parent_counts[batch], limits.support
            )
            itemsets, counts = np.vstack([itemsets, new_itemsets]), np.vstack([counts, new_counts])
            improves = np.vstack([improves, new_improves])
            if len(itemsets) > limits.itemsets:
                kept, was_cut = _most_promising(counts, items, limits.itemsets), True
                itemsets, counts, improves = itemsets[kept], counts[kept], improves[kept]
        covered = counts.sum(axis=1, keepdims=True)
        needed = np.maximum(limits.support, limits.confidence * covered) * (1 - TIE)
        rules, labels = np.nonzero(improves & (counts >= needed))
        padded = np.pad(itemsets[rules], ((0, 0), (0, limits.length - length)), constant_values=-1)
        found.append(
            Mined(padded, labels.astype(np.int32), counts[rules, labels], covered[rules, 0])
        )
        is_mixed = np.count_nonzero(counts, axis=1) > 1
        parents, parent_counts = itemsets[is_mixed], counts[is_mixed]
    return Mined._make(map(np.concatenate, zip(*found, strict=True))).ranked(), was_cut


def _children(
    items: Items, parents: Ints, parent_counts: Floats, support: float
) -> tuple[Ints, Floats, Bools]:
    """The frequent itemsets, their class weights, and where they beat the parent's confidence."""
    table = items.table
    counts = np.zeros((len(parents), len(items), len(table.schema.classes)))
    columns = items.column_of[parents].astype(np.int32)
    _tally_children(items.codes, table.labels, table.weights, parents, columns, counts)
    parent, item = np.nonzero((counts >= support * (1 - TIE)).any(axis=2))
    child_counts, before = counts[parent, item], parent_counts[parent]
    covered, covered_before = (c.sum(axis=1, keepdims=True) for c in (child_counts, before))
    is_first = parents.shape[1] == 0
    improves = is_first | (child_counts / covered > before / covered_before + TIE)
    is_new = ~items.is_missing[item] & (covered < covered_before * (1 - TIE))[:, 0]
    itemsets = np.column_stack([parents[parent], item]).astype(np.int32)
    return itemsets[is_new], child_counts[is_new], improves[is_new]


def _most_promising(counts: Floats, items: Items, most: int) -> Ints:
    """Pick the most informative itemsets, an equal number per class so rare classes keep some."""
    prior = items.table.class_weights / items.table.class_weights.sum()
    covered, picked = counts.sum(axis=1), np.zeros(len(counts), dtype=np.bool_)
    share = max(most // int(np.count_nonzero(prior)), 1)
    for label in np.flatnonzero(prior):
        right = counts[:, label]
        gains = right * np.log((right + TIE) / (covered * prior[label]))
        bar = np.partition(gains, -share)[-share]
        picked |= gains > bar
        picked[np.flatnonzero(gains == bar)[: share - np.count_nonzero(gains > bar)]] = True
    return rows_where(picked)[:most]


@kernel
def _tally_children(
    codes: Ints, labels: Ints, weights: Floats, parents: Ints, columns: Ints, counts: Floats
) -> None:
    """Fill `counts`, (parents, items, classes), for the items of later columns.

    Parents come in dictionary order, so each reuses the rows of its predecessor's prefix.
    """
    length = parents.shape[1]
    rows = np.empty((length + 1, len(codes)), dtype=np.int32)
    sizes = np.full(length + 1, len(codes))
    for row in range(len(codes)):
        rows[0, row] = row
    for parent in range(len(parents)):
        shared = 0
        while parent and shared < length and parents[parent, shared] == parents[parent - 1, shared]:
            shared += 1
        for depth in range(shared, length):
            column, item, size = columns[parent, depth], parents[parent, depth], 0
            for row in rows[depth, : sizes[depth]]:
                rows[depth + 1, size] = row
                size += codes[row, column] == item
            sizes[depth + 1] = size
        first = columns[parent, length - 1] + 1 if length else 0
        for row in rows[length, : sizes[length]]:
            for column in range(first, codes.shape[1]):
                counts[parent, codes[row, column], labels[row]] += weights[row]
