"""From trees over bins to the `Nodes` that a model stores, which test the cells themselves."""

from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.learners.boosting import splits
from pukeko.learners.boosting.bins import Bins
from pukeko.models.trees.nodes import AT_MOST, LEAF, ROUTED, Nodes, depths, parents, spans


class Trees(NamedTuple):
    """Trees end to end. values: (nodes,) what each adds to a score. sizes: (trees,) their nodes."""

    nodes: splits.Nodes
    values: Floats
    sizes: Ints


def as_nodes(trees: Trees, bins: Bins, scale: float) -> tuple[Nodes, Ints]:
    """Return the nodes, with their values times `scale`, and the roots."""
    records = trees.nodes
    roots = (np.cumsum(trees.sizes) - trees.sizes).astype(np.int32)
    is_inner = records["first_child"] > 0
    feature = records["feature"] * is_inner
    first_child = (records["first_child"] + np.repeat(roots, trees.sizes)) * is_inner
    is_routed = is_inner & np.isin(feature, list(bins.of_values))
    test = np.select([is_routed, is_inner], [ROUTED, AT_MOST], LEAF).astype(np.int32)

    levels = np.zeros(len(bins.sizes), dtype=np.int32)
    levels[list(bins.of_values)] = list(map(len, bins.of_values.values()))
    lengths = levels[feature] * is_routed
    offset = ((np.cumsum(lengths) - lengths) * is_routed).astype(np.int32)
    routes = np.empty(lengths.sum(), dtype=np.int32)
    for own, of_values in bins.of_values.items():
        testing = np.flatnonzero(is_routed & (feature == own))
        sides = records["right"][testing][:, of_values >> 3] >> (of_values & 7) & 1
        routes[spans(offset[testing], lengths[testing])] = sides.ravel()

    share, missing_right = np.ones(len(records)), records["right"][is_inner, 0] & 1
    share[first_child[is_inner]], share[first_child[is_inner] + 1] = (
        1 - missing_right,
        missing_right,
    )
    nodes = Nodes(
        test=test,
        feature=feature.astype(np.int32),
        threshold=np.where(test == AT_MOST, bins.cuts[feature, records["cut"]], 0.0),
        offset=offset,
        first_child=first_child.astype(np.int32),
        branches=2 * is_inner.astype(np.int32),
        share=share,
        weight=records["rows"].copy(),
        value=(scale * trees.values * ~is_inner)[:, np.newaxis].copy(),
        routes=routes,
        cuts=np.empty(0),
    )
    _average_upwards(nodes)
    return nodes, roots


def _average_upwards(nodes: Nodes) -> None:
    """Give each inner node the mean of its leaves, which a tree that is shown in part needs."""
    parent, depth, value = parents(nodes), depths(nodes), nodes.value[:, 0]
    for level in range(depth.max(), 0, -1):
        below = np.flatnonzero(depth == level)
        shares = nodes.weight[below] / nodes.weight[parent[below]]
        np.add.at(value, parent[below], shares * value[below])
