"""The rounds of gradient boosting, on every fold at once."""

# ruff: noqa: NPY002  In kernels, `np.random` is a generator of the thread's own.
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.features.encoding_fit import present_classes, standardized_target
from pukeko.kernels import Crew, borrowing_kernel, kernel
from pukeko.learners.bagged import Training
from pukeko.learners.boosting.bins import Bins
from pukeko.learners.boosting.forms import Trees, as_nodes
from pukeko.learners.boosting.growth import (
    FIRST,
    NO_SEED,
    Rows,
    Work,
    add_tree,
    grow,
    grow_in_waves,
    write_values,
)
from pukeko.learners.boosting.splits import GRADIENT, HESSIAN, NODE, Data, Limits, Nodes
from pukeko.models.trees.booster import Booster, outputs_of
from pukeko.table import Table
from pukeko.table.folds import RowSplit

# A step is as many rounds as visit about so many cells, so that the clock is read often enough.
MAX_ROUNDS_IN_A_STEP, CELLS_IN_A_STEP = 10, 30_000_000
ROUNDS_OF_PATIENCE = 30
# From this size, a lone booster is grown in the way that threads can share. Folds take one each.
MIN_CELLS_TO_SHARE = 1_000_000
# Short of time, the rate is raised until rounds times rate come to this.
LEAST_TOTAL_RATE, FASTEST_RATE = 12.0, 0.3


class Schedule(NamedTuple):
    """may_hurry: whether the rate may be raised if time is short."""

    rounds: int
    rate: float
    may_hurry: bool
    row_share: float


class _Target(NamedTuple):
    """y: (rows,) the place among the classes that are present, or the standardised number."""

    y: Floats
    weights: Floats
    is_class: bool


class Boosting(Training):
    def __init__(
        self,
        table: Table,
        splits: Sequence[RowSplit],
        limits: Limits,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        self._schema, self._splits, self._limits = table.schema, splits, limits
        self._schedule, self._bins = schedule, Bins.of(table)
        starts = np.append(0, np.cumsum(self._bins.sizes)).astype(np.int32)
        self._data = Data(self._bins.cells, starts, self._bins.is_unordered)
        present, places = present_classes(table)
        if len(present):
            # Of two classes, only the second has trees.
            self._slots, self._unit = present[int(len(present) == 2) :], 1.0
            with np.errstate(divide="ignore"):
                self._baseline = np.log(table.class_weights / table.class_weights[present[0]])
            self._target = _Target(places.astype(np.float64), table.weights, True)
            start = self._baseline[self._slots]
        else:
            y, centre, self._unit = standardized_target(table)
            self._slots, self._baseline = np.zeros(1, dtype=np.int32), np.array([centre])
            self._target, start = _Target(y, table.weights, False), np.zeros(1)
        self._start = start
        self._scores = [np.tile(start, (len(table), 1)) for _ in splits]
        self._rngs = rng.spawn(len(splits))
        self._grown: list[list[Trees]] = [[] for _ in splits]
        self._kept = 0
        self._is_shared = len(splits) == 1 and table.x.size >= MIN_CELLS_TO_SHARE
        affordable = CELLS_IN_A_STEP // (table.x.size * len(self._slots))
        self._rounds_in_a_step = min(max(affordable, 1), MAX_ROUNDS_IN_A_STEP)
        self.max_steps = -(-schedule.rounds // self._rounds_in_a_step)
        self.patience = -(-ROUNDS_OF_PATIENCE // self._rounds_in_a_step)
        if np.ptp(table.y) == 0:
            self._limits, self._unit, self.max_steps = limits._replace(max_depth=0), 0.0, 1

    def advance(self, steps_allowed: float, split: int) -> Floats:
        (train, test), scores, schedule = self._splits[split], self._scores[split], self._schedule
        done = len(self._grown[split]) * self._rounds_in_a_step
        rounds, rate = min(self._rounds_in_a_step, schedule.rounds - done), schedule.rate
        if schedule.may_hurry:
            needed = LEAST_TOTAL_RATE / (steps_allowed * self._rounds_in_a_step)
            rate = max(rate, min(needed, FASTEST_RATE))
        is_trained = np.zeros(len(scores), dtype=np.bool_)
        is_trained[train] = True
        seed = int(self._rngs[split].integers(2**32))
        step = Schedule(rounds, rate, False, schedule.row_share)
        work = Work.of(self._data, self._limits, self._is_shared)
        boost = _boost_in_waves if self._is_shared else _boost
        grown = boost(self._data, self._limits, work, step, self._target, is_trained, scores, seed)
        self._grown[split].append(Trees(*grown))
        outputs = np.tile(self._baseline, (len(test), 1))
        outputs[:, self._slots] += self._unit * (scores[test] - self._start)
        return outputs_of(outputs, self._schema)

    def keep(self) -> None:
        self._kept = len(self._grown[0])

    def model(self) -> Booster:
        kept = [trees for own in self._grown for trees in own[: self._kept]]
        trees = Trees(*map(np.concatenate, zip(*kept, strict=True)))
        nodes, roots = as_nodes(trees, self._bins, self._unit / len(self._splits))
        inner = trees.nodes[trees.nodes["first_child"] > 0]
        gains = np.bincount(inner["feature"], inner["gain"], len(self._schema.features))
        slots = np.resize(self._slots, len(roots))
        return Booster(self._schema, nodes, roots, slots, self._baseline, gains.astype(np.float64))


@kernel
def _boost(
    data: Data,
    limits: Limits,
    work: Work,
    schedule: Schedule,
    target: _Target,
    is_trained: Bools,
    scores: Floats,
    seed: int,
) -> tuple[Nodes, Floats, Ints]:
    """Add some rounds to every row's `scores`, and return their `Trees`."""
    np.random.seed(seed)
    count, outputs = scores.shape
    nodes = np.zeros(schedule.rounds * outputs * 2 * limits.max_leaves, dtype=NODE)
    values, sizes = np.empty(len(nodes)), np.empty(schedule.rounds * outputs, dtype=np.int32)
    slopes, filled = np.empty((outputs, count, 2)), 0
    for round_ in range(schedule.rounds):
        _draw_rows(work, schedule.row_share, target, is_trained, scores, slopes, NO_SEED, FIRST)
        for output in range(outputs):
            size = grow(data, limits, work, slopes[output], nodes[filled:])
            tree, own = nodes[filled : filled + size], values[filled : filled + size]
            write_values(tree, limits, schedule.rate, own)
            add_tree(work, tree, own, scores, output, FIRST)
            sizes[round_ * outputs + output] = size
            filled += size
    return nodes[:filled].copy(), values[:filled].copy(), sizes


def _boost_in_waves(
    data: Data,
    limits: Limits,
    work: Work,
    schedule: Schedule,
    target: _Target,
    is_trained: Bools,
    scores: Floats,
    seed: int,
) -> tuple[Nodes, Floats, Ints]:
    """As `_boost`, on as many threads as the budget allows."""
    (count, outputs), shards = scores.shape, work.spans.shape[1]
    slopes, trees, values = np.empty((outputs, count, 2)), [], []
    draw = partial(_draw_rows, work, schedule.row_share, target, is_trained, scores, slopes)
    seeds = np.random.default_rng(seed).integers(2**31, size=(schedule.rounds, outputs + 1))
    with Crew() as crew:
        for row_seed, *tree_seeds in seeds.tolist():
            crew.run(partial(draw, row_seed), shards)
            for output, tree_seed in enumerate(tree_seeds):
                nodes = np.zeros(2 * limits.max_leaves, dtype=NODE)
                size = grow_in_waves(data, limits, work, slopes[output], nodes, tree_seed, crew)
                trees.append(nodes[:size])
                values.append(np.empty(size))
                write_values(trees[-1], limits, schedule.rate, values[-1])
                crew.run(partial(add_tree, work, trees[-1], values[-1], scores, output), shards)
    sizes = np.array([len(tree) for tree in trees], dtype=np.int32)
    return np.concatenate(trees), np.concatenate(values), sizes


@kernel
def _draw_rows(
    work: Work,
    share: float,
    target: _Target,
    is_trained: Bools,
    scores: Floats,
    slopes: Floats,
    seed: int,
    shard: int,
) -> None:
    """Draw a round's sample of one shard, and write the slopes of those rows.

    NO_SEED goes on with the thread's draws.
    """
    if seed >= 0:
        np.random.seed(seed + shard)
    span, drawn = work.spans[0, shard], work.drawn
    first, sampled, others = span[0], span[0], span[3]
    for row in range(first, others):
        is_drawn = is_trained[row] and ((np.random.random() < share) | (sampled == first))
        # Both are written and one is kept, since a branch here could not be foreseen.
        drawn[np.uint32(sampled)] = drawn[np.uint32(others - 1)] = row
        sampled, others = sampled + is_drawn, others - 1 + is_drawn
    _write_slopes(target, scores, drawn[first:sampled], slopes)
    span[1] = span[2] = sampled


@borrowing_kernel
def _write_slopes(target: _Target, scores: Floats, rows: Rows, slopes: Floats) -> None:
    """Write some rows' gradients and hessians of the loss for each output."""
    y, weights, outputs = target.y, target.weights, scores.shape[1]
    if not target.is_class:
        for row in rows:
            slopes[0, row, GRADIENT] = weights[row] * (scores[row, 0] - y[row])
            slopes[0, row, HESSIAN] = weights[row]
        return
    # A lone score is that of the second class, against 0 for the first.
    first = int(outputs == 1)
    for row in rows:
        total = 1.0 * first
        for output in range(outputs):
            slopes[output, row, GRADIENT] = np.exp(min(max(scores[row, output], -300), 300))
            total += slopes[output, row, GRADIENT]
        for output in range(outputs):
            probability = slopes[output, row, GRADIENT] / total
            is_right = np.float64(y[row] == output + first)
            slopes[output, row, GRADIENT] = weights[row] * (probability - is_right)
            slopes[output, row, HESSIAN] = weights[row] * probability * (1 - probability)
