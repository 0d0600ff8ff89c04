"""Trees in a graph.

`TreeEnsemble` is quick, but sends a row one way only. A row that a missing value shares among
branches is walked by a loop instead. Both add up leaves in the model's own order, so that
rounding settles a tie between classes as it does there.
"""

import numpy as np

from pukeko.export.forks import NOT_ROUTED, Forks, forks_of
from pukeko.export.onnx.rows import Rows
from pukeko.export.onnx.tensors import (
    Tensor,
    apply,
    arange,
    constant,
    in_batches,
    normalized,
    repeat_while,
    side_by_side,
    softmax,
    where,
)
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.nodes import depths
from pukeko.models.trees.tree import Tree
from pukeko.table import Schema

_BRANCH_LEQ, _BRANCH_MEMBER = 0, 6
# ONNX Runtime loads a `TreeEnsemble` by recursion.
_DEEPEST = 500


def tree_outputs(model: Tree, rows: Rows) -> Tensor:
    forks = forks_of(model.smoothed_nodes, model.schema, np.zeros(1, dtype=np.int32))
    return _walked(forks, rows, model.schema.outputs)


def forest_outputs(model: Forest, rows: Rows) -> Tensor:
    sums = _sums(model, forks_of(model.nodes, model.schema, model.roots, values=model.leaves), rows)
    return normalized(sums + model.baseline) if model.schema.classes else sums / len(model.roots)


def booster_outputs(model: Booster, rows: Rows) -> Tensor:
    forks = forks_of(model.nodes, model.schema, model.roots, model.slots)
    scores = _sums(model, forks, rows) + model.baseline
    return softmax(scores) if model.schema.classes else scores


def _sums(model: Forest | Booster, forks: Forks, rows: Rows) -> Tensor:
    outputs = model.schema.outputs
    if model.nodes.branches.max() != 2 or depths(model.nodes).max() > _DEEPEST:
        return _walked(forks, rows, outputs)
    x = rows.matrix(forks.features)
    sums = _undivided(forks, x, model.schema)
    if not len(forks.dividing):
        return sums
    is_divided = x.take(forks.dividing, axis=1).is_nan().astype(float).max(1) > 0
    divided = _walked_in_batches(forks, x.compress(is_divided), outputs)
    return apply("ScatterND", sums, arange(rows.count).compress(is_divided).unsqueeze(1), divided)


def _undivided(forks: Forks, x: Tensor, schema: Schema) -> Tensor:
    """Return the sums for rows that go one way at every fork."""
    trees, width = len(forks.roots), forks.values.shape[1]
    # The operator has no tree that is only a leaf, so such a tree gets a fork that changes nothing.
    bare = np.flatnonzero(forks.roots < 0)
    roots = forks.roots.copy()
    roots[bare] = len(forks.cut) + np.arange(len(bare))
    sides = np.vstack([forks.sides, np.repeat(forks.roots[bare, np.newaxis], 2, axis=1)])
    sets = {
        fork: forks.second_codes(fork, schema)
        for fork in np.flatnonzero(forks.offset != NOT_ROUTED).tolist()
    }
    # No set may be empty, and no cell is below 0: "at most infinity" is then the same test.
    cuts = np.append(forks.cut, np.zeros(len(bare)))
    cuts[[fork for fork, codes in sets.items() if not len(codes)]] = np.inf
    sets = {fork: codes for fork, codes in sets.items() if len(codes)}
    is_set = np.zeros(len(sides), dtype=np.bool_)
    is_set[[*sets]] = True
    missing_first = np.append(forks.shares[:, 0] > 0, np.ones(len(bare), dtype=np.bool_))
    sides[is_set] = sides[is_set, ::-1]

    is_leaf = sides < 0
    lines = ~sides[is_leaf]
    # Some runtimes take a root for a leaf where its two numbers are equal, so none are.
    numbers, first_leaf = sides.copy(), 0
    numbers[is_leaf] = np.arange(len(lines))
    while (numbers[roots, 0] == numbers[roots, 1]).any():
        numbers, first_leaf = numbers + is_leaf, first_leaf + 1
    if width == 1:
        targets, weights = forks.slots[lines], forks.values[lines, 0]
    else:  # A leaf has one weight, so each tree tells which line of values it reached.
        owners = np.empty_like(sides)
        owners[roots] = np.arange(trees)[:, np.newaxis]
        for level, of_trees in forks.levels():
            owners[level] = of_trees[:, np.newaxis]
        targets, weights = owners[is_leaf], lines.astype(np.float64)
    members = [np.append(codes, np.nan) for codes in sets.values()]

    def ensemble(batch: Tensor) -> Tensor:
        return apply(
            "TreeEnsemble",
            batch,
            n_targets=schema.outputs if width == 1 else trees,
            tree_roots=roots,
            nodes_featureids=np.append(forks.feature, np.zeros_like(bare)),
            nodes_modes=np.where(is_set, _BRANCH_MEMBER, _BRANCH_LEQ).astype(np.uint8),
            nodes_splits=cuts,
            nodes_missing_value_tracks_true=(missing_first != is_set).astype(np.int8),
            nodes_truenodeids=numbers[:, 0],
            nodes_trueleafs=is_leaf[:, 0].astype(np.int8),
            nodes_falsenodeids=numbers[:, 1],
            nodes_falseleafs=is_leaf[:, 1].astype(np.int8),
            leaf_targetids=np.pad(targets, (first_leaf, 0)),
            leaf_weights=np.pad(weights, (first_leaf, 0)),
            **({"membership_values": np.concatenate(members)} if members else {}),
        )

    def by_lines(batch: Tensor) -> Tensor:
        return constant(forks.values).take(ensemble(batch).astype(np.int64)).sum(1)

    if width == 1:
        return in_batches(x, ensemble, schema.outputs, 1)
    return in_batches(x, by_lines, width, trees * width)


def _walked(forks: Forks, rows: Rows, outputs: int) -> Tensor:
    if len(forks.cut):
        return _walked_in_batches(forks, rows.matrix(forks.features), outputs)
    return rows.repeated(forks.sums_of_bare_trees(outputs))


def _walked_in_batches(forks: Forks, x: Tensor, outputs: int) -> Tensor:
    most_parts = len(forks.roots) + int(forks.shares.all(axis=1).sum())
    cells_per_row = most_parts * forks.values.shape[1]
    return in_batches(x, lambda batch: _walk(forks, batch, outputs), outputs, cells_per_row)


def _walk(forks: Forks, x: Tensor, outputs: int) -> Tensor:
    """Move every part of every row down a level at a time, until all are at leaves."""
    rows, trees, cells = x.length(), len(forks.roots), x.reshape(-1)
    # The model walks a fork's last side first.
    sides, shares = (
        constant(np.ascontiguousarray(a[:, ::-1])) for a in (forks.sides, forks.shares)
    )

    def step(row: Tensor, place: Tensor, part: Tensor) -> list[Tensor]:
        is_leaf, fork = place < 0, place.at_least(0)
        feature = constant(forks.feature).pick(fork).astype(np.int64)
        key = cells.pick(row * len(forks.features) + feature)
        is_known = ~key.is_nan()
        if (forks.offset != NOT_ROUTED).any():
            offset = constant(forks.offset).pick(fork)
            is_routed = is_known & (offset >= 0)
            at = where(is_routed, offset.astype(float) + key, 0).astype(np.int64)
            key = where(is_routed, constant(forks.routes).pick(at).astype(float), key)
        is_second = (is_leaf | (key > constant(forks.cut).pick(fork))).astype(float)
        is_whole = (is_leaf | is_known).unsqueeze(1)
        taken = where(is_whole, side_by_side([is_second, 1 - is_second]), shares.take(fork))
        places = where(is_leaf.unsqueeze(1), place.unsqueeze(1), sides.take(fork))
        kept = apply("NonZero", taken.reshape(-1) > 0, dtype=np.int64).reshape(-1)
        source = kept / 2
        parts = part.pick(source) * taken.reshape(-1).pick(kept)
        return [row.pick(source), places.reshape(-1).pick(kept), parts]

    row, place, part = repeat_while(
        lambda row, place, part: place.max(0) >= 0,
        step,
        arange(rows * trees) / trees,
        constant(forks.roots).expand(rows, trees).reshape(-1),
        constant(1.0).expand(rows * trees),
    )
    line, width = -1 - place, forks.values.shape[1]
    first = row * outputs
    if forks.slots.any():
        first += constant(forks.slots).pick(line).astype(np.int64)
    sums = apply(
        "ScatterElements",
        constant(0.0).expand(rows * outputs),
        (first.unsqueeze(1) + np.arange(width)).reshape(-1),
        (part.unsqueeze(1) * constant(forks.values).take(line)).reshape(-1),
        reduction="add",
    )
    return sums.reshape(-1, outputs)
