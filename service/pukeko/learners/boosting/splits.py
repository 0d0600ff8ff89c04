"""The best split of one of the booster's nodes, from its histogram of gradients."""

# ruff: noqa: NPY002  In kernels, `np.random` is a generator of the thread's own.
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pukeko.arrays import Bools, Floats, Ints
from pukeko.kernels import borrowing_kernel
from pukeko.learners.boosting.bins import MISSING_BIN, Bytes

Nodes = NDArray[np.void]

# `cut` is the last bin that goes left, and `right` has a bit for each bin that goes right.
NODE = np.dtype(
    [
        ("feature", np.int32),
        ("first_child", np.int32),
        ("cut", np.int32),
        ("depth", np.int32),
        ("gain", np.float64),
        ("gradient", np.float64),
        ("hessian", np.float64),
        ("rows", np.float64),
        ("right", np.uint8, 32),
    ]
)
# The three sums that a histogram keeps for each bin.
GRADIENT, HESSIAN, ROWS = range(3)
MIN_HESSIAN = 1e-3
MAX_BINS_TRIED_IN_FULL = 8
# Added to a category's hessian when categories are ranked, so that rare ones stay in the middle.
CATEGORY_SMOOTHING = 10.0


class Data(NamedTuple):
    """As in `Bins`. starts: (features + 1,) where each feature's bins lie in a histogram."""

    cells: Bytes
    starts: Ints
    is_unordered: Bools


class Limits(NamedTuple):
    """random_cuts: a number offers one cut, drawn at random, in place of its best."""

    max_leaves: int
    max_depth: int
    min_leaf: float
    l2: float
    feature_share: float
    random_cuts: bool


@borrowing_kernel
def choose_split(
    data: Data,
    limits: Limits,
    histogram: Floats,
    node: np.void,
    order: NDArray[np.int64],
    keys: Floats,
) -> None:
    """Write the node's best split into it, with a gain of 0 if it has none."""
    node["gain"] = 0.0
    if node["rows"] < 2 * limits.min_leaf or node["depth"] >= limits.max_depth:
        return
    features = len(data.is_unordered)
    wanted = max(round(limits.feature_share * features), 1)
    for feature in range(features):
        # Selection sampling: exactly `wanted` features compete (Knuth's algorithm S).
        if np.random.random() * (features - feature) >= wanted:
            continue
        wanted -= 1
        own = histogram[data.starts[feature] : data.starts[feature + 1]]
        filled = _rank_bins(own, data.is_unordered[feature], node, order, keys)
        if filled == 0:
            continue
        gain, last, missing_right = _best_cut(own, order[:filled], limits, node)
        if gain > node["gain"]:
            node["gain"], node["feature"] = gain, feature
            _mark_right(node, order[:filled], last, missing_right, data.is_unordered[feature])


@borrowing_kernel
def _rank_bins(
    bins: Floats, is_unordered: bool, node: np.void, order: NDArray[np.int64], keys: Floats
) -> int:
    """List the known bins that hold rows in `order`, and return how many there are.

    Categories are ranked by their own best value, so that the best set is a first part of them.
    """
    filled = 0
    for bin_ in range(1, len(bins)):
        order[np.uint32(filled)] = bin_
        filled += bins[bin_, ROWS] > 0
    if is_unordered:
        mean = node["gradient"] / (node["hessian"] + MIN_HESSIAN)
        for done in range(filled):
            bin_, at = order[done], done
            hessian = bins[bin_, HESSIAN]
            key = (bins[bin_, GRADIENT] - mean * hessian) / (hessian + CATEGORY_SMOOTHING)
            while at and keys[at - 1] > key:
                order[at], keys[at] = order[at - 1], keys[at - 1]
                at -= 1
            order[at], keys[at] = bin_, key
    return filled


@borrowing_kernel
def _best_cut(
    bins: Floats, order: NDArray[np.int64], limits: Limits, node: np.void
) -> tuple[float, int, bool]:
    """Return the gain, the last place in `order` that goes left, and whether missing goes right."""
    total_gradient, total_hessian, total_rows = node["gradient"], node["hessian"], node["rows"]
    unsplit = total_gradient**2 / (total_hessian + limits.l2 + MIN_HESSIAN)
    best, best_last, missing_right = unsplit * (1 + 1e-9), -1, True
    has_missing = bins[MISSING_BIN, ROWS] > 0
    is_drawn = limits.random_cuts and len(order) > MAX_BINS_TRIED_IN_FULL
    first = int(np.random.random() * (len(order) - 1)) if is_drawn else 0
    for missing_left in range(1 + has_missing):
        gradient = missing_left * bins[MISSING_BIN, GRADIENT]
        hessian = missing_left * bins[MISSING_BIN, HESSIAN]
        rows = missing_left * bins[MISSING_BIN, ROWS]
        for place in range(len(order)):
            bin_ = np.uint32(order[place])
            gradient += bins[bin_, GRADIENT]
            hessian += bins[bin_, HESSIAN]
            rows += bins[bin_, ROWS]
            if rows < limits.min_leaf or place < first:
                continue
            if total_rows - rows < limits.min_leaf:
                break
            left = hessian + limits.l2 + MIN_HESSIAN
            right = total_hessian - hessian + limits.l2 + MIN_HESSIAN
            # Compared without dividing, which is slow.
            score = gradient**2 * right + (total_gradient - gradient) ** 2 * left
            if score > best * left * right:
                best, best_last = score / (left * right), place
                missing_right = not missing_left if has_missing else 2 * rows < total_rows
            if is_drawn:
                break
    return (best - unsplit if best_last >= 0 else 0.0), best_last, missing_right


@borrowing_kernel
def _mark_right(
    node: np.void, order: NDArray[np.int64], last: int, missing_right: bool, is_unordered: bool
) -> None:
    """Set the node's `right` and `cut`. A category that no row here has goes as missing does."""
    right = node["right"]
    if is_unordered:
        right[:] = 255 * missing_right
        for place in range(len(order)):
            if (place > last) != missing_right:
                right[order[place] >> 3] ^= 1 << (order[place] & 7)
        return
    # Halfway across any empty bins; or past them all, if only missing goes right.
    cut = (order[last] + order[last + 1] - 1) // 2 if last + 1 < len(order) else 255
    node["cut"] = cut
    for byte in range(32):
        right[byte] = (255 << min(max(cut + 1 - 8 * byte, 0), 8)) & 255
    right[0] |= missing_right
