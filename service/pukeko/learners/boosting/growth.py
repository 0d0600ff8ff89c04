"""Growing one of the booster's trees from histograms of gradients, best leaf first (Ke, 2017).

So that threads can share a large table, its rows are cut into shards, and a wave of its best leaves
is split at once. Both follow from the table's size alone, so threads change no sum and no choice.
"""

# ruff: noqa: NPY002  In kernels, `np.random` is a generator of the thread's own.
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Floats, Ints
from pukeko.kernels import Crew, borrowing_kernel, kernel
from pukeko.learners.boosting.splits import (
    GRADIENT,
    HESSIAN,
    MIN_HESSIAN,
    ROWS,
    Data,
    Limits,
    Nodes,
    choose_split,
)

Rows = NDArray[np.uint32]

# Each shard has histograms of its own to clear and add up, which only many rows repay.
MIN_ROWS_TO_SHARD, ROWS_IN_A_SHARD, MAX_SHARDS = 20_000, 100_000, 16
# A wave takes only leaves that would very likely have had their turn one by one: those with this
# share of the best gain, up to this share of the splits that remain.
WAVE_GAIN_SHARE, WAVE_SPLIT_SHARE, MAX_WAVE = 0.2, 0.5, 12
# Not plain numbers, for each of which numba would compile a callee again.
FIRST, NO_SEED = cast(int, np.int64(0)), cast(int, np.int64(-1))


class Work(NamedTuple):
    """What growing needs besides the tree itself.

    drawn: (rows,) in each shard's stretch, the round's sample and then the other rows.
    rows, spare: (rows,) the same, in the order of the tree's leaves; and scratch.
    spans: (nodes, shards, 4) a node's stretch of the sampled `rows`, then of the others.
    histograms: (leaves, bins, 3). A larger child's is its parent's less its sibling's.
    slots: (nodes,) which of them is each node's.
    parts: (wave, shards - 1, bins, 3) what the shards after the first add to a histogram.
    wave: the nodes that are being split.
    """

    drawn: Rows
    rows: Rows
    spare: Rows
    spans: NDArray[np.int64]
    histograms: Floats
    slots: Ints
    parts: Floats
    wave: Ints

    @classmethod
    def of(cls, data: Data, limits: Limits, is_shared: bool) -> "Work":
        count, bins, nodes = len(data.cells), data.starts[-1], 2 * limits.max_leaves
        shards, wave = 1, MAX_WAVE if is_shared else 1
        if is_shared and count >= MIN_ROWS_TO_SHARD:
            # A power of two, which the usual numbers of cores divide.
            shards = min(2 ** max(count // ROWS_IN_A_SHARD, 2).bit_length() // 2, MAX_SHARDS)
        spans = np.empty((nodes, shards, 4), dtype=np.int64)
        edges = np.arange(shards + 1) * count // shards
        spans[0, :, 0], spans[0, :, 3] = edges[:-1], edges[1:]
        return cls(
            drawn=np.empty(count, dtype=np.uint32),
            rows=np.empty(count, dtype=np.uint32),
            spare=np.empty(count, dtype=np.uint32),
            spans=spans,
            histograms=np.empty((limits.max_leaves, bins, 3)),
            slots=np.zeros(nodes, dtype=np.int32),
            parts=np.empty((wave, shards - 1, bins, 3)),
            wave=np.empty(wave, dtype=np.int32),
        )


@kernel
def grow(data: Data, limits: Limits, work: Work, slopes: Floats, nodes: Nodes) -> int:
    """Grow a tree into `nodes`, on one shard and a leaf at a time, and return how many it has.

    slopes: (rows, 2) each row's gradient and hessian.
    """
    _fill_root(data, work, slopes, FIRST)
    _examine_root(data, limits, work, nodes, NO_SEED)
    count = one = FIRST + 1
    while _split_best(data, limits, work, nodes, count):
        count += 2
        is_last = count + 2 >= 2 * limits.max_leaves
        _divide(data, work, slopes, nodes, is_last, one, one, FIRST)
        if not is_last:
            _examine_children(data, limits, work, nodes, NO_SEED, FIRST)
    return count


def grow_in_waves(
    data: Data, limits: Limits, work: Work, slopes: Floats, nodes: Nodes, seed: int, crew: Crew
) -> int:
    """As `grow`, with each stage shared among a crew."""
    shards = work.spans.shape[1]
    crew.run(partial(_fill_root, data, work, slopes), shards)
    _examine_root(data, limits, work, nodes, seed)
    count = 1
    while width := _split_best(data, limits, work, nodes, count):
        count += 2 * width
        is_last = count + 2 >= 2 * limits.max_leaves
        pieces = shards if shards > 1 else width
        crew.run(partial(_divide, data, work, slopes, nodes, is_last, width, pieces), pieces)
        if not is_last:
            crew.run(partial(_examine_children, data, limits, work, nodes, seed + count), width)
    return count


@borrowing_kernel
def write_values(nodes: Nodes, limits: Limits, rate: float, values: Floats) -> None:
    for at, node in enumerate(nodes):
        values[at] = -rate * node["gradient"] / (node["hessian"] + limits.l2 + MIN_HESSIAN)


@borrowing_kernel
def add_tree(
    work: Work, nodes: Nodes, values: Floats, scores: Floats, output: int, shard: int
) -> None:
    """Add the value of its leaf to the score of each row of a shard, sampled or not."""
    for node in range(len(nodes)):
        if nodes[node]["first_child"] == 0:
            span, value = work.spans[node, shard], values[node]
            for part in (0, 2):
                for row in work.rows[span[part] : span[part + 1]]:
                    scores[row, output] += value


@borrowing_kernel
def _fill_root(data: Data, work: Work, slopes: Floats, shard: int) -> None:
    span = work.spans[0, shard]
    rows, drawn = work.rows[span[0] : span[3]], work.drawn[span[0] : span[3]]
    for at in range(len(rows)):
        rows[at] = drawn[at]
    _fill_part(data, work, slopes, 0, 0, shard)


@kernel
def _examine_root(data: Data, limits: Limits, work: Work, nodes: Nodes, seed: int) -> None:
    """Total the root and choose its split. NO_SEED goes on with the thread's draws."""
    if seed >= 0:
        np.random.seed(seed)
    root, histogram = nodes[0], _gather(work, 0, 0)
    root["gradient"] = histogram[: data.starts[1], GRADIENT].sum()
    root["hessian"] = histogram[: data.starts[1], HESSIAN].sum()
    root["rows"] = histogram[: data.starts[1], ROWS].sum()
    root["depth"] = root["first_child"] = 0
    choose_split(data, limits, histogram, root, np.empty(256, dtype=np.int64), np.empty(256))


@borrowing_kernel
def _split_best(data: Data, limits: Limits, work: Work, nodes: Nodes, count: int) -> int:
    """Make the children of the next wave, after the first `count` nodes, and return its width."""
    remaining = limits.max_leaves - (count + 1) // 2
    most = min(int(np.ceil(WAVE_SPLIT_SHARE * remaining)), len(work.wave))
    for place in range(most):
        parent = _best_leaf(nodes, count)
        if parent < 0:
            return place
        if place and nodes[parent]["gain"] < WAVE_GAIN_SHARE * nodes[work.wave[0]]["gain"]:
            return place
        first, work.wave[place] = count + 2 * place, parent
        _split(data, work.histograms[work.slots[parent]], nodes, parent, first)
        small, large = _children_by_size(nodes, parent)
        work.slots[small], work.slots[large] = first // 2 + 1, work.slots[parent]
    return most


@borrowing_kernel
def _divide(
    data: Data,
    work: Work,
    slopes: Floats,
    nodes: Nodes,
    is_last: bool,
    width: int,
    pieces: int,
    piece: int,
) -> None:
    """Send rows to the wave's children, and count the smaller ones: one piece of that work."""
    spans, shards = work.spans, work.spans.shape[1]
    for task in range(piece, width * shards, pieces):
        place, shard = divmod(task, shards)
        parent = work.wave[place]
        first = nodes[parent]["first_child"]
        for part in (0, 2):
            start, end = spans[parent, shard, part], spans[parent, shard, part + 1]
            rows, spare = work.rows[start:end], work.spare[start:end]
            middle = start + _partition(data, nodes[parent], rows, spare)
            spans[first, shard, part], spans[first, shard, part + 1] = start, middle
            spans[first + 1, shard, part], spans[first + 1, shard, part + 1] = middle, end
        if not is_last:
            _fill_part(data, work, slopes, _children_by_size(nodes, parent)[0], place, shard)


@kernel
def _examine_children(
    data: Data, limits: Limits, work: Work, nodes: Nodes, seed: int, place: int
) -> None:
    """Choose the splits of the children of one node of the wave. seed: as in `_examine_root`."""
    if seed >= 0:
        np.random.seed(seed - place)
    small, large = _children_by_size(nodes, work.wave[place])
    _add(work.histograms[work.slots[large]], _gather(work, small, place), -1.0)
    order, keys = np.empty(256, dtype=np.int64), np.empty(256)
    for child in (small, large):
        choose_split(data, limits, work.histograms[work.slots[child]], nodes[child], order, keys)


@borrowing_kernel
def _children_by_size(nodes: Nodes, parent: int) -> tuple[int, int]:
    first = nodes[parent]["first_child"]
    is_right_smaller = int(nodes[first + 1]["rows"] < nodes[first]["rows"])
    return first + is_right_smaller, first + 1 - is_right_smaller


@borrowing_kernel
def _fill_part(data: Data, work: Work, slopes: Floats, node: int, place: int, shard: int) -> None:
    histogram = work.parts[place, shard - 1] if shard else work.histograms[work.slots[node]]
    span = work.spans[node, shard]
    _fill(data, slopes, work.rows[span[0] : span[1]], histogram)


@kernel
def _gather(work: Work, node: int, place: int) -> Floats:
    """Return a node's histogram, with every shard's part added."""
    histogram: Floats = work.histograms[work.slots[node]]
    for shard in range(work.parts.shape[1]):
        _add(histogram, work.parts[place, shard], 1.0)
    return histogram


@borrowing_kernel
def _fill(data: Data, slopes: Floats, rows: Rows, histogram: Floats) -> None:
    flat = histogram.reshape(-1)
    flat[:] = 0
    cells, starts = data.cells, data.starts
    for row in rows:
        gradient, hessian = slopes[row, GRADIENT], slopes[row, HESSIAN]
        for feature in range(cells.shape[1]):
            at = np.uint32(3) * (np.uint32(starts[feature]) + np.uint32(cells[row, feature]))
            flat[at] += gradient
            flat[at + np.uint32(HESSIAN)] += hessian
            flat[at + np.uint32(ROWS)] += 1


@borrowing_kernel
def _add(whole: Floats, part: Floats, sign: float) -> None:
    flat, other = whole.reshape(-1), part.reshape(-1)
    for at in range(len(flat)):
        flat[at] += sign * other[at]


@borrowing_kernel
def _best_leaf(nodes: Nodes, count: int) -> int:
    best, most = -1, 0.0
    for node in range(count):
        if nodes[node]["first_child"] == 0 and nodes[node]["gain"] > most:
            best, most = node, nodes[node]["gain"]
    return best


@borrowing_kernel
def _goes_right(node: np.void, bin_: int) -> int:
    return int(node["right"][bin_ >> 3] >> (bin_ & 7) & 1)


@borrowing_kernel
def _split(data: Data, histogram: Floats, nodes: Nodes, parent: int, first: int) -> None:
    """Make the two children of a node whose split is chosen."""
    node = nodes[parent]
    node["first_child"] = first
    for child in (nodes[first], nodes[first + 1]):
        child["gradient"] = child["hessian"] = child["rows"] = child["gain"] = 0.0
        child["depth"], child["first_child"] = node["depth"] + 1, 0
    start = data.starts[node["feature"]]
    for at in range(start, data.starts[node["feature"] + 1]):
        child = nodes[first + _goes_right(node, at - start)]
        child["gradient"] += histogram[at, GRADIENT]
        child["hessian"] += histogram[at, HESSIAN]
        child["rows"] += histogram[at, ROWS]


@borrowing_kernel
def _partition(data: Data, node: np.void, rows: Rows, spare: Rows) -> int:
    """Move the rows that go left to the front, in their order, and return how many they are."""
    left, right, feature = np.uint32(0), np.uint32(0), np.uint32(node["feature"])
    for row in rows:
        goes_right = np.uint32(_goes_right(node, data.cells[row, feature]))
        # Both are written and one is kept, since a branch here could not be foreseen.
        rows[left], spare[right] = row, row
        left, right = np.uint32(left + 1 - goes_right), np.uint32(right + goes_right)
    for at in range(right):
        rows[left + at] = spare[at]
    return int(left)
